"""A shortcut that only some rows take: each row is either right, or what the shortcut gives."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.envelopes import weighted
from normcheck.diagnosis.evidence import Evidence, clearest
from normcheck.diagnosis.formulas import exact_faults
from normcheck.diagnosis.hypotheses import Hypotheses, Hypothesis
from normcheck.execution.judge import Outcome, shares
from normcheck.suite.trials import Trial
from normcheck.toolkit.operation import Array

# Limits on the root of a row that a shortcut may turn to zeros. Above the second, zeros mean an
# overflow.
_TINY_ROOT, _ORDINARY_ROOT = 0.05, 100
_ALIKE_SHARE = 0.25

Shortcut = Callable[[Trial, Array], Array | None]
"""What a shortcut would give, from a trial and the rows that the port gave."""


def on_some_rows(evidence: Evidence) -> Hypotheses:
    return _tested(evidence, _shortcuts(evidence))


def like_the_row_before(evidence: Evidence) -> Hypotheses:
    def as_given(trial: Trial, got: Array) -> Array:
        near = np.isclose(trial.rows[1:], trial.rows[:-1], rtol=0.05)
        copies = np.where(near.mean(axis=1, keepdims=True) > _ALIKE_SHARE, got[:-1], 1e300)
        return np.concatenate([trial.expected.reshape(got.shape)[:1], copies])

    def computed_again(trial: Trial, got: Array) -> Array:
        return as_given(trial, trial.expected.reshape(got.shape))

    message = "a row that is like the one before gets its result. Compute each row."
    ways = (as_given, computed_again) if evidence.form.rank != 1 else ()
    return _tested(evidence, (("state", message, way) for way in ways))


def _tested(evidence: Evidence, shortcuts: Iterable[tuple[str, str, Shortcut]]) -> Hypotheses:
    """The hypothesis of each (kind, message, shortcut) that explains all the wrong rows."""
    probes = evidence.probes
    if not evidence.wrong or any(failure.got is None for failure in evidence.failures):
        return
    witness = clearest(evidence.wrong).trial
    for kind, message, shortcut in shortcuts:
        explains = functools.partial(_explains, shortcut)
        if explains(evidence.wrong):
            seen = "Each wrong row is just what that gives, and ordinary rows are right."
            ordinary = probes.trial(probes.heavy_tailed((min(witness.row_count, 3), witness.width)))
            yield Hypothesis(
                Diagnosis(kind, message, seen),
                [probes.mirrored(witness), ordinary],
                lambda new: bool(new[0].problem and not new[1].problem and explains(new[:1])),  # noqa: B023
            )


def _explains(shortcut: Shortcut, failures: Sequence[Outcome]) -> bool:
    for failure in failures:
        if failure.got is None:
            return False
        trial = failure.trial
        got, wrong = failure.got.reshape(-1, trial.width), (shares(trial, failure.got) > 1).any(1)
        if (predicted := shortcut(trial, got)) is None:
            return False
        near = np.abs(got - predicted) <= trial.allowed_by_row + np.abs(predicted) * 1e-6
        alike = near | (~np.isfinite(predicted) & ~np.isfinite(got))
        if not (wrong.any() and alike[wrong].all()):
            return False
    return True


def _shortcuts(evidence: Evidence) -> Iterator[tuple[str, str, Shortcut]]:
    def as_constant(largest_root: float, trial: Trial, _: Array) -> Array:
        measures = evidence.measures(trial)
        is_small = (measures.root < largest_root) | (measures.conditioning > 100)
        return np.where(is_small, weighted(trial.formula_weights, 0 * trial.rows), 1e300)

    spread, cure = evidence.spec.operation.statistic, "Drop the special case."
    for largest_root, cause in (
        (_TINY_ROOT, f"a very small {spread} is taken for zero"),
        (_ORDINARY_ROOT, "some rows are taken for padding, and normalised to zeros"),
    ):
        yield "shortcut", f"{cause}. {cure}", functools.partial(as_constant, largest_root)
    yield (
        "shortcut",
        f"a row that looks normalised is passed through, without epsilon. {cure}",
        lambda trial, _: weighted(trial.formula_weights, trial.rows),
    )
    for fault in exact_faults(evidence):
        if fault.common and not fault.across_rows and not fault.kind.startswith("epsilon"):
            cause = fault.cause.partition(", ")[0]
            yield (
                "shortcut",
                f"for some values only, {cause}. {cure}",
                lambda trial, _: evidence.predict(fault.model, trial, trial.epsilon),  # noqa: B023
            )
