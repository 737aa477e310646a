"""What is said of an entry, in words that every rendering shares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from normcheck.phrases import counted, number
from normcheck.report import Candidate, Failure

_SHOWN_VALUES = 8


class Paragraph(NamedTuple):
    text: str
    verbatim: bool = False
    """Whether its lines must stay as they are: code, commands, and what a tool printed."""


def summary(entry: Candidate) -> str:
    """The count of cases, and how much of the tolerance was used."""
    if entry.error:
        return f"could not be judged ({entry.error.stage})"
    total = entry.passed + entry.failed + entry.not_run
    if entry.verdict == "fail":
        text = f"{entry.failed:,} of {counted(total, 'case')}"
        text += f", {entry.not_run:,} not run" * bool(entry.not_run)
    else:
        text = counted(total, "case")
    text += f", {counted(entry.known_failures, 'known failure')}" * bool(entry.known_failures)
    used = entry.tolerance_used
    if used is None or entry.worst_error is None or (entry.verdict == "fail" and used <= 1):
        return text
    if not math.isfinite(used):
        return f"{text}, some not finite"
    if entry.tolerance:
        return f"{text}, worst error {entry.worst_error:.1g} (allowed {entry.tolerance:g})"
    share = f"{used:.0%} of" if used <= 1 else f"{used:.3g} times"
    return f"{text}, worst error {share} the bound"


def details(entry: Candidate) -> list[Paragraph]:
    """The first thing that a person needs comes first."""
    if entry.error:
        return _with_output(entry.error.message)
    paragraphs = []
    if entry.diagnosis:
        paragraphs.append(Paragraph(f"cause: {entry.diagnosis.message}"))
        paragraphs += [Paragraph(entry.diagnosis.evidence)] * bool(entry.diagnosis.evidence)
    paragraphs += map(Paragraph, entry.notes)
    if entry.smallest:
        paragraphs += _failure(entry.smallest)
    if entry.terms:
        paragraphs.append(Paragraph(f"terms: {'; '.join(entry.terms)}"))
    paragraphs.append(Paragraph(f"call: {entry.call}", verbatim=True))
    if entry.repeat and entry.verdict == "fail":
        paragraphs.append(Paragraph(f"repeat: {entry.repeat}", verbatim=True))
    return paragraphs


def _with_output(message: str) -> list[Paragraph]:
    first, _, rest = message.partition("\n")
    return [Paragraph(first), *[Paragraph(rest, verbatim=True)] * bool(rest)]


def _failure(failure: Failure) -> list[Paragraph]:
    shape = " x ".join(f"{length:,}" for length in failure.shape)
    paragraphs = [Paragraph(f"smallest: {failure.case} ({shape}). {failure.why}")]
    width = failure.shape[-1]
    if failure.inputs and failure.expected:
        given = [f"{name} = {_values(values, width)}" for name, values in failure.inputs.items()]
        paragraphs.append(Paragraph("  ".join([*given, f"epsilon = {number(failure.epsilon)}"])))
        if failure.got and failure.problem == "wrong":
            paragraphs.append(Paragraph(f"expected {_values(failure.expected, width)}"))
            paragraphs.append(Paragraph(f"got      {_values(failure.got, width)}"))
    return paragraphs + _with_output(f"It {failure.message}")


def _values(values: Sequence[float], width: int) -> str:
    def row(start: int) -> str:
        shown = [f"{value + 0.0:.7g}" for value in values[start : start + width]]
        if width > _SHOWN_VALUES:
            shown[_SHOWN_VALUES - 3 : -2] = ["..."]
        return f"[{', '.join(shown)}]"

    if len(values) == width:
        return row(0)
    most = max(2, 2 * _SHOWN_VALUES // width)
    rows = [row(start) for start in range(0, len(values), width)]
    return f"[{', '.join(rows[:most] + ['...'] * (len(rows) > most))}]"
