"""Diagnoses of how a port handles its arrays, whatever it computes."""

from collections import Counter

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.evidence import Evidence
from normcheck.execution.answers import Problem
from normcheck.execution.judge import Outcome, shares
from normcheck.execution.marshalling import UNWRITTEN
from normcheck.suite.case import Staging
from normcheck.toolkit.binding import Role


def _first(evidence: Evidence, problem: Problem) -> Outcome | None:
    return next((failure for failure in evidence.failures if failure.problem == problem), None)


def race(evidence: Evidence) -> Diagnosis | None:
    if failure := _first(evidence, "race"):
        cure = "Give each thread its own sums and buffers, and join them before using the result."
        seen = f"On {failure.trial.case.id}, it {failure.message.splitlines()[0]}."
        return Diagnosis("race", f"its threads race. {cure}", seen)
    return None


def saved_statistics(evidence: Evidence) -> Diagnosis | None:
    """The output itself is right in every case."""
    failures = evidence.failures
    wrong = list(dict.fromkeys(name for failure in failures for name in failure.wrong_outputs))
    if evidence.spec.primary_output in wrong or not all(one.wrong_outputs for one in failures):
        return None
    message = f"the output is right, but not the {' or the '.join(wrong)} that it saves."
    return Diagnosis("statistics", f"{message} Store each row's own value, for every row.")


def modified_input(evidence: Evidence) -> Diagnosis | None:
    if failure := _first(evidence, "modified"):
        cure = "Work on a copy. If it is meant to overwrite x, `--variant in-place` says so."
        return Diagnosis("input-modified", f"it {failure.message}. {cure}")
    return None


def wrong_shape(evidence: Evidence) -> Diagnosis | None:
    problems = Counter(failure.problem for failure in evidence.failures)
    if problems["shape"] >= problems["raised"] and (failure := _first(evidence, "shape")):
        return Diagnosis("shape", f"it {failure.message}. Return numbers, in the input's shape.")
    if all(
        one.in_place and np.array_equal(one.got, one.trial.x)
        for one in evidence.numeric
        if one.got is not None
    ) and _first(evidence, "wrong"):
        return Diagnosis(
            "shape", "it gives no output, and leaves its input as it was. Return the result."
        )
    return None


def strides(evidence: Evidence) -> Diagnosis | None:
    if any(failure.trial.case.staging.layout == Staging().layout for failure in evidence.failures):
        return None
    message = "it takes the input to be contiguous in memory. Follow its strides, or copy it first."
    return Diagnosis("strides", message, "It fails only on views that are strided or transposed.")


def buffers(evidence: Evidence) -> Diagnosis | None:
    if failure := _first(evidence, "overrun"):
        return Diagnosis("out-of-bounds", f"it {failure.message}. Check the bounds of its loops.")
    blanks = [one for one in evidence.failures if one.got is not None and np.isnan(one.got).any()]
    if not blanks or not evidence.form.binding.find(Role.OUT):
        return None
    trials = [failure.trial for failure in evidence.failures]

    def refilled(fill: float) -> list[Outcome]:
        return evidence.port_run.afresh(trials, evidence.form._replace(fill=fill))

    marked = [one for one in refilled(UNWRITTEN) if one.trial.case.staging.nan_row is None]
    if all(
        one.got is not None
        and (one.got == UNWRITTEN).ravel()[shares(one.trial, one.got).ravel() > 1].all()
        for one in marked
    ):
        message = "part of the output is never written. Write every element, on every path."
        return Diagnosis("unwritten-output", message, "Each wrong element is as the buffer had it.")
    if not any(one.problem for one in refilled(0.0) if one.trial.case.staging.nan_row is None):
        message = "it reads the output buffer before writing it. Assign to it; do not add to it."
        return Diagnosis(
            "unwritten-output", message, "It is right only if the buffer starts as zeros."
        )
    return None
