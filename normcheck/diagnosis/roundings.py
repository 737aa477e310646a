"""Finds the one value that a port rounds to a narrower type, by rounding each in turn."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.envelopes import sample, unweighted, weighted
from normcheck.diagnosis.evidence import Evidence, worst_row
from normcheck.diagnosis.formulas import describe
from normcheck.diagnosis.hypotheses import Hypotheses, Hypothesis, contrast
from normcheck.execution.judge import Outcome, errors, shares
from normcheck.suite.catalogue import faults_of
from normcheck.suite.tolerance import round_to
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Array, Model
from normcheck.toolkit.precision import Precision

_MOST_DECIMALS = 9
_CARRY_WIDTH = 16
_WITNESSES, _WIDE_WITNESSES, _WIDE = 12, 3, 256
_NEARER = 0.25
"""A rounding explains an output if it leaves at most this fraction of the error unexplained."""

Rounding = Callable[[Array], Array]
Imitation = Callable[[Trial], Array | None]
"""The output of a port that makes one rounding too many."""


def to_decimals(evidence: Evidence) -> Hypotheses:
    def is_rounded(outcomes: Sequence[Outcome], step: float) -> bool:
        for outcome in outcomes:
            if (got := outcome.got) is None:
                return False
            off_grid = np.abs(got - np.rint(got / step) * step)
            near = errors(outcome.trial, got) <= step + outcome.trial.allowed
            if not (near & (off_grid <= 4 * roundoff * np.abs(got))).all():
                return False
        return True

    roundoff, probes = evidence.precision.roundoff, evidence.probes
    # In a narrow type, any value lies near a fine enough grid.
    for decimals in (n for n in range(_MOST_DECIMALS + 1) if 10.0**-n > 64 * roundoff):
        predicts = functools.partial(is_rounded, step=10.0**-decimals)
        if predicts(evidence.numeric):
            message = f"the output is rounded to {decimals} decimals. Do not round it."
            seen = "Each output is the right one, cut to that length."
            trials = [probes.trial(probes.dense(shape)) for shape in evidence.shapes]
            yield Hypothesis(Diagnosis("rounded", message, seen), trials, predicts)


def to_a_narrower_type(evidence: Evidence) -> Hypotheses:
    """Hypotheses that one value is rounded. Imitating that must reproduce the port's errors."""
    finite = [outcome for outcome in evidence.wrong if outcome.error < np.inf]
    witnesses = sorted(finite, key=lambda outcome: outcome.trial.x.size)[:_WITNESSES]
    witnesses, probes = list(map(worst_row, witnesses)), evidence.probes
    if witnesses and witnesses[0].trial.width > _WIDE:
        del witnesses[_WIDE_WITNESSES:]  # A wide row tells as much as many narrow ones.
    for message, imitation, dtype in _imitations(evidence) if witnesses else ():
        left = functools.partial(_share_left, evidence, imitation)
        misfits = (witness for witness in witnesses if left([witness]) > 3 * _NEARER)
        if next(itertools.islice(misfits, len(witnesses) // 2, None), None):
            continue  # It misses most of them.
        seen = "To do the same gives the very errors that it makes."
        diagnosis = Diagnosis("low-precision", message, seen)
        # Test each wide shape: at a single width, a narrow sum that stops growing can look like one
        # that skips most of its terms.
        shapes = {max(evidence.shapes), *(shape for shape in evidence.shapes if shape[1] > _WIDE)}
        inputs = [x for shape in sorted(shapes) for x in sample(shape, probes.dense)]
        # Try neutral weights first, as they add no rounding errors of their own.
        for make in (probes.plain, probes.trial):
            yield Hypothesis(
                diagnosis,
                [make(x) for x in inputs],
                functools.partial(_fits_each_shape, left),
                {"dtype": dtype} if dtype == "float32" else {},
            )


def lost_carry(evidence: Evidence) -> Hypotheses:
    """The hypothesis that only outputs which round up to a power of two are wrong."""

    def is_at_a_carry(outcome: Outcome) -> bool:
        trial, got = outcome.trial, outcome.got
        assert got is not None
        wrong = np.abs(trial.expected.ravel()[shares(trial, got).ravel() > 1])
        # A value that is near a tie may round up in the port, and not here.
        nudged = (wrong * (1 + side * evidence.precision.roundoff) for side in (0, 1))
        fractions = [np.frexp(round_to(each, evidence.precision))[0] for each in nudged]
        return bool(np.equal(fractions, 0.5).any(axis=0).all())

    is_narrow = evidence.precision is not evidence.inner
    if is_narrow and evidence.wrong and all(map(is_at_a_carry, evidence.wrong)):
        probes = evidence.probes
        width = probes.width_near(_CARRY_WIDTH)
        # Epsilon puts each output of this row just below its weight.
        x, powers = (-1.0) ** np.arange(width)[None], 2.0 ** (np.arange(width) % 8 - 4)
        at, beside = (
            probes.trial(x, (factor * powers, *probes.neutral(width)[1:])) for factor in (1, 1.5)
        )
        message = "an output that rounds up to a power of two is wrong."
        cure = f"In the conversion to {evidence.precision.name}, let the carry reach the exponent."
        yield contrast(Diagnosis("rounded", f"{message} {cure}", "No other is."), [at], [beside])


def _fits_each_shape(left: Callable[[Sequence[Outcome]], float], new: Sequence[Outcome]) -> bool:
    groups = itertools.groupby(new, key=lambda outcome: outcome.trial.x.shape)
    return all(left(list(group)) < _NEARER for _, group in groups)


def _share_left(evidence: Evidence, imitation: Imitation, outcomes: Sequence[Outcome]) -> float:
    """The fraction of the error that the imitation leaves unexplained, output rounding aside."""

    def distance(got: Array, other: Array) -> float:
        return float(np.abs(got.ravel() - round_to(other.ravel(), evidence.precision)).sum())

    left = whole = 0.0
    for outcome in outcomes:
        imitated = imitation(outcome.trial)
        # Compare with our NumPy model too, so that an imitation gets no credit for rounding errors
        # that it merely shares with that model.
        right = evidence.right_output(outcome.trial)
        if imitated is None or right is None or outcome.got is None:
            return np.inf
        left += distance(outcome.got, imitated)
        whole += min(distance(outcome.got, one) for one in (outcome.trial.expected, right))
    return float(np.nan_to_num(left / whole, nan=np.inf)) if whole else np.inf


def _imitations(evidence: Evidence) -> Iterator[tuple[str, Imitation, str]]:
    """Each rounding to try: its message, its imitation, and the name of the narrow type."""
    for narrow in evidence.spec.tolerance.precisions.values():
        if narrow.bits >= evidence.inner.bits:
            continue
        nearest = functools.partial(round_to, precision=narrow)
        for value, imitation in _sites(evidence, nearest).items():
            message = f"{value} is rounded to {narrow.name}. Keep it in {evidence.inner.name}."
            yield message, imitation, narrow.name
        truncated = functools.partial(_truncated, precision=narrow)
        for value, imitation in _sites(evidence, truncated).items():
            cure = f"Keep it in {evidence.inner.name}"
            if narrow is evidence.precision and value == "the output":
                cure = "Round to the nearest"
            message = f"{value} is truncated to {narrow.name}, by dropping its low bits. {cure}."
            yield message, imitation, ""
    for fault in faults_of(evidence.spec):
        if fault.kind == "low-precision" and not fault.exact and fault.tier == "core":
            modelled = functools.partial(_modelled, evidence, fault.model)
            yield describe([fault]), modelled, "float32" * ("float32" in fault.unseen_at)


def _modelled(evidence: Evidence, model: Model, trial: Trial) -> Array | None:
    return evidence.predict(model, trial, trial.epsilon)


def _sites(evidence: Evidence, cut: Rounding) -> dict[str, Imitation]:
    def root(trial: Trial, power: int) -> Array:
        exact = evidence.measures(trial).root
        return _changed(trial, exact / cut(exact**power) ** (1 / power), 0)

    def mean(trial: Trial) -> Array:
        exact = trial.rows.mean(1, keepdims=True)
        return _changed(trial, 1, (exact - cut(exact)) / evidence.measures(trial).root)

    def weight(index: int, trial: Trial) -> Array | None:
        weights = [
            cut(values) if at == index else values
            for at, values in enumerate(trial.formula_weights)
        ]
        return _modelled(evidence, evidence.right, trial._replace(formula_weights=tuple(weights)))

    def product(trial: Trial) -> Array:
        root, (gain, *shifts) = evidence.measures(trial).root, trial.formula_weights
        deviations = np.nan_to_num(unweighted(trial, trial.expected)) * root
        return np.asarray(cut(deviations * gain) / root + sum(shifts))

    names = evidence.spec.weight_names
    return {
        "the output": lambda trial: cut(trial.expected),
        "x": lambda trial: evidence.predict(evidence.right, trial, trial.epsilon, cut(trial.x)),
        **{name: functools.partial(weight, index) for index, name in enumerate(names)},
        "the reciprocal root": functools.partial(root, power=-1),
        "the root": functools.partial(root, power=1),
        f"the {evidence.spec.operation.statistic}": functools.partial(root, power=2),
        **({"the mean": mean} if "mean" in evidence.spec.outputs else {}),
        f"x times {names[0]}, before the division,": product,
        "the normalised row": lambda trial: weighted(
            trial.formula_weights, cut(np.nan_to_num(unweighted(trial, trial.expected)))
        ),
    }


def _changed(trial: Trial, factor: Array | float, offset: Array | float) -> Array:
    normalised = np.nan_to_num(unweighted(trial, trial.expected))
    return weighted(trial.formula_weights, normalised * factor + offset)


def _truncated(values: Array, precision: Precision) -> Array:
    step = np.maximum(np.frexp(values)[1], precision.min_exponent + 1) - precision.bits
    return np.asarray(np.ldexp(np.trunc(np.ldexp(values, -step)), step))
