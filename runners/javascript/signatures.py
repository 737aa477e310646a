"""The functions and methods of a file. Each one's `native` is its Definition."""

import functools
from collections.abc import Callable, Iterator

from tree_sitter import Node

from normcheck.config.options import Options
from normcheck.toolkit.signature import (
    Constructor,
    Function,
    Kind,
    Owner,
    Parameter,
    Type,
)

from ..syntax import descendants, divisors, field_text, mentions, result_name, text
from .annotations import Annotations
from .callees import Callees
from .code import ModuleCode
from .containers import OTHER, UNKNOWN, Container
from .definitions import Definition
from .jsdoc import documented_types, reconciled
from .module import Module
from .nodes import (
    CLASSES,
    FIELDS,
    FUNCTIONS,
    Formal,
    ancestors,
    declaration,
    enclosing,
    formals,
    is_store,
    key,
    part,
    parts,
)
from .parameters import EACH_DEPTH, Typer
from .returns import by_products, parts_of, returned_values
from .tracing import Tracer

_LISTS_OF_MEMBERS = ("class_body", "object", "program", "statement_block")


class Reader:
    def __init__(self, module: Module, options: Options) -> None:
        self._module, self._options = module, options
        callees = Callees(module)
        self._definitions = callees.definitions(module)
        self._tracer = Tracer(
            callees,
            {
                definition.name
                for definition in self._definitions
                if definition.path[0].endswith("Array")
            },
        )
        self._annotations = Annotations(module)
        self._code = ModuleCode(module.root, self._definitions)
        self._owner = functools.cache(self._owner_of)

    def functions(
        self, may_be_target: Callable[[str, tuple[str, ...]], bool]
    ) -> Iterator[Function[Container, None, Definition]]:
        for definition in self._definitions:
            if not may_be_target(definition.name, definition.scope):
                yield Function(definition.name, definition.line, (), UNKNOWN, definition.scope)
                continue
            typed_as = self._annotations.function_type(definition.function)
            for signature in [typed_as] if typed_as else _overloads(definition.function):
                yield from self._for_each_depth(self._function(definition, signature))

    def _function(
        self, definition: Definition, signature: Node
    ) -> Function[Container, None, Definition]:
        body = part(definition.function, "body")
        named = mentions(body)
        # A model's constructor may load weights that a method without `this` has no use for.
        uses_object = any(node.type in ("this", "super") for node in descendants(body))
        is_shared = definition.function.type == "method_definition" and "#" not in definition.name
        is_plain = is_shared and not uses_object and len(parts(part(signature, "parameters"))) > 1
        return Function(
            definition.name,
            definition.line,
            self._parameters(definition.function, signature, named),
            self._returns(signature, body),
            definition.scope,
            self._owner(definition.classes) if definition.classes and not is_plain else None,
            named,
            divisors(body),
            definition,
            self._code.of[definition.function],
            self._code,
            by_products(body),
            result_name=result_name(body),
        )

    def _for_each_depth(
        self, function: Function[Container, None, Definition]
    ) -> list[Function[Container, None, Definition]]:
        """Split a function with code for a row and for a matrix into overloads, to check both."""
        for position, parameter in enumerate(function.parameters):
            if parameter.type.text == EACH_DEPTH:
                before, after = function.parameters[:position], function.parameters[position + 1 :]
                arrays = parameter.type.guesses
                return [
                    function._replace(parameters=(*before, parameter._replace(type=array), *after))
                    for array in [option for option in arrays if option.depth == self._options.rank]
                    or arrays
                ]
        return [function]

    def _parameters(
        self, function: Node, signature: Node, named: frozenset[str]
    ) -> tuple[Parameter[Container], ...]:
        typer = Typer(self._tracer, self._annotations, self._options, function, named)
        is_typed, annotations = self._module.is_typed, self._annotations
        documented = {} if is_typed else documented_types(_member(function), annotations)
        actual = formals(function)
        parameters = []
        for position, formal in enumerate(formals(signature)):
            own = actual[min(position, len(actual) - 1)] if actual else formal
            name = text(formal.pattern) if formal.pattern.type == "identifier" else "options"
            if formal.pattern.type == "rest_pattern":
                parameters.append(Parameter(text(formal.pattern), OTHER, ""))
                continue
            declared = self._annotations.options(formal.annotation)
            sources = self._sources(own)
            found = typer.parameter(name, declared, sources, _default(formal, own))
            if name in documented:
                found = reconciled(
                    found, typer.parameter(name, documented[name], sources, None).type
                )
            spelled = text(formal.annotation).lstrip(": ")
            parameters.append(_with_defaults(_spelled(found, spelled), own.default))
        return tuple(parameters)

    def _sources(self, formal: Formal) -> list[Node]:
        owner = enclosing(formal.pattern, CLASSES) if formal.is_property else None
        as_field = self._tracer.own_fields(owner)[text(formal.pattern)] if owner else []
        return [*self._tracer.receivers(formal.pattern), *as_field]

    def _returns(self, signature: Node, body: Node) -> Type[Container]:
        values = returned_values(body)
        found = UNKNOWN if values else Type(Kind.NOTHING)
        options = self._annotations.options(signature.child_by_field_name("return_type"))
        if len(options) == 1:
            # In `{out, cache}`, it is the output's if all the arrays are alike.
            inside = {
                guess for field in options[0].fields for guess in field.type.guesses
            } or options
            arrays = [option for option in inside if option.kind is Kind.ARRAY]
            if len(arrays) == 1 and not options[0].native.declaration:
                found = arrays[0]
        return found._replace(structure=parts_of(values[-1], found) if values else None)

    def _owner_of(self, classes: tuple[Node, ...]) -> Owner[Container, None]:
        members = [
            child
            for owner in classes
            if owner.type in CLASSES
            for child in parts(part(owner, "body"))
        ]
        constructors = [
            member
            for member in members
            if member.type in FUNCTIONS and key(member) == "constructor"
        ]
        constructors += [owner for owner in classes if owner.type in FUNCTIONS]
        named = frozenset().union(*map(mentions, classes))
        ways = tuple(
            Constructor(self._parameters(constructor, signature, named))
            for constructor in constructors[:1]
            for signature in _overloads(constructor)
        )
        annotations = {
            key(member): member.child_by_field_name("type")
            for member in members
            if member.type in FIELDS
        }
        uses: dict[str, list[Node]] = {name: [] for name in annotations}
        for owner in classes:
            holder = owner if owner.type in CLASSES else self._module.root
            for name, nodes in self._tracer.own_fields(holder).items():
                uses.setdefault(name, []).extend(nodes)
        typer = Typer(self._tracer, self._annotations, self._options, classes[0], named)
        methods = {key(member) for member in members if member.type in FUNCTIONS}
        reads = {name: [node for node in uses[name] if not is_store(node)] for name in uses}
        fields = (
            typer.parameter(name, self._annotations.options(annotations.get(name)), nodes, None)
            for name, nodes in reads.items()
            if name not in methods
        )
        return Owner(ways or (Constructor(),), tuple(fields), routines=self._code.members(classes))


