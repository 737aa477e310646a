"""The interface that `generators/` implements: all that the core asks of an op's mathematics."""

from collections.abc import Callable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol

import numpy as np

Array = np.ndarray[Any, Any]


class Terms(NamedTuple):
    """What the error bound is made of. Each broadcasts against the rows of x."""

    normalised: Array
    """The size of each output before the weights apply."""
    conditioning: Array
    """How many times the centring magnifies an error in the mean; 0 if there is no centring."""
    gain: Array
    shift: Array
    root: Array
    spread_share: Array
    """The statistic under the root, as a share of it and epsilon together."""


class Inputs(NamedTuple):
    """One call of a model, with arrays of the type that it is to compute in."""

    x: Array
    weights: tuple[Array, ...]
    epsilon: float
    memory: dict[Any, Any]
    """Kept from call to call, for models of stale state."""
    epsilon_omitted: bool = False


Model = Callable[[Inputs], Array]
"""A right or a faulty port. It raises ValueError or IndexError where that port would stop."""


class Operation(Protocol):
    weight_count: int
    statistic: str
    """What stands under the root, as a message calls it."""

    def reference(self, rows: Array, weights: Sequence[Array], epsilon: float) -> Array:
        """The expected values for a matrix, the same to the last bit on every machine."""

    def terms(self, rows: Array, weights: Sequence[Array], epsilon: float) -> Terms: ...

    def values(self, recipe: Mapping[str, Any], rows: int, width: int, seed: str) -> Array:
        """The matrix that a recipe describes. Raises ValueError if the recipe is wrong."""

    def random_inputs(
        self, random: Random, rows: int, width: int, largest: float
    ) -> tuple[Array, tuple[Array, ...]]:
        """Fresh rows and weights for fuzzing, none larger than `largest`."""

    def model(self, faults: Sequence[str]) -> Model | None:
        """A port with just these faults, or None if they cannot occur together.

        Raises KeyError for a fault that has no model.
        """

    def algorithms(self) -> Mapping[str, Model]:
        """Right ways to compute the op, which every case must be fair to."""
