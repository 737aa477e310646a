"""How far off right code may be, and which cases are fair. See docs/tolerance.md."""

import numpy as np

from normcheck.suite.specs import Precision, Tolerance
from normcheck.toolkit.operation import Array, Terms


def round_to(values: Array, precision: Precision) -> Array:
    """To the nearest value of the precision, ties to even; infinity past its range."""
    if precision.name == "float64":
        return values
    if precision.name == "float32":
        with np.errstate(over="ignore"):
            return values.astype(np.float32).astype(np.float64)
    step = np.maximum(np.frexp(values)[1], precision.min_exponent + 1) - precision.bits
    rounded = np.ldexp(np.rint(np.ldexp(values, -step)), step)
    return np.where(np.abs(rounded) > precision.largest, np.copysign(np.inf, values), rounded)


def is_exact(values: Array, precision: Precision) -> bool:
    return bool((round_to(values, precision) == values).all())


def accumulator(tolerance: Tolerance, precision: Precision) -> Precision:
    return tolerance.precisions[precision.accumulates_in or precision.name]


def bound(
    tolerance: Tolerance, precision: Precision, terms: Terms, expected: Array, width: int
) -> Array:
    """The largest error of each element that rounding can explain."""
    inner = accumulator(tolerance, precision)
    size, gain = np.abs(expected), terms.gain
    sums = tolerance.per_column * width + tolerance.constant
    carried = gain * (terms.normalised + terms.conditioning * (2 + terms.normalised))
    error: Array = inner.roundoff * (sums * carried + 2 * (size + terms.shift))
    error += 2.0**inner.underflow_exponent * (1 + gain)
    if precision is not inner:
        h = precision.roundoff
        roundings = 1 + (terms.shift != 0)
        error = error * (1 + 4 * h) + h * (1 + 2 * h) * (size + roundings * gain * terms.normalised)
        error += 2.0**precision.underflow_exponent * (2 + gain)
    return error


def bound_holds(
    tolerance: Tolerance, precision: Precision, terms: Terms, rows: Array, width: int
) -> bool:
    """Whether the bound's premises hold: errors stay first-order, and nothing overflows."""
    inner = accumulator(tolerance, precision)
    growth = (width + tolerance.conditioning_constant) * inner.roundoff * terms.conditioning.max()
    ceiling = 2.0 ** (inner.max_exponent - 1)
    largest = float(np.abs(rows).max())
    output = (terms.gain * terms.normalised + terms.shift).max()
    # An algorithm that first divides the row by its size holds epsilon over the spread.
    shares = terms.spread_share
    return bool(
        growth <= tolerance.max_conditioning
        and 4 * width * largest * largest < ceiling
        and output * (1 + 4 * precision.roundoff) < precision.largest
        and not ((shares > 0) & (shares * ceiling < width)).any()
    )


def allowance(
    tolerance: Tolerance,
    precision: Precision,
    terms: Terms,
    rows: Array,
    expected: Array,
    width: int,
) -> Array | float | None:
    """The error to allow a port of this precision, or None if the case is not fair to it."""
    if not bound_holds(tolerance, precision, terms, rows, width):
        return None
    error = bound(tolerance, precision, terms, expected, width)
    if precision.name != "float64":
        return error
    return tolerance.absolute if error.max() <= tolerance.fair_below else None
