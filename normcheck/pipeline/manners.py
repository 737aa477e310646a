"""How a case fails, in words that a settings file keeps and a later run is held to.

    raised
    wrong, off by 0.225, checksum -0.0312
    wrong, off by 1.5, checksum 0.4, 3 not finite
    wrong, off by up to 0.03

The numbers are compared with some slack, and not hashed, as each machine rounds in its own way.
"""

import functools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from normcheck.common.phrases import number
from normcheck.execution.judge import Outcome, nearest_convention, typical
from normcheck.suite.trials import Expectation
from normcheck.toolkit.operation import Array

_DIGITS = 3
# Covers the rounding of a recorded figure to `_DIGITS` digits, and of an output to bfloat16.
_RELATIVE_SLACK = 0.02
_NOISE_MARGIN = 10
_LARGEST = 1e100
_BLOCK = 4096
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_MANNER = re.compile(
    rf"(?P<problem>[a-z-]+)(?:, off by up to (?P<limit>{_NUMBER})"
    rf"|, off by (?P<worst>{_NUMBER}), checksum (?P<checksum>{_NUMBER})"
    r"(?:, (?P<not_finite>\d+) not finite)?)?"
)


class _Errors(NamedTuple):
    """A summary of the errors in the finite elements of the wrong outputs."""

    differences: Array
    worst: float
    checksum: float
    """A sum with a different weight for each place, so that signs and positions count."""
    not_finite: int


def describe(outcome: Outcome, is_noise: bool) -> str:
    """How the case fails, as a known failure records it.

    An error that `is_noise` (lost digits, a race) varies by machine, so it gets only an upper
    limit.
    """
    if not outcome.wrong_outputs:
        return str(outcome.problem)
    errors = _measure(outcome)
    if is_noise:
        limit = _LARGEST if errors.not_finite else _NOISE_MARGIN * errors.worst
        is_any = limit == _LARGEST and outcome.problem == "wrong"
        return "wrong" if is_any else f"{outcome.problem}, off by up to {number(limit, 1)}"
    worst, checksum = number(errors.worst, _DIGITS), number(errors.checksum, _DIGITS)
    rest = f", {errors.not_finite} not finite" if errors.not_finite else ""
    return f"{outcome.problem}, off by {worst}, checksum {checksum}{rest}"


def agrees(outcome: Outcome, manner: str) -> bool:
    """Whether the case still fails in that manner. "wrong" alone stands for any wrong numbers."""
    recorded = _MANNER.fullmatch(manner)
    if not recorded or recorded["problem"] != outcome.problem:
        return False
    if not outcome.wrong_outputs:
        return not recorded["worst"]
    errors = _measure(outcome)
    if recorded["limit"]:
        return (_LARGEST if errors.not_finite else errors.worst) <= float(recorded["limit"])
    if not recorded["worst"]:
        return outcome.problem == "wrong"
    worst_slack, checksum_slack = _slacks(outcome, errors)
    return (
        errors.not_finite == int(recorded["not_finite"] or 0)
        and abs(errors.worst - float(recorded["worst"])) <= worst_slack
        and abs(errors.checksum - float(recorded["checksum"])) <= checksum_slack
    )


@np.errstate(all="ignore")
def _measure(outcome: Outcome) -> _Errors:
    gaps = [(outcome.outputs[name] - aim.values).ravel() for name, aim in _aims(outcome)]
    differences = np.concatenate(gaps)
    unsound = ~np.isfinite(differences)
    differences[unsound] = 0
    if (worst := float(np.abs(differences).max())) > _LARGEST:
        worst, differences = _LARGEST, differences.clip(-_LARGEST, _LARGEST)
    blocks = map(_checksum_weights, range(0, differences.size, _BLOCK))
    weights = np.concatenate(list(blocks))[: differences.size]
    checksum = float((differences * weights).sum()) / math.sqrt(differences.size)
    return _Errors(differences, worst, checksum, int(np.count_nonzero(unsound)))


@functools.cache
def _checksum_weights(start: int) -> Array:
    """A block of irregular weights. It is cached, as the cosine of a large number is slow."""
    return np.cos(np.arange(start, start + _BLOCK, dtype=np.float64) ** 2)


@np.errstate(all="ignore")
def _slacks(outcome: Outcome, errors: _Errors) -> tuple[float, float]:
    """How far another machine's worst error, and its checksum, may be from these."""
    limits = [np.broadcast_to(aim.allowed, aim.values.shape).ravel() for _, aim in _aims(outcome)]
    allowed = np.concatenate(limits)
    # Two machines may each use all of the tolerance, in opposite directions.
    size = typical(errors.differences) + abs(errors.checksum)
    return (
        _RELATIVE_SLACK * errors.worst + 2 * float(allowed.max()),
        _RELATIVE_SLACK * size + 2 * typical(allowed),
    )


def _aims(outcome: Outcome) -> Iterator[tuple[str, Expectation]]:
    """Each wrong output's name and expected values, in the convention nearest to the port's."""
    for name in outcome.wrong_outputs:
        yield name, nearest_convention(outcome.trial, name, outcome.outputs[name])
