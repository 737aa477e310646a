"""The names that Python code binds and uses."""

import ast
from collections.abc import Iterator

Def = ast.FunctionDef | ast.AsyncFunctionDef
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
# Methods that keep a record. What else is in that record makes no difference to the caller.
_RECORDERS = {"append", "add", "write", "log", "debug", "info", "warning", "error"}


class Uses:
    """The global names and the attributes that running some code, and what it defines, uses."""

    def __init__(self, with_annotations: bool) -> None:
        self.names: set[str] = set()
        self.read: set[str] = set()
        """The names, less those that are only recorded into, as a logger is."""
        self.attributes: set[str] = set()
        self._with_annotations = with_annotations

    def __len__(self) -> int:
        return len(self.names) + len(self.read) + len(self.attributes)

    def add_name(self, name: str) -> None:
        self.names.add(name)
        self.read.add(name)

    def add(self, node: ast.AST, hidden: frozenset[str] = frozenset()) -> None:
        outer = list(ast.iter_child_nodes(node))
        inner: list[ast.AST] = []
        own: set[str] = set()
        match node:
            case ast.Name(name, ast.Load() | ast.Del()) | ast.AugAssign(ast.Name(name)):
                if name not in hidden:
                    self.add_name(name)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method), arguments, keywords)) if (
                method in _RECORDERS and name not in hidden
            ):
                self.names.add(name)
                self.attributes.add(method)
                outer = [*arguments, *keywords]
            case ast.Attribute(attr=name) | ast.Constant(str(name)):
                self.attributes.add(name)
            case ast.AnnAssign() if not self._with_annotations:
                outer.remove(node.annotation)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                own, inner, outer = local_names(node), _body(node), self._heading(node)
            case ast.ClassDef():
                outer = [part for member in outer for part in self._running_parts(member)]
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                own = {name for loop in node.generators for name in bound_names(loop.target)}
                inner, outer = outer, [node.generators[0].iter]
        for child in outer:
            self.add(child, hidden)
        for child in inner:
            self.add(child, hidden | own)

    def _running_parts(self, member: ast.AST) -> list[ast.AST]:
        """A method that nothing mentions is defined, but never called."""
        if not isinstance(member, Def) or member.name.endswith("__"):
            return [member]
        mentioned = member.name in self.attributes or member.name in self.names
        return [member] if mentioned else self._heading(member)

    def _heading(self, function: Def | ast.Lambda) -> list[ast.AST]:
        """What defining it evaluates. Annotations stay text, unless a decorator might read them."""
        decorators: list[ast.AST] = getattr(function, "decorator_list", [])
        plain = {"staticmethod", "classmethod", "property"}.issuperset(map(ast.unparse, decorators))
        if self._with_annotations and not plain:
            return [*decorators, function.args, *filter(None, [getattr(function, "returns", None)])]
        return [*decorators, *function.args.defaults, *filter(None, function.args.kw_defaults)]


def same_scope(node: ast.AST) -> Iterator[ast.AST]:
    """The node and those below it, but not the insides of functions and classes."""
    waiting = [node]
    while waiting:
        yield (current := waiting.pop())
        if not isinstance(current, _SCOPES + _COMPREHENSIONS):
            waiting += ast.iter_child_nodes(current)


def bound_names(*code: ast.AST) -> set[str]:
    names = set()
    for node in (node for part in code for node in same_scope(part)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(alias_name(node))
        elif isinstance(node, Def | ast.ClassDef | ast.ExceptHandler) and node.name:
            names.add(node.name)
    return names


def local_names(function: Def | ast.Lambda) -> set[str]:
    body = _body(function)
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    shared = (node for part in body for node in same_scope(part) if isinstance(node, ast.Global))
    return (parameters | bound_names(*body)).difference(*(node.names for node in shared))


def mentions(node: ast.AST) -> frozenset[str]:
    named = (one for one in ast.walk(node) if isinstance(one, ast.Name | ast.Attribute))
    return frozenset(one.id if isinstance(one, ast.Name) else one.attr for one in named)


def alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def base_name(node: ast.AST) -> str:
    """The `a` of `a.b[0].c()`."""
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c`."""
    return getattr(node, "attr", None) or getattr(node, "id", "")


def assignments(statement: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Each plain name that it gives a value, `type` statements included."""
    targets = getattr(statement, "targets", None) or [
        getattr(statement, "target", None) or getattr(statement, "name", None)
    ]
    value = getattr(statement, "value", None)
    return ((target.id, value) for target in targets if isinstance(target, ast.Name) and value)


def _body(function: Def | ast.Lambda) -> list[ast.AST]:
    return [*function.body] if isinstance(function.body, list) else [function.body]
