"""Imports the port's file as part of its package."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from types import ModuleType
from typing import Any

from .inspection import is_users_file
from .packages import init_of, packages_around
from .statements import Stepper


def load(port: dict[str, Any], stepper: Stepper) -> ModuleType:
    _step_through_users_modules(stepper)
    first, last = search_folders(port)
    sys.path[:] = [*first, *sys.path, *last]
    sys.meta_path.append(_HiddenFolders(port["roots"]))
    places = _places(port)
    names = [_name_of(place) for place in places]
    held = sys.modules.get(names[0])
    if _hides_a_library(port) or (held and places[0] not in getattr(held, "__path__", ())):
        names[0] += "_port"
    name = ""
    for part, place in zip(names, places):
        name = f"{name}.{part.replace('.', '_')}".lstrip(".")
        if name not in sys.modules:  # Its package may have imported it by now.
            _import(name, place)
    return sys.modules[name]


class _HiddenFolders:
    """Finds, as a last resort, a module in a project's folder that an installed package hides.

    Any installed `kernels` wins over a folder `kernels` that has no __init__.py.
    """

    def __init__(self, roots: list[str]) -> None:
        self.roots = roots

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        packages = name.split(".")[:-1]
        folders = [os.path.join(root, *packages) for root in self.roots]
        return PathFinder.find_spec(name, [*filter(_is_bare, folders)]) if packages else None


def _is_bare(folder: str) -> bool:
    return os.path.isdir(folder) and not init_of(folder)


def search_folders(port: dict[str, Any]) -> tuple[list[str], list[str]]:
    """The folders to put before the rest of `sys.path`, and those to put after it."""
    places = _places(port)
    root = os.path.dirname(places[0])
    first = [] if root in sys.path or _hides_a_library(port) else [root]
    first += [port["library_root"]] if port["library_root"] else []
    if len(places) > 1 and not is_users_file(port["path"]):
        return first, []  # An installed package imports nothing from where it is checked.
    # A package's own folder comes last, so that its math.py or types.py hides no standard module.
    return first, [os.path.dirname(port["path"]), port["folder"], *port["roots"]]


def _places(port: dict[str, Any]) -> list[str]:
    """The folder or file of each module that is imported on the way to the port."""
    folder, file = os.path.split(port["path"])
    packages = packages_around(folder, port["levels"])
    return packages if file == "__init__.py" else [*packages, port["path"]]


def _name_of(place: str) -> str:
    name = os.path.basename(place)
    return name if os.path.isdir(place) else os.path.splitext(name)[0]


def _hides_a_library(port: dict[str, Any]) -> bool:
    """Whether the port is named like a library that it imports, as a torch.py may be."""
    return _places(port) == [port["path"]] and _name_of(port["path"]) in port["imported"]


def _step_through_users_modules(stepper: Stepper) -> None:
    """Have the stepper run the user's modules, from source, as a .pyc may be stale."""
    usual_way = SourceFileLoader.exec_module

    def exec_module(loader: SourceFileLoader, module: ModuleType) -> None:
        if stepper.takes(loader.path):
            stepper.run_module(loader.path, vars(module))
        else:
            usual_way(loader, module)

    SourceFileLoader.exec_module = exec_module  # type: ignore[assignment]


def _import(name: str, place: str) -> None:
    """As `import` does, but from this very file or folder, whatever else has that name."""
    file = init_of(place) if os.path.isdir(place) else place
    spec = ModuleSpec(name, None)
    if file:
        spec = spec_from_file_location(name, file, loader=SourceFileLoader(name, file)) or spec
    else:
        spec.submodule_search_locations = [place]
    module = sys.modules[name] = module_from_spec(spec)
    if file and spec.loader:
        spec.loader.exec_module(module)
    parent, _, child = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, sys.modules[name])
