"""The one place where an answer is compared with what was expected."""

import math
from typing import NamedTuple

import numpy as np

from normcheck.execution.marshalling import UNWRITTEN, Answer, Problem
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Array


class Outcome(NamedTuple):
    trial: Trial
    got: Array | None
    problem: Problem | None
    message: str = ""
    error: float = 0.0
    """The largest difference; infinite for a NaN."""
    used: float = 0.0
    """The largest share of an element's tolerance that was used."""
    in_place: bool = False


def judge(trial: Trial, answer: Answer, returns_status: bool = False) -> Outcome:
    if trial.case.staging.nan_row is not None and _is_refusal(trial, answer, returns_status):
        return Outcome(trial, None, None)
    if answer.got is None:
        return Outcome(trial, None, answer.problem, answer.message)
    differences = errors(trial, answer.got)
    error = float(differences.max())
    if math.isnan(error):
        error = used = math.inf
    elif isinstance(trial.allowed, np.ndarray):
        used = float((differences / trial.allowed).max())
    else:
        used = error / trial.allowed
    problem = answer.problem or ("wrong" if used > 1 else None)
    return Outcome(trial, answer.got, problem, answer.message, error, used, answer.in_place)


def errors(trial: Trial, got: Array) -> Array:
    differences: Array = np.abs(got - trial.expected)
    if (nan_row := trial.case.staging.nan_row) is not None:
        differences.reshape(-1, trial.width)[nan_row] = 0
    return differences


def shares(trial: Trial, got: Array) -> Array:
    """How much of its tolerance each element used, as a matrix."""
    used: Array = np.nan_to_num(errors(trial, got) / trial.allowed, nan=np.inf, posinf=np.inf)
    return used.reshape(-1, trial.width)


def _is_refusal(trial: Trial, answer: Answer, returns_status: bool) -> bool:
    """The spec says nothing of NaN, so a port may decline to answer."""
    if answer.got is None:
        declined = answer.problem in ("raised", "crash", "hang")
        return declined or answer.message.startswith(("returned nothing", "gave shape [0"))
    untouched = (answer.got == (trial.x if answer.in_place else UNWRITTEN)).reshape(-1, trial.width)
    return returns_status and bool((untouched | (shares(trial, answer.got) <= 1)).all())
