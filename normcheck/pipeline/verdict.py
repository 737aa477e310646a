"""Sums up one function's run as an entry of the report."""

import contextlib
import math
import sys
from collections import Counter

import numpy as np

from normcheck.binder.calls import spell
from normcheck.binder.state import changed_by_main
from normcheck.common.entries import Candidate, Tally
from normcheck.common.errors import LimitError, LoadError, ProtocolError
from normcheck.common.phrases import counted, number, significant
from normcheck.config.options import IN_PLACE
from normcheck.execution import planning
from normcheck.execution.gradients import takes_a_gradient_of_the_sum
from normcheck.execution.judge import REFUSED_VIEW, Outcome
from normcheck.execution.port_run import PortRun
from normcheck.pipeline.array_libraries import library_caveats
from normcheck.pipeline.known_failures import Review
from normcheck.pipeline.precisions import at_half_precision, half_branches, precision_caveats
from normcheck.toolkit.binding import ADDEND


def conclude(port_run: PortRun, entry: Candidate) -> Candidate:
    """Fill in `entry`, which names the file and function, with the run's verdict and its cause."""
    review = Review(port_run)
    entry = _tallied(port_run, entry, review)
    if not review.new_failures:
        return entry._replace(unrecorded_failures=review.records(None))
    from normcheck.diagnosis import Account, explain
    from normcheck.pipeline.failures import quoted_failure

    with np.errstate(all="ignore"):
        account, smallest = Account(), review.new_failures[0]
        # These run the port again. If that cannot be done, it has still failed.
        with contextlib.suppress(LimitError, LoadError, ProtocolError):
            smallest = _smallest(port_run, review.new_failures)
            account = explain(port_run, review.excused)
        return entry._replace(
            diagnosis=account.diagnosis,
            passes_with=dict(account.passes_with or at_half_precision(port_run, account.diagnosis)),
            notes=(*account.notes, *entry.notes),
            unrecorded_failures=review.records(account.diagnosis),
            smallest=quoted_failure(port_run, smallest),
        )


def _tallied(port_run: PortRun, entry: Candidate, review: Review) -> Candidate:
    """The entry with its verdict, its counts and all that the verdict rests on."""
    outcomes, failures = port_run.outcomes, port_run.failures
    options, conditions = port_run.options, port_run.conditions
    excused, new, objections = review.excused, review.new_failures, review.objections()
    judged = [
        outcome
        for outcome in outcomes
        if outcome.got is not None and outcome.trial.case.id not in excused
    ]
    flat = port_run.spec.tolerance.absolute if conditions.precision == "float64" else None
    not_run = max(0, len(port_run.trials) - len(outcomes))
    return entry._replace(
        verdict="fail" if new or objections or not_run else "pass",
        dtype=conditions.precision,
        further_dtypes=tuple(half_branches(port_run.port, port_run.form.binding)),
        emulated=port_run.emulated,
        autotuned=port_run.launches.tunings > 1,
        tuning=port_run.form.tuning,
        call=spell(port_run.form.binding),
        passed=len(outcomes) - len(failures),
        failed=len(failures),
        not_run=not_run,
        known_failures=len(failures) - len(new),
        worst_error=max((outcome.error for outcome in judged), default=None),
        tolerance=options.tolerance or flat,
        tolerance_used=max((outcome.used for outcome in judged), default=None),
        terms=_terms(port_run),
        caveats=_caveats(port_run, "dtype" in entry.options),
        notes=(*objections, *review.advice()),
        failed_cases=tuple(outcome.trial.case.id for outcome in failures),
        excused_cases=tuple(
            failure.trial.case.id for failure in failures if failure.trial.case.id in excused
        ),
        spared_cases=planning.spared(port_run.port, port_run.form.binding, port_run.suite, options),
        families=_families(outcomes),
        by_width=_by_width(judged),
        seed=options.seed if options.fuzz else None,
        toolchain=port_run.port.toolchain,
        vectors=port_run.suite.fingerprint,
    )


