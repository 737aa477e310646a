"""Makes the new inputs that hypotheses are tested with. They are the same in every run."""

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from normcheck.diagnosis.experiments import Inconclusive
from normcheck.suite.case import Case, Staging
from normcheck.suite.suites import Suite
from normcheck.suite.trials import Conditions, Trial, ad_hoc
from normcheck.toolkit.operation import Array

Shape = tuple[int, int]
"""The count of rows, and the width."""


class Probes:
    def __init__(self, suite: Suite, conditions: Conditions, random: Random, as_norm: bool) -> None:
        self._suite, self._spec, self._conditions = suite, suite.spec, conditions
        self.random, self._as_norm = random, as_norm

    def width_near(self, width: int) -> int:
        return self._conditions.width_near(width)

    def uniform(self, *shape: int) -> Array:
        """From -1 to 1, with more digits than float32 holds."""
        numbers = np.frombuffer(self.random.randbytes(4 * math.prod(shape)), "<i4")
        return np.asarray(numbers.reshape(shape) / 2.0**31)

    def dense(self, shape: Shape) -> Array:
        """Ordinary rows, each with a mean and a spread of its own."""
        sizes = 2.0 ** self.uniform(shape[0], 1)
        return np.asarray(
            (1.5 * self.uniform(*shape) + 0.4 + self.uniform(shape[0], 1) / 4) * sizes
        )

    def heavy_tailed(self, shape: Shape) -> Array:
        """Rows with a last value so large that it affects the statistics at any width.

        No value is near 0 or the mean, where a column that is lost or repeated would not show.
        """
        x = self.dense(shape)
        x += np.sign(x - x.mean(axis=1, keepdims=True)) * 1.5
        x[:, -1] = (2 + self.uniform(shape[0]) / 2) * math.sqrt(shape[1])
        return x

    def weights(self, width: int) -> tuple[Array, ...]:
        return tuple(
            weight.neutral + 0.4 + self.uniform(width) / 4 for weight in self._spec.weights
        )

    def neutral(self, width: int) -> tuple[Array, ...]:
        return tuple(np.full(width, float(weight.neutral)) for weight in self._spec.weights)

    def case(
        self,
        x: Array,
        weights: tuple[Array, ...] | None = None,
        epsilon: float | None = None,
        **staging: Any,
    ) -> Case:
        """A case for x, rounded to the precision.

        By default it has new weights and the spec's epsilon.
        """
        name = f"{self._spec.op}/probe/{self.random.getrandbits(48):x}"
        operation = self._spec.operation
        inputs = operation.all_inputs({"x": x})
        inputs = (self._as_norm and operation.as_norm(inputs)) or inputs
        weights = weights or self.weights(x.shape[-1])
        epsilon = self._spec.default_epsilon if epsilon is None else epsilon
        case = ad_hoc(name, "A new input.", inputs, weights, epsilon)
        return case._replace(staging=Staging(**{**staging, "rounded": True}))

    def fair(self, cases: Sequence[Case]) -> list[Trial]:
        """A trial for each of the cases that applies to the port and is fair at its precision."""
        return self._suite.trials(cases, self._conditions)

    def trial(
        self,
        x: Array,
        weights: tuple[Array, ...] | None = None,
        epsilon: float | None = None,
        **staging: Any,
    ) -> Trial:
        return self._trial_of(self.case(x, weights, epsilon, **staging))

    def plain(self, x: Array, epsilon: float | None = None) -> Trial:
        """A trial of x with neutral weights (ones and zeros)."""
        return self.trial(x, self.neutral(x.shape[-1]), epsilon)

    def like(
        self, trial: Trial, x: Array, weights: tuple[Array, ...] | None = None, **staging: Any
    ) -> Trial:
        """A trial with a new x, and the weights, epsilon and staging of `trial`."""
        kept = _unrepeated(trial)._replace(**staging)
        return self.trial(x, weights or trial.weights, trial.case.epsilon, **kept._asdict())

    def as_usual(self, trial: Trial, x: Array) -> Trial:
        """As `like`, but with contiguous arrays and nothing omitted. It keeps a tight bound."""
        staging = trial.case.staging
        bound = {"tight_sums": staging.tight_sums, "one_rounding": staging.one_rounding}
        return self.trial(x, trial.weights, trial.case.epsilon, **bound)

    def mirrored(self, trial: Trial) -> Trial:
        """`trial` with its inputs negated: new values with the same structure."""
        staging = _unrepeated(trial)._asdict()
        case = self.case(trial.x, trial.weights, trial.case.epsilon, **staging)
        inputs = {name: -np.nan_to_num(values) for name, values in trial.inputs.items()}
        return self._trial_of(case._replace(inputs=inputs))

    def _trial_of(self, case: Case) -> Trial:
        for trial in self.fair([case]):
            return trial
        raise Inconclusive


def _unrepeated(trial: Trial) -> Staging:
    return trial.case.staging._replace(repeat_rows_to=0, repeat_values=1)
