"""Optimised kernels, whose faults hide in a path for wide rows, for outliers or for threads."""

import numpy as np

from normcheck.toolkit.operation import Array

from ..algorithms import in_lanes, in_order, summing
from ..steps import RIGHT, Fault, Step, Work, total
from . import formulas, rounding, structure

_WIDE = 4096
_OUTLIER = 100


def from_width(width: int, fault: Fault) -> Fault:
    """The fault, in a path that only rows of at least this width take."""

    def either(right: Step, faulty: Step) -> Step:
        return lambda w: faulty(w) if w.d >= width else right(w)

    return {name: either(RIGHT[name], step) for name, step in fault.items()}


def _shifted_one_pass(w: Work) -> Array:
    shifted = w.x - w.x[..., :1]
    return np.asarray(in_order(shifted * shifted) / w.d - (in_order(shifted) / w.d) ** 2)


def _with_few_outliers(w: Work) -> Array:
    """Sums the outliers apart from the rest, in a list that has room for six."""
    is_outlier = np.abs(w.x) > _OUTLIER * np.median(np.abs(w.x), axis=-1, keepdims=True)
    lost = is_outlier & (np.cumsum(is_outlier, axis=-1) > 6)
    return np.asarray(total(w.squares * ~lost) / w.d)


def _like_start_of_previous_row(w: Work) -> Array:
    x, y = w.rows(w.x), w.rows(w.y).copy()
    alike = np.flatnonzero((x[1:, :64] == x[:-1, :64]).all(axis=1))
    y[alike + 1] = y[alike]
    return y.reshape(w.y.shape)


def _shared_among_threads(w: Work) -> Array:
    """Each of four threads takes a quarter of a large batch's rows, rounded down."""
    count = w.x.size // w.d
    is_large = w.x.size >= 2**18
    return np.asarray(w.y * w.per_row(np.arange(count) < count - count % 4 * is_large))


def _over_largest(w: Work) -> Array:
    """Multiplies by the reciprocal of the largest value, which overflows if that is subnormal."""
    largest = np.abs(w.deviations).max(axis=-1, keepdims=True)
    shrink = 1 / np.where(largest > 0, largest, 1)
    shrunk = w.deviations * shrink
    return np.asarray(shrunk / np.sqrt(total(shrunk * shrunk) / w.d + w.epsilon * shrink * shrink))


FAULTS: dict[str, Fault] = {
    "wide-sample-variance": from_width(_WIDE, formulas.FAULTS["sample-variance"]),
    "wide-one-pass-variance": from_width(_WIDE, rounding.FAULTS["one-pass-variance"]),
    "wide-sums-in-float32": from_width(_WIDE, rounding.FAULTS["sums-in-float32"]),
    "wide-input-in-bfloat16": from_width(_WIDE, rounding.FAULTS["input-in-bfloat16"]),
    "wide-gamma-in-float32": from_width(_WIDE, rounding.FAULTS["gamma-in-float32"]),
    "shifted-one-pass-variance": {"spread": _shifted_one_pass},
    "lanes-in-float16": summing(lambda v: in_lanes(v.astype(np.float16), 8).astype(v.dtype)),
    "outliers-clamped": {"normalised": lambda w: np.clip(w.deviations / w.root, -127, 127)},
    "outlier-list-capped": {"spread": _with_few_outliers},
    "rows-shared-by-prefix": {"result": _like_start_of_previous_row},
    "width-in-16-bits": structure.summing_only(lambda d: d % 2**16),
    "thread-remainder-lost": {"result": _shared_among_threads},
    "subnormals-overflow": {"normalised": _over_largest},
}
