"""A binding as the words that the harness follows. A NUL stands between them.

    plan     = FILE SHOWN-NAME SLOT-COUNT CLASS METHOD list argument... RESULT [argument]
    argument = "slot" INDEX NAME list KEEPER | "object" CREATOR list argument... list argument...
             | "constant" | "default" | "null"
    list     = COUNT WORD...

The lists hold a signature, the levels of a type, or the fields to assign. RESULT is the field of
the returned object to read, "" for the object itself, or "-" for nothing. The last argument is the
object of an instance method.
"""

from collections.abc import Sequence

from normcheck.binding import Argument, Binding, Instance, Role
from normcheck.signature import Kind

from .notes import Creation, signature
from .signatures import ENUM_CONSTANT


def plan_of(binding: Binding, shown_name: str) -> bytes:
    (method, declared), returns = binding.function.native, binding.function.returns
    file = method.file
    readable = returns.kind in (Kind.ARRAY, Kind.UNKNOWN, Kind.REAL, Kind.INTEGER)
    words = [
        f"{file.stem}.java",
        shown_name,
        str(len(binding.values())),
        file.binary_name(declared),
        method.name,
        *_list(signature(method)),
        *_arguments(binding.arguments),
        returns.native.field if readable else "-",
        *(_instance(binding.instance) if binding.instance else ()),
    ]
    return "\0".join(words).encode(errors="replace")


def _instance(instance: Instance) -> list[str]:
    if instance.constructor.native is ENUM_CONSTANT:
        return ["constant"]
    return _object(instance.constructor.native, instance.arguments, instance.assignments)


def _object(creation: Creation, given: Sequence[Argument], fields: Sequence[Argument]) -> list[str]:
    assigned = [field for field in fields if field.role is not Role.DEFAULT]
    return [
        "object",
        creation.name,
        *_list(creation.signature),
        *_arguments(given),
        *_list([field.parameter.name for field in assigned]),
        *_arguments(assigned),
    ]


def _arguments(arguments: Sequence[Argument]) -> list[str]:
    return [word for argument in arguments for word in _argument(argument)]


def _argument(argument: Argument) -> list[str]:
    notes = argument.parameter.type.native
    match argument.role:
        case Role.DEFAULT:
            return ["default"]
        case Role.NULL:
            return ["null"]
        case Role.RECORD:
            count = len(notes.creation.signature)
            return _object(notes.creation, argument.fields[:count], argument.fields[count:])
    return ["slot", str(argument.slot), argument.parameter.name, *_list(notes.levels), notes.field]


def _list(words: Sequence[str]) -> list[str]:
    return [str(len(words)), *words]
