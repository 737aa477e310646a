"""Finds a column that a row's sum leaves out or takes twice, at a width where the port fails."""

import math

import numpy as np

from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.experiments import Inconclusive
from normcheck.diagnosis.probes import Shape
from normcheck.execution.judge import typical
from normcheck.toolkit.operation import Array

_NARROWEST, _MOST_VALUES = 16, 70_000
_FATES = {0: "is left out of the sum", 2: "is summed twice"}
_NEAR = 0.1


def miscounted(evidence: Evidence, shape: Shape) -> str:
    """A sentence about one such column, or "" if none is found."""
    width = shape[1]
    if not (evidence.is_norm and evidence.wrong):
        return ""
    if width < _NARROWEST or math.prod(shape) > _MOST_VALUES:
        return ""

    def miscount(columns: range) -> float:
        x = np.zeros(shape)
        x[:, columns] = (-1) ** np.array(columns)
        return abs(_share_summed(evidence, x) - 1) * len(columns)

    try:
        suspects = range(width)
        while len(suspects) > 1:
            half = len(suspects) // 2
            suspects = max(suspects[:half], suspects[half:], key=miscount)
        times = {_times_summed(evidence, shape, suspects[0], weight) for weight in (1, 3)}
    except Inconclusive:
        return ""
    fate = _FATES.get(times.pop()) if len(times) == 1 else None
    return f" At a width of {width:,}, column {suspects[0]:,} {fate}." if fate else ""


def _times_summed(evidence: Evidence, shape: Shape, column: int, weight: float) -> int:
    """How many times the port sums the column.

    It is measured on a new row in which that column's square is `weight` times the sum of the rest.
    """
    x = evidence.probes.uniform(*shape) / 4
    x[:, column] = np.sqrt(weight * np.square(x).sum(1))
    times = (_share_summed(evidence, x) * (1 + weight) - 1) / weight
    if not abs(times - round(times)) < _NEAR:
        raise Inconclusive
    return round(times)


def _share_summed(evidence: Evidence, x: Array) -> float:
    """The port's sum of squares as a share of the right one, going by the size of its output."""
    (outcome,) = evidence.run([evidence.probes.plain(x)])
    if outcome.got is None or not 0 < typical(outcome.got) < math.inf:
        raise Inconclusive
    return (typical(outcome.trial.expected) / typical(outcome.got)) ** 2
