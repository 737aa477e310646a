"""Widths at which a port raises an error, and options such as `--max-width` that avoid them."""

from collections.abc import Callable, Collection

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.evidence import Changes, Evidence, smallest
from normcheck.diagnosis.hypotheses import Hypotheses, Hypothesis, established
from normcheck.diagnosis.sweeps import boundary
from normcheck.execution.judge import Outcome

_LEAST_LIMIT = 32
_LEAST_FIXED_WIDTH = 8
_FEWEST_POWERS = 3


def refusal(evidence: Evidence) -> Hypotheses:
    """The hypothesis that the port rejects some widths. Other failures are ignored."""
    raised = [failure for failure in evidence.failures if failure.problem == "raised"]
    taken = {outcome.trial.width for outcome in evidence.outcomes if outcome.got is not None}
    refused = {failure.trial.width for failure in raised} - taken
    limits = width_limits(evidence, refused, taken, lambda outcome: outcome.problem == "raised")
    cut = {failure.trial.width for failure in evidence.failures if failure.problem == "shape"}
    if refused and len(taken) == 1 and (only := min(taken)) >= _LEAST_FIXED_WIDTH:
        does = "raises an error, or gives another shape," if cut else "raises an error"
        diagnosis = Diagnosis("size-limit", f"it {does} at every width but {only:,}.")
        taken_trial = next(each.trial for each in evidence.outcomes if each.got is not None)
        # The other widths may have been refused for their rank.
        wider = evidence.probes.dense((taken_trial.row_count, 2 * only))
        yield Hypothesis(
            diagnosis,
            [evidence.probes.trial(wider.reshape(*taken_trial.x.shape[:-1], -1))],
            lambda new: new[0].got is None,
            {"max_width": only, "width_multiple": only},
        )
    if not limits:
        return
    where = ["at widths that are not a power of two"] * ("width_power_of_two" in limits)
    where += [f"below {limits.get('width_multiple')} columns"] * ("width_multiple" in limits)
    where += [f"from {limits.get('max_width', 0) + 1:,} columns on"] * ("max_width" in limits)
    witness = smallest([failure for failure in raised if failure.trial.width in refused])
    seen = f"On a width of {witness.trial.width:,}, it {witness.message}"
    message = f"it fails {', and '.join(where)}. It raises an error there."
    yield established(Diagnosis("size-limit", message, seen), limits)


def width_limits(
    evidence: Evidence,
    struck: Collection[int],
    spared: Collection[int],
    is_struck: Callable[[Outcome], bool],
) -> Changes:
    """Width options that allow the widths in `spared` and exclude those in `struck`, or {}.

    They may be powers of two only, a least power of two (as `width_multiple`), and a maximum.
    """
    if not (struck and spared):
        return {}
    widest = max(spared)
    limits: dict[str, int] = {}
    if narrow := [width for width in struck if width < widest]:
        are_powers = len(spared) >= _FEWEST_POWERS and all(map(_is_power, spared))
        small_powers = list(filter(_is_power, narrow))
        if not are_powers or max(small_powers, default=0) > min(spared):
            return {}
        limits["width_power_of_two"] = True
        limits |= {"width_multiple": min(spared)} if small_powers else {}
    only_powers = bool(limits) or evidence.options.width_power_of_two
    wide = [width for width in struck if width > widest and (_is_power(width) or not only_powers)]
    if not wide:
        return limits
    if widest < _LEAST_LIMIT:
        return {}

    def is_beyond(width: int) -> bool:
        rows = 1 if evidence.form.rank == 1 else 2
        return is_struck(
            *evidence.run([evidence.probes.trial(evidence.probes.dense((rows, width)))])
        )

    widths = range(widest, min(wide) + 1, evidence.options.width_multiple or 1)
    sizes = list(filter(_is_power, widths)) if only_powers else widths
    return {**limits, "max_width": boundary(sizes, is_beyond)[0]} if is_beyond(min(wide)) else {}


def _is_power(width: int) -> bool:
    return width.bit_count() == 1
