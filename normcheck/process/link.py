"""The connection to a running port, whether that is a process or a callable in this one."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Protocol


class Link(Protocol):
    """Something that answers requests. A `Process` is one."""

    @property
    def last_prints(self) -> str: ...

    @property
    def refusals(self) -> Sequence[str]: ...

    @property
    def is_mid_frame(self) -> bool: ...

    def exchange(
        self,
        requests: Iterable[Sequence[bytes]],
        seconds: float,
        longest: int,
        *,
        first_seconds: float | None = None,
    ) -> Iterator[bytes]: ...

    def close(self) -> None: ...
