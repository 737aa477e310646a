"""What the ports of one run share: the scratch folder, the cache and the live processes."""

import os
import subprocess
import tempfile
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from normcheck.common.errors import ToolchainError
from normcheck.process.child import Child, Pipes
from normcheck.process.sandbox import Policy
from normcheck.process.watched import Process
from normcheck.toolkit.preloading import ForkServers

if TYPE_CHECKING:
    from normcheck.process.fork_server import ForkServer
    from normcheck.toolkit.cache import Cache


class Workspace:
    """What all the ports of one run share. Closing it ends every process that is left.

    The run's forks each get a copy before it is first used, and so share only the scratch folder.
    """

    def __init__(self, ports: int = 1) -> None:
        self.ports = ports
        """How many files the run has, for a runner that can share work among them."""
        # Unlike rmtree, this also removes folders that a port left without write permission.
        self._temporary = tempfile.TemporaryDirectory(
            prefix="normcheck-", ignore_cleanup_errors=True
        )
        self.scratch = Path(self._temporary.name)
        self.fork_servers = ForkServers(self.scratch, ports)
        self._cache: Cache | None = None
        self._children: set[Child] = set()
        self._lock = threading.Lock()
        self._halted = False
        self._owner = os.getpid()

    @property
    def cache(self) -> "Cache":
        from normcheck.toolkit.cache import Cache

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
        policy: Policy | None = None,
        server: "ForkServer | None" = None,
        stdin: int = subprocess.DEVNULL,
    ) -> Process:
        with self._lock:
            if self._halted:
                raise KeyboardInterrupt
            try:
                child = Child(argv, folder, environment, pipes, policy, server, stdin)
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
        self.fork_servers.close()
        if self._cache:
            self._cache.close()
        if os.getpid() == self._owner:
            self._temporary.cleanup()
