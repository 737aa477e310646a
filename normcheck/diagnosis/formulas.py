"""Diagnoses from the catalogue: a faulty formula that gives the port's every output."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.common.phrases import counted
from normcheck.diagnosis.evidence import Evidence
from normcheck.suite.catalogue import Fault, faults_of
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Model

_PLAIN_CASES = 8
_WITNESSES = 3


def exact_faults(evidence: Evidence) -> list[Fault]:
    """Those that this port could have."""
    faults = (fault for fault in faults_of(evidence.spec) if fault.exact)
    return [fault for fault in faults if evidence.form.rank != 1 or not fault.across_rows]


def one_fault(evidence: Evidence) -> Diagnosis | None:
    fitting = [fault for fault in exact_faults(evidence) if evidence.fits(fault.model)]
    # At 16 bits, no epsilon and a tiny one differ only in whether a constant row blows up.
    blown_up = [one.trial for one in evidence.numeric if one.error == math.inf][:_WITNESSES]
    if len(fitting) > 1 and blown_up:
        fitting = [one for one in fitting if _blows_up(evidence, one, blown_up)] or fitting
    # Where the precision hides the difference, a common fault beats a rare one with the same cure.
    if len({fault.kind.partition("-")[0] for fault in fitting}) == 1:
        fitting = [fault for fault in fitting if fault.common] or fitting
    return _agreed(evidence, [[fault] for fault in fitting])


def _blows_up(evidence: Evidence, fault: Fault, trials: Sequence[Trial]) -> bool:
    outputs = (evidence.predict(fault.model, trial, trial.epsilon) for trial in trials)
    return all(y is None or not np.isfinite(y).all() for y in outputs)


def common_faults(evidence: Evidence, count: int) -> Iterator[tuple[Sequence[Fault], Model]]:
    """Each set of so many that can occur together, with its model."""
    common = [fault for fault in exact_faults(evidence) if fault.common]
    for faults in itertools.combinations(common, count):
        if model := evidence.spec.operation.model([fault.name for fault in faults]):
            yield faults, model


def two_faults(evidence: Evidence) -> Diagnosis | None:
    pairs = common_faults(evidence, 2)
    return _agreed(evidence, [pair for pair, model in pairs if evidence.fits(model)])


def weights_misapplied(evidence: Evidence) -> Diagnosis | None:
    """No model fits, but the port is right wherever the weights change nothing, and only there."""
    spec = evidence.spec
    plain = [
        outcome
        for outcome in evidence.numeric
        if all(
            np.all(values == one.neutral)
            for one, values in zip(spec.weights, outcome.trial.formula_weights, strict=True)
        )
    ]
    ordinary = [one for one in evidence.numeric if "ordinary" in one.trial.case.tags]
    grossly_wrong = sum(one.got is not None and one.error > 0.1 for one in ordinary)
    if (
        len(plain) < _PLAIN_CASES
        or any(one.problem for one in plain)
        or grossly_wrong <= 0.9 * len(ordinary)
    ):
        return None
    weights = " or ".join(spec.weight_names)
    neutral = " and ".join(f"{weight.name} is {weight.neutral:g}" for weight in spec.weights)
    return Diagnosis(
        "affine",
        f"{weights} is misapplied. The spec has {spec.formula}.",
        f"All {counted(len(plain), 'case')} in which {neutral} pass, and ordinary weights fail.",
    )


def describe(faults: Sequence[Fault]) -> str:
    causes = ", and ".join(fault.cause for fault in faults)
    return f"{causes}. {' '.join(f'{fault.cure}.' for fault in faults)}"


def matching(evidence: Evidence) -> str:
    return f"All {counted(len(evidence.outcomes), 'case')} match that formula."


def _agreed(evidence: Evidence, fitting: Sequence[Sequence[Fault]]) -> Diagnosis | None:
    """Faults of different kinds that fit alike leave the cause open."""
    if len({faults[0].kind for faults in fitting}) != 1:
        return None
    faults = fitting[0]
    options = " ".join(fault.accepted_by for fault in faults)
    meant = (
        f" If it is meant so, `{options}` accepts it."
        if all(one.accepted_by for one in faults)
        else ""
    )
    return Diagnosis(faults[0].kind, describe(faults) + meant, matching(evidence))
