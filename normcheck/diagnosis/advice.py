"""What can be said without a cause: what the failures share, and options under which all pass."""

import math
from collections import Counter
from collections.abc import Callable

import numpy as np

from normcheck.common.phrases import listing
from normcheck.diagnosis import ranks
from normcheck.diagnosis.evidence import Evidence
from normcheck.execution.judge import Outcome

_FEW_FAMILIES = 4
_FEATURES: dict[str, Callable[[Outcome], object]] = {
    "more than one row": lambda one: one.trial.row_count > 1,
    "a single row": lambda one: one.trial.row_count == 1,
    "a rank other than 2": lambda one: one.trial.x.ndim != 2,
    "an axis of length 1": lambda one: 1 in one.trial.x.shape,
    "a constant row": lambda one: (np.ptp(one.trial.case.rows, axis=1) == 0).any(),
    "a row of zeros": lambda one: not one.trial.case.rows.any(axis=1).all(),
    "a zero in the input": lambda one: not one.trial.case.x.all(),
    "a negative value": lambda one: one.trial.case.x.min() < 0,
    "values past 1,000": lambda one: np.abs(one.trial.case.x).max() > 1000,
    "a negative weight": lambda one: one.trial.weights[0].min() < 0,
    "a weight of zero": lambda one: not one.trial.weights[0].all(),
    "epsilon left to the port's default": lambda one: one.trial.case.staging.omit_epsilon,
    "a NaN in another row": lambda one: one.trial.case.staging.nan_row is not None,
    "an output that is not finite": lambda one: one.error == math.inf,
}


def in_common(evidence: Evidence) -> list[str]:
    failures = evidence.failures
    passes = [outcome for outcome in evidence.outcomes if not outcome.problem]
    if len(failures) < 2 or not passes:
        return []
    shared = [name for name, has in _FEATURES.items() if all(map(has, failures))]
    among_passes = {name: sum(bool(_FEATURES[name](one)) for one in passes) for name in shared}
    telling = sorted(
        (name for name in shared if among_passes[name] < len(passes) / 2),
        key=among_passes.__getitem__,
    )
    notes = [f"Every failing case has {' and '.join(telling[:2])}."] if telling else []
    widths = sorted({failure.trial.width for failure in failures})
    families = Counter(failure.trial.case.family for failure in failures)
    if len(widths) == 1:
        notes.append(f"They all have width {widths[0]}.")
    elif len(families) <= _FEW_FAMILIES:
        notes.append(f"The failures are all in these families: {listing(list(families))}.")
    return [" ".join(notes)] if notes else []


def ways_to_pass(evidence: Evidence) -> list[str]:
    port_run = evidence.port_run
    notes = []
    ran = len(port_run.outcomes)
    if ran < len(port_run.trials):
        how = "a hang" if port_run.outcomes[-1].problem == "hang" else "this"
        notes.append(f"After {how}, the remaining cases were not run.")
    in_core = [one for one in evidence.outcomes if "core" in one.trial.case.tags]
    all_ran = not any("core" in trial.case.tags for trial in port_run.trials[ran:])
    if in_core and all_ran and not any(outcome.problem for outcome in in_core):
        notes.append("It fails only outside the core tier: it passes with `--tier core`.")
    if note := ranks.offer(evidence):
        notes.append(note)
    return notes
