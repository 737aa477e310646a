"""A port that is ready to run, however it came: from a file, as a command, or as a callable."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from normcheck.common.errors import LoadError
from normcheck.config.options import Options
from normcheck.process.link import Link
from normcheck.toolkit.binding import Binding
from normcheck.toolkit.runner import BindingTest, Caveat, never

PROTOCOL_VERSION = 1
_LONGEST_GREETING = 2**16


def _nothing() -> None:
    return None


class Port(NamedTuple):
    bindings: Sequence[Binding]
    launch: Callable[[int], Link]
    """Starts the port afresh, to serve the binding with the given index."""
    options: Options
    toolchain: str = ""
    isolated: bool = True
    """Whether each launch really starts with no memory of earlier calls."""
    caveats: tuple[Caveat, ...] = ()
    """The caveats about how the port was built."""
    starts_threads: bool = False
    with_race_detector: Callable[[], "Port | None"] = _nothing
    """Rebuilds the port with a race detector. Returns None if there is none."""
    detects_races: bool = False
    source: bytes = b""
    """The source of the port's file and of those it includes, which suggests cases to add."""
    compiles_for_each_shape: BindingTest = never
    reachable: bytes | None = None
    """The part of `source` that the bindings can reach, if the runner can tell that."""
    expect_restarts: Callable[[], object] = _nothing
    """Begins any slow work that will make later launches quick."""

    @property
    def own_source(self) -> bytes:
        return self.reachable or self.source


class Greeting(NamedTuple):
    words: list[str]
    """The words that follow the protocol's version on the first line."""
    passed_over: list[str]
    """The further lines: what a built-in harness left out as it loaded the port, and why."""
    offered: list[str]
    """The further ops that an adapter lists, on lines that start with `also`."""

    @property
    def emulated(self) -> str | None:
        return self.words[-1] if self.words[:1] == ["emulated"] else None


def greet(link: Link, op: str, options: Options) -> Greeting:
    """Wait until the port is loaded."""
    greeting = f"normcheck {PROTOCOL_VERSION}"
    (reply,) = link.exchange(
        [[f"{greeting} {op}".encode()]], options.build_seconds, _LONGEST_GREETING
    )
    text = reply.decode(errors="replace")
    if text.startswith("error "):
        raise LoadError(text.removeprefix("error "))
    if text.split()[:2] != greeting.split():
        shown = repr(text[:60]) if text[:60].isprintable() and text.isascii() else "no text"
        cure = "See docs/protocol.md."
        raise LoadError(f"it greeted with {shown}, where {greeting!r} was due. {cure}")
    first, *others = text.strip().splitlines()
    offers = [line for line in others if line.startswith("also ")]
    offered = [op for line in offers for op in line.split()[1:]]
    return Greeting(first.split()[2:], [line for line in others if line not in offers], offered)
