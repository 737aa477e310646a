"""The functions and methods of a Go file."""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from normcheck.toolkit.binding import Binding
from normcheck.toolkit.code import Code, Routine
from normcheck.toolkit.runner import NameFilter
from normcheck.toolkit.signature import Constructor, Function, Kind, Owner, Parameter, Type

from ..bodies import routine_of
from ..syntax import divisors, field_text, line, members, mentions, result_name
from .methods import Methods
from .natives import Native
from .package import PREDECLARED, Declaration, File, Package
from .types import Reader, returned

_ZEROS = ("", "0", "0.0", "nil")


class Callee(NamedTuple):
    """The runner's `native` data for a function or a factory."""

    package: Package
    name: str
    generics: str
    """The type arguments, such as `[float32]`."""
    results: tuple[Parameter[Native], ...]
    receiver: str
    """The receiver's type, without any `*`."""


GoBinding = Binding[Native, Callee | None, Callee]


class Signatures:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._functions = {
            node: item for item in package.port.declarations if (node := _function_in(item.node))
        }
        variables = {
            name: field_text(declaration.node, "value")
            for declaration in package.port.declarations
            if declaration.node.type == "var_spec"
            for name in declaration.names
        }
        blank = [name for name, value in variables.items() if value in _ZEROS]
        # Code in another file may set what this one declares.
        files = (package.port, *package.siblings(variables))
        self._routine = functools.cache(_routine)
        declarations = (item for file in files for item in file.declarations if item.names)
        self._code = Code(list(map(self._routine, declarations)), blank, variables)
        self._declared = functools.cache(self._find_type)
        self._methods = Methods(package)

    def functions(self, wanted: NameFilter) -> Iterator[Function[Native, Callee | None, Callee]]:
        for node, declaration in self._functions.items():
            name = field_text(declaration.node, "name")
            scope = (declaration.receiver,) if declaration.receiver else ()
            unread = Function(name, line(node), (), Type(Kind.UNKNOWN), scope)
            yield self._function(node) if wanted(name, scope) else unread

    def _function(self, node: Node) -> Function[Native, Callee | None, Callee]:
        declaration = self._functions[node]
        routine = self._routine(declaration)
        read = functools.cache(lambda: self._code.reads(routine))
        reader = Reader(self._declared, read, self._package.import_paths, self._methods)
        reader, callee = self._callee(reader, node)
        callee = callee._replace(name=field_text(declaration.node, "name"))
        parameters = reader.parameters(node.child_by_field_name("parameters"))
        receivers = reader.parameters(node.child_by_field_name("receiver"))
        owner = self._owner(reader, declaration, receivers[0]) if receivers else None
        named = mentions(node.child_by_field_name("body"))
        if "append" in named and callee.results:  # As in `return append(dst, ...)`.
            parameters = tuple(p._replace(type=p.type._replace(growable=True)) for p in parameters)
        has_sizes = any(parameter.type.kind is Kind.INTEGER for parameter in parameters)
        return Function(
            callee.name,
            line(node.child_by_field_name("name") or node),
            parameters,
            returned(callee.results),
            (declaration.receiver,) if declaration.receiver else (),
            owner,
            named,
            divisors(node if has_sizes else None),
            callee,
            routine,
            self._code,
            members=members(node.child_by_field_name("body")),
            result_name=result_name(node.child_by_field_name("body")),
        )

    def _callee(self, reader: Reader, node: Node) -> tuple[Reader, Callee]:
        reader = reader._replace(bound={}).with_generics(node)
        spellings = ", ".join(type.native.spelling for type in reader.bound.values())
        receiver = ""
        if listed := node.child_by_field_name("receiver"):
            reader = reader.with_receiver(listed)
            receiver = "".join(
                parameter.type.native.spelling for parameter in reader.parameters(listed)
            )
        results = reader.parameters(node.child_by_field_name("result"))
        name, generics = field_text(node, "name"), f"[{spellings}]" if spellings else ""
        return reader, Callee(self._package, name, generics, results, receiver.lstrip("*"))

    def _owner(
        self, reader: Reader, method: Declaration, receiver: Parameter[Native]
    ) -> Owner[Native, Callee | None]:
        fields = receiver.type.fields
        related = self._methods.concerning(method.receiver, "")
        factories = []
        for factory in (item for item in related if not item.receiver):
            inside, callee = self._callee(reader, factory.node)
            parameters = inside.parameters(factory.node.child_by_field_name("parameters"))
            factories.append(Constructor(parameters, callee, routine=self._routine(factory)))
        # A literal skips whatever a factory works out.
        literal = Constructor(fields, last_resort=True)
        routines = tuple(map(self._routine, related))
        return Owner((*factories, literal), fields, routines=routines, receiver=receiver)

    def _find_type(self, name: str, imported_as: str) -> Node | None:
        package = self._package
        files: Iterable[File] = [package.port]
        if name not in PREDECLARED and (imported_as or name not in package.port.keys):
            files = package.imported(imported_as, name) if imported_as else package.siblings([name])
        for file in files:
            for declared in file.declarations:
                if declared.names == (name,) and declared.node.type in ("type_spec", "type_alias"):
                    return declared.node
        return None


def _function_in(declaration: Node) -> Node | None:
    """The declaration itself, or the literal in `var f = func() {}`."""
    if declaration.type in ("function_declaration", "method_declaration"):
        return declaration
    values = declaration.child_by_field_name("value")
    is_literal = values and [child.type for child in values.named_children] == ["func_literal"]
    return values.named_children[0] if values and is_literal else None


def _routine(declaration: Declaration) -> Routine:
    node, name = declaration.node, declaration.names[0].lstrip(".")
    if function := _function_in(node):
        return routine_of(name, function, is_implicit=declaration.names == ("init",))
    return routine_of(name, *node.children_by_field_name("value"), is_implicit=True)
