"""Causes in how a port handles its arrays, whatever it computes."""

from collections import Counter

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.config.options import IN_PLACE
from normcheck.diagnosis.evidence import Changes, Evidence, smallest
from normcheck.diagnosis.hypotheses import Hypotheses, established
from normcheck.execution.answers import Problem
from normcheck.execution.judge import Outcome, shares
from normcheck.execution.marshalling import UNWRITTEN
from normcheck.execution.spacing import Spacing
from normcheck.toolkit.binding import Role

_CHEAP_VALUES, _SAMPLE = 10_000, 12


def first_with(evidence: Evidence, problem: Problem) -> Outcome | None:
    return next((failure for failure in evidence.failures if failure.problem == problem), None)


def modified_input(evidence: Evidence) -> Hypotheses:
    if failure := first_with(evidence, "modified"):
        diagnosis = Diagnosis("input-modified", f"it {failure.message}. Work on a copy.")
        variants = evidence.options.variant
        # If `in-place` is declared already, the port changed an array other than x. No option
        # allows that.
        options = {} if IN_PLACE in variants else {"variant": (*variants, IN_PLACE)}
        yield established(diagnosis, options)


def shared_result(evidence: Evidence) -> Hypotheses:
    if failure := first_with(evidence, "overwrote"):
        message = f"it {failure.message}, which its caller may still need. Return a new array."
        yield established(Diagnosis("state", message))


def wrong_shape(evidence: Evidence) -> Hypotheses:
    problems = Counter(failure.problem for failure in evidence.failures)
    if problems["shape"] >= problems["raised"] and (failure := first_with(evidence, "shape")):
        spec = evidence.port_run.spec
        sums = [name for name in failure.trial.outputs if spec.per(name) == "column"]
        cure = f", and sum {' and '.join(sums)} over every axis but the last" if sums else ""
        message = f"it {failure.message}. Return numbers, in the input's shape{cure}."
        yield established(Diagnosis("shape", message), _for_matrices(evidence) if sums else {})
    if first_with(evidence, "wrong") and all(
        outcome.in_place and np.array_equal(outcome.got, outcome.trial.x)
        for outcome in evidence.numeric
        if outcome.got is not None
    ):
        message = "it gives no output, and leaves its input as it was. Return the result."
        yield established(Diagnosis("shape", message))


def _for_matrices(evidence: Evidence) -> Changes:
    """`--rank 2`, if the port's outputs have the right shapes for every matrix."""
    shaped = (each.problem != "shape" for each in evidence.outcomes if each.trial.x.ndim == 2)
    return {"rank": 2} if evidence.form.rank is None and all(shaped) else {}


def overrun(evidence: Evidence) -> Hypotheses:
    if failure := first_with(evidence, "overrun"):
        message = f"it {failure.message}. Check the bounds of its loops."
        yield established(Diagnosis("out-of-bounds", message))


def mistaken_offset(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the failing inputs pass once every array starts at index 0."""
    if not evidence.form.binding.find(Role.OFFSET):
        return
    failing = [each.trial for each in evidence.failures if each.trial.x.size <= _CHEAP_VALUES]
    trials = failing[:: len(failing) // _SAMPLE + 1]
    run, form = evidence.subject.experiments.run, evidence.form
    if not trials or any(each.problem for each in run(form._replace(is_padded=False), trials)):
        return
    if all(each.problem for each in run(form, trials[:2])):
        message = "it is wrong when an array starts at an offset. Index each from its own offset."
        yield established(Diagnosis("strides", message, "It is right when every offset is 0."))


def unwritten_output(evidence: Evidence) -> Hypotheses:
    """The hypothesis that each wrong element is what the output buffer held before the call."""
    if _fail_only_where_unwritten(_refilled(evidence, UNWRITTEN)):
        message = "part of the output is never written. Write every element, on every path."
        seen = "Each wrong element is as the buffer had it."
        yield established(Diagnosis("unwritten-output", message, seen))


def output_that_is_read(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the port is right only if its output buffer starts as zeros."""
    has_gaps = Spacing(evidence.form).has_gaps
    zeroed = [outcome for outcome in _refilled(evidence, 0.0) if not has_gaps(outcome.trial)]
    if not zeroed or any(outcome.problem for outcome in zeroed):
        return
    marked = _refilled(evidence, UNWRITTEN)
    if _fail_only_where_unwritten(marked):
        return  # It skips outputs that are due to be zeros.
    message = "it reads the output buffer before writing it. Assign to it; do not add to it."
    seen = "It is right only if the buffer starts as zeros."
    if not marked[0].problem:
        message = "it reads the output buffer, where a NaN survives even times 0. Only assign."
        seen = "It is right if the buffer starts as finite numbers."
    yield established(Diagnosis("unwritten-output", message, seen))


def _refilled(evidence: Evidence, fill: float) -> list[Outcome]:
    """Some failures, run again with `fill` in the output buffer. Empty if none gave a NaN."""
    blanks = [each for each in evidence.wrong if each.got is not None and np.isnan(each.got).any()]
    if not blanks or not evidence.form.binding.find(Role.OUT):
        return []
    others = (each.trial for each in evidence.wrong[:20] if each.trial.x.size <= _CHEAP_VALUES)
    trials = [smallest(blanks).trial, blanks[-1].trial, *others]
    return evidence.subject.experiments.run(evidence.form._replace(fill=fill), trials)


def _fail_only_where_unwritten(marked: list[Outcome]) -> bool:
    return bool(marked and marked[0].problem) and all(
        outcome.got is not None
        and (outcome.got == UNWRITTEN).ravel()[shares(outcome.trial, outcome.got).ravel() > 1].all()
        for outcome in marked
    )
