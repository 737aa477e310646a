"""Bytes on their way to or from a pipe."""

import itertools
from collections import deque


class ByteQueue:
    """Keeps each chunk as it came: to grow one buffer would copy a large array several times."""

    def __init__(self) -> None:
        self._chunks: deque[bytes | memoryview] = deque()
        self.size = 0

    def add(self, *chunks: bytes) -> None:
        self._chunks.extend(filter(None, chunks))
        self.size += sum(map(len, chunks))

    def first_chunks(self, count: int) -> list[bytes | memoryview]:
        return list(itertools.islice(self._chunks, count))

    def first_bytes(self, count: int) -> bytes:
        parts = []
        for chunk in self._chunks:
            parts.append(chunk[:count])
            count -= len(chunk)
            if count <= 0:
                break
        return b"".join(parts)

    def drop(self, count: int) -> None:
        self.size -= count
        while count > 0:
            chunk = self._chunks.popleft()
            if len(chunk) > count:
                self._chunks.appendleft(memoryview(chunk)[count:])
            count -= len(chunk)
