"""Floats that a port holds in 16-bit integers. They travel as whole numbers."""

import numpy as np

from normcheck.toolkit.operation import Array


def to_bits(values: Array, precision: str) -> Array:
    if precision == "float16":
        return values.astype(np.float16).view(np.uint16)
    return values.astype(np.float32).view(np.uint32) >> 16


def from_bits(values: Array, precision: str) -> Array:
    bits = values.astype(np.int64).astype(np.uint16)
    wide = (
        bits.view(np.float16)
        if precision == "float16"
        else (bits.astype(np.uint32) << 16).view(np.float32)
    )
    return wide.astype(np.float64)
