"""Pipes, signals and locks, as POSIX systems have them."""

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator

from normcheck.common.errors import UsageError

try:
    import fcntl
except ImportError:  # On Windows, what starts no process must still work.
    AVAILABLE = False
else:
    AVAILABLE = True

UNAVAILABLE_MESSAGE = (
    "ports run only on Linux and macOS. On Windows, run normcheck in WSL (`wsl --install`)."
)

BROKEN_PIPE_STATUS = 128 + 13  # SIGPIPE, for which Windows has no name.

PIPE_BYTES = 1 << 18


def wide_pipe() -> tuple[int, int]:
    ends = os.pipe()
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # The user's allowance of pipe memory may be spent.
            fcntl.fcntl(ends[0], fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return ends


def kill_on_hangup(lifeline: int, group: int) -> None:
    """Have the kernel kill the group when our end of the pipe closes, even if we die by SIGKILL."""
    if sys.platform == "linux":
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, -group)
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


def require() -> None:
    """Raise a UsageError on Windows. Call this before any work that starts a process."""
    if not AVAILABLE:
        raise UsageError(UNAVAILABLE_MESSAGE)


def _termination_signals() -> list[signal.Signals]:
    return [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextlib.contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """On SIGTERM or SIGHUP, unwind the block so that it cleans up, and then die of the signal.

    This is for use as a library: the caller's own handlers are left alone, and outside the main
    thread, which alone may set handlers, it does nothing.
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
    """Make SIGTERM and SIGHUP unwind as Ctrl-C does. Under nohup, SIGHUP stays ignored."""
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


def lock_exclusive(descriptor: int) -> None:
    fcntl.flock(descriptor, fcntl.LOCK_EX)


def try_lock_exclusive(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
