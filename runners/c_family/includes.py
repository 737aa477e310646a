"""The headers that a file names, where to look for them, and what they ask of the compiler."""

import platform
import stat
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from tree_sitter import Node

from .. import syntax
from .dialects import CPP, Dialect

_STANDARD_HEADERS = frozenset((
    "assert.h", "ctype.h", "errno.h", "fcntl.h", "float.h", "immintrin.h", "inttypes.h",
    "limits.h", "math.h", "omp.h", "pthread.h", "stdbool.h", "stddef.h", "stdint.h", "stdio.h",
    "stdlib.h", "string.h", "time.h", "unistd.h", "bits/stdc++.h",
))  # fmt: skip
_SINCE_CPP20 = frozenset((
    "<span>", "<ranges>", "<concepts>", "<numbers>", "<bit>", "<compare>", "<format>",
))  # fmt: skip
_CONTAINERS = ("namespace_definition", "linkage_specification", "declaration_list", "ERROR")
_LEVELS_UP = 5


def directives(parent: Node) -> Iterator[Node]:
    """Those outside functions and classes, whether or not their condition holds."""
    for node in parent.named_children:
        is_directive = node.type.startswith("preproc_")
        if is_directive:
            yield node
        if is_directive or node.type in _CONTAINERS:
            yield from directives(node)


def included(root: Node) -> list[str]:
    """With their quotes or angle brackets."""
    lines = (node for node in directives(root) if node.type == "preproc_include")
    return [syntax.field_text(node, "path") for node in lines]


def is_standard(header: str) -> bool:
    name = header[1:-1]
    return header.startswith("<") and (name in _STANDARD_HEADERS or name.isidentifier())


def leading_standard_headers(root: Node) -> list[str]:
    """Those that nothing in the file can have an effect on."""
    headers = []
    for node in root.named_children:
        header = syntax.field_text(node, "path")
        if node.type == "preproc_include" and is_standard(header):
            headers.append(header)
        elif node.type != "comment" and syntax.text(node).split() != ["#pragma", "once"]:
            break
    return headers


def nearby_folders(source: Path) -> list[Path]:
    """Where projects tend to keep their headers. These are searched after all others."""
    folders = [source.parent]
    for parent in source.parents[:_LEVELS_UP]:
        if parent == parent.parent or parent.stat().st_mode & stat.S_ISVTX:
            break  # A folder that all users share, such as /tmp, is no part of the project.
        folders += (parent, parent / "include")
        if (parent / ".git").exists():
            break
    return list(dict.fromkeys(folders))


def search_options(source: Path, searched: Iterable[Path]) -> list[str]:
    # A folder that is named twice would lose its earlier place in the order.
    named = {folder.resolve() for folder in (source.parent, *searched)}
    nearby = (folder for folder in nearby_folders(source) if folder.resolve() not in named)
    after = (word for folder in nearby for word in ("-idirafter", str(folder)))
    return ["-iquote", str(source.parent), *after]


def places(headers: Iterable[str], folders: Collection[Path]) -> list[Path]:
    """Every path at which a new file could take the place of one of these headers."""
    return [folder / header[1:-1] for header in set(headers) for folder in folders]


def implied_options(dialect: Dialect, headers: Collection[str]) -> list[str]:
    options = []
    if dialect is CPP:
        options.append("-std=gnu++17" if _SINCE_CPP20.isdisjoint(headers) else "-std=gnu++2a")
    has_intrinsics = any(header[:-1].endswith("intrin.h") for header in headers)
    if has_intrinsics and platform.machine().lower() in ("x86_64", "amd64"):
        options.append("-march=native")
    return options
