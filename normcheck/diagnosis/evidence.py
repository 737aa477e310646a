"""What a diagnosis has to go on: the outcomes so far, and the means to get more."""

import functools
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from random import Random
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from normcheck.config.options import IN_PLACE
from normcheck.diagnosis.experiments import Experiments
from normcheck.diagnosis.probes import Probes, Shape
from normcheck.execution import planning
from normcheck.execution.answers import Answer
from normcheck.execution.judge import Outcome, judge, judged_again, shares
from normcheck.execution.port_run import PortRun
from normcheck.execution.worker import FATAL
from normcheck.suite.tolerance import accumulator
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Array, Arrays, Inputs, Measures, Model

_COSTLY_VALUES = 50_000
# Many faults would fit just a few outputs. So with fewer cases than this, the core tier is run too.
_ENOUGH_CASES = 150
_SMALL, _LONG = 1024, 4096
_USUAL_SHAPES = ((6, 24), (5, 100))
_is_equal = functools.partial(np.array_equal, equal_nan=True)

Changes = Mapping[str, Any]
"""Options by name, in addition to those that the port was checked with."""
NO_CHANGES: Changes = MappingProxyType({})


class Subject(NamedTuple):
    """What all the evidence about one port shares."""

    port_run: PortRun
    experiments: Experiments
    excused: Collection[str]
    random: Random
    as_norm: bool = False
    """Whether a fused add is given a residual of zero, which makes it a plain norm."""


class Evidence:
    def __init__(
        self,
        subject: Subject,
        outcomes: Sequence[Outcome],
        changes: Changes = NO_CHANGES,
        shapes: Sequence[Shape] = (),
    ) -> None:
        self.subject, self.changes = subject, changes
        self.port_run = port_run = subject.port_run
        self.spec, self.options = port_run.spec, port_run.options._replace(**changes)
        form, binding = port_run.form, port_run.form.binding
        self.form = form._replace(
            rank=changes.get("rank", form.rank),
            may_overwrite=form.may_overwrite or IN_PLACE in self.options.variant,
            binding=binding._replace(precision=changes.get("dtype", binding.precision)),
        )
        self.conditions = self.form.conditions(self.spec, self.options)
        self.precision = self.spec.tolerance.precisions[self.conditions.precision]
        self.inner = accumulator(self.spec.tolerance, self.precision)
        self.probes = Probes(port_run.suite, self.conditions, subject.random, subject.as_norm)
        self.is_norm = subject.as_norm or len(self.spec.inputs) == 1
        """Whether the main output is the norm of x."""
        self.shapes = shapes or [(n, self.probes.width_near(d)) for n, d in _USUAL_SHAPES]
        """The shapes for new inputs. If the fault is in one code path, they reach that path."""
        self.outcomes = [
            outcome for outcome in outcomes if outcome.problem or outcome.got is not None
        ]
        """The outcomes in running order, without those in which the port rejected a NaN."""
        self.failures = [outcome for outcome in self.outcomes if outcome.problem]
        self.has_fatal = any(failure.problem in FATAL for failure in self.failures)
        """Whether the port hung or ran out of memory, which makes each further run costly."""
        self.numeric = [
            outcome for outcome in self.outcomes if outcome.trial.case.staging.nan_row is None
        ]
        self.wrong = [
            outcome for outcome in self.numeric if outcome.problem and outcome.got is not None
        ]
        """The failures that gave numbers to analyse."""
        self._measures: dict[str, Measures] = {}
        self._right_outputs: dict[str, Array | None] = {}

    def run(self, trials: Sequence[Trial], afresh: bool = False) -> list[Outcome]:
        return self.subject.experiments.run(self.form, trials, afresh) if trials else []

    def of(self, outcomes: Sequence[Outcome], shapes: Sequence[Shape] = ()) -> "Evidence":
        return Evidence(self.subject, outcomes, self.changes, shapes or self.shapes)

    def under(self, changes: Changes) -> "Evidence":
        """The same outputs judged with other options, less the cases whose call would change."""
        view = Evidence(self.subject, (), {**self.changes, **changes})
        cases = [outcome.trial.case for outcome in self.outcomes]
        cases = [case for case in cases if not any(map(case.matches, changes.get("skip", ())))]
        trials = self.port_run.suite.trials(cases, view.conditions)
        return view.of(list(self._rejudged(trials, view)))

    def run_with(self, changes: Changes) -> "Evidence":
        """The whole check with other options. Only the calls that would differ are made again."""
        within_reach = self.port_run.obstacle.passes_with if self.port_run.obstacle else {}
        view = Evidence(self.subject, (), {**within_reach, **self.changes, **changes})
        run, options = self.port_run, view.options._replace(fuzz=0)
        plan, _ = planning.plan(
            run.port, view.form.binding, run.suite, view.conditions, options, run.affordable
        )
        plan = [trial for trial in plan if trial.case.id not in self.subject.excused]
        known = list(self._rejudged(plan, view))
        seen = {outcome.trial.case.id for outcome in known}
        others = [trial for trial in plan if trial.case.id not in seen]
        return view.of([*known, *view.run(others, afresh=True)])

    def _rejudged(self, trials: Sequence[Trial], view: "Evidence") -> Iterator[Outcome]:
        by_id = {outcome.trial.case.id: outcome for outcome in self.outcomes}
        for trial in trials:
            old = by_id.get(trial.case.id)
            if (
                old is None
                or (old.problem == "modified" and view.form.may_overwrite)
                or self.form.shape_of(old.trial) != view.form.shape_of(trial)
                or old.trial.row_gap != trial.row_gap
                or not all(map(_is_equal, old.trial.inputs.values(), trial.inputs.values()))
                or not all(map(np.array_equal, old.trial.weights, trial.weights))
            ):
                continue
            yield judged_again(old, trial)

    @functools.cached_property
    def most_telling(self) -> list[Outcome]:
        """The outcomes, small failures first, as those refute most wrong models at once."""
        ranked = sorted(
            self.outcomes, key=lambda outcome: (not outcome.problem, outcome.trial.x.size)
        )
        return [*(worst_row(outcome) for outcome in ranked[:1] if _is_long(outcome)), *ranked]

    @functools.cached_property
    def right(self) -> Model:
        model = self.spec.operation.model([])
        assert model is not None
        return model

    def measures(self, trial: Trial) -> Measures:
        if trial.case.id not in self._measures:
            self._measures[trial.case.id] = self.spec.operation.measures(trial.operands)
        return self._measures[trial.case.id]

    def right_output(self, trial: Trial) -> Array | None:
        if trial.case.id not in self._right_outputs:
            self._right_outputs[trial.case.id] = self.predict(self.right, trial, trial.epsilon)
        return self._right_outputs[trial.case.id]

    def predict(
        self, model: Model, trial: Trial, epsilon: float, x: Array | None = None
    ) -> Array | None:
        """The model's primary output, called as the port was. None if it raises or is misshapen."""
        y = self.predictions(model, trial, epsilon, x).get(trial.primary_output)
        fits = y is not None and y.shape == self._shape_for_model(trial)
        return y.reshape(-1, trial.width) if y is not None and fits else None

    def predictions(
        self, model: Model, trial: Trial, epsilon: float, x: Array | None = None
    ) -> Arrays:
        """All the model's outputs, in its own shapes. Empty if it raises."""
        if trial.x.size > _COSTLY_VALUES:
            self.subject.experiments.require_time()
        shape = self._shape_for_model(trial)
        inputs = trial.inputs if x is None else {**trial.inputs, "x": x}
        given = {name: values.reshape(shape) for name, values in inputs.items()}
        try:
            return model(Inputs(given, trial.formula_weights, epsilon, {}))
        except (ValueError, IndexError):
            return {}

    def _shape_for_model(self, trial: Trial) -> tuple[int, ...]:
        shape = self.form.shape_of(trial)
        takes_several_calls = self.form.rank == 1 or math.prod(shape) != trial.x.size
        return trial.rows.shape if takes_several_calls else shape


