"""Causes that only extreme values show: a limit on outliers, an overflow, or subnormals."""

import math

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.common.phrases import counted, number
from normcheck.diagnosis.evidence import Evidence, clearest
from normcheck.diagnosis.hypotheses import Hypotheses, contrast
from normcheck.diagnosis.sweeps import boundary
from normcheck.suite.trials import Trial

_LARGE = 8
_OUTLIER = 8
"""A value is an outlier if it is this many times the median magnitude of its row."""


def many_outliers(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the port is right only up to some count of outliers in a row."""

    def most_outliers(trial: Trial) -> int:
        sizes = np.abs(trial.rows)
        return int((sizes > _OUTLIER * np.median(sizes, axis=1, keepdims=True)).sum(1).max())

    if any(most_outliers(failure.trial) < 2 for failure in evidence.failures):
        return
    probes, witness = evidence.probes, clearest(evidence.failures).trial

    def having(count: int, size: float) -> Trial:
        x = probes.uniform(1, witness.width)
        x[0, probes.random.sample(range(witness.width), count)] = size * (
            1 + probes.uniform(count) / 8
        )
        return probes.trial(x)

    def fails(count: int) -> bool:
        return bool(evidence.run([having(count, size)])[0].problem)

    size, most = float(np.abs(witness.x).max()), most_outliers(witness)
    if fails(1) or not fails(most):
        return
    room, _ = boundary(range(1, most + 1), fails)
    message = (
        f"a row with more than {counted(room, 'outlier')} is wrong."
        " Look for a list of them that is too short, and sum every value."
    )
    sizes = (size * 0.6, size * 2)
    failing, passing = (
        [having(count, magnitude) for magnitude in sizes] for count in (room + 1, room)
    )
    yield contrast(Diagnosis("shortcut", message), failing, passing)


def large_values(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the port fails on large values, and passes when they are scaled down."""
    large = [failure for failure in evidence.failures if _peak(failure.trial) >= _LARGE]
    others = [failure for failure in evidence.failures if _peak(failure.trial) < _LARGE]
    roots = [float(evidence.measures(failure.trial).root.min()) for failure in others]
    if not large or not all(root < 1 / _LARGE for root in roots):
        return
    probes, witness = evidence.probes, clearest(large).trial
    x = probes.uniform(min(witness.row_count, 3), witness.width)

    def fails(exponent: int) -> bool:
        return bool(evidence.run([probes.trial(x * 2.0**exponent)])[0].problem)

    top = min(math.ceil(math.log2(np.abs(witness.x).max())) + 1, evidence.precision.max_exponent)
    if fails(0) or not fails(top):
        return
    below, above = boundary(range(top + 1), fails)
    limit = f"it is right for values up to {number(2.0**below)}, and wrong for those near"
    cure = "Look for an overflow, or a branch for large values."
    shrink = 2.0 ** -math.ceil(math.log2(np.abs(witness.x).max()))
    failing = [probes.trial(probes.uniform(*x.shape) * 2.0 ** min(above + 1, top))]
    passing = [probes.trial(-x * 2.0 ** (below - 1)), probes.like(witness, witness.x * shrink)]
    if others:
        cure = (
            "Very small values fail too. Look for a root that is found in a fixed count of steps,"
            " or a sum in fixed point."
        )
        failing.append(probes.trial(x * min(roots), epsilon=min(roots) ** 2))
    message = f"{limit} {number(2.0**above)}. {cure}"
    seen = f"That is at a width of {witness.width:,}."
    yield contrast(Diagnosis("range", message, seen), failing, passing, sharp=1)


def _peak(trial: Trial) -> float:
    return float(np.abs(np.nan_to_num(trial.x)).max())


def subnormals(evidence: Evidence) -> Hypotheses:
    probes, normal = evidence.probes, 2.0**evidence.precision.min_exponent

    def has_subnormal_row(trial: Trial) -> bool:
        peaks = np.abs(trial.rows).max(axis=1)
        return bool(((peaks > 0) & (peaks < normal)).any())

    if all(has_subnormal_row(failure.trial) for failure in evidence.failures):
        message = (
            "it fails on rows of subnormal values."
            " Look for a reciprocal that overflows, or a conversion that drops them."
        )
        witness = clearest(evidence.failures).trial
        larger = witness.x / np.abs(witness.x).max() * 2.0**-8
        failing, passing = [probes.mirrored(witness)], [probes.like(witness, larger)]
        yield contrast(Diagnosis("range", message), failing, passing)
    elif all(_has_subnormal(failure.trial, normal) for failure in evidence.failures):
        # A port that fails just below the smallest normal value, and passes just above, has a
        # faulty conversion.
        x = normal * (1.5 + probes.uniform(*evidence.shapes[0]) / 2.5)
        x[:, ::2] *= -1
        message = "subnormal values are misread. Look for a conversion that drops them."
        seen = f"Values just above {number(normal, 3)} pass, and those just below fail."
        yield contrast(Diagnosis("range", message, seen), [probes.plain(x / 2)], [probes.plain(x)])


def _has_subnormal(trial: Trial, normal: float) -> bool:
    return any(
        ((values != 0) & (np.abs(values) < normal)).any() for values in (trial.x, *trial.weights)
    )
