"""The one place where an answer is compared with what was expected."""

import math
import re
from typing import NamedTuple

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.execution.answers import Answer, Problem
from normcheck.execution.marshalling import UNWRITTEN
from normcheck.suite.case import ANY_VIEW, BROADCAST, STRIDED
from normcheck.suite.trials import Expectation, Trial
from normcheck.toolkit.operation import Array, Arrays

# How Python, JavaScript, Java, Go and Rust report the use of a missing array.
_STUMBLE = (
    "(Type|Attribute)Error.*(NoneType|undefined)|NullPointerException: Cannot"
    "|nil pointer dereference|index out of (range|bounds)"
)
# Many right ports read an epsilon of 0 as "use the default". That gets a caveat, and passes.
ZERO_IS_UNSET = "it replaces an epsilon of 0 with a larger one, which the spec allows"
REFUSED_VIEW = "it refuses an array that is not contiguous"
# PyTorch's own complaint about `x.view(...)` names strides too, but is an accident.
_CHECK_OF_LAYOUT = "(?is)^(?!.*view size).*(assertion|contiguous|stride)"


class Outcome(NamedTuple):
    trial: Trial
    outputs: Arrays
    """As in the answer."""
    problem: Problem | None
    message: str = ""
    error: float = 0.0
    """The largest difference in the primary output; infinite for a NaN."""
    used: float = 0.0
    """The largest share of an element's tolerance that was used, in any output."""
    in_place: bool = False
    wrong_outputs: tuple[str, ...] = ()
    """The names of the outputs that are out of tolerance."""
    conventions: tuple[str, ...] = ()
    """The conventions that the outputs meet."""
    hazard: Diagnosis | None = None
    """As in the answer."""
    narrowed: str | None = None
    """As in the answer."""

    @property
    def got(self) -> Array | None:
        """The primary output."""
        return self.outputs.get(self.trial.primary_output)


def judge(trial: Trial, answer: Answer, returns_status: bool = False) -> Outcome:
    """Compare each output with the nearest of its expected conventions."""
    if trial.case.staging.nan_row is not None and _is_refusal(trial, answer, returns_status):
        return Outcome(trial, {}, None)
    if trial.may_be_declined and _is_declined(trial, answer):
        return Outcome(trial, {}, None)
    if trial.case.staging.layout == BROADCAST and answer.problem == "raised":
        return Outcome(trial, {}, None)
    if _is_refused_view(trial, answer, returns_status):
        return Outcome(trial, {}, None, REFUSED_VIEW)
    if not answer.outputs:
        return Outcome(trial, {}, answer.problem, answer.message, hazard=answer.hazard)
    by_convention = {
        name: {
            expectation.convention: miss(trial, expectation, answer.outputs[name])
            if name == trial.primary_output
            else miss(trial, expectation, _unrounded(answer.outputs[name], expectation))
            for expectation in expectations
        }
        for name, expectations in trial.outputs.items()
        if name in answer.outputs
    }
    misses = {name: min(attempts.values()) for name, attempts in by_convention.items()}
    met = (
        name for attempts in by_convention.values() for name in attempts if attempts[name].used <= 1
    )
    wrong = tuple(name for name, nearest in misses.items() if nearest.used > 1)
    if wrong and not (trial.epsilon or answer.problem) and _only_shrinks(trial, answer, misses):
        return Outcome(trial, {}, None, ZERO_IS_UNSET)
    return Outcome(
        trial,
        answer.outputs,
        answer.problem or ("wrong" if wrong else None),
        answer.message,
        misses[trial.primary_output].error,
        max(misses.values()).used,
        answer.in_place,
        wrong,
        tuple(met),
        narrowed=answer.narrowed,
    )


def judged_again(old: Outcome, trial: Trial) -> Outcome:
    """The outcome if the port had given the same answer for another trial."""
    if not old.outputs:
        return old._replace(trial=trial)
    problem = None if old.problem == "wrong" else old.problem
    return judge(
        trial, Answer(old.outputs, problem, old.message, old.in_place, narrowed=old.narrowed)
    )


@np.errstate(all="ignore")
def _unrounded(got: Array, expectation: Expectation) -> Array:
    """Undo the rounding of a right value to float32, in which most ports store statistics."""
    _, values, allowed = expectation
    low, high = (limit.astype(np.float32) for limit in (values - allowed, values + allowed))
    return np.where((got == low) | (got == high), values, got)


class Miss(NamedTuple):
    """How far one output is from one expectation."""

    used: float
    error: float


