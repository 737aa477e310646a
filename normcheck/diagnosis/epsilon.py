"""Measures the epsilon that is in effect, from how far it shrinks a row of tiny values."""

import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.common.phrases import number, significant
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.formulas import common_faults, describe, matching
from normcheck.execution.judge import Outcome
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Model

_EXPONENTS = (-70.0, 10.0)
_HALVINGS = 40
_MOST_TRIED = 12

Rule = Callable[[Trial, float], float]
"""The epsilon in effect in a trial, given the number that was measured."""


def _own(trial: Trial, value: float) -> float:
    return value if trial.own_epsilon else trial.epsilon


def own_epsilon(evidence: Evidence, other_options: str = "") -> Diagnosis | None:
    """The port's fixed or default epsilon is all that is wrong."""
    if not all(failure.trial.own_epsilon for failure in evidence.failures):
        return None
    value = _fitted(evidence, _right(evidence), _own, own=True)
    if value is None or evidence.under(evidence.conditions._replace(own_epsilon=value)).failures:
        return None
    which = "epsilon" if evidence.conditions.takes_epsilon == "never" else "default epsilon"
    return Diagnosis(
        "epsilon-value",
        f"right except for its {which}, {_against_expected(evidence, value)}; "
        f"all cases pass with `{other_options}--epsilon {number(value, 9)}`.",
    )


def other_epsilon(evidence: Evidence) -> Diagnosis | None:
    """The port takes an epsilon, but another is in effect."""
    model = _right(evidence)
    if evidence.conditions.takes_epsilon == "never":
        return None
    if evidence.fits(model, lambda trial: _own(trial, 0.0)):
        cure = f"Make it {number(evidence.spec.default_epsilon)}."
        return Diagnosis("epsilon-missing", f"its default epsilon is 0. {cure}", matching(evidence))
    rules: dict[str, Rule] = {
        "the epsilon argument is ignored, and {} is used. Use the argument.": lambda _, value: (
            value
        ),
        "epsilon is multiplied by {}. Add it as it is.": lambda trial, value: value * trial.epsilon,
        "{} is added besides epsilon. Add epsilon alone.": lambda trial, value: (
            value + trial.epsilon
        ),
    }
    for message, rule in rules.items():
        value = _fitted(evidence, model, rule, own=False)
        if value is not None and not _is_remembered(evidence, value):
            return Diagnosis("epsilon-value", message.format(number(value)), matching(evidence))
    return None


def _is_remembered(evidence: Evidence, value: float) -> bool:
    """An epsilon that is kept from the first call looks like a fixed one, but in a new process."""
    first = evidence.outcomes[0].trial.epsilon
    if not (math.isclose(value, first, rel_tol=0.01) and evidence.port_run.port.isolated):
        return False
    return not evidence.port_run.afresh([evidence.failures[0].trial])[0].problem


def with_other_faults(evidence: Evidence) -> Diagnosis | None:
    large = (one for one in evidence.numeric if "ordinary" in one.trial.case.tags)
    witness = next((one for one in large if one.trial.width > 2 and one.got is not None), None)
    if evidence.conditions.takes_epsilon == "always" or witness is None or witness.got is None:
        return None
    for faults, model in itertools.chain(common_faults(evidence, 1), common_faults(evidence, 2)):
        # Epsilon hardly matters on an ordinary case, so that rules most models out cheaply.
        rough = evidence.predict(model, witness.trial, witness.trial.epsilon)
        if rough is None or not np.allclose(rough.ravel(), witness.got.ravel(), 0.05, 0.05):
            continue
        if (value := _fitted(evidence, model, _own, own=True)) is not None:
            accepting = [fault.accepted_by for fault in faults]
            whole = all(accepting)
            option = " ".join([*(accepting if whole else []), f"--epsilon {number(value, 9)}"])
            also = f"Also, its own epsilon is {_against_expected(evidence, value)};"
            also += f" `{option}` accepts {'all of this' if whole else 'that'}."
            return Diagnosis(faults[0].kind, f"{describe(faults)} {also}", matching(evidence))
    return None


def _right(evidence: Evidence) -> Model:
    model = evidence.spec.operation.model([])
    assert model is not None
    return model


def _against_expected(evidence: Evidence, value: float) -> str:
    source = "--epsilon says" if evidence.port_run.options.epsilon else "the spec has"
    return f"{number(value)} where {source} {number(evidence.conditions.own_epsilon)}"


def _fitted(evidence: Evidence, model: Model, rule: Rule, own: bool) -> float | None:
    """The roundest number with which the rule gives every output."""
    measured = _measure(evidence, model, own)
    if measured is None:
        return None
    trial, epsilon = measured
    at_zero = rule(trial, 0.0)
    for value in _roundings((epsilon - at_zero) / (rule(trial, 1.0) - at_zero)):
        if value > 0 and evidence.fits(model, lambda trial: rule(trial, value)):  # noqa: B023
            return value
    return None


def _roundings(value: float) -> Iterator[float]:
    return iter(dict.fromkeys(significant(value, digits) for digits in range(1, 10)))


def _measure(evidence: Evidence, model: Model, own: bool) -> tuple[Trial, float] | None:
    """From the output that epsilon shrinks to about a quarter, which tells it best."""
    usable = [
        one for one in evidence.numeric if one.got is not None and one.trial.own_epsilon == own
    ]
    made_for_it = [one for one in usable if "measures-epsilon" in one.trial.case.tags]
    others = sorted((one for one in usable if one.problem), key=lambda one: -one.error)
    readings = [_reading(evidence, model, one) for one in made_for_it or others[:_MOST_TRIED]]
    found = [reading for reading in readings if reading and 0 < reading[0] < 1]
    if not found:
        return None
    _, trial, size, target = min(
        found, key=lambda one: (one[0] > 0.9, abs(math.log(one[0] / 0.25)))
    )
    low, high = _EXPONENTS
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if size(2.0**middle) > target else (low, middle)
    return trial, 2.0**low


def _reading(
    evidence: Evidence, model: Model, outcome: Outcome
) -> tuple[float, Trial, Callable[[float], float], float] | None:
    """The share of the first row that is left, its size for any epsilon, and its real size."""
    trial = outcome.trial
    base = evidence.predict(model, trial, math.inf)
    if base is None or outcome.got is None:
        return None

    def size(epsilon: float) -> float:
        predicted = evidence.predict(model, trial, epsilon)
        return math.nan if predicted is None else float(np.abs(predicted - base)[0].sum())

    target = float(np.abs(outcome.got.reshape(base.shape) - base)[0].sum())
    whole = size(0.0)
    return (target / whole, trial, size, target) if whole > 0 else None
