"""The named values that a call leaves behind: in what it returns, and in its object."""

from collections.abc import Iterator
from typing import NamedTuple

from normcheck.binder.results import part_at
from normcheck.binder.tensor_parts import plain_name
from normcheck.binder.tensors import as_array
from normcheck.suite.specs import Spec
from normcheck.toolkit.binding import Part, Place
from normcheck.toolkit.naming import squashed
from normcheck.toolkit.signature import Function, Kind, Type


class Member(NamedTuple):
    name: str
    """The name of the field or variable, prefixed with those of the fields around it. May be ""."""
    type: Type
    place: Place
    is_field: bool = False
    """Whether it is a field, whose name callers see, and not a local variable."""

    @property
    def is_array(self) -> bool:
        return self.type.kind in (Kind.ARRAY, Kind.UNKNOWN)


def returned_members(function: Function) -> list[Member]:
    """The parts of the return value, each after its parent. Empty if it is just one array."""
    returns, variables = function.returns, dict(function.members)
    if as_array(returns):
        return []
    if returns.structure:
        return list(_fields_of(returns, Member("", returns, Place()), variables))
    unknown = Type(Kind.UNKNOWN)
    return [
        Member(name, unknown, Place((part_at(key, unknown),)), isinstance(key, str))
        for key, name in function.members
    ]


def returned_statistics(function: Function, spec: Spec) -> Iterator[tuple[str, Member]]:
    """The statistics that the function returns. Only a whole name counts: not `running_mean`."""
    unknown = Type(Kind.UNKNOWN)
    members = {
        squashed(name): Member(name, unknown, Place((part_at(key, unknown),)))
        for key, name in function.by_products
    }
    for member in returned_members(function):
        if member.type.kind in (Kind.ARRAY, Kind.REAL):
            members.setdefault(squashed(member.place.path[-1].name or member.name), member)
    if function.returns.kind in (Kind.ARRAY, Kind.REAL, Kind.UNKNOWN):
        whole = Member(function.result_name, function.returns, Place())
        members.setdefault(squashed(whole.name), whole)
    for output in (output for output in spec.outputs.values() if output.per == "row"):
        known = map(squashed, (output.name, *output.aliases))
        if name := next((name for name in known if name in members), None):
            yield output.name, members[name]


def held_members(function: Function) -> list[Member]:
    """The fields of a method's object, and their fields."""
    owner, code, routine = function.owner, function.code, function.routine
    if not (owner and code and routine):
        return []
    members: list[Member] = []
    bodies = [reached.body for reached in code.reach([routine])]
    steps = [step for body in bodies for step in body.steps]
    paths = dict.fromkeys(
        tuple(name[1:] for name in step.target if name[0] == ".") for step in steps
    )
    for position, field in enumerate(owner.fields):
        place = Place((Part(position, field.name, field.type),), in_object=True)
        member = Member(field.name, as_array(field.type) or field.type, place, True)
        members += [member, *_fields_of(field.type, member, {})]
        # What an attribute holds shows only in use, as in `self.grads["gamma"] = ...`.
        for path in paths if field.type.kind is Kind.UNKNOWN else ():
            if len(path) > 1 and path[0] == field.name:
                parts = tuple(part_at(name, field.type) for name in path)
                members.append(member._replace(name="_".join(path), place=Place(parts, True)))
        for holder, key, name in (item for body in bodies for item in body.items):
            if holder == field.name and name:
                parts = (part_at(holder, field.type), part_at(key, field.type))
                members.append(member._replace(name=name, place=Place(parts, True)))
    return members


def is_used(member: Member, function: Function) -> bool:
    """Whether the method, or anything that it calls, reads or assigns that field."""
    assert function.code and function.routine
    bodies = (reached.body for reached in function.code.reach([function.routine]))
    keys = tuple(part.key for part in member.place.path)
    return any(
        f".{keys[-1]}" in body.reads | body.assigns or any(item[:2] == keys for item in body.items)
        for body in bodies
    )


def _fields_of(record: Type, outer: Member, variables: dict[int | str, str]) -> Iterator[Member]:
    structure = record.structure
    for position, field in enumerate(structure.fields if structure else ()):
        assert structure
        is_field = not structure.is_tuple and not field.name.isdecimal()
        own = field.name if field.name[:1].isalpha() or is_field else variables.get(position, "")
        part = Part(position, "" if structure.is_tuple else field.name, field.type)
        place = outer.place._replace(path=(*outer.place.path, part))
        name = "_".join(filter(None, (outer.name, plain_name(own) and own.removeprefix("m_"))))
        array = as_array(field.type)
        yield (member := Member(name, array or field.type, place, is_field))
        yield from () if array else _fields_of(field.type, member, {})
