"""A variance merged from blocks or lanes without the term for the differences of their means."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from normcheck.diagnosis.envelopes import weighted
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.fitting import fits, formula_hypothesis
from normcheck.diagnosis.hypotheses import Hypotheses
from normcheck.toolkit.operation import Array, Arrays, Inputs

Partition = Callable[[Array], Array]
"""Gives the number of the part that each column is in."""


def partial_variances(evidence: Evidence) -> Hypotheses:
    if "mean" not in evidence.spec.outputs:
        return
    for parts, partition in _partitions():
        model = functools.partial(_merged, evidence.spec.primary_output, partition)
        if fits(evidence, model):
            message = (
                f"the variances of {parts} are merged without the term for their differing means."
                " Add each part's count times the square of its mean less the row's."
            )
            yield formula_hypothesis(evidence, "centring", message, model)


def _partitions() -> Iterator[tuple[str, Partition]]:
    for count in (2**power for power in range(1, 13)):
        yield from _by(count).items()


def _by(count: int) -> dict[str, Partition]:
    return {
        f"blocks of {count:,} columns": lambda at: at // count,
        f"{count:,} lanes": lambda at: at % count,
        f"{count:,} parts of a row": lambda at: at // -(-len(at) // count),
        f"{count:,} pieces of a row": lambda at: np.minimum(
            at // max(len(at) // count, 1), count - 1
        ),
    }


def _merged(output: str, partition: Partition, inputs: Inputs) -> Arrays:
    x = inputs.x
    part = partition(np.arange(x.shape[-1]))
    counts, ordered = np.bincount(part), x[..., np.argsort(part, kind="stable")]
    means = np.add.reduceat(ordered, np.cumsum(counts) - counts, axis=-1) / counts
    within = np.square(x - means[..., part]).mean(-1, keepdims=True)
    normalised = (x - x.mean(-1, keepdims=True)) / np.sqrt(within + inputs.epsilon)
    return {output: weighted(inputs.weights, normalised)}
