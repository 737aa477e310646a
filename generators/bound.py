"""How far off right code may be, and which cases are fair. docs/tolerance.md derives both."""

import math
from typing import NamedTuple

import numpy as np

from normcheck.toolkit.operation import Array, Operands
from normcheck.toolkit.precision import Arithmetic

from .reference import quick_mean


class Terms(NamedTuple):
    """What the bound is made of. Each broadcasts against the rows of x."""

    normalised: Array
    """The size of each output before the weights apply."""
    conditioning: Array
    gain: Array
    shift: Array
    root: Array
    spread: Array
    """The statistic under the root, without epsilon."""
    largest: Array
    """The size of each row's largest input."""


def terms_of(operands: Operands, centred: bool) -> Terms:
    rows, weights, epsilon = operands.x, operands.weights, operands.epsilon
    # Subtracting the first value is exact for close values, and leaves a constant row zeros.
    deviations = rows - rows[:, :1] if centred else rows
    if centred:
        deviations -= quick_mean(deviations)
    spread = quick_mean(deviations * deviations)
    root, sizes = np.sqrt(spread + epsilon), np.abs(rows)
    return Terms(
        normalised=np.abs(deviations) / root,
        conditioning=quick_mean(sizes) / root if centred else np.zeros(1),
        gain=np.abs(weights[0]),
        shift=np.abs(weights[1]) if centred else np.zeros(1),
        root=root,
        spread=spread,
        largest=np.maximum.reduce(sizes, axis=1, keepdims=True),
    )


def premises_hold(terms: Terms, arithmetic: Arithmetic) -> bool:
    """Whether errors stay first-order, and nothing overflows."""
    stored, inner, width = arithmetic.stored, arithmetic.inner, arithmetic.width
    steps = min(width, _tight_sum_error(arithmetic)) + arithmetic.constants["conditioning_constant"]
    growth = steps * inner.roundoff * terms.conditioning.max()
    ceiling = 2.0 ** (inner.max_exponent - 1)
    largest = float(terms.largest.max())
    output = (terms.gain * terms.normalised + terms.shift).max()
    # An algorithm that first scales the row must hold epsilon / spread, which may overflow.
    shares = terms.spread / terms.root / terms.root
    too_small = (shares > 0) & (shares * ceiling < width)
    return bool(
        growth <= arithmetic.constants["max_conditioning"]
        and 4 * width * largest * largest < ceiling
        and output * (1 + 4 * stored.roundoff) < stored.largest
        and not (too_small.any() and (too_small & ~_is_subnormal(terms, arithmetic)).any())
    )


def output_bound(terms: Terms, expected: Array, arithmetic: Arithmetic) -> Array:
    stored, inner = arithmetic.stored, arithmetic.inner
    size, gain = np.abs(expected), terms.gain
    carried = gain * (terms.normalised + terms.conditioning * (2 + terms.normalised))
    error: Array = inner.roundoff * (root_error(arithmetic) * carried + 2 * (size + terms.shift))
    error += inner.roundoff**2 * gain * terms.largest / terms.root
    error += 2.0**inner.underflow_exponent * (1 + gain)
    if (subnormal := _is_subnormal(terms, arithmetic)).any():
        # Any of its values, or their mean, may be flushed to zero.
        error += subnormal * 2 * gain * terms.largest / terms.root
    if stored != inner:
        h = stored.roundoff
        roundings = 1 + (terms.shift != 0)
        if arithmetic.one_rounding:
            roundings = roundings * ((np.frexp(gain)[0] != 0.5) | (terms.shift != 0))
        error = error * (1 + 4 * h) + h * (1 + 2 * h) * (size + roundings * gain * terms.normalised)
        error += 2.0**stored.underflow_exponent * (2 + gain)
    return error


def statistic_bound(name: str, terms: Terms, expected: Array, arithmetic: Arithmetic) -> Array:
    """The bound of one of `reference.STATISTICS`, which a port may round to its output's type."""
    stored, inner = arithmetic.stored, arithmetic.inner
    sums = root_error(arithmetic) * inner.roundoff
    in_root = sums * (1 + 2 * terms.conditioning)
    in_spread = in_root * (2 + in_root) * terms.root**2
    if name == "mean":
        error = 2 * sums * terms.conditioning * terms.root
    elif name in ("spread", "spread-plus-epsilon"):
        error = in_spread
    elif name == "root-without-epsilon":
        error = in_spread / np.maximum(expected, np.sqrt(in_spread))
    else:
        error = in_root * (1 + 2 * in_root) * expected
    size = np.abs(expected) + error
    error = error + stored.roundoff * size + 2 * 2.0**stored.underflow_exponent
    return np.where(size < stored.largest, error, np.inf)


def root_error(arithmetic: Arithmetic) -> float:
    """The relative error of the root, in units of roundoff."""
    worst = arithmetic.constants["per_column"] * arithmetic.width
    return min(worst, _tight_sum_error(arithmetic)) + arithmetic.constants["constant"]


def _tight_sum_error(arithmetic: Arithmetic) -> float:
    # 16-bit values have so few digits that the rounding errors of their sums share a sign.
    if arithmetic.tight_sums and arithmetic.stored == arithmetic.inner:
        return arithmetic.tight_sums * math.sqrt(arithmetic.width)
    return math.inf


def _is_subnormal(terms: Terms, arithmetic: Arithmetic) -> Array:
    """For each row, whether all its values are subnormal."""
    subnormal: Array = terms.largest < 2.0**arithmetic.inner.min_exponent
    return subnormal
