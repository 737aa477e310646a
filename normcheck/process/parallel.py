"""Does the same work for many items on several cores, and gives the results in order."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from normcheck.process.posix import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")


def _nothing() -> None:
    pass


@contextlib.contextmanager
def parallel_map(
    work: Callable[[Item], Result],
    items: Sequence[Item],
    name_of: Callable[[Item], str],
    at_once: int | None = None,
    halt_threads: Callable[[], object] = _nothing,
    close_fork: Callable[[], object] = _nothing,
    prefers_threads: bool = False,
) -> Iterator[Iterator[Result]]:
    """The work is done in forks of this process where that is safe, and otherwise in threads.

    Forks are faster, as threads take turns to run Python, but their results must be picklable. When
    the block ends, `halt_threads` must make any unfinished work return, and `close_fork` is the
    last thing that each fork does.
    """
    count = min(at_once or usable_cores(), len(items))
    if count <= 1:
        yield map(work, items)
    elif _may_fork() and not prefers_threads:
        from normcheck.process.forked_map import forked_map

        with forked_map(work, items, name_of, count, close_fork) as results:
            yield results
    else:
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(count)
        try:
            yield pool.map(work, items)
        finally:
            halt_threads()
            pool.shutdown(cancel_futures=True)


def _may_fork() -> bool:
    """A fork would wait for ever on a lock that another thread held, even a C library's thread."""
    return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
