"""Recognises objects that stand for an array: a matrix or a tensor of the port's own making."""

from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from normcheck.binder import names
from normcheck.toolkit.naming import squashed
from normcheck.toolkit.signature import Type

from ..syntax import text
from .annotations import Annotations
from .containers import Layout
from .nodes import formals, key, part, parts
from .tracing import Tracer
from .usage import Usage

_SPELLINGS = {
    "data": "data values value elements array",
    "shape": "shape dims dimensions",
    "rows": "rows nrows numrows rowcount height r",
    "cols": "cols columns ncols numcols numcolumns colcount width c",
    "length": "length size numel",
}
_MEANINGS = {word: meaning for meaning, words in _SPELLINGS.items() for word in words.split()}


class Tensor(NamedTuple):
    layout: Layout
    data: str
    """The field that holds the numbers."""
    declared: tuple[Type, ...]
    sources: list[Node]
    """The declared types of that field, and where it is used."""
    rank: int


class Tensors:
    def __init__(self, annotations: Annotations, tracer: Tracer) -> None:
        self._annotations, self._tracer = annotations, tracer

    def recognise(self, record: Type, usage: Usage, mentions: frozenset[str]) -> Tensor | None:
        """With no declared type, its class is the first that has all the members used."""
        declaration = record.native.declaration
        if declaration or not record.fields:
            for name, candidate in self._annotations.classes(mentions):
                if declaration in (None, candidate.native.declaration) and (
                    found := self._instance(name, candidate, usage)
                ):
                    return found
        if declaration or usage.foreign or usage.called or usage.classes:
            return None
        others = usage.fields.keys() - dict(_fields(usage.fields)).keys()
        uses = ((name, self._tracer.trace(usage.fields[name])) for name in others)
        if any(use.depth or not use.guarded or names.is_epsilon(name) for name, use in uses):
            return None
        known = [field.name for field in record.fields]
        return self._tensor(Layout(_fields([*known, *usage.fields])), record, usage, {})

    def _instance(self, name: str, record: Type, usage: Usage) -> Tensor | None:
        declaration = record.native.declaration
        members = {key(member): member for member in parts(part(declaration, "body"))}
        uses = self._tracer.own_fields(declaration)
        held = [
            *(field.name for field in record.fields),
            *(one for one in uses if one not in members),
        ]
        held += [one for one in uses if one in members and members[one].type != "method_definition"]
        if usage.foreign or not {*usage.fields, *usage.called} <= {*members, *held}:
            return None
        taken = formals(members["constructor"]) if "constructor" in members else []
        given = tuple(_meaning(text(formal.pattern)) for formal in taken)
        unclear = (
            not meaning and not (one.default or one.optional)
            for one, meaning in zip(taken, given, strict=True)
        )
        if any(unclear):
            return None
        layout = Layout(_fields(held), maker=name, arguments=given)
        return self._tensor(layout, record, usage, uses)

    def _tensor(
        self, layout: Layout, record: Type, usage: Usage, own_uses: dict[str, list[Node]]
    ) -> Tensor | None:
        field_of = {meaning: name for name, meaning in layout.fields}
        if "data" not in field_of or ("rows" in field_of) != ("cols" in field_of):
            return None
        data = field_of["data"]
        declared = next((one.type.guesses for one in record.fields if one.name == data), ())
        if "shape" in field_of:
            rank = max(2, self._tracer.trace(usage.fields.get(field_of["shape"], [])).length)
        else:
            rank = 2 if "rows" in field_of else 1
        sources = [*usage.fields.get(data, []), *own_uses.get(data, [])]
        return Tensor(layout, data, declared, sources, rank)


def _meaning(name: str) -> str:
    return _MEANINGS.get(squashed(name), "")


def _fields(known: Iterable[str]) -> tuple[tuple[str, str], ...]:
    """The first name that has each meaning, and that meaning."""
    first = {_meaning(name): name for name in reversed(list(known)) if name[:1] != "#"}
    return tuple((name, meaning) for meaning, name in first.items() if meaning)
