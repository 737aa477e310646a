"""Array ports that are meant for one rank: the option that says so, and their faults at it."""

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis import epsilon, formulas
from normcheck.diagnosis.evidence import Evidence

_RANKS = {2: "matrices", 1: "single rows", 3: "rank 3"}


def offer(evidence: Evidence) -> str | None:
    """A note, if the port passes when it is given one rank alone."""
    failing = {failure.trial.x.ndim for failure in evidence.failures}
    for rank in _candidates(evidence):
        if rank not in failing and not _at_rank(evidence, rank).failures:
            return f"If it is meant for {_RANKS[rank]} only, it passes with `--rank {rank}`."
    return None


def fault_at_one_rank(evidence: Evidence) -> Diagnosis | None:
    """A fault that explains every case, once they all come in the rank that the port can take."""
    for rank in _candidates(evidence)[:1]:
        own = [one for one in evidence.outcomes if one.trial.x.ndim == rank]
        if rank == 2:  # There are enough of these to go by.
            narrowed = Evidence(evidence.port_run, own, evidence.conditions)
        else:
            narrowed = _at_rank(evidence, rank)
        for attempt in (epsilon.own_epsilon, formulas.one_fault, epsilon.other_epsilon):
            if narrowed.failures and (found := attempt(narrowed)):
                also = f"That is for {_RANKS[rank]}: it also needs `--rank {rank}`, or a cure."
                return found._replace(evidence=f"{found.evidence} {also}".strip())
    return None


def _candidates(evidence: Evidence) -> list[int]:
    """The ranks at which it gives an output of the right shape, as a rule."""
    if evidence.form.rank is not None or evidence.has_fatal:
        return []

    def answers(rank: int) -> bool:
        given = [one.got is not None for one in evidence.outcomes if one.trial.x.ndim == rank]
        return sum(given) > len(given) / 2

    return list(filter(answers, _RANKS))


def _at_rank(evidence: Evidence, rank: int) -> Evidence:
    port_run, form = evidence.port_run, evidence.form._replace(rank=rank)
    conditions = form.conditions(evidence.spec, port_run.options)
    outcomes = port_run.afresh(port_run.suite.plan(conditions, port_run.options), form)
    return Evidence(port_run, outcomes, conditions, form)
