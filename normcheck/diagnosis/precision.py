"""Diagnoses from the size of the errors: rounding, cancellation, a narrow type, a rough root."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.envelopes import covers, exceeds, ordinary_sample, rounding, row_factors
from normcheck.diagnosis.epsilon import own_epsilon
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.formulas import describe, one_fault
from normcheck.execution.judge import Outcome, errors
from normcheck.suite.catalogue import faults_of
from normcheck.suite.tolerance import is_exact
from normcheck.toolkit.operation import Array
from normcheck.toolkit.precision import Precision

_MOST_DECIMALS = 9
_LARGE_MEAN = 10
"""Times the root: below it, a one-pass variance loses nothing worth the name."""
_ROUGHEST_ROOT = 0.04


def rounded(evidence: Evidence) -> Diagnosis | None:
    def is_rounded(outcome: Outcome, step: float) -> bool:
        if outcome.got is None:
            return False
        off_grid = np.abs(outcome.got - np.rint(outcome.got / step) * step)
        near = errors(outcome.trial, outcome.got) <= step + outcome.trial.allowed
        return bool((near & (off_grid <= 4 * roundoff * np.abs(outcome.got))).all())

    roundoff, ordinary = evidence.precision.roundoff, ordinary_sample(evidence)
    # In a narrow type, any value lies near a fine enough grid.
    for decimals in (n for n in range(_MOST_DECIMALS + 1) if 10.0**-n > 64 * roundoff and ordinary):
        if all(is_rounded(one, 10.0**-decimals) for one in (ordinary[0], *evidence.numeric)):
            message = f"the output is rounded to {decimals} decimals. Do not round it."
            return Diagnosis(
                "rounded", message, "Each output is the right one, cut to that length."
            )
    return None


def lost_digits(evidence: Evidence) -> Diagnosis | None:
    if not _is_about_numbers(evidence):
        return None
    single = evidence.spec.tolerance.precisions["float32"]
    found = _one_pass(evidence, evidence.inner)
    if not found and single.bits < evidence.inner.bits:
        found = _single_inside(evidence, single) or _one_pass(evidence, single)
    return found or _rough_root(evidence, single)


def sixteen_bits_inside(evidence: Evidence) -> Diagnosis | None:
    """So coarse a type could excuse most faults, so this asks for more than errors in its range."""
    precisions = evidence.spec.tolerance.precisions
    halves = [one for one in precisions.values() if one.accumulates_in]
    fitting = [
        half for half in halves if covers(evidence, partial(rounding, evidence, precision=half))
    ]
    if not fitting or not _is_about_numbers(evidence):
        return None
    if not (_is_noisy(evidence, precisions["float32"]) or _overflows(evidence, fitting[0])):
        return None
    if evidence.precision is evidence.inner:
        return _narrower(evidence, "a 16-bit type", halves)
    cure = f"Widen to {evidence.inner.name} before summing and squaring."
    seen = "Every error is within what a 16-bit type would lose."
    return Diagnosis("low-precision", f"sums or squares are kept in 16 bits. {cure}", seen)


def in_float32(evidence: Evidence) -> Diagnosis | None:
    """A fault that shows only once float32's rounding is allowed for."""
    if evidence.precision.name != "float64" or evidence.conditions.tolerance:
        return None
    narrower = evidence.under(evidence.conditions._replace(precision="float32"))
    found = narrower.failures and (own_epsilon(narrower, "--dtype float32 ") or one_fault(narrower))
    if not found:
        return None
    also = "It also has only float32's precision, which `--dtype float32` accepts."
    return found._replace(evidence=f"{found.evidence} {also}")


def _is_about_numbers(evidence: Evidence) -> bool:
    return not evidence.has_fatal and any(
        outcome.problem == "wrong" for outcome in evidence.numeric
    )


def _one_pass(evidence: Evidence, precision: Precision) -> Diagnosis | None:
    fault = next((one for one in faults_of(evidence.spec) if one.kind == "one-pass-variance"), None)

    def envelope(outcome: Outcome) -> Array | None:
        measures, usual = evidence.measures(outcome.trial), rounding(evidence, outcome, precision)
        lost = 2 * (outcome.trial.width + 8) * precision.roundoff * (measures.conditioning**2 + 1)
        if usual is None or (outcome.got is None and lost.max() >= 0.5):
            return None
        return np.where(lost < 0.5, usual + measures.scaled * lost, np.inf)

    def cancels(outcome: Outcome) -> bool:
        """Whether a row with a large mean is off by one factor, as a wrong variance makes it."""
        if not evidence.measures(outcome.trial).conditioning.max() > _LARGE_MEAN:
            return False
        usual = rounding(evidence, outcome, precision)
        blown_up = outcome.got is None or not np.isfinite(outcome.got).all()
        return blown_up or usual is None or row_factors(outcome, usual) is not None

    narrower = precision is not evidence.inner
    telling = evidence.failures
    if fault and narrower:
        telling = [one for one in telling if exceeds(one, rounding(evidence, one, precision))]
    if not (fault and telling and all(map(cancels, telling)) and covers(evidence, envelope)):
        return None
    also = f" It also computes in {precision.name}." if narrower else ""
    seen = "It fails only where the mean is large beside the spread, by as much as that would lose."
    return Diagnosis(fault.kind, describe([fault]) + also, seen)


