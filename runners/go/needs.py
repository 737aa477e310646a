"""Copies of a package's files with only what some functions need, so that no other code runs."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from ..pruning import Item, blanked, is_needed, needed_names
from ..syntax import text
from .names import PREDECLARED
from .package import Declaration, File, Package, import_name, import_path

_SHADOWABLE = frozenset({"min", "max", "clear"})
"""Packages have their own, as these came with Go 1.21."""
_UNNAMED_CALLS = "Error String Unwrap Len Less Swap Push Pop Read Write Lock Unlock"
_IMPLICIT = tuple(f".{name}" for name in _UNNAMED_CALLS.split())
"""The methods that the standard library calls through its interfaces."""


class Copy(NamedTuple):
    path: Path
    content: bytes
    imports: tuple[str, ...]


def needed_copies(
    package: Package, roots: Collection[str], is_built: Callable[[File], bool]
) -> list[Copy]:
    """Of the port's file, and of the siblings that it needs."""
    files = [package.port]
    while True:
        kept = _needed(files, {*roots, *_IMPLICIT})
        siblings = (one for one in package.siblings(_open(files, kept)) if one not in files)
        count = len(files)
        for sibling in filter(is_built, siblings):
            if all(sibling.keys.isdisjoint(file.keys) for file in files):
                files.append(sibling)
        if len(files) == count:
            defined = {key for file in files for key in file.keys}
            used = (file for file in files if not kept.isdisjoint(file.declarations))
            return [_copy(file, kept, defined) for file in used]


def _needed(files: list[File], roots: set[str]) -> set[Declaration]:
    declarations = [one for file in files for one in file.declarations]
    items = {one: _item(one, declarations) for one in declarations if one.names != ("_",)}
    names = needed_names(items.values(), roots)
    return {one for one, item in items.items() if is_needed(item, names)}


def _item(declaration: Declaration, everything: list[Declaration]) -> Item:
    """An `init` is needed only for the variables that it sets, itself or through what it calls."""
    defines = set(declaration.names)
    if declaration.names == ("init",):
        functions = [one for one in everything if one.node.type == "function_declaration"]
        calls = [
            Item(0, 0, frozenset(one.keys), one.usage.mentions()) for one in functions if one.keys
        ]
        called = needed_names(calls, declaration.usage.mentions())
        changers = (declaration, *(one for one in functions if one.keys & called))
        variables = {name for one in everything if one.node.type == "var_spec" for name in one.keys}
        defines = {"(init)", *(name for one in changers for name in one.usage.changes & variables)}
    mentions = declaration.usage.mentions()
    return Item(*declaration.node.byte_range, frozenset(defines), mentions, declaration.receiver)


def _open(files: list[File], kept: set[Declaration]) -> set[str]:
    """What a sibling may add to: undefined names, types by a method, and variables by an init."""
    known = {key for file in files for key in file.keys} | (PREDECLARED - _SHADOWABLE)
    names: set[str] = set()
    for file in files:
        imported = set(map(import_name, file.imports))
        for one in kept.intersection(file.declarations):
            names |= {name for name in one.usage.mentions() if name[0] != "."} - known - imported
            names |= one.keys if one.node.type in ("type_spec", "var_spec") else set()
    return names - {"init"}


def _copy(file: File, kept: set[Declaration], defined: set[str]) -> Copy:
    used = {name for one in kept.intersection(file.declarations) for name in one.usage.mentions()}
    if any(name[0].isupper() for name in used - defined):
        used.add(".")  # It may come from `import . "math"`.
    imports = [spec for spec in file.imports if import_name(spec) in used - {"_"}]
    dropped = [one.node for one in file.declarations if one not in kept]
    dropped += (spec for spec in file.imports if spec not in imports)
    content = blanked(file.content, (span for node in dropped for span in _spans(node)))
    return Copy(file.path, as_main(file, content), tuple(map(import_path, imports)))


def _spans(node: Node) -> Iterator[tuple[int, int]]:
    """With its keyword, unless it is one of a group; its semicolon; and its //go: directives."""
    parent = node.parent
    if parent and parent.type.endswith("_declaration") and parent.children[-1] == node:
        node = parent
    yield node.byte_range
    if (after := node.next_sibling) and after.type == ";":
        yield after.byte_range
    comment = node.prev_named_sibling
    while comment and comment.type == "comment":
        if text(comment).startswith(("//go:", "//export")):
            yield comment.byte_range
        comment = comment.prev_named_sibling


def as_main(file: File, content: bytes) -> bytes:
    """In package main, under its own path and lines, and free of its build constraints."""
    if file.package:
        start, end = file.package.byte_range
        content = blanked(content[:start], _comments(file.root, start)) + b"main" + content[end:]
    place = bytes(file.path).decode(errors="replace").replace("\n", " ")
    return f"//line {place}:1:1\n".encode() + content


def _comments(root: Node, end: int) -> Iterator[tuple[int, int]]:
    leading = (node for node in root.children if node.end_byte <= end)
    return (node.byte_range for node in leading if node.type == "comment")
