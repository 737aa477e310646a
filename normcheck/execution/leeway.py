"""Where the spec leaves a port a choice: finds the one that it made, and judges it by that."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from normcheck.execution.judge import REFUSED_VIEW, ZERO_IS_UNSET, Outcome, judged_again
from normcheck.suite.case import LAYOUTS
from normcheck.suite.specs import THRESHOLD, Spec
from normcheck.suite.suites import Suite
from normcheck.suite.tolerance import round_to
from normcheck.suite.trials import Conditions
from normcheck.toolkit.runner import Caveat

# Writing 1e-5f for 1e-5 moves no output further than this.
_ROUNDED_EPSILON_ERROR = 1e-3


def rejudged(suite: Suite, outcomes: Sequence[Outcome], conditions: Conditions) -> list[Outcome]:
    """The same outputs judged under other conditions, without the cases that those exclude."""
    by_id = {outcome.trial.case.id: outcome for outcome in outcomes}
    trials = suite.trials((outcome.trial.case for outcome in outcomes), conditions)
    return [judged_again(by_id[trial.case.id], trial) for trial in trials]


def usual_conventions(
    spec: Spec, outputs: Sequence[str], outcomes: Sequence[Outcome]
) -> tuple[str, ...]:
    """The most frequent convention of each output that switches between conventions.

    The port is then held to it, as a caller could not tell which one it got.
    """
    met = Counter(name for outcome in outcomes for name in outcome.conventions)
    conventions = []
    for name in outputs:
        usual = max(spec.outputs[name].conventions, key=met.__getitem__)
        giving = sum(
            name in outcome.outputs and name in outcome.trial.outputs for outcome in outcomes
        )
        if 0 < met[usual] < giving:
            conventions.append(usual)
    return tuple(conventions)


def overwrites_only_at_times(outcomes: Sequence[Outcome]) -> bool:
    """Whether a port returns a new array at some sizes, and overwrites x at others."""
    manners = {
        outcome.in_place
        for outcome in outcomes
        if {"ordinary", "large", THRESHOLD} & {outcome.trial.case.family, *outcome.trial.case.tags}
        if outcome.got is not None and outcome.trial.case.staging.layout == LAYOUTS[0]
    }
    return len(manners) == 2


def replaced_zero(outcomes: Sequence[Outcome]) -> tuple[Caveat, ...]:
    """A caveat for a port that passes, but replaces an epsilon of 0."""
    if any(outcome.problem for outcome in outcomes):
        return ()
    return (Caveat(ZERO_IS_UNSET),) * any(outcome.message == ZERO_IS_UNSET for outcome in outcomes)


def with_listed_refusals(outcomes: Sequence[Outcome], listed: Collection[str]) -> list[Outcome]:
    """Count a refused view as a failure if it is a known failure, so that the list stays valid."""
    return [
        outcome._replace(problem="raised")
        if outcome.message == REFUSED_VIEW and outcome.trial.case.id in listed
        else outcome
        for outcome in outcomes
    ]


def with_rounded_epsilon(
    suite: Suite, outcomes: list[Outcome], conditions: Conditions
) -> list[Outcome]:
    """A port's own epsilon may be a float32 constant. It is then judged at that value."""
    failures = [outcome for outcome in outcomes if outcome.problem]
    slight = all(
        failure.problem == "wrong"
        and failure.trial.own_epsilon
        and failure.error < _ROUNDED_EPSILON_ERROR
        for failure in failures
    )
    if not failures or not slight or conditions.precision != "float64":
        return outcomes
    single = suite.spec.tolerance.precisions["float32"]
    rounded = float(round_to(np.array(conditions.own_epsilon), single))
    again = rejudged(suite, outcomes, conditions._replace(own_epsilon=rounded))
    passes = len(again) == len(outcomes) and not any(outcome.problem for outcome in again)
    return again if passes else outcomes
