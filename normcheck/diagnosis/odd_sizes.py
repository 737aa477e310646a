"""Faults at sizes that fit no known pattern. The report just lists the sizes that were tried."""

import itertools
import math
from collections.abc import Sequence

from normcheck.common.entries import Diagnosis
from normcheck.common.phrases import listing
from normcheck.diagnosis.columns import miscounted
from normcheck.diagnosis.evidence import Evidence, smallest
from normcheck.diagnosis.hypotheses import Hypotheses, contrast, established
from normcheck.diagnosis.paths import SMALLEST_LIMIT, shape_of, sweeps
from normcheck.diagnosis.sweeps import Sweep

_LISTED = 5
# Lost digits grow with the size too, but not by this much from one size to the next.
_SHARP = 30


def square_inputs(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the port picks the axis by its length, so that square inputs fail."""
    if evidence.form.rank != 1 and all(
        _is_square(each.trial.x.shape) for each in evidence.failures
    ):
        probes, shape = evidence.probes, smallest(evidence.failures).trial.x.shape
        grown = ((*(length + more for length in shape[:-1]), shape[-1]) for more in range(1, 9))
        oblong = itertools.islice(itertools.filterfalse(_is_square, grown), 2)
        square, *others = (
            probes.trial(probes.dense((math.prod(each[:-1]), each[-1])).reshape(each))
            for each in (shape, *oblong)
        )
        message = "it fails when another axis is as long as the last. Take the last by position."
        if others:
            yield contrast(Diagnosis("wrong-axis", message), [square], others)


def _is_square(shape: tuple[int, ...]) -> bool:
    return shape[-1] in (*shape[:-1], math.prod(shape[:-1]))


def at_some_sizes(evidence: Evidence) -> Hypotheses:
    """The hypothesis that new inputs fail at the failing sizes, and not just below."""
    found = [sweep for sweep, _ in sweeps(evidence)]
    for sweep in (*found, *(sweep.like_the_witness() for sweep in found if sweep.is_ordinary)):
        is_wide = sweep.axis == "columns"
        failing = sorted({shape_of(failure)[is_wide] for failure in evidence.failures})
        passing = {shape_of(outcome)[is_wide] for outcome in evidence.outcomes}.difference(failing)
        struck = list(filter(sweep.shows_at, failing[:_LISTED]))
        if failing[0] not in struck or 2 * len(struck) < len(failing[:_LISTED]):
            continue
        below = {max((size for size in passing if size < edge), default=0): edge for edge in struck}
        spared = [
            size
            for size, edge in below.items()
            if size >= SMALLEST_LIMIT[sweep.axis] and not sweep.shows_at(size)
            if sweep.has_edge(edge, size, _SHARP)
        ]
        if spared:
            yield established(listed(evidence, sweep, struck, spared))


def listed(
    evidence: Evidence, sweep: Sweep, struck: Sequence[int], spared: Sequence[int]
) -> Diagnosis:
    is_wide = sweep.axis == "columns"
    failing, passing = (
        listing([f"{size:,}" for size in sizes[:_LISTED]]) for sizes in (struck, spared)
    )
    values = "" if sweep.is_ordinary else f"on values like those of {sweep.witness.trial.case.id}, "
    message = f"{values}it fails at some {'widths' if is_wide else 'counts of rows'} ({failing})"
    column = miscounted(evidence, sweep.shape(struck[0])) if is_wide else ""
    cure = "Look at the code for such sizes, and at how it splits them into blocks."
    cure = cure if sweep.is_ordinary else "Look at the code for such values, and for such sizes."
    return Diagnosis("path", f"{message} and not at others ({passing}).{column} {cure}")
