"""Reproduces one fault at other sizes, to find the sizes at which a port has it."""

import bisect
import contextlib
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

import numpy as np

from normcheck.diagnosis.envelopes import bound
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.experiments import Inconclusive
from normcheck.diagnosis.probes import Shape
from normcheck.execution.judge import Outcome, errors
from normcheck.suite.tolerance import arithmetic_of
from normcheck.suite.trials import Trial

Axis = Literal["columns", "rows"]

_TIGHT_SUMS = 2.0
_FAINTEST = 1 / 30
"""An error within tolerance and below this fraction of the witness's is not the same fault."""
_DISTINCT_ROWS = 7
_SHARP = 3


def boundary(sizes: Sequence[int], is_beyond: Callable[[int], bool]) -> tuple[int, int]:
    """The two neighbouring sizes between which `is_beyond` turns true, found by bisection.

    It must be false for the first of `sizes`, and true for the last.
    """
    at = bisect.bisect_left(sizes, True, 1, len(sizes) - 1, key=is_beyond)
    return sizes[at - 1], sizes[at]


class Sweep:
    """Tries a port at many sizes along `axis`, with the other axis at the length `across`.

    `witness` is the failure to reproduce. If `is_ordinary`, the inputs are ordinary random values.
    Otherwise they are drawn from the witness's worst row.
    """

    def __init__(
        self, evidence: Evidence, witness: Outcome, axis: Axis, across: int, is_ordinary: bool
    ) -> None:
        self._evidence, self.witness = evidence, witness
        self.axis, self.across, self.is_ordinary = axis, across, is_ordinary
        self.seen: dict[int, bool] = {}
        """Whether the fault shows, by size."""

    def like_the_witness(self) -> "Sweep":
        return Sweep(self._evidence, self.witness, self.axis, self.across, is_ordinary=False)

    def shape(self, size: int, across: int = 0) -> Shape:
        across = across or self.across
        return (across, size) if self.axis == "columns" else (size, across)

    def shows_at(self, size: int) -> bool:
        self.look_at([size])
        return self.seen.get(size, False)

    def look_at(self, sizes: Iterable[int]) -> None:
        """Run each new size at which the input is fair, and record whether the fault shows."""
        trials = {}
        for size in sorted(set(sizes) - self.seen.keys()):
            with contextlib.suppress(Inconclusive):
                trials[size] = self.trial(self.shape(size))
        for size, outcome in zip(trials, self._evidence.run([*trials.values()]), strict=True):
            self.seen[size] = self.severity(outcome) > 1

    def has_edge(self, inside: int, outside: int, sharp: float = _SHARP) -> bool:
        """Whether the error jumps between the two sizes, and does not merely grow with size."""
        sizes = [outside] * 2 + [inside] * 2
        outcomes = self._evidence.run([self.trial(self.shape(size)) for size in sizes])
        used = [math.inf if outcome.got is None else outcome.used for outcome in outcomes]
        return max(used[2:]) > sharp * max(used[:2])

    def trial(self, shape: Shape) -> Trial:
        probes, witness = self._evidence.probes, self.witness.trial
        rows, width = min(shape[0], _DISTINCT_ROWS), shape[1]
        tall = shape[0] if shape[0] > rows else 0
        if self.is_ordinary:
            return probes.trial(probes.heavy_tailed((rows, width)), repeat_rows_to=tall)
        worst = witness.rows[self._worst_row()]
        columns = np.array(probes.random.choices(range(witness.width), k=rows * width))
        columns = columns.reshape(rows, width)
        columns[:, width // 2], columns[:, 0], columns[:, -1] = np.abs(worst).argmax(), 0, -1
        weights = tuple(weight[columns[0]] for weight in witness.weights)
        staging = {"repeat_rows_to": tall, "tight_sums": witness.case.staging.tight_sums}
        return probes.trial(worst[columns], weights, witness.case.epsilon, **staging)

    def _worst_row(self) -> int:
        trial, got = self.witness.trial, self.witness.got
        if got is None:
            return 0
        return int(np.nan_to_num(errors(trial, got), nan=np.inf).argmax()) // trial.width

    def severity(self, outcome: Outcome) -> float:
        """The error as a multiple of the tolerance: above 1 if the fault shows.

        It may use a tighter bound than the verdict's, which in a wide row could hide the fault.
        """
        trial, evidence = outcome.trial, self._evidence
        if outcome.got is None or outcome.problem not in (None, "wrong"):
            return math.inf
        floor = self.witness.error * _FAINTEST
        if not 0 < floor < outcome.error or outcome.used > 100:
            return outcome.used
        arithmetic = arithmetic_of(evidence.spec.tolerance, evidence.precision, trial.width)
        usual = bound(evidence, trial, arithmetic._replace(tight_sums=_TIGHT_SUMS))
        if usual is None:
            return outcome.used
        share = errors(trial, outcome.got).reshape(usual.shape) / np.maximum(usual, floor)
        return max(outcome.used, float(share.max()))
