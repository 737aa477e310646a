"""Ports that depart from the spec in several ways at once, and the options that accept them all."""

import contextlib
from collections.abc import Callable, Iterable, Iterator

from normcheck.common.entries import Diagnosis
from normcheck.common.phrases import listing
from normcheck.diagnosis.evidence import Changes, Evidence, clearest, smallest
from normcheck.diagnosis.experiments import Inconclusive
from normcheck.diagnosis.hypotheses import (
    Explanation,
    Hypotheses,
    Hypothesis,
    established,
    survivor,
)

_RANKS = {2: "matrices", 1: "single rows", 3: "rank 3", 4: "rank 4"}
_MOST_DEPARTURES = 4
_LIKE_ANOTHER_RANK = ("wrong-axis", "shape")
_CONVENTIONS = {"epsilon", "dtype", "variant", "rank"}


def is_convention(evidence: Evidence, options: Changes) -> bool:
    """Whether the options declare a new epsilon, dtype, variant or rank, and nothing else.

    Unlike `--max-width` or `--skip`, those do not work by leaving hard cases out.
    """
    added = {name for name, value in options.items() if evidence.changes.get(name) != value}
    return bool(added) and added <= _CONVENTIONS


def behind_another(formulas: Iterable[Explanation], evidence: Evidence) -> Hypotheses:
    """Hypotheses of a faulty formula that a second problem hides.

    It may fit only at one rank, only to float32's precision, or only on the core cases.
    """
    for view, allowed in _views(evidence):
        if view.wrong and (found := survivor(view, formulas)):
            seen = f"{found.diagnosis.evidence} That is {' and '.join(allowed)}.".strip()
            options = {**view.changes, **found.options} if found.options else {}
            yield established(found.diagnosis._replace(evidence=seen), options)


def raises_at_some_ranks(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the port hard-codes its axes, and so raises at other ranks."""
    raised = all(failure.problem == "raised" for failure in evidence.failures)
    if raised and (options := _for_one_rank(evidence)):
        ranks = sorted({failure.trial.x.ndim for failure in evidence.failures})
        message = (
            f"it is right for {_RANKS[options['rank']]}, but raises an error at rank"
            f" {listing(list(map(str, ranks)))}. Flatten the leading axes into one first."
        )
        yield established(Diagnosis("shape", message), options)


def wrong_at_some_ranks(evidence: Evidence) -> Hypotheses:
    """The hypothesis that every case is right once it is passed at one rank."""
    if (options := _for_one_rank(evidence)) and not evidence.run_with(options).failures:
        ranks = sorted({failure.trial.x.ndim for failure in evidence.failures})
        message = (
            f"it is right for {_RANKS[options['rank']]}, but wrong at rank"
            f" {listing(list(map(str, ranks)))}. Look at which axes it sums over and counts."
        )
        yield established(Diagnosis("wrong-axis", message), options)


def _views(evidence: Evidence) -> Iterator[tuple[Evidence, list[str]]]:
    for view, allowed in _parts(evidence):
        if allowed:
            yield view, allowed
        if view.precision.name == "float64" and not view.conditions.tolerance:
            yield view.under({"dtype": "float32"}), [*allowed, "to the precision of float32"]


def _parts(evidence: Evidence) -> Iterator[tuple[Evidence, list[str]]]:
    yield evidence, []
    for rank in _ranks(evidence)[:1]:
        if rank != 2 or any(failure.trial.x.ndim != 2 for failure in evidence.failures):
            narrowed = evidence.under if rank == 2 else evidence.run_with
            yield narrowed({"rank": rank}), [f"for {_RANKS[rank]}"]
    core = [
        outcome
        for outcome in evidence.numeric
        if outcome.got is not None and "core" in outcome.trial.case.tags
    ]
    if core:
        widths = sorted({outcome.trial.width for outcome in core})
        shapes = [(5, width) for width in (widths[len(widths) // 4], widths[-1])]
        yield evidence.of(core, shapes), ["for the core cases on which it gives an output"]


def _ranks(evidence: Evidence) -> list[int]:
    """The ranks at which an array port mostly gives an output of the right shape."""

    def answers(rank: int) -> bool:
        given = [
            outcome.got is not None for outcome in evidence.outcomes if outcome.trial.x.ndim == rank
        ]
        return sum(given) > len(given) / 2

    return list(filter(answers, _RANKS)) if evidence.form.rank is None else []


def accepting_options(
    evidence: Evidence, found: Hypothesis | None, cause_of: Callable[[Evidence], Hypothesis | None]
) -> Changes:
    """Options under which every case passes, or {} if none are found.

    Declaring one departure may reveal the next, so the port is diagnosed again after each.
    """
    hazards = sum(failure.hazard is not None for failure in evidence.failures)
    if evidence.port_run.obstacle and hazards > len(evidence.outcomes) / 2:
        return {}  # A slow kernel that is seldom right is not worth further whole runs.
    with contextlib.suppress(Inconclusive):
        for _ in range(_MOST_DEPARTURES):
            if not found or all(
                evidence.changes.get(key) == to for key, to in found.options.items()
            ):
                by_rank = not found or found.diagnosis.kind in _LIKE_ANOTHER_RANK
                if not (by_rank and (changes := _for_one_rank(evidence))):
                    return {}
            else:
                changes = found.options
            evidence = evidence.run_with(changes)
            if not evidence.failures:
                return evidence.changes
            found = cause_of(evidence)
    return {}


def _for_one_rank(evidence: Evidence) -> Changes:
    failing = {failure.trial.x.ndim for failure in evidence.failures}
    witnesses = [choose(evidence.failures).trial for choose in (smallest, clearest)]
    for rank in (rank for rank in _ranks(evidence) if rank not in failing):
        tried = evidence.subject.experiments.run(evidence.form._replace(rank=rank), witnesses)
        if not any(outcome.problem for outcome in tried):
            return {"rank": rank}
    return {}
