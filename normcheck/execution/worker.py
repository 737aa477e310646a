"""Runs trials on a port: in one process, and in a new one after each crash."""

import functools
import signal
import time
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np

from normcheck.common.errors import LimitError, LoadError, ProtocolError
from normcheck.execution import limits
from normcheck.execution.answer_reader import AnswerReader
from normcheck.execution.answers import CLOSE_WRITES, Answer, Problem
from normcheck.execution.input_form import InputForm
from normcheck.execution.judge import Outcome, judge
from normcheck.execution.launches import Launches, tuned
from normcheck.execution.marshalling import Marshaller, Request
from normcheck.execution.port import Port, greet
from normcheck.execution.prints import excerpt
from normcheck.execution.protocol import Garbled
from normcheck.execution.refusals import refusal_advice
from normcheck.process.link import Link
from normcheck.process.watched import Stopped
from normcheck.suite.specs import Spec
from normcheck.suite.trials import Trial
from normcheck.toolkit.runner import RACE_STATUS
from normcheck.toolkit.signature import Kind

MAX_CRASHES = 5
FATAL = ("hang", "memory")
"""The problems after which the remaining trials are not run."""

# A reply may repeat every argument, and hold a result that is far too large by mistake.
_REPLY_BYTES_PER_VALUE = 8 * 12
_SPARE_REPLY_BYTES = 2**22


def _loops_for_ever(outcome: Outcome) -> bool:
    """The emulator takes seconds to see that, so it ends the run as a hang does."""
    return outcome.hazard is not None and outcome.hazard.kind == "endless-loop"


