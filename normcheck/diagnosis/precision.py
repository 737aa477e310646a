"""Diagnoses from the size of the errors: rounding, cancellation, a narrow type, a rough root."""

from collections.abc import Callable

import numpy as np

from normcheck.catalogue import faults_of
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.formulas import describe
from normcheck.judge import Outcome, errors
from normcheck.operation import Array
from normcheck.report import Diagnosis
from normcheck.specs import Precision
from normcheck.tolerance import bound, bound_holds, is_exact
from normcheck.worker import FATAL

_MOST_DECIMALS = 9
_LARGE_MEAN = 10
"""Times the root: below it, a one-pass variance loses nothing worth the name."""
_ROUGHEST_ROOT = 0.04
_SAMPLE = 40

Envelope = Callable[[Outcome], Array | None]
"""The error that a cause can account for in each element. None if it can account for any."""


def rounded(evidence: Evidence) -> Diagnosis | None:
    def is_rounded(outcome: Outcome, step: float) -> bool:
        if outcome.got is None:
            return False
        grid = np.abs(outcome.got - np.rint(outcome.got / step) * step)
        on_grid = grid <= 4 * evidence.precision.roundoff * np.abs(outcome.got)
        return bool(
            (on_grid & (errors(outcome.trial, outcome.got) <= step + outcome.trial.allowed)).all()
        )

    ordinary = _ordinary(evidence)
    for decimals in range(_MOST_DECIMALS + 1):
        step = 10.0**-decimals
        if ordinary and all(is_rounded(one, step) for one in (*ordinary[:1], *evidence.numeric)):
            # In a narrow type, any value lies near a fine enough grid.
            if step < 64 * evidence.precision.roundoff:
                return None
            message = f"the output is rounded to {decimals} decimals. Do not round it."
            return Diagnosis(
                "rounded", message, "Every output is the right one, cut to that length."
            )
    return None


def lost_digits(evidence: Evidence) -> Diagnosis | None:
    if any(one.problem in FATAL for one in evidence.failures) or not any(
        one.problem for one in evidence.numeric
    ):
        return None
    precisions = evidence.spec.tolerance.precisions.values()
    narrower = [
        one._replace(accumulates_in=None) for one in precisions if one.bits < evidence.inner.bits
    ]
    if found := _one_pass(evidence, evidence.inner):
        return found
    for narrow in narrower:
        found = _narrow_type(evidence, narrow) or (
            _one_pass(evidence, narrow) or _rough_root(evidence) if narrow is narrower[0] else None
        )
        if found:
            return found
    return None


def _ordinary(evidence: Evidence) -> list[Outcome]:
    return [one for one in evidence.numeric if "ordinary" in one.trial.case.tags][:_SAMPLE]


def _within(evidence: Evidence, envelope: Envelope) -> bool:
    for outcome in evidence.failures:
        limit = envelope(outcome) if outcome.trial.case.staging.nan_row is None else None
        if limit is None:
            continue
        if outcome.got is None:
            return False
        trial = outcome.trial
        excess = (errors(trial, outcome.got) - trial.allowed).reshape(-1, trial.width)
        if not ((excess <= limit) | (limit == np.inf)).all():
            return False
    return True


def _rounding(evidence: Evidence, outcome: Outcome, precision: Precision) -> Array | None:
    """What right code could lose if it computed in this precision."""
    trial, tolerance = outcome.trial, evidence.spec.tolerance
    terms = evidence.terms(trial)
    in_range = terms.root.min() ** 2 > 2.0 ** (precision.min_exponent + 4)
    if not (in_range and bound_holds(tolerance, precision, terms, trial.rows, trial.width)):
        return None
    return bound(tolerance, precision, terms, trial.expected.reshape(-1, trial.width), trial.width)


def _one_pass(evidence: Evidence, precision: Precision) -> Diagnosis | None:
    fault = next((one for one in faults_of(evidence.spec) if one.kind == "one-pass-variance"), None)
    if fault is None or precision.bits < evidence.spec.tolerance.precisions["float32"].bits:
        return None

    def envelope(outcome: Outcome) -> Array | None:
        terms, usual = evidence.terms(outcome.trial), _rounding(evidence, outcome, precision)
        lost = 2 * (outcome.trial.width + 8) * precision.roundoff * (terms.conditioning**2 + 1)
        if usual is None or (outcome.got is None and lost.max() >= 0.5):
            return None
        return np.where(lost < 0.5, usual + terms.gain * terms.normalised * lost, np.inf)

    def cancels(outcome: Outcome) -> bool:
        """Whether a row with a large mean is off by one factor, as a wrong variance makes it."""
        large = evidence.terms(outcome.trial).conditioning.max() > _LARGE_MEAN
        if not large or outcome.got is None or not np.isfinite(outcome.got).all():
            return bool(large)
        usual = _rounding(evidence, outcome, precision)
        return usual is None or _factors(evidence, outcome, usual) is not None

    def is_beyond_rounding(outcome: Outcome) -> bool:
        usual = _rounding(evidence, outcome, precision)
        if usual is None or outcome.got is None:
            return usual is not None
        return not (errors(outcome.trial, outcome.got).reshape(usual.shape) <= usual).all()

    telling = evidence.failures
    if precision.name != evidence.inner.name:
        telling = list(filter(is_beyond_rounding, telling))
    if not (telling and all(map(cancels, telling)) and _within(evidence, envelope)):
        return None
    narrow = f" It also computes in {precision.name}." * (precision.name != evidence.inner.name)
    seen = "It fails only where the mean is large beside the spread, by as much as that would lose."
    return Diagnosis(fault.kind, describe([fault]) + narrow, seen)


