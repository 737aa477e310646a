"""Java types as the binder's types, with the notes from which the harness makes their values."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from normcheck.binder.names import words
from normcheck.errors import ReadError
from normcheck.files import read_limited
from normcheck.signature import BITS16, Kind, Parameter, Type

from .. import syntax
from .declarations import File, Member, Variable, brackets_of, children, simple_name

_REALS = {"double": "float64", "Double": "float64", "Number": "float64"}
_REALS |= {"float": "float32", "Float": "float32"}
_ELEMENTS = {**_REALS, "short": BITS16, "Short": BITS16}
_SCALARS = dict.fromkeys(("int", "Integer", "long", "Long", "short", "Short"), Kind.INTEGER)
_SCALARS |= {"boolean": Kind.BOOLEAN, "Boolean": Kind.BOOLEAN, "void": Kind.NOTHING}
_LISTS = ("List", "ArrayList", "LinkedList", "Vector", "Collection", "Iterable")
_BUFFERS = {"DoubleBuffer": "double", "FloatBuffer": "float", "ShortBuffer": "short"}
_RESULT_WORDS = ({"out", "output", "outputs", "y", "result"}, {"data", "values"})


class Creation(NamedTuple):
    """A constructor or a static factory."""

    name: str = "new"
    signature: tuple[str, ...] = ()
    """The simple names of its parameters' erased types."""
    members: tuple[Member, ...] = ()
    """Its declaration, if it is written out."""


class Notes(NamedTuple):
    """The `native` of a Type."""

    levels: tuple[str, ...] = ()
    """Of a number or an array, outermost first: List, [], float."""
    field: str = ""
    """Of an array in an object that is passed or returned, the field that holds it."""
    creation: Creation = Creation()
    """Of a RECORD. Its parameters are the first of the fields, and the rest are assigned."""
    members: tuple[Member, ...] = ()
    """The declarations that the harness uses, to make or to read it."""


class Shapes:
    """Reads types where `place`, a declaration, spells them."""

    def __init__(self, max_source: float) -> None:
        self._max_source = max_source
        self._siblings: dict[Path, File | None] = {}
        self._records: dict[Member, Type | None] = {}

    def type_of(self, variable: Variable, place: Member) -> Type:
        text = " ".join(syntax.text(variable.type).split()) + "[]" * variable.brackets
        levels = ("[]",) * variable.brackets + self._levels(variable.type, place)
        if len(levels) == 1 and (declared := self._declaration(levels[0], place)):
            return (self._record(declared) or _plain(levels))._replace(text=text)
        return _plain(levels)._replace(text=text)

    def result_of(self, method: Member) -> Type:
        result = method.result
        name, arguments = simple_name(result.type), _type_arguments(result.type)
        if name in ("Optional", "Stream") and arguments:
            result = Variable("", arguments[0], brackets=int(name == "Stream"))
        type = self.type_of(result, method)
        if name == "DoubleStream":
            return _plain(("[]", "double"))._replace(text=name)
        if name == "Object" and not result.brackets:
            return type._replace(kind=Kind.UNKNOWN)
        if type.kind not in (Kind.RECORD, Kind.OTHER):
            return type
        declared = self._declaration(simple_name(result.type), method)
        held = self._held_array(declared) if declared and len(type.native.levels) < 2 else None
        return (held or _plain(("",)))._replace(text=type.text)

    def parameters(self, member: Member) -> tuple[Parameter, ...]:
        """The harness supplies a Random, which serves only to fill what is then overwritten."""
        return tuple(
            Parameter(
                one.name,
                self.type_of(one, member),
                "" if simple_name(one.type) == "Random" else None,
            )
            for one in member.variables
        )

    def fields(self, declared: Member) -> list[tuple[Member, Parameter]]:
        """Those of its objects that can be assigned, with their initial values as defaults."""
        return [
            (field, Parameter(one.name, self.type_of(one, field), syntax.text(one.value)))
            for holder in declared.file.lineage(declared)
            for field in holder.all("field")
            if not field.is_static and not field.is_constant
            for one in field.variables
        ]

    def _levels(self, type: Node, place: Member) -> tuple[str, ...]:
        type = _bound(type, place)
        if element := type.child_by_field_name("element"):
            return ("[]",) * brackets_of(type) + self._levels(element, place)
        name, arguments = simple_name(type), _type_arguments(type)
        if name in _LISTS and arguments and name not in place.file.types:
            # A wildcard's last word is its bound. A list that holds itself has no depth.
            inner = arguments[0]
            inner = (
                inner.named_children[-1]
                if inner.type == "wildcard" and inner.named_children
                else inner
            )
            return (name,) if _bound(inner, place) == type else (name, *self._levels(inner, place))
        return (name, _BUFFERS[name]) if name in _BUFFERS else (name,)

    def _declaration(self, name: str, place: Member) -> Member | None:
        if name in _SCALARS or name in _REALS or not name.isidentifier():
            return None
        file = place.file
        near = (one for outer in place.enclosing for one in outer.members if one.name == name)
        if name in file.types:
            return next((one for one in near if one.sort == "type"), file.types[name])
        sibling = self._sibling(file.path_of(name))
        return sibling.types.get(name) if sibling else None

    def _sibling(self, path: Path) -> File | None:
        if path not in self._siblings:
            self._siblings[path] = None
            with contextlib.suppress(ReadError):
                self._siblings[path] = File(path, read_limited(path, self._max_source, ReadError))
        return self._siblings[path]

    def _record(self, declared: Member) -> Type | None:
        if declared not in self._records and is_concrete(declared):
            self._records[declared] = None  # For a class that holds one of its own.
            self._records[declared] = self._read_record(declared)
        return self._records.get(declared)

    def _read_record(self, declared: Member) -> Type | None:
        """Made by the constructor that takes its arrays, or else by the simplest one."""

        def rank(constructor: Member) -> tuple[bool, bool, int]:
            kinds = [one.type.kind for one in self.parameters(constructor)]
            return Kind.OTHER in kinds, Kind.ARRAY not in kinds, len(kinds)

        is_record = declared.node.type == "record_declaration"
        chosen = declared if is_record else min(declared.all("constructor"), key=rank, default=None)
        given = self.parameters(chosen) if chosen else ()
        held = given if is_record else [field for _, field in self.fields(declared)]
        rest = [field for field in held if field.name not in {one.name for one in given}]
        if given:  # The constructor works out the other fields, but may only have room for arrays.
            filled = any(one.type.kind is Kind.ARRAY for one in given)
            rest = [field for field in rest if field.type.kind is Kind.ARRAY and not filled]
        fields = tuple(_kept_in(one, held) for one in (*given, *rest))
        if all(field.type.kind is Kind.OTHER for field in fields):
            return None
        creation = creation_of(chosen) if chosen else Creation()
        members = (declared, *creation.members, *(field for field, _ in self.fields(declared)))
        return Type(Kind.RECORD, fields=fields, native=Notes(creation=creation, members=members))

    def _held_array(self, declared: Member) -> Type | None:
        """The only array of a returned object, or the only one that is named like a result."""
        components = [(declared, one) for one in self.parameters(declared)]
        held = [*components, *self.fields(declared)]
        arrays = [(member, field) for member, field in held if field.type.kind is Kind.ARRAY]
        named = (
            [one for one in arrays if known & {*words(one[1].name)}] for known in _RESULT_WORDS
        )
        for found in (arrays, *named):
            if len(found) == 1:
                member, field = found[0]
                notes = field.type.native._replace(field=field.name, members=(member,))
                return field.type._replace(native=notes)
        return None


