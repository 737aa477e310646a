"""A parsed file: what it imports, and the statements that an import of it may run."""

import ast
import contextlib
import functools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from normcheck.common.python_syntax import parse_module

from .harness.inspection import alias_name


class Script:
    def __init__(self, module: ast.Module, path: Path | None = None) -> None:
        self.statements = module.body
        self.imports = imports_of(module)
        """The package that each imported name comes from."""
        self.classes = {
            node.name: node for node in definable(module.body) if isinstance(node, ast.ClassDef)
        }
        self._module, self.path = module, path
        self.mentions = functools.cache(mentions)

    def source_of(self, name: str) -> "tuple[Script, str] | None":
        """The file near this one from which it imports the name, and the name that it has there."""
        for node in definable(self.statements):
            if self.path and isinstance(node, ast.ImportFrom) and node.module:
                parents = self.path.parents
                folders = parents[node.level - 1 : node.level] if node.level else parents
                files = (folder / f"{node.module.replace('.', '/')}.py" for folder in folders)
                for alias in (alias for alias in node.names if alias_name(alias) == name):
                    with contextlib.suppress(StopIteration, OSError, SyntaxError, ValueError):
                        file = next(filter(Path.is_file, files))
                        return script_at(file), alias.name
        return None

    def package_statements(self) -> Iterator[ast.stmt]:
        """The statements of the `__init__.py` files around it, which importing it runs too."""
        for folder in self.path.parents if self.path else ():
            with contextlib.suppress(OSError, SyntaxError, ValueError):
                yield from definable(parse_module((folder / "__init__.py").read_bytes()).body)

    @functools.cached_property
    def import_statements(self) -> list[ast.Import | ast.ImportFrom]:
        """All the import statements, including those inside functions."""
        nodes = _inner_statements(self._module, ())
        return [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]

    def uses_of(self, package: str) -> int:
        """How often the file mentions a name that it imports from the package."""
        return self._uses[package]

    @functools.cached_property
    def _uses(self) -> Counter[str | None]:
        names = (node.id for node in ast.walk(self._module) if isinstance(node, ast.Name))
        return Counter(map(self.imports.get, names))

    @property
    def levels(self) -> int:
        """How many folders up its relative imports reach."""
        return max((getattr(node, "level", 0) for node in self.import_statements), default=0)


def script_at(path: Path) -> Script:
    """Another file than the port's. The ports of one project often import the same ones."""
    return _parsed(path.read_bytes(), path)


@functools.lru_cache(maxsize=32)
def _parsed(content: bytes, path: Path) -> Script:
    return Script(parse_module(content), path)


def imports_of(scope: ast.AST) -> dict[str, str]:
    """The package behind each name that a module or a function imports for itself."""
    return {
        alias_name(alias): (getattr(node, "module", None) or alias.name).partition(".")[0]
        for node in _inner_statements(scope, (ast.FunctionDef, ast.ClassDef))
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }


def definable(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Top-level statements, including under `if` and `try`. The likeliest branch comes last."""
    for statement in statements:
        if isinstance(statement, ast.If):
            yield from definable(statement.orelse)
            yield from definable([] if is_main_test(statement.test) else statement.body)
        elif isinstance(statement, ast.Try):
            handled = [inner for handler in statement.handlers for inner in handler.body]
            yield from definable([*handled, *statement.orelse, *statement.body])
        else:
            yield statement


def mentions(node: ast.AST) -> frozenset[str]:
    named = (inner for inner in ast.walk(node) if isinstance(inner, ast.Name | ast.Attribute))
    return frozenset(inner.id if isinstance(inner, ast.Name) else inner.attr for inner in named)


def assignments(statement: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Each plain name that it gives a value, `type` statements included."""
    if value := getattr(statement, "value", None):
        targets = getattr(statement, "targets", None) or [
            getattr(statement, "target", None) or getattr(statement, "name", None)
        ]
        yield from ((target.id, value) for target in targets if isinstance(target, ast.Name))


def is_main_test(test: ast.expr) -> bool:
    match test:
        case ast.Compare(ops=[ast.Eq() | ast.In() | ast.Is()]):
            return "'__main__'" in ast.unparse(test)
        case ast.BoolOp(ast.And(), values):
            return any(map(is_main_test, values))
    return False


def _inner_statements(node: ast.AST, closed: tuple[type, ...]) -> Iterator[ast.AST]:
    """The statements at any depth, except inside nodes of the `closed` types."""
    blocks = () if isinstance(node, ast.Lambda) else ("body", "handlers", "orelse", "finalbody")
    for block in blocks:
        for child in getattr(node, block, ()):
            if not isinstance(child, closed):
                yield child
                yield from _inner_statements(child, closed)
