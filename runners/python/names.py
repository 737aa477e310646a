"""The function or class behind each top-level name, once the whole file has run."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from normcheck.toolkit.runner import NameFilter
from normcheck.toolkit.signature import Uncallable

from .harness.inspection import base_name, last_name
from .script import Script, assignments, definable

Definition = ast.FunctionDef | ast.Lambda
# As in `rms_norm = jit(kernel)`: the result takes what the function takes.
_WRAPPERS = ("jit", "njit", "filter_jit", "compile", "script", "TinyJit", "staticmethod")


class Defined(NamedTuple):
    node: Definition | ast.ClassDef
    line: int
    """The line at which the name is bound."""
    leading: int = 0
    """How many of its first arguments it has been given already."""
    given: frozenset[str | None] = frozenset()
    """The keywords that it has been given already."""


def aliases(script: Script) -> dict[str, str]:
    """Each name that is last set as `name = Function.apply`, with the method that this calls."""
    found = {}
    for statement in definable(script.statements):
        for name, value in assignments(statement):
            is_apply = isinstance(value, ast.Attribute) and value.attr == "apply"
            found[name] = f"{base_name(value)}.forward" if is_apply else ""
    return found


def top_level_names(
    script: Script, wanted: NameFilter
) -> tuple[dict[str, Defined], list[Uncallable]]:
    """The functions and classes by name, and the wanted names that may hold an unread function."""
    known: dict[str, Defined] = {}
    unknown: dict[str, Uncallable] = {}
    for statement in definable(script.statements):
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            known[statement.name] = Defined(statement, statement.lineno)
        for alias in statement.names if isinstance(statement, ast.ImportFrom) else ():
            # Under its own name, it would not be taken for a norm where it is defined.
            if alias.asname and "norm" not in alias.name.lower():
                reason = f"another name for {alias.name}, which it imports"
                unknown[alias.asname] = Uncallable(alias.asname, statement.lineno, reason)
        for name, value in assignments(statement):
            if found := _behind(value, known):
                known[name] = found._replace(line=statement.lineno)
            elif _may_be_function(value) and wanted(name, ()):
                reason = f"made by {ast.unparse(getattr(value, 'func', value))[:40]}"
                unknown[name] = Uncallable(name, statement.lineno, reason)
    # A name that is wrapped keeps its parameters. One that is read but never called is data.
    data = _read_as_data(script) if unknown.keys() - known.keys() else set()
    return known, [found for name, found in unknown.items() if name not in known.keys() | data]


def _behind(value: ast.expr, known: dict[str, Defined]) -> Defined | None:
    match value:
        case ast.Lambda():
            return Defined(value, value.lineno)
        case ast.Name(name):
            return known.get(name)
        case ast.IfExp(_, body, orelse):
            either, other = _behind(body, known), _behind(orelse, known)
            return either if either and other and _takes(either) == _takes(other) else None
        case ast.Attribute(ast.Name(name), "apply") if name in known:
            return _autograd_forward(known[name].node)
        case ast.Call(callee, [first, *_]) if last_name(callee) in _WRAPPERS:
            return _behind(first, known)
        case ast.Call(callee, [first, *leading], keywords) if last_name(callee) == "partial":
            inner = _behind(first, known)
            if inner and not isinstance(inner.node, ast.ClassDef):
                given = inner.given.union(keyword.arg for keyword in keywords)
                return inner._replace(leading=inner.leading + len(leading), given=given)
        case ast.Call(ast.Name(name)) if name in known:
            return _product(known[name].node)
    return None


def _takes(defined: Defined) -> object:
    """A key that is equal for two functions that are called alike."""
    node = defined.node
    return node if isinstance(node, ast.ClassDef) else (ast.dump(node.args), *defined[2:])


def _autograd_forward(owner: Definition | ast.ClassDef) -> Defined | None:
    """The `forward` behind an autograd Function's `apply`, less any context argument."""
    body = owner.body if isinstance(owner, ast.ClassDef) else []
    methods = {node.name: node for node in body if isinstance(node, ast.FunctionDef)}
    if (forward := methods.get("forward")) is None:
        return None
    return Defined(forward, forward.lineno, int("setup_context" not in methods))


def _product(factory: Definition | ast.ClassDef) -> Defined | None:
    """The one function or class that a factory defines and returns, or None."""
    if not isinstance(factory, ast.FunctionDef):
        return _behind(factory.body, {}) if isinstance(factory, ast.Lambda) else None
    body = list(definable(factory.body))
    inner = {
        node.name: Defined(node, node.lineno)
        for node in body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }
    returned = [node.value for node in body if isinstance(node, ast.Return) and node.value]
    product = _behind(returned[0], inner) if len(returned) == 1 else None
    match product:
        case Defined(ast.FunctionDef(args=takes) | ast.Lambda(args=takes)) if takes.vararg:
            return None  # A wrapper that takes `*args` tells nothing of what is to be passed.
    return product


def _may_be_function(value: ast.expr) -> bool:
    """Whether a value may be a function. `LayerNorm(8)` is not: it is a layer of one width."""
    if isinstance(value, ast.Call):
        callee = last_name(value.func)
        return not (callee[:1].isupper() and "norm" in callee.lower())
    return isinstance(value, ast.Attribute | ast.Subscript | ast.IfExp | ast.Name)


def _read_as_data(script: Script) -> set[str]:
    nodes = [node for statement in script.statements for node in ast.walk(statement)]
    called = {getattr(node.func, "id", "") for node in nodes if isinstance(node, ast.Call)}
    names = (node for node in nodes if isinstance(node, ast.Name))
    return {node.id for node in names if isinstance(node.ctx, ast.Load)} - called


def gradient_count(backward: ast.FunctionDef, script: Script) -> int | None:
    """See `Function.gradient_count`."""
    results = [node.value for node in ast.walk(backward) if isinstance(node, ast.Return)]
    counts = {len(result.elts) if isinstance(result, ast.Tuple) else 0 for result in results}
    nodes = (node for statement in script.statements for node in ast.walk(statement))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    given = [len(call.args) for call in calls if last_name(call.func) == "apply"]
    return min(counts) if len(counts) == 1 and max(given, default=0) <= min(counts) else None


def gradient_rules(script: Script) -> Iterator[tuple[str, str]]:
    """(backward, forward) names for each custom gradient rule of PyTorch or JAX."""
    for node in definable(script.statements):
        match node:
            case ast.ClassDef(name, bases) if "Function" in map(last_name, bases):
                yield f"{name}.backward", f"{name}.forward"
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "defvjp"), given, keywords)):
                rules = [
                    *given[1:2],
                    *(keyword.value for keyword in keywords if keyword.arg == "bwd"),
                ]
                yield from ((ast.unparse(rule), name) for rule in rules)
            case ast.Expr(
                ast.Call(ast.Attribute(ast.Name(name), "register_autograd" | "defjvp"), [rule, *_])
            ):
                yield ast.unparse(rule), name
            case ast.FunctionDef(decorator_list=[ast.Attribute(ast.Name(name), "defjvp")]):
                yield node.name, name
