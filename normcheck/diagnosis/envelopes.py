"""How large an error each loss of digits can account for."""

from collections.abc import Callable

import numpy as np

from normcheck.diagnosis.evidence import Evidence
from normcheck.execution.judge import Outcome, errors
from normcheck.toolkit.operation import Array
from normcheck.toolkit.precision import Arithmetic, Precision

_SAMPLE = 40

Envelope = Callable[[Outcome], Array | None]
"""The error that a cause can account for in each element. None if it can account for any."""


def ordinary_sample(evidence: Evidence) -> list[Outcome]:
    return [one for one in evidence.numeric if "ordinary" in one.trial.case.tags][:_SAMPLE]


def rounding(evidence: Evidence, outcome: Outcome, precision: Precision) -> Array | None:
    """What right code could lose if it did all its arithmetic in this precision."""
    trial, spec = outcome.trial, evidence.spec
    if not evidence.measures(trial).root.min() ** 2 > 2.0 ** (precision.min_exponent + 4):
        return None
    arithmetic = Arithmetic(precision, precision, spec.tolerance.bound, trial.width)
    expected = {trial.primary_output: trial.expected.reshape(-1, trial.width)}
    bounds = spec.operation.bounds(trial.operands, expected, arithmetic)
    return bounds[trial.primary_output] if bounds else None


def exceeds(outcome: Outcome, limit: Array | None) -> bool:
    if limit is None:
        return False
    if outcome.got is None:
        return True
    within = errors(outcome.trial, outcome.got).reshape(limit.shape) <= limit
    return not (within | (limit == np.inf)).all()


def covers(evidence: Evidence, envelope: Envelope) -> bool:
    """Whether it accounts for every failure."""
    for outcome in (one for one in evidence.numeric if one.problem):
        limit = envelope(outcome)
        if limit is not None and exceeds(outcome, limit + outcome.trial.allowed_by_row):
            return False
    return True


def row_factors(outcome: Outcome, slack: Array) -> Array | None:
    """The factor by which each row is off, if that is all that is wrong with it."""
    trial = outcome.trial
    if outcome.got is None:
        return None
    shift = sum(trial.formula_weights[1:])
    right, got = (one.reshape(-1, trial.width) - shift for one in (trial.expected, outcome.got))
    power = (right * right).sum(axis=1, keepdims=True)
    factors = np.where(power > 0, (right * got).sum(axis=1, keepdims=True) / power, 1.0)
    allowed = 2 * np.maximum(factors, 1) * (slack + trial.allowed_by_row).max(axis=1, keepdims=True)
    return factors if (np.abs(got - factors * right) <= allowed).all() else None
