"""Answers one request: converts its values, calls the port, and writes back what it finds."""

from __future__ import annotations

import importlib
import itertools
import math
import struct
import sys
from array import array
from collections.abc import Iterator
from typing import Any, Callable

from .failures import Failures, NotLoaded
from .fields import set_field

OK, RAISED, MALFORMED, NOT_SET_UP = (struct.pack("<d", status) for status in (0, 1, 2, 4))
NO_VALUE = struct.pack("<d", -1)
STRIDED, TRANSPOSED = 1, 2
MAX_RANK = 8
ABSENT = object()
RESULT_KEYS = ("out", "output", "y", "result")


class Malformed(Exception):
    """What was returned is not an array of numbers."""


class Record(dict):  # type: ignore[type-arg]
    """A configuration, whose fields can be read as keys or as attributes."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Server:
    def __init__(self, plan: dict[str, Any], target: Any, failures: Failures) -> None:
        self.plan, self.target, self.failures = plan, target, failures
        self.converters = [converter(**slot) for slot in plan["slots"]]
        self.is_array = [slot["container"] is not None for slot in plan["slots"]]
        self.made: Any = None
        self.function: Any = None
        if not plan["constructor"]:
            self.function = getattr(target, plan["name"]) if plan["scope"] else target

    def answer(self, request: bytes) -> bytes:
        *raw, (_, renew), (_, layout) = split(request)
        values = self.convert(raw, layout[0])
        fresh = self.plan["constructor"] and (renew[0] or self.function is None)
        try:
            weights = self.make_object(values) if fresh else {}
        except (Exception, NotLoaded) as error:
            return self.lack(error) or NOT_SET_UP + self.account(
                "could not be made: its class raised", error
            )
        try:
            result = self.call_port(values)
            if any(getattr(self.made, name, None) is not weights[name] for name in weights):
                # It makes its weights on its first call, so ours can only be set after that.
                values = self.convert(raw, layout[0])
                self.set_weights(values)
                result = self.call_port(values)
        except (Exception, SystemExit, NotLoaded) as error:
            return self.lack(error) or RAISED + self.account("raised", error)
        try:
            after = [
                pack(value) if shown and value is not ABSENT else NO_VALUE
                for value, shown in zip(values, self.is_array)
            ]
            return b"".join([OK, self.pack_result(result, values, raw[self.plan["x"]][0]), *after])
        except Malformed as error:
            return MALFORMED + f"gave {error}".encode(errors="replace")

    def convert(self, raw: list[tuple[Any, Any]], layout: float) -> list[Any]:
        return [
            ABSENT if shape is None else convert(shape, numbers, layout)
            for convert, (shape, numbers) in zip(self.converters, raw)
        ]

    def call_port(self, values: list[Any]) -> Any:
        result = call(self.function, self.plan["call"], values)
        return list(result) if isinstance(result, Iterator) else result

    def lack(self, error: BaseException) -> bytes:
        """The reply if the error is not the port's fault. Else empty."""
        if lack := self.failures.lack(error):
            return NOT_SET_UP + lack.encode(errors="replace")
        # Such a name would be there, had the file been run as a program.
        missing = tuple(f"name '{name}' " for name in self.plan.get("globals", ()))
        if isinstance(error, NameError) and str(error).startswith(missing):
            return NOT_SET_UP + self.account("needs what the file's program sets:", error)
        return b""

    def account(self, verb: str, error: BaseException) -> bytes:
        return f"{verb} {self.failures.describe(error)}".encode(errors="replace")

    def make_object(self, values: list[Any]) -> dict[str, Any]:
        """Returns the attributes that were set."""
        self.function = None
        if self.plan["blank"]:
            self.function = getattr(object.__new__(self.target), self.plan["name"])
            return {}
        self.made = call(self.target, self.plan["constructor"], values)
        torch = sys.modules.get("torch")
        x = values[self.plan["x"]]
        if torch and isinstance(self.made, torch.nn.Module) and isinstance(x, torch.Tensor):
            self.made.to(x.dtype).eval()
        self.set_weights(values)
        self.function = getattr(self.made, self.plan["name"])
        return {name: getattr(self.made, name, None) for name in self.plan["assignments"]}

    def set_weights(self, values: list[Any]) -> None:
        for name, slot in self.plan["assignments"].items():
            set_field(self.made, name, resolve(slot, values), must_exist=name in self.plan["held"])

    def pack_result(self, result: Any, values: list[Any], shape: Any) -> bytes:
        if isinstance(result, tuple) and result and rank_of(result[0]) >= len(shape):
            result = result[0]  # As in `return out, cache`.
        elif isinstance(result, dict):
            result = next((result[key] for key in RESULT_KEYS if key in result), result)
        for slot, value in enumerate(values):
            if result is value and self.is_array[slot]:
                return struct.pack("<2d", -2, slot)
        return NO_VALUE if result is None else pack(result)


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


