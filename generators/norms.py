"""LayerNorm and RMSNorm, as the core sees them. They differ in the centring and in beta."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import numpy as np

from normcheck.toolkit.operation import Array, Model, Operation, Terms

from . import inputs, reference


class Norm:
    def __init__(self, centred: bool) -> None:
        self.centred = centred
        self.weight_count = 2 if centred else 1
        self.statistic = "variance" if centred else "mean square"

    def reference(self, rows: Array, weights: Sequence[Array], epsilon: float) -> Array:
        if self.centred:
            return reference.layer_norm(rows, weights[0], weights[1], epsilon)
        return reference.rms_norm(rows, weights[0], epsilon)

    def terms(self, rows: Array, weights: Sequence[Array], epsilon: float) -> Terms:
        def mean(values: Array) -> Array:
            means: Array = np.add.reduce(values, axis=1, keepdims=True) / rows.shape[1]
            return means

        # Subtracting the first value is exact for close values, and leaves a constant row zeros.
        deviations = rows - rows[:, :1] if self.centred else rows
        if self.centred:
            deviations -= mean(deviations)
        spread = mean(deviations * deviations)
        root = np.sqrt(spread + epsilon)
        return Terms(
            normalised=np.abs(deviations) / root,
            conditioning=mean(np.abs(rows)) / root if self.centred else np.zeros(1),
            gain=np.abs(weights[0]),
            shift=np.abs(weights[1]) if self.centred else np.zeros(1),
            root=root,
            spread_share=spread / (spread + epsilon),
        )

    def values(self, recipe: Mapping[str, Any], rows: int, width: int, seed: str) -> Array:
        return inputs.values(recipe, rows, width, seed)

    def random_inputs(
        self, random: Random, rows: int, width: int, largest: float
    ) -> tuple[Array, tuple[Array, ...]]:
        from . import random_inputs

        neutrals = (1.0, 0.0)[: self.weight_count]
        weights = (random_inputs.weight(random, width, neutral) for neutral in neutrals)
        return (
            random_inputs.rows(random, rows, width, largest),
            tuple(np.clip(weight, -largest, largest) for weight in weights),
        )

    def model(self, faults: Sequence[str]) -> Model | None:
        from .faults import FAULTS
        from .steps import assemble

        return assemble(self.centred, [FAULTS[fault] for fault in faults])

    def algorithms(self) -> Mapping[str, Model]:
        from .algorithms import right_algorithms

        return right_algorithms(self.centred)


OPERATIONS: dict[str, Operation] = {
    "layer_norm": Norm(centred=True),
    "rms_norm": Norm(centred=False),
}
