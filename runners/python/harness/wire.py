"""Values as the protocol writes them. See docs/protocol.md."""

from __future__ import annotations

import functools
import itertools
import math
import struct
from array import array
from typing import Any

from .arrays import readable

NO_VALUE = struct.pack("<d", -1)
MAX_RANK = 8


class Malformed(Exception):
    """What was returned is not an array of numbers."""


def split(request: bytes) -> list[tuple[Any, Any]]:
    """The shape and the numbers of each value. The shape of no value is None."""
    numbers = memoryview(request).cast("d")
    values: list[tuple[Any, Any]] = []
    position = 0
    while position < len(numbers):
        rank = int(numbers[position])
        start = position + 1 + max(rank, 0)
        shape = None if rank < 0 else tuple(map(int, numbers[position + 1 : start]))
        position = start if shape is None else start + math.prod(shape)
        values.append((shape, numbers[start:position]))
    return values


def pack(value: Any) -> bytes:
    value = readable(value)
    if hasattr(value, "__array__"):
        value = value.__array__()
        if value.dtype.kind in "fiu" or value.dtype.name == "bfloat16":
            return b"".join((header(value.shape), value.astype("<f8", "C", copy=False).data))
        value = value.tolist()
    shape: list[int] = []
    level = [value]
    while level and is_sequence(level[0]):
        if (
            len(shape) > MAX_RANK
            or not all(map(is_sequence, level))
            or len(set(map(len, level))) > 1
        ):
            raise Malformed("a ragged result, whose rows differ in length")
        shape.append(len(level[0]))
        level = list(itertools.chain.from_iterable(level))
    try:
        return header(tuple(shape)) + array("d", level).tobytes()
    except (TypeError, ValueError, OverflowError):
        odd = next((item for item in level if not isinstance(item, float)), value)
        if is_sequence(odd):
            raise Malformed("a ragged result, with rows among its numbers") from None
        raise Malformed(
            f"a {type(odd).__name__} where {'a number' if shape else 'an array'} was due"
        ) from None


def pack_if_changed(value: Any, shape: Any, numbers: Any) -> bytes:
    """An argument that is just as it came is not sent back."""
    packed = pack(value)
    is_same = packed.startswith(header(shape or ())) and packed.endswith(numbers)
    return NO_VALUE if is_same else packed


def is_sequence(value: Any) -> bool:
    return isinstance(value, (list, tuple, array)) or bool(getattr(value, "ndim", 0))


@functools.lru_cache(maxsize=64)
def header(shape: tuple[int, ...]) -> bytes:
    return struct.pack(f"<{len(shape) + 1}d", len(shape), *shape)


def shape_of(value: Any) -> tuple[int, ...]:
    """The shape of an array, or of nested lists going by the first item of each level."""
    shape: list[int] = []
    while isinstance(value, (list, tuple, array)) and len(shape) <= MAX_RANK:
        shape.append(len(value))
        value = value[0] if value else None
    return (*shape, *getattr(value, "shape", ()))
