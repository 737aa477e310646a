"""The code that a function needs, from its file and its siblings, as the harness will run it."""

import itertools
import json
from collections import defaultdict
from collections.abc import Iterable

from tree_sitter import Node

from normcheck.common.errors import BuildError

from ..syntax import descendants, text
from .definitions import Definition
from .edits import Edits
from .lowering import lower
from .module import EVERYTHING, Link, Module
from .namespaces import getters, inherited
from .needs import Block, Demand, stored_into
from .nodes import (
    DEFAULT,
    GLOBAL_OBJECTS,
    NAMESPACES,
    VARIABLES,
    ancestors,
    arguments,
    declaration,
    enclosing,
    formals,
    is_called,
    key,
    parts,
)
from .scopes import bound_by, declared, free_variables


def whole(module: Module) -> str:
    """All of the file as JavaScript, to have its syntax checked."""
    edits = Edits(module.source.content)
    lower(module.root, edits, set())
    return edits.result()


def bundle(target: Definition, classes: set[str], run_all: bool) -> dict[Module, str]:
    """The code of each module, the port's own first. The harness gets the `classes` too."""
    module, demand = target.module, Demand(target.path)
    wanted: dict[Module, set[str]] = defaultdict(set, {module: set()})
    excerpts = {module: Excerpt(module, demand, run_all, target, classes)}
    size = -1
    while size < (size := len(demand.properties) + sum(1 + len(one) for one in wanted.values())):
        for member in list(wanted):
            if member not in excerpts:
                excerpts[member] = Excerpt(member, demand, run_all)
            for link, names in excerpts[member].choose(wanted[member]):
                if sibling := member.sibling(link.specifier):
                    wanted[sibling] |= names
    order = list(wanted)
    return {member: excerpts[member].written(order) for member in order}


