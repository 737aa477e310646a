"""Where ports are built and run: scratch folders, the cache, tools and their environment."""

import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from normcheck.errors import BuildError, ToolchainError
from normcheck.options import Options
from normcheck.posix import Child, Pipes
from normcheck.process import Process, Stopped

if TYPE_CHECKING:
    from normcheck.cache import Cache

SECRET_WORDS = ("TOKEN", "SECRET", "KEY", "PASSWORD", "CREDENTIAL")


class Workshop:
    """What all the ports of one run share. Closing it ends every process that is left."""

    def __init__(self, ports: int = 1) -> None:
        self.ports = ports
        """How many files the run has, for a runner that can share work among them."""
        # Unlike rmtree, this also removes folders that a port left without write permission.
        self._temporary = tempfile.TemporaryDirectory(
            prefix="normcheck-", ignore_cleanup_errors=True
        )
        self.scratch = Path(self._temporary.name)
        self._cache: Cache | None = None
        self._children: set[Child] = set()
        self._lock = threading.Lock()
        self._halted = False

    @property
    def cache(self) -> "Cache":
        from normcheck.cache import Cache

        with self._lock:
            self._cache = self._cache or Cache(self.scratch)
            return self._cache

    def start(
        self,
        argv: Sequence[str | None],
        folder: Path,
        environment: Mapping[str, str],
        pipes: Pipes,
        memory_mb: int,
    ) -> Process:
        with self._lock:
            if self._halted:
                raise KeyboardInterrupt
            try:
                child = Child(argv, folder, environment, pipes)
            except OSError as problem:
                cure = "Check that it is installed, and may be run."
                raise ToolchainError(f"cannot run {argv[0]}: {problem.strerror}. {cure}") from None
            self._children.add(child)
        return Process(child, memory_mb, self._children.discard)

    def halt(self) -> None:
        """Kill all that runs and start no more, so that every thread comes to an end."""
        with self._lock:
            self._halted = True
        for child in self._children.copy():
            child.kill()

    def close(self) -> None:
        self.halt()
        for child in self._children.copy():
            child.close()
        if self._cache:
            self._cache.close()
        self._temporary.cleanup()


class Finished(NamedTuple):
    status: int
    output: str
    """The start of standard output and standard error, together."""


class Bench:
    """One port's place in the workshop."""

    def __init__(
        self, workshop: Workshop, options: Options, meanwhile: Callable[[], object] = lambda: None
    ) -> None:
        self.workshop = workshop
        self.options = options
        self.folder = Path(options.folder).absolute()
        """The user's folder."""
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if name in options.env or not any(word in name.upper() for word in SECRET_WORDS)
        }
        self.meanwhile = meanwhile
        """Work of the core's own, to do once a compiler is started and before waiting for it."""
        self.may_be_target: Callable[[str, tuple[str, ...]], bool] = lambda name, scope: True
        """Of any other function, an outline need give only the name, the line and the scope."""
        self.scratch = Path(tempfile.mkdtemp(dir=workshop.scratch))
        # Huge pages spare a short-lived process most of its page faults (glibc 2.35 and later).
        self.environment.setdefault("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1")
        self.environment["TMPDIR"] = str(self.scratch)

    def close(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)

    def tool(self, names: Sequence[str], cure: str) -> str:
        """The path of the first of these programs that is installed."""
        for name in names:
            place = str(self.folder / name) if os.sep in name else name
            if path := shutil.which(place):
                return os.path.abspath(path)
        raise ToolchainError(f"cannot find {' or '.join(names)}. {cure}")

    def start(
        self,
        argv: Sequence[str | None],
        pipes: Pipes = "none",
        folder: Path | None = None,
        environment: Mapping[str, str] = {},
    ) -> Process:
        """Start a program, by default in the user's folder. `environment` adds variables."""
        variables = {**self.environment, **environment}
        memory = self.options.max_memory
        return self.workshop.start(argv, folder or self.folder, variables, pipes, memory)

    def run(
        self, argv: Sequence[str], folder: Path | None = None, environment: Mapping[str, str] = {}
    ) -> Finished:
        """Run a build tool to its end, within the limits on building."""
        with self.start(argv, "none", folder, environment) as process:
            return self.finish(process, Path(argv[0]).name)

    def finish(self, process: Process, name: str) -> Finished:
        """Wait for a build tool that was started."""
        self.meanwhile()
        try:
            return Finished(process.wait(self.options.build_seconds), process.first_prints)
        except Stopped as stop:
            raise build_stopped(name, stop) from None


def build_stopped(name: str, stop: Stopped) -> BuildError:
    option = {"memory": "--max-memory", "hang": "--build-timeout"}.get(stop.cause)
    cure = f" If the file really needs more, raise {option}." if option else ""
    return BuildError(f"{name} {stop}.{cure}")
