"""Runs the suite on one function, once the form in which it takes its input is found."""

from collections.abc import Sequence

from normcheck.common.errors import LimitError
from normcheck.execution import (
    aliasing,
    columns,
    doubts,
    flat_rows,
    further_outputs,
    leeway,
    planning,
    probing,
    ranks,
)
from normcheck.execution.aliasing import is_aliased
from normcheck.execution.input_form import InputForm
from normcheck.execution.judge import Outcome
from normcheck.execution.launches import Launches
from normcheck.execution.marshalling import UNWRITTEN
from normcheck.execution.port import Port
from normcheck.execution.tunings import TuningSample, first_failing
from normcheck.execution.worker import FATAL, Worker
from normcheck.process.link import Link
from normcheck.suite.case import Case
from normcheck.suite.few_shapes import at_few_shapes
from normcheck.suite.suites import Suite
from normcheck.suite.trials import Conditions, Trial
from normcheck.toolkit.runner import Caveat

_FLAT_PROBE_SECONDS = 2.0
_EARLY_TRIALS = 8
"""If one of these fails, the libraries for the port's restarts load while the rest run."""


class PortRun:
    """One function's run through the suite.

    `started` is a process that is already loading, for the first of the binding `indices`.
    """

    def __init__(
        self, port: Port, indices: Sequence[int], suite: Suite, started: Link | None
    ) -> None:
        self.port, self.suite, self.spec = port, suite, suite.spec
        self._started = started
        self.forms = [
            form
            for index in indices
            for form in probing.candidate_forms(port.bindings[index], index, port.options)
        ]
        self.form = self.forms[0]
        self.options = planning.implied_options(port, self.form.binding)
        self.trials: list[Trial] = []
        self.outcomes: list[Outcome] = []
        self.opening: list[Trial] = []
        """The first trials that the port's process got, including the probes."""
        self.caveats = port.caveats
        self.form_caveats: tuple[Caveat, ...] = ()
        """The caveats about how the input was passed."""
        self.refusals: dict[str, bool] = {}
        """Each action that confinement refused, and whether that was during a call."""
        self.obstacle: LimitError | None = None
        """A limit of ours that ended the run."""
        self._left_out = 0
        self.emulated: str | None = None
        self.launches = Launches()

    @property
    def conditions(self) -> Conditions:
        return self.form.conditions(self.spec, self.options)

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.problem]

    def excused(self, among: Sequence[Trial] = ()) -> set[str]:
        """The ids of the trials (by default, this run's) that are listed as known failures."""
        return planning.listed_as_known(among or self.trials, self.suite, self.options)

    def own_cases(self) -> list[Case]:
        """The cases that are made for this port's source, whether or not they are selected."""
        every = self.options._replace(select=(), skip=())
        return planning.own_cases(self.port, self.form.binding, self.suite, self.conditions, every)

    def run(self) -> None:
        fitnesses = []
        needed = probing.WHOLE if len(self.forms) > 1 else 0
        for form in self.forms:
            self.form = form
            with self._worker(form) as worker:
                fitness = self._attempt(worker, needed)
            if fitness is None:
                break
            fitnesses.append(fitness)
        else:
            self._run_in(self.forms[fitnesses.index(max(fitnesses))])
        self._try_columns()
        if not self.form.may_overwrite and leeway.overwrites_only_at_times(self.outcomes):
            self._run_in(self.form._replace(keeps_input=True))
        doubts.require_set_up(self.outcomes, self.caveats, self.refusals)
        self.outcomes = further_outputs.held_to_inputs(self.outcomes, self.form.binding)
        self.caveats += further_outputs.unjudged(self.outcomes, self.spec, self.conditions.variants)
        further = self.form.binding.further_outputs
        if conventions := leeway.usual_conventions(self.spec, further, self.outcomes):
            self.form = self.form._replace(conventions=conventions)
            self.outcomes = leeway.rejudged(self.suite, self.outcomes, self.conditions)
        self.outcomes = leeway.with_rounded_epsilon(self.suite, self.outcomes, self.conditions)
        self.caveats += leeway.replaced_zero(self.outcomes)
        self._settle_aliasing()
        self.outcomes = leeway.with_listed_refusals(self.outcomes, self.excused())
        if self.port.starts_threads and not any(
            outcome.problem in FATAL for outcome in self.outcomes
        ):
            self._look_for_a_race()

    def prepare(self, cases: Sequence[Case]) -> list[Trial]:
        return self.suite.trials(cases, self.conditions)

    def affordable(self, trials: list[Trial]) -> list[Trial]:
        """The trials to run: all, or a few shapes if each new shape costs the port a compile."""
        if self.options.every_shape or not self.port.compiles_for_each_shape(self.form.binding):
            return trials
        return at_few_shapes(trials, self.conditions.one_row, self.excused(trials))

    def afresh(self, trials: Sequence[Trial], form: InputForm | None = None) -> list[Outcome]:
        """Run further trials in a new process."""
        form = form or self.form
        with self._worker(form) as worker:
            outcomes = worker.run(form, trials)
        if worker.obstacle and not outcomes:
            raise worker.obstacle
        return outcomes

    def _worker(self, form: InputForm) -> Worker:
        started, self._started = self._started, None
        return Worker(self.port, self.spec, form.serial, started)

    def _run_in(self, form: InputForm) -> None:
        """Start over in a new process, and keep to this form whatever its fitness."""
        self.form = form
        with self._worker(form) as worker:
            self._attempt(worker, needed=0)

    def _attempt(self, worker: Worker, needed: int) -> int | None:
        """Run all the trials in the current form, and return None.

        If the probes' fitness is below `needed`, stop and return it instead.
        """
        binding, conditions = self.form.binding, self.conditions
        self.trials, self._left_out = planning.plan(
            self.port, binding, self.suite, conditions, self.options, self.affordable
        )
        self.outcomes, self.opening = [], []
        if has_open_axes := binding.x.type.has_open_axes:
            self.form_caveats = (Caveat("each row of x was passed as one token", is_guess=True),)
        is_open = self.form.rank is None or has_open_axes or probing.has_assumed_rank(self.form)
        if needed or is_open or self.form.only_ranks:
            # A real trial goes first, so that the very first call is judged too.
            first = self.trials[:1] if self.trials[0].x.ndim == 2 else []
            probe_trials = self._probes(self.form)  # While the port still loads.
            self._run_next(worker, first)
            probes = worker.run(self.form, probe_trials)
            fatal = any(outcome.problem in FATAL for outcome in (*self.outcomes, *probes))
            self.opening = [outcome.trial for outcome in (*self.outcomes, *probes)]
            fitness = probing.fitness(self.form, probes)
            if not fatal and (accepted := self._try_other_shapes(worker, probes)):
                probes = accepted
            elif not fatal and fitness < needed:
                return fitness
            if worker.stopped:
                self.outcomes += [outcome for outcome in probes if outcome.problem][-1:]
            self.form = ranks.narrowed(self.form, probes)
            if self.form.only_ranks and 2 not in self.form.only_ranks and not worker.stopped:
                self.outcomes = []
        self._run_next(worker, self.trials[len(self.outcomes) : _EARLY_TRIALS])
        self._run_next(worker, self.trials[len(self.outcomes) :])
        if worker.launches.tunings > 1:
            is_costly = self.port.compiles_for_each_shape(self.form.binding)
            few = TuningSample(self.outcomes, is_costly)
            if failing := first_failing(worker, self.form, few, self.trials, self.excused()):
                self.form, self.outcomes = failing
        self._take_notes(worker)
        if not (self.failures or self.options.aliased):
            sample = planning.aliased_sample(self.port, self.form, self.suite, self.options)
            self.caveats += aliasing.warning(worker, self.form, sample)
        self._try_flat(worker)
        return None

    def _run_next(self, worker: Worker, trials: Sequence[Trial]) -> None:
        self.outcomes += worker.run(self.form, trials, self.excused())
        if self.failures and not self.options.known_failures:
            self.port.expect_restarts()  # To try another form, or to find the cause.

    def _take_notes(self, worker: Worker) -> None:
        self.obstacle, self.refusals = worker.obstacle, dict(worker.refusals)
        self.emulated, self.launches = worker.emulated or worker.launches.device, worker.launches
        noted = doubts.caveats_of(worker, self.outcomes, self.form.tuning, self._left_out)
        self.caveats = (*self.port.caveats, *noted)

    def _try_other_shapes(self, worker: Worker, probes: Sequence[Outcome]) -> list[Outcome]:
        """If no probe gave a result, try other axis orders.

        Returns the probes of one that works.
        """
        if any(outcome.got is not None for outcome in probes):
            return []
        for form, phrase in probing.other_shapes(self.form):
            outcomes = worker.run(form, self._probes(form))
            if any(map(probing.is_whole, outcomes)):
                self.form, self.outcomes = form, []
                self.form_caveats = (Caveat(phrase, is_guess=True),)
                return outcomes
        return []

    def _try_columns(self) -> None:
        if self.failures and not self.spec.is_derived and (form := columns.in_columns(self.form)):
            width = self.conditions.width_near(probing.PROBE_WIDTH)
            probes = self.prepare(columns.probe_cases(self.spec, width))
            if columns.are_tokens(self.afresh(probes, form)):
                self.form_caveats = (columns.CAVEAT,)
                self._run_in(form)

    def _try_flat(self, worker: Worker) -> None:
        """Find out if a flat buffer may hold many rows.

        It runs last: it may crash a one-row port.
        """
        flat = flat_rows.flat_twin(self.form, self.options)
        if flat is None or worker.stopped:
            return
        probes = self._probes(flat)
        by_row = worker.run(self.form, probes)
        at_once = worker.run(flat._replace(fill=UNWRITTEN), probes, seconds=_FLAT_PROBE_SECONDS)
        if not (by_row and at_once):
            return
        rows = flat_rows.rows_taken(flat.binding, by_row[0], at_once[0])
        self.form_caveats = flat_rows.CAVEATS.get(rows, ())
        if rows in (flat_rows.Rows.MANY, flat_rows.Rows.PERHAPS_MANY):
            self._run_in(flat)

    def _probes(self, form: InputForm) -> list[Trial]:
        # Probes need not be fair, as they are not judged.
        conditions = self.conditions._replace(precision="float64", epsilon_precision="float64")
        return self.suite.trials(probing.probe_cases(self.spec, form, self.options), conditions)

    def _settle_aliasing(self) -> None:
        """Drop the aliased cases if x cannot be passed as out; else note why they were run."""
        aliased = [outcome for outcome in self.outcomes if is_aliased(outcome.trial.case)]
        if self.options.aliased and all(outcome.problem == "not-set-up" for outcome in aliased):
            self.trials = [trial for trial in self.trials if not is_aliased(trial.case)]
            self.outcomes = [kept for kept in self.outcomes if not is_aliased(kept.trial.case)]
            self.caveats += (aliasing.UNTRIED,) * self.port.options.aliased
        elif aliased and not self.port.options.aliased:
            self.caveats += (aliasing.BY_ITS_SOURCE,)

    def _look_for_a_race(self) -> None:
        from normcheck.execution.races import find_race

        if racing := find_race(self.port, self.spec, self.form, self.outcomes):
            self.outcomes = [
                racing if outcome.trial is racing.trial else outcome for outcome in self.outcomes
            ]
