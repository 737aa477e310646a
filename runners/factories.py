"""What the typed languages share in reading the functions that make a tensor or a layer."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from normcheck.toolkit.naming import word_set, words
from normcheck.toolkit.signature import Axes, Constructor, Kind, Parameter, Structure

T = TypeVar("T")

_PLAIN_WORDS = word_set(
    "new make create from with of and zero zeros data values vec slice array flat shape"
    " scalar leaf val f float 32 64"
)
_TRAINING_SWITCHES = word_set("grad gradient train trainable training")
_UNUSUAL_STATES = word_set("trans transposed view gpu cuda pooled freed backprop recording")
_LABELS = word_set("name label op")
_GRAPH_LINKS = word_set("children parents prev deps grads")
_TAGS = {
    "cpu": r"\b(cpu|host)$",
    "gpu": r"\b(cuda|gpu|nvidia)$",
    "float32": r"(?<!complex )\b((f|fp|float|real) 32|float)( t)?$",
    "float64": r"(?<!complex )\b((f|fp|float|real) 64|double)$",
}


def is_plain_factory(name: str, made: str) -> bool:
    """True of `new` and `NewTensorFromSlice`, but not of `randn` or `from_column_major`."""
    return _PLAIN_WORDS.union(words(made)).issuperset(words(name))


def with_idle_optional(parameters: Iterable[Parameter[T]]) -> tuple[Parameter[T], ...]:
    """A factory's parameters. Those that serve only training may be false or empty."""

    def eased(parameter: Parameter[T]) -> Parameter[T]:
        is_switch = parameter.type.kind is Kind.BOOLEAN
        idle = _TRAINING_SWITCHES if is_switch else _LABELS | _GRAPH_LINKS
        is_idle = not idle.isdisjoint(words(parameter.name))
        return parameter._replace(default=parameter.default or "") if is_idle else parameter

    return tuple(map(eased, parameters))


def is_off_when_new(name: str, kind: Kind) -> bool:
    """Whether a field is a flag that may stay off in a new tensor or graph, as `transposed` may."""
    parts = set(words(name))
    return kind is Kind.BOOLEAN and bool(parts & _UNUSUAL_STATES) and not parts & {"no", "not"}


def with_tags(
    structure: Structure[T], constants_of: Callable[[Parameter[T]], Iterable[str]]
) -> Structure[T]:
    """The structure, in which a device defaults to the CPU, and a dtype to that of the data.

    `constants_of` spells the values of an enumeration. A literal gets its tagged fields as
    parameters, and each constructor's name says what it is given.
    """

    def tagged(parts: Iterable[Parameter[T]]) -> dict[str, Parameter[T]]:
        known = (part.type for part in (*parts, *structure.fields, *structure.getters))
        data = next((type for type in known if type.kind is Kind.ARRAY), None)
        element = data.element if data and not data.generic else ""
        tags = ((part, tag_among(constants_of(part), "cpu", element)) for part in parts)
        return {part.name: part._replace(default=tag) for part, tag in tags if tag}

    def told(way: Constructor[T, T]) -> Constructor[T, T]:
        if not (tags := tagged(way.parameters) if way.parameters else fields):
            return way
        given = (tags.get(part.name, part) for part in way.parameters or tags.values())
        spelled = (re.split(r"\.|::", str(part.default))[-1] for part in tags.values())
        maker = way.name or ("its constructor" if way.parameters else "a literal")
        return way._replace(parameters=tuple(given), name=f"{maker} with {', '.join(spelled)}")

    fields = tagged(structure.fields)
    return structure._replace(
        fields=tuple(fields.get(field.name, field) for field in structure.fields),
        constructors=tuple(map(told, structure.constructors)),
    )


def tag_among(constants: Iterable[str], *meanings: str) -> str:
    """The enumeration's value for one of these, such as "cpu" or "float32". It may be empty."""
    patterns = [_TAGS[meaning] for meaning in meanings if meaning in _TAGS]
    spelled = {name: " ".join(words(name)) for name in constants}
    fitting = (name for name in spelled if any(re.search(each, spelled[name]) for each in patterns))
    return min(fitting, key=len, default="")  # Of Float32 and QuantFloat32, the plain one.


def assuming(structure: Structure[T], assumption: str) -> Structure[T]:
    """The structure, whose data will carry this `Type.assumption`."""
    fields, getters = (
        tuple(part._replace(type=part.type._replace(assumption=assumption)) for part in parts)
        for parts in (structure.fields, structure.getters)
    )
    return structure._replace(fields=fields, getters=getters)


def with_shape_read(parameter: Parameter[T]) -> Parameter[T]:
    """The parameter, marked to be given `[d]` if it is a list such as `normalized_shape`."""
    type = parameter.type
    is_shape = (
        type.kind is Kind.SIZES and parameter.name.startswith("norm") and not any(type.extents)
    )
    return parameter._replace(type=type._replace(axes=Axes(1))) if is_shape else parameter
