"""Finds the output in a tuple, a dictionary or an object that the port returns."""

from __future__ import annotations

import functools
from collections.abc import Hashable
from typing import Any

from .wire import NO_VALUE, Malformed, is_sequence, pack, shape_of

MOST_MEMBERS = 16
SAMPLE_LENGTH = 16
NARROW_BITS = {"bfloat16": 8, "float16": 16, "float32": 32, "f": 32}
"""How the protocol names each type. bfloat16 goes by the bits of its significand."""


class Unclear(Exception):
    """More than one member could be the output. The message is worded to follow "it"."""


def output_in(result: Any, shape: tuple[int, ...], inputs: list[Any], plan: dict[str, Any]) -> Any:
    members = _members(result)
    if not members:
        return result
    fitting = [key for key, member in members.items() if shape_of(member) == shape]
    fresh = [key for key in fitting if not any(members[key] is given for given in inputs)]
    # By the source: the keys of the members that may be the output, and their variables' names.
    likely = {key: name for key, name in plan["outputs"] if key in fitting}
    names = likely or {key: key for key in members}
    named = [key for wanted in plan["output_names"] for key in names if names[key] == wanted]
    keys = named[:1] or list(likely) or fresh or fitting
    # At width 1, a mean has the shape of the output too.
    if len({id(members[key]) for key in keys}) > 1 and shape[-1] > 1:
        places = " and ".join(f"[{key!r}]" for key in keys)
        raise Unclear(f"returns several arrays, and {places} could each be the output")
    if keys:
        return members[keys[0]]
    # A first member of the wrong shape is a faulty output, unless it is a row of the result.
    return members[0] if len(shape_of(members.get(0))) >= len(shape) else result


def narrow_bits(array: Any) -> int | None:
    """The number of its type in `NARROW_BITS`, if any."""
    while isinstance(array, (list, tuple)) and array:
        array = array[0]
    element = getattr(array, "dtype", getattr(array, "typecode", ""))
    return _bits_of(element) if isinstance(element, Hashable) else None


@functools.lru_cache(maxsize=16)  # NumPy takes long to spell a type.
def _bits_of(element: Any) -> int | None:
    return NARROW_BITS.get(str(element).rpartition(".")[2])


def member_at(value: Any, path: list[Any]) -> Any:
    """The member at `path`, or None. Each step is a position, a key or an attribute."""
    for key in path:
        members = dict(enumerate(value)) if isinstance(value, list) else _members(value)
        value = members[key] if key in members else getattr(value, str(key), None)
    return value


def pack_member(member: Any) -> bytes:
    """A member packed for the reply, or NO_VALUE if it is not made of numbers."""
    try:
        return pack(member)
    except Malformed:
        return NO_VALUE


class Held:
    """Earlier results to watch for reuse: the last, and the first since the shape changed.

    A pool of buffers of any size comes round to the first in the end.
    """

    def __init__(self) -> None:
        self.results: list[Any] = []
        self.shape: Any = None

    def add(self, result: Any, shape: Any) -> None:
        self.results = [*self.results[: shape == self.shape], result]
        self.shape = shape


def is_public_field(result: Any, layer: Any) -> bool:
    """Whether the layer shows its callers that it keeps the result, and so may fill it again."""
    fields = getattr(layer, "__dict__", {}).items()
    return any(value is result for name, value in fields if not name.startswith("_"))


def sample_of(array: Any) -> bytes:
    """An array's first few numbers, which are enough to tell that it was overwritten."""
    while isinstance(array, (list, tuple)) and array and is_sequence(array[0]):
        array = array[0]
    package = type(array).__module__.partition(".")[0]
    # The arrays of other libraries cannot be filled again, or are slow to slice.
    if not is_sequence(array) or package not in ("builtins", "array", "numpy", "torch"):
        return b""
    return pack(
        (array.flatten() if package == "torch" else getattr(array, "flat", array))[:SAMPLE_LENGTH]
    )


def _members(result: Any) -> dict[Any, Any]:
    if isinstance(result, dict):
        return result
    if isinstance(result, tuple):
        fields = zip(getattr(result, "_fields", ()), result)
        return {**dict(enumerate(result[:MOST_MEMBERS])), **dict(fields)}
    is_array = is_sequence(result) or hasattr(result, "shape")
    attributes = {} if is_array else getattr(result, "__dict__", {})
    # In `Result(y, mean)`, the source knows a field only by its place among the arguments.
    code = getattr(type(result).__init__, "__code__", None)
    parameters = enumerate(code.co_varnames[1 : code.co_argcount] if code else ())
    return {**attributes, **{at: attributes[name] for at, name in parameters if name in attributes}}
