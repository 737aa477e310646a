"""What the fields of a struct amount to, in the languages that build objects from structs."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from normcheck.toolkit.binding import Binding
from normcheck.toolkit.naming import squashed, words
from normcheck.toolkit.signature import Kind, Parameter

SIZES = "sizes"
"""The `element` of a list of integers, which is of Kind.OTHER."""

MOST_NESTED = 4
"""How many declared types are followed into one another. A whole model has many more."""

_DATA = ("data", "value", "values", "vals", "elements", "elems", "buf", "buffer", "storage", "0")
_OUTPUTS = ("out", "output", "outputs", "y", "result", "res", "normalized", "normalised", "normed")
_MEASURES = {
    Kind.INTEGER: {
        **dict.fromkeys(("rows", "nrows", "numrows", "r", "height"), "rows"),
        **dict.fromkeys(("cols", "ncols", "numcols", "columns", "c", "width"), "cols"),
        **dict.fromkeys(("stride", "rowstride"), "stride"),
        **dict.fromkeys(("len", "length", "size", "numel"), "count"),
    },
    Kind.OTHER: {"shape": "shape", "dims": "shape", "strides": "strides", "stride": "strides"},
}


class Tensor(NamedTuple):
    """A struct that is an array: its numbers, and perhaps their shape."""

    data: Parameter
    measures: Mapping[str, str]
    """For each field that holds one: rows, cols, stride, count, shape or strides."""

    def field(self, measure: str) -> str:
        return next((name for name, held in self.measures.items() if held == measure), "")

    @property
    def depth(self) -> int | None:
        if self.data.type.depth != 1:
            return self.data.type.depth
        return None if self.field("shape") else 2 if self.field("cols") else 1


def as_tensor(fields: Sequence[Parameter]) -> Tensor | None:
    """None unless each field is the numbers, a measure of them, or one that may stay zero."""
    data = [one for one in fields if one.type.kind is Kind.ARRAY and squashed(one.name) in _DATA]
    if len(data) != 1 or not data[0].type.sized:
        return None
    measures = {
        field.name: measure
        for field in fields
        if field.type.kind is Kind.INTEGER or field.type.element == SIZES
        if (measure := _MEASURES[field.type.kind].get(squashed(field.name)))
    }
    rest = (field for field in fields if field is not data[0] and field.name not in measures)
    return Tensor(data[0], measures) if all(one.default is not None for one in rest) else None


def tensors_of(binding: Binding) -> Iterator[Any]:
    """The notes on each type of the call that has a `tensor`, and on those inside it."""
    for type in (binding.function.returns, *(value.type for value in binding.values())):
        while type.native.tensor:
            yield type.native
            type = type.native.tensor.data.type


def output_among(parts: Sequence[Parameter], ordered: bool) -> int | None:
    """Which of several results is the output. In a tuple, it comes before the statistics."""
    arrays = [at for at, part in enumerate(parts) if part.type.kind is Kind.ARRAY]
    for known in (_OUTPUTS, _DATA):
        for at in arrays:
            if "".join(words(parts[at].name)[-1:]) in known:
                return at
    return arrays[0] if len(arrays) == 1 or (arrays and ordered) else None
