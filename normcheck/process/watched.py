"""A watched process: its limits of time and memory, its prints, and the frames it exchanges."""

import struct
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Literal, Self

from normcheck.process.byte_queue import ByteQueue
from normcheck.process.child import Child
from normcheck.process.posix import describe_exit

LENGTH = struct.Struct("<Q")
"""The prefix of each frame: the count of bytes that follow."""

_KEPT_BYTES = 32_768
_BATCH_BYTES = 131_072
_BATCH_REQUESTS = 16
_CHUNKS_PER_WRITE = 256
_READ_AHEAD_BYTES = 2**22
_REPLIES_PER_MOVE = 8
_WATCH_SECONDS = 0.05
_FIRST_WATCH_SECONDS = 0.25

# Printed text, misread as a frame's length, always exceeds this, and so is recognised.
_LONGEST_FRAME = 2**29

Cause = Literal["crash", "hang", "memory", "oversized", "protocol"]


class Stopped(Exception):
    """The process gave no answer. The message is worded to follow "it": "exited with status 1"."""

    def __init__(self, cause: Cause, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.status = status
        """After a crash, its exit status; negative for a signal."""


class Process:
    def __init__(self, child: Child, memory_mb: int, on_close: Callable[[Child], None]) -> None:
        self._child = child
        self._memory_mb = memory_mb
        self._on_close = on_close
        self._next_watch = time.monotonic() + _FIRST_WATCH_SECONDS
        self._unsent, self._received = ByteQueue(), ByteQueue()
        self._first_prints = bytearray()
        self._last_prints = bytearray()
        self._printed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._child.close()
        self._on_close(self._child)

    @property
    def first_prints(self) -> str:
        """The start of the output, where a compiler's first error is."""
        return self._first_prints.decode(errors="replace")

    @property
    def last_prints(self) -> str:
        """The end of the output, where a crash's message is."""
        return self._last_prints.decode(errors="replace")

    @property
    def refusals(self) -> Sequence[str]:
        """What its confinement has refused it so far."""
        return self._child.refusals

    @property
    def is_mid_frame(self) -> bool:
        """Whether it has sent the start of a reply, and not the rest."""
        return self._received.size > 0

    def wait(self, seconds: float) -> int:
        """Wait for the process to end by itself, within the limits, and return its exit status."""
        self._child.end_requests()
        deadline = time.monotonic() + seconds
        while (status := self._child.status()) is None:
            self._move(_WATCH_SECONDS)
            self._watch_memory()
            _watch_time(deadline, seconds)
        self._drain()
        return status

    def exchange(
        self,
        requests: Iterable[Sequence[bytes]],
        seconds: float,
        longest: int,
        meanwhile: Callable[[], object] | None = None,
        first_seconds: float | None = None,
    ) -> Iterator[bytes]:
        """Send the parts of each request as a frame, without waiting, and yield each reply.

        Each reply may have `longest` bytes, and must come within `seconds` of the one before (the
        first within `first_seconds`, if given). `meanwhile` is called once sending has begun.
        """
        waiting = iter(requests)
        owed = 0
        if meanwhile:
            owed = self._queue(waiting)
            self._move(0)
            meanwhile()
        later_seconds, seconds = seconds, first_seconds or seconds
        deadline = time.monotonic() + seconds
        while True:
            if not self._unsent.size:
                owed += self._queue(waiting)
            if not owed:
                return
            self._watch_memory()
            reply = self._take_reply(longest)
            if reply is not None:
                owed -= 1
                if owed % _REPLIES_PER_MOVE == 0 and self._received.size < _READ_AHEAD_BYTES:
                    self._move(0)  # Keep the port busy while we judge.
                yield reply
                seconds = later_seconds
                deadline = time.monotonic() + seconds
                continue
            unsent = self._unsent.size
            if not self._move(_WATCH_SECONDS):
                # A fork's status costs a message to its server, so ask only once it is quiet.
                is_busy = self._unsent.size < unsent and self._child.may_reply
                status = None if is_busy else self._child.status()
                if status is None:
                    _watch_time(deadline, seconds)
                elif not self._drain():
                    raise Stopped("crash", describe_exit(status), status)
            elif time.monotonic() > deadline + seconds:
                _watch_time(deadline, seconds)  # A reply that trickles in for ever is a hang too.

    def _queue(self, waiting: Iterator[Sequence[bytes]]) -> int:
        """Queue a few requests, so that the process can start on them. Returns how many."""
        count = 0
        for parts in waiting:
            self._unsent.add(LENGTH.pack(sum(map(len, parts))), *parts)
            count += 1
            if count == _BATCH_REQUESTS or self._unsent.size >= _BATCH_BYTES:
                break
        return count

    def _take_reply(self, longest: int) -> bytes | None:
        if self._received.size < LENGTH.size:
            return None
        (length,) = LENGTH.unpack(self._received.first_bytes(LENGTH.size))
        if length > max(longest, _LONGEST_FRAME):
            raise Stopped("protocol", "sent something that is not a frame")
        if length > longest:
            raise Stopped("oversized", f"gave about {length // 8:,} values, which is far too many")
        end = LENGTH.size + length
        if self._received.size < end:
            return None
        self._received.drop(LENGTH.size)
        reply = self._received.first_bytes(length)
        self._received.drop(length)
        return reply

    def _move(self, seconds: float) -> bool:
        """Send and receive what can be. Returns whether part of a reply came."""
        unsent = self._unsent.first_chunks(_CHUNKS_PER_WRITE)
        sent, replies, prints = self._child.transfer(unsent, seconds)
        self._unsent.drop(sent)
        self._received.add(replies)
        self._printed = bool(prints)
        if prints:
            self._first_prints += prints[: _KEPT_BYTES - len(self._first_prints)]
            self._last_prints += prints
            del self._last_prints[:-_KEPT_BYTES]
        return bool(replies)

    def _drain(self) -> bool:
        """Read what a dead process left in its pipes. Returns whether part of a reply came."""
        self._child.kill()
        self._unsent = ByteQueue()
        for _ in range(8):
            if self._move(0):
                return True
            if not self._printed:
                break
        return False

    def _watch_memory(self) -> None:
        # Sample the memory: an address-space limit would stop the JVM, V8 and sanitizers starting.
        if time.monotonic() > self._next_watch:
            if self._child.resident_bytes() > self._memory_mb << 20:
                raise Stopped("memory", f"went past the memory limit of {self._memory_mb:,} MB")
            self._next_watch = time.monotonic() + _WATCH_SECONDS


def _watch_time(deadline: float, seconds: float) -> None:
    if time.monotonic() > deadline:
        raise Stopped("hang", f"did not finish within the time limit of {seconds:g} s")
