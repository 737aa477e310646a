"""Failures that depend on earlier calls or on chance, and not only on the input."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Literal

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.evidence import Evidence, clearest
from normcheck.diagnosis.fitting import fit
from normcheck.diagnosis.handling import first_with, unwritten_output
from normcheck.diagnosis.hypotheses import Hypotheses, Hypothesis
from normcheck.execution.judge import Outcome, is_same
from normcheck.suite.trials import Trial

RACE_CURE = "Give each thread its own sums and buffers, and join them before using the result."

Dependence = Literal["input", "history", "chance"]


def race(evidence: Evidence) -> Diagnosis | None:
    if failure := first_with(evidence, "race"):
        seen = f"On {failure.trial.case.id}, it {failure.message.splitlines()[0]}."
        return Diagnosis("race", f"its threads race. {RACE_CURE}", seen)
    return None


def unwritten_in_every_run(evidence: Evidence) -> Hypotheses:
    """Look for unwritten output in a port that races.

    Threads whose ranges overlap by mistake may also leave a gap, which is the clearer symptom.
    """
    others = evidence.of([outcome for outcome in evidence.outcomes if outcome.problem != "race"])
    if others.wrong and dependence(others) == "input":
        yield from unwritten_output(others)


def dependence(evidence: Evidence) -> Dependence:
    """Whether the failures follow from the input, from earlier calls or from chance.

    The first failure counts most, as later ones may be its aftermath. It is repeated in a
    process that has had no other call.
    """
    first, answered = evidence.failures[0], evidence.wrong or evidence.failures[:1]
    chosen = [first, clearest(answered)]
    if evidence.port_run.port.starts_threads:
        chosen.append(max(answered, key=lambda outcome: outcome.trial.x.size))
    witnesses = list({outcome.trial.case.id: outcome for outcome in chosen}.values())
    trials = [outcome.trial for outcome in witnesses]
    again = evidence.run(trials, afresh=evidence.subject.experiments.has_history)
    if all(map(is_same, witnesses, again)):
        return "input"
    if not evidence.port_run.port.isolated:
        return "history" if all(map(is_same, again, evidence.run(trials))) else "chance"
    if not all(map(is_same, again, evidence.run(trials, afresh=True))):
        return "chance"
    if again[0].problem:
        return "input"
    replayed = evidence.run(_calls_up_to(evidence, first), afresh=True)
    return "history" if is_same(first, replayed[-1]) else "chance"


def _calls_up_to(evidence: Evidence, failure: Outcome) -> list[Trial]:
    """Every trial that ran up to the failure, including the probes and refusals not in evidence."""
    opening, judged = evidence.port_run.opening, evidence.port_run.outcomes
    later = judged[1:] if opening and opening[0] is judged[0].trial else judged
    ran = [*opening, *(outcome.trial for outcome in later)]
    if not any(trial.case.id == failure.trial.case.id for trial in ran):
        ran = [outcome.trial for outcome in evidence.outcomes]
    earlier = itertools.takewhile(lambda trial: trial.case.id != failure.trial.case.id, ran)
    return [*earlier, failure.trial]


def kept_argument(evidence: Evidence) -> Hypotheses:
    """Hypotheses that a call uses an argument, or the result, kept from the call before."""
    probes, failure = evidence.probes, evidence.failures[0].trial
    staging = failure.case.staging
    shape = (min(failure.row_count, 3), failure.width)
    first, second = (probes.dense(shape) / 256 for _ in range(2))
    earlier = probes.trial(first, epsilon=7e-4, layout=staging.layout)
    later = probes.trial(second, layout=staging.layout, omit_epsilon=staging.omit_epsilon)
    same_x = probes.trial(first, layout=staging.layout, omit_epsilon=staging.omit_epsilon)

    def gives(stale: Trial, outcomes: Sequence[Outcome]) -> bool:
        last = outcomes[1]._replace(trial=stale)
        matches = fit(evidence, evidence.right, last, stale.epsilon) == "matches"
        return matches and bool(last.problem) and not outcomes[0].problem

    pair = evidence.run([earlier, later], afresh=True)
    for what, stale in _with_one_argument_of(evidence, earlier, later):
        if not gives(stale, pair):
            continue
        message = f"{what} is kept from an earlier call. Read it at each call."
        if staging.omit_epsilon:
            message = f"{what} of an earlier call becomes the default. Keep the two apart."
        elif staging.layout == "reused":
            message = f"{what} is kept while the same array is passed, although its contents"
            message += " change. Read it at each call."
        diagnosis = Diagnosis("state", message, _seen(failure))
        yield Hypothesis(diagnosis, [later], lambda alone: not alone[0].problem, afresh=True)
    message = "an earlier call's result is given again when x is the same. Drop the cache."
    predicts = functools.partial(gives, earlier)
    yield Hypothesis(
        Diagnosis("state", message, _seen(failure)), [earlier, same_x], predicts, afresh=True
    )


def _with_one_argument_of(
    evidence: Evidence, earlier: Trial, later: Trial
) -> Iterator[tuple[str, Trial]]:
    names, old, new = evidence.spec.weight_names, earlier.formula_weights, later.formula_weights
    yield "the epsilon", later._replace(epsilon=earlier.epsilon)
    for at, name in enumerate(names):
        yield name, later._replace(formula_weights=(*new[:at], old[at], *new[at + 1 :]))
    yield "each weight", later._replace(formula_weights=old)
    yield "x", later._replace(inputs=earlier.inputs)
    yield "the result", earlier


def other_state(evidence: Evidence) -> Hypotheses:
    """The hypothesis that some other state survives from call to call.

    It is not offered for a crash, which an overrun in an earlier call could also explain.
    """
    failure = evidence.failures[0]
    if failure.problem != "crash":
        suspects = "a static, global or cached value, or a buffer that is reused"
        message = f"something is kept from one call to the next. Look for {suspects}."
        yield Hypothesis(
            Diagnosis("state", message, _seen(failure.trial)),
            [evidence.probes.mirrored(failure.trial)],
            lambda alone: not alone[0].problem,
            afresh=True,
        )


def _seen(failure: Trial) -> str:
    return f"{failure.case.id} passes in a fresh process, and fails after earlier calls."
