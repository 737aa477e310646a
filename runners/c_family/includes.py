"""The headers that a file names, and where to look for them."""

import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from tree_sitter import Node

from .. import syntax
from .declarations import CONTAINERS
from .dialects import Dialect

USUAL_STANDARD = "-std=gnu++17"

_STANDARD_HEADERS = frozenset((
    "assert.h", "ctype.h", "errno.h", "fcntl.h", "float.h", "immintrin.h", "inttypes.h",
    "limits.h", "math.h", "omp.h", "pthread.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h",
    "stdlib.h", "string.h", "time.h", "unistd.h", "bits/stdc++.h",
))  # fmt: skip
_SINCE_CPP20 = frozenset((
    "<span>", "<ranges>", "<concepts>", "<numbers>", "<bit>", "<compare>", "<format>",
))  # fmt: skip
_LEVELS_UP = 5
_DIRECTIVE = re.compile(rb"^[ \t]*#(?:.*\\\r?\n)*.*", re.MULTILINE)
_HEADER_NAME = re.compile(rb'"[^"\n\0]+"|<[\w./+-]+>')


def directives(parent: Node) -> Iterator[Node]:
    """The directives outside functions and classes, whether or not their condition holds."""
    for node in parent.named_children:
        is_directive = node.type.startswith("preproc_")
        if is_directive:
            yield node
        if is_directive or node.type in CONTAINERS:
            yield from directives(node)


def included(root: Node) -> list[str]:
    """The headers that the file includes, with their quotes or angle brackets."""
    lines = (node for node in directives(root) if node.type == "preproc_include")
    return [syntax.field_text(node, "path") for node in lines]


def is_standard(header: str) -> bool:
    name = header[1:-1]
    return header.startswith("<") and (name in _STANDARD_HEADERS or name.isidentifier())


def leading_standard_headers(root: Node) -> list[str]:
    """The standard headers at the very top of the file, which nothing in it can affect."""
    headers = []
    for node in root.named_children:
        header = syntax.field_text(node, "path")
        if node.type == "preproc_include" and is_standard(header):
            headers.append(header)
        elif node.type != "comment" and syntax.text(node).split() != ["#pragma", "once"]:
            break
    return headers


def project_folders(source: Path) -> Iterator[Path]:
    """The file's own folder, and those above it that may be its project's."""
    for parent in source.parents[:_LEVELS_UP]:
        if parent == parent.parent or parent.stat().st_mode & stat.S_ISVTX:
            break  # A folder that all users share, such as /tmp, is no part of the project.
        yield parent
        if (parent / ".git").exists():
            break


def nearby_folders(source: Path) -> list[Path]:
    """Where projects tend to keep their headers. These are searched after all others."""
    above = (folder / name for folder in project_folders(source) for name in ("", "include"))
    return list(dict.fromkeys((source.parent, *above)))


def search_options(source: Path, searched: Iterable[Path]) -> list[str]:
    # A folder that is named twice would lose its earlier place in the order.
    named = {folder.resolve() for folder in (source.parent, *searched)}
    nearby = (folder for folder in nearby_folders(source) if folder.resolve() not in named)
    after = (word for folder in nearby for word in ("-idirafter", str(folder)))
    return ["-iquote", str(source.parent), *after]


def sibling_places(source: Path, files: Iterable[Path], dialect: Dialect) -> list[Path]:
    """Where the sources would be that are named like the headers among these files."""
    return [
        folder / (header.stem + suffix)
        for header in sorted(files)
        if header.suffix.lower().startswith((".h", ".cuh"))
        for folder in (header.parent, source.parent, header.parent.parent / "src")
        for suffix in dialect.suffixes
    ]


def named_in(text: bytes) -> set[str]:
    """Whatever a directive names that may be a header, as `#if __has_include("local.h")` does."""
    lines = b"\n".join(_DIRECTIVE.findall(text))
    return {os.fsdecode(name[1:-1]) for name in _HEADER_NAME.findall(lines)}


def implied_standard(headers: Collection[str]) -> str:
    return USUAL_STANDARD if _SINCE_CPP20.isdisjoint(headers) else "-std=gnu++2a"
