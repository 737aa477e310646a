"""Says why a port fails. Each cause is a hypothesis, named only if new inputs do not refute it."""

import contextlib
from collections.abc import Collection, Sequence
from typing import NamedTuple

from normcheck.common.entries import Diagnosis
from normcheck.common.errors import NormcheckError
from normcheck.diagnosis import (
    advice,
    departures,
    formulas,
    handling,
    hazards,
    history,
    refused_widths,
    sizes,
    stagings,
)
from normcheck.diagnosis.causes import OBSERVED, OF_HISTORY, cause_of
from normcheck.diagnosis.evidence import NO_CHANGES, Changes, Evidence, gather, smallest
from normcheck.diagnosis.experiments import Experiments, Inconclusive
from normcheck.diagnosis.hypotheses import Hypothesis, survivor
from normcheck.execution.port_run import PortRun

# Testing a cause takes dozens of inputs as large as the failing one. Past these sizes, that would
# take minutes.
_MOST_VALUES, _MOST_ROWS = 270_000, 70_000
_RARE = 4
"""A hazard is rare if wrong numbers are this many times as common."""


class Account(NamedTuple):
    """The result of a diagnosis: the cause if one was found, and notes for the report."""

    diagnosis: Diagnosis | None = None
    notes: Sequence[str] = ()
    passes_with: Changes = NO_CHANGES
    """Further options under which every case passed, with the same build of the port."""


def explain(port_run: PortRun, excused: Collection[str]) -> Account:
    """Search for the cause of a failed run. Never raises: the verdict must survive our own bugs."""
    try:
        with Experiments(port_run) as experiments:
            return _account(gather(port_run, experiments, excused))
    except NormcheckError:
        return Account()
    except Exception as problem:
        return Account(notes=[f"The search for a cause ended in {problem!r}. Please report this."])


def _account(evidence: Evidence) -> Account:
    port_run = evidence.port_run
    notes = advice.cut_short(evidence)
    if race := history.race(evidence):
        if steady := survivor(evidence, [history.unwritten_in_every_run]):
            return Account(steady.diagnosis, [race.evidence, *notes])
        return Account(race, notes)
    if account := _besides_its_limits(evidence):
        return account
    if hazard := survivor(evidence, [hazards.seen]):
        if account := _besides_a_rare(hazard, evidence):
            return account
        limits = departures.accepting_options(evidence, hazard, cause_of)
        notes = notes if limits else [*hazards.way_round(hazard.options), *notes]
        return Account(hazard.diagnosis, notes, limits)
    trials = [failure.trial for failure in evidence.failures]
    is_vast = all(trial.x.size > _MOST_VALUES or trial.row_count > _MOST_ROWS for trial in trials)
    if is_vast and not evidence.has_fatal:
        least = min(trial.x.size for trial in trials)
        of_the_buffer = (handling.unwritten_output, handling.output_that_is_read)
        seen = survivor(evidence, (*OBSERVED, stagings.staging, *of_the_buffer))
        notes += [f"Only cases of {least:,} values or more fail. Look at the code for such sizes."]
        return Account(seen.diagnosis if seen else None, [*notes, *advice.core_tier(evidence)])
    dependence = "input"
    with contextlib.suppress(Inconclusive):
        dependence = "input" if evidence.has_fatal else history.dependence(evidence)
    if dependence == "chance":
        return _by_chance(evidence, notes)
    options: Changes = {}
    if dependence == "history":
        cause = survivor(evidence, OF_HISTORY) if port_run.port.isolated else None
        notes += [] if cause else ["Its first failure depends on the calls before it."]
    elif evidence.has_fatal:
        cause = survivor(evidence, (*OBSERVED, formulas.one_fault, sizes.hang_past_a_size))
    else:
        cause = cause_of(evidence)
        with contextlib.suppress(Inconclusive):
            if cause and departures.is_convention(evidence, cause.options):
                return _besides_a_convention(evidence, cause, notes)
        options = departures.accepting_options(evidence, cause, cause_of)
    diagnosis = cause.diagnosis if cause else None
    shared = [] if diagnosis and diagnosis.kind != "shape" else advice.in_common(evidence)
    return Account(diagnosis, [*shared, *notes, *advice.core_tier(evidence)], options)


