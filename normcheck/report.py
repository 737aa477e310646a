"""The result of a run. Every output is rendered from this one value."""

import math
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from normcheck import __version__

SCHEMA_VERSION = 1

Verdict = Literal["pass", "fail", "error"]


class Diagnosis(NamedTuple):
    kind: str
    message: str
    """The cause and the cure."""
    evidence: str = ""


class Error(NamedTuple):
    stage: str
    message: str


class Failure(NamedTuple):
    """One failing case. Arrays are flat, and None if the case is too large to quote."""

    case: str
    why: str
    problem: str
    message: str
    shape: tuple[int, ...]
    epsilon: float
    inputs: Mapping[str, list[float]] | None
    expected: list[float] | None
    got: list[float] | None
    heat_map: list[list[float]] | None
    """Error over tolerance by row and column; in a large case, the worst of each block."""


class Tally(NamedTuple):
    passed: int = 0
    failed: int = 0


class Candidate(NamedTuple):
    """One function that was checked, or one file that could not be."""

    file: str
    verdict: Verdict
    op: str | None = None
    language: str | None = None
    dtype: str | None = None
    function: str | None = None
    line: int | None = None
    call: str | None = None
    passed: int = 0
    failed: int = 0
    not_run: int = 0
    known_failures: int = 0
    """How many of the failures the settings list."""
    worst_error: float | None = None
    tolerance: float | None = None
    """The flat tolerance. None where each element has its own bound."""
    tolerance_used: float | None = None
    terms: tuple[str, ...] = ()
    """What the verdict rests on: each declared departure from the spec, and each limit."""
    diagnosis: Diagnosis | None = None
    notes: tuple[str, ...] = ()
    """What else a reader of a failure needs: what the failing cases share, options that help."""
    smallest: Failure | None = None
    failed_cases: tuple[str, ...] = ()
    excused_cases: tuple[str, ...] = ()
    """Those of the failed cases that the settings list."""
    families: Mapping[str, Tally] = {}
    by_width: tuple[tuple[int, float], ...] = ()
    """The most of the tolerance that was used at each width."""
    seed: int | None = None
    repeat: str | None = None
    """The command that repeats a fuzzed run."""
    toolchain: str | None = None
    vectors: str | None = None
    """The SHA-256 of the stored cases."""
    options: Mapping[str, Any] = {}
    """Those that differ from the defaults."""
    error: Error | None = None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line and self.verdict != "pass" else self.file


class Report(NamedTuple):
    candidates: tuple[Candidate, ...]

    @property
    def exit_status(self) -> int:
        """0 if all conform, 1 if one does not, 2 if one could not be judged."""
        verdicts = {candidate.verdict for candidate in self.candidates}
        return 2 if "error" in verdicts or not verdicts else 1 if "fail" in verdicts else 0

    @property
    def conforms(self) -> bool:
        return self.exit_status == 0

    def __bool__(self) -> bool:
        """So that `assert normcheck.check(port)` can fail."""
        return self.conforms

    def __str__(self) -> str:
        from normcheck.reports.terminal import plain_text

        return plain_text(self.candidates)

    def as_dict(self) -> dict[str, Any]:
        """What `--json` prints. A number that is not finite becomes None."""
        return {
            "schema_version": SCHEMA_VERSION,
            "normcheck_version": __version__,
            "exit_status": self.exit_status,
            "candidates": _plain(self.candidates),
        }


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value
