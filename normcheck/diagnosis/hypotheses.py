"""The one rule of diagnosis: a claim is printed only if new inputs fail to refute it."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.experiments import Inconclusive
from normcheck.execution.judge import Outcome
from normcheck.suite.trials import Trial

_SHARP = 3

Prediction = Callable[[Sequence[Outcome]], bool]


class Hypothesis(NamedTuple):
    diagnosis: Diagnosis
    trials: Sequence[Trial]
    """New inputs, on which a port with some other fault would behave in another way."""
    predicts: Prediction
    """Whether the outcomes of `trials` are as the cause predicts."""
    options: Mapping[str, Any] = {}
    """The options that would declare this behaviour as intended."""
    afresh: bool = False
    """Whether the trials must be the first calls of a process."""
    if_alone: str = ""
    """The message to print instead, once a run with `options` has shown no other fault."""


Hypotheses = Iterator[Hypothesis]
Explanation = Callable[[Evidence], Hypotheses]
"""Offers the causes of one family that fit the evidence so far, the most exact first."""


def survives(evidence: Evidence, hypothesis: Hypothesis) -> bool:
    return hypothesis.predicts(evidence.run(hypothesis.trials, hypothesis.afresh))


def survivor(evidence: Evidence, explanations: Iterable[Explanation]) -> Hypothesis | None:
    """The first hypothesis that survives its test."""
    for explanation in explanations:
        with contextlib.suppress(Inconclusive), evidence.subject.experiments.time_for_one_family():
            for hypothesis in explanation(evidence):
                if survives(evidence, hypothesis):
                    return hypothesis
    return None


def established(diagnosis: Diagnosis, options: Mapping[str, Any] = {}) -> Hypothesis:
    """A hypothesis that needs no test: it was observed directly, or has been tested already."""
    return Hypothesis(diagnosis, (), lambda _: True, options)


def contrast(
    diagnosis: Diagnosis, failing: Sequence[Trial], passing: Sequence[Trial], sharp: float = _SHARP
) -> Hypothesis:
    """A hypothesis that holds if all of `failing` fail, and all of `passing` pass.

    Each wrong result must use `sharp` times more of its tolerance than any passing one. Otherwise a
    port whose noise is near the tolerance could meet the prediction by chance.
    """

    def predicts(outcomes: Sequence[Outcome]) -> bool:
        spared, struck = outcomes[: len(passing)], outcomes[len(passing) :]
        noise = sharp * max(outcome.used for outcome in spared)
        return not any(outcome.problem for outcome in spared) and all(
            outcome.used > noise if outcome.problem == "wrong" else outcome.problem
            for outcome in struck
        )

    return Hypothesis(diagnosis, [*passing, *failing], predicts)
