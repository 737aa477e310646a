"""Measures the epsilon that is in effect, from how far it shrinks a row of tiny values."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from normcheck.common.phrases import number, significant
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.fitting import fit, fits, formula_hypothesis
from normcheck.diagnosis.formulas import common_faults, declaring, describe, one_fault
from normcheck.diagnosis.further import wrong_output
from normcheck.diagnosis.hypotheses import Hypotheses, established, survivor
from normcheck.execution.judge import Outcome
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Model

_EXPONENTS = (-90.0, 10.0)
_HALVINGS = 40
_SCALES = range(0, -40, -3)
# A factor within this of 1 is rounding error, not a scaling of epsilon.
_LEAST_FACTOR = 0.02
_TINY_EPSILONS = (1e-11, 1e-9, 2e-8, 5e-7)

Rule = Callable[[float, Trial], float]
"""The epsilon in effect in a trial, given the number that was measured."""


def _own(value: float, trial: Trial) -> float:
    return value if trial.own_epsilon else trial.epsilon


_RULES: dict[str, Rule] = {
    "the epsilon argument is ignored, and {} is used. Use the argument.": lambda value, _: value,
    "epsilon is multiplied by {}. Add it as it is.": lambda value, trial: value * trial.epsilon,
    "{} is added besides epsilon. Add epsilon alone.": lambda value, trial: value + trial.epsilon,
    "an epsilon below {} is raised to that. Use the one that is given.": lambda value, trial: max(
        value, trial.epsilon
    ),
}


def own_epsilon(evidence: Evidence) -> Hypotheses:
    """The hypothesis that only the port's fixed or default epsilon is wrong."""
    right = evidence.right
    if not all(failure.trial.own_epsilon for failure in evidence.failures):
        return
    if not _is_roughly(evidence, right):
        return
    gauges = _gauges(evidence, own=True)
    which = "epsilon" if evidence.conditions.takes_epsilon == "never" else "default epsilon"
    for value, rule in _fitting(evidence, right, _own, gauges):
        found, options = _against_expected(evidence, value), {"epsilon": significant(value, 8)}
        message = f"its {which} is {found}."
        hypothesis = formula_hypothesis(evidence, "epsilon-value", message, right, rule, options)
        yield hypothesis._replace(if_alone=f"right except for its {which}, {found}.")
    none = functools.partial(_own, 0.0)
    if which != "epsilon" and fits(evidence.of([*evidence.outcomes, *gauges]), right, none):
        message = f"its default epsilon is 0. Make it {number(evidence.spec.default_epsilon)}."
        yield formula_hypothesis(evidence, "epsilon-missing", message, right, none)


def one_fault_or_constant(evidence: Evidence) -> Hypotheses:
    """As `one_fault`, but a wrong constant is tried before a fault in epsilon's value.

    A fixed 1e-3 is far likelier than sqrt(1e-6), which gives the same outputs.
    """
    for hypothesis in one_fault(evidence):
        if hypothesis.diagnosis.kind == "epsilon-value":
            yield from own_epsilon(evidence)
        yield hypothesis


def other_epsilon(evidence: Evidence) -> Hypotheses:
    """Hypotheses that the port takes an epsilon, but ignores, scales, adds to or floors it."""
    right = evidence.right
    if evidence.conditions.takes_epsilon == "never" or not _is_roughly(evidence, right):
        return
    gauges = _gauges(evidence, own=False)
    for message, general_rule in _RULES.items():
        for value, rule in _fitting(evidence, right, general_rule, gauges):
            if abs(value - 1) > _LEAST_FACTOR:
                text = message.format(number(value))
                yield formula_hypothesis(evidence, "epsilon-value", text, right, rule)


