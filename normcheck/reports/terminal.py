"""The report in a terminal, or as plain text in a pipe."""

import os
import re
import shutil
import sys
import textwrap
import threading
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Self, TextIO

from normcheck.phrases import counted, printable
from normcheck.report import Candidate, Report, Verdict
from normcheck.reports.text import details, summary

if TYPE_CHECKING:
    from rich.progress import Progress

_WIDEST = 100
_INDENT = " " * 6
_TABLE_FROM = 6
_PROGRESS_AFTER_SECONDS = 1.5
_COLOURS: dict[Verdict, str] = {"pass": "1;32", "fail": "1;31", "error": "1;33"}
# An option and its value, or a name and its value, stay on one line so that they can be copied.
_UNBROKEN = re.compile(r"`[^`]*`|--[a-z-]+ [^\s.,]+|\w+ = ")


def plain_text(entries: Sequence[Candidate]) -> str:
    return "\n".join(_entry(entry, _WIDEST, colour=False) for entry in entries)


def wrapped(text: str, width: int, indent: str = _INDENT) -> str:
    glued = _UNBROKEN.sub(lambda match: match[0].replace(" ", "\0"), printable(text))
    lines = textwrap.wrap(
        glued,
        width,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines).replace("\0", " ")


def terminal_width() -> int:
    return max(40, min(_WIDEST, shutil.get_terminal_size((_WIDEST, 0)).columns))


def _label(verdict: Verdict, colour: bool) -> str:
    word = verdict.upper().ljust(5)
    return f"\x1b[{_COLOURS[verdict]}m{word}\x1b[0m" if colour else word


def _one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def _entry(entry: Candidate, width: int, colour: bool) -> str:
    head = "  ".join(_one_line(part) for part in (entry.place, entry.op, entry.dtype) if part)
    result = summary(entry)
    fits = len(_INDENT) + len(head) + 2 + len(result) <= width
    lines = [
        f"{_label(entry.verdict, colour)} {head}" + ("  " if fits else f"\n{_INDENT}") + result
    ]
    for paragraph in details(entry):
        if paragraph.verbatim:
            # The bar keeps a port's own lines from passing for ours, or for a CI's commands.
            margin = _INDENT + "| " * (
                "\n" in paragraph.text or not paragraph.text.startswith(_OURS)
            )
            lines += [margin + line for line in printable(paragraph.text).splitlines()]
        else:
            lines.append(wrapped(paragraph.text, width))
    return "\n".join(lines)


_OURS = ("call: ", "repeat: ")


class Terminal:
    """Shows each result as it comes, with a progress bar once a run proves long."""

    def __init__(self, stream: TextIO | None, job_count: int) -> None:
        self._stream = stream
        self._width = terminal_width()
        fancy = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._colour = bool(stream and stream.isatty() and fancy)
        self._job_count, self._done = job_count, 0
        self._progress: Progress | None = None
        self._lock = threading.Lock()
        self._timer = threading.Timer(_PROGRESS_AFTER_SECONDS, self._start_progress)
        if fancy and sys.stderr.isatty():
            self._timer.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        if self._timer.is_alive():
            self._timer.join()
        if self._progress:
            self._progress.stop()

    def show(self, entries: Sequence[Candidate]) -> None:
        """The results of one more job."""
        with self._lock:
            self._done += 1
            if self._progress:
                self._progress.update(self._progress.task_ids[0], completed=self._done)
                self._progress.stop()
            for entry in entries if self._stream else ():
                print(_entry(entry, self._width, self._colour), file=self._stream, flush=True)
            if self._progress:
                self._progress.start()

    def sum_up(self, report: Report) -> None:
        """For many ports, a table by op and language, and the failures once more."""
        entries = report.candidates
        if not self._stream or len(entries) < _TABLE_FROM:
            return
        counts = Counter((one.op or "-", one.language or "-", one.verdict) for one in entries)
        rows = [("op", "language", *_COLOURS)]
        for op, language in sorted({key[:2] for key in counts}):
            rows.append((op, language, *(str(counts[op, language, one]) for one in _COLOURS)))
        totals = Counter(entry.verdict for entry in entries)
        rows.append((counted(len(entries), "port"), "", *(str(totals[one]) for one in _COLOURS)))
        lines = ["", *("{:14}{:12}{:>6}{:>6}{:>7}".format(*row) for row in rows)]
        lines += [""] * (not report.conforms)
        for entry in (entry for entry in entries if entry.verdict != "pass"):
            why = (
                entry.diagnosis.kind
                if entry.diagnosis
                else entry.error.stage
                if entry.error
                else ""
            )
            lines.append(f"  {entry.verdict:6}{_one_line(entry.place)}  {why}".rstrip())
        print("\n".join(lines), file=self._stream)

    def _start_progress(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

        with self._lock:
            self._progress = Progress(
                "checking",
                BarColumn(),
                MofNCompleteColumn(),
                TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._progress.add_task("", total=self._job_count, completed=self._done)
            self._progress.start()
