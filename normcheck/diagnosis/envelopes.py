"""Bounds on the error that a loss of precision can explain, and a split of errors into parts."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.experiments import Inconclusive
from normcheck.diagnosis.probes import Shape
from normcheck.execution.judge import Outcome, errors
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Array
from normcheck.toolkit.precision import Arithmetic, Precision

_ENOUGH_ROWS = 16

Envelope = Callable[[Outcome], Array | None]
"""Gives the error that a cause can explain in each element, or None if it can explain any."""


def bound(evidence: Evidence, trial: Trial, arithmetic: Arithmetic) -> Array | None:
    expected = {trial.primary_output: trial.expected.reshape(-1, trial.width)}
    bounds = evidence.spec.operation.bounds(trial.operands, expected, arithmetic)
    return bounds[trial.primary_output] if bounds else None


def rounding(evidence: Evidence, outcome: Outcome, precision: Precision) -> Array | None:
    """The error that right code could have if it did all its arithmetic in `precision`."""
    trial, constants = outcome.trial, evidence.spec.tolerance.bound
    if not evidence.measures(trial).root.min() ** 2 > 2.0 ** (precision.min_exponent + 4):
        return None
    return bound(evidence, trial, Arithmetic(precision, precision, constants, trial.width))


def exceeds(outcome: Outcome, limit: Array | None) -> bool:
    if limit is None:
        return False
    if outcome.got is None:
        return True
    within = errors(outcome.trial, outcome.got).reshape(limit.shape) <= limit
    return not (within | (limit == np.inf)).all()


def covers(evidence: Evidence, envelope: Envelope) -> bool:
    """Whether the error of every failure lies within the envelope."""
    for outcome in (outcome for outcome in evidence.numeric if outcome.problem):
        limit = envelope(outcome)
        if limit is not None and exceeds(outcome, limit + outcome.trial.allowed_by_row):
            return False
    return True


def unweighted(trial: Trial, y: Array) -> Array:
    """The output as it was before the weights applied. NaN where a weight of zero hides it."""
    gain, *shifts = trial.formula_weights
    return np.asarray((y.reshape(-1, trial.width) - sum(shifts)) / np.where(gain, gain, np.nan))


def weighted(weights: Sequence[Array], normalised: Array) -> Array:
    return np.asarray(normalised * weights[0] + sum(weights[1:]))


class RowErrors(NamedTuple):
    """The error of each row before the weights apply, in three parts."""

    factor: Array
    """The part that a wrong root would explain, as a fraction of the row."""
    offset: Array
    """The part that a wrong mean would explain."""
    scatter: Array
    """The root mean square of what is left."""


def row_errors(outcomes: Sequence[Outcome]) -> RowErrors:
    parts = []
    for outcome in outcomes:
        if outcome.got is None:
            raise Inconclusive
        right = unweighted(outcome.trial, outcome.trial.expected)
        error = unweighted(outcome.trial, outcome.got) - right
        right, offset = right - right.mean(1, keepdims=True), error.mean(1, keepdims=True)
        factor = np.nan_to_num((right * error).sum(1) / (right * right).sum(1), nan=0.0)
        rest = error - offset - factor[:, None] * right
        parts.append((factor, offset[:, 0], np.sqrt((rest * rest).mean(1))))
    return RowErrors(*map(np.concatenate, zip(*parts, strict=True)))


def sample(shape: Shape, make: Callable[[Shape], Array]) -> list[Array]:
    """Inputs of this shape, with enough rows in all to tell noise from a systematic error."""
    return [make(shape) for _ in range(math.ceil(_ENOUGH_ROWS / shape[0]))]


def in_groups(outcomes: Sequence[Outcome], count: int) -> list[Sequence[Outcome]]:
    size = len(outcomes) // count
    return [outcomes[start : start + size] for start in range(0, len(outcomes), size)]
