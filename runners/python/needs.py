"""Which top-level statements a function needs, so that the script's own program is never run."""

import ast
import builtins
import functools
from collections.abc import Iterator
from typing import NamedTuple

from .effects import Effects, is_store
from .scopes import Def, Uses, alias_name, base_name, bound_names, last_name, same_scope

# Methods that a base class or a framework calls, with no mention in the file.
_HOOKS = {"forward", "call", "build", "setup", "reset_parameters", "setup_context"}
_SEARCH_PATH = ("sys.path", "os.environ", "site.addsitedir")


class Step(NamedTuple):
    """A statement to run, by its place in the file."""

    line: int
    column: int
    aliases: list[int] | None = None
    """Which names of an import."""
    optional: bool = False
    """Whether it may fail, as one that only annotations need may."""


class Part(NamedTuple):
    """A statement that is run whole or not at all."""

    statement: ast.stmt
    conditions: tuple[ast.expr, ...]
    """The tests of the `if` statements around it."""
    binds: frozenset[str]


class Script:
    def __init__(self, module: ast.Module) -> None:
        self.statements = module.body
        self.imports = {
            alias_name(alias): (getattr(node, "module", None) or alias.name).partition(".")[0]
            for statement in module.body
            for node in same_scope(statement)
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        }
        """The package that each imported name comes from."""
        self._parts = list(_parts(module.body, ()))
        statements = (part.statement for part in self._parts)
        definitions = {one.name: one for one in statements if isinstance(one, Def | ast.ClassDef)}
        self._effects = Effects(definitions, self.imports)
        self._changed = functools.cache(self._effects.changed_by)
        self._is_program = functools.cache(self._uses_the_port)

    def needs(self, root: str, method: str) -> list[Step]:
        """`root` is the function, or the class of the method."""
        essential, _ = self._needed(root, method, Uses(with_annotations=False))
        parts, names = self._needed(root, method, Uses(with_annotations=True))
        steps = [_step(part, names, optional=part not in essential) for part in parts]
        if unbound := names.difference(*(part.binds for part in self._parts)):
            harmless = unbound <= set(dir(builtins))
            steps += [_step(part, {"*"}, harmless) for part in self._parts if "*" in part.binds]
        return sorted(steps, key=lambda step: step[:2])

    def _needed(self, root: str, method: str, uses: Uses) -> tuple[set[Part], set[str]]:
        uses.add_name(root)
        uses.attributes |= {*_HOOKS, method}
        chosen = {
            part
            for part in self._parts
            if _sets_search_path(part.statement) and not self._is_program(part, root)
        }
        size = 0
        while size != len(uses) + len(chosen):
            size = len(uses) + len(chosen)
            for part in reversed(self._parts):  # Most of what a statement needs stands above it.
                if part in chosen or self._is_needed(part, uses, root):
                    chosen.add(part)
                    for code in (part.statement, *part.conditions):
                        uses.add(code)
        return chosen, uses.names

    def _is_needed(self, part: Part, uses: Uses, root: str) -> bool:
        statement = part.statement
        if uses.names.isdisjoint(part.binds) and uses.read.isdisjoint(self._changed(statement)):
            return False
        defines = isinstance(statement, Def | ast.ClassDef | ast.Import | ast.ImportFrom)
        return defines or not self._is_program(part, root)

    def _uses_the_port(self, part: Part, root: str) -> bool:
        """What uses the port is the program, unless it wraps the port or sets something on it."""
        stored = {base_name(node) for node in same_scope(part.statement) if is_store(node)}
        if root in part.binds | stored:
            return False
        reached = self._effects.reached_by(part.statement, *part.conditions)
        return not reached.isdisjoint((root, "main"))


def branches(statement: ast.If) -> list[ast.stmt]:
    """The statements under it, less the main program."""
    return statement.orelse if _is_main_test(statement.test) else statement.orelse + statement.body


def _is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ops=[ast.Eq() | ast.In() | ast.Is()]):
            return "'__main__'" in ast.unparse(test)
        case ast.BoolOp(ast.And(), values):
            return any(map(_is_main_test, values))
    return False


def _parts(statements: list[ast.stmt], conditions: tuple[ast.expr, ...]) -> Iterator[Part]:
    for statement in statements:
        if isinstance(statement, ast.If):
            yield from _parts(branches(statement), (*conditions, statement.test))
        elif isinstance(statement, ast.Try) and not _has_fallback(statement):
            yield from _parts(statement.body + statement.orelse + statement.finalbody, conditions)
        else:
            yield Part(statement, conditions, frozenset(bound_names(statement)))


def _has_fallback(attempt: ast.Try) -> bool:
    """Whether its handlers carry on another way, and do not just give up or guard a program."""
    kinds = set(map(type, attempt.body))
    if ast.Expr in kinds and not kinds.isdisjoint((ast.FunctionDef, ast.ClassDef)):
        return not bound_names(*attempt.body).isdisjoint(bound_names(*attempt.handlers))
    return not all(_gives_up(handler.body[-1]) for handler in attempt.handlers)


def _gives_up(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(ast.Call(callee)):
            return last_name(callee) in ("exit", "quit")
    return isinstance(statement, ast.Raise)


def _step(part: Part, names: set[str], optional: bool) -> Step:
    statement, aliases = part.statement, None
    if isinstance(statement, ast.Import | ast.ImportFrom):
        aliases = [at for at, alias in enumerate(statement.names) if alias_name(alias) in names]
    return Step(statement.lineno, statement.col_offset, aliases, optional)


def _sets_search_path(statement: ast.stmt) -> bool:
    simple = ast.Expr | ast.Assign | ast.AugAssign
    nodes = [node for node in same_scope(statement) if isinstance(node, simple)]
    if isinstance(statement, ast.With) or not nodes:
        return False
    return all(ast.unparse(node).startswith(_SEARCH_PATH) for node in nodes)
