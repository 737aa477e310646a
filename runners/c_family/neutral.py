"""Turns the types of one function's parameters, fields and result into the neutral ones."""

import functools
from collections.abc import Collection

from normcheck.toolkit.signature import Kind, Parameter, Type

from . import usage
from .classes import Classes, Field
from .declarations import Routine
from .native import GENERIC, InputForm, Native
from .resolver import Resolver
from .storage import OWNERS, Holding, Passing, Reading, Step, Storage, array_type, layout_of

_SCALARS = {
    InputForm.REAL: Kind.REAL,
    InputForm.INTEGER: Kind.INTEGER,
    InputForm.BOOLEAN: Kind.BOOLEAN,
}
_DEEPEST_RECORD = 2
_OUTPUT_NAMES = ("output", "outputs", "out", "y", "result")
_RESULT_NAMES = (*_OUTPUT_NAMES, "data", "values", "normalized")


class Translator:
    def __init__(self, resolver: Resolver, routine: Routine) -> None:
        self.resolver, self.routine = resolver, routine
        self.classes = Classes(resolver)

    @functools.cached_property
    def reach(self) -> set[str]:
        return self.resolver.declarations.reach(self.routine)

    def parameter(self, name: str, declared: Native, text: str, siblings: Collection[str]) -> Type:
        extents = _extents(declared)
        if declared.form is InputForm.ARRAY and not declared.name:
            declared = Native(InputForm.POINTER, "", declared.parts)
        holding = self._holding(name, declared)
        found = self.held(holding, text)
        if not (layout := found.native.layout):
            return found
        # The extents of a variable-length array are those of the request.
        fixed = tuple(one if _is_constant(one, siblings) else "" for one in layout.extents)
        target = declared.inner if holding.passing is Passing.ADDRESS else declared.referent
        shared = declared.form is InputForm.REFERENCE or holding.passing is Passing.ADDRESS
        changeable = shared and not target.const and not layout.number.const
        return found._replace(
            writable=changeable or (layout.shares and not layout.number.const),
            declared_mutable=changeable
            and declared.form is InputForm.REFERENCE
            and not layout.shares,
            growable=changeable and layout.growable,
            extents=extents if any(extents) else (),
            native=found.native._replace(layout=layout._replace(extents=fixed)),
        )

    def _holding(self, name: str, declared: Native) -> Holding:
        value, body = declared.referent, self.routine.body
        if value.template == "optional":
            return Holding(declared, value.inner.mutable, Passing.MOVED)
        is_output = (
            value.form is InputForm.REAL
            and declared.form is InputForm.REFERENCE
            and not value.const
        )
        if value.form is InputForm.ARRAY or (is_output and usage.is_assigned(name, body)):
            pointer = Native(InputForm.POINTER, "", (value,))
            layout = layout_of(pointer if is_output else value)
            return Holding(declared, pointer, Passing.POINTEE, layout)
        if value.form is InputForm.POINTER:
            target = value.inner
            if target.name == "int" and name.lower().endswith(("colsize", "colsizes")):
                return Holding(declared, target.mutable, Passing.PER_ROW)
            is_reseated = target.form is InputForm.POINTER and usage.is_assigned(f"*{name}", body)
            if is_reseated or target.form is InputForm.CLASS or target.template:
                return Holding(declared, target.mutable, Passing.ADDRESS, loose=is_reseated)
        is_moved = declared.form is not InputForm.REFERENCE and value.template not in ("", "span")
        passing = Passing.MOVED if is_moved or declared.form is InputForm.RVALUE else Passing.PLAIN
        return Holding(declared, value.mutable, passing)

    def held(self, holding: Holding, text: str, depth: int = 0) -> Type:
        value = holding.variable
        if layout := holding.layout or layout_of(value) or self.classes.tensor_layout(value):
            return array_type(layout, text, holding._replace(layout=layout))
        if value.form in _SCALARS:
            element = value.element if value.form is InputForm.REAL else "float64"
            generic = value.name == GENERIC.name
            return Type(_SCALARS[value.form], text, element, generic, native=holding)
        if value.form is InputForm.CLASS and depth < _DEEPEST_RECORD:
            return self._record(holding, text, depth)
        if value.form is InputForm.AUTO:
            return Type(Kind.UNKNOWN, text, generic=True, native=holding)
        return Type(Kind.OTHER, text, native=holding)

    def _record(self, holding: Holding, text: str, depth: int) -> Type:
        making, value = self.classes.blank_arguments(holding.variable), holding.variable
        fields = list(self.classes.fields(value))
        if (
            making is None
            or not fields
            or any(one.native.form is InputForm.REFERENCE for one in fields)
        ):
            return Type(Kind.OTHER, text, native=holding)
        declared = holding.declared
        shared = (
            declared.form in (InputForm.POINTER, InputForm.REFERENCE) and not declared.inner.const
        )
        if any(field.is_data for field in fields):
            # A matrix is its data. What else it carries, such as a gradient, can stay empty.
            fields = [one for one in fields if one.is_data or not self._is_spare_array(one)]
        members = []
        for field in fields:
            member = self.member(field, value, depth + 1)
            if layout := member.type.native.layout:
                writable = (shared or layout.shares) and not layout.number.const
                mutable = shared and declared.form is InputForm.REFERENCE
                array = member.type._replace(writable=writable, declared_mutable=mutable)
                member = member._replace(type=array)
            members.append(member)
        notes = holding._replace(making=making)
        return Type(Kind.RECORD, text, fields=tuple(members), native=notes)

    def _is_spare_array(self, field: Field) -> bool:
        return field.name not in self.reach and layout_of(field.native) is not None

    def member(self, field: Field, owner: Native, depth: int = 0) -> Parameter:
        """A field may stay zero only if the function never looks at it."""
        loose = self.may_free(owner) and field.native.form is InputForm.POINTER
        holding = Holding(field.native, field.native, loose=loose)
        is_ours = depth > 0 and not loose and field.native.form is InputForm.POINTER
        points_to_record = is_ours and field.native.inner.form is InputForm.CLASS
        if points_to_record:
            holding = Holding(field.native, field.native.inner.mutable, Passing.ADDRESS)
        found = self.held(holding, field.text, depth)
        if (layout := found.native.layout) and layout.tensor and not points_to_record:
            # Only its numbers are set. Its shape stays as the owner made it.
            data = layout._replace(tensor=None)
            notes = found.native._replace(layout=data, member=layout.tensor.data)
            found = array_type(data, field.text, notes)
        unread = None if field.name in self.reach else ""
        has_own_value = field.initializer and found.kind is not Kind.ARRAY
        is_zero = (field.initializer or "").strip("{}0.f") == "" and found.kind is not Kind.BOOLEAN
        default = field.initializer if has_own_value and not is_zero else unread
        return Parameter(field.name, found, default)

    def may_free(self, owner: Native) -> bool:
        methods = self.classes.methods(owner)
        has_destructor = any(one.name.startswith("~") and one.body for one in methods)
        deletes = b"delete" in (self.routine.node.text or b"")
        return has_destructor or deletes or not self.reach.isdisjoint(("free", "realloc"))

    def result(self, native: Native, text: str) -> Type:
        native = native.referent
        if reading := self._reading(native, ()):
            return array_type(reading.layout, text, reading)
        kinds = {**_SCALARS, InputForm.VOID: Kind.NOTHING, InputForm.AUTO: Kind.UNKNOWN}
        return Type(kinds.get(native.form, Kind.OTHER), text)

    def left_in_field(self, owner: Native) -> Type | None:
        """The result of `void forward(x)`, if it writes a field that is named like one."""
        written = usage.assigned_names(self.routine.body)
        for field in self.classes.fields(owner):
            is_output = field.plain_name in _OUTPUT_NAMES and field.name in written
            if is_output and (reading := self._reading(field.native, ())):
                return array_type(reading.layout, field.text, reading._replace(field=field.name))
        return None

    def _reading(self, native: Native, steps: tuple[Step, ...]) -> Reading | None:
        """The way to the array in a result."""
        if layout := layout_of(native) or self.classes.tensor_layout(native):
            return Reading(steps, layout)
        if len(steps) > _DEEPEST_RECORD:
            return None
        if native.form is InputForm.POINTER or native.template in (*OWNERS, "optional", "expected"):
            return self._reading(native.inner, (*steps, Step("(*{})", may_be_empty=True)))
        if native.template in ("pair", "tuple"):
            ways = {f"::std::get<{at}>({{}})": part for at, part in enumerate(native.parts)}
        elif native.form is InputForm.CLASS:
            ways = {f"{{}}.{field.name}": field.native for field in self.classes.fields(native)}
        else:
            return None
        found = {way: self._reading(part, (*steps, Step(way))) for way, part in ways.items()}
        arrays = {way: reading for way, reading in found.items() if reading}
        if len(arrays) > 1 and native.form is InputForm.CLASS:
            by_name = {way.partition(".")[2].strip("_"): one for way, one in arrays.items()}
            return next((by_name[name] for name in _RESULT_NAMES if name in by_name), None)
        return max(arrays.values(), key=lambda one: len(one.layout.extents), default=None)


def _extents(declared: Native) -> tuple[str, ...]:
    layout = layout_of(declared.referent)
    if layout is None or layout.storage is Storage.CONTAINER:
        return ()
    return layout.extents


def _is_constant(extent: str, parameters: Collection[str]) -> bool:
    words = "".join(letter if letter.isalnum() or letter == "_" else " " for letter in extent)
    return not any(word in parameters for word in words.split())
