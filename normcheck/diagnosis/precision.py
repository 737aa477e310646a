"""Causes that show as noise: a narrow type somewhere, or a root that is only approximate.

New inputs tell rounding from a wrong formula in two ways. Nearly equal inputs get unrelated
rounding errors, and the relative error stays the same when the input is scaled.
"""

import functools
import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.envelopes import covers, in_groups, rounding, row_errors, sample
from normcheck.diagnosis.evidence import Changes, Evidence, clearest
from normcheck.diagnosis.hypotheses import Hypotheses, Hypothesis
from normcheck.diagnosis.probes import Shape
from normcheck.execution.judge import Outcome, typical
from normcheck.toolkit.operation import Array
from normcheck.toolkit.precision import Precision

_ROUGHEST_ROOT = 0.04
NOISIEST = 0.05
_WIDER = (320, 1000)


def noisy_types(evidence: Evidence) -> Iterator[tuple[Precision, Diagnosis, Changes]]:
    """Each narrower type that could make the errors, with the diagnosis and the option for it."""
    precisions = evidence.spec.tolerance.precisions.values()
    for narrow in sorted(precisions, key=lambda precision: -precision.bits):
        envelope = functools.partial(rounding, evidence, precision=narrow)
        if narrow.bits < evidence.inner.bits and covers(evidence, envelope):
            message = (
                f"it computes a part in {_name(narrow)}, where {evidence.inner.name} is due."
                " Look for a narrower variable, constant, cast or function."
            )
            seen = f"Its errors are noise, of the size that {_name(narrow)} would cause."
            options = {} if evidence.precision.accumulates_in else {"dtype": narrow.name}
            yield narrow, Diagnosis("low-precision", message, seen), options


def _name(narrow: Precision) -> str:
    return "16 bits" if narrow.accumulates_in else narrow.name


def narrow_type(evidence: Evidence) -> Hypotheses:
    probes = evidence.probes
    for narrow, anywhere, options in noisy_types(evidence):
        rows, width = max(evidence.shapes, key=lambda shape: shape[1])
        if narrow.accumulates_in and _passes_repeating_rows(evidence, (rows, width)):
            continue
        widest = max(failure.trial.width for failure in evidence.failures)
        # In a 16-bit output, only longer sums stand out from its own rounding.
        wider = [wide for wide in _WIDER if width < wide <= widest and not options]
        cure = f"Widen to {evidence.inner.name} before summing and squaring."
        in_sums = anywhere._replace(message=f"sums or squares are kept in {_name(narrow)}. {cure}")
        claims = (in_sums, anywhere) if _passes_exact_sums(evidence, (rows, width)) else (anywhere,)
        for diagnosis, wanted in itertools.product(claims, (width, *wider)):
            shape = (rows, probes.width_near(wanted))
            inputs, weights = sample(shape, probes.dense), probes.weights(shape[1])
            nudged = [x * (1 + probes.uniform(*shape) / 16) for x in inputs]
            scaled = [x * 2.0 ** (3 if wanted <= 128 else -3) for x in inputs]
            yield Hypothesis(
                diagnosis,
                [probes.trial(x, weights) for x in (*inputs, *nudged, *scaled)],
                functools.partial(_is_noise, evidence, narrow, diagnosis is in_sums),
                options,
            )


