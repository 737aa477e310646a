"""What running a top-level statement may use and change, through the file's functions too."""

import ast
import functools
from collections.abc import Iterable, Mapping

from .scopes import Def, base_name, local_names, same_scope

# Calls on an imported module that set it up, where most, like np.save, do the script's work.
_SETTINGS = ("set_default", "seterr", "config.update", "setrecursionlimit", "setcontext")


class Effects:
    def __init__(
        self, definitions: Mapping[str, Def | ast.ClassDef], imports: Mapping[str, str]
    ) -> None:
        self._definitions = definitions
        self._imports = imports
        self._of_call = functools.cache(self._changed_by_calling)

    def reached_by(self, *code: ast.AST) -> set[str]:
        reached: set[str] = set()
        waiting = list(code)
        while waiting:
            nodes = ast.walk(waiting.pop())
            found = {node.id for node in nodes if isinstance(node, ast.Name)} - reached
            reached |= found
            waiting += [self._definitions[name] for name in found if name in self._definitions]
        return reached

    def changed_by(self, statement: ast.stmt) -> set[str]:
        """The names whose objects it changes."""
        decorators = [
            one if isinstance(one, ast.Call) else ast.Call(one, [], [])
            for one in getattr(statement, "decorator_list", ())
        ]
        nodes = [*same_scope(statement), *map(ast.Expr, decorators), *decorators]
        changed = self._changed_here(nodes)
        seen: set[Def] = set()
        waiting = [function for function, _ in self._calls(nodes)]
        while waiting:
            if (function := waiting.pop()) not in seen:
                seen.add(function)
                names, callees = self._of_call(function)
                changed |= names
                waiting += callees
        # As after `getcontext().prec = 50`, what else comes from that package works differently.
        packages = {self._imports[name] for name in changed if name in self._imports}
        return changed | {name for name, package in self._imports.items() if package in packages}

    def _changed_by_calling(self, function: Def) -> tuple[set[str], list[Def]]:
        """The global names that it changes, and the functions that it calls in turn."""
        nodes = list(ast.walk(function))
        callees = [callee for callee, _ in self._calls(nodes)]
        return self._changed_here(nodes) - local_names(function), callees

    def _changed_here(self, nodes: list[ast.AST]) -> set[str]:
        """Directly, or by passing them to a function that changes its parameter."""
        changed = self._changed_directly(nodes)
        for function, call in self._calls(nodes):
            inside = self._changed_directly(ast.walk(function))
            passed = zip(function.args.args, call.args, strict=False)
            changed.update(base_name(value) for name, value in passed if name.arg in inside)
        return changed

    def _calls(self, nodes: list[ast.AST]) -> list[tuple[Def, ast.Call]]:
        return [
            (function, node)
            for node in nodes
            if isinstance(node, ast.Call)
            and isinstance(function := self._definitions.get(getattr(node.func, "id", "")), Def)
        ]

    def _changed_directly(self, nodes: Iterable[ast.AST]) -> set[str]:
        changed: set[str] = set()
        for node in nodes:
            match node:
                case ast.Global(names):
                    changed.update(names)
                case ast.Expr(ast.Call(ast.Name("setattr"), [target, *_])):
                    changed.add(base_name(target))
                case ast.Expr(ast.Call(callee)) if base_name(callee) in self._imports:
                    if any(word in ast.unparse(callee) for word in _SETTINGS):
                        changed.add(base_name(callee))
                case ast.Expr(ast.Call(ast.Attribute(owner))):
                    changed.add(base_name(owner))
                case _ if is_store(node):
                    changed.add(base_name(node))
        return changed


def is_store(node: ast.AST) -> bool:
    """Whether it is the `a.b` or `a[0]` that a statement assigns to."""
    return isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)
