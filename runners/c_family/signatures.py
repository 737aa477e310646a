"""The functions that a file defines."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from normcheck.toolkit.binding import Binding
from normcheck.toolkit.signature import Function, Kind, Type

from .. import syntax
from .casts import as_cast
from .classes import Classes
from .code import UnitCode
from .constants import fixed_width
from .declarations import Class, Declarations, Routine
from .native import GENERIC, Form, Native, with_arguments
from .neutral import Translator
from .owners import Making, OwnerReader
from .parameters import read_parameters, stand_in, twins
from .resolver import Resolver, template_parameters
from .results import result
from .storage import Holding
from .unit import Unit


class Callee(NamedTuple):
    """The runner's notes on a function."""

    unit: Unit
    declarations: Declarations
    routine: Routine
    spelling: str
    """The name to call: with template arguments, and with its scope unless it is a method."""
    namespace: str
    owner: Native | None
    is_method: bool


FamilyBinding = Binding[Holding, Making, Callee]


def functions_in(
    unit: Unit,
    declarations: Declarations,
    wanted: Callable[[str, tuple[str, ...]], bool],
    has_library: bool,
) -> Iterator[Function[Holding, Making, Callee]]:
    """The file's functions. With a library to link, prototypes count if none wanted is defined."""
    code = UnitCode(declarations)
    defines_one = any(
        routine.body and wanted(routine.name, routine.scope) for routine in declarations.routines
    )
    takes_prototypes = has_library and not defines_one
    seen = set()
    for routine in declarations.routines:
        line = (routine.body or takes_prototypes) and unit.line_of(routine.declarator)
        if not line or declarations.is_special(routine):
            continue
        function = Function(routine.name, line, (), Type(Kind.UNKNOWN), routine.scope)
        if wanted(routine.name, routine.scope):
            function = _function(routine, declarations, code, unit)
        types = (str(parameter.type.native.declared) for parameter in function.parameters)
        identity = (function.qualified_name, *types)
        if identity not in seen:
            seen.add(identity)
            yield function
    for heir, routine in _inherited(declarations, unit, wanted):
        yield _function(routine, declarations, code, unit, heir)._replace(
            line=unit.line_of(heir.node)
        )


def _inherited(
    declarations: Declarations, unit: Unit, wanted: Callable[[str, tuple[str, ...]], bool]
) -> Iterator[tuple[Class, Routine]]:
    """Each wanted inherited method, with its heir, which may override a step of it."""
    for heir in declarations.types.values():
        if not (isinstance(heir, Class) and unit.line_of(heir.node)):
            continue
        own = declarations.members.get(heir.path, [])
        steps = {method.name for method in own if not declarations.is_special(method)}
        if "forward" in steps:
            continue
        resolver = Resolver(declarations, heir.path)
        for routine in Classes(resolver).inherited(resolver.instance(heir)):
            if not routine.body or declarations.is_special(routine) or routine.has("static"):
                continue
            if not wanted(routine.name, heir.path) or wanted(routine.name, ()):
                continue
            # An inherited method that uses nothing of the heir's is just a framework's plumbing.
            is_adapted = steps & syntax.mentions(routine.body) if steps else own
            if is_adapted or wanted(routine.name, routine.scope):
                yield heir, routine


def _function(
    routine: Routine,
    declarations: Declarations,
    code: UnitCode,
    unit: Unit,
    heir: Class | None = None,
) -> Function[Holding, Making, Callee]:
    resolver = Resolver(declarations, routine.scope)
    definition = declarations.class_at(routine.scope)
    owner = resolver.instance(definition) if definition else None
    resolver, arguments = _with_templates(routine, resolver, owner)
    owner = resolver.instance(heir) if heir else owner
    translator = Translator(resolver, routine, code)
    declared = twins(routine, resolver)
    parameters = tuple(as_cast(read_parameters(declared, translator), routine.body, resolver))
    is_method = owner is not None and not any(twin.has("static") for twin in declared)
    namespace = routine.scope
    while declarations.class_at(namespace):
        namespace = namespace[:-1]
    qualifier = "".join(f"::{part}" for part in routine.scope) if owner is None else str(owner)
    prefix = "" if is_method or declarations.is_c else f"{qualifier}::"
    spelling = with_arguments(prefix + routine.name, arguments)
    returned = resolver.declared(routine.node, routine.node.child_by_field_name("declarator"))
    returns = result(translator, returned, syntax.field_text(routine.node, "type"))
    body = routine.body
    takes_rows = any(len(parameter.type.extents) > 1 for parameter in parameters)
    return Function(
        routine.name,
        unit.line_of([routine.node, *routine.name_parts][-1]),
        parameters,
        returns,
        heir.path if heir else routine.scope,
        OwnerReader(owner, translator).read() if owner and is_method else None,
        syntax.mentions(body),
        syntax.divisors(body),
        Callee(unit, declarations, routine, spelling, "::".join(namespace), owner, is_method),
        code.of.get(routine),
        code,
        members=syntax.members(body) if returns.structure else (),
        result_name=syntax.result_name(body),
        fixed_width=fixed_width(routine, declarations, takes_rows),
    )


def _with_templates(
    routine: Routine, resolver: Resolver, owner: Native | None
) -> tuple[Resolver, list[Native]]:
    """A resolver that knows the template parameters, and the arguments that must be spelled."""
    templates = list(routine.templates)
    environment = dict(owner.environment) if owner else {}
    resolver = resolver._replace(environment=environment)
    if owner and owner.definition and owner.definition.template and len(routine.name_parts) > 1:
        # A definition outside its class may give the class's parameters other names.
        ours = template_parameters(templates.pop(0) if templates else None)
        for renamed, theirs in zip(
            ours, template_parameters(owner.definition.template), strict=False
        ):
            environment[renamed.name] = owner.environment.get(theirs.name, GENERIC)
    parameters = template_parameters(templates[-1] if templates else None)
    deduced = {name for node in routine.parameters for name in syntax.mentions(node)}
    arguments: list[Native] = []
    spelled = 0
    given = resolver.declarations.template_arguments.get(routine.name, ())
    for at, parameter in enumerate(parameters):
        chosen = resolver.of(given[at]) if given[at:] else stand_in(parameter, routine, resolver)
        environment[parameter.name] = chosen
        arguments.append(GENERIC if chosen.form is Form.AUTO else chosen)
        if not parameter.default and parameter.name not in deduced:
            spelled = len(arguments)
    return resolver, arguments[:spelled]
