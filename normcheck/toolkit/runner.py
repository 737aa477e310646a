"""The interface that each folder of `runners/` implements.

The folder's `__init__.py` holds `LANGUAGE`, and imports nothing else, as every run reads them
all. Its `runner.py` holds `RUNNER`, a subclass of `Runner`. Its `starter.jinja` is what
`normcheck init` writes, and its `literal.jinja` what `normcheck show` prints.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from normcheck.process.link import Link
    from normcheck.toolkit.binding import Binding
    from normcheck.toolkit.context import BuildContext
    from normcheck.toolkit.signature import Function, Outline
    from normcheck.toolkit.workspace import Workspace


class Language(NamedTuple):
    name: str
    """Also the name of its folder."""
    title: str
    suffixes: tuple[str, ...]
    """The usual one first."""
    example: str
    """The file in `examples/` that `normcheck doctor` checks."""
    aliases: tuple[str, ...] = ()


class Source(NamedTuple):
    path: Path
    """Absolute."""
    name: str
    """As the user gave it: the name that messages use."""
    content: bytes
    """Read once, less any UTF-8 byte-order mark. It need not be valid UTF-8."""


class Program(NamedTuple):
    """A built harness.

    It is started with three more arguments: the path to read requests from, the path to write
    replies to, and the index of the binding to serve.
    """

    argv: tuple[str, ...]
    toolchain: str
    """The compiler or interpreter and its version, for the report."""
    environment: Mapping[str, str] = {}
    """Variables to add."""


class Runner(ABC):
    """Knows one language, and nothing of norms. One object serves a whole run, from any thread."""

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace = workspace

    @abstractmethod
    def outline(self, source: Source, context: "BuildContext") -> "Outline":
        """Every function and method that the file defines, found without running anything."""

    @abstractmethod
    def build(
        self, source: Source, bindings: Sequence["Binding"], context: "BuildContext"
    ) -> Program:
        """One program that can serve each of the bindings.

        With no binding, it is asked only to raise the BuildError of a file that is ill-formed.
        """

    def close(self) -> None:  # noqa: B027 (most runners keep nothing running)
        """End whatever was kept running between builds."""


class Adopted(NamedTuple):
    """A callable that runs in the caller's own process."""

    file: str
    name: str
    functions: Sequence["Function"]
    link: Callable[["Binding"], "Link"]
    toolchain: str
