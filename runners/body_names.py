"""Tells the locals, globals and members in a function's syntax tree apart."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from tree_sitter import Node

from normcheck.toolkit.naming import word_set

from .syntax import descendants, text

_MEMBER_SIGNS = word_set(". -> ?.")
_MEMBER_NAMES = word_set(
    "field_identifier shorthand_field_identifier property_identifier private_property_identifier"
    " shorthand_property_identifier_pattern"
)
DECLARATIONS = word_set(
    "declaration init_declarator parameter_declaration optional_parameter_declaration"
    " for_range_loop variable_declarator formal_parameter enhanced_for_statement"
    " short_var_declaration range_clause var_spec let_declaration parameter for_expression"
    " for_in_statement required_parameter optional_parameter assignment_pattern"
)
_DECLARING = DECLARATIONS | {"formal_parameters"}
FIELD_VALUES = word_set(
    "field_initializer shorthand_field_initializer keyed_element field_definition"
    " public_field_definition"
)


class Scope(NamedTuple):
    """What the reader of a body must know about the classes around it."""

    fields: Container[str] = ()
    """The fields that the code may name without `this`."""
    classes: Container[str] = ()
    """The classes whose static fields it may name, as in `Config.EPS`. Those count as variables."""


class Names:
    """The names in some code, as a `Body` spells them."""

    def __init__(self, nodes: list[Node], scope: Scope) -> None:
        declaring = (node for node in nodes if node.type in _DECLARING)
        self.local = {text(name) for node in declaring for name in _declared_by(node)}
        # In Java, a variable may share the name of a method that is called.
        calls = (node for node in nodes if node.type == "method_invocation")
        methods = {name for call in calls for name in in_field(call, "name")}
        self.spelled: dict[Node, str] = {}
        previous = holder = ""
        for token in (node for node in nodes if not node.child_count):
            if is_name(token):
                name = text(token)
                if previous in _MEMBER_SIGNS:
                    is_member = holder not in scope.classes
                else:
                    is_field = name in scope.fields and name not in self.local
                    is_member = is_field or token.type in _MEMBER_NAMES or token in methods
                self.spelled[token] = f".{name}" if is_member else name
            if token.type not in _MEMBER_SIGNS:
                holder = self.spelled.get(token, "")
            previous = token.type

    def assigned_by(self, assignment: Node, target: Node) -> tuple[str, ...]:
        path = self.path(target)
        is_field = assignment.type in FIELD_VALUES
        return tuple(f".{name.lstrip('.')}" for name in path[:1]) if is_field else path

    def within(self, node: Node, skips: Callable[[Node], bool] = lambda _: False) -> Iterator[str]:
        waiting = [node]
        while waiting:
            current = waiting.pop()
            if skips(current):
                continue
            if current in self.spelled:
                yield self.spelled[current]
            else:
                waiting += reversed(current.children)

    def not_local(self, paths: Iterable[tuple[str, ...]]) -> frozenset[str]:
        return frozenset(name for path in paths for name in path) - self.local

    def path(self, place: Node) -> tuple[str, ...]:
        return tuple(self.within(place, _is_index))


def is_name(node: Node) -> bool:
    return not node.child_count and (node.type.endswith("identifier") or node.type in _MEMBER_NAMES)


def in_field(node: Node, *fields: str) -> list[Node]:
    """The children in the first of these fields that it has, with a list of them opened."""
    found = next(filter(None, map(node.children_by_field_name, fields)), [])
    return found[0].named_children if found and found[0].type == "expression_list" else found


def _declared_by(node: Node) -> Iterator[Node]:
    if node.type == "formal_parameters":
        yield from (child for child in node.children if child.type == "identifier")
    elif not _is_outside_functions(node):
        for part in in_field(node, "declarator", "name", "left", "pattern"):
            names = [name for name in descendants(part) if name.type == "identifier"]
            # What follows the name in a declarator of C is its size or its value.
            yield from names[:1] if part.type.endswith("declarator") else names


def _is_outside_functions(declaration: Node) -> bool:
    holder = declaration.parent
    outermost = holder.parent if holder else None
    return outermost is not None and outermost.type in ("class_body", "program", "source_file")


def _is_index(node: Node) -> bool:
    before = node.prev_sibling
    return "argument" in node.type or (before is not None and before.type == "[")
