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

from normcheck.phrases import printable
from normcheck.report import Candidate, Report, Verdict
from normcheck.reports.text import (
    OUTCOMES,
    Paragraph,
    details,
    headline,
    inert,
    kind,
    one_line,
    summary,
)

if TYPE_CHECKING:
    from rich.progress import Progress

_WIDEST = 100
_INDENT = " " * 6
_TABLE_FROM = 6
_MOST_RECAPPED = 20
_PROGRESS_AFTER_SECONDS = 1.5
_COLOURS: dict[Verdict, str] = {"pass": "1;32", "fail": "1;31", "error": "1;33"}
_STYLES = {"cause": "1", "call": "2"}
# An option and its value, or a name and its value, stay on one line so that they can be copied.
_UNBROKEN = re.compile(r"`[^`]*`|--[a-z-]+ [^\s.,]+|\b\w+ = (\[[^][]{,60}\])?")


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


def _painted(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if colour else text


def _label(verdict: Verdict, colour: bool) -> str:
    return _painted(verdict.upper().ljust(5), _COLOURS[verdict], colour)


def _entry(entry: Candidate, width: int, colour: bool, has_twin: bool = False) -> str:
    place = f"{entry.file}:{entry.line}" if has_twin and entry.line else entry.place
    head = "  ".join(one_line(part) for part in (place, entry.op, entry.dtype) if part)
    result = summary(entry)
    fits = len(_INDENT) + len(head) + 2 + len(result) <= width
    head += f"  {result}" if fits else f"\n{wrapped(result, width)}"
    lines = [f"{_label(entry.verdict, colour)} {inert(head)}"]
    for paragraph in details(entry):
        text = inert(_paragraph(paragraph, width))
        style = _STYLES.get(paragraph.text.partition(":")[0])
        lines.append(_painted(text, style, colour) if style else text)
    return "\n".join(lines)


def _paragraph(paragraph: Paragraph, width: int) -> str:
    if paragraph.style == "prose":
        return wrapped(paragraph.text, width)
    if paragraph.style == "code":
        return _INDENT + one_line(paragraph.text)
    # The bar keeps a port's own lines from passing for ours.
    return "\n".join(f"{_INDENT}| {line}" for line in printable(paragraph.text).splitlines())


def _table(entries: Sequence[Candidate]) -> list[str]:
    counts = Counter((one.op or "-", one.language or "-", one.verdict) for one in entries)
    rows = [("op", "language", *OUTCOMES)]
    for op, language in sorted({key[:2] for key in counts}):
        rows.append((op, language, *(str(counts[op, language, one] or "-") for one in OUTCOMES)))
    longest = max(len(row[0]) for row in rows)
    return ["{:{longest}}  {:12}{:>6}{:>6}{:>7}".format(*row, longest=longest) for row in rows]


def _recap(entries: Sequence[Candidate], colour: bool) -> list[str]:
    places = [inert(one_line(entry.place)) for entry in entries[:_MOST_RECAPPED]]
    column = min(_WIDEST // 2, max(map(len, places)))
    lines = [
        f"{_label(entry.verdict, colour)} {place:{column}}  {kind(entry)}".rstrip()
        for entry, place in zip(entries, places, strict=False)
    ]
    if more := len(entries) - len(lines):
        lines.append(f"{_INDENT}and {more:,} more")
    return lines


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
        # Whatever reads a pipe may print to the terminal too, over the bar.
        if fancy and sys.stderr.isatty() and (stream is None or stream.isatty()):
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
            if not entries or not self._stream:
                return
            if self._progress:
                self._progress.stop()
            ops = Counter(entry.op for entry in entries)
            self.say(*(_entry(one, self._width, self._colour, ops[one.op] > 1) for one in entries))
            if self._progress:
                self._progress.start()

    def say(self, *lines: str) -> None:
        if self._stream:
            print(*lines, sep="\n", file=self._stream, flush=True)

    def sum_up(self, report: Report) -> None:
        """For many ports, a table by op and language, and the failures once more."""
        entries = report.candidates
        if len(entries) < _TABLE_FROM:
            return
        self.say("", *_table(entries), "")
        if others := [entry for entry in entries if entry.verdict != "pass"]:
            self.say(*_recap(others, self._colour), "")
        worst = list(OUTCOMES)[report.exit_status]
        self.say(_painted(headline(entries), _COLOURS[worst], self._colour))

    def _start_progress(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

        many = self._job_count > 1
        with self._lock:
            self._progress = Progress(
                "checking",
                BarColumn(),
                MofNCompleteColumn() if many else "",
                TimeElapsedColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._progress.add_task(
                "", total=self._job_count if many else None, completed=self._done
            )
            self._progress.start()