def _besides_its_limits(evidence: Evidence) -> Account | None:
    """The account of a port that cannot take some widths, views or row counts, or else None.

    That limit is the cause only if nothing else is wrong. Otherwise the other failures are
    explained first, without the cases past the limit, which would hide their cause.
    """
    limits = [refused_widths.refusal, stagings.of_views, hazards.of_too_many_rows]
    limit = None if evidence.has_fatal else survivor(evidence, limits)
    if limit is None:
        return None
    rest = evidence.under(limit.options)
    if not rest.failures:
        options = departures.accepting_options(evidence, limit, cause_of)
        return Account(limit.diagnosis, advice.core_tier(evidence), options)
    account = _account(rest)
    if "skip" in limit.options and departures.is_convention(rest, account.passes_with):
        return _besides(account._replace(diagnosis=limit.diagnosis), account.diagnosis)
    if not account.diagnosis:
        left = f"With that allowed for, {smallest(rest.failures).trial.case.id} still fails."
        notes = account.notes if account.passes_with else [left, *account.notes]
        return account._replace(diagnosis=limit.diagnosis, notes=notes)
    return _besides(account, limit.diagnosis)


def _besides_a_rare(hazard: Hypothesis, evidence: Evidence) -> Account | None:
    """The account of the wrong numbers, if they are far more common than the hazard.

    The hazard then becomes a note.
    """
    clear = [outcome for outcome in evidence.outcomes if not outcome.hazard]
    is_rare = _RARE * (len(evidence.outcomes) - len(clear)) < len(evidence.wrong)
    if not is_rare or evidence.has_fatal or hazard.diagnosis.kind == "race":
        return None
    rest = evidence.under(hazard.options) if hazard.options else evidence.of(clear)
    if any(failure.hazard for failure in rest.failures) or not (cause := cause_of(rest)):
        return None
    if departures.is_convention(rest, cause.options):
        return None
    return _besides(Account(cause.diagnosis), hazard.diagnosis)


def _besides_a_convention(evidence: Evidence, cause: Hypothesis, notes: Sequence[str]) -> Account:
    """The account of a port whose departure may be intended, such as its own epsilon.

    If cases still fail once that is declared, their cause comes first and the departure is a note.
    """
    rest, diagnosis = evidence.run_with(cause.options), cause.diagnosis
    if not rest.failures:
        if cause.if_alone and not evidence.changes:
            diagnosis = diagnosis._replace(message=cause.if_alone)
        return Account(diagnosis, [*notes, *advice.core_tier(evidence)], rest.changes)
    account = _account(rest)
    if account.diagnosis == diagnosis:  # The option did not help.
        return Account(diagnosis, account.notes)
    if departures.is_convention(rest, account.passes_with):
        return _besides(account._replace(diagnosis=diagnosis), account.diagnosis)
    left = f"With that allowed for, {smallest(rest.failures).trial.case.id} still fails."
    if not account.diagnosis and cause.options.keys() & {"dtype", "rank"}:
        # What is left may be the same fault: too many lost digits even for float32, or a wrong
        # shape.
        return Account(diagnosis, [left, *account.notes])
    return _besides(account, diagnosis._replace(message=f"{diagnosis.message} {left}"))


def _besides(account: Account, other: Diagnosis | None) -> Account:
    if other is None:
        return account
    return account._replace(notes=[f"Besides, {other.message}", *account.notes])


def _by_chance(evidence: Evidence, notes: Sequence[str]) -> Account:
    """The account of failures that vary between runs, in which any pattern may be a coincidence."""
    seen = "Its results differ from run to run."
    if overrun := survivor(evidence, [handling.overrun]):
        return Account(overrun.diagnosis, notes)
    # The point at which a threaded port crashes can vary without a race, so require wrong numbers.
    if evidence.port_run.port.starts_threads and evidence.wrong:
        return Account(Diagnosis("race", f"its threads race. {history.RACE_CURE}", seen), notes)
    cure = "Look for memory that is read before it is written, or out of bounds, or for threads."
    return Account(None, [f"{seen} {cure}", *notes])