def gather(port_run: PortRun, experiments: Experiments, excused: Collection[str]) -> Evidence:
    outcomes = [outcome for outcome in port_run.outcomes if outcome.trial.case.id not in excused]
    stored = [outcome for outcome in outcomes if outcome.trial.case.family != "fuzz"]
    complete = len(port_run.outcomes) >= len(port_run.trials)
    if (
        len(stored) < _ENOUGH_CASES
        and complete
        and not any(outcome.problem in FATAL for outcome in outcomes)
    ):
        seen = {trial.case.id for trial in port_run.trials}
        core = port_run.options._replace(tier="core", select=())
        plan = port_run.affordable(port_run.suite.plan(port_run.conditions, core))
        outcomes += port_run.afresh([trial for trial in plan if trial.case.id not in seen])
    return Evidence(Subject(port_run, experiments, excused, Random(0)), outcomes)


def _is_long(outcome: Outcome) -> bool:
    trial = outcome.trial
    return outcome.problem == "wrong" and trial.row_count > 1 and trial.x.size > _LONG


def worst_row(failure: Outcome) -> Outcome:
    """The worst row of a large failure, as an outcome of its own. A small failure is unchanged."""
    if failure.got is None or not _is_long(failure):
        return failure
    row = int(shares(failure.trial, failure.got).argmax()) // failure.trial.width
    alone = failure.trial.row_alone(row)
    alone = alone._replace(case=alone.case._replace(id=f"{alone.case.id}/{row}"))
    got = failure.got.reshape(-1, alone.width)[row : row + 1]
    return judge(alone, Answer({alone.primary_output: got}))


def smallest(outcomes: Sequence[Outcome]) -> Outcome:
    return min(outcomes, key=lambda outcome: outcome.trial.x.size)


def clearest(failures: Sequence[Outcome]) -> Outcome:
    """The failure furthest out of tolerance among the smaller ones, which are cheap to rerun."""
    most = max(8 * smallest(failures).trial.x.size, _SMALL)
    small = (failure for failure in failures if failure.trial.x.size <= most)
    return max(small, key=lambda failure: np.inf if failure.got is None else failure.used)