class Worker:
    def __init__(self, port: Port, spec: Spec, index: int, link: Link | None = None) -> None:
        self._port, self._spec, self._index = port, spec, index
        self._link = link
        self._greeted = self._has_answered = self._is_faulty = False
        self._marshaller: Marshaller | None = None
        self._crashes = self._refused_at_load = 0
        self._first_trial: Trial | None = None
        self._pace = limits.Pace()
        self.stopped = False
        """Whether this worker has given up on the port."""
        self.obstacle: LimitError | None = None
        """The limit that made it give up, if the port was not at fault."""
        self.passed_over: list[str] = []
        """What the harness left out as it loaded the port."""
        self.emulated: str | None = None
        """The device that the harness stands in for, if it says so."""
        self.launches = Launches()
        self.restarts: list[Outcome] = []
        """The outcomes that hit a limit, but did not hit it again in a fresh process."""
        self.refusals: dict[str, bool] = {}
        """What confinement refused the port, and whether that was during a call."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._discard()

    @property
    def _is_emulated(self) -> bool:
        return bool(self.emulated) or self.launches.are_expected

    def run(
        self,
        form: InputForm,
        trials: Sequence[Trial],
        excused: Collection[str] = (),
        seconds: float | None = None,
    ) -> list[Outcome]:
        """An outcome for each trial, or for the first ones if the port had to be given up.

        Crashes and hangs of the `excused` cases are expected, and do not end the run. With
        `seconds`, a trial has just that long, and no second try.
        """
        outcomes: list[Outcome] = []
        while len(outcomes) < len(trials) and not self.stopped:
            try:
                for outcome in self._outcomes(form, trials[len(outcomes) :], seconds):
                    outcomes.append(outcome)
                    if _loops_for_ever(outcome) and outcome.trial.case.id not in excused:
                        self._discard()
                        self.stopped = True
                        break
                    if self._is_too_wide(trials[len(outcomes) :], seconds):
                        break
                    if self.emulated and not self._is_faulty and _proves_a_fault(outcome, excused):
                        self._is_faulty = True
                        self._discard()  # A faulty kernel goes on with the shorter time limit.
                        break
            except Stopped as stop:
                trial, was_first = trials[len(outcomes)], not self._has_answered
                outcome = self._lost(trial, stop)
                if outcome.problem == "hang" and self._is_emulated and not seconds:
                    self.obstacle = limits.slow_kernel(trial, self._port.options)
                    self.stopped = True
                elif not outcome.problem or trial.case.id in excused:
                    outcomes.append(outcome)
                elif outcome.problem in FATAL and not (seconds or was_first):
                    outcomes += self._second_try(form, outcome)
                else:
                    outcomes.append(outcome)
                    self._crashes += 1
                    self.stopped = outcome.problem in FATAL or self._crashes >= MAX_CRASHES
        self._note_refusals()
        return outcomes

    def _is_too_wide(self, remaining: Sequence[Trial], seconds: float | None) -> bool:
        """Give up if the emulator cannot be expected to finish the next trial in time."""
        if self.emulated and remaining and not seconds:
            limit = self._port.options.build_seconds / 2
            self.obstacle = self._pace.too_wide_to_emulate(remaining[0], limit)
            self.stopped = bool(self.obstacle)
        return self.stopped

    def _outcomes(
        self, form: InputForm, trials: Sequence[Trial], seconds: float | None
    ) -> Iterator[Outcome]:
        link = self._loaded()
        if self._marshaller is None or self._marshaller.form is not form:
            self._marshaller = Marshaller(self._spec, form)
        marshaller, options = self._marshaller, self._port.options
        reader = AnswerReader(self._spec, marshaller)
        returns_status = form.binding.function.returns.kind is not Kind.NOTHING
        sent: deque[Request] = deque()

        def frames() -> Iterator[list[bytes]]:
            for trial in trials:
                sent.append(request := marshaller.request(trial))
                yield from (tuned(call, form.tuning) for call in request.calls)

        largest = max(trial.x.size for trial in trials)
        longest = _REPLY_BYTES_PER_VALUE * largest + _SPARE_REPLY_BYTES
        # A port may compile itself in its first call, which is as good as loading.
        first_seconds = None if self._has_answered else max(options.build_seconds, options.timeout)
        # The emulator is far slower than a GPU, and Triton may compile in any call.
        is_patient = self._is_emulated and not self._is_faulty
        usual = options.build_seconds if is_patient else options.timeout
        replies = link.exchange(frames(), seconds or usual, longest, first_seconds=first_seconds)
        started = time.monotonic()
        for first in replies:
            request = sent.popleft()
            if self._has_answered:
                self._pace.note(request.trial, len(request.calls), time.monotonic() - started)
            self._has_answered, self._first_trial = True, self._first_trial or request.trial
            with np.errstate(all="ignore"):
                try:
                    read = functools.partial(self.launches.read, request.trial, form.tuning)
                    answer = reader.answer(request, map(read, chain([first], replies)))
                except Garbled as garbled:
                    raise Stopped(
                        "protocol", f"sent a reply that cannot be read: {garbled}"
                    ) from None
                outcome = judge(request.trial, answer, returns_status)
            yield outcome
            started = time.monotonic()

    def _loaded(self) -> Link:
        link = self._link = self._link or self._port.launch(self._index)
        if self._greeted:
            return link
        try:
            greeting = greet(link, self._spec.op, self._port.options)
        except LoadError as error:
            first, newline, rest = str(error).partition("\n")
            raise LoadError(f"{first}{refusal_advice(link.refusals)}{newline}{rest}") from None
        except Stopped as stop:
            # The function has not been called, so nothing is known of it.
            option = {"hang": "--build-timeout", "memory": "--max-memory"}.get(stop.cause)
            cure = f" If it really needs more, raise {option}." if option else ""
            cure = refusal_advice(link.refusals) or cure
            raise LoadError(f"while loading, it {stop}.{cure}{excerpt(link.last_prints)}") from None
        self.passed_over, self.emulated = greeting.passed_over, greeting.emulated
        self._greeted, self._marshaller = True, None
        self._refused_at_load = len(link.refusals)
        return link

    def _lost(self, trial: Trial, stop: Stopped) -> Outcome:
        """The outcome of the trial that the process did not survive."""
        assert self._link is not None
        prints = excerpt(self._link.last_prints)
        if self._port.options.command and stop.cause != "protocol" and self._link.is_mid_frame:
            stop = Stopped("protocol", f"sent part of a frame, or a wrong length, and {stop}")
        self._discard()
        if stop.cause == "protocol":
            cure = "Standard output must carry nothing but frames (docs/protocol.md)."
            cure = cure if self._port.options.command else "It may have overwritten our harness."
            raise ProtocolError(f"on {trial.case.id}, it {stop}. {cure}{prints}")
        problem: Problem = "shape" if stop.cause == "oversized" else stop.cause
        if stop.status == -signal.SIGILL and not self._first_trial:
            cure = "Check it on a processor that has the instructions which it was built for."
            raise LoadError(f"on its first call, it {stop}. {cure}{prints}")
        if stop.status == RACE_STATUS and self._port.detects_races:
            return Outcome(trial, {}, "race", f"has a data race{prints}")
        option = {"hang": "--timeout", "memory": "--max-memory"}.get(stop.cause)
        cure = f" ({option} sets it)" if option else ""
        gave_up = stop.status is not None and (stop.status >= 0 or stop.status == -signal.SIGABRT)
        return judge(trial, Answer({}, problem, f"{stop}{cure}{prints}", gave_up=gave_up))

    def _second_try(self, form: InputForm, lost: Outcome) -> list[Outcome]:
        """Retry a trial that hit a limit, in a fresh process. It counts only if hit again."""
        assert self._first_trial is not None
        trial, options = lost.trial, self._port.options
        if not self.run(form, [self._first_trial], seconds=options.timeout):
            return [lost]
        started = time.monotonic()
        again = self.run(form, [trial], seconds=limits.PATIENCE * options.timeout) or [lost]
        seconds = time.monotonic() - started
        if again[0].problem in FATAL:
            self.obstacle = limits.excuse(again[0], self._pace, options)
            again = [lost] if lost.problem == again[0].problem else again
        elif lost.problem == "hang" and seconds > options.timeout:
            self.obstacle = limits.too_slow(trial, seconds, options)
        else:
            self.restarts.append(lost)
            hangs = sum(outcome.problem == "hang" for outcome in self.restarts)
            self.obstacle = limits.erratic(trial, options) if hangs > limits.MOST_HANGS else None
        self.stopped = self.stopped or bool(self.obstacle)
        return [] if self.obstacle else again

    def _note_refusals(self) -> None:
        for number, refusal in enumerate(self._link.refusals if self._link else ()):
            in_call = self._greeted and number >= self._refused_at_load
            self.refusals[refusal] = self.refusals.get(refusal, False) or in_call

    def _discard(self) -> None:
        self._note_refusals()
        if self._link:
            self._link.close()
        self._link, self._greeted, self._has_answered = None, False, False


def _proves_a_fault(outcome: Outcome, excused: Collection[str]) -> bool:
    """Whether the emulator saw a hazard that will fail the port."""
    is_sure = outcome.hazard is not None and outcome.hazard.kind != CLOSE_WRITES
    return is_sure and outcome.trial.case.id not in excused
