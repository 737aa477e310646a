"""The reference: within a few units in the last place, and the same to the bit on every machine.

It uses only exact sums and the operations that IEEE 754 rounds correctly. `np.sum` and powers
differ between NumPy's versions.
"""

import math

import numpy as np

from normcheck.toolkit.operation import Array


def mean(rows: Array) -> Array:
    """Of each row, as a column."""
    return np.array([[math.fsum(row) / len(row)] for row in rows.tolist()])


def centre(rows: Array) -> Array:
    """The second pass removes what rounding left of the mean, so a constant row becomes zeros."""
    once = rows - mean(rows)
    return np.asarray(once - mean(once))


def rms_norm(rows: Array, weight: Array, epsilon: float) -> Array:
    # Adding 0.0 turns -0.0 into 0.0.
    result: Array = weight * rows / np.sqrt(mean(rows * rows) + epsilon) + 0.0
    return result


def layer_norm(rows: Array, gamma: Array, beta: Array, epsilon: float) -> Array:
    return rms_norm(centre(rows), gamma, epsilon) + beta
