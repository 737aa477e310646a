"""What a diagnosis has to go on, and the test of whether a model accounts for it."""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Literal

import numpy as np

from normcheck.execution.input_form import InputForm
from normcheck.execution.judge import Outcome
from normcheck.execution.port_run import PortRun
from normcheck.execution.worker import FATAL
from normcheck.suite.tolerance import accumulator
from normcheck.suite.trials import Conditions, Trial
from normcheck.toolkit.operation import Array, Inputs, Measures, Model

# A few cases fit many faults, so a narrow selection is filled up from the suite.
_ENOUGH_CASES = 150
# A row that rounding alone moves by this share of its size tells nothing about a formula.
_UNSTABLE = 0.05
_NO_DEPARTURE = 0.02

EpsilonRule = Callable[[Trial], float]
Fit = Literal["matches", "differs", "no claim"]


def as_given(trial: Trial) -> float:
    return trial.epsilon


class Evidence:
    def __init__(
        self,
        port_run: PortRun,
        outcomes: Sequence[Outcome],
        conditions: Conditions,
        form: InputForm | None = None,
    ) -> None:
        self.port_run, self.conditions = port_run, conditions
        self.spec, self.form = port_run.spec, form or port_run.form
        self.precision = self.spec.tolerance.precisions[conditions.precision]
        self.inner = accumulator(self.spec.tolerance, self.precision)
        self.outcomes = [one for one in outcomes if one.problem or one.got is not None]
        """In the order that they ran, less NaN rows that were refused."""
        self.failures = [outcome for outcome in self.outcomes if outcome.problem]
        self.has_fatal = any(failure.problem in FATAL for failure in self.failures)
        """Whether the port hung or the like, which makes each further run costly."""
        self.numeric = [one for one in self.outcomes if one.trial.case.staging.nan_row is None]
        # A wrong model is mostly refuted by the first small failure.
        self._telling = sorted(self.outcomes, key=lambda one: (not one.problem, one.trial.x.size))
        self._measures: dict[str, Measures] = {}

    def under(self, conditions: Conditions) -> "Evidence":
        """The same outputs, judged as other options would have them."""
        outcomes = self.port_run.rejudged(self.outcomes, conditions)
        return Evidence(self.port_run, outcomes, conditions, self.form)

    def measures(self, trial: Trial) -> Measures:
        if trial.case.id not in self._measures:
            self._measures[trial.case.id] = self.spec.operation.measures(trial.operands)
        return self._measures[trial.case.id]

    def predict(
        self, model: Model, trial: Trial, epsilon: float, x: Array | None = None
    ) -> Array | None:
        """What a port like the model would give, called as this one was. None if it would stop."""
        shape = trial.rows.shape if self.form.rank == 1 else self.form.shape_of(trial)
        inputs = trial.inputs if x is None else {**trial.inputs, "x": x}
        given = {name: values.reshape(shape) for name, values in inputs.items()}
        try:
            y = model(Inputs(given, trial.formula_weights, epsilon, {}))[trial.primary_output]
        except (ValueError, IndexError):
            return None
        return y.reshape(-1, trial.width) if y.shape == shape else None

    def fits(self, model: Model, rule: EpsilonRule = as_given) -> bool:
        """Whether the model gives every output, the failing ones not merely by claiming nothing."""
        explained = False
        for outcome in self._telling:
            if outcome.problem is None and not explained:
                return False
            fit = self._fit(model, outcome, rule(outcome.trial))
            if fit == "differs":
                return False
            explained = explained or (fit == "matches" and self._foresees(model, outcome, rule))
        return explained

    def _foresees(self, model: Model, outcome: Outcome, rule: EpsilonRule) -> bool:
        """Whether the model is clearly nearer to the output than the right formula is."""
        predicted = self.predict(model, outcome.trial, rule(outcome.trial))
        assert predicted is not None and outcome.got is not None
        return bool(np.abs(outcome.got.ravel() - predicted.ravel()).max() < outcome.error / 4)

    def _fit(self, model: Model, outcome: Outcome, epsilon: float) -> Fit:
        trial = outcome.trial
        predicted = self.predict(model, trial, epsilon)
        if predicted is None:
            return "no claim" if outcome.problem else "differs"
        if outcome.got is None:
            # Some languages raise where others divide by zero.
            unsound = (
                outcome.problem not in FATAL and self._doubt(model, trial, epsilon, predicted).max()
            )
            return "no claim" if unsound == math.inf else "differs"
        constants = self.spec.tolerance.bound
        sums = constants["per_column"] * max(trial.x.shape) + constants["constant"]
        relative = 2 * sums * self.inner.roundoff + 4 * self.precision.roundoff
        excess = np.abs(outcome.got.reshape(predicted.shape) - predicted)
        excess -= trial.allowed_by_row
        if excess.max() <= 0:
            return "matches"
        # The model's outputs may be larger than the right ones, and so round by more. That is no
        # excuse for a failure where the model itself is right.
        departure = np.abs(predicted - trial.expected.reshape(predicted.shape))
        if not (departure <= _NO_DEPARTURE * trial.allowed_by_row).all():
            excess -= relative * (np.abs(predicted) + np.abs(trial.formula_weights[-1]))
            if excess.max() <= 0:
                return "matches"
        doubt = self._doubt(model, trial, epsilon, predicted)
        if not ((excess <= doubt) | (doubt == math.inf)).all():
            return "differs"
        return "no claim" if doubt.max() == math.inf else "matches"

    def _doubt(self, model: Model, trial: Trial, epsilon: float, predicted: Array) -> Array:
        """How far rounding could move each row of the model's output; infinite if anywhere."""
        signs = np.arange(trial.x.size).reshape(trial.x.shape) * 7 % 5 / 2 - 0.75
        nudged = trial.x * (1 + (max(trial.x.shape) + 4) * self.inner.roundoff * signs)
        nudged[np.abs(nudged) < 2.0 ** (self.inner.min_exponent / 2)] = 0  # Its square underflows.
        other = self.predict(model, trial, epsilon, nudged)
        assert other is not None
        moved = np.abs(other - predicted).max(axis=1, keepdims=True)
        size = np.abs(predicted).max(axis=1, keepdims=True)
        scale = np.maximum(size, np.abs(trial.formula_weights[0]).max())
        sound = (moved <= _UNSTABLE * scale) & (size < self.precision.largest)
        return np.where(sound, 4 * moved, math.inf)


def gather(port_run: PortRun, excused: Collection[str]) -> Evidence:
    outcomes = [one for one in port_run.outcomes if one.trial.case.id not in excused]
    stored = [one for one in outcomes if one.trial.case.family != "fuzz"]
    complete = len(port_run.outcomes) >= len(port_run.trials)
    if (
        len(stored) < _ENOUGH_CASES
        and complete
        and not any(one.problem in FATAL for one in outcomes)
    ):
        seen = {trial.case.id for trial in port_run.trials}
        core = port_run.options._replace(tier="core", select=())
        plan = port_run.suite.plan(port_run.conditions, core)
        outcomes += port_run.afresh([trial for trial in plan if trial.case.id not in seen])
    return Evidence(port_run, outcomes, port_run.conditions)
