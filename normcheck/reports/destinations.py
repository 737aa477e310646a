"""The files that reports go to: vetted before a run, and written after it."""

import contextlib
import importlib
import os
import sys
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from normcheck.common.errors import UsageError
from normcheck.common.files import write_atomically
from normcheck.reports.report import Report
from normcheck.toolkit import plugins

FORMATS = ("junit", "html")
"""Each is an option of `check`, and a module here with a `render`."""


def vet(destinations: Mapping[str, Path], inputs: Iterable[Path]) -> None:
    """Refuse what would destroy a file of the user's, or waste the run."""
    taken = {os.path.realpath(path): "a file that this run reads" for path in inputs}
    for name, path in destinations.items():
        real = os.path.realpath(path)
        if victim := taken.get(real) or _victim(path):
            raise UsageError(f"--{name} {path} would overwrite {victim}. Name another file.")
        if reason := _obstacle(path):
            raise UsageError(f"--{name} cannot write {path}: {reason}. Name another file.")
        taken[real] = f"the --{name} report"


def write(destinations: Mapping[str, Path], report: Report) -> None:
    write_atomically(
        {
            path: importlib.import_module(f"normcheck.reports.{name}").render(report)
            for name, path in destinations.items()
        }
    )


def _victim(path: Path) -> str | None:
    if not os.path.isfile(path):
        return None
    # With the report's name forgotten, the option swallows the first port.
    if plugins.language_of(path):
        return "a source file"
    with contextlib.suppress(OSError):  # A stream in memory has no file.
        if os.path.samestat(path.stat(), os.fstat(sys.stdout.fileno())):
            return "the file that standard output goes to"
    return None


def _obstacle(path: Path) -> str | None:
    try:
        if path.is_dir():
            return "it is a folder"
        if path.is_file() or not path.exists():
            folders = Path(os.path.realpath(path)).parents
            tempfile.TemporaryFile(dir=next(one for one in folders if one.exists())).close()
    except OSError as problem:
        return problem.strerror
    return None