def miss(trial: Trial, expectation: Expectation, got: Array) -> Miss:
    differences = _differences(trial, expectation.values, got)
    error = float(differences.max())
    if math.isnan(error):
        return Miss(math.inf, math.inf)
    if isinstance(expectation.allowed, np.ndarray):
        differences /= expectation.allowed
        return Miss(float(differences.max()), error)
    return Miss(error / expectation.allowed, error)


def nearest_convention(trial: Trial, name: str, got: Array) -> Expectation:
    """Of the ways in which the output `name` may be defined, the one that `got` is closest to."""
    first, *others = conventions = trial.outputs[name]
    return min(conventions, key=lambda each: miss(trial, each, got)) if others else first


def errors(trial: Trial, got: Array) -> Array:
    """The absolute error of each element of the primary output."""
    return _differences(trial, trial.expected, got)


def _differences(trial: Trial, expected: Array, got: Array) -> Array:
    differences: Array = got - expected
    np.abs(differences, out=differences)
    if (nan_row := trial.case.staging.nan_row) is not None:
        # An output with one value for each column takes in every row, and so the NaN too.
        rows = differences.reshape(-1, differences.shape[-1])
        rows[nan_row if differences.ndim > 1 else ...] = 0
    return differences


def typical(values: Array) -> float:
    """The root mean square of the values."""
    return math.sqrt(float(np.square(values).mean()))


def shares(trial: Trial, got: Array) -> Array:
    """The fraction of its tolerance that each element used, as a matrix."""
    used: Array = np.nan_to_num(errors(trial, got) / trial.allowed, nan=np.inf, posinf=np.inf)
    return used.reshape(-1, trial.width)


@np.errstate(all="ignore")
def is_same(first: Outcome, second: Outcome) -> bool:
    """Whether two runs of a trial differ by no more than rounding could make them."""
    problems = {first.problem, second.problem}
    if first.got is None or second.got is None or problems == {None}:
        return len(problems) == 1
    slack = 2 if first.problem and second.problem else 1
    near = np.abs(first.got - second.got) <= slack * first.trial.allowed
    alike = near | (first.got == second.got) | np.isnan(first.got) & np.isnan(second.got)
    return (len(problems) == 1 or problems == {None, "wrong"}) and bool(alike.all())


def _is_refusal(trial: Trial, answer: Answer, returns_status: bool) -> bool:
    """Whether the port declined an input with a NaN, which the spec allows."""
    got = answer.outputs.get(trial.primary_output)
    if got is None:
        declined = answer.problem in ("raised", "crash", "hang")
        return declined or answer.is_empty
    untouched = (got == (trial.x if answer.in_place else UNWRITTEN)).reshape(-1, trial.width)
    return returns_status and bool((untouched | (shares(trial, got) <= 1)).all())


@np.errstate(all="ignore")
def _only_shrinks(trial: Trial, answer: Answer, misses: dict[str, Miss]) -> bool:
    """Whether each row is right but for a factor below 1, as with some larger epsilon."""
    bias = sum(trial.formula_weights[1:])
    right, got = (
        values.reshape(-1, trial.width) - bias
        for values in (trial.expected, answer.outputs[trial.primary_output])
    )
    factor = (got * right).sum(axis=1, keepdims=True) / np.square(right).sum(axis=1, keepdims=True)
    is_scaled = (np.abs(got - np.minimum(factor, 1) * right) <= 2 * trial.allowed_by_row).all()
    return bool(is_scaled and (factor > 0).all()) and math.isfinite(max(misses.values()).used)


def _is_refused_view(trial: Trial, answer: Answer, returns_status: bool) -> bool:
    """Whether the port checks that its arrays are contiguous, and these were not."""
    if not ((answer.problem == "raised" or answer.gave_up) and trial.case.matches(ANY_VIEW)):
        got = answer.outputs.get(trial.primary_output)
        may_decline = returns_status and trial.case.staging.layout == STRIDED
        return may_decline and got is not None and bool((got == UNWRITTEN).all())
    return bool(re.search(_CHECK_OF_LAYOUT, without_places(answer.message)))


def without_places(message: str) -> str:
    """An error's text less each `file:line`, since a path such as `strided/2d.py` says nothing."""
    return re.sub(r"\([^()]*\.\w+(:\d+)+\)|\S+\.\w+:\d+", "", message)


def _is_declined(trial: Trial, answer: Answer) -> bool:
    """Whether the port deliberately rejected a call that `may_be_declined`.

    An accidental error, such as a null dereference, is a failure.
    """
    got = answer.outputs.get(trial.primary_output)
    if got is not None:
        return bool((got.ravel() == (trial.x.ravel() if answer.in_place else UNWRITTEN)).all())
    if answer.problem == "raised":
        return not re.search(_STUMBLE, answer.message)
    return answer.gave_up or answer.is_empty or answer.problem == "not-set-up"
