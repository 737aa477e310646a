"""Causes of a wrong further output, such as a saved mean, where the main output is right."""

import functools
from collections.abc import Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis import sizes
from normcheck.diagnosis.evidence import Evidence, clearest
from normcheck.diagnosis.formulas import describe, exact_faults
from normcheck.diagnosis.hypotheses import Hypotheses, Hypothesis, established, survivor
from normcheck.execution.judge import Outcome
from normcheck.toolkit.operation import Model

_SMALL = 1024
_NEARER = 4
"""A model explains a wrong output if it is this many times closer to it than the reference is."""


def wrong_output(evidence: Evidence) -> Hypotheses:
    spec, probes = evidence.spec, evidence.probes

    def only_they_are_wrong(failures: Sequence[Outcome]) -> bool:
        primary = spec.primary_output
        return all(
            failure.wrong_outputs and primary not in failure.wrong_outputs for failure in failures
        )

    if not only_they_are_wrong(evidence.failures):
        return
    wrong = dict.fromkeys(name for failure in evidence.failures for name in failure.wrong_outputs)
    ordinary = [failure for failure in evidence.failures if "ordinary" in failure.trial.case.tags]
    again = probes.mirrored(clearest(ordinary or evidence.failures).trial)
    if wrong.keys().isdisjoint(spec.further_results):
        message = f"the output is right, but not the {' or the '.join(wrong)} that it saves."
        diagnosis = Diagnosis("statistics", f"{message} Store each row's own value, for every row.")
        yield Hypothesis(diagnosis, [again], only_they_are_wrong)
        return

    seen = f"{spec.primary_output} is right in every case, and {' or '.join(wrong)} is not."
    new = [again, *(probes.trial(probes.dense(shape)) for shape in evidence.shapes)]
    small = [outcome for outcome in evidence.numeric if outcome.trial.x.size <= _SMALL]
    usual = [outcome for outcome in small if "ordinary" in outcome.trial.case.tags]
    usual.sort(key=lambda outcome: not outcome.problem)
    for fault in exact_faults(evidence):
        gives = functools.partial(_gives, evidence, fault.model)
        if gives(usual):
            yield Hypothesis(
                Diagnosis(fault.kind, describe([fault]), seen),
                new,
                lambda outcomes: bool(outcomes[0].problem) and gives(outcomes),  # noqa: B023
            )
    if path := survivor(evidence, [functools.partial(sizes.in_a_path, ())]):
        yield established(path.diagnosis._replace(evidence=seen), path.options)
    message = f"{spec.primary_output} is right, but not {' or '.join(wrong)}."
    diagnosis = Diagnosis("further-output", f"{message} The spec has {spec.formula}.")
    yield Hypothesis(diagnosis, [again], only_they_are_wrong)


def _gives(evidence: Evidence, model: Model, outcomes: Sequence[Outcome]) -> bool:
    """Whether the model reproduces the wrong outputs, and is right where the port is."""
    for outcome in outcomes:
        trial = outcome.trial
        predicted = evidence.predictions(model, trial, trial.epsilon)
        for name in (name for name in outcome.outputs if evidence.spec.per(name) != "row"):
            if name not in trial.outputs:
                continue
            got, (_, expected, allowed) = outcome.outputs[name].ravel(), trial.outputs[name][0]
            if name not in predicted or predicted[name].size != got.size:
                return False
            apart = np.abs(got - predicted[name].ravel())
            if name in outcome.wrong_outputs:
                error = np.abs(got - expected.ravel()).max()
                # The model's values may be larger than the right ones, and so round by more.
                rounding = 4 * trial.row_count * evidence.precision.roundoff * np.abs(got).max()
                slack = np.minimum(np.ravel(allowed) + rounding, error / _NEARER)
                allowed = np.maximum(slack, np.ravel(allowed) * (error < _NEARER * np.max(allowed)))
            if not (apart <= 2 * np.ravel(allowed)).all():
                return False
    return True
