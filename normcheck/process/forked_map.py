"""A pool of forks of this process, which clean up when it stops and die when it is killed.

The standard library's pools do neither, and need semaphores, which some containers lack.
"""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, NamedTuple, NoReturn, TypeVar

from normcheck.common.errors import NormcheckError
from normcheck.process import posix

Item = TypeVar("Item")
Result = TypeVar("Result")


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
    with contextlib.ExitStack() as ending:
        # A fork may be stopped at any moment, so it cannot be trusted to remove its own files.
        folder = ending.enter_context(tempfile.TemporaryDirectory(prefix="normcheck-"))
        ending.callback(_stop, forks)

        def serve(connection: Connection) -> None:
            tempfile.tempdir = folder
            while True:
                connection.send(_attempt(work, items[connection.recv()]))

        for _ in range(count):
            with _signals_held() as release_signals:
                forks.append(_start(serve, close_fork, release_signals))
        yield _results(forks, list(map(name_of, items)))


def _stop(forks: Sequence[_Fork]) -> None:
    for fork in forks:
        with contextlib.suppress(ProcessLookupError):
            os.kill(fork.pid, signal.SIGTERM)
    for fork in forks:
        with contextlib.suppress(ChildProcessError):  # Our caller may ignore SIGCHLD.
            os.waitpid(fork.pid, 0)
        fork.connection.close()
        os.close(fork.lifeline)


@contextlib.contextmanager
def _signals_held() -> Iterator[Callable[[], object]]:
    """A signal that came too early would send a fork back into its parent's code."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    try:
        yield lambda: signal.pthread_sigmask(signal.SIG_SETMASK, before - {signal.SIGTERM})
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start(
    serve: Callable[[Connection], None],
    close: Callable[[], object],
    release_signals: Callable[[], object],
) -> _Fork:
    ours, theirs = Pipe()
    their_lifeline, our_lifeline = os.pipe()
    if (pid := os.fork()) == 0:
        with contextlib.ExitStack() as ending:
            ending.callback(os._exit, 0)
            ending.callback(close)
            ours.close()
            os.close(our_lifeline)
            # In a group of its own, it does not get the terminal's Ctrl-C on top of our SIGTERM.
            os.setpgid(0, 0)
            posix.kill_on_hangup(their_lifeline, os.getpid())
            signal.signal(signal.SIGTERM, _leave)
            release_signals()
            serve(theirs)
    theirs.close()
    os.close(their_lifeline)
    return _Fork(pid, ours, our_lifeline)


def _leave(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one must not cut the clean-up short.
    sys.exit()


def _attempt(work: Callable[[Item], object], item: Item) -> object:
    try:
        return work(item)
    except Exception as error:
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
        cure = "If memory ran out, use fewer cores. If not, please report this."
        raise NormcheckError(f"our process that worked on {name} died. {cure}") from None