def _caveats(port_run: PortRun, has_dtype: bool) -> tuple[str, ...]:
    stated = (caveat.text for caveat in (*port_run.caveats, *port_run.form_caveats))
    binding = port_run.form.binding
    changed = changed_by_main(binding.function)
    if binding.forward and any(each.array == ADDEND for each in binding.forward.arguments):
        lack = "" if takes_a_gradient_of_the_sum(binding) else ", and the sum got no gradient"
        changed.append(f"the odd columns of x went in as the residual{lack}")
    of_precision = () if has_dtype else precision_caveats(port_run)
    guesses = dict.fromkeys((*binding.guesses, *library_caveats(port_run)))
    return (*stated, *guesses, *changed, *of_precision)


def _terms(port_run: PortRun) -> tuple[str, ...]:
    options, form, conditions = port_run.options, port_run.form, port_run.conditions
    has_own_epsilon = options.epsilon and conditions.takes_epsilon != "always"
    declared = (form.rank,) if options.rank and form.rank == options.rank else ()
    ranks = [str(rank) for rank in form.only_ranks or declared]
    terms = {
        f"epsilon {number(conditions.own_epsilon)}": has_own_epsilon,
        **dict.fromkeys(conditions.variants, True),
        "matrices only": form.only_ranks == (2,),
        "rank 2 or more only": form.only_ranks == (2, 3, 4),
        f"rank {' or '.join(ranks)} only": ranks and form.only_ranks not in ((2,), (2, 3, 4)),
        "contiguous only": _refuses_views(port_run),
        "in place": IN_PLACE in options.variant
        or any(outcome.in_place for outcome in port_run.outcomes),
        "also with x as out": any(
            trial.case.staging.layout == "aliased" for trial in port_run.trials
        ),
        **_limits_of_width(options.max_width, options.width_multiple),
        "widths that are a power of two": options.width_power_of_two,
        f"tier {options.tier}": options.tier != "full",
        "selected cases only": options.select or options.skip,
        f"cases from {options.cases or options.spec}": options.cases or options.spec,
        f"{counted(options.fuzz, 'fuzzed case')}, seed {options.seed}": options.fuzz,
    }
    return tuple(term for term, holds in terms.items() if holds)


def _limits_of_width(most: int | None, multiple: int | None) -> dict[str, int | None]:
    if most == multiple:
        return {f"width {most} only": most}
    return {f"widths up to {most}": most, f"widths that are a multiple of {multiple}": multiple}


def _refuses_views(port_run: PortRun) -> bool:
    """An assertion at a width that also fails in the usual layout may be about something else."""
    refused = {each.trial.width for each in port_run.outcomes if each.message == REFUSED_VIEW}
    return bool(refused - {each.trial.width for each in port_run.failures if each.got is None})


def _families(outcomes: list[Outcome]) -> dict[str, Tally]:
    counts = Counter((outcome.trial.case.family, bool(outcome.problem)) for outcome in outcomes)
    families = dict.fromkeys(sys.intern(family) for family, _ in counts)
    return {family: Tally(counts[family, False], counts[family, True]) for family in families}


def _by_width(outcomes: list[Outcome]) -> tuple[tuple[int, float], ...]:
    """The worst use of the tolerance by width. Above 33, widths are grouped, four to an octave."""
    worst: dict[int, tuple[float, int]] = {}
    for outcome in outcomes:
        width = outcome.trial.width
        group = width if width <= 33 else 33 + int(4 * math.log2(width))
        worst[group] = max(worst.get(group, (0.0, 0)), (outcome.used, width))
    return tuple(sorted((width, significant(used, 3)) for used, width in worst.values()))


def _smallest(port_run: PortRun, failures: list[Outcome]) -> Outcome:
    """The failure that is easiest to take in: an example, what ended the run, or the least data."""
    fails_example = any(failure.trial.case.family == "example" for failure in failures)
    was_cut_short = len(port_run.outcomes) < len(port_run.trials) and not port_run.obstacle
    if was_cut_short and not (fails_example and failures[0].problem == "wrong"):
        return next(failure for failure in failures if failure.problem == failures[-1].problem)
    hazards = [failure for failure in failures if failure.problem in ("race", "hazard")]
    smallest = min(
        hazards or failures,
        key=lambda outcome: (outcome.trial.case.family != "example", outcome.trial.x.size),
    )
    if smallest.trial.case.family == "fuzz":
        from normcheck.diagnosis.shrinking import shrink

        return shrink(port_run, smallest)
    return smallest
