"""A floating-point format, and what an op's error bound is told of a port's arithmetic."""

from collections.abc import Mapping
from typing import NamedTuple


class Precision(NamedTuple):
    name: str
    bits: int
    min_exponent: int
    max_exponent: int
    underflow_exponent: int
    accumulates_in: str | None = None

    @property
    def roundoff(self) -> float:
        return 2.0**-self.bits

    @property
    def largest(self) -> float:
        return (2 - 2 * self.roundoff) * 2.0**self.max_exponent


class Arithmetic(NamedTuple):
    stored: Precision
    """Of the inputs and outputs."""
    inner: Precision
    """Of the sums and everything else in between."""
    constants: Mapping[str, float]
    """Those under `tolerance.bound` in the spec."""
    width: int
    """How many terms a row's sum has. The rows at hand may stand for wider ones."""
    tight_sums: float = 0.0
    """Above 0, the case vouches that a sum's roundings cancel, to this times the width's root."""
    one_rounding: bool = False
    """Whether to allow just one rounding to 16 bits where the weights apply exactly."""
