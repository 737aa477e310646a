"""Copies of a file that hold only what its functions need, with every line where it was.

So the rest of a program need not compile, and its static initialisers do not run.
"""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from normcheck.common.errors import LoadError
from normcheck.toolkit.binding import Binding

from .. import syntax
from .declarations import File, Member, Variable, children, simple_name, supertype_names
from .needs import Needs

_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))
_PLATFORM_PACKAGES = ("java", "javax", "jdk")
_NUMBER_TYPES = ("integral_type", "floating_point_type")


def versions(file: File, bindings: Sequence[Binding]) -> list[bytes]:
    """The texts to try, in order.

    First what the functions need; then that without the supertypes and whole packages that it
    takes from elsewhere, which may be missing; then the whole file, as other files may need more.
    """
    if not bindings or not file.well_formed:
        return [file.content]
    roots = [member for binding in bindings for member in _roots(file, binding)]
    classes = {one for binding in bindings for one in binding.function.native.classes}
    attached, detached = Needs(file, roots), Needs(file, roots, classes)
    attached.add_initialisers()
    detached.add_initialisers()
    given = {value.parameter.name for binding in bindings for value in binding.values()}
    _refuse_unset_fields(attached, classes, given)
    return list(dict.fromkeys((_excerpt(attached), _excerpt(detached), file.content)))


def _roots(file: File, binding: Binding) -> Iterator[Member]:
    yield from binding.function.native
    if binding.instance:
        yield from binding.instance.constructor.native.members
        yield from _named(file, [one.parameter.name for one in binding.instance.assignments])
    waiting = [binding.function.returns, *(one.type for one in binding.function.parameters)]
    if binding.instance:
        waiting += (
            one.type for one in (*binding.instance.arguments, *binding.instance.assignments)
        )
    while waiting:
        type = waiting.pop()
        waiting += (field.type for field in type.fields)
        # The harness reaches into these classes, so their fields are used although unnamed.
        for member in type.native.members:
            if member.file is file:
                yield member


def _named(file: File, names: list[str]) -> list[Member]:
    return [one for name in names for one in file.by_key.get(name, ()) if one.sort == "field"]


def _refuse_unset_fields(needs: Needs, owners: set[Member], given: set[str]) -> None:
    """A number that only `main` or a setter would have set must not look like the port's fault."""
    statics = (one for field in needs.fields if field.is_static for one in field.variables)
    held = {simple_name(one.type) for one in statics}
    owners = owners | {declared for name, declared in needs.file.types.items() if name in held}
    unset = {
        variable.name
        for field in needs.fields
        for variable in field.variables
        if field.is_static or (field.holder in owners and variable.name not in given)
        if not variable.value and _needs_a_value(variable, needs)
    }
    unset &= needs.keys - needs.writes
    for setter in needs.file.members if unset else ():
        if names := unset & setter.uses.writes:
            raise LoadError(
                f"it reads the field {min(names)}, which only {setter.name or 'other code'} sets, "
                "and that is not run. Give the field a value, or add a wrapper that sets it."
            )


def _needs_a_value(field: Variable, needs: Needs) -> bool:
    if field.brackets or field.type.type == "array_type":
        return "null" not in needs.keys
    return field.type.type in _NUMBER_TYPES


def _excerpt(needs: Needs) -> bytes:
    text = bytearray(needs.file.content)
    for node in (*_unused_imports(needs), *_unused_parts(needs)):
        span = slice(node.start_byte, node.end_byte)
        text[span] = text[span].translate(_BLANKS)
    return bytes(text)


def _unused_imports(needs: Needs) -> Iterator[Node]:
    file = needs.file
    names = {name for member in needs.members for name in member.uses.names}
    for declared in needs.detached:
        clauses = _foreign_clauses(declared)
        named = {name for clause in clauses for name in syntax.mentions(clause)}
        others = (member.uses.names for member in needs.members - needs.detached)
        names -= named.difference(*others)
    for declaration, parts in file.imports.items():
        if not children(declaration, "asterisk"):
            used = parts[-1] in names
        else:
            place = file.source_root and file.source_root.joinpath(*parts)
            found = place and (place.is_dir() or place.with_suffix(".java").is_file())
            used = bool(found or parts[0] in _PLATFORM_PACKAGES or not needs.detached)
        if not used:
            yield declaration


def _unused_parts(needs: Needs) -> Iterator[Node]:
    for member in needs.members:
        yield from member.uses.annotations
        is_main = needs.file.is_compact and not member.holder  # Such a file must have a main.
        for inner in member.members:
            if inner not in needs.members and not (is_main and inner.name == "main"):
                yield inner.node
            elif inner not in needs.members and inner.body:
                yield from inner.body.named_children
                yield from children(inner.node, "throws")
        if needs.members.isdisjoint(member.all("constructor")):
            # With no constructor left to assign them, these would not compile.
            blank = (one for one in member.all("field") if not one.variables[0].value)
            yield from (
                one.modifiers["final"]
                for one in blank
                if "final" in one.modifiers and not one.is_static
            )
    for declared in needs.detached:
        for clause in _foreign_clauses(declared):
            yield clause
            if clause.type == "superclass":
                yield from _super_calls(declared)


def _foreign_clauses(declared: Member) -> list[Node]:
    known = declared.file.types.keys()
    return [one for one in declared.supertype_clauses if set(supertype_names(one)) - known]


def _super_calls(declared: Member) -> Iterator[Node]:
    for constructor in declared.all("constructor"):
        for call in children(constructor.body, "explicit_constructor_invocation"):
            if syntax.field_text(call, "constructor") == "super":
                yield call
