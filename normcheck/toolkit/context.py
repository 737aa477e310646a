"""What a runner builds one port with: its options, its scratch folder and its tools."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from normcheck.common.errors import BuildError, ToolchainError
from normcheck.config import secrets
from normcheck.config.options import Options
from normcheck.process import confinement
from normcheck.process.child import Pipes
from normcheck.process.sandbox import Policy
from normcheck.process.watched import Process, Stopped
from normcheck.toolkit.head_start import HeadStart
from normcheck.toolkit.preloading import Pending, no_server
from normcheck.toolkit.workspace import Workspace

if TYPE_CHECKING:
    from normcheck.process.fork_server import ForkServer


class Finished(NamedTuple):
    status: int
    output: str
    """The start of standard output and standard error, together."""


def _nothing() -> None:
    pass


class BuildContext(NamedTuple):
    workspace: Workspace
    options: Options
    scratch: Path
    """The only folder that the port may write. It is removed when the check ends."""
    environment: Mapping[str, str]
    head_start: HeadStart
    idle_work: Callable[[], object] = _nothing
    """Called between starting a compiler and waiting for it, so that the core works meanwhile."""

    @property
    def folder(self) -> Path:
        """The user's folder."""
        return Path(self.options.folder).absolute()

    @property
    def may_run_startup_code(self) -> bool:
        """Whether a file's top-level statements and initialisers may run.

        True if ports are confined, or the user gave --no-sandbox. Otherwise such code could destroy
        something, so only definitions, imports and plain constants may run.
        """
        return self.options.no_sandbox or confinement.backend() is not None

    def with_first_flags(self, flags: Sequence[str]) -> "BuildContext":
        """This context with further flags. They come first, so that the user's own win."""
        return self._replace(options=self.options._replace(flags=(*flags, *self.options.flags)))

    def for_short_steps(self) -> "BuildContext":
        """This context without `idle_work`, for a quick tool whose successor it would delay."""
        return self._replace(idle_work=_nothing)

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
        caches: Iterable[Path] = (),
    ) -> Process:
        """Start a build tool, by default in the user's folder. `environment` adds variables.

        It may write the run's scratch folders, our cache, and any `caches` of its own.
        """
        policy = Policy((self.workspace.scratch, self.workspace.cache.root, *caches))
        return self._start(argv, pipes, folder or self.folder, environment, policy)

    def run(
        self,
        argv: Sequence[str],
        folder: Path | None = None,
        environment: Mapping[str, str] = {},
        caches: Iterable[Path] = (),
    ) -> Finished:
        """Run a build tool to its end, within the limits on building."""
        with self.start(argv, "none", folder, environment, caches) as process:
            return self.finish(process, Path(argv[0]).name)

    def finish(self, process: Process, name: str) -> Finished:
        """Wait for a build tool that was started."""
        self.idle_work()
        try:
            return Finished(process.wait(self.options.build_seconds), process.first_prints)
        except Stopped as stop:
            raise build_stopped(name, stop) from None

    def start_port(
        self,
        argv: Sequence[str | None],
        environment: Mapping[str, str],
        preloader: tuple[str, ...] = (),
    ) -> Process:
        """Start a harness, with private pipes. See `Program.preloader`."""
        if started := self.head_start.take(argv):
            return started
        policy = Policy((self.scratch,), notes_refusals=True)
        folder = self._working_folder()
        if server := self.preload(preloader, environment)():
            memory_mb = self.options.max_memory
            return self.workspace.start(argv, folder, {}, "private", memory_mb, policy, server)
        return self._start(argv, "private", folder, environment, policy)

    def start_port_early(self, argv: Sequence[str | None], environment: Mapping[str, str]) -> None:
        """Start what `start_port` is likely to be asked for. It must wait to be greeted."""
        self.head_start.hold(argv, self.start_port(argv, environment))

    def preload(self, argv: tuple[str, ...], environment: Mapping[str, str]) -> Pending:
        """Have the shared fork server for this command start to load, if there is to be one.

        The server gets the port's environment, but a scratch folder of its own.
        """
        if self.options.no_sandbox or not argv:
            return no_server
        variables = {**self.environment, **environment}
        memory_mb, seconds = self.options.max_memory, self.options.build_seconds

        def moved_to(scratch: str) -> dict[str, str]:
            return {
                name: text.replace(str(self.scratch), scratch) for name, text in variables.items()
            }

        def start(server: "ForkServer") -> Process:
            (scratch,) = server.policy.writable
            folder = self._replace(scratch=scratch)._working_folder()
            command = ([*argv, None, None], folder, moved_to(str(scratch)))
            stdin = server.stdin.fileno()
            return self.workspace.start(*command, "private", memory_mb, server.policy, stdin=stdin)

        key = (argv, self.folder, memory_mb, seconds, *moved_to("").items())
        return self.workspace.fork_servers.start(key, start, seconds)

    def _working_folder(self) -> Path:
        """The port's working folder: links to the user's files, so that relative paths work.

        Without confinement it stays empty, as a write through a link would change the user's file.
        """
        working = self.scratch / "working"
        # It is made once, and a folder that cannot be listed has nothing to link to.
        with contextlib.suppress(OSError):
            working.mkdir()
            for entry in self.folder.iterdir() if self.may_run_startup_code else ():
                (working / entry.name).symlink_to(entry)
        return working

    def start_adapter(self, argv: Sequence[str]) -> Process:
        """Start the user's own --command, unconfined: it may need a network or a build folder."""
        return self._start(argv, "standard", self.folder, {}, None)

    def _start(
        self,
        argv: Sequence[str | None],
        pipes: Pipes,
        folder: Path,
        environment: Mapping[str, str],
        policy: Policy | None,
    ) -> Process:
        variables = {**self.environment, **environment}
        policy = None if self.options.no_sandbox else policy
        return self.workspace.start(argv, folder, variables, pipes, self.options.max_memory, policy)


@contextlib.contextmanager
def build_context(workspace: Workspace, options: Options) -> Iterator[BuildContext]:
    scratch = Path(tempfile.mkdtemp(dir=workspace.scratch))
    environment = {
        # Huge pages spare a short-lived process most of its page faults (glibc 2.35 and later).
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
        **secrets.passed_on(options),
        "TMPDIR": str(scratch),
    }
    try:
        with contextlib.closing(HeadStart()) as head_start:
            yield BuildContext(workspace, options, scratch, environment, head_start)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def build_stopped(name: str, stop: Stopped) -> BuildError:
    option = {"memory": "--max-memory", "hang": "--build-timeout"}.get(stop.cause)
    cure = f" If the file really needs more, raise {option}." if option else ""
    return BuildError(f"{name} {stop}.{cure}")
