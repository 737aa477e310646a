"""Faults that the harness saw directly, such as races, and the limits that would avoid them."""

from collections import Counter
from collections.abc import Sequence

from normcheck.config.options import Options
from normcheck.diagnosis.evidence import Changes, Evidence, smallest
from normcheck.diagnosis.hypotheses import Hypotheses, established
from normcheck.diagnosis.refused_widths import width_limits
from normcheck.diagnosis.sweeps import boundary
from normcheck.execution.answers import CLOSE_WRITES
from normcheck.execution.judge import Outcome

_MULTIPLES = [2**power for power in range(11)]
_LEAST_LIMIT = 32
_MOST_SKIPPED = 6


def seen(evidence: Evidence) -> Hypotheses:
    """The race, or else the commonest hazard, that the harness saw.

    Except for a race, it comes with any option that would avoid it, such as `--max-width`.
    """
    met = [(failure, failure.hazard) for failure in evidence.failures if failure.hazard]
    met = [(failure, hazard) for failure, hazard in met if hazard.kind != CLOSE_WRITES]
    if not met:
        return
    counts = Counter(hazard.kind for _, hazard in met)
    kind = "race" if counts["race"] else counts.most_common(1)[0][0]
    witness = smallest([failure for failure, hazard in met if hazard.kind == kind])
    assert witness.hazard is not None
    shown = f"It was seen on an input of shape {list(witness.trial.x.shape)}."
    failures = [failure for failure, _ in met]
    limits = (limit(evidence, failures) for limit in (_rank, _rows, _widths) if kind != "race")
    yield established(witness.hazard._replace(evidence=shown), next(filter(None, limits), {}))


def of_too_many_rows(evidence: Evidence) -> Hypotheses:
    """As `seen`, if only the few tallest cases meet the hazard."""
    return (hypothesis for hypothesis in seen(evidence) if "skip" in hypothesis.options)


def way_round(limit: Changes) -> list[str]:
    """A note that suggests the options in `limit`, for a port that fails even with them."""
    words = " ".join(Options(**limit).words())
    return [f"`{words}` leaves out such inputs, and shows what else fails."] if words else []


def _rank(evidence: Evidence, failures: Sequence[Outcome]) -> Changes:
    """`--rank 2`, if the hazard spares matrices, as when a port reads just two axes' sizes."""
    matrices = [outcome for outcome in evidence.outcomes if outcome.trial.x.ndim == 2]
    spared = {outcome.trial.width for outcome in matrices if outcome.got is not None} - {
        outcome.trial.width for outcome in matrices if outcome.hazard
    }
    is_by_rank = any(failure.trial.width in spared for failure in failures)
    return {"rank": 2} if is_by_rank and evidence.form.rank is None else {}


def _rows(evidence: Evidence, failures: Sequence[Outcome]) -> Changes:
    """A `--skip` for the few cases with too many rows to launch, as no option limits rows."""
    tallest = max(
        (outcome.trial.row_count for outcome in evidence.outcomes if outcome.got is not None),
        default=0,
    )
    too_tall = [
        failure.trial.case.id
        for failure in failures
        if failure.trial.row_count > tallest > _LEAST_LIMIT
        and failure.hazard
        and failure.hazard.kind == "invalid-launch"
    ]
    is_all = len(failures) == len(too_tall) <= _MOST_SKIPPED
    return {"skip": (*evidence.options.skip, *too_tall)} if is_all else {}


def _widths(evidence: Evidence, failures: Sequence[Outcome]) -> Changes:
    """The mildest limits on the width (a multiple, a maximum, powers of two) that avoid hazards."""
    clear = [outcome for outcome in evidence.outcomes if outcome.got is not None]
    tallest = max((outcome.trial.row_count for outcome in clear), default=0)
    struck = {failure.trial.width for failure in failures if failure.trial.row_count <= tallest}
    spared = {outcome.trial.width for outcome in clear} - struck
    powers = width_limits(evidence, struck, spared, lambda outcome: outcome.hazard is not None)
    if "width_power_of_two" in powers or evidence.options.width_power_of_two:
        return powers
    declared = evidence.options.width_multiple or 1
    for step in (declared * multiple for multiple in _MULTIPLES) if struck else ():
        limits = {"width_multiple": step} if step > declared else {}
        bad, good = ([width for width in some if width % step == 0] for some in (struck, spared))
        if good and not bad:
            return limits
        if good and _LEAST_LIMIT <= max(good) < min(bad):
            sizes = range(max(good), min(bad) + 1, step)
            widest, _ = boundary(sizes, lambda width: _meets_one(evidence, width))
            return {**limits, "max_width": widest}
    return {}


def _meets_one(evidence: Evidence, width: int) -> bool:
    rows = 1 if evidence.form.rank == 1 else 2
    (outcome,) = evidence.run([evidence.probes.trial(evidence.probes.dense((rows, width)))])
    return outcome.hazard is not None
