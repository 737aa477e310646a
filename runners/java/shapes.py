"""The types of parameters, fields and results, with the user's own classes opened."""

from collections.abc import Sequence
from pathlib import Path

from normcheck.common.errors import ReadError
from normcheck.common.files import read_limited
from normcheck.toolkit.naming import words
from normcheck.toolkit.signature import Kind, Parameter, Type

from .. import syntax
from .declarations import File, Member, Variable, children, simple_name
from .notes import Creation, Notes, creation_of, levels_of, plain_type, type_arguments

_MOST_NESTING = 2
_RESULT_WORDS = ({"out", "output", "outputs", "y", "result"}, {"data", "values", "value"})
_SHAPE_NAMES = ("shape", "dims", "dimensions", "sizes")
_SHAPE_LEVELS = ("[]", "int")


class Shapes:
    """Reads types. `place` is the declaration that spells one, and `nesting` how many more levels
    of objects within objects to open."""

    def __init__(self, max_source: float) -> None:
        self._max_source = max_source
        self._siblings: dict[Path, File | None] = {}
        self._records: dict[tuple[Member, int], Type | None] = {}

    def parameters(self, member: Member, nesting: int = _MOST_NESTING) -> tuple[Parameter, ...]:
        return tuple(
            Parameter(one.name, self._type(one, member, nesting), "" if _is_idle(one) else None)
            for one in member.variables
        )

    def fields(self, declared: Member, nesting: int = 0) -> list[Parameter]:
        """Those of its objects that can be assigned, with their initial values as defaults."""
        return [
            Parameter(one.name, self._type(one, field, nesting), syntax.text(one.value))
            for field in _instance_fields(declared)
            for one in field.variables
        ]

    def owner_fields(self, declared: Member) -> list[Parameter]:
        """As `fields`, but a matrix object stands for the array in it."""
        fields = []
        for field in self.fields(declared):
            matrix = self._declaration(field.type, declared)
            array = self._held_array(matrix) if matrix else None
            if array and array.native.levels[0] == "[]":
                field = field._replace(type=_noted(array, refilled=True))
            fields.append(field)
        return fields

    def result_of(self, method: Member) -> Type:
        result = method.result
        name, arguments = simple_name(result.type), type_arguments(result.type)
        if name in ("Optional", "Stream") and arguments:
            result = Variable("", arguments[0], brackets=int(name == "Stream"))
        type = self._type(result, method, nesting=0)
        if name == "DoubleStream":
            return plain_type(("[]", "double"))._replace(text=name)
        if name == "Object" and not result.brackets:
            return type._replace(kind=Kind.UNKNOWN)
        if method.holder and name == method.holder.name and _returns_this(method):
            return type._replace(kind=Kind.NOTHING)
        if type.kind is Kind.NOTHING:
            return self._left_in_field(method) or type
        declared = self._declaration(type, method)
        held = (self._tensor(declared) or self._held_array(declared)) if declared else None
        return held._replace(text=type.text) if held else type

    def _left_in_field(self, method: Member) -> Type | None:
        """The result of `void forward(x)`, if it writes a field that is named like one."""
        if method.is_static or not method.holder or len(method.variables) != 1:
            return None
        for field in self.fields(method.holder):
            is_output = field.type.kind is Kind.ARRAY and field.name in _RESULT_WORDS[0]
            if is_output and field.name in method.uses.writes:
                return _noted(field.type, field=field.name, in_receiver=True)
        return None

    def _type(self, variable: Variable, place: Member, nesting: int) -> Type:
        type = plain_type(levels_of(variable, place))
        declared = self._declaration(type, place) if nesting else None
        if declared and declared.is_concrete:
            if (declared, nesting) not in self._records:
                tensor = self._tensor(declared) if nesting == _MOST_NESTING else None
                self._records[declared, nesting] = tensor or self._record(declared, nesting - 1)
            type = self._records[declared, nesting] or type
        return type._replace(
            text=" ".join(syntax.text(variable.type).split()) + "[]" * variable.brackets
        )

    def _declaration(self, type: Type, place: Member) -> Member | None:
        """Of a class in the same file or in a sibling."""
        name, *inner = type.native.levels
        if type.kind is not Kind.OTHER or inner or not name.isidentifier():
            return None
        near = (one for outer in place.enclosing for one in outer.all("type") if one.name == name)
        if name in place.file.types:
            return next(near, place.file.types[name])
        path = place.file.path_of(name)
        if path not in self._siblings:
            try:
                self._siblings[path] = File(path, read_limited(path, self._max_source, ReadError))
            except ReadError:
                self._siblings[path] = None
        sibling = self._siblings[path]
        return sibling.types.get(name) if sibling else None

    def _record(self, declared: Member, nesting: int) -> Type | None:
        """Made by the constructor that takes its arrays, or else by the simplest one."""

        def rank(constructor: Member) -> tuple[bool, bool, int]:
            kinds = [one.type.kind for one in self.parameters(constructor, nesting)]
            return Kind.OTHER in kinds, Kind.ARRAY not in kinds, len(kinds)

        written = [declared] if declared.is_record else declared.all("constructor")
        chosen = min(written, key=rank, default=None)
        given = self.parameters(chosen, nesting) if chosen else ()
        held = given if declared.is_record else self.fields(declared, nesting)
        rest = [field for field in held if field.name not in {one.name for one in given}]
        if given:  # The constructor works out the other fields, but may only make room for arrays.
            filled = any(one.type.kind is Kind.ARRAY for one in given)
            rest = [field for field in rest if field.type.kind is Kind.ARRAY and not filled]
        fields = tuple(_with_keeper(one, held) for one in (*given, *rest))
        if all(field.type.kind is Kind.OTHER for field in fields):
            return None
        creation = creation_of(chosen) if chosen else Creation()
        members = (declared, *creation.members, *_instance_fields(declared))
        return Type(Kind.RECORD, fields=fields, native=Notes(creation=creation, members=members))

    def _tensor(self, declared: Member) -> Type | None:
        """None unless it holds flat data and a shape, and can be made from those alone."""
        data = self._held_array(declared)
        shapes = [
            field.name
            for field in self._contents(declared)
            if field.name in _SHAPE_NAMES and field.type.native.levels == _SHAPE_LEVELS
        ]
        if not data or not shapes or data.native.levels[:-1] != ("[]",):
            return None
        both = (_SHAPE_LEVELS, data.native.levels)
        for wanted in (both, both[::-1], both[:1]):
            for creator in (declared, *declared.all("constructor")):
                if tuple(levels_of(one, creator) for one in creator.variables) == wanted:
                    members = (declared, creator, *data.native.members)
                    notes = {"creation": creation_of(creator), "members": members}
                    return _noted(data._replace(depth=None), shape_field=shapes[0], **notes)
        return None

    def _contents(self, declared: Member) -> tuple[Parameter, ...]:
        """A record's components, or a class's fields."""
        return (*self.parameters(declared, nesting=0), *self.fields(declared))

    def _held_array(self, declared: Member) -> Type | None:
        """The only array of an object, or the only one that is named like a result."""
        arrays = [field for field in self._contents(declared) if field.type.kind is Kind.ARRAY]
        named = ([one for one in arrays if known & {*words(one.name)}] for known in _RESULT_WORDS)
        for found in (arrays, *named):
            if len(found) == 1:
                return _noted(
                    found[0].type, field=found[0].name, members=_instance_fields(declared)
                )
        return None


def _is_idle(parameter: Variable) -> bool:
    """Whether any value will do: a layer's name, or a Random to fill what is then overwritten."""
    type = simple_name(parameter.type)
    return type == "Random" or (type == "String" and "name" in words(parameter.name))


def _with_keeper(part: Parameter, fields: Sequence[Parameter]) -> Parameter:
    """With a note of the field where an array can be seen after the call."""
    alike = [field.name for field in fields if field.type.native.levels == part.type.native.levels]
    keepers = [name for name in alike if name == part.name] or alike
    if part.type.kind is not Kind.ARRAY or len(keepers) != 1:
        return part
    return part._replace(type=_noted(part.type, field=keepers[0]))


def _noted(type: Type, **notes: object) -> Type:
    return type._replace(native=type.native._replace(**notes))


def _instance_fields(declared: Member) -> tuple[Member, ...]:
    fields = (field for holder in declared.file.lineage(declared) for field in holder.all("field"))
    return tuple(field for field in fields if not field.is_static and not field.is_constant)


def _returns_this(method: Member) -> bool:
    return any(children(one, "this") for one in children(method.body, "return_statement"))
