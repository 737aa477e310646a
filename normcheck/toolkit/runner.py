"""The interface that each folder of `runners/` implements.

The folder's `__init__.py` holds `LANGUAGE`, and imports nothing else, as every run reads them
all. Its `runner.py` holds `RUNNER`, a subclass of `Runner`. Its `starter.jinja` is what
`normcheck init` writes, its `wrapper.jinja` what `normcheck wrap` writes, and its `literal.jinja`
what `normcheck show` prints.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple

from normcheck.toolkit.signature import C, F, T

if TYPE_CHECKING:
    from normcheck.config.options import Options
    from normcheck.process.link import Link
    from normcheck.toolkit.binding import Binding
    from normcheck.toolkit.context import BuildContext
    from normcheck.toolkit.signature import Function, Outline
    from normcheck.toolkit.workspace import Workspace

BINARY_SUFFIXES = (".so", ".dylib", ".a", ".o")
"""The suffixes of libraries and object files, which are already built."""
RACE_STATUS = 66
"""The exit status with which ThreadSanitizer and Go's race detector report a race."""


class Language(NamedTuple):
    name: str
    """Also the name of the language's folder in `runners/`."""
    title: str
    suffixes: tuple[str, ...]
    """The suffixes of source files, the usual one first."""
    example: str
    """The file in `examples/` that `normcheck doctor` checks."""
    aliases: tuple[str, ...] = ()
    packed_suffixes: tuple[str, ...] = ()
    """The suffixes of files that are not plain source, such as notebooks. See `Runner.unpack`."""
    embedded: tuple[tuple[str, bytes], ...] = ()
    """(suffix, pattern) for files that hold this language in strings, as a .py may hold CUDA."""
    preloads: bool = False
    """Whether its ports share large libraries. See `Program.preloader`."""


class Source(NamedTuple):
    path: Path
    """Absolute."""
    name: str
    """The path as the user gave it, which messages use."""
    content: bytes
    """The file's bytes, without any UTF-8 byte-order mark. They need not be valid UTF-8."""


NameFilter = Callable[[str, tuple[str, ...]], bool]
"""Whether a function of this name and scope may be checked."""


class Caveat(NamedTuple):
    """Something that a verdict rests on, and that the user did not ask for. It is printed."""

    text: str
    """A phrase, such as "built with -fopenmp"."""
    is_guess: bool = False
    """Whether the program may differ from the user's, as it does when part of it is left out.

    A port then fails only on evidence that the guess did no harm.
    """
    mimics: tuple[str, ...] = ()
    """The kinds of fault that a right port would show if the guess were wrong."""


class Configuration(NamedTuple):
    """One of the ways in which users build a file. Each gets a verdict of its own."""

    flags: tuple[str, ...] = ()
    """Compiler flags, which go before the user's own."""
    caveats: tuple[Caveat, ...] = ()


BindingTest = Callable[["Binding"], bool]


def never(binding: "Binding") -> bool:
    return False


class Program(NamedTuple):
    """A built harness.

    It is started with three more arguments: the path to read requests from, the path to write
    replies to, and the index of the binding to serve.
    """

    argv: tuple[str, ...]
    toolchain: str
    """The compiler or interpreter and its version, for the report."""
    environment: Mapping[str, str] = {}
    """Environment variables to add when the harness is started."""
    caveats: tuple[Caveat, ...] = ()
    starts_threads: bool = False
    """Whether the port may work in several threads. Its large cases are then repeated."""
    detects_races: bool = False
    """Whether the program prints a report at the first data race, and exits with RACE_STATUS."""
    compiles_for_each_shape: BindingTest = never
    """Tells whether a function is recompiled for each input shape.

    If so, it is given few shapes.
    """
    preloader: tuple[str, ...] = ()
    """The command of a fork server, which loads large libraries once and forks for each start.

    Ports with the same command and environment share it. See process/fork_server.py.
    """
    reachable: bytes | None = None
    """The file without the code that no binding can reach, if the runner can tell that."""

    def command(self, index: int) -> list[str | None]:
        """The command that serves a binding. Each None stands for the path of a pipe."""
        return [*self.argv, None, None, str(index)]


class Runner(ABC, Generic[T, C, F]):
    """Knows one language, and nothing of norms. One object serves a whole run, from any thread."""

    def __init__(self, workspace: "Workspace") -> None:
        self.workspace = workspace

    @staticmethod
    def unpack(path: Path, options: "Options") -> bytes:
        """The source text of a file with one of the `packed_suffixes`, or that is `embedded`."""
        raise NotImplementedError

    def may_define(self, source: Source, mentions_an_op: Callable[[bytes], bool]) -> bool:
        """False if the file only calls or declares ops, so that a search can pass it over.

        It pays to answer this only if an outline is costly.
        """
        return True

    def survey(
        self, source: Source, context: "BuildContext", mentions_an_op: Callable[[bytes], bool]
    ) -> Configuration | None:
        """A configuration, quick to find, in which each function that mentions an op can be seen.

        If it shows no port, a search reads the file no further. It pays to answer this only if
        `configurations` is costly.
        """
        return None

    def configurations(self, source: Source, context: "BuildContext") -> Sequence[Configuration]:
        """The ways to build the file: several if it has, say, a branch for AVX2 and a fallback."""
        return [Configuration()]

    @abstractmethod
    def outline(
        self, source: Source, context: "BuildContext", wanted: NameFilter
    ) -> "Outline[T, C, F]":
        """Every function and method that the file defines, found without running anything.

        For a function that is not `wanted`, the name, the line and the scope are enough.
        """

    @abstractmethod
    def build(
        self, source: Source, bindings: Sequence["Binding[T, C, F]"], context: "BuildContext"
    ) -> Program:
        """Build one program that can serve each of the bindings.

        With no bindings, the caller wants only the BuildError, if the file does not compile.
        """

    def build_with_race_detector(
        self, source: Source, bindings: Sequence["Binding[T, C, F]"], context: "BuildContext"
    ) -> Program | None:
        """Rebuild a threaded port so that data races show. None if there is no reliable way.

        Unless the program `detects_races`, a race shows only as results that vary between calls.
        """
        return None

    def close(self) -> None:
        """End whatever was kept running between builds."""


class Adopted(NamedTuple):
    """A callable that runs in the caller's own process."""

    file: str
    name: str
    functions: Sequence["Function"]
    link: Callable[["Binding"], "Link"]
    toolchain: str
    compiles_for_each_shape: BindingTest = never
