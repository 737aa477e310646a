"""A copy of a file with only what some functions need. Its lines keep their numbers."""

import functools
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from normcheck.toolkit.binding import Binding

from .. import syntax
from .declarations import CLASSES, declared_name, has_word, path_of, routine_in
from .signatures import Callee

_CONTAINERS = ("namespace_definition", "linkage_specification", "declaration_list")
_TYPES = (*CLASSES, "enum_specifier", "union_specifier")


class Item(NamedTuple):
    """A declaration, which is kept if one of the names that it defines is needed."""

    start: int
    end: int
    defines: frozenset[str]
    mentions: frozenset[str]
    is_variable: bool = False


class Needs:
    def __init__(self, content: bytes, bindings: Sequence[Binding]) -> None:
        self._content = content
        self._callees: list[Callee] = [binding.function.native for binding in bindings]
        makings = (one.instance.constructor.native for one in bindings if one.instance)
        self._set_up = {making.factory or making.set_up for making in makings} - {""}
        self._declarations = self._callees[0].declarations
        self._namespaces = {"std"}.union(*self._declarations.namespaces)
        self._items = list(self._items_in(self._callees[0].unit.written))
        self._variables = [item for item in self._items if item.is_variable]

    def pruned(self) -> bytes:
        text = bytearray(self._content)
        for item in self._items:
            if self._needed.isdisjoint(item.defines):
                lines = text[item.start : item.end].split(b"\n")
                text[item.start : item.end] = b"\n".join(map(_blanked, lines))
        return bytes(text)

    def leaves_running_code(self) -> bool:
        """Whether a variable that is not needed is made by one of the program's own functions."""
        functions = {routine.name for routine in self._declarations.routines}
        calling = (item for item in self._variables if item.mentions & functions)
        return any(self._needed.isdisjoint(item.defines) for item in calling)

    @functools.cached_property
    def _needed(self) -> set[str]:
        """With each variable whose initializer may fill another that is needed."""
        names: set[str] = set()
        for routine in (callee.routine for callee in self._callees):
            # The reach is taken with macros expanded, and through the headers.
            names |= {routine.name, *routine.scope, *self._declarations.reach(routine)}
            names |= syntax.mentions(routine.node)
        needed = self._closure(names | self._set_up)
        state = needed.intersection(name for item in self._variables for name in item.defines)
        fillers = (one for one in self._variables if state & self._closure(one.mentions))
        return self._closure(needed.union(*(item.defines for item in fillers)))

    def _closure(self, names: Collection[str]) -> set[str]:
        needed, waiting = set(names), self._items
        while reached := [item for item in waiting if not needed.isdisjoint(item.defines)]:
            waiting = [item for item in waiting if needed.isdisjoint(item.defines)]
            needed.update(*(item.mentions for item in reached))
        return needed

    def _items_in(self, parent: Node) -> Iterator[Item]:
        for node in parent.named_children:
            if node.type in _CONTAINERS or node.type.startswith(("preproc_if", "preproc_el")):
                yield from self._items_in(node)
            elif node.type == "using_declaration":
                path = path_of(node.named_children[-1])
                if path[0] not in self._namespaces:
                    yield Item(node.start_byte, node.end_byte, frozenset(path[-1:]), frozenset())
            elif _is_declaration(node):
                yield from _items_of(node)


def _is_declaration(node: Node) -> bool:
    kinds = ("definition", "declaration", "statement", "specifier")
    return node.type.endswith(kinds) and not node.type.startswith("preproc")


def _items_of(node: Node) -> Iterator[Item]:
    """A class's plain methods are items of their own."""
    core = node
    while core.type == "template_declaration":
        core = core.named_children[-1]
    body = core.child_by_field_name("body") if core.type in CLASSES else None
    members = body.named_children if body else []
    methods = [member for member in members if _is_plain_method(member)]
    yield from (item for method in methods for item in _items_of(method))
    rest = (*(one for one in core.children if one != body), *(set(members) - set(methods)))
    mentions = frozenset().union(*map(syntax.mentions, rest)) if body else syntax.mentions(node)
    is_variable = core.type == "declaration" and not routine_in(core)
    yield Item(node.start_byte, node.end_byte, _defined(core), mentions, is_variable)


def _is_plain_method(member: Node) -> bool:
    routine = routine_in(member)
    if routine is None or not routine.name.isidentifier() or has_word(member, "virtual"):
        return False
    return not any(child.type == "virtual_specifier" for child in routine.declarator.children)


def _defined(node: Node) -> frozenset[str]:
    if routine := routine_in(node):
        if routine.name.lstrip("~").isidentifier():
            return frozenset([routine.name.lstrip("~")])
        # An operator is never named, so it goes with the types that it is for.
        types = (one.child_by_field_name("type") for one in routine.parameters)
        return frozenset(routine.scope).union(*map(syntax.mentions, types)) - {"std"}
    declarators = node.children_by_field_name("declarator")
    names = {declared_name(one).rpartition("::")[2] for one in declarators}
    for one in (node, *node.children_by_field_name("type")):
        if one == node or one.type in _TYPES:
            names.update(path_of(one.child_by_field_name("name"))[-1:])
        if one.type == "enum_specifier":
            names |= syntax.mentions(one)
    return frozenset(names)


def _blanked(line: bytearray) -> bytes:
    """A condition may open in one declaration and close in another."""
    is_directive = line.lstrip().startswith(b"#") and b"pragma" not in line
    return bytes(line) if is_directive and not line.rstrip().endswith(b"\\") else b" " * len(line)
