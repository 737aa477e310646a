"""A file as the compiler sees it: its macros expanded, and with the project's own headers.

The real preprocessor does that, but only for a file that needs it.
"""

import functools
import json
import os
import re
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Node

from normcheck.toolkit.runner import Source

from . import includes
from .dialects import C
from .toolchain import Toolchain, rule_options

# Deep enough for a stand-in for "../../../config.h" to stay inside its cache entry.
_STAND_INS = Path("absent", *"1234")
_PREPROCESSOR_FLAGS = ("-D", "-U", "-include", "-imacros", "@")
_LINE_MARKER = re.compile(rb'\n# (\d+) "(.*)"(.*)')


class Unit(NamedTuple):
    written: Node
    """The tree of the file as it is written."""
    parse: Callable[[], Node]
    """Gives `root`. The search for missing headers makes units that it never needs to parse."""
    lines: list[int] | None = None
    """For each line of `root`, its line in the file, or 0 in a header. None if they are alike."""
    files: tuple[Path, ...] = ()
    """The headers that were read, less the system's."""
    missing: tuple[str, ...] = ()
    """The headers that are nowhere to be found."""
    stand_ins: Path | None = None
    """A folder with an empty file for each of those."""

    @property
    def root(self) -> Node:
        """The tree of the file after preprocessing."""
        return self.parse()

    def line_of(self, node: Node) -> int:
        row = node.start_point[0]
        return row + 1 if self.lines is None else self.lines[row]

    @property
    def headers(self) -> list[str]:
        return list(dict.fromkeys(includes.included(self.written) + includes.included(self.root)))

    def own_headers(self) -> list[Path]:
        """The headers that are included in quotes, as a library's seldom are."""
        quoted = {Path(name[1:-1]).name for name in self.headers if name.startswith('"')}
        return [path for path in self.files if path.name in quoted]

    def nearby_folders_used(self, source: Source, toolchain: Toolchain) -> list[Path]:
        """The nearby folders that supplied a header, although the flags do not name them."""
        named = (source.path.parent, *toolchain.include_folders)
        names = [header[1:-1] for header in includes.included(self.written)] if self.files else []
        afar = [name for name in names if not any(os.path.exists(home / name) for home in named)]
        nearby = includes.nearby_folders(source.path)
        return [folder for folder in nearby if any(folder / name in self.files for name in afar)]

    def header_places(
        self, source: Source, toolchain: Toolchain, read: Collection[Path]
    ) -> set[Path]:
        """Every path at which a new file could be included, or take the place of one that was."""
        files = [path for path in read if not toolchain.is_system_file(path) and path.is_file()]
        texts = (source.content, *(path.read_bytes() for path in files))
        names = set().union(*map(includes.named_in, texts))
        folders = {*toolchain.include_folders, *includes.nearby_folders(source.path)}
        folders.update(path.parent for path in files)
        return {folder / name for name in names for folder in folders} | toolchain.shadows(read)


def read_unit(source: Source, toolchain: Toolchain) -> Unit:
    written = toolchain.dialect.parse(source.content)
    unit = Unit(written, lambda: written)
    if _is_plain(source, written, toolchain):
        return unit
    key: list[str | bytes] = ["unit", *toolchain.configuration, str(source.path), source.content]
    try:
        folder = toolchain.cache.entry(
            key, lambda entry: _preprocess(source, unit, toolchain, entry)
        )
    except _Refused:
        return unit  # The build will say what is wrong.
    return _stored(folder, written, toolchain)


class _Refused(Exception):
    pass


def _is_plain(source: Source, written: Node, toolchain: Toolchain) -> bool:
    """Whether its only directives are pragmas, and includes of standard headers that exist."""
    headers = includes.included(written)
    marks = source.content.count(b"#") - source.content.count(b"#pragma")
    return (
        marks == len(headers)
        and not any(word.startswith(_PREPROCESSOR_FLAGS) for word in toolchain.flags.compiling)
        and len(toolchain.command) == 1
        and all(
            includes.is_standard(header)
            and any((folder / header[1:-1]).exists() for folder in toolchain.system_folders)
            for header in headers
        )
    )


