"""Rates the cases: each fault of the catalogue must fail them, and each right algorithm pass."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from normcheck.execution.aliasing import is_aliased
from normcheck.execution.answers import Answer, Problem
from normcheck.execution.judge import Outcome, judge
from normcheck.suite.case import VIEWS
from normcheck.suite.catalogue import Fault, faults_of
from normcheck.suite.specs import Spec
from normcheck.suite.tolerance import accumulator, round_to
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Array, Inputs, Model

CLEAR_MARGIN = 100.0
"""A fault that is this many times over the tolerance is caught, and no more cases are tried."""
_HELD_VALUES = 1024


class Finding(NamedTuple):
    name: str
    margin: float
    """The largest error as a multiple of the tolerance.

    Infinite for a NaN, bad shape or exception.
    """
    case: str
    """The id of the case with that error."""
    excuse: str = ""
    """For a fault, why these cases need not catch it."""

    @property
    def fails(self) -> bool:
        return self.margin > 1


class Rating(NamedTuple):
    op: str
    precision: str
    cases: int
    faults: list[Finding]
    algorithms: list[Finding]

    @property
    def survivors(self) -> list[Finding]:
        return [fault for fault in self.faults if not fault.fails and not fault.excuse]

    @property
    def is_sound(self) -> bool:
        return not self.survivors and not any(right.fails for right in self.algorithms)


def rate(spec: Spec, precision: str, trials: Sequence[Trial], tier: str, run_time: bool) -> Rating:
    """Run every fault and right algorithm on the trials.

    `tier` and `run_time` say what the trials cover. A fault that needs other cases, such as the
    full tier's, is excused if it goes uncaught.
    """

    def excuse(fault: Fault) -> str:
        if precision in fault.unseen_at:
            return f"cannot be seen at {precision}"
        if tier == "core" and (fault.tier != tier or precision in fault.full_tier_at):
            return "cannot show within the core tier"
        return "only a run-time check can show it" if fault.run_time and not run_time else ""

    def finding(name: str, model: Model, enough: float) -> Finding:
        worst = Finding(name, 0.0, "")
        for outcome in simulate(spec, precision, model, trials):
            margin = outcome.used if outcome.problem in (None, "wrong") else math.inf
            if margin > worst.margin:
                worst = Finding(name, margin, outcome.trial.case.id)
            if margin >= enough:
                break
        return worst

    faults = faults_of(spec)
    algorithms = spec.operation.algorithms().items()
    with np.errstate(all="ignore"):
        return Rating(
            spec.op,
            precision,
            len(trials),
            [
                finding(fault.name, fault.model, CLEAR_MARGIN)._replace(excuse=excuse(fault))
                for fault in faults
            ],
            [finding(name, model, math.inf) for name, model in algorithms],
        )


def simulate(
    spec: Spec, precision: str, model: Model, trials: Sequence[Trial]
) -> Iterator[Outcome]:
    """Judge a model as a port that computes in the accumulator's type, and rounds its result."""
    stored = spec.tolerance.precisions[precision]
    working = accumulator(spec.tolerance, stored).name
    memory: dict[Any, Any] = {}
    kept_arrays: dict[Any, Array] = {}
    earlier = np.empty(0)
    for trial in trials:
        inputs = {name: _laid_out(trial, values, working) for name, values in trial.inputs.items()}
        weights = tuple(weight.astype(working) for weight in trial.formula_weights)
        if trial.case.staging.layout == "reused":
            weights = tuple(_refilled(kept_arrays, *numbered) for numbered in enumerate(weights))
        arrays = (*inputs.values(), *weights)
        before = [array.tobytes() for array in arrays]
        omitted = tuple(name in trial.case.staging.omit_weight for name in spec.weight_names)
        held = earlier.tobytes() if earlier.size < _HELD_VALUES else b""
        try:
            call = Inputs(inputs, weights, trial.epsilon, memory, trial.own_epsilon, precision)
            outputs = model(call._replace(weights_omitted=omitted, out_is_x=is_aliased(trial.case)))
        except (ValueError, IndexError):
            yield judge(trial, Answer({}, "raised"))
            continue
        given = trial.outputs.keys() & outputs.keys()
        if any(outputs[name].shape != trial.outputs[name][0].values.shape for name in given):
            yield judge(trial, Answer({}, "shape"))
            continue
        kept = before == [array.tobytes() for array in arrays]
        got = {name: round_to(outputs[name].astype(np.float64), stored) for name in given}
        problem: Problem | None = None if kept else "modified"
        if held and held != earlier.tobytes():
            problem = "overwrote"
        earlier = outputs[trial.primary_output]
        yield judge(trial, Answer(got, problem))


def _laid_out(trial: Trial, values: Array, dtype: str) -> Array:
    layout = trial.case.staging.layout
    if layout == "unaligned":
        return np.append(0, values).astype(dtype)[1:].reshape(values.shape)
    if layout != "row-sliced" and not trial.row_gap:
        return values.astype(dtype, "F" if layout in VIEWS else "C")
    wider = np.full((*values.shape[:-1], trial.width + (trial.row_gap or 1)), np.nan, dtype)
    wider[..., : trial.width] = values
    return wider[..., : trial.width]


def _refilled(kept_arrays: dict[Any, Array], slot: int, values: Array) -> Array:
    array = kept_arrays.setdefault((slot, values.shape), values)
    array[...] = values
    return array
