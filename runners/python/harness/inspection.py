"""What can be told of a statement without running it, and whose code a value is."""

from __future__ import annotations

import ast
import os
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import Any

STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
LOOPS_AND_CONTEXTS = (ast.For, ast.While, ast.With, ast.AsyncFor, ast.AsyncWith)
LINEN_WEIGHT = "kernel"
"""Flax's word for a weight, which means something else in other code."""
# Library functions that make a constant, wrap a function or set the search path, and do no more.
HARMLESS_CALLS = frozenset(
    """
    bool dict float frozenset int len list max min range set str tuple abs pow sqrt
    dtype finfo float16 float32 float64 array ones zeros is_available
    NewType TypeVar namedtuple field partial staticmethod getLogger get_logger
    compile jit njit script no_grad vmap
    Path abspath dirname join realpath resolve append insert
    """.split()  # noqa: SIM905 (a list would take a line for each)
)


def is_users_file(path: str) -> bool:
    installed = {"site-packages", "dist-packages"}.intersection(path.split(os.sep))
    return not (installed or path.startswith(STANDARD_LIBRARY))


def is_users(value: Any) -> bool:
    """Whether it is a module of the user's, or was defined in one."""
    if not isinstance(value, ModuleType):
        value = sys.modules.get(getattr(value, "__module__", None) or "builtins")
    known = getattr(value, "__dict__", {})  # Asking a lazy module would make it load.
    places = [known.get("__file__"), *known.get("__path__", ())]
    return any(place and is_users_file(place) for place in places)


def is_plain(code: ast.AST, namespace: dict[str, Any]) -> bool:
    """Whether it only imports, defines or computes a constant, and calls no code of the user's."""
    nodes = list(_nodes_that_run(code))
    defined = {node.name for node in nodes if isinstance(node, (ast.FunctionDef, ast.ClassDef))}
    imported = {alias_name(node) for node in nodes if isinstance(node, ast.alias)}
    decorators = [part for node in nodes for part in getattr(node, "decorator_list", ())]

    def is_librarys(callee: ast.AST) -> bool:
        name = base_name(callee)
        if name in ("", *imported) or (name in defined and last_name(callee) != "setter"):
            return False
        return not is_users(namespace.get(name))

    calls = [node.func for node in nodes if isinstance(node, ast.Call) and node not in decorators]
    return (
        not any(isinstance(node, LOOPS_AND_CONTEXTS) for node in nodes)
        and all(last_name(callee) in HARMLESS_CALLS for callee in calls)
        and all(map(is_librarys, [*calls, *decorators]))
    )


def bound_names(statement: ast.stmt) -> set[str]:
    """The global names that it binds."""
    bound = set()
    waiting: list[ast.AST] = [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, ast.alias):
            bound.add(alias_name(node))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            bound.add(node.name)
        elif not isinstance(node, (ast.Lambda, *COMPREHENSIONS)):
            waiting += ast.iter_child_nodes(node)
    return bound


def _nodes_that_run(code: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run with `code`: all but the bodies of functions."""
    yield code
    body: Any = code.body if isinstance(code, FUNCTIONS) else []
    for child in ast.iter_child_nodes(code):
        if child is not body and not (isinstance(body, list) and child in body):
            yield from _nodes_that_run(child)


def alias_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def base_name(node: ast.AST) -> str:
    """The `a` of `a.b[0].c()`."""
    while isinstance(node, (ast.Attribute, ast.Subscript, ast.Call)):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST) -> str:
    """The `c` of `a.b.c`."""
    return getattr(node, "attr", None) or getattr(node, "id", "")
