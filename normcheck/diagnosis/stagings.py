"""Causes in how arrays are passed, such as strides. The same values pass as plain arrays."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.evidence import Evidence, clearest, smallest
from normcheck.diagnosis.handling import first_with
from normcheck.diagnosis.hypotheses import Hypotheses, contrast
from normcheck.execution.judge import Outcome
from normcheck.suite.case import (
    ANY_VIEW,
    BATCH_VIEWS,
    BROADCAST,
    SECOND_CALL,
    THROUGH_SUM,
    VIEWS,
    Staging,
)

_MOST_LANES = 16


class _Cause(NamedTuple):
    applies: Callable[[Staging], object]
    kind: str
    message: str
    staged: str


_CAUSES = (
    _Cause(
        lambda staging: staging.layout in BATCH_VIEWS,
        "strides",
        "it takes the rows to lie evenly apart across the leading axes. Follow each axis's stride.",
        "as a view whose leading axes are sliced or swapped",
    ),
    _Cause(
        lambda staging: staging.layout in ("row-sliced", *BATCH_VIEWS),
        "strides",
        "it takes the rows to lie d apart, in x or in out. Step by the array's own strides.",
        "as a slice of a larger array",
    ),
    _Cause(
        lambda staging: staging.layout in (*VIEWS, "row-sliced"),
        "strides",
        "it takes an array, x or another, to be contiguous. Follow its strides, or copy it first.",
        "as a view that is not contiguous",
    ),
    _Cause(
        lambda staging: staging.row_stride,
        "strides",
        "it is wrong when the rows lie further apart than their width."
        " Step by each array's own stride, and sum and divide by the width.",
        "with a row stride above the width",
    ),
    _Cause(
        lambda staging: staging.layout == "unaligned",
        "alignment",
        "it needs buffers that are aligned, or that start where their memory does."
        " Use unaligned loads and stores, and follow each buffer's own offset.",
        "in buffers that are aligned only to their element",
    ),
    _Cause(
        lambda staging: staging.layout == "aliased",
        "aliasing",
        "it is wrong when out is x. Read each value of x before its place in out is written.",
        "with x as the output buffer",
    ),
    _Cause(
        lambda staging: staging.layout == SECOND_CALL,
        "state",
        "what an earlier call left behind spoils the next. Replace each gradient or add to it,"
        " once its new part is complete, and save the values of every forward pass.",
        "after another call, whose gradients are still there",
    ),
    _Cause(
        lambda staging: staging.layout == THROUGH_SUM,
        "residual",
        "the gradient of the sum x + residual is lost or changed."
        " Add it, as it is, to the gradients of both x and the residual.",
        "when the sum has a gradient",
    ),
    _Cause(
        lambda staging: staging.omit_weight,
        "affine",
        "it is wrong when {omitted} is left out. The rest of the formula still applies then.",
        "with that weight left out, in place of one that changes nothing",
    ),
    _Cause(
        lambda staging: staging.nan_row is not None,
        "state",
        "a NaN in one row reaches the other rows. Keep each row's sums to itself.",
        "beside a row that has a NaN",
    ),
)


def staging(evidence: Evidence) -> Hypotheses:
    stagings = [failure.trial.case.staging for failure in evidence.failures]
    probes, witness = evidence.probes, clearest(evidence.failures).trial
    for cause in (cause for cause in _CAUSES if all(map(cause.applies, stagings))):
        if cause.kind == "alignment" and first_with(evidence, "overrun"):
            continue  # An unaligned Go slice also has spare capacity, which append writes to.
        x = probes.dense((witness.row_count, witness.width)).reshape(witness.x.shape)
        x = -witness.x if witness.case.staging.layout == BROADCAST else x
        alone = (staged.omit_weight[0] for staged in stagings if len(staged.omit_weight) == 1)
        omitted = " or ".join(dict.fromkeys(alone))
        diagnosis = Diagnosis(
            cause.kind,
            cause.message.format(omitted=omitted or "every weight"),
            f"Numbers that pass otherwise fail {cause.staged}.{_only_when_large(evidence, cause)}",
        )
        # Twice, as a port that keeps state may fail any second call of a shape.
        usual = [probes.as_usual(witness, values) for values in (-x, x)]
        tested = contrast(diagnosis, [probes.like(witness, x)], usual)
        is_of_views = all(failure.trial.case.matches(ANY_VIEW) for failure in evidence.failures)
        skip = (*evidence.options.skip, ANY_VIEW)
        yield tested._replace(options={"skip": skip}) if is_of_views else tested


def unaligned_rows(evidence: Evidence) -> Hypotheses:
    """The hypothesis that a row fails at an unaligned address, as after a row of odd width."""

    def has_such_a_row(failure: Outcome) -> bool:
        trial = failure.trial
        is_ragged = trial.row_count > 1 and trial.row_stride % _MOST_LANES
        return bool(is_ragged) or trial.case.staging.layout == "unaligned"

    if all(map(has_such_a_row, evidence.failures)) and not first_with(evidence, "overrun"):
        probes = evidence.probes
        x = probes.dense((1, min(failure.trial.width for failure in evidence.failures)))
        message = "it is wrong for a row whose address is not aligned to a vector."
        cure = "Look at how it handles the elements before the first aligned one."
        seen = "One row passes in an aligned buffer, and fails in another."
        diagnosis = Diagnosis("alignment", f"{message} {cure}", seen)
        aligned = [probes.trial(values) for values in (-x, x)]
        yield contrast(diagnosis, [probes.trial(x, layout="unaligned")], aligned)


def _only_when_large(evidence: Evidence, cause: _Cause) -> str:
    least = smallest(evidence.failures).trial
    staged = (outcome.trial for outcome in evidence.outcomes if outcome.got is not None)
    if any(trial.x.size < least.x.size and cause.applies(trial.case.staging) for trial in staged):
        return f" The smallest input that does has the shape {list(least.x.shape)}."
    return ""


def of_views(evidence: Evidence) -> Hypotheses:
    """As `staging`, for the failures on views alone. Other failures are ignored."""
    # A result that a later call overwrites says nothing about that call's layout.
    failures = (failure for failure in evidence.failures if failure.problem != "overwrote")
    views = [failure for failure in failures if failure.trial.case.matches(ANY_VIEW)]
    if views:
        yield from staging(evidence.of(views))
    # If the port has a second fault, plain arrays fail too. Then ask whether only the view causes a
    # hazard.
    if struck := [failure for failure in views if failure.hazard]:
        for hypothesis in staging(evidence.of(struck)):
            yield hypothesis._replace(predicts=_only_the_view_meets_a_hazard)


def _only_the_view_meets_a_hazard(outcomes: Sequence[Outcome]) -> bool:
    *_, usual, view = outcomes
    return usual.got is not None and view.hazard is not None
