"""Which top-level statements a function needs, so that the script's own program is never run."""

import ast
import builtins
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

Def = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Methods that a base class or a framework calls, with no mention in the file.
_HOOKS = {"forward", "call", "build", "setup", "reset_parameters", "setup_context"}
# Calls on an imported module that set it up, where most, like np.save, do the script's work.
_SETTINGS = ("set_default", "seterr", "config.update", "setrecursionlimit", "setcontext")
_SEARCH_PATH = ("sys.path", "os.environ", "site.addsitedir")


class Step(NamedTuple):
    """A top-level statement to run."""

    position: int
    aliases: list[int] | None = None
    """Which names of an import."""
    optional: bool = False
    """Whether a failure to import is harmless."""


class Script:
    def __init__(self, module: ast.Module) -> None:
        self.statements = module.body
        self.imports = {
            _alias_name(alias): (getattr(node, "module", None) or alias.name).partition(".")[0]
            for statement in module.body
            for node in _same_scope(statement)
            if isinstance(node, ast.Import | ast.ImportFrom)
            for alias in node.names
        }
        """The package that each imported name comes from."""
        self._bound = [set(_bound_names(statement)) for statement in module.body]
        self._definitions = {
            one.name: one for one in module.body if isinstance(one, Def | ast.ClassDef)
        }
        self._changed = functools.cache(self._changed_by)
        self._reach = functools.cache(self._reached_by)

    def needs(self, root: str, method: str) -> list[Step]:
        names, attributes = {root}, {*_HOOKS, method}
        chosen: set[int] = set()
        size = 0
        while size < (size := len(names) + len(attributes) + len(chosen)):
            for position, statement in enumerate(self.statements):
                if position in chosen or self._is_needed(position, names, root):
                    chosen.add(position)
                    _gather(statement, frozenset(), names, attributes)
        unbound = names.difference(*self._bound)
        steps = [self._step(position, names) for position in chosen]
        for position, statement in enumerate(self.statements):
            if isinstance(statement, ast.ImportFrom) and statement.names[0].name == "*" and unbound:
                steps.append(Step(position, optional=unbound <= set(dir(builtins))))
        return sorted(steps, key=lambda step: step.position)

    def _step(self, position: int, names: set[str]) -> Step:
        statement = self.statements[position]
        if isinstance(statement, ast.Import | ast.ImportFrom):
            return Step(
                position,
                [at for at, one in enumerate(statement.names) if _alias_name(one) in names],
            )
        return Step(position)

    def _is_needed(self, position: int, names: set[str], root: str) -> bool:
        statement = self.statements[position]
        if isinstance(statement, ast.Import | ast.ImportFrom):
            return not names.isdisjoint(self._bound[position])
        if _is_main_guard(statement):
            return False
        if isinstance(statement, Def | ast.ClassDef):
            return not names.isdisjoint(self._bound[position] | self._changed(statement))
        if _sets_search_path(statement):
            return root not in self._reach(statement)
        if names.isdisjoint(self._bound[position] | self._changed(statement)):
            return False
        # What uses the port is the program, unless it wraps the port or sets something on it.
        sets_root = root in self._bound[position] or root in _stored_into(_same_scope(statement))
        return sets_root or self._reach(statement).isdisjoint((root, "main"))

    def _reached_by(self, statement: ast.stmt) -> set[str]:
        """The names that running it may use, through the file's functions too."""
        reached: set[str] = set()
        waiting: list[ast.AST] = [statement]
        while waiting:
            found = {
                node.id for node in ast.walk(waiting.pop()) if isinstance(node, ast.Name)
            } - reached
            reached |= found
            waiting += [self._definitions[name] for name in found if name in self._definitions]
        return reached

    def _changed_by(self, statement: ast.stmt) -> set[str]:
        """The names whose objects it changes, itself or through the file's functions."""
        changed: set[str] = set()
        seen: set[str] = set()
        waiting: list[tuple[ast.AST, set[str]]] = [(statement, set())]
        while waiting:
            scope, hidden = waiting.pop()
            is_body = scope is not statement and isinstance(scope, Def)
            nodes = list(ast.walk(scope) if is_body else _same_scope(scope))
            decorators = [] if is_body else getattr(scope, "decorator_list", [])
            changed |= self._changed_directly(nodes, decorators) - hidden
            calls = [node for node in nodes if isinstance(node, ast.Call)]
            for callee, arguments in [(call.func, call.args) for call in calls] + [
                (one, []) for one in decorators
            ]:
                function = self._definitions.get(getattr(callee, "id", ""))
                if not isinstance(function, Def):
                    continue
                inside = self._changed_directly(list(ast.walk(function)), [])
                passed = zip(function.args.args, arguments, strict=False)
                changed |= {_base(value) for name, value in passed if name.arg in inside} - hidden
                if function.name not in seen:
                    seen.add(function.name)
                    waiting.append((function, _locals(function)))
        return changed

    def _changed_directly(self, nodes: list[ast.AST], decorators: list[ast.expr]) -> set[str]:
        changed = _stored_into(nodes)
        changed.update(
            name for node in nodes if isinstance(node, ast.Global) for name in node.names
        )
        calls = [node.value for node in nodes if isinstance(node, ast.Expr)]
        for call in (*calls, *decorators):
            callee = (
                call.func if isinstance(call, ast.Call) else call if call in decorators else None
            )
            if isinstance(callee, ast.Attribute):
                sets_up = any(word in ast.unparse(callee) for word in _SETTINGS)
                changed.update([_base(callee)] * (sets_up or _base(callee) not in self.imports))
            elif (
                isinstance(call, ast.Call) and getattr(callee, "id", "") == "setattr" and call.args
            ):
                changed.add(_base(call.args[0]))
        return changed


