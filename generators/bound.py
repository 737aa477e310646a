"""How far off right code may be, and which cases are fair. docs/tolerance.md derives both."""

from typing import NamedTuple

import numpy as np

from normcheck.toolkit.operation import Array, Operands
from normcheck.toolkit.precision import Arithmetic


class Terms(NamedTuple):
    """What the bound is made of. Each broadcasts against the rows of x."""

    normalised: Array
    """The size of each output before the weights apply."""
    conditioning: Array
    gain: Array
    shift: Array
    root: Array
    spread_share: Array
    """The statistic under the root, as a share of it and epsilon together."""
    largest: float
    """The size of the largest input."""


def terms_of(operands: Operands, centred: bool) -> Terms:
    rows, weights, epsilon = operands.x, operands.weights, operands.epsilon

    def mean(values: Array) -> Array:
        means: Array = np.add.reduce(values, axis=1, keepdims=True) / rows.shape[1]
        return means

    # Subtracting the first value is exact for close values, and leaves a constant row zeros.
    deviations = rows - rows[:, :1] if centred else rows
    if centred:
        deviations -= mean(deviations)
    spread = mean(deviations * deviations)
    root, sizes = np.sqrt(spread + epsilon), np.abs(rows)
    return Terms(
        normalised=np.abs(deviations) / root,
        conditioning=mean(sizes) / root if centred else np.zeros(1),
        gain=np.abs(weights[0]),
        shift=np.abs(weights[1]) if centred else np.zeros(1),
        root=root,
        spread_share=spread / (spread + epsilon),
        largest=float(sizes.max()),
    )


def premises_hold(terms: Terms, arithmetic: Arithmetic) -> bool:
    """Whether errors stay first-order, and nothing overflows."""
    stored, inner, width = arithmetic.stored, arithmetic.inner, arithmetic.width
    steps = width + arithmetic.constants["conditioning_constant"]
    growth = steps * inner.roundoff * terms.conditioning.max()
    ceiling = 2.0 ** (inner.max_exponent - 1)
    output = (terms.gain * terms.normalised + terms.shift).max()
    # An algorithm that first divides the row by its size holds epsilon over the spread.
    shares = terms.spread_share
    return bool(
        growth <= arithmetic.constants["max_conditioning"]
        and 4 * width * terms.largest * terms.largest < ceiling
        and output * (1 + 4 * stored.roundoff) < stored.largest
        and not ((shares > 0) & (shares * ceiling < width)).any()
    )


def output_bound(terms: Terms, expected: Array, arithmetic: Arithmetic) -> Array:
    stored, inner, constants = arithmetic.stored, arithmetic.inner, arithmetic.constants
    size, gain = np.abs(expected), terms.gain
    sums = constants["per_column"] * arithmetic.width + constants["constant"]
    carried = gain * (terms.normalised + terms.conditioning * (2 + terms.normalised))
    error: Array = inner.roundoff * (sums * carried + 2 * (size + terms.shift))
    error += 2.0**inner.underflow_exponent * (1 + gain)
    if stored != inner:
        h = stored.roundoff
        roundings = 1 + (terms.shift != 0)
        error = error * (1 + 4 * h) + h * (1 + 2 * h) * (size + roundings * gain * terms.normalised)
        error += 2.0**stored.underflow_exponent * (2 + gain)
    return error
