"""Whether a model of a faulty port gives the outputs that were seen, and those of new inputs."""

import functools
import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.evidence import NO_CHANGES, Changes, Evidence, clearest
from normcheck.diagnosis.hypotheses import Hypothesis
from normcheck.execution.judge import Outcome
from normcheck.execution.worker import FATAL
from normcheck.suite.case import SECOND_CALL, THROUGH_SUM
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Array, Model

# If rounding alone can move a row by this fraction of its size, the row cannot test a formula.
_UNSTABLE = 0.05
_NO_DEPARTURE = 0.02
_SCALES_AND_EPSILONS = ((0, 3e-4), (3, 2e-7), (-5, 7e-4), (-9, 3e-6), (-13, 4e-9), (-25, 6e-11))
_LARGEST_FOR_SCALES = 30_000

EpsilonRule = Callable[[Trial], float]
Fit = Literal["matches", "differs", "no claim"]


def as_given(trial: Trial) -> float:
    return trial.epsilon


def formula_hypothesis(
    evidence: Evidence,
    kind: str,
    message: str,
    model: Model,
    rule: EpsilonRule = as_given,
    options: Changes = NO_CHANGES,
) -> Hypothesis:
    """The hypothesis that the port computes `model`, which already `fits` the evidence."""
    return Hypothesis(
        Diagnosis(kind, message, "Every output matches that formula."),
        varied_trials(evidence),
        lambda new: all(
            fit(evidence, model, outcome, rule(outcome.trial)) != "differs" for outcome in new
        ),
        options,
    )


def varied_trials(evidence: Evidence) -> list[Trial]:
    """New inputs that tell formulas apart: at many scales, with many epsilons."""
    probes, cases = evidence.probes, []
    for turn, (exponent, epsilon) in enumerate(_SCALES_AND_EPSILONS):
        shape = evidence.shapes[turn % len(evidence.shapes)]
        if turn % 2 and math.prod(shape) > _LARGEST_FOR_SCALES:
            continue
        x = (probes.dense if turn % 3 else probes.heavy_tailed)(shape) * 2.0**exponent
        cases.append(probes.case(x, epsilon=epsilon, tight_sums=3))
        cases.append(probes.case(-x, omit_epsilon=True))
    # A row with one nonzero value tells a wrong divisor (d - 1) from a column that the sum misses.
    lone = np.zeros(shape := min(evidence.shapes, key=math.prod))
    lone[:, -1] = probes.heavy_tailed(shape)[:, -1]
    cases.append(probes.case(lone, tight_sums=3))
    for failure in [clearest(evidence.wrong)] if evidence.wrong else []:
        trial = failure.trial
        cases += [probes.case(trial.x * by, trial.weights, trial.case.epsilon) for by in (-1, 0.5)]
    return probes.fair(cases)


def fits(evidence: Evidence, model: Model, rule: EpsilonRule = as_given) -> bool:
    """Whether the model matches every output, and positively explains at least one failure."""
    explained = False
    for outcome in evidence.most_telling:
        if outcome.problem is None and not explained:
            return False
        agreement = fit(evidence, model, outcome, rule(outcome.trial))
        if agreement == "differs":
            return False
        explained = explained or (
            agreement == "matches" and foresees(evidence, model, outcome, rule)
        )
    return explained


def foresees(
    evidence: Evidence, model: Model, outcome: Outcome, rule: EpsilonRule = as_given
) -> bool:
    """Whether the model is clearly nearer to the output than the right formula is."""
    predicted = evidence.predict(model, outcome.trial, rule(outcome.trial))
    assert predicted is not None and outcome.got is not None
    return bool(np.abs(outcome.got.ravel() - predicted.ravel()).max() < outcome.error / 4)


def fit(evidence: Evidence, model: Model, outcome: Outcome, epsilon: float) -> Fit:
    """Compare one output with the model's. "no claim" means that the case cannot test it."""
    trial = outcome.trial
    if trial.case.staging.layout in (SECOND_CALL, THROUGH_SUM):
        return "no claim"  # Its output may include another gradient, which no model has.
    predicted = evidence.predict(model, trial, epsilon)
    if predicted is None:
        return "no claim" if outcome.problem else "differs"
    doubt = functools.partial(_doubt, evidence, model, trial, epsilon, predicted)
    if outcome.got is None:
        # Some languages raise where others divide by zero.
        unsound = outcome.problem not in FATAL and doubt().max()
        return "no claim" if unsound == math.inf else "differs"
    constants = evidence.spec.tolerance.bound
    sums = constants["per_column"] * max(trial.x.shape) + constants["constant"]
    relative = 2 * sums * evidence.inner.roundoff + 4 * evidence.precision.roundoff
    excess = np.abs(outcome.got.reshape(predicted.shape) - predicted)
    excess -= trial.allowed_by_row
    if excess.max() <= 0:
        return "matches"
    # The model's outputs may be larger than the right ones, so allow for their larger rounding
    # error. Do so only if the port fails this case and the model departs from the reference.
    departure = np.abs(predicted - trial.expected.reshape(predicted.shape))
    if outcome.problem and not (departure <= _NO_DEPARTURE * trial.allowed_by_row).all():
        excess -= relative * (np.abs(predicted) + np.abs(trial.formula_weights[-1]))
        if excess.max() <= 0:
            return "matches"
    leeway = doubt()
    if not ((excess <= leeway) | (leeway == math.inf)).all():
        return "differs"
    return "no claim" if leeway.max() == math.inf else "matches"


@functools.lru_cache(8)
def _nudges(shape: tuple[int, ...]) -> Array:
    return np.arange(math.prod(shape)).reshape(shape) * 7 % 5 / 2 - 0.75


def _doubt(
    evidence: Evidence, model: Model, trial: Trial, epsilon: float, predicted: Array
) -> Array:
    """How far rounding could move each row of the model's output; infinite if it is unstable."""
    signs = _nudges(trial.x.shape)
    nudged = trial.x * (1 + (max(trial.x.shape) + 4) * evidence.inner.roundoff * signs)
    nudged[np.abs(nudged) < 2.0 ** (evidence.inner.min_exponent / 2)] = 0  # Its square underflows.
    other = evidence.predict(model, trial, epsilon, nudged)
    assert other is not None
    moved = np.abs(other - predicted).max(axis=1, keepdims=True)
    size = np.abs(predicted).max(axis=1, keepdims=True)
    scale = np.maximum(size, np.abs(trial.formula_weights[0]).max())
    sound = (moved <= _UNSTABLE * scale) & (size < evidence.precision.largest)
    return np.where(sound, 4 * moved, math.inf)
