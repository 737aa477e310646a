"""Causes for a fused add or a backward pass, whose main output is not simply the norm of x."""

import functools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.envelopes import in_groups, sample
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.experiments import Inconclusive
from normcheck.diagnosis.formulas import describe
from normcheck.diagnosis.hypotheses import (
    Explanation,
    Hypotheses,
    Hypothesis,
    established,
    survivor,
)
from normcheck.diagnosis.precision import NOISIEST, noisy_types
from normcheck.execution.judge import Outcome, typical
from normcheck.suite.catalogue import faults_of
from normcheck.toolkit.binding import ADDEND
from normcheck.toolkit.operation import Array
from normcheck.toolkit.precision import Precision

_NEEDS_NO_RESIDUAL = Diagnosis(
    "residual", "it is right only while the residual is zero. Look for x where the sum is due."
)
_ALIKE = 16
"""Two errors are alike if one is at most this many times the other."""


def as_a_norm(explanations: Iterable[Explanation], evidence: Evidence) -> Hypotheses:
    """Diagnose a fused add as a plain norm, if it also fails with a residual of zero."""
    if (view := _as_a_norm(evidence)) is None:
        return
    # A slight fault of the norm, such as its epsilon, does not explain a gross error.
    errors = {failure.trial.case.id: failure.error for failure in view.failures}
    alike = sum(
        _ALIKE * errors.get(failure.trial.case.id, -1) >= failure.error
        for failure in evidence.failures
    )
    if 2 * alike > len(evidence.failures) and (cause := survivor(view, explanations)):
        yield established(cause.diagnosis, cause.options)


def _as_a_norm(evidence: Evidence) -> Evidence | None:
    cases = []
    for case in (outcome.trial.case for outcome in evidence.outcomes):
        inputs = evidence.spec.operation.as_norm(case.inputs)
        if inputs is None:
            return None
        cases.append(case._replace(inputs=inputs))
    view = Evidence(evidence.subject._replace(as_norm=True), (), evidence.changes, evidence.shapes)
    return view.of(view.run(view.probes.fair(cases)))


def only_with_a_residual(evidence: Evidence) -> Hypotheses:
    """The hypothesis that a fused add is right as a plain norm, and so mishandles the residual."""
    is_gross = any("ordinary" in failure.trial.case.tags for failure in evidence.wrong)
    if is_gross and (view := _as_a_norm(evidence)) and view.outcomes and not view.failures:
        yield established(_NEEDS_NO_RESIDUAL)


def x_in_place_of_the_sum(evidence: Evidence) -> Hypotheses:
    """The hypothesis that a fused add's backward pass is right only while the residual is zero."""
    if all(value.array != ADDEND for value in evidence.form.binding.values()):
        return
    probes = evidence.probes
    inputs = [probes.dense(shape) for shape in evidence.shapes]
    inputs += [np.where(np.arange(x.shape[-1]) % 2, 0.0, x) for x in inputs]

    def predicts(outcomes: Sequence[Outcome]) -> bool:
        half = len(outcomes) // 2
        return [bool(outcome.problem) for outcome in outcomes] == [True] * half + [False] * half

    yield Hypothesis(_NEEDS_NO_RESIDUAL, list(map(probes.trial, inputs)), predicts)


def division_by_a_weight(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the port divides by a weight, and so gives no number if one is zero."""
    faults = {fault.name: fault for fault in faults_of(evidence.spec)}
    has_no_zero = all(failure.trial.formula_weights[0].all() for failure in evidence.failures)
    if (fault := faults.get("normalised-from-output")) is None or has_no_zero:
        return
    probes, shape = evidence.probes, evidence.shapes[0]
    x, (gain, *shifts) = probes.dense(shape), probes.weights(shape[1])
    with_zero = np.where(np.arange(shape[1]) == 1, 0.0, gain)

    def predicts(outcomes: Sequence[Outcome]) -> bool:
        ordinary, zero = outcomes
        return not ordinary.problem and (zero.error == math.inf or zero.problem == "raised")

    seen = "One weight of zero makes an ordinary input give no number."
    trials = [probes.trial(x, (weight, *shifts)) for weight in (gain, with_zero)]
    yield Hypothesis(Diagnosis(fault.kind, describe([fault]), seen), trials, predicts)


def noise(evidence: Evidence) -> Hypotheses:
    """The hypothesis of a narrower type, whose errors differ between nearly equal inputs."""
    probes, shape = evidence.probes, max(evidence.shapes)
    for narrow, diagnosis, options in noisy_types(evidence):
        inputs, weights = sample(shape, probes.dense), probes.weights(shape[1])
        nudged = [x * (1 + probes.uniform(*shape) / 16) for x in inputs]
        yield Hypothesis(
            diagnosis,
            [probes.trial(x, weights) for x in (*inputs, *nudged)],
            functools.partial(_is_noise, evidence, narrow),
            options,
        )


def _is_noise(evidence: Evidence, narrow: Precision, outcomes: Sequence[Outcome]) -> bool:
    first, nudged = map(_relative_errors, in_groups(outcomes, 2))
    least = max(narrow.roundoff / 40, 4 * evidence.precision.roundoff)
    most = min(narrow.roundoff * (4 + math.sqrt(outcomes[0].trial.width)), NOISIEST)
    return bool(least < typical(first) < most and np.corrcoef(first, nudged)[0, 1] < 0.6)


def _relative_errors(outcomes: Sequence[Outcome]) -> Array:
    if any(outcome.got is None for outcome in outcomes):
        raise Inconclusive
    return np.concatenate(
        [
            np.ravel(outcome.got - outcome.trial.expected) / typical(outcome.trial.expected)
            for outcome in outcomes
        ]
    )
