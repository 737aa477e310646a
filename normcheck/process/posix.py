"""Child processes, signals and locks, as POSIX systems have them."""

import contextlib
import itertools
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from normcheck.common.errors import UsageError
from normcheck.process import confinement
from normcheck.process.sandbox import Policy

try:
    import fcntl
except ImportError:  # On Windows, what starts no process must still work.
    AVAILABLE = False
else:
    AVAILABLE = True

UNAVAILABLE_MESSAGE = (
    "ports run only on Linux and macOS. On Windows, run normcheck in WSL (`wsl --install`)."
)

Pipes = Literal["none", "standard", "private"]

BROKEN_PIPE_STATUS = 128 + 13  # SIGPIPE, for which Windows has no name.

_CHUNK = 1 << 18
_MARK = "NORMCHECK_PROCESS"
_serial = itertools.count()


class _Stat(NamedTuple):
    parent: int
    session: int
    resident_pages: int


class Child:
    """A process in a session of its own, with its output and its pipes, none of which block.

    With "private" pipes, their two paths take the place of each None in `argv`.
    With a policy, it is confined if the system offers that.
    """

    def __init__(
        self,
        argv: Sequence[str | None],
        folder: Path,
        environment: Mapping[str, str],
        pipes: Pipes,
        policy: Policy | None,
    ) -> None:
        backend = confinement.backend() if policy else None
        self._sandbox = backend.sandbox(policy, self._is_own) if backend and policy else None
        self._mark = f"{os.getpid()}.{next(_serial)}"
        self._ending = threading.Lock()
        self._ended = False
        self._requests, self._replies = -1, -1
        self._output, output = os.pipe()
        lifeline, self._lifeline = os.pipe()
        ends: tuple[int, ...] = ()
        if pipes != "none":
            requests, self._requests = _wide_pipe()
            self._replies, replies = _wide_pipe()
            ends = (requests, replies)
        paths = (f"/dev/fd/{end}" for end in ends)
        command = [next(paths) if word is None else word for word in argv]
        nothing = os.open(os.devnull, os.O_RDONLY)

        def start(words: Sequence[str]) -> None:
            self._process = subprocess.Popen(
                words,
                cwd=folder,
                env={**environment, _MARK: self._mark},
                stdin=ends[0] if pipes == "standard" else nothing,
                stdout=ends[1] if pipes == "standard" else output,
                stderr=output,
                pass_fds=(lifeline, *ends) if pipes == "private" else (lifeline,),
                start_new_session=True,
            )
            self.pid = self._process.pid

        self.pid = 0
        try:
            if self._sandbox:
                self._sandbox.spawn(command, start)
            else:
                start(command)
            _kill_on_hangup(lifeline, self.pid)
        except BaseException:
            self._close_pipes()
            raise
        finally:
            for end in (nothing, output, lifeline, *ends):
                os.close(end)
        self._open = {end for end in (self._output, self._replies) if end >= 0}
        if self._requests >= 0:
            os.set_blocking(self._requests, False)

    @property
    def refusals(self) -> Sequence[str]:
        return self._sandbox.refusals if self._sandbox else ()

    def transfer(self, unsent: memoryview, seconds: float) -> tuple[int, bytes, bytes]:
        """Wait until something can move. Returns the count sent, the replies and the prints."""
        poller = select.poll()
        for end in self._open:
            poller.register(end, select.POLLIN)
        if unsent:
            poller.register(self._requests, select.POLLOUT)
        if not self._open and not unsent:
            # Its pipes close a moment before it can be waited for.
            seconds = min(seconds, 0.0005)
        sent, read = 0, {}
        for end, _ in poller.poll(seconds * 1000):
            if end == self._requests:
                try:
                    sent = os.write(end, unsent)
                except BrokenPipeError:
                    sent = len(unsent)
                except BlockingIOError:
                    pass
            elif chunk := os.read(end, _CHUNK):
                read[end] = chunk
            else:
                self._open.discard(end)
        return sent, read.get(self._replies, b""), read.get(self._output, b"")

    def end_requests(self) -> None:
        if self._requests >= 0:
            os.close(self._requests)
            self._requests = -1

    def status(self) -> int | None:
        """Its exit status, negative for a signal, or None while it runs."""
        return self._process.poll()

    def kill(self) -> None:
        """End it and all that it started. Any thread may call this."""
        with self._ending:
            if self._ended:
                return
            self._ended = True
            # Its children can be traced to it only while it lives.
            _send(-self.pid, signal.SIGSTOP)
            seen = {self.pid}
            while strays := self._family().keys() - seen:
                seen |= strays
                for pid in strays:
                    _send(pid, signal.SIGKILL)
            _send(-self.pid, signal.SIGKILL)

    def close(self) -> None:
        self.kill()
        self._process.wait()
        if self._sandbox:
            self._sandbox.close()
        self._close_pipes()

    def resident_bytes(self) -> int:
        """The memory that it holds. On Linux, with that of all it started."""
        if sys.platform == "linux":
            pages = sum(stat.resident_pages for stat in self._family().values())
            return pages * os.sysconf("SC_PAGE_SIZE")
        import psutil

        with contextlib.suppress(psutil.Error):
            return psutil.Process(self.pid).memory_info().rss
        return 0

    def _family(self) -> dict[int, _Stat]:
        """The processes that are in its session or inherited its mark, and their descendants."""
        others = _processes_since(self.pid) if self.pid and sys.platform == "linux" else {}
        found = [
            pid for pid, stat in others.items() if stat.session == self.pid or self._has_mark(pid)
        ]
        family: dict[int, _Stat] = {}
        while found:
            family |= {pid: others.pop(pid) for pid in found}
            found = [pid for pid, stat in others.items() if stat.parent in family]
        return family

    def _is_own(self, pid: int) -> bool:
        """A process that has gone counts too, as a signal to it reaches nobody."""
        return not os.path.exists(f"/proc/{pid}") or self._has_mark(pid) or pid in self._family()

    def _has_mark(self, pid: int) -> bool:
        with contextlib.suppress(OSError), open(f"/proc/{pid}/environ", "rb") as variables:
            return f"{_MARK}={self._mark}\0".encode() in variables.read()
        return False

    def _close_pipes(self) -> None:
        for end in (self._output, self._lifeline, self._requests, self._replies):
            if end >= 0:
                os.close(end)
        self._output = self._lifeline = self._requests = self._replies = -1


