"""A harness that starts while its port still compiles, as a JVM is slow to start."""

from collections.abc import Sequence

from normcheck.process.watched import Process


class HeadStart:
    """Holds at most one process, until a port is launched with the very same command."""

    def __init__(self) -> None:
        self._argv: Sequence[str | None] = ()
        self._process: Process | None = None

    def hold(self, argv: Sequence[str | None], process: Process) -> None:
        self.close()
        self._argv, self._process = argv, process

    def take(self, argv: Sequence[str | None]) -> Process | None:
        if argv != self._argv:
            return None
        process, self._process = self._process, None
        return process

    def close(self) -> None:
        if process := self.take(self._argv):
            process.close()
