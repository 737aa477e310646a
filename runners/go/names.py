"""Which names of its package a piece of Go uses, and which it may change."""

import functools
from collections import defaultdict
from collections.abc import Iterator

from tree_sitter import Node

from ..syntax import descendants, text

_BUILT_IN = """any append bool byte cap clear close comparable complex complex128 complex64 copy
delete error float32 float64 imag int int16 int32 int64 int8 len make max min new panic print
println real recover rune string uint uint16 uint32 uint64 uint8 uintptr _"""
PREDECLARED = frozenset(_BUILT_IN.split())

_NAMES = ("identifier", "type_identifier", "package_identifier")
_FUNCTIONS = ("function_declaration", "method_declaration", "func_literal", "function_type")
_SCOPES = {*_FUNCTIONS, "method_elem", "type_spec", "block", "statement_list", "if_statement"}
_SCOPES |= {"for_statement", "expression_switch_statement", "communication_case"}
_NAMED = {"parameter_declaration", "variadic_parameter_declaration", "type_parameter_declaration"}
_NAMED |= {"var_spec", "const_spec"}
_ONLY_READING = ("fmt.", "log.", "math.", "len", "cap", "make", "float", "int")


class Usage:
    """Of one declaration. A local variable hides what the package has under the same name."""

    def __init__(self, node: Node) -> None:
        self._node = node

    @functools.cached_property
    def _free(self) -> dict[Node, str]:
        nodes = list(descendants(self._node))
        hidden: dict[str, list[range]] = defaultdict(list)
        for node in nodes:
            for name, scope in _declared(node, self._node):
                hidden[text(name)] += (scope, range(name.start_byte, name.end_byte))
        return {
            node: f".{text(node)}" if is_member else text(node)
            for node in nodes
            if (is_member := node.type == "field_identifier" or _is_member(node))
            or (node.type in _NAMES and not any(node.start_byte in r for r in hidden[text(node)]))
        }

    def mentions(self) -> Iterator[str]:
        """A field or a method is spelled `.name`."""
        yield from self._free.values()

    @functools.cached_property
    def changes(self) -> frozenset[str]:
        """What it assigns to, or hands to something that might."""
        targets = (target for node in descendants(self._node) for target in _targets(node))
        return frozenset(filter(None, (self._free.get(_root(target)) for target in targets)))


def _declared(node: Node, top: Node) -> Iterator[tuple[Node, range]]:
    """The local names that the node declares, each with the bytes in which it is in scope."""
    if node.type == "type_switch_statement" and (alias := node.child_by_field_name("alias")):
        value = node.child_by_field_name("value") or alias
        yield from ((name, range(value.end_byte, node.end_byte)) for name in alias.named_children)
        return
    if node.type in _NAMED:
        names = node.children_by_field_name("name")
    elif node.child_count > 1 and any(child.type == ":=" for child in node.children[1:2]):
        names = node.children[0].named_children
    else:
        return
    scope = node.parent
    while scope and scope.type not in _SCOPES:
        scope = scope.parent
    if scope and scope.start_byte >= top.start_byte:
        body = scope.child_by_field_name("body") if scope.type in _FUNCTIONS else None
        start = body.start_byte if body and "type_par" not in node.type else node.end_byte
        yield from ((name, range(start, scope.end_byte)) for name in names)


def _is_member(node: Node) -> bool:
    """Whether it is the key in `Options{eps: 1}`, or the type in `sync.Mutex`."""
    if node.type not in _NAMES or not (parent := node.parent):
        return False
    if parent.type == "qualified_type":
        return node.type == "type_identifier"
    pair = parent.parent
    if not pair or pair.type != "keyed_element" or pair.children[0] != parent:
        return False
    literal = pair.parent and pair.parent.parent
    type = literal and literal.child_by_field_name("type")
    return bool(type and type.type in ("type_identifier", "qualified_type", "generic_type"))


def _targets(node: Node) -> list[Node]:
    match node.type:
        case "assignment_statement":
            return node.children[0].named_children
        case "inc_statement" | "dec_statement":
            return node.children[:1]
        case "unary_expression" if node.children[0].type == "&":
            return node.children[1:]
        case "call_expression" if not text(node.children[0]).startswith(_ONLY_READING):
            return [node.children[0], *node.children[-1].named_children]
    return []


def _root(node: Node) -> Node:
    """`table`, of `table.rows[0]`."""
    while operand := node.child_by_field_name("operand"):
        node = operand
    return node