def _passes_exact_sums(evidence: Evidence, shape: Shape) -> bool:
    """Whether the port is right on rows of a few small whole numbers, whose sums no type rounds."""

    def pairs(shape: Shape) -> Array:
        count, x = min(shape[1] // 2, 6), np.zeros(shape)
        x[:, :count] = np.ceil(np.abs(evidence.probes.uniform(shape[0], count)) * 4)
        x[:, count : 2 * count] = -x[:, :count]
        return x

    outcomes = evidence.run([evidence.probes.trial(x) for x in sample(shape, pairs)])
    return not any(outcome.problem for outcome in outcomes)


def _passes_repeating_rows(evidence: Evidence, shape: Shape) -> bool:
    """Whether a float32 or float64 port is right on rows that repeat five values.

    If so, it does not compute in 16 bits, which would round those values.
    """
    if evidence.precision.accumulates_in:
        return False
    probes, columns = evidence.probes, np.arange(shape[1]) % 5
    inputs = (x[:, columns] for x in sample(shape, probes.dense))
    outcomes = evidence.run([probes.trial(x, probes.weights(shape[1])) for x in inputs])
    return not any(outcome.problem for outcome in outcomes)


def _is_noise(
    evidence: Evidence, narrow: Precision, in_sums: bool, outcomes: Sequence[Outcome]
) -> bool:
    groups = [row_errors(group) for group in in_groups(outcomes, 3)]
    first, nudged, scaled = groups
    stored, width = evidence.precision.roundoff, outcomes[0].trial.width
    # The output's own rounding scatters each element, and mostly cancels over a row.
    floors = (2 * stored / math.sqrt(width), 2 * stored / math.sqrt(width), 4 * stored)
    least = max(narrow.roundoff / 40, 8 * evidence.inner.roundoff * math.sqrt(width))
    sizes = [typical(part) for part in first]
    part = int(
        np.argmax([size * (size > floor) for size, floor in zip(sizes, floors, strict=True)])
    )
    size = sizes[part]
    most = min(narrow.roundoff * (4 if part == 2 else 4 + math.sqrt(width)), NOISIEST)
    if not max(least, floors[part]) < size < most:
        return False
    is_by_row = sizes[2] < max(floors[2], size / 10)
    # One rounding of the root moves a row by less than the roundoff. A long sum moves it by more.
    if in_sums and not (part < 2 and sizes[0] > 0.6 * narrow.roundoff and is_by_row):
        return False
    varies = part == 2 or typical(first[part] - nudged[part]) > size / 4
    if part == 2:
        varies = not _has_steady_errors(outcomes)
    return varies and size / 3 < typical(scaled[part]) < 3 * size


def _has_steady_errors(outcomes: Sequence[Outcome]) -> bool:
    """Whether nearly equal inputs have nearly equal errors, element by element."""
    first, nudged, _ = (
        np.concatenate([np.ravel(outcome.got - outcome.trial.expected) for outcome in group])
        for group in in_groups(outcomes, 3)
    )
    return not np.corrcoef(first, nudged)[0, 1] < 0.6


def squares_overflow(evidence: Evidence) -> Hypotheses:
    """The hypothesis that squares overflow a narrow type: right within its range, zeros beyond."""
    probes, shape = evidence.probes, min(evidence.shapes, key=math.prod)
    for narrow in evidence.spec.tolerance.precisions.values():
        if narrow.max_exponent >= evidence.inner.max_exponent:
            continue
        sums = (
            (failure.trial.rows**2).sum(1).max()
            for failure in evidence.wrong
            if failure.error > 0.1
        )
        envelope = functools.partial(rounding, evidence, precision=narrow)
        if not (any(total > narrow.largest for total in sums) and covers(evidence, envelope)):
            continue
        signs, root = np.ones(shape) * (-1) ** np.arange(shape[1]), math.sqrt(narrow.largest)
        trials = [probes.plain(signs * root * by) for by in (0.9 / math.sqrt(shape[1]), 1.1, 5)]
        message = (
            f"sums or squares are kept in {narrow.name}, where they overflow."
            f" Widen to {evidence.inner.name} before summing and squaring."
        )
        seen = f"A row is lost once its squares pass {narrow.largest:,.6g}."
        yield Hypothesis(Diagnosis("low-precision", message, seen), trials, _only_first_is_kept)


def _only_first_is_kept(outcomes: Sequence[Outcome]) -> bool:
    kept = np.abs(outcomes[0].trial.expected).min()
    lost = (
        outcome.got is not None and not np.nan_to_num(outcome.got).any() for outcome in outcomes[1:]
    )
    return outcomes[0].got is not None and outcomes[0].error < 0.05 < kept and all(lost)


def rough_root(evidence: Evidence) -> Hypotheses:
    """The hypothesis of an approximate root, such as a fast inverse square root.

    Its relative error depends only on the digits of its argument. So two rows whose roots are
    equal, or differ by a factor of 2, are off by the same factor.
    """
    probes = evidence.probes
    ordinary = [
        failure for failure in evidence.wrong if failure.error < np.inf and failure.trial.width > 2
    ]
    if not ordinary:
        return
    errors = row_errors([clearest(ordinary)])
    size = float(np.abs(errors.factor).max())
    if size > _ROUGHEST_ROOT or (errors.scatter > size / 4 + 4 * evidence.precision.roundoff).any():
        return
    shape = max(evidence.shapes)
    inputs = [x * 16 for x in sample(shape, probes.dense)]
    trials = [probes.plain(x) for x in inputs]
    for scale in (1, 2):
        for trial in trials[: len(inputs)]:
            other = probes.plain(probes.dense(shape) * 16)
            ratio = evidence.measures(trial).root / evidence.measures(other).root
            trials.append(probes.plain(other.x * ratio * scale))
    message = "the square root, or its reciprocal, is only approximate. Use the library's."
    seen = "Rows with the same digits under the root are off by the same small factor."
    # The library's own root is rounded, and so is off by a small factor too.
    least = max(size / 100, 2 * evidence.inner.roundoff)
    predicts = functools.partial(_follows_the_root, least)
    yield Hypothesis(Diagnosis("low-precision", message, seen), trials, predicts)


def _follows_the_root(least: float, outcomes: Sequence[Outcome]) -> bool:
    """Whether rows whose roots have the same mantissa share a relative error above `least`."""
    first, *others = (row_errors(group).factor for group in in_groups(outcomes, 3))
    spread = float(np.std(first))
    alike = all(np.median(np.abs(first - other)) < spread / 6 for other in others)
    # Rows that are right would be alike too, so most must be off.
    is_general = np.median(np.abs(first)) > spread / 4
    return bool(alike and is_general) and max(0.1 * typical(first), least) < spread < _ROUGHEST_ROOT
