"""Runs a port on further inputs, once its verdict is known."""

import contextlib
import math
import time
from collections.abc import Iterator, Sequence
from typing import Self

from normcheck.common.errors import LimitError, LoadError, ProtocolError
from normcheck.execution.input_form import InputForm
from normcheck.execution.judge import Outcome
from normcheck.execution.port_run import PortRun
from normcheck.execution.worker import FATAL, Worker
from normcheck.suite.trials import Trial

# Each crash costs a new process.
_MOST_CRASHES = 80
# The CPU time that one `Explanation` may spend fitting models. It runs out only when every failing
# case is very large.
_SECONDS_TO_FIT = 1.0


class Inconclusive(Exception):
    """An experiment could not be run, so the hypothesis that needed it is dropped."""


class Experiments:
    """Runs a diagnosis's trials. They share one process, since a port may take seconds to load."""

    def __init__(self, port_run: PortRun) -> None:
        self._port_run = port_run
        port, serial = port_run.port, port_run.form.serial
        # Start the port now, so that it loads while the outputs at hand are analysed.
        self._worker = Worker(port, port_run.spec, serial, port.launch(serial))
        self._crashes = 0
        self._deadline = math.inf
        self.has_history = False
        """Whether the shared process has been called."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._worker.__exit__()

    @contextlib.contextmanager
    def time_for_one_family(self) -> Iterator[None]:
        """Limit the time for one family of causes, so that some is left for the others."""
        outer, started = self._deadline, time.thread_time()
        self._deadline = started + _SECONDS_TO_FIT
        try:
            yield
        finally:
            self._deadline = outer + time.thread_time() - started

    def require_time(self) -> None:
        if time.thread_time() > self._deadline:
            raise Inconclusive

    def run(self, form: InputForm, trials: Sequence[Trial], afresh: bool = False) -> list[Outcome]:
        """An outcome for each trial. `afresh` gives them a process of their own."""
        try:
            outcomes = self._port_run.afresh(trials, form) if afresh else self._shared(form, trials)
        except (LimitError, LoadError, ProtocolError):
            self._crashes = _MOST_CRASHES
            raise Inconclusive from None
        if len(outcomes) < len(trials):
            raise Inconclusive
        return outcomes

    def _shared(self, form: InputForm, trials: Sequence[Trial]) -> list[Outcome]:
        port, outcomes = self._port_run.port, list[Outcome]()
        self.has_history = True
        while len(outcomes) < len(trials) and self._crashes < _MOST_CRASHES:
            # A Worker gives up after a few crashes, which are expected here.
            if self._worker.stopped:
                self._worker = Worker(port, self._port_run.spec, form.serial)
            more = self._worker.run(form, trials[len(outcomes) :], seconds=port.options.timeout)
            self._crashes += sum(outcome.problem == "crash" for outcome in more)
            self._crashes += _MOST_CRASHES * any(outcome.problem in FATAL for outcome in more)
            outcomes += more
        return outcomes
