"""Which files in a folder may be ports."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path

from pathspec import GitIgnoreSpec

from normcheck.common.errors import UsageError
from normcheck.toolkit import plugins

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
        if parent.is_relative_to(top):
            rules += _rules(parent, parent / ".gitignore")
    if _is_ignored(whole, rules, is_folder=True):
        rules = []  # The user asked for this folder by name.
    return (folder / path.relative_to(whole) for path in _walk(whole, rules))


def _walk(folder: Path, rules: Rules) -> Iterator[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as problem:
        cure = "Check its permissions, or name it in .gitignore."
        raise UsageError(f"cannot read {folder}: {problem.strerror}. {cure}") from None
    rules = [*rules, *_rules(folder, folder / ".gitignore")]
    for path in paths:
        if _is_source(path):
            if not _is_ignored(path, rules, is_folder=False):
                yield path
        elif _is_source_folder(path) and not _is_ignored(path, rules, is_folder=True):
            yield from _walk(path, rules)


def _is_source(path: Path) -> bool:
    return path.name[0] != "." and bool(plugins.language_of(path)) and os.path.isfile(path)


def _is_source_folder(path: Path) -> bool:
    return (
        os.path.isdir(path)
        and not path.is_symlink()
        and not any(fnmatch(path.name, pattern) for pattern in _BUILD_FOLDERS)
        and not any(os.path.exists(path / mark) for mark in _BUILD_MARKS)
    )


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
        name = path.relative_to(base).as_posix()
        found = patterns.check_file(f"{name}/" if is_folder else name).include
        if found is not None:
            return found
    return False
