"""Causes that only extreme values show: a clamp, a limit on outliers, an overflow, subnormals."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.common.phrases import counted, number, significant
from normcheck.diagnosis.envelopes import unweighted, weighted
from normcheck.diagnosis.evidence import Evidence, clearest
from normcheck.diagnosis.fitting import fits, formula_hypothesis
from normcheck.diagnosis.hypotheses import Hypotheses, contrast
from normcheck.diagnosis.sweeps import boundary
from normcheck.execution.judge import Outcome
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Array, Arrays, Inputs, Model

_OUTLIER = 8
"""Times the median size in its row."""


def clamps(evidence: Evidence) -> Hypotheses:
    """The level is measured from the clearest failure."""
    finite = [outcome for outcome in evidence.wrong if outcome.error < math.inf]
    if not finite:
        return
    trial, got = clearest(finite).trial, np.asarray(clearest(finite).got)
    right, name = evidence.right, trial.primary_output

    def normalised_at(level: float) -> Model:
        def model(inputs: Inputs) -> Arrays:
            neutral = inputs._replace(weights=evidence.probes.neutral(inputs.x.shape[-1]))
            return {name: weighted(inputs.weights, right(neutral)[name].clip(-level, level))}

        return model

    def output_at(level: float) -> Model:
        return lambda inputs: {name: right(inputs)[name].clip(-level, level)}

    def input_at(level: float) -> Model:
        return lambda inputs: right(
            inputs._replace(arrays={**inputs.arrays, "x": inputs.x.clip(-level, level)})
        )

    kinds: list[tuple[str, Callable[[float], Model], Iterator[float]]] = [
        ("normalised values are", normalised_at, _roundings(unweighted(trial, got))),
        ("the output is", output_at, _roundings(got)),
        ("the input is", input_at, _round_levels(finite)),
    ]
    for what, model_at, levels in kinds:
        for level in (level for level in levels if fits(evidence, model_at(level))):
            message = f"{what} clamped at {number(level)}. Do not clamp: models have outliers."
            yield formula_hypothesis(evidence, "shortcut", message, model_at(level))


def _roundings(values: Array) -> Iterator[float]:
    level = float(np.nan_to_num(np.abs(values)).max())
    return iter(dict.fromkeys(significant(level, digits) for digits in range(1, 8)))


def _round_levels(failures: list[Outcome]) -> Iterator[float]:
    """Those that people choose, just below what every failure holds."""
    least = min(float(np.abs(failure.trial.x).max()) for failure in failures)
    levels = [digit * 10.0**power for power in range(39) for digit in (1, 2, 3, 4, 5, 6)]
    levels += [2.0**power - less for power in range(1, 65) for less in (0, 1)] + [448, 65504]
    return (level for level in sorted(levels) if least / 1000 < level < least)


def many_outliers(evidence: Evidence) -> Hypotheses:
    """It is right up to some count of outliers in a row, whatever their size."""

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
    failing, passing = ([having(count, one) for one in sizes] for count in (room + 1, room))
    yield contrast(Diagnosis("shortcut", message), failing, passing)


def large_values(evidence: Evidence) -> Hypotheses:
    """Ordinary rows fail once they are scaled up, and the failing rows pass when scaled down."""
    probes, witness = evidence.probes, clearest(evidence.failures).trial
    peaks = [float(np.abs(np.nan_to_num(failure.trial.x)).max()) for failure in evidence.failures]
    if min(peaks) < 8:
        return
    x = probes.uniform(min(witness.row_count, 3), witness.width)

    def fails(exponent: int) -> bool:
        return bool(evidence.run([probes.trial(x * 2.0**exponent)])[0].problem)

    top = min(math.ceil(math.log2(np.abs(witness.x).max())) + 1, evidence.precision.max_exponent)
    if fails(0) or not fails(top):
        return
    below, above = boundary(range(top + 1), fails)
    message = (
        f"it is right for values up to {number(2.0**below)}, and wrong for those near"
        f" {number(2.0**above)}. Look for an overflow, or a branch for large values."
    )
    shrink = 2.0 ** -math.ceil(math.log2(np.abs(witness.x).max()))
    larger = [probes.trial(probes.uniform(*x.shape) * 2.0 ** min(above + 1, top))]
    smaller = [probes.trial(-x * 2.0 ** (below - 1)), probes.like(witness, witness.x * shrink)]
    seen = f"That is at a width of {witness.width:,}."
    yield contrast(Diagnosis("range", message, seen), larger, smaller)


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
