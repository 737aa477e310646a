"""Makes a module of just those statements of the port's file that the function needs."""

from __future__ import annotations
import __future__

import ast
import os
import sys
import types
from importlib.machinery import SourceFileLoader
from typing import Any


def load(port: dict[str, Any], plan: dict[str, Any]) -> Any:
    """The function, or the class of the method."""
    path = port["path"]
    with open(port["copy"], "rb") as file:
        tree = ast.parse(file.read(), path)
    _distrust_bytecode()
    module = _blank_module(path, tree)
    sys.path.append(port["folder"])
    if "steps" in plan:
        _run_steps(tree.body, {(step[0], step[1]): step[2:] for step in plan["steps"]}, module)
    else:
        exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
    return getattr(module, plan["scope"][0] if plan["scope"] else plan["name"])


def _distrust_bytecode() -> None:
    """Compile the user's modules afresh: a .pyc goes by size and seconds, and may be stale."""
    cached_code = SourceFileLoader.get_code
    standard_library = os.path.dirname(os.__file__) + os.sep

    def get_code(loader: SourceFileLoader, name: str) -> types.CodeType | None:
        path = loader.get_filename(name)
        folders = set(path.split(os.sep))
        if path.startswith(standard_library) or folders & {"site-packages", "dist-packages"}:
            return cached_code(loader, name)
        return loader.source_to_code(loader.get_data(path), path)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment]


def _run_steps(statements: list[Any], steps: dict[tuple[int, int], Any], module: Any) -> None:
    """Run the statements that are steps, and look for more inside the others."""
    for statement in statements:
        start = (statement.lineno, statement.col_offset)
        if start in steps:
            _run_step(statement, module, *steps[start])
        elif isinstance(statement, ast.Try):
            _run_steps(statement.body + statement.orelse + statement.finalbody, steps, module)
        elif isinstance(statement, ast.If) and _holds_a_step(statement, steps):
            test = compile(ast.Expression(statement.test), module.__file__, "eval")
            taken = statement.body if eval(test, vars(module)) else statement.orelse
            _run_steps(taken, steps, module)


def _holds_a_step(statement: ast.If, steps: dict[tuple[int, int], Any]) -> bool:
    inside = (node for node in ast.walk(statement) if isinstance(node, ast.stmt))
    return any((node.lineno, node.col_offset) in steps for node in inside)


def _run_step(statement: Any, module: Any, aliases: list[int] | None, optional: bool) -> None:
    if aliases is not None:
        statement.names = [statement.names[alias] for alias in aliases]
    lazy = __future__.annotations.compiler_flag
    code = compile(ast.Module([statement], []), module.__file__, "exec", lazy, dont_inherit=True)
    try:
        exec(code, vars(module))
    except (ImportError, NameError):
        if not optional:
            raise


def _blank_module(path: str, tree: ast.Module) -> types.ModuleType:
    folder, stem = os.path.dirname(path), os.path.splitext(os.path.basename(path))[0]
    levels = max((getattr(node, "level", 0) or 0 for node in ast.walk(tree)), default=0)
    root = folder
    packages: list[str] = []
    while os.path.basename(root) and (len(packages) < levels or _has_init(root)):
        packages.insert(0, root)
        root = os.path.dirname(root)
    # A package's own folder comes last, so that its math.py or types.py hides no standard module.
    sys.path[0] = root
    sys.path.append(folder)
    package = ""
    for place in packages:
        package = f"{package}.{os.path.basename(place).replace('.', '_')}".lstrip(".")
        sys.modules.setdefault(package, _lazy_package(package, place))
    name = f"{package}.{stem}".lstrip(".")
    taken = name in sys.modules or name in ("numpy", "torch", "math")
    module = types.ModuleType(f"{name}_port" if taken else name)
    module.__file__, module.__package__ = path, package
    sys.modules[module.__name__] = module
    return module


def _has_init(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "__init__.py"))


def _lazy_package(name: str, folder: str) -> types.ModuleType:
    """Its __init__.py runs only if something is wanted from it, as it may import the whole port."""
    package = types.ModuleType(name)
    package.__path__, package.__package__ = [folder], name

    def on_missing(attribute: str) -> Any:
        place = os.path.join(folder, attribute)
        is_module = os.path.isdir(place) or os.path.isfile(f"{place}.py")
        if attribute.startswith("__") or is_module or not _has_init(folder):
            raise AttributeError(attribute)
        del vars(package)["__getattr__"]
        package.__file__ = os.path.join(folder, "__init__.py")
        with open(package.__file__, "rb") as file:
            exec(compile(file.read(), package.__file__, "exec", dont_inherit=True), vars(package))
        return getattr(package, attribute)

    vars(package)["__getattr__"] = on_missing
    return package
