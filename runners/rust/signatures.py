"""The functions and methods of a Rust file."""

import functools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from normcheck.toolkit.signature import Constructor, Function, Kind, Owner, Parameter, Type

from .. import aggregates
from ..aggregates import Body, CallGraph
from ..syntax import descendants, divisors, field_text, line, mentions, text
from .crate import Crate, Module, base_name, declarations
from .natives import Native, Struct
from .types import Reader


class Callee(NamedTuple):
    """The notes on a function, or on a factory."""

    crate: Crate
    module: Module
    path: str
    returns: Type
    receiver: str = ""
    """How it takes its object: `&`, `&mut`, or by value."""


class Method(NamedTuple):
    module: Module
    block: Node
    node: Node


class Signatures:
    def __init__(self, crate: Crate) -> None:
        self._crate = crate
        self._methods: dict[str, list[Method]] = defaultdict(list)
        for module in crate.modules:
            for block, node in _functions_in(module):
                if block:
                    owner = base_name(block.child_by_field_name("type"))
                    self._methods[owner].append(Method(module, block, node))
        everywhere = (node for module in crate.modules for _, node in _functions_in(module))
        self._graph = CallGraph(everywhere, _body)

    def functions(self) -> list[Function]:
        """Of the alternatives under conditional compilation, the first."""
        found: dict[object, Function] = {}
        for module in self._crate.modules:
            for block, node in _functions_in(module) if module.file == self._crate.port else ():
                function = self._function(module, block, node)
                found.setdefault((module.path, function.native.path), function)
        return list(found.values())

    def _function(self, module: Module, block: Node | None, node: Node) -> Function:
        read = functools.cache(lambda: self._graph.read(node))
        reader = _reader(Reader(self._crate, module, read), block, node)
        callee, parameters = _callee(reader, block, node), _parameters(reader, node)
        scope, owner = module.path[len(self._crate.port_module.path) :], None
        if block:
            scope = (*scope, base_name(block.child_by_field_name("type")))
        if callee.receiver and reader.bound["Self"].kind is Kind.ARRAY:
            parameters = (Parameter("self", reader.receiver(callee.receiver)), *parameters)
        elif callee.receiver:
            owner = self._owner(reader, scope[-1], node)
        returns = reader.result(node.child_by_field_name("return_type"))
        has_sizes = any(one.type.kind is Kind.INTEGER for one in parameters)
        return Function(
            field_text(node, "name").removeprefix("r#"),
            line(node.child_by_field_name("name") or node),
            parameters,
            returns,
            scope,
            owner,
            self._graph.body(node).mentions,
            divisors(node if has_sizes else None),
            callee,
        )

    def _owner(self, reader: Reader, name: str, method: Node) -> Owner:
        own = reader.bound["Self"]
        if not own.native.struct:
            return Owner(())
        factories = []
        for module, block, node in self._methods[name]:
            returned = mentions(node.child_by_field_name("return_type"))
            if not _receiver(node) and not returned.isdisjoint(("Self", name)):
                inside = _reader(reader._replace(module=module, bound={}), block, node)
                callee = _callee(inside, block, node)
                if _makes(callee.returns.native, own.native.struct):
                    factories.append(Constructor(_parameters(inside, node), callee))
        return Owner(
            aggregates.constructors(factories, own.fields),
            self._graph.assignable(own.fields, method, (one.node for one in self._methods[name])),
            own.native.struct,
        )


def _makes(returned: Native, struct: Struct) -> bool:
    made = returned.struct
    is_same = made is not None and made.module is struct.module and made.name == struct.name
    return is_same and {"Result", "Option"}.issuperset(returned.wrappers)


def _body(function: Node) -> Body:
    body = function.child_by_field_name("body")
    calls, replaced, steps = set(), set(), []
    for node in descendants(body):
        if node.type == "call_expression":
            callee = node.children[0].child_by_field_name("function") or node.children[0]
            # The `new` of Vec::new() is no function of the crate.
            if not text(callee).startswith(("Vec::", "Box::", "String::")):
                calls.add(field_text(callee, "field") or base_name(callee))
        elif node.type == "assignment_expression":
            left = node.children[0]
            replaced.add(field_text(left, "field"))
            left = left.children[0] if left.type == "index_expression" else left
            steps.append((field_text(left, "field") or text(left), _sources(node.children[-1])))
        elif node.type in ("let_declaration", "field_initializer"):
            target = field_text(node, "pattern") or field_text(node, "field")
            steps.append((target, _sources(node.child_by_field_name("value"))))
    return Body(mentions(body), frozenset(calls), frozenset(replaced), steps)


def _sources(value: Node | None) -> frozenset[str]:
    """The names that a value comes from. Only to take an array's length is not to use it."""
    parts = list(descendants(value))
    if any(one.type == "struct_expression" for one in parts):
        return frozenset()
    measured = (mentions(one) for one in parts if field_text(one, "field") == "len")
    return mentions(value).difference(*measured)


def _functions_in(module: Module) -> Iterator[tuple[Node | None, Node]]:
    """Each function, after its `impl` block if it has one."""
    for declaration in (one for one in module.declarations if not one.is_test):
        node = declaration.node
        if node.type == "function_item":
            yield None, node
        elif node.type == "impl_item":
            for member in declarations(node.child_by_field_name("body")):
                if member.node.type == "function_item" and not member.is_test:
                    yield node, member.node


def _reader(reader: Reader, block: Node | None, function: Node) -> Reader:
    if block:
        reader = reader.with_generics(block)
        reader = reader.binding(Self=reader.type(block.child_by_field_name("type")))
        for member in declarations(block.child_by_field_name("body")):
            if member.node.type == "type_item":
                associated = reader.type(member.node.child_by_field_name("type"))
                reader = reader.binding(**{f"Self::{member.name}": associated})
    return reader.with_generics(function)


def _callee(reader: Reader, block: Node | None, function: Node) -> Callee:
    place = "self"
    if block and (own := block.child_by_field_name("type")):
        trait = block.child_by_field_name("trait")
        place = f"<{reader.spelled(own)}{f' as {reader.spelled(trait)}' if trait else ''}>"
    returns = reader.type(function.child_by_field_name("return_type"))
    path = f"{place}::{field_text(function, 'name')}"
    return Callee(reader.crate, reader.module, path, returns, _receiver(function))


def _receiver(function: Node) -> str:
    first = next(declarations(function.child_by_field_name("parameters")), None)
    if not first or "self" not in (
        field_text(first.node, "pattern"),
        text(first.node.children[-1]),
    ):
        return ""
    tokens = [one.type for one in (first.node.child_by_field_name("type") or first.node).children]
    return "self" if "&" not in tokens else "&mut" if "mutable_specifier" in tokens else "&"


def _parameters(reader: Reader, function: Node) -> tuple[Parameter, ...]:
    listed = list(declarations(function.child_by_field_name("parameters")))
    return tuple(
        reader.parameter(field_text(one.node, "pattern"), one.node.child_by_field_name("type"))
        for one in listed[bool(_receiver(function)) :]
    )
