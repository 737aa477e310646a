"""The functions and methods of a Go file."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from normcheck.toolkit.signature import Constructor, Function, Kind, Owner, Parameter

from .. import aggregates
from ..aggregates import Body, CallGraph, Step
from ..syntax import descendants, divisors, field_text, line, mentions, text
from .names import PREDECLARED
from .package import Declaration, Package, base_name
from .types import Reader, output_of


class Callee(NamedTuple):
    """The notes on a function, or on a factory."""

    package: Package
    name: str
    generics: str
    """As in `[float32]`."""
    results: tuple[Parameter, ...]
    receiver: str
    """The spelling of its type, less any pointer."""


class Signatures:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._functions = {
            node: one for one in package.port.declarations if (node := _function_in(one.node))
        }
        self._graph = CallGraph(self._functions, _body)
        self._declared = functools.cache(self._find_type)
        self._concerning = functools.cache(lambda name: list(self._find_concerning(name)))

    def functions(self) -> list[Function]:
        return list(map(self._function, self._functions))

    def _function(self, node: Node) -> Function:
        declaration = self._functions[node]
        reader = Reader(self._declared, functools.cache(lambda: self._graph.read(node)))
        reader, callee = self._callee(reader, node)
        callee = callee._replace(name=field_text(declaration.node, "name"))
        parameters = reader.parameters(node.child_by_field_name("parameters"))
        owner = None
        for receiver in reader.parameters(node.child_by_field_name("receiver")):
            if receiver.type.kind is Kind.ARRAY:
                parameters = (receiver, *parameters)
            else:
                owner = self._owner(reader, declaration, receiver.type.fields)
        body = self._graph.body(node)
        if "append" in body.calls and callee.results:  # As in `return append(dst, ...)`.
            parameters = tuple(p._replace(type=p.type._replace(growable=True)) for p in parameters)
        has_sizes = any(one.type.kind is Kind.INTEGER for one in parameters)
        return Function(
            callee.name,
            line(node.child_by_field_name("name") or node),
            parameters,
            output_of(callee.results)[0],
            (declaration.receiver,) if declaration.receiver else (),
            owner,
            body.mentions,
            divisors(node if has_sizes else None),
            callee,
        )

    def _callee(self, reader: Reader, node: Node) -> tuple[Reader, Callee]:
        reader = reader._replace(bound={}).with_generics(node)
        spellings = ", ".join(type.native.spelling for type in reader.bound.values())
        receiver = ""
        if listed := node.child_by_field_name("receiver"):
            reader = reader.with_receiver(listed)
            receiver = "".join(one.type.native.spelling for one in reader.parameters(listed))
        results = reader.parameters(node.child_by_field_name("result"))
        name, generics = field_text(node, "name"), f"[{spellings}]" if spellings else ""
        return reader, Callee(self._package, name, generics, results, receiver.lstrip("*"))

    def _owner(self, reader: Reader, method: Declaration, fields: tuple[Parameter, ...]) -> Owner:
        related = self._concerning(method.receiver)
        factories = []
        for node in (node for node in related if node.type == "function_declaration"):
            inside, callee = self._callee(reader, node)
            parameters = inside.parameters(node.child_by_field_name("parameters"))
            factories.append(Constructor(parameters, callee))
        return Owner(
            aggregates.constructors(factories, fields),
            self._graph.assignable(fields, method.node, related),
        )

    def _find_concerning(self, name: str) -> Iterator[Node]:
        """The methods of a type, and the functions whose first result it is."""
        for file in (self._package.port, *self._package.siblings([name])):
            for one in file.declarations:
                result = one.node.child_by_field_name("result")
                makes = base_name(result) == name and "[]" not in text(result).partition(name)[0]
                if one.receiver == name or (makes and not one.receiver):
                    yield one.node

    def _find_type(self, name: str) -> Node | None:
        own = name in self._package.port.keys
        unknown = not own and name not in PREDECLARED
        for file in (self._package.port, *self._package.siblings([name] if unknown else [])):
            for one in file.declarations:
                if one.names == (name,) and one.node.type in ("type_spec", "type_alias"):
                    return one.node
        return None


def _function_in(declaration: Node) -> Node | None:
    """The declaration itself, or the literal in `var f = func() {}`."""
    if declaration.type in ("function_declaration", "method_declaration"):
        return declaration
    values = declaration.child_by_field_name("value")
    is_literal = values and [one.type for one in values.named_children] == ["func_literal"]
    return values.named_children[0] if values and is_literal else None


def _body(function: Node) -> Body:
    body = function.child_by_field_name("body")
    calls, assignments = set(), []
    for node in descendants(body):
        if node.type == "call_expression":
            calls.add(_last_name(node.children[0]))
        elif node.type in ("assignment_statement", "short_var_declaration", "keyed_element"):
            assignments.append(node)
    replaced = (
        field_text(target, "field")
        for node in assignments
        if node.children[1].type == "="
        for target in node.children[0].named_children
    )
    steps = [step for node in assignments for step in _steps(node)]
    return Body(mentions(body), frozenset(calls), frozenset(replaced), steps)


def _steps(assignment: Node) -> Iterator[Step]:
    targets, values = (assignment.children[at].named_children for at in (0, -1))
    for at, target in enumerate(targets):
        value = values[at] if len(values) == len(targets) else assignment.children[-1]
        parts = list(descendants(value))
        if not any(one.type == "keyed_element" for one in parts):
            measured = (one for one in parts if field_text(one, "function") == "len")
            yield _last_name(target), mentions(value).difference(*map(mentions, measured))


def _last_name(node: Node) -> str:
    """`scale`, of `norm.scale[j]`."""
    while node.type == "index_expression":
        node = node.children[0]
    return field_text(node, "field") or text(node)
