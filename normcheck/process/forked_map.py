"""A pool of forks of this process, which clean up when it stops and die when it is killed.

The standard library's pools do neither, and need semaphores, which some containers lack.
"""

import contextlib
import os
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NamedTuple, TypeVar

from normcheck.common.errors import NormcheckError
from normcheck.process import posix

Item = TypeVar("Item")
Result = TypeVar("Result")

_REMINDER_SECONDS = 0.5


class _Fork(NamedTuple):
    pid: int
    connection: Connection
    """It carries the index of an item to the fork, and back the result or the exception."""
    lifeline: int


@contextlib.contextmanager
def forked_map(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    name_of: Callable[[Item], str],
    count: int,
    close_fork: Callable[[], object],
) -> Iterator[Iterator[Result]]:
    forks: list[_Fork] = []
    # A fork may be stopped at any moment, so it cannot be trusted to remove its own files.
    with tempfile.TemporaryDirectory(prefix="normcheck-") as folder:

        def serve(connection: Connection) -> None:
            tempfile.tempdir = folder
            try:
                while True:
                    connection.send(_attempt(work, items[connection.recv()]))
            finally:
                signal.signal(signal.SIGTERM, signal.SIG_IGN)
                close_fork()

        try:
            for _ in range(count):
                _add_fork(forks, serve)
            yield _results(forks, list(map(name_of, items)))
        finally:
            _stop(forks)


def _add_fork(forks: list[_Fork], serve: Callable[[Connection], None]) -> None:
    ours, theirs = Pipe()
    their_lifeline, our_lifeline = os.pipe()
    # A signal that came too early would send the fork back into our caller's code.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        if (pid := os.fork()) == 0:
            try:
                ours.close()
                os.close(our_lifeline)
                _depend_on_parent(their_lifeline, blocked)
                serve(theirs)
            finally:
                os._exit(0)
        forks.append(_Fork(pid, ours, our_lifeline))
    finally:
        theirs.close()
        os.close(their_lifeline)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _depend_on_parent(lifeline: int, blocked: set[int | signal.Signals]) -> None:
    """Have this fork unwind at its parent's SIGTERM, and die at once if its parent is killed."""
    os.setpgid(0, 0)  # The terminal's Ctrl-C is for the parent alone.
    posix.kill_on_hangup(lifeline, os.getpid())
    signal.set_wakeup_fd(-1)  # Or the parent's asyncio loop would take our signals for its own.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked - {signal.SIGTERM})


def _stop(forks: Sequence[_Fork]) -> None:
    living: dict[Any, _Fork] = {fork.connection: fork for fork in forks}
    while living:
        # Python drops an exit that strikes in a finaliser, so one signal may not be enough.
        for fork in living.values():
            with contextlib.suppress(ProcessLookupError):
                os.kill(fork.pid, signal.SIGTERM)
        while living and (ready := wait(living, _REMINDER_SECONDS)):
            for fork in filter(_has_ended, map(living.__getitem__, ready)):
                del living[fork.connection]
    for fork in forks:
        with contextlib.suppress(ChildProcessError):  # Our caller may ignore SIGCHLD.
            os.waitpid(fork.pid, 0)
        fork.connection.close()
        os.close(fork.lifeline)


def _has_ended(fork: _Fork) -> bool:
    """Discard what the fork has sent, and tell whether that was the end of it."""
    with contextlib.suppress(ConnectionError):
        return not os.read(fork.connection.fileno(), posix.PIPE_BYTES)
    return True


def _attempt(work: Callable[[Item], object], item: Item) -> object:
    try:
        return work(item)
    except Exception as error:
        if not isinstance(error, NormcheckError):
            error.add_note(traceback.format_exc())  # A traceback is not pickled.
        return error


def _results(forks: Sequence[_Fork], names: Sequence[str]) -> Iterator[Any]:
    """Give each fork the next item as soon as it is free, and yield the results in order."""
    waiting = iter(range(len(names)))
    busy: dict[Any, int] = {}
    finished: dict[int, object] = {}

    def assign(connection: Connection) -> None:
        if (index := next(waiting, None)) is not None:
            busy[connection] = index
            with contextlib.suppress(ConnectionError):  # Reading from it will report its end.
                connection.send(index)

    for fork in forks:
        assign(fork.connection)
    for due in range(len(names)):
        while due not in finished:
            for connection in wait(busy):
                assert isinstance(connection, Connection)
                index = busy.pop(connection)
                finished[index] = _received(connection, names[index])
                assign(connection)
        result = finished.pop(due)
        if isinstance(result, Exception):
            raise result
        yield result


def _received(connection: Connection, name: str) -> object:
    try:
        return connection.recv()
    except (EOFError, ConnectionError):
        cure = (
            "If memory ran out, check fewer files at once, with --jobs. If not, please report this."
        )
        raise NormcheckError(f"our process that worked on {name} died. {cure}") from None
