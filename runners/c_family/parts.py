"""The parts of a file as it is written: what can be left out, and what depends on what."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from .. import pruner, syntax
from .declarations import (
    CLASSES,
    CONTAINERS,
    declared_name,
    has_word,
    is_constructor_function,
    path_of,
    routine_in,
)

_CONDITIONS = ("preproc_if", "preproc_el")
_MACROS = ("preproc_def", "preproc_function_def")
_DECLARATIONS = ("definition", "declaration", "statement", "specifier")
_PLAIN_TYPES = ("primitive_type", "sized_type_specifier")
_WORD = re.compile(r"\b[A-Za-z_]\w*")
_QUERY = re.compile(r"\bdefined\b|__has_\w+\s*\(.*?\)")
_TEST = re.compile(r"\n[ \t]*#[ \t]*(?:el)?if(?:n?def)?\b((?:.*\\\n)*[^/\n]*)")


class Part(NamedTuple):
    """A declaration or a macro that is in no function or class."""

    node: Node
    conditions: frozenset[str]
    """The macros that the #if lines around it test."""

    @property
    def core(self) -> Node:
        node = self.node
        while node.type == "template_declaration":
            node = node.named_children[-1]
        return node

    @property
    def words(self) -> list[str]:
        return _WORD.findall(syntax.text(self.node))

    @property
    def first_word(self) -> str:
        found = _WORD.search(syntax.text(self.node))
        return found[0] if found else ""

    @property
    def is_macro(self) -> bool:
        return self.node.type in _MACROS

    @property
    def is_variable(self) -> bool:
        return self.core.type == "declaration" and not routine_in(self.core)

    @property
    def holds_state(self) -> bool:
        """Whether it is a variable that may change, or has a static one inside."""
        if not self.is_variable:
            return "static" in self.words[1:]
        is_const = has_word(self.core, "const") and "*" not in syntax.text(self.core)
        return not (is_const or has_word(self.core, "constexpr"))

    @property
    def names(self) -> list[str]:
        """What it defines, its own name first. A method or an operator goes with its class."""
        core = self.core
        if routine := routine_in(core):
            return [routine.name, *routine.scope, *["operator"] * (not routine.name.isidentifier())]
        if core.type == "using_declaration":
            return self.words[-1:]
        names = [declared_name(node) for node in core.children_by_field_name("declarator")]
        for node in (core, *core.children_by_field_name("type")):
            if node == core or node.child_by_field_name("body"):
                names += path_of(node.child_by_field_name("name"))
            if node.type == "enum_specifier":
                names += syntax.mentions(node)
        return [word for name in names for word in reversed(name.split("::"))]

    def defines(self, symbol: Sequence[str]) -> bool:
        """Whether it gives other files the function, variable or class with that qualified name."""
        core, names = self.core, self.names
        is_definition = core.type == "function_definition" or self.is_variable
        if not is_definition or has_word(core, "static") or has_word(core, "extern"):
            return False
        if self.is_variable:
            return symbol[-1] in names
        # The linker asks for a class's table of virtual methods by the name of the class.
        *scopes, last = symbol
        return last in names[1:] or (
            names[:1] == [last] and set(names[1:]) <= {*scopes, "operator"}
        )

    @property
    def may_run_at_start(self) -> bool:
        """Whether it is a constructor function, or a variable that may not be a plain constant."""
        if not self.is_variable:
            return is_constructor_function(self.core)
        types = {node.type for node in syntax.descendants(self.core)}
        if has_word(self.core, "constexpr") or has_word(self.core, "extern"):
            return False
        is_object = "pointer_declarator" not in types and not any(
            node.type in _PLAIN_TYPES for node in self.core.children_by_field_name("type")
        )
        return is_object or not types.isdisjoint(("call_expression", "new_expression"))


def parts_in(parent: Node, conditions: frozenset[str] = frozenset()) -> Iterator[Part]:
    for node in parent.named_children:
        if node.type.startswith(_CONDITIONS):
            test = node.child_by_field_name("name") or node.child_by_field_name("condition")
            yield from parts_in(node, conditions | tested_macros(f"#if {syntax.text(test)}"))
        elif node.type in CONTAINERS:
            yield from parts_in(node, conditions)
        elif node.type.endswith(_DECLARATIONS) or node.type in _MACROS:
            yield Part(node, conditions)


def tested_macros(text: str) -> set[str]:
    """The macros that the text's #if lines test."""
    return set(_WORD.findall(_QUERY.sub("", " ".join(_TEST.findall("\n" + text)))))


class Uses:
    """Which parts may use which, by their words alone. It errs on the side of too many."""

    def __init__(self, roots: Iterable[Node]) -> None:
        self.parts = [part for root in roots for part in parts_in(root)]
        self._defining: dict[str, list[Part]] = {}
        for part in self.parts:
            for name in part.names:
                self._defining.setdefault(name, []).append(part)

    def reached_from(self, names: Iterable[str]) -> set[Part]:
        reached: set[Part] = set()
        waiting = {"operator", *names}
        seen = set(waiting)
        while waiting:
            for part in set(self._defining.get(waiting.pop(), ())) - reached:
                reached.add(part)
                words = {*part.words, *part.conditions} - seen
                waiting |= words
                seen |= words
        return reached

    def setters_of(self, reached: Iterable[Part]) -> list[Part]:
        """The start-up code that may change what these parts hold, other than its own variable."""
        state = {part for part in reached if part.holds_state}
        starting = (part for part in self.parts if part.may_run_at_start)
        return [part for part in starting if state & self.reached_from(part.names) - {part}]


def prunable(part: Part, checked: Collection[tuple[str, int]]) -> Iterator[pruner.Declaration]:
    """A part and its members, for the pruner. `checked` has the (name, line) of those to keep.

    Where possible a function loses only its body. A call of it then fails to link, and does not go
    to another overload.
    """
    node, core = part.node, part.core
    lines = range(syntax.line(node), node.end_point[0] + 2)
    stays = any(line in lines and name in syntax.mentions(node) for name, line in checked)
    name = next(iter(part.names or part.words), "")
    yield pruner.Declaration(node.start_byte, node.end_byte, name, stays)
    body, routine = core.child_by_field_name("body"), routine_in(core)
    if body and routine and len(routine.name_parts) == 1:
        yield pruner.Declaration(body.start_byte, body.end_byte, name, stays)
    elif body and core.type in CLASSES:
        for member in parts_in(body):
            yield from () if member.is_macro else prunable(member, checked)


def blank(text: bytes) -> bytes:
    """Blank a declaration but keep its directives, as an #if may close in another one."""
    lines = text.split(b"\n")
    blanked = b"\n".join(line if _is_directive(line) else pruner.spaces(line) for line in lines)
    return b";" + blanked[1:] if text.startswith(b"{") else blanked


def _is_directive(line: bytes) -> bool:
    is_whole = not line.rstrip().endswith(b"\\")
    return line.lstrip().startswith(b"#") and b"pragma" not in line and is_whole