def _processes_since(first: int) -> dict[int, _Stat]:
    """That process and those started after it, on Linux. Ids rise, and then wrap around."""
    newest = int(Path("/proc/loadavg").read_bytes().split()[-1])
    found = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if pid >= first or pid <= newest < first:
            with contextlib.suppress(OSError, IndexError):  # It may just have ended.
                # Fields 4, 6 and 24 of proc(5). Field 2 is a name in brackets, with any characters.
                fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
                found[pid] = _Stat(int(fields[1]), int(fields[3]), int(fields[21]))
    return found


def _send(pid: int, number: int) -> None:
    """A negative id is a group. macOS answers EPERM for a group of zombies."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def _wide_pipe() -> tuple[int, int]:
    ends = os.pipe()
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # The user's allowance of pipe memory may be spent.
            fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, _CHUNK)
    return ends


def _kill_on_hangup(lifeline: int, group: int) -> None:
    """Have the kernel kill the group when our end of the pipe closes, even by SIGKILL."""
    if sys.platform == "linux":
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -group)
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def require() -> None:
    """Called before any work that starts a process."""
    if not AVAILABLE:
        raise UsageError(UNAVAILABLE_MESSAGE)


def _termination_signals() -> list[signal.Signals]:
    return [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """For a library: a signal that would end the process still does, once the block has unwound.

    The caller's own handlers are left alone, and only the main thread may set any.
    """
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    numbers = _termination_signals() if is_main else []
    fatal = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    try:
        for number in fatal:
            signal.signal(number, unwind)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def exit_on_termination() -> None:
    """Unwind as on Ctrl-C, so that nothing is left behind. Under nohup, a hang-up stays ignored."""
    for number in _termination_signals():
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exited with status {status}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-status, f'signal {-status}')} ({signal.strsignal(-status)})"


def lock_shared(descriptor: int) -> None:
    fcntl.flock(descriptor, fcntl.LOCK_SH)


def try_lock_exclusive(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
