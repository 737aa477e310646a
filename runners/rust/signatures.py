"""The functions and methods of a Rust file."""

import functools
import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from tree_sitter import Node

from normcheck.toolkit.binding import Binding
from normcheck.toolkit.code import Code
from normcheck.toolkit.signature import Constructor, Function, Kind, Owner, Parameter, Type

from ..bodies import routine_of
from ..syntax import divisors, field_text, line, members, mentions, result_name
from .crate import Crate, Module, base_name, declarations, functions_in
from .methods import parameters_of, receiver_of, with_methods
from .natives import Native, Struct
from .types import Reader

_BLANK = re.compile(r"[0._]+(f32|f64)?|None|[\w:]+::new\(0?\)")


class Callee(NamedTuple):
    """The runner's `native` data for a function or a factory."""

    crate: Crate
    module: Module
    path: str
    returns: Type[Native]
    receiver: str = ""
    """How it takes its object: `&`, `&mut`, or by value."""


RustBinding = Binding[Native, Callee | None, Callee]


class Signatures:
    def __init__(self, crate: Crate) -> None:
        self._crate = crate
        everywhere = (node for module in crate.modules for _, node in functions_in(module))
        self._routines = {node: routine_of(field_text(node, "name"), node) for node in everywhere}
        statics = _statics(crate)
        blank = (name for name, value in statics.items() if _BLANK.fullmatch(value))
        self._code = Code(list(self._routines.values()), blank, statics)

    def functions(self, lines: Container[int]) -> Iterator[Function[Native, Callee | None, Callee]]:
        """The functions whose names stand on these lines of the port's file."""
        for module in self._crate.modules:
            for block, node in functions_in(module) if module.file == self._crate.port else ():
                if line(node.child_by_field_name("name") or node) in lines:
                    yield self._function(module, block, node)

    def _function(
        self, module: Module, block: Node | None, node: Node
    ) -> Function[Native, Callee | None, Callee]:
        read = functools.cache(lambda: self._code.reads(self._routines[node]))
        reader = _reader(Reader(self._crate, module, read, with_methods=with_methods), block, node)
        callee, parameters = _callee(reader, block, node), parameters_of(reader, node)
        scope, owner = module.path[len(self._crate.port_module.path) :], None
        if block:
            scope = (*scope, base_name(block.child_by_field_name("type")))
        if callee.receiver:
            receiver = Parameter("self", reader.receiver(callee.receiver))
            owner = self._owner(reader, scope[-1])._replace(receiver=receiver)
        returns = reader.result(node.child_by_field_name("return_type"))
        has_sizes = any(parameter.type.kind is Kind.INTEGER for parameter in parameters)
        return Function(
            field_text(node, "name").removeprefix("r#"),
            line(node.child_by_field_name("name") or node),
            parameters,
            returns,
            scope,
            owner,
            mentions(node.child_by_field_name("body")),
            divisors(node if has_sizes else None),
            callee,
            self._routines[node],
            self._code,
            members=members(node.child_by_field_name("body")) if returns.structure else (),
            result_name=result_name(node.child_by_field_name("body")),
        )

    def _owner(self, reader: Reader, name: str) -> Owner[Native, Callee | None]:
        own = reader.bound["Self"]
        if own.kind is not Kind.RECORD or not own.native.struct:
            return Owner(())
        factories = []
        for module, block, node in self._crate.methods[name]:
            returned = mentions(node.child_by_field_name("return_type"))
            if not receiver_of(node) and not returned.isdisjoint(("Self", name)):
                inside = _reader(reader._replace(module=module, bound={}), block, node)
                callee = _callee(inside, block, node)
                if callee.returns.structure and _makes(callee.returns.native, own.native.struct):
                    parameters, routine = parameters_of(inside, node), self._routines[node]
                    factories.append(Constructor(parameters, callee, routine=routine))
        # A literal skips whatever a factory works out.
        literal = Constructor(own.fields, last_resort=True)
        routines = tuple(self._routines[method.node] for method in self._crate.methods[name])
        return Owner((*factories, literal), own.fields, routines)


def _makes(returned: Native, struct: Struct) -> bool:
    return struct.is_same(returned.struct) and {"Result", "Option"}.issuperset(returned.wrappers)


def _statics(crate: Crate) -> dict[str, str]:
    """The crate's statics by name, each with its initial value."""
    items = (item for module in crate.modules for item in module.declarations)
    statics = (item for item in items if item.node.type == "static_item")
    return {static.name: field_text(static.node, "value") for static in statics}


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
    return Callee(reader.crate, reader.module, path, returns, receiver_of(function))
