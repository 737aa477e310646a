"""A variance that is computed in one pass, whose error grows with the square of the offset."""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.envelopes import covers, in_groups, rounding, row_errors, sample
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.formulas import describe
from normcheck.diagnosis.hypotheses import Hypotheses, Hypothesis
from normcheck.diagnosis.probes import Shape
from normcheck.execution.judge import Outcome, typical
from normcheck.suite.catalogue import faults_of
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Array
from normcheck.toolkit.precision import Precision

_LOST = 2.0**-9
"""The new inputs are made so that one rounding changes the variance by this fraction."""


def one_pass(evidence: Evidence) -> Hypotheses:
    faults = {fault.name: fault for fault in faults_of(evidence.spec)}
    single = evidence.spec.tolerance.precisions["float32"]
    for precision in dict.fromkeys([evidence.inner, single]):
        also = "" if precision is evidence.inner else f" It also computes in {precision.name}."
        fault = faults.get("one-pass-variance")
        if fault and _accounts_for(evidence, precision, lambda rows: 0):
            seen = "Its error grows with the square of the mean over the spread."
            diagnosis = Diagnosis(fault.kind, describe([fault]) + also, seen)
            yield _on_offsets(evidence, precision, diagnosis)
        fault = faults.get("shifted-one-pass-variance")
        if fault and _accounts_for(evidence, precision, lambda rows: rows[:, :1]):
            seen = "An outlier costs it digits in the first column, and far fewer in the second."
            yield _on_outliers(evidence, Diagnosis(fault.kind, describe([fault]) + also, seen))


def _accounts_for(
    evidence: Evidence, precision: Precision, pivot: Callable[[Array], Array | float]
) -> bool:
    """Whether summing squares about `pivot` could lose as many digits as the failures do."""

    def envelope(outcome: Outcome) -> Array | None:
        trial = outcome.trial
        measures, usual = evidence.measures(trial), rounding(evidence, outcome, precision)
        squares = np.square(trial.rows - pivot(trial.rows)).mean(1, keepdims=True)
        lost = 2 * (trial.width + 8) * precision.roundoff * (squares / measures.root**2 + 1)
        if usual is None or (outcome.got is None and lost.max() >= 0.5):
            return None
        return np.where(lost < 0.5, usual + measures.scaled * lost, np.inf)

    return covers(evidence, envelope)


def _on_offsets(evidence: Evidence, precision: Precision, diagnosis: Diagnosis) -> Hypothesis:
    """Test for a one-pass variance, with rows on a large offset, a smaller one, and none."""
    probes, shape = evidence.probes, max(evidence.shapes, key=lambda shape: shape[1])
    # On a larger offset even right code loses so many digits that the case is not fair.
    fairest = evidence.spec.tolerance.fair_below / 16 if evidence.inner.bits > 24 else 1 / 16
    fairest /= (shape[1] + 16) * evidence.inner.roundoff
    offset = min(math.sqrt(_LOST / precision.roundoff), fairest, 1 / evidence.precision.roundoff)

    def rows(ratio: float, shape: Shape) -> Array:
        return np.asarray(
            1.7 * probes.uniform(*shape) + ratio * (0.85 + probes.uniform(shape[0], 1) / 8)
        )

    groups = (sample(shape, functools.partial(rows, ratio)) for ratio in (offset, offset / 8, 0))
    trials = [probes.plain(x) for group in groups for x in group]

    def predicts(outcomes: Sequence[Outcome]) -> bool:
        large, small, none = (row_errors(group) for group in in_groups(outcomes, 3))
        size, expected = typical(large.factor), precision.roundoff * offset**2
        # Rule out a rounded mean, whose error grows only linearly and shifts the whole row.
        return bool(
            expected / 30 / math.sqrt(shape[1]) < size < expected * shape[1]
            and size > 3 * typical(large.offset)
            and size > 16 * typical(small.factor) - 16 * typical(none.factor)
            and size > 4 * typical(none.factor)
            and np.std(large.factor) > size / 8
            and large.factor.min() < 0 < large.factor.max()  # A rounded mean only adds to it.
        )

    return Hypothesis(diagnosis, trials, predicts)


def _on_outliers(evidence: Evidence, diagnosis: Diagnosis) -> Hypothesis:
    probes = evidence.probes
    rows, width = max(evidence.shapes, key=lambda shape: shape[1])
    widest = max(failure.trial.width for failure in evidence.failures)
    inputs = sample((rows, max(width, min(widest, 4096))), probes.dense)

    def with_outlier(x: Array, column: int) -> Trial:
        x = x.copy()
        x[:, column] = 2000 + 900 * probes.uniform(len(x))
        return probes.plain(x)

    def predicts(outcomes: Sequence[Outcome]) -> bool:
        first, second = (row_errors(group).factor for group in in_groups(outcomes, 2))
        return bool(typical(first) > 8 * typical(second) and np.std(first) > typical(first) / 4)

    return Hypothesis(diagnosis, [with_outlier(x, at) for at in (0, 1) for x in inputs], predicts)
