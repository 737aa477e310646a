"""The fork servers of one process. Ports that preload the same libraries share a server."""

import contextlib
import functools
import sys
import tempfile
import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from normcheck.process import confinement
from normcheck.process.watched import Process, Stopped

if TYPE_CHECKING:
    from normcheck.process.fork_server import ForkServer

Start = Callable[["ForkServer"], Process]
Pending = Callable[[], "ForkServer | None"]
"""Waits until a server has loaded. Gives None if the port is to start afresh."""


class ForkServers:
    def __init__(self, scratch: Path, ports: int) -> None:
        self._scratch = scratch
        self._servers: dict[Hashable, Pending] = {}
        self._may_be_only_start = ports == 1
        self._lock = threading.Lock()
        self._open = contextlib.ExitStack()

    def start(self, key: Hashable, start: Start, seconds: float) -> Pending:
        """Start the server for `key` if need be, and do not wait. It has `seconds` to load."""
        if sys.platform != "linux" or not confinement.backend():
            return no_server
        with self._lock:
            if self._may_be_only_start:
                # Skip the server for a lone port's first start: it pays off only if the port fails
                # and is restarted.
                self._may_be_only_start = False
                return no_server
            if key not in self._servers:
                self._servers[key] = self._started(start, seconds)
            return self._servers[key]

    def close(self) -> None:
        self._open.close()

    def _started(self, start: Start, seconds: float) -> Pending:
        from normcheck.process.fork_server import ForkServer

        server = ForkServer(Path(tempfile.mkdtemp(dir=self._scratch)))
        self._open.callback(server.close)
        with server.stdin:
            process = start(server)
        is_ready = functools.cache(lambda: _has_loaded(process, seconds))

        def wait() -> "ForkServer | None":
            with self._lock:
                return server if is_ready() else None

        return wait


def no_server() -> None:
    return None


def _has_loaded(process: Process, seconds: float) -> bool:
    with contextlib.suppress(Stopped):
        list(process.exchange([[]], seconds, longest=0))
        # Refusals affect a verdict, so a port must start afresh and meet them itself.
        if not process.refusals:
            return True
    process.close()
    return False
