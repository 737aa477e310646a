"""Refuses a port whose start-up code may not run here, or that relies on code that is not run."""

from collections.abc import Iterable, Iterator, Sequence

from tree_sitter import Node

from normcheck.common.errors import LoadError
from normcheck.toolkit.binding import Binding

from .. import syntax
from .declarations import File, Variable, children, simple_name
from .reach import Reach

_NUMBER_TYPES = ("integral_type", "floating_point_type")
_HARMLESS_CLASSES = ("Math", "StrictMath")


def refuse_initialisers(files: Iterable[tuple[str, File]]) -> None:
    """For a system with no confinement. Each file comes with the name to show."""
    for name, file in files:
        for code in _startup_code(file):
            for call in filter(_is_call, syntax.descendants(code)):
                raise LoadError(
                    f"a static initialiser runs code ({name}:{syntax.line(call)}), and this system "
                    "cannot confine it. If it is safe to run, add --no-sandbox."
                )


def _startup_code(file: File) -> Iterator[Node]:
    for member in file.members:
        yield from children(member.body, "enum_constant")
        if member.holder and member.holder.node.type == "enum_declaration":
            if member.initialises or member.sort == "constructor":
                yield member.node
        elif member.initialises and member.is_static:
            yield member.node


def _is_call(node: Node) -> bool:
    if node.type == "method_invocation":
        return syntax.field_text(node, "object") not in _HARMLESS_CLASSES
    return node.type == "object_creation_expression"


def refuse_unset_fields(reach: Reach, bindings: Sequence[Binding]) -> None:
    """A number that only `main` or a setter would have set must not look like the port's fault."""
    statics = (
        variable for field in reach.fields if field.is_static for variable in field.variables
    )
    held = {simple_name(variable.type) for variable in statics}
    owners = {declared for binding in bindings for declared in binding.function.native.classes}
    owners |= {declared for name, declared in reach.file.types.items() if name in held}
    given = {value.parameter.name for binding in bindings for value in binding.values()}
    unset = {
        variable.name
        for field in reach.fields
        for variable in field.variables
        if field.is_static or (field.holder in owners and variable.name not in given)
        if not variable.value and _needs_a_value(variable, reach)
    }
    unset &= reach.keys - reach.writes
    for setter in reach.file.members if unset else ():
        if names := unset & setter.uses.writes:
            raise LoadError(
                f"it reads the field {min(names)}, which only {setter.name or 'other code'} sets, "
                "and that is not run. Give the field a value, or add a wrapper that sets it."
            )


def _needs_a_value(field: Variable, reach: Reach) -> bool:
    if field.brackets or field.type.type == "array_type":
        return "null" not in reach.keys
    return field.type.type in _NUMBER_TYPES
