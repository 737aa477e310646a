"""Which statements of a block a function needs, so that the script's own program is never run."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tree_sitter import Node

from ..syntax import text
from .effects import Effects
from .nodes import (
    DEFAULT,
    FIELDS,
    FUNCTIONS,
    GLOBAL_OBJECTS,
    VARIABLES,
    assignment,
    declaration,
    expression,
    has_token,
    key,
    parts,
    unwrapped,
)
from .scopes import VARIABLE_NAMES, declared, free_leaves, free_variables

_ALWAYS_USED = ("constructor", "prototype", "exports", "then", "toString", "valueOf")
_COMMONJS = {"module", "exports"}


class Demand:
    """The properties that needed code names, in any module, and what else is to be left alone."""

    def __init__(self, properties: Iterable[str]) -> None:
        self.properties = {*_ALWAYS_USED, *properties}
        self.dropped: set[Node] = set()
        """Members of objects that are cut out."""

    def is_idle(self, node: Node) -> bool:
        """Whether it is a method that nothing calls, which then needs nothing."""
        if node.type == "pair" or node.type in FIELDS:
            value = node.child_by_field_name("value")
            is_method = value is not None and value.type in FUNCTIONS
        else:
            is_method = node.type == "method_definition"
        unused = is_method and key(node) not in self.properties and key(node)[:1] != "["
        return unused or node in self.dropped


class Choice(NamedTuple):
    units: list[Node]
    """Statements, and single declarators of `const a = 1, b = 2`."""
    names: set[str]
    """All the variables that they use."""


class Block:
    def __init__(self, block: Node, imported: set[str]) -> None:
        self.units = [unit for statement in parts(block) for unit in _units(statement)]
        self.binders: dict[str, list[Node]] = defaultdict(list)
        for unit in self.units:
            for name in declared(unit) or ([DEFAULT] if _is_default_export(unit) else []):
                self.binders[name].append(unit)
        functions = {
            name: value
            for name, units in self.binders.items()
            if (value := _value(units[-1])).type in FUNCTIONS
        }
        effects = Effects(functions, {*imported, "console", "document", "process"})
        self._changed = functools.cache(lambda unit: effects.changed_by([unit]))
        self._used = functools.cache(lambda unit: set(map(text, free_variables([unit]))))

    def choose(
        self, names: set[str], demand: Demand, port: str, start: Iterable[Node] = ()
    ) -> Choice:
        """What gives `names` their values. What uses the variable `port` is the program."""
        names, chosen = set(names), dict.fromkeys(start)
        size = -1
        while size < (size := len(names) + len(demand.properties) + len(chosen)):
            names |= _COMMONJS if names & _COMMONJS else set()
            chosen |= dict.fromkeys(unit for name in names for unit in self.binders.get(name, ()))
            chosen |= dict.fromkeys(
                unit
                for unit in self.units
                if unit not in chosen and self._sets_up(unit, names, demand, port)
            )
            for leaf in free_leaves(chosen, demand.is_idle):
                if leaf.type in VARIABLE_NAMES:
                    names.add(text(leaf))
                if leaf.type.endswith(("property_identifier", "_pattern", "string_fragment")):
                    demand.properties.add(text(leaf))
        return Choice(list(chosen), names)

    def _sets_up(self, unit: Node, names: set[str], demand: Demand, port: str) -> bool:
        if text(expression(unit)) in ('"use strict"', "'use strict'"):
            return True
        target = stored_into(unit)
        if len(target) > 1:
            # A property matters only if it is read. Those of built-ins are read without their name.
            shared = target[0] in GLOBAL_OBJECTS or (
                "prototype" in target and target[0] not in self.binders
            )
            read = target[-1] in demand.properties or (shared and target[-1] in names)
            changed = {target[0]} if read and (shared or target[0] in names) else set()
        elif target or declared(unit):
            changed = self._changed(unit) & names
        else:
            # Loops share counters that nobody declared, and the globals are not ours to set up.
            changed = self._changed(unit) & names & (self.binders.keys() | _COMMONJS)
        return bool(changed) and (port in changed or not self._reaches(unit, {port, "main"}))

    def _reaches(self, unit: Node, goals: set[str]) -> bool:
        """Whether running it may use one of these, through the block's functions too."""
        reached: set[str] = set()
        waiting = [] if _value(unit).type in FUNCTIONS else [unit]
        while waiting:
            found = self._used(waiting.pop()) - reached
            reached |= found
            waiting += [binder for name in found for binder in self.binders.get(name, ())]
        return not goals.isdisjoint(reached)


def stored_into(unit: Node) -> tuple[str, ...]:
    """The `a.b.c` of the statement `a.b.c = value`."""
    return stored[0] if (stored := assignment(unit)) else ()


def _units(statement: Node) -> list[Node]:
    node = declaration(statement)
    if node.type in VARIABLES:
        return parts(node)
    is_link = node.type in ("import_statement", "export_statement") and not _is_default_export(node)
    return [] if is_link or node.type == "hash_bang_line" else [statement]


def _is_default_export(unit: Node) -> bool:
    return unit.type == "export_statement" and has_token(unit, "default", "=")


def _value(unit: Node) -> Node:
    """What a declarator or an assignment stores, or else the declaration itself."""
    if stored := assignment(unit):
        return unwrapped(stored[1])
    value = unit.child_by_field_name("value") if unit.type == "variable_declarator" else None
    return unwrapped(value) if value else declaration(unit)
