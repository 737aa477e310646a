"""What a runner builds one port with: its options, its scratch folder and its tools."""

import os
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from normcheck.common.errors import BuildError, ToolchainError
from normcheck.config.options import Options
from normcheck.process.posix import Pipes
from normcheck.process.watched import Process, Stopped
from normcheck.toolkit.workspace import Workspace

SECRET_WORDS = ("TOKEN", "SECRET", "KEY", "PASSWORD", "CREDENTIAL")


class Finished(NamedTuple):
    status: int
    output: str
    """The start of standard output and standard error, together."""


class BuildContext:
    """One port's place in the workspace."""

    def __init__(
        self, workspace: Workspace, options: Options, meanwhile: Callable[[], object] = lambda: None
    ) -> None:
        self.workspace = workspace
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
        self.scratch = Path(tempfile.mkdtemp(dir=workspace.scratch))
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
        return self.workspace.start(argv, folder or self.folder, variables, pipes, memory)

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