def tiny_epsilon_replaced(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the port treats a tiny epsilon as unset, and uses its default."""
    if any(failure.trial.own_epsilon for failure in evidence.failures):
        return
    largest = max(failure.trial.epsilon for failure in evidence.failures)

    def replaced(limit: float, value: float, trial: Trial) -> float:
        return value if trial.epsilon < limit else trial.epsilon

    gauges: list[Outcome] = []
    for limit in (limit for limit in _TINY_EPSILONS if limit > largest):
        gauges = gauges or _gauges(evidence, own=False)
        general_rule = functools.partial(replaced, limit)
        for value, rule in _fitting(evidence, evidence.right, general_rule, gauges):
            cause = f"a tiny epsilon, such as {number(largest)}, is replaced by {number(value)}."
            message = f"{cause} Use the one that is given."
            yield formula_hypothesis(evidence, "epsilon-value", message, evidence.right, rule)


def with_other_faults(evidence: Evidence) -> Hypotheses:
    """Hypotheses that the port has a wrong epsilon of its own, and one or two common faults."""
    if evidence.conditions.takes_epsilon == "always":
        return
    gauges: list[Outcome] = []
    # In a call that passes epsilon, the port's default plays no part. So one such call rules out
    # most models before any epsilon is measured.
    given = [outcome for outcome in evidence.most_telling if not outcome.trial.own_epsilon][:1]
    for faults, model in itertools.chain(common_faults(evidence, 1), common_faults(evidence, 2)):
        agreements = (fit(evidence, model, outcome, outcome.trial.epsilon) for outcome in given)
        if not _is_roughly(evidence, model) or "differs" in agreements:
            continue
        gauges = gauges or _gauges(evidence, own=True)
        for value, rule in _fitting(evidence, model, _own, gauges):
            also = f"Also, its own epsilon is {_against_expected(evidence, value)}."
            # A "wrong-axis" fault needs no variant: a port written for one rank has it at the
            # others.
            declared = declaring(
                evidence, [fault for fault in faults if fault.kind != "wrong-axis"]
            )
            options = {} if declared is None else {**declared, "epsilon": significant(value, 8)}
            message = f"{describe(faults)} {also}"
            yield formula_hypothesis(evidence, faults[0].kind, message, model, rule, options)


def with_a_wrong_output(evidence: Evidence) -> Hypotheses:
    """The hypothesis of two faults: a wrong further output, such as dgamma, and a wrong epsilon."""
    primary = evidence.spec.primary_output
    if not any(set(failure.wrong_outputs) - {primary} for failure in evidence.failures):
        return
    if evidence.conditions.takes_epsilon == "always" or not _is_roughly(evidence, evidence.right):
        return
    for value, _ in _fitting(evidence, evidence.right, _own, _gauges(evidence, own=True)):
        rest = evidence.run_with({"epsilon": significant(value, 8)})
        if rest.failures and (cause := survivor(rest, [wrong_output])):
            also = f"Also, its own epsilon is {_against_expected(evidence, value)}."
            message = f"{cause.diagnosis.message} {also}"
            yield established(cause.diagnosis._replace(message=message, evidence=""))


def _is_roughly(evidence: Evidence, model: Model) -> bool:
    """Whether the model roughly fits an ordinary case, where epsilon hardly matters."""
    for outcome in evidence.numeric:
        trial = outcome.trial
        if outcome.got is not None and trial.width > 2 and "ordinary" in trial.case.tags:
            rough = evidence.predict(model, trial, trial.epsilon)
            return rough is not None and np.allclose(rough.ravel(), outcome.got.ravel(), 0.05, 0.05)
    return True


def _against_expected(evidence: Evidence, value: float) -> str:
    source = "--epsilon says" if evidence.options.epsilon else "the spec has"
    machine = _machine_epsilons(evidence).get(value)
    named = f" (the machine epsilon of {machine})" if machine else ""
    return f"{number(value)}{named} where {source} {number(evidence.conditions.own_epsilon)}"


def _machine_epsilons(evidence: Evidence) -> dict[float, str]:
    precisions = evidence.spec.tolerance.precisions
    return {2 * precision.roundoff: name for name, precision in precisions.items()}


def _gauges(evidence: Evidence, own: bool) -> list[Outcome]:
    """Run the gauges: rows of [a, -a, ...] for ever smaller a, which reveal the port's epsilon.

    The epsilon that is passed is tiny, so that any other that the port uses stands out.
    """
    probes, shape = evidence.probes, min(evidence.shapes, key=math.prod)
    signs = np.ones(shape) * (-1) ** np.arange(shape[1])
    omitted = own and evidence.conditions.takes_epsilon == "optionally"
    cases = [
        probes.case(signs * 2.0**scale, probes.neutral(shape[1]), 2.0**-43, omit_epsilon=omitted)
        for scale in _SCALES
    ]
    return evidence.run(probes.fair(cases))


def _fitting(
    evidence: Evidence, model: Model, rule: Rule, gauges: Sequence[Outcome]
) -> Iterator[tuple[float, Callable[[Trial], float]]]:
    """Yield the roundest number with which `rule` explains every output, if there is one."""
    measured = _measure(evidence, model, gauges)
    if measured is None:
        return
    trial, epsilon = measured
    guesses = (epsilon, epsilon / trial.epsilon, epsilon - trial.epsilon)
    exact = next((guess for guess in guesses if math.isclose(rule(guess, trial), epsilon)), 0.0)
    machine = [eps for eps in _machine_epsilons(evidence) if math.isclose(eps, exact, rel_tol=0.01)]
    for value in dict.fromkeys([*machine, *(significant(exact, n) for n in range(1, 10))]):
        if value <= 0 or any(
            fit(evidence, model, outcome, rule(value, outcome.trial)) == "differs"
            for outcome in gauges
        ):
            continue
        if fits(evidence, model, functools.partial(rule, value)):
            yield value, functools.partial(rule, value)
            return


def _measure(
    evidence: Evidence, model: Model, gauges: Sequence[Outcome]
) -> tuple[Trial, float] | None:
    """Find the epsilon in effect by bisection, and the trial that it was measured on.

    The most sensitive gauge is the one whose output epsilon shrinks to about a quarter.
    """
    readings = [_reading(evidence, model, outcome) for outcome in gauges]
    usable = [reading for reading in readings if reading and 0 < reading[0] < 0.99]
    if not usable:
        return None
    _, trial, size, target = min(
        usable, key=lambda reading: (reading[0] > 0.9, abs(math.log(reading[0] / 0.25)))
    )
    low, high = _EXPONENTS
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        low, high = (middle, high) if size(2.0**middle) > target else (low, middle)
    return trial, 2.0**low


def _reading(
    evidence: Evidence, model: Model, outcome: Outcome
) -> tuple[float, Trial, Callable[[float], float], float] | None:
    """Measure how far epsilon shrank the output of one gauge.

    Returns the output's size as a fraction of its size with no epsilon, the trial, the model's
    output size as a function of epsilon, and the port's output size.
    """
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