def resolve(source: Any, values: list[Any]) -> Any:
    if not isinstance(source, dict):
        return None if source is None else values[source]
    fields = ((name, resolve(field, values)) for name, field in source.items())
    return Record(field for field in fields if field[1] is not ABSENT)


def call(function: Any, how: dict[str, Any], values: list[Any]) -> Any:
    keywords = resolve(how["arguments"], values)
    leading = itertools.takewhile(lambda name: name in keywords, how["positional"])
    positional = [keywords.pop(name) for name in leading]
    return function(*positional, **keywords)


def converter(kind: str, container: str | None, element: str) -> Callable[[Any, Any, float], Any]:
    if container == "numpy":
        return numpy_converter(element)
    if container == "torch":
        return torch_converter(element)
    if container == "list":
        return lambda shape, numbers, _: (
            numbers.cast("B").cast("d", shape).tolist() if numbers else []
        )
    if container == "array":
        return lambda shape, numbers, _: array("f" if element == "float32" else "d", numbers)
    if kind == "array":
        return lambda shape, numbers, _: tuple(map(int, numbers))
    scalar = {"real": float, "integer": int, "boolean": bool}[kind]
    return lambda shape, numbers, _: scalar(numbers[0])


def numpy_converter(element: str) -> Callable[[Any, Any, float], Any]:
    numpy = importlib.import_module("numpy")
    dtype = getattr(
        importlib.import_module("ml_dtypes") if element == "bfloat16" else numpy, element
    )

    def convert(shape: Any, numbers: Any, layout: float) -> Any:
        values = (
            numpy.frombuffer(numbers)
            .reshape(shape)
            .astype(dtype, "F" if layout == TRANSPOSED else "C")
        )
        if layout == STRIDED:
            return numpy.stack([values, numpy.full_like(values, 77)], -1)[..., 0]
        return values

    return convert


def torch_converter(element: str) -> Callable[[Any, Any, float], Any]:
    torch = importlib.import_module("torch")

    def convert(shape: Any, numbers: Any, layout: float) -> Any:
        values = torch.frombuffer(bytearray(numbers), dtype=torch.float64).reshape(shape)
        values = values.to(getattr(torch, element))
        if layout == STRIDED:
            return torch.stack([values, torch.full_like(values, 77)], -1)[..., 0]
        return values.transpose(0, -1).contiguous().transpose(0, -1) if layout else values

    return convert


def rank_of(value: Any) -> int:
    rank = 0
    while is_sequence(value) and rank <= MAX_RANK:
        rank, value = rank + 1, value[0] if len(value) else None
    return rank


def pack(value: Any) -> bytes:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        value = value.double() if value.is_floating_point() else value
        value = value.numpy() if "numpy" in sys.modules else value.tolist()
    if hasattr(value, "__array__"):
        value = value.__array__()
        if value.dtype.kind in "fiu" or value.dtype.name == "bfloat16":
            return header(value.shape) + bytes(value.astype("<f8", copy=False).tobytes())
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
        return header(shape) + array("d", level).tobytes()
    except (TypeError, ValueError, OverflowError):
        odd = next((one for one in level if not isinstance(one, float)), value)
        if is_sequence(odd):
            raise Malformed("a ragged result, with rows among its numbers") from None
        raise Malformed(
            f"a {type(odd).__name__} where {'a number' if shape else 'an array'} was due"
        ) from None


def is_sequence(value: Any) -> bool:
    return isinstance(value, (list, tuple, array)) or bool(getattr(value, "ndim", 0))


def header(shape: Any) -> bytes:
    return struct.pack(f"<{len(shape) + 1}d", len(shape), *shape)
