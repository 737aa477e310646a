"""The methods of a Java file, and the ways to make the objects that they need."""

from collections.abc import Iterator

from normcheck.signature import Constructor, Function, Kind, Owner, Parameter

from .. import syntax
from .declarations import File, Member, children, simple_name
from .needs import Needs
from .shapes import Creation, Shapes, creation_of, is_concrete
from .uses import names_read

ENUM_CONSTANT = Creation("constant")


def functions(file: File, shapes: Shapes) -> Iterator[Function]:
    for member in file.members:
        if member.sort == "method" and (member.body or "native" in member.modifiers):
            yield _function(member, shapes)


def _function(method: Member, shapes: Shapes) -> Function:
    file, classes = method.file, method.enclosing[1:]
    function = Function(
        method.name,
        syntax.line(method.node.child_by_field_name("name") or method.node),
        shapes.parameters(method),
        shapes.result_of(method),
        tuple(one.name for one in reversed(classes) if one.holder or file.is_compact),
        None if method.is_static else Owner(()),
        native=method,
    )
    kinds = {parameter.type.kind for parameter in function.parameters}
    if kinds.isdisjoint((Kind.ARRAY, Kind.RECORD)):
        return function._replace(owner=function.owner and Owner())
    parameters = function.parameters
    if function.returns.kind is Kind.OTHER and simple_name(method.result.type) != classes[0].name:
        # Its output is in what it returns, so it must not be taken to work in place.
        parameters = tuple(
            one._replace(type=one.type._replace(writable=False)) for one in parameters
        )
    if Kind.RECORD in kinds:
        parameters = _with_unread_fields_optional(parameters, method)
    return function._replace(
        parameters=parameters,
        owner=function.owner and _owner(method, classes[0], shapes),
        mentions=frozenset(method.uses.names),
        divisors=syntax.divisors(method.body) if Kind.INTEGER in kinds else frozenset(),
    )


def _with_unread_fields_optional(
    parameters: tuple[Parameter, ...], member: Member
) -> tuple[Parameter, ...]:
    """Of a configuration, what the code never reads may stay zero."""
    code = Needs(member.file, [member]).members
    outside = (one for one in code if one.sort == "method" or one is member)
    read = {name.lower().removeprefix("get") for one in outside for name in one.uses.names}

    def eased(field: Parameter) -> Parameter:
        unread = field.default is None and field.name.lower() not in read
        return field._replace(default="") if unread else field

    def opened(parameter: Parameter) -> Parameter:
        fields = parameter.type.fields
        if any(field.type.kind is Kind.ARRAY for field in fields):
            return parameter
        return parameter._replace(type=parameter.type._replace(fields=tuple(map(eased, fields))))

    return tuple(map(opened, parameters))


def _owner(method: Member, declared: Member, shapes: Shapes) -> Owner:
    if children(declared.body, "enum_constant"):
        return Owner((Constructor(native=ENUM_CONSTANT),) * _has_one_constant(declared))
    if not is_concrete(declared):
        return Owner(())
    written = [
        one for one in declared.all("constructor") if one.node.child_by_field_name("parameters")
    ]
    is_record = declared.node.type == "record_declaration"
    factories = [
        one
        for one in declared.all("method")
        if one.is_static and simple_name(one.result.type) == declared.name
    ]
    constructors = [
        Constructor(_with_unread_fields_optional(shapes.parameters(one), one), creation_of(one))
        for one in (*[declared] * is_record, *written, *factories)
    ]
    fields = [field for _, field in shapes.fields(declared)]
    needs = Needs(method.file, [method]) if written or fields else None
    # A helper in a model's class needs none of what that class's constructors do.
    independent = needs and not declared.superclass and not any(map(needs.is_affected_by, written))
    if not is_record and (not written or independent):
        constructors.insert(0, Constructor(native=Creation()))
    sources = _sources_of_other_fields(declared, needs) if needs else set()
    return Owner(tuple(constructors), tuple(one for one in fields if one.name not in sources))


def _has_one_constant(enum: Member) -> bool:
    return len(children(enum.body, "enum_constant")) == 1


def _sources_of_other_fields(declared: Member, needs: Needs) -> set[str]:
    """Fields from which other code derives one that the method uses. Assigning them is no use."""
    used = {key for field in needs.fields for key in field.keys}
    members = [one for holder in declared.file.lineage(declared) for one in holder.members]
    others = [one for one in members if one.sort != "method" or one not in needs.members]
    writes = [write for member in others for write in member.uses.writes]
    writes += [(one.name, one.value) for field in needs.fields for one in field.variables]
    return {
        source
        for target, value in writes
        if target in used
        for source in names_read(value) - {target}
    }
