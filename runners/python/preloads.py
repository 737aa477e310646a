"""Which large library a port may find already imported, with no change to what it does.

That holds only if the port would import it before it does anything else, such as to set a
variable that the library reads, or to import a module that patches it.
"""

import ast
import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from normcheck.common.python_syntax import parse_module

from .harness.inspection import is_users_file
from .harness.packages import packages_around
from .script import Script

# JAX is not among these, as it is not safe to fork, and its import is a small part of a check.
_PRELOADS = {
    r"transformers\.(modeling_(utils|layers)|models\.)": (
        "torch",
        "transformers.modeling_utils",
        "transformers.processing_utils",
        "transformers.generation.utils",
        "transformers.models.auto.modeling_auto",
    ),
    r"torch\b": ("torch",),
    r"numpy\b": ("numpy",),
}
"""The modules to preload, by a pattern for the port's first imports. The first match wins."""
_IN_ANY_ORDER = {*sys.stdlib_module_names, "numpy", "torch", "transformers", "huggingface_hub"}


class Preload(NamedTuple):
    modules: tuple[str, ...] = ()
    assumes: tuple[str, ...] = ()
    """The names that were taken for libraries. The harness sees if a user's file hides one."""


def preload_for(script: Script, path: Path) -> Preload:
    imports = _opening(script, path)
    names = list(itertools.takewhile(lambda name: _top(name) in _IN_ANY_ORDER, imports))
    for pattern, modules in _PRELOADS.items():
        if any(re.match(pattern, name) for name in names):
            return Preload(modules, tuple(map(_top, names)))
    return Preload()


def with_compiler(preload: Preload, content: bytes) -> Preload:
    """For a port under `torch.compile`, whose compiler takes longer to import than PyTorch does.

    The compiler reads variables as it is imported, and the port may set them before that.
    """
    if "torch" not in preload.modules or re.search(rb"environ|putenv", content):
        return preload
    return preload._replace(modules=(*preload.modules, "torch._inductor.compile_fx"))


def _opening(script: Script, path: Path) -> Iterator[str]:
    """What each statement imports as the port loads. An empty name for one that does more."""
    packages = [Path(folder) for folder in packages_around(str(path.parent), script.levels)]
    if packages and not is_users_file(str(path)):
        names = [package.name for package in packages]
        yield ".".join(names)
        yield from _imports(script.statements, names)
        return
    for init in filter(Path.exists, (package / "__init__.py" for package in packages)):
        try:
            yield from _imports(parse_module(init.read_bytes()).body, [])
        except (OSError, SyntaxError, ValueError):
            yield ""
    yield from _imports(script.statements, [])


def _imports(statements: list[ast.stmt], package: list[str]) -> Iterator[str]:
    """The module that each statement imports, or "" if it does something else.

    `package` is empty if a relative import would run code of the user's.
    """
    for statement in statements:
        match statement:
            case ast.Import(aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module, _, level) if package or not level:
                above = package[: len(package) + 1 - level] if level else []
                yield ".".join([*above, module or ""])
            case ast.Expr(ast.Constant()):
                pass
            case _:
                yield ""


def _top(name: str) -> str:
    return name.partition(".")[0]
