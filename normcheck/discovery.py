"""Which files in a folder may be ports."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from pathspec import GitIgnoreSpec

from normcheck import plugins

_BUILD_FOLDERS = (
    ".*", "__pycache__", "*.egg-info", "_build", "build", "build-*", "cmake-build-*", "dist",
    "node_modules", "site-packages", "target", "venv",
)  # fmt: skip
_BUILD_MARKS = ("pyvenv.cfg", "CMakeCache.txt", "CACHEDIR.TAG")

Rules = list[tuple[Path, GitIgnoreSpec]]


def source_files(folder: Path) -> Iterator[Path]:
    """Those in a language that we know, but not what git ignores or a build made."""
    whole = folder.resolve()
    top = next((one for one in (whole, *whole.parents) if (one / ".git").exists()), whole)
    rules = _rules(top, top / ".git" / "info" / "exclude")
    for parent in reversed(whole.parents):
        rules += _rules(parent, parent / ".gitignore") * parent.is_relative_to(top)
    if _is_ignored(whole, rules, is_folder=True):
        rules = []  # The user asked for this folder by name.
    return (folder / path.relative_to(whole) for path in _walk(whole, rules))


def _walk(folder: Path, rules: Rules) -> Iterator[Path]:
    rules = [*rules, *_rules(folder, folder / ".gitignore")]
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = Path(entry.path)
        if entry.is_dir(follow_symlinks=False):
            if not _is_built(path) and not _is_ignored(path, rules, is_folder=True):
                yield from _walk(path, rules)
        elif entry.name[0] != "." and plugins.language_of(path) and os.path.isfile(path):
            yield from [path] * (not _is_ignored(path, rules, is_folder=False))


def _is_built(folder: Path) -> bool:
    named = any(fnmatch(folder.name, pattern) for pattern in _BUILD_FOLDERS)
    return named or any((folder / mark).exists() for mark in _BUILD_MARKS)


def _rules(base: Path, file: Path) -> Rules:
    if not file.is_file():
        return []
    lines = file.read_text("utf-8-sig", errors="surrogateescape").splitlines()
    return [(base, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))]


def _is_pattern(line: str) -> bool:
    """To git, a malformed pattern is one that matches nothing."""
    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _is_ignored(path: Path, rules: Rules, is_folder: bool) -> bool:
    for base, patterns in reversed(rules):
        found = patterns.check_file(path.relative_to(base).as_posix() + "/" * is_folder).include
        if found is not None:
            return found
    return False
