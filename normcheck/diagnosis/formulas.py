"""Causes from the catalogue: a faulty formula that gives the port's every output."""

import itertools
import math
import shlex
from collections.abc import Iterator, Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.common.phrases import counted
from normcheck.diagnosis.evidence import Changes, Evidence
from normcheck.diagnosis.fitting import fits, formula_hypothesis, varied_trials
from normcheck.diagnosis.hypotheses import Hypotheses, contrast
from normcheck.suite.catalogue import Fault, faults_of
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Model

_PLAIN_CASES = 8
_WITNESSES = 3

Combination = tuple[Sequence[Fault], Model]


def exact_faults(evidence: Evidence) -> list[Fault]:
    """The exactly modelled faults that this port could have."""
    faults = (fault for fault in faults_of(evidence.spec) if fault.exact)
    return [fault for fault in faults if evidence.form.rank != 1 or not fault.across_rows]


def common_faults(evidence: Evidence, count: int) -> Iterator[Combination]:
    """Each combination of `count` common faults that can occur together, with its model."""
    common = [fault for fault in exact_faults(evidence) if fault.common]
    for faults in itertools.combinations(common, count):
        if model := evidence.spec.operation.model([fault.name for fault in faults]):
            yield faults, model


def one_fault(evidence: Evidence) -> Hypotheses:
    fitting = [fault for fault in exact_faults(evidence) if fits(evidence, fault.model)]
    # At 16 bits, no epsilon and a tiny one differ only in whether a constant row blows up.
    blown_up = [outcome.trial for outcome in evidence.numeric if outcome.error == math.inf][
        :_WITNESSES
    ]
    if len(fitting) > 1 and blown_up:
        fitting = [fault for fault in fitting if _blows_up(evidence, fault, blown_up)] or fitting
    # If related faults fit equally well at this precision, prefer a common one.
    if len({fault.kind.partition("-")[0] for fault in fitting}) == 1:
        fitting = [fault for fault in fitting if fault.common] or fitting
    return _if_agreed(evidence, [([fault], fault.model) for fault in fitting])


def _blows_up(evidence: Evidence, fault: Fault, trials: Sequence[Trial]) -> bool:
    outputs = (evidence.predict(fault.model, trial, trial.epsilon) for trial in trials)
    return all(y is None or not np.isfinite(y).all() for y in outputs)


def two_faults(evidence: Evidence) -> Hypotheses:
    pairs = common_faults(evidence, 2)
    return _if_agreed(evidence, [(pair, model) for pair, model in pairs if fits(evidence, model)])


def _if_agreed(evidence: Evidence, fitting: Sequence[Combination]) -> Hypotheses:
    """A hypothesis for each combination that fits, if all are of one kind.

    If several kinds fit, new inputs decide. If they do not, nothing is claimed.
    """
    if len({faults[0].kind for faults, _ in fitting}) > 1:
        more = evidence.of([*evidence.outcomes, *evidence.run(varied_trials(evidence))])
        fitting = [(faults, model) for faults, model in fitting if fits(more, model)]
    if len({faults[0].kind for faults, _ in fitting}) == 1:
        for faults, model in fitting:
            options = declaring(evidence, faults) or {}
            message = describe(faults)
            yield formula_hypothesis(evidence, faults[0].kind, message, model, options=options)


def declaring(evidence: Evidence, faults: Sequence[Fault]) -> Changes | None:
    """The options that declare these faults as intended. None if one of them has no such option."""
    if not all(fault.accepted_by for fault in faults):
        return None
    words = [word for fault in faults for word in shlex.split(fault.accepted_by)]
    variants = [word for word in words if word in evidence.spec.variants]
    declared = evidence.options.variant
    is_new = variants and set(declared).isdisjoint(variants)
    return {"variant": (*declared, *variants)} if is_new else {}


def weights_misapplied(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the port is right only where the weights are neutral (ones and zeros)."""
    spec, probes = evidence.spec, evidence.probes
    plain = [
        outcome
        for outcome in evidence.numeric
        if all(
            np.all(values == weight.neutral)
            for weight, values in zip(spec.weights, outcome.trial.formula_weights, strict=True)
        )
    ]
    ordinary = [outcome for outcome in evidence.numeric if "ordinary" in outcome.trial.case.tags]
    grossly_wrong = sum(outcome.got is not None and outcome.error > 0.1 for outcome in ordinary)
    if (
        len(plain) < _PLAIN_CASES
        or any(outcome.problem for outcome in plain)
        or grossly_wrong <= 0.9 * len(ordinary)
    ):
        return
    neutral = " and ".join(f"{weight.name} is {weight.neutral:g}" for weight in spec.weights)
    diagnosis = Diagnosis(
        "affine",
        f"{' or '.join(spec.weight_names)} is misapplied. The spec has {spec.formula}.",
        f"All {counted(len(plain), 'case')} in which {neutral} pass, and ordinary weights fail.",
    )
    inputs = [probes.heavy_tailed(shape) for shape in evidence.shapes]
    yield contrast(diagnosis, list(map(probes.trial, inputs)), list(map(probes.plain, inputs)))


def describe(faults: Sequence[Fault]) -> str:
    causes = ", and ".join(fault.cause for fault in faults)
    return f"{causes}. {' '.join(f'{fault.cure}.' for fault in faults)}"
