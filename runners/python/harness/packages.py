"""Which packages a file is in. The runner and the harness must agree on that."""

from __future__ import annotations

import os


def packages_around(folder: str, levels: int) -> list[str]:
    """The packages around a folder, outermost first. Relative imports reach `levels` up."""
    packages: list[str] = []
    while os.path.basename(folder):
        above = os.path.dirname(folder)
        if len(packages) >= levels and not (init_of(folder) or init_of(above)):
            break
        packages.insert(0, folder)
        folder = above
    return packages


def init_of(folder: str) -> str | None:
    path = os.path.join(folder, "__init__.py")
    return path if os.path.isfile(path) else None