def _alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _base(node: ast.AST) -> str:
    """The `a` of `a.b[0].c()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def _stored_into(nodes: Iterable[ast.AST]) -> set[str]:
    parts = (node for node in nodes if isinstance(node, ast.Attribute | ast.Subscript))
    return {_base(part) for part in parts if not isinstance(part.ctx, ast.Load)}


def _is_main_guard(statement: ast.stmt) -> bool:
    return (
        isinstance(statement, ast.If)
        and not statement.orelse
        and "'__main__'" in ast.unparse(statement.test)
    )


def _sets_search_path(statement: ast.stmt) -> bool:
    simple = (
        node
        for node in _same_scope(statement)
        if isinstance(node, ast.Expr | ast.Assign | ast.AugAssign)
    )
    texts = [ast.unparse(node) for node in simple] if not isinstance(statement, ast.With) else []
    return bool(texts) and all(text.startswith(_SEARCH_PATH) for text in texts)


def _same_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The node and those below it, but not the insides of functions and classes."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        if not isinstance(current, _SCOPES + _COMPREHENSIONS):
            waiting += ast.iter_child_nodes(current)


def _bound_names(statement: ast.AST) -> Iterator[str]:
    for node in _same_scope(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.alias):
            yield _alias_name(node)
        elif isinstance(node, Def | ast.ClassDef | ast.ExceptHandler) and node.name:
            yield node.name


def _locals(function: Def | ast.Lambda) -> set[str]:
    body = function.body if isinstance(function.body, list) else [function.body]
    names = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    names.update(name for statement in body for name in _bound_names(statement))
    shared = (node for part in body for node in _same_scope(part) if isinstance(node, ast.Global))
    return names.difference(*(node.names for node in shared))


def _gather(node: ast.AST, hidden: frozenset[str], names: set[str], attributes: set[str]) -> None:
    """Add the global names and the attributes that running the node, and what it defines, uses."""
    inner: list[ast.AST] = []
    outer = list(ast.iter_child_nodes(node))
    own: set[str] = set()
    if isinstance(node, ast.Name) and node.id not in hidden and not isinstance(node.ctx, ast.Store):
        names.add(node.id)
    elif isinstance(node, ast.AugAssign) and _base(node.target) not in hidden:
        names.add(_base(node.target))
    elif isinstance(node, ast.Attribute):
        attributes.add(node.attr)
    elif (
        isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value.isidentifier()
    ):
        attributes.add(node.value)
    elif isinstance(node, Def | ast.Lambda):
        own, inner = _locals(node), [*node.body] if isinstance(node.body, list) else [node.body]
        outer = _heading(node)
    elif isinstance(node, ast.ClassDef):
        idle = [
            one
            for one in node.body
            if isinstance(one, Def) and not _may_run(one, attributes | names)
        ]
        outer = [one for one in outer if one not in idle] + [
            part for one in idle for part in _heading(one)
        ]
    elif isinstance(node, _COMPREHENSIONS):
        own = {name for loop in node.generators for name in _bound_names(loop.target)}
        inner, outer = outer, [node.generators[0].iter]
    for child in outer:
        _gather(child, hidden, names, attributes)
    for child in inner:
        _gather(child, hidden | own, names, attributes)


def _may_run(method: Def, mentioned: set[str]) -> bool:
    return method.name in mentioned or method.name.endswith("__")


def _heading(function: Def | ast.Lambda) -> list[ast.AST]:
    """What defining it evaluates. Annotations stay text, unless a decorator might read them."""
    decorators: list[ast.AST] = getattr(function, "decorator_list", [])
    if any(
        ast.unparse(one) not in ("staticmethod", "classmethod", "property") for one in decorators
    ):
        return [*decorators, function.args, *filter(None, [getattr(function, "returns", None)])]
    return [*decorators, *function.args.defaults, *filter(None, function.args.kw_defaults)]
