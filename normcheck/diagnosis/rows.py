"""Causes that make one row's result depend on the other rows."""

import functools
from collections.abc import Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.evidence import Evidence, clearest
from normcheck.diagnosis.hypotheses import Explanation, Hypotheses, Hypothesis, contrast
from normcheck.execution.judge import Outcome, shares

_ROWS_AFTER = Diagnosis(
    "wrong-axis",
    "a row's statistics take in other rows. Take them for each row, along the last axis.",
    "A row is right alone, and its result changes with the rows after it.",
)
_ROWS_BEFORE = Diagnosis(
    "state",
    "a row's result depends on the rows before it."
    " Look for a sum that is not reset, a wrong offset, or a result that is used again.",
    "A row is right alone, and wrong after other rows.",
)
_OTHER_ROWS = Diagnosis(
    "state",
    "a row's result depends on the values of other rows."
    " Look for a scale, a sum or a choice of path that the rows share.",
    "A row that fails is right among copies of itself.",
)
_TRIED_ROWS = 3
_SHARP = 3


def in_any_batch(explanation: Explanation, evidence: Evidence) -> Hypotheses:
    """The hypotheses of `explanation`, unless a failing row passes among copies of itself.

    `explanation` gives causes that act within one row. A row that fails in one batch and passes in
    another refutes those, however well they fit.
    """
    for hypothesis in explanation(evidence):
        if evidence.form.rank != 1 and evidence.wrong and _is_right_among_copies(evidence):
            return
        yield hypothesis


def _is_right_among_copies(evidence: Evidence) -> bool:
    witness = clearest(evidence.wrong)
    assert witness.got is not None
    trial = witness.trial
    row = int(shares(trial, witness.got).argmax()) // trial.width
    (copies,) = evidence.run([evidence.probes.like(trial, trial.rows[[row] * _TRIED_ROWS])])
    return not copies.problem and _SHARP * copies.used < witness.used


def between_rows(evidence: Evidence) -> Hypotheses:
    if evidence.form.rank == 1 or any(
        failure.trial.row_count == 1 for failure in evidence.failures
    ):
        return
    matrices = [
        failure
        for failure in evidence.wrong
        if failure.trial.x.ndim == 2 and failure.error < np.inf
    ]
    for witness in sorted(
        matrices, key=lambda outcome: (outcome.trial.width < 4, outcome.trial.x.size)
    )[:1]:
        assert witness.got is not None
        probes, trial = evidence.probes, witness.trial
        row = int(np.argmax((shares(trial, witness.got) > 1).any(axis=1)))
        x = -trial.x if row else probes.dense((max(3, trial.row_count), trial.width))
        # Only the rows before it change; or, if it is the first, those after it.
        others = np.arange(len(x)) < row if row else np.arange(len(x)) > 0
        changed = np.where(others[:, None], 3 * probes.dense((len(x), trial.width)), x)
        trials = [probes.like(trial, rows) for rows in (x, changed, x[row : row + 1], x)]
        predicts = functools.partial(_follows_others, row)
        yield Hypothesis(_ROWS_BEFORE if row else _ROWS_AFTER, trials, predicts)
        failing = np.flatnonzero((shares(trial, witness.got) > 1).any(axis=1))[:_TRIED_ROWS]
        copies = [probes.like(trial, trial.x[[at] * trial.row_count]) for at in failing]
        if copies:
            yield contrast(_OTHER_ROWS, [probes.like(trial, trial.x)] * 2, copies)


def _follows_others(row: int, outcomes: Sequence[Outcome]) -> bool:
    first, changed, alone, again = outcomes
    if first.got is None or changed.got is None or alone.problem or not again.problem:
        return False
    apart = np.abs(first.got - changed.got) > first.trial.allowed
    return bool(first.problem and apart[row].any())