def _single_inside(evidence: Evidence, single: Precision) -> Diagnosis | None:
    """It costs digits on ordinary cases, or on all those that have more digits than it."""
    if not covers(evidence, lambda outcome: rounding(evidence, outcome, single)):
        return None
    for sample in (ordinary_sample(evidence), _inexact(evidence, single)):
        limits = ((one, rounding(evidence, one, evidence.precision)) for one in sample)
        losing = sum(limit is not None and exceeds(one, 1000 * limit) for one, limit in limits)
        if losing > 0.4 * len(sample):
            return _narrower(evidence, single.name, [single])
    return None


def _inexact(evidence: Evidence, precision: Precision) -> list[Outcome]:
    digits = (one for one in evidence.numeric if one.trial.case.family == "digits")
    return [one for one in digits if not is_exact(one.trial.x, precision)]


def _narrower(evidence: Evidence, name: str, precisions: Sequence[Precision]) -> Diagnosis:
    views = (evidence.conditions._replace(precision=one.name, tolerance=None) for one in precisions)
    accepted = next((view.precision for view in views if not evidence.under(view).failures), None)
    meant = f" If it is meant so, `--dtype {accepted}` accepts it." if accepted else ""
    cause = f"it is judged as {evidence.precision.name}, but has only the precision of {name}"
    cure = "Look for a narrower variable, constant, cast or function."
    seen = f"Every error is within what {name} would lose."
    return Diagnosis("low-precision", f"{cause}. {cure}{meant}", seen)


def _is_noisy(evidence: Evidence, single: Precision) -> bool:
    """Whether everyday rows lose far more than float32 would, and not all in the same way."""
    if evidence.precision is not evidence.inner:
        everyday = (one for one in evidence.failures if "ordinary" in one.trial.case.tags)
        return len({one.trial.width for one in everyday if one.trial.width <= 128}) >= 4
    for sample in (ordinary_sample(evidence), _inexact(evidence, single._replace(bits=11))):
        limits = [(one, rounding(evidence, one, single)) for one in sample]
        lossy = [one for one, limit in limits if limit is not None and exceeds(one, 8 * limit)]
        if len(lossy) > 0.4 * len(sample) and not _is_systematic(lossy):
            return True
    return False


def _is_systematic(outcomes: Sequence[Outcome]) -> bool:
    """Whether the error is mostly in proportion to the output, as rounding is not."""
    if any(outcome.got is None for outcome in outcomes):
        return True
    trials = [outcome.trial for outcome in outcomes]
    off = np.concatenate([np.ravel(one.got - one.trial.expected) for one in outcomes])
    whole = np.concatenate([trial.expected.ravel() for trial in trials])
    scaled = np.concatenate(
        [np.ravel(one.expected - sum(one.formula_weights[1:])) for one in trials]
    )
    return not all(abs(np.corrcoef(part, off)[0, 1]) < 0.95 for part in (whole, scaled))


def _overflows(evidence: Evidence, half: Precision) -> bool:
    """Whether it fails wherever squares are too large for the type, and only out of range."""
    huge = [one for one in evidence.numeric if np.ptp(one.trial.case.x) ** 2 > 16 * half.largest]
    failing = [outcome for outcome in evidence.numeric if outcome.problem]
    out_of_range = all(rounding(evidence, outcome, half) is None for outcome in failing)
    return len(huge) > 1 and all(outcome.problem for outcome in huge) and out_of_range


def _rough_root(evidence: Evidence, single: Precision) -> Diagnosis | None:
    """Each row is off by a small factor of its own, as much in wide rows as in narrow ones."""
    slim: list[float] = []
    wide: list[float] = []
    for outcome in sorted(evidence.numeric, key=lambda one: not one.problem):
        slack = rounding(evidence, outcome, single)
        if slack is None:
            continue
        factors = row_factors(outcome, slack)
        if factors is None or (outcome.problem and np.abs(factors - 1).max() > _ROUGHEST_ROOT):
            return None
        if "ordinary" in outcome.trial.case.tags:
            (wide if outcome.trial.width > 64 else slim).extend(factors[:3, 0] - 1)
    if not (slim and wide) or evidence.precision is not evidence.inner:
        return None
    worst, scatter = max(map(abs, slim + wide)), np.std(wide)
    if not (0.3 < scatter / np.std(slim) < 3 and scatter > 0.05 * worst > evidence.inner.roundoff):
        return None
    message = "the square root, or its reciprocal, is only approximate. Use the library's."
    return Diagnosis(
        "low-precision", message, f"Each row is off by a factor, of up to {worst:.1g}."
    )
