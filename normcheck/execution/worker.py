"""Runs trials on a port: in one process, and in a new one after each crash."""

from collections import deque
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Self

import numpy as np

from normcheck.execution.input_form import InputForm
from normcheck.execution.judge import Outcome, judge
from normcheck.execution.marshalling import Answer, Marshaller, Request
from normcheck.execution.port import Port, greet
from normcheck.execution.protocol import Garbled
from normcheck.process.link import Link
from normcheck.process.watched import Stopped
from normcheck.suite.specs import Spec
from normcheck.suite.trials import Trial
from normcheck.toolkit.signature import Kind

MAX_CRASHES = 5
FATAL = ("hang", "memory", "protocol")
"""After one of these, the rest is not run."""

_PRINTED_LINES = 12
# A reply may repeat every argument, and hold a result that is far too large by mistake.
_REPLY_BYTES_PER_VALUE = 8 * 12
_SPARE_REPLY_BYTES = 2**22


class Worker:
    def __init__(self, port: Port, spec: Spec, index: int, link: Link | None = None) -> None:
        self._port, self._spec, self._index = port, spec, index
        self._link = link
        self._greeted = False
        self._marshaller: Marshaller | None = None
        self._crashes = 0
        self.stopped = False
        """Whether it has given up on the port."""
        self.passed_over: list[str] = []
        """What the harness left out as it loaded the port."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._discard()

    def run(
        self,
        form: InputForm,
        trials: Sequence[Trial],
        excused: Collection[str] = (),
        seconds: float | None = None,
    ) -> list[Outcome]:
        """An outcome for each trial, or for the first ones if the port had to be given up.

        Crashes and hangs of the `excused` cases are expected, and do not end the run.
        """
        outcomes: list[Outcome] = []
        returns_status = form.binding.function.returns.kind is not Kind.NOTHING
        while len(outcomes) < len(trials) and not self.stopped:
            try:
                with np.errstate(all="ignore"):
                    for trial, answer in self._answers(form, trials[len(outcomes) :], seconds):
                        outcomes.append(judge(trial, answer, returns_status))
            except Stopped as stop:
                trial, loaded = trials[len(outcomes)], self._greeted
                answer = Answer({}, stop.cause, self._account(stop))
                outcomes.append(judge(trial, answer) if loaded else Outcome(trial, *answer[:3]))
                self._discard()
                if outcomes[-1].problem and not (loaded and trial.case.id in excused):
                    self._crashes += 1
                    self.stopped = not loaded or stop.cause in FATAL or self._crashes >= MAX_CRASHES
        return outcomes

    def _answers(
        self, form: InputForm, trials: Sequence[Trial], seconds: float | None
    ) -> Iterator[tuple[Trial, Answer]]:
        link = self._link = self._link or self._port.launch(self._index)
        if not self._greeted:
            self.passed_over = greet(link, self._spec.op, self._port.options).passed_over
            self._greeted, self._marshaller = True, None
        if self._marshaller is None or self._marshaller.form is not form:
            self._marshaller = Marshaller(self._spec, form)
        marshaller = self._marshaller
        sent: deque[Request] = deque()

        def frames() -> Iterator[bytes]:
            for trial in trials:
                sent.append(request := marshaller.request(trial))
                yield from map(b"".join, request.calls)

        longest = (
            _REPLY_BYTES_PER_VALUE * max(trial.x.size for trial in trials) + _SPARE_REPLY_BYTES
        )
        replies = link.exchange(frames(), seconds or self._port.options.timeout, longest)
        for first in replies:
            request = sent.popleft()
            try:
                answer = marshaller.answer(request, chain([first], replies))
            except Garbled as garbled:
                raise Stopped("protocol", f"sent a reply that cannot be read: {garbled}") from None
            yield request.trial, answer

    def _account(self, stop: Stopped) -> str:
        assert self._link is not None
        when = "" if self._greeted else " while loading"
        option = "--timeout" if self._greeted else "--build-timeout"
        cure = {"hang": f" ({option} sets it)", "memory": " (--max-memory sets it)"}.get(
            stop.cause, ""
        )
        return f"{stop}{when}{cure}{_excerpt(self._link.last_prints)}"

    def _discard(self) -> None:
        if self._link:
            self._link.close()
        self._link, self._greeted = None, False


def _excerpt(prints: str) -> str:
    """The end of what a port printed. A sanitizer's or runtime's report says most at its start."""
    lines = [line[:300] for line in prints.splitlines() if line.strip()]
    marks = ("ERROR: ", "fatal error", "Fatal", "FATAL", "panicked at", "runtime error")
    headline = [line for line in lines[:-_PRINTED_LINES] if any(mark in line for mark in marks)]
    shown = [*([headline[0], "..."] if headline else []), *lines[-_PRINTED_LINES:]]
    return "".join(f"\n{line}" for line in shown)