def _stored(folder: Path, written: Node, toolchain: Toolchain) -> Unit:
    notes = json.loads((folder / "notes.json").read_bytes())
    text = (folder / "text").read_bytes()
    parse = functools.cache(lambda: toolchain.dialect.parse(text))
    files, missing = tuple(map(Path, notes["files"])), tuple(notes["missing"])
    return Unit(written, parse, notes["lines"], files, missing, folder / _STAND_INS)


def _preprocess(source: Source, unit: Unit, toolchain: Toolchain, folder: Path) -> Iterable[Path]:
    scratch = toolchain.context.scratch
    copy, rule, output = (scratch / f"normcheck-unit.{suffix}" for suffix in ("in", "d", "i"))
    copy.write_bytes(source.content)
    standard = [includes.implied_standard(unit.headers)] if toolchain.dialect is not C else []
    words = [
        *("-w", "-O2", *standard, *toolchain.reading_options),
        *toolchain.flags.compiling,
        *includes.search_options(source.path, toolchain.include_folders),
        *("-idirafter", str(folder / _STAND_INS), "-x", toolchain.dialect.name, str(copy)),
    ]
    expand = [*words, "-E", "-dI", *rule_options(rule), "-o", str(output)]
    missing = []
    if toolchain.ask(*expand).status:
        missing = _make_stand_ins(words, toolchain, folder)
        if not missing or toolchain.ask(*expand).status:
            raise _Refused
    text, lines = _without_system_headers(output.read_bytes(), toolchain)
    read = [path for path in toolchain.files_read(rule) if not path.is_relative_to(folder)]
    files = [str(path) for path in read if not toolchain.is_system_file(path)]
    (folder / "text").write_bytes(text)
    notes = {"lines": lines, "files": files, "missing": missing}
    (folder / "notes.json").write_text(json.dumps(notes))
    expanded = _stored(folder, unit.written, toolchain)
    return [*read, *toolchain.flags.files, *expanded.header_places(source, toolchain, read)]


def _make_stand_ins(words: list[str], toolchain: Toolchain, folder: Path) -> list[str]:
    rule = toolchain.context.scratch / "normcheck-missing.d"
    # With -MG, a header that is not found is listed just as the file names it.
    if toolchain.ask(*words, "-M", "-MG", "-MT", "port", "-MF", rule).status:
        return []
    here = toolchain.context.folder
    absent = (path for path in toolchain.files_read(rule) if not path.exists())
    names = [str(path.relative_to(here)) for path in absent if path.is_relative_to(here)]
    for name in names:
        stand_in = Path(os.path.normpath(folder / _STAND_INS / name))
        if stand_in.is_relative_to(folder / _STAND_INS.parts[0]):
            (folder / _STAND_INS).mkdir(parents=True, exist_ok=True)
            stand_in.parent.mkdir(parents=True, exist_ok=True)
            stand_in.touch()
    return names


def _without_system_headers(output: bytes, toolchain: Toolchain) -> tuple[bytes, list[int]]:
    """Follows the line markers, `# LINE "FILE" FLAGS`, where flag 1 enters a file and 2 leaves."""
    kept: list[bytes] = []
    numbers: list[int] = []
    in_system_header: list[bool] = []
    is_system_file = functools.cache(toolchain.is_system_file)
    _, *pieces = _LINE_MARKER.split(b"\n" + output)
    for first, name, flags, text in zip(*(pieces[at::4] for at in range(4)), strict=True):
        if b"1" in flags:
            in_system_header.append(is_system_file(os.fsdecode(name)))
        elif b"2" in flags:
            in_system_header.pop()
        if in_system_header and in_system_header[-1]:
            continue
        for number, line in enumerate(text.split(b"\n")[1:], int(first)):
            if line:
                kept.append(line)
                numbers.append(0 if in_system_header else number)
    return b"\n".join((*kept, b"")), [*numbers, 0]