def _member(function: Node) -> Node:
    """The statement or member that holds a function, which a comment would stand above."""
    around = (function, *ancestors(function))
    return next(
        outer for outer in around if not outer.parent or outer.parent.type in _LISTS_OF_MEMBERS
    )


def _overloads(function: Node) -> list[Node]:
    """The signatures that callers see: those declared above it, or else its own."""
    signatures = []
    previous = _member(function).prev_named_sibling
    while previous:
        node = declaration(previous)
        if node.type.endswith("_signature") and key(node) == field_text(function, "name"):
            signatures.append(node)
        elif node.type != "comment":
            break
        previous = previous.prev_named_sibling
    return signatures[::-1] or [function]


def _default(formal: Formal, own: Formal) -> str | None:
    return text(own.default) or ("undefined" if formal.optional else None)


def _spelled(parameter: Parameter[Container], spelled: str) -> Parameter[Container]:
    if parameter.type.text == EACH_DEPTH:
        return parameter
    return parameter._replace(type=parameter.type._replace(text=" ".join(spelled.split())))


def _with_defaults(parameter: Parameter[Container], default: Node | None) -> Parameter[Container]:
    """Give each field its default from a parameter's default, as in `options = {eps: 1e-5}`."""
    pairs = parts(default) if default and default.type == "object" else []
    values = {key(pair): field_text(pair, "value") for pair in pairs}
    fields = tuple(
        field._replace(default=values.get(field.name) or field.default)
        for field in parameter.type.fields
    )
    return parameter._replace(type=parameter.type._replace(fields=fields))