class Excerpt:
    """The part of one module that is run."""

    def __init__(
        self,
        module: Module,
        demand: Demand,
        run_all: bool,
        target: Definition | None = None,
        classes: Iterable[str] = (),
    ) -> None:
        self._classes = sorted(classes)
        self._module, self._demand, self._run_all, self._target = module, demand, run_all, target
        around = ancestors(target.statement) if target else [module.root]
        imported = {link.name for link in (*module.imports, *module.requires)}
        self._blocks = {
            one: Block(one, imported)
            for one in around
            if one.type == "statement_block" or one == module.root
        }
        """The innermost first."""
        self._kept: set[Node] = set()
        self._stand_ins: set[str] = set()
        self._passed: dict[Node, dict[str, str]] = defaultdict(dict)
        """For the body of each wrapper, the parameters that it needs and their arguments."""
        self._imports: list[Link] = []
        self._forwards: list[Link] = []

    def choose(self, exports: set[str]) -> list[tuple[Link, set[str]]]:
        """Settle what to run. Returns what each import or re-export must then bring."""
        module, properties = self._module, self._demand.properties
        if EVERYTHING in exports:
            exports = exports | properties
        names = {variable for name, variable in module.exports.items() if name in exports}
        names.update(self._classes)
        if self._run_all:
            names |= set(map(text, free_variables(self._blocks[module.root].units)))
        else:
            names = self._choose_statements(names)
        # TypeScript drops an import that is never used as a value.
        self._imports = [
            link
            for link in module.imports
            if link.name in names or (self._run_all and not (module.is_typed and link.name))
        ]
        elsewhere = exports - module.exports.keys() - {link.name for link in module.forwards}
        self._forwards = [
            link
            for link in module.forwards
            if (elsewhere if link.name == EVERYTHING else link.name in exports)
        ]
        return [
            (link, elsewhere if link.name == EVERYTHING else {link.original})
            for link in (*self._imports, *self._forwards)
        ]

    def _choose_statements(self, exported: set[str]) -> set[str]:
        """From the function's own block outwards. Returns the variables that none of them has."""
        target, demand = self._target, self._demand
        port = target.path[0] if target else ""
        names, start = {port}, self._start()
        inner: Node | None = None
        for node, block in self._blocks.items():
            if inner:
                names = self._leave(inner, node, names)
            if node == self._module.root:
                names |= exported
            elif node.parent and node.parent.type in NAMESPACES:
                names |= demand.properties & block.binders.keys()
            choice = block.choose(names, demand, port, start)
            self._kept.update(choice.units)
            stores = (stored_into(unit)[:1] for unit in choice.units)
            self._stand_ins |= GLOBAL_OBJECTS.intersection(name for one in stores for name in one)
            names, start, inner = choice.names - block.binders.keys(), [], node
        return names

    def _start(self) -> list[Node]:
        """The statement that defines the target, with the idle members of its object cut out."""
        target = self._target
        if target is None:
            return []
        holders = (one for one in descendants(target.statement) if one.type == "object")
        holder = next((one for one in holders if target.path[-1] in map(key, parts(one))), None)
        members = parts(holder) if len(target.path) > 1 and not target.classes else []
        self._demand.dropped = {
            member
            for member in members
            if member.type != "spread_element" and key(member) not in self._demand.properties
        }
        return [] if declaration(target.statement).type in VARIABLES else [target.statement]

    def _leave(self, inner: Node, outer: Node, names: set[str]) -> set[str]:
        """Go out to the next block. A function between them gives only the variables passed it."""
        assert self._target
        between = _between(inner, outer)
        if between and between[0].type in NAMESPACES:
            return names | declared(between[0]) if names & inherited(between[0]) else names
        lost = set().union(*map(bound_by, between), *map(declared, between[-1:])) & names
        passed = self._passed[inner] = {
            name: given
            for name, given in _arguments_of(inner.parent)
            if name in lost and given in self._blocks[outer].binders
        }
        # The parameter that a wrapper exports through, as `root` in `root.name = function`.
        self._stand_ins |= (lost - passed.keys()) & {self._target.path[0]}
        if missing := lost - passed.keys() - self._stand_ins:
            raise BuildError(
                f"{self._target.name} needs {min(missing)}, which it has only while the code"
                " around it runs. Move it to the top level, or add a wrapper function there."
            )
        return (names - lost).union(passed.values())

    def written(self, order: list[Module]) -> str:
        module = self._module
        edits = Edits(module.source.content)
        dropped = set() if self._run_all else self._cut(edits)
        if target := self._target:
            self._expose(target, edits)
        lower(module.root, edits, dropped)

        def load(link: Link) -> str:
            sibling = module.sibling(link.specifier)
            place = order.index(sibling) if sibling else link.specifier
            return f"await $normcheck.load({json.dumps([place, link.original, link.line])})"

        stand_ins = self._stand_ins - {"globalThis", *self._blocks[module.root].binders}
        prologue = [
            ('"use strict";' if module.is_es_module else ""),
            f"$normcheck.publish({getters(module.exports)});",
            *(f"const {name} = globalThis;" for name in sorted(stand_ins)),
            *(f"const {one.name or '{}'} = {load(one)};" for one in self._imports),
            *(
                f"$normcheck.forward({json.dumps(one.name)}, {load(one)});"
                for one in self._forwards
            ),
        ]
        return "".join(prologue) + edits.result()

    def _cut(self, edits: Edits) -> set[Node]:
        """Take out all that is not needed, and return it."""
        dropped = set(self._demand.dropped) if self._target else set()
        for member in dropped:
            edits.replace(member, "...{}")
        way = {one for block in self._blocks for one in (block, *ancestors(block))}
        for block in self._blocks.values():
            for unit in set(block.units) - self._kept - way:
                edits.replace(unit, "{} = 0" if unit.type == "variable_declarator" else ";")
                dropped.add(unit)
        for inner, outer in itertools.pairwise(self._blocks):
            between = _between(inner, outer)
            if between and between[0].type not in NAMESPACES:
                passed = self._passed[inner]
                opening = f";await (async ({', '.join(passed)}) => "
                edits.splice(between[-1].start_byte, inner.start_byte, opening)
                given = ", ".join(f"{one} ??= {{}}" for one in passed.values())
                edits.splice(inner.end_byte, between[-1].end_byte, f")({given});")
        return dropped

    def _expose(self, target: Definition, edits: Edits) -> None:
        statement = target.statement
        offered = f"root: {target.path[0]}, classes: {{{', '.join(self._classes)}}}"
        hook = f";$normcheck.offer(() => ({{{offered}}}));"
        if statement.type == "return_statement" and not self._run_all:
            edits.replace(statement.children[0], f"{hook}const {DEFAULT} =")
        else:
            edits.insert(statement.start_byte, hook)


def _arguments_of(function: Node | None) -> list[tuple[str, str]]:
    """Each parameter of a function that is called where it stands, and what it is given."""
    call = enclosing(function, {"call_expression"}) if function and is_called(function) else None
    if not (function and call):
        return []
    pairs = zip(formals(function), arguments(call), strict=False)
    # TypeScript compiles a namespace to a function that is given `name || (name = {})`.
    return [
        (text(formal.pattern), text(given).partition("||")[0].strip()) for formal, given in pairs
    ]


def _between(inner: Node, outer: Node) -> list[Node]:
    """The nodes around one block and within another, the innermost first."""
    around = list(ancestors(inner))
    return around[: around.index(outer)]
