"""Diagnoses from which cases fail: after other rows or calls, past a size, or by a remainder."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.common.phrases import listing
from normcheck.diagnosis.evidence import Evidence
from normcheck.execution.judge import Outcome, shares
from normcheck.execution.probing import ordinary_case
from normcheck.execution.worker import FATAL
from normcheck.suite.case import Staging
from normcheck.suite.trials import Trial

_BLOCKS = (2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 64, 128, 256, 512, 1024)
_LARGEST_WITH_ANY_REMAINDER = 32
# A formula can be right by chance at the smallest sizes.
_SMALLEST_LIMIT = {"columns": 8, "rows": 3, "elements": 33}
# The tolerance can hide a lost value or two in a wide row, so not quite all need fail.
_MOSTLY = 0.85
_CLEARLY_WRONG = 3
_SWEPT = 40
_COSTLY_SIZE = 20_000


class Measure(NamedTuple):
    unit: str
    name: str
    of: Callable[[Trial], int]


_WIDTH = Measure("columns", "the width", lambda trial: trial.width)
_ROWS = Measure("rows", "the count of rows", lambda trial: trial.row_count)
_ELEMENTS = Measure("elements", "the count of elements", lambda trial: int(trial.x.size))


def state_or_size(evidence: Evidence) -> Diagnosis | None:
    """The first failure is tried again alone, as later ones may only be its aftermath."""
    first = evidence.failures[0]
    port_run = evidence.port_run
    can_retry = port_run.port.isolated and first.problem not in FATAL
    row = _row_alone(evidence, first) if can_retry else None
    if can_retry and row is not False and first is not evidence.outcomes[0]:
        (alone,) = port_run.afresh([first.trial])
        if not alone.problem:
            suspects = "a static, global or cached value, or a buffer that is reused"
            if first.problem == "crash":
                suspects += ", or an earlier write out of bounds"
            message = f"something is kept from one call to the next. Look for {suspects}."
            seen = (
                f"{first.trial.case.id} passes in a fresh process, and fails after earlier calls."
            )
            return Diagnosis("state", message, seen)
    measures = (_WIDTH,) if evidence.form.rank == 1 else (_WIDTH, _ROWS, _ELEMENTS)
    for find in (_limit, _remainder):
        if found := next(filter(None, (find(evidence, measure) for measure in measures)), None):
            return found
    return (_between_rows(evidence, first) or _mixed_statistics(evidence)) if row else None


def _wrong_rows(outcome: Outcome) -> list[int]:
    assert outcome.got is not None
    return [
        int(row) for row in np.flatnonzero((shares(outcome.trial, outcome.got) > 1).any(axis=1))
    ]


def _row_alone(evidence: Evidence, failure: Outcome) -> bool | None:
    """Whether the first wrong row is right alone in a fresh process. None if there is none."""
    trial = failure.trial
    if failure.problem != "wrong" or trial.row_count == 1 or not _wrong_rows(failure):
        return None
    alone = trial.row_alone(_wrong_rows(failure)[0])
    return not evidence.port_run.afresh([alone])[0].problem


def _between_rows(evidence: Evidence, first: Outcome) -> Diagnosis | None:
    seen = f"A row of {first.trial.case.id} is right alone in a fresh process, and wrong"
    if all(
        one.trial.case.staging.nan_row is not None or one.trial.case.family == "nan"
        for one in evidence.failures
    ):
        message = "a NaN in one row reaches the other rows. Keep each row's sums to itself."
        return Diagnosis("state", message, f"{seen} beside a NaN.")
    ordinary = [one for one in evidence.failures if one.got is not None and one.trial.row_count > 1]
    only_later = sum(_wrong_rows(one)[:1] != [0] for one in ordinary) >= _MOSTLY * len(ordinary)
    assert first.got is not None
    blank = np.isnan(first.got).any() or not first.got.reshape(-1, first.trial.width)[-1].any()
    by_rank = evidence.form.rank is None and first.trial.x.ndim != 2
    if _wrong_rows(first)[0] == 0 or not only_later or blank or by_rank:
        return None
    message = "a row's result depends on the rows before it."
    cure = "Reset every sum for each row, and check each row's offset."
    return Diagnosis("state", f"{message} {cure}", f"{seen} after other rows.")


def _mixed_statistics(evidence: Evidence) -> Diagnosis | None:
    """Rows are right alone, and in company each is shifted and scaled, but by the wrong amounts."""
    witnesses = [
        one
        for one in evidence.failures
        if one.trial.width > 4 and "ordinary" in one.trial.case.tags
    ]
    if not witnesses or any(
        one.trial.row_count == 1 or one.got is None for one in evidence.failures
    ):
        return None
    trial, got = (
        witnesses[0].trial,
        np.asarray(witnesses[0].got).reshape(witnesses[0].trial.rows.shape),
    )
    gain, shift = trial.formula_weights[0], sum(trial.formula_weights[1:])
    for x, y in zip(trial.rows[:3], got - shift, strict=False):
        if not np.isfinite(y).all():
            return None
        basis = np.stack([gain * x, gain], axis=1)
        scale, _ = fit = np.linalg.lstsq(basis, y, rcond=None)[0]
        if not (scale > 0 and np.abs(basis @ fit - y).max() <= 8 * np.max(trial.allowed)):
            return None
    message = "a row's statistics take in other rows. Take them for each row, along the last axis."
    return Diagnosis("wrong-axis", message, "A row is right alone, and wrong beside any other.")


def _ordinary(evidence: Evidence, measure: Measure) -> list[tuple[int, bool]]:
    """The size of each ordinary case, and whether it fails."""
    outcomes = (one for one in evidence.outcomes if "ordinary" in one.trial.case.tags)
    return [(measure.of(one.trial), bool(one.problem)) for one in outcomes]


def _limit(evidence: Evidence, measure: Measure) -> Diagnosis | None:
    start = min(measure.of(failure.trial) for failure in evidence.failures)
    beyond = sorted(case for case in _ordinary(evidence, measure) if case[0] >= start)
    failing = [size for size, fails in beyond if fails]
    if start < _SMALLEST_LIMIT[measure.unit] or not failing or not beyond[-1][1]:
        return None
    if len(failing) < (1 if evidence.precision is evidence.inner else _MOSTLY) * len(beyond):
        return None
    smaller = [measure.of(one.trial) for one in evidence.outcomes if measure.of(one.trial) < start]
    if not smaller:
        return None
    below, start = _narrowed(evidence, measure, max(smaller), start)
    between = f", and passes at {below:,}" if start > below + 1 else ""
    meant = (
        f" If that limit is meant, `--max-width {below}` declares it." if measure is _WIDTH else ""
    )
    cure = "Look for a fixed buffer, a single block or a narrow index."
    if any(failure.problem == "hang" for failure in evidence.failures):
        cure = "Look for a narrow index. If it is only slow, raise --timeout."
    return Diagnosis(
        "size-limit", f"it fails from {start:,} {measure.unit} on{between}. {cure}{meant}"
    )


def _narrowed(evidence: Evidence, measure: Measure, below: int, start: int) -> tuple[int, int]:
    """Tries sizes between the last that passed and the first that failed: all, or round ones."""
    port_run = evidence.port_run
    rounds = [2**n for n in range(17)] + [m * 10**n for n in range(1, 5) for m in (1, 2, 3, 5)]
    near = sorted({size for n in rounds for size in (n - 1, n, n + 1) if below < size < start})
    sizes = range(below + 1, start) if start - below <= _SWEPT else near
    if measure is _ELEMENTS or port_run.options.width_multiple or evidence.has_fatal or not sizes:
        return below, start
    if start > _COSTLY_SIZE and len(sizes) > 6:
        sizes = [*sizes[:3], *sizes[-3:]]
    tall = ordinary_case(evidence.spec, (7, evidence.failures[0].trial.width))
    cases = [
        ordinary_case(evidence.spec, (1, size))
        if measure is _WIDTH
        else tall._replace(staging=Staging(repeat_rows_to=size))
        for size in sizes
    ]
    for outcome in port_run.afresh(port_run.prepare(cases)):
        if outcome.problem:
            return below, measure.of(outcome.trial)
        below = measure.of(outcome.trial)
    return below, start


def _remainder(evidence: Evidence, measure: Measure) -> Diagnosis | None:
    failing = {measure.of(failure.trial) for failure in evidence.failures}
    cases = [case for case in _ordinary(evidence, measure) if case[0] >= min(failing)]
    passing = {size for size, fails in cases if not fails} - failing

    def explains(suspect: Callable[[int], bool]) -> bool:
        verdicts = [fails for size, fails in cases if suspect(size)]
        spared = [size for size in passing if not suspect(size)]
        if (
            not all(map(suspect, failing))
            or len(failing) < 3
            or len(spared) < min(2, len(failing) // 3)
        ):
            return False
        # Errors that fade with the size cross the tolerance at random, and can mimic a remainder.
        later = [one for one in evidence.failures if measure.of(one.trial) > min(spared)]
        clear = sum(one.problem != "wrong" or one.used > _CLEARLY_WRONG for one in later)
        return clear > len(later) / 2 and sum(verdicts) >= _MOSTLY * len(verdicts) > 0

    def leaving(block: int, remainders: Collection[int]) -> bool:
        return explains(lambda size: size % block in remainders)

    for block in _BLOCKS:
        left = sorted({size % block for size in failing})
        recurs = block <= _LARGEST_WITH_ANY_REMAINDER and len(failing) >= 2 * len(left)
        if leaving(block, range(1, block)):
            when = "is odd" if block == 2 else f"is not a multiple of {block}"
        elif recurs and leaving(block, left):
            when = f"leaves {listing(left)} when divided by {block}"
            when = f"is a multiple of {block}" if left == [0] else when
        else:
            continue
        return _tail(evidence, measure, when, block)
    if explains(lambda size: size & (size - 1) != 0):
        return _tail(evidence, measure, "is not a power of two", 0)
    return None


def _tail(evidence: Evidence, measure: Measure, when: str, block: int) -> Diagnosis:
    def is_at_the_end(failure: Outcome) -> bool:
        if failure.got is None or not block:
            return False
        wrong = shares(failure.trial, failure.got) > 1
        along = {"columns": wrong.any(axis=0), "rows": wrong.any(axis=1), "elements": wrong.ravel()}
        return bool(np.argmax(along[measure.unit]) >= measure.of(failure.trial) - block)

    where = f", in the last {measure.unit}" if all(map(is_at_the_end, evidence.failures)) else ""
    least = min(measure.of(failure.trial) for failure in evidence.failures)
    since = f", from {least:,} on" if least > max(block, 3) else ""
    declarable = measure is _WIDTH and when.startswith(("is odd", "is not a multiple"))
    meant = (
        f" If that limit is meant, `--width-multiple {block}` declares it." if declarable else ""
    )
    cure = "Handle what is left after the last full block."
    return Diagnosis(
        "tail", f"it fails exactly when {measure.name} {when}{since}{where}. {cure}{meant}"
    )