def signature(member: Member) -> tuple[str, ...]:
    return tuple(_erased(one.type, member) + "[]" * one.brackets for one in member.variables)


def creation_of(member: Member) -> Creation:
    """Of a constructor, a factory, or a record's canonical constructor."""
    name = member.name if member.sort == "method" else Creation().name
    return Creation(name, signature(member), (member,))


def is_concrete(declared: Member) -> bool:
    makeable = declared.node.type in ("class_declaration", "record_declaration", "program")
    return makeable and "abstract" not in declared.modifiers


def _plain(levels: tuple[str, ...]) -> Type:
    depth, last, notes = len(levels) - 1, levels[-1], Notes(levels)
    if depth and last in _ELEMENTS:
        array = Type(Kind.ARRAY, element=_ELEMENTS[last], depth=depth, writable=True, native=notes)
        return array._replace(growable=levels[0] in _LISTS)
    if last in _REALS:
        return Type(Kind.REAL, element=_REALS[last], native=notes)
    return Type(Kind.OTHER if depth else _SCALARS.get(last, Kind.OTHER), native=notes)


def _kept_in(part: Parameter, fields: Sequence[Parameter]) -> Parameter:
    """With a note of the field where an array can be seen after the call."""
    alike = [field.name for field in fields if field.type.native.levels == part.type.native.levels]
    keepers = [name for name in alike if name == part.name] or alike
    if part.type.kind is not Kind.ARRAY or len(keepers) != 1:
        return part
    return part._replace(
        type=part.type._replace(native=part.type.native._replace(field=keepers[0]))
    )


def _type_arguments(type: Node) -> list[Node]:
    lists = children(type, "type_arguments")
    return [one for one in lists[0].named_children if not one.is_extra] if lists else []


def _bound(type: Node, place: Member) -> Node:
    """What a type variable extends; any other type as it is."""
    if type.type == "type_identifier":
        for outer in place.enclosing:
            for one in children(
                outer.node.child_by_field_name("type_parameters"), "type_parameter"
            ):
                if syntax.text(type) in map(syntax.text, children(one, "type_identifier")):
                    bounds = children(one, "type_bound")
                    return bounds[0].named_children[0] if bounds else one
    return type


def _erased(type: Node, place: Member) -> str:
    type = _bound(type, place)
    if element := type.child_by_field_name("element"):
        return _erased(element, place) + "[]" * brackets_of(type)
    return "Object" if type.type == "type_parameter" else simple_name(type)
