"""Makes a module of just those statements of the port's file that the function needs."""

from __future__ import annotations
import __future__

import ast
import os
import sys
import types
from typing import Any


def load(port: dict[str, Any], plan: dict[str, Any]) -> Any:
    """The function, or the class of the method."""
    path = port["path"]
    with open(port["copy"], "rb") as file:
        tree = ast.parse(file.read(), path)
    module = _blank_module(path, tree)
    sys.path.append(port["folder"])
    if "steps" not in plan:
        exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
    for position, aliases, optional in plan.get("steps", ()):
        statement: Any = tree.body[position]
        if aliases is not None:
            statement.names = [statement.names[alias] for alias in aliases]
        lazy = __future__.annotations.compiler_flag
        try:
            exec(compile(ast.Module([statement], []), path, "exec", lazy, True), vars(module))
        except ImportError:
            if not optional:
                raise
    return getattr(module, plan["scope"][0] if plan["scope"] else plan["name"])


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
