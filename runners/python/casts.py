"""Whether a function converts its input to a narrower precision before it does anything else."""

import ast

from .harness.inspection import last_name
from .script import assignments, mentions

CONVERSIONS = ("array", "asarray", "ascontiguousarray", "asanyarray", "list", "tuple")
_MEASURES = ("shape", "ndim", "size")
_NARROW = ("float16", "float32")


def narrowed_input(function: ast.AST) -> str | None:
    """The precision below float64 to which it converts its first parameter.

    A run cannot show that, as a float64 weight widens the result again.
    """
    # One that reads a dtype may cast its result back.
    if not isinstance(function, ast.FunctionDef) or "dtype" in mentions(function):
        return None
    first = [parameter.arg for parameter in function.args.args if parameter.arg != "self"][:1]
    rebound = (pair for statement in function.body for pair in assignments(statement))
    casts = {_cast(value) for name, value in rebound if name in first}
    casts |= {_cast_of_every_use(name, list(ast.walk(function))) for name in first}
    return next((precision for precision in _NARROW if precision in casts), None)


def _cast_of_every_use(name: str, nodes: list[ast.AST]) -> str | None:
    """The narrow precision to which the variable is converted wherever its values are read."""
    casts: dict[ast.AST, str | None] = {}
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(ast.Call(_, [use]) as inner, "astype")) if _is_converted(
                inner
            ):
                casts[use] = _cast(node)  # The walk meets this before the inner call.
            case ast.Call(ast.Attribute(ast.Name() as use, "astype")) | ast.Call(_, [use, *_]):
                casts.setdefault(use, _cast(node) if _is_converted(node) else None)
    measured = {n.value for n in nodes if isinstance(n, ast.Attribute) and n.attr in _MEASURES}
    uses = {node for node in nodes if isinstance(node, ast.Name) and node.id == name} - measured
    found = set(map(casts.get, uses))
    return found.pop() if len(found) == 1 else None


def _is_converted(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and last_name(value.func) in ("astype", "to", *CONVERSIONS)


def _cast(value: ast.expr | None) -> str | None:
    """The narrowest precision that a chain of conversions goes through, if any is narrow."""
    if not isinstance(value, ast.Call):
        return None
    if last_name(value.func) not in ("astype", *CONVERSIONS):
        return None
    names = set(map(last_name, (*value.args, *(keyword.value for keyword in value.keywords))))
    earlier = _cast(value.func.value) if isinstance(value.func, ast.Attribute) else None
    return next((name for name in _NARROW if name in names or name == earlier), None)
