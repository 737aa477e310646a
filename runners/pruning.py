"""Takes what a function does not need out of a copy of its file, and keeps the line numbers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


class Item(NamedTuple):
    """A declaration or an import. Items may nest, as methods do in a class."""

    start: int
    end: int
    """Its range of bytes."""
    defines: frozenset[str]
    """Any one of these makes it needed. With none, it is needed whenever `within` is."""
    mentions: Iterable[str] = ()
    """Read only if the item is needed, so a generator spares the walk over all the others."""
    within: str = ""
    """A name that must be needed as well: for a method, that of its type."""


def needed_names(items: Iterable[Item], roots: Iterable[str]) -> set[str]:
    """The roots, and every name that a needed item mentions."""
    concerned: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        for name in {*item.defines, item.within}:
            concerned[name].append(item)
    names: set[str] = set()
    waiting = {"", *roots}
    while waiting:
        names.add(name := waiting.pop())
        for item in concerned[name]:
            if is_needed(item, names):
                waiting |= set(item.mentions) - names
    return names


def is_needed(item: Item, names: set[str]) -> bool:
    wanted = not item.defines or not item.defines.isdisjoint(names)
    return wanted and (not item.within or item.within in names)


def blanked(content: bytes, ranges: Iterable[tuple[int, int]]) -> bytes:
    """With spaces in these ranges, so that all else stays at its line and column."""
    copy = bytearray(content)
    for start, end in ranges:
        copy[start:end] = content[start:end].translate(_BLANKS)
    return bytes(copy)


def keep_needed(content: bytes, items: Sequence[Item], names: set[str]) -> bytes:
    """For one of several files, whose items gave `names` together."""
    return blanked(content, (item[:2] for item in items if not is_needed(item, names)))


def pruned(content: bytes, items: Sequence[Item], roots: Iterable[str]) -> bytes:
    return keep_needed(content, items, needed_names(items, roots))