def _narrow_type(evidence: Evidence, narrow: Precision) -> Diagnosis | None:
    if not _within(evidence, lambda outcome: _rounding(evidence, outcome, narrow)):
        return None
    sixteen_bits = evidence.precision is not evidence.inner
    if sixteen_bits and narrow.name != evidence.precision.name:
        return None
    if not (sixteen_bits or _is_everywhere(evidence, narrow)):
        return None
    seen = f"Every error is within what {narrow.name} would lose."
    if sixteen_bits:
        cure = f"Widen to {evidence.inner.name} before summing and squaring."
        return Diagnosis("low-precision", f"sums or squares are kept in 16 bits. {cure}", seen)
    as_narrow = evidence.conditions._replace(precision=narrow.name, tolerance=None)
    accepted = not evidence.under(as_narrow).failures
    meant = f" If it is meant so, `--dtype {narrow.name}` accepts it." * accepted
    cause = (
        f"it is judged as {evidence.precision.name}, but has only the precision of {narrow.name}"
    )
    cure = "Look for a narrower variable, constant, cast or function."
    return Diagnosis("low-precision", f"{cause}. {cure}{meant}", seen)


def _is_everywhere(evidence: Evidence, narrow: Precision) -> bool:
    """A narrow type costs digits on ordinary cases, or on all that have more digits than it."""

    def loses_digits(outcomes: list[Outcome]) -> bool:
        limits = [(one, _rounding(evidence, one, evidence.precision)) for one in outcomes]
        lost = sum(
            (errors(one.trial, one.got).reshape(limit.shape) > limit).any()
            for one, limit in limits
            if one.got is not None and limit is not None
        )
        return bool(lost > 0.4 * len(outcomes))

    inexact = [
        one
        for one in evidence.numeric
        if one.trial.case.family == "digits"
        and not all(is_exact(values, narrow) for values in (one.trial.x, *one.trial.weights))
    ]
    return loses_digits(_ordinary(evidence)) or loses_digits(inexact)


def _factors(evidence: Evidence, outcome: Outcome, slack: Array) -> Array | None:
    """The factor by which each row is off, if that is all that is wrong with it."""
    trial = outcome.trial
    assert outcome.got is not None
    shift = trial.formula_weights[1] if len(trial.formula_weights) > 1 else 0.0
    right, got = (one.reshape(-1, trial.width) - shift for one in (trial.expected, outcome.got))
    power = (right * right).sum(axis=1, keepdims=True)
    factors = np.where(power > 0, (right * got).sum(axis=1, keepdims=True) / power, 1.0)
    allowed = (
        slack + np.reshape(trial.allowed, (-1, trial.width) if np.ndim(trial.allowed) else ())
    ).max(axis=1, keepdims=True)
    return (
        factors
        if (np.abs(got - factors * right) <= 2 * np.maximum(factors, 1) * allowed).all()
        else None
    )


def _rough_root(evidence: Evidence) -> Diagnosis | None:
    """Each row is off by a small factor of its own, as much in wide rows as in narrow ones."""
    single = evidence.spec.tolerance.precisions["float32"]
    offs: dict[bool, list[float]] = {False: [], True: []}
    for outcome in evidence.numeric:
        slack = _rounding(evidence, outcome, single)
        if slack is None:
            continue
        factors = None if outcome.got is None else _factors(evidence, outcome, slack)
        if factors is None or (outcome.problem and np.abs(factors - 1).max() > _ROUGHEST_ROOT):
            return None
        if "ordinary" in outcome.trial.case.tags:
            offs[outcome.trial.width > 64] += (factors[:3, 0] - 1).tolist()
    if not (offs[False] and offs[True]):
        return None
    slim, wide = (float(np.std(offs[key])) for key in (False, True))
    worst = max(map(abs, offs[False] + offs[True]))
    if not (
        0.3 * slim < wide < 3 * slim
        and wide > 0.05 * worst
        and worst > 16 * evidence.inner.roundoff
    ):
        return None
    message = "the square root, or its reciprocal, is only approximate. Use the library's."
    return Diagnosis(
        "low-precision", message, f"Each row is off by one factor, of up to {worst:.1g}."
    )
