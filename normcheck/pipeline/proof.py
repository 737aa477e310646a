"""Evidence that a failing port was called correctly, or that it is meant to do other work."""

from collections.abc import Sequence

from normcheck.execution import probing
from normcheck.execution.judge import Outcome
from normcheck.execution.port_run import PortRun
from normcheck.execution.worker import FATAL
from normcheck.suite.catalogue import faults_of
from normcheck.suite.trials import as_matrices
from normcheck.toolkit.operation import Inputs

_ABOUT_RIGHT = 0.1
"""The largest error that is still "about right", as a fraction of the outputs' deviation."""
_WITNESS_SHAPES = ((3, 5), (3, 8), (2, 64), (4, 256))


def has_evidence(run: PortRun, kind: str) -> bool:
    """Whether the port was evidently built and called correctly.

    The evidence is a race that the harness saw, a catalogued formula that gives every output, or an
    ordinary case that is about right. `kind` is that of the diagnosis.
    """
    is_race = kind == "race" and any(outcome.hazard for outcome in run.outcomes)
    if is_race or is_formula(run, kind) or has_witness(run.outcomes):
        return True
    if run.outcomes[-1].problem in FATAL or not (run.options.select or run.options.skip):
        return False
    cases = [probing.ordinary_case(run.spec, shape) for shape in _WITNESS_SHAPES]
    return has_witness(run.afresh(run.prepare(cases)))


def is_formula(run: PortRun, kind: str) -> bool:
    """Whether a diagnosis of this kind is a formula that gives every output."""
    return any(fault.kind == kind and fault.exact for fault in faults_of(run.spec))


def has_witness(outcomes: Sequence[Outcome]) -> bool:
    """Whether an ordinary case of several rows is about right.

    It must not be square, as mixed-up axes or sizes could then go unnoticed.
    """
    return any(
        is_about_right(outcome) and 1 < outcome.trial.row_count != outcome.trial.width
        for outcome in outcomes
    )


def is_about_right(outcome: Outcome) -> bool:
    trial = outcome.trial
    return (
        outcome.got is not None
        and outcome.error < _ABOUT_RIGHT * trial.expected.std()
        and ("ordinary" in trial.case.tags or trial.case.family == "probe")
        and trial.width > 3
    )


def copies_another_array(run: PortRun, output: str) -> bool:
    """Whether that output is a copy of the main one, or of an input, in every ordinary case."""
    return any("ordinary" in failure.trial.case.tags for failure in run.failures) and all(
        output in failure.outputs
        and any(
            failure.outputs[output].tobytes() == other.tobytes()
            for other in (
                failure.outputs[failure.trial.primary_output],
                *failure.trial.inputs.values(),
            )
        )
        for failure in run.failures
        if "ordinary" in failure.trial.case.tags
    )


def is_lookalike(run: PortRun, fault: str) -> bool:
    """Whether the port computes that fault's formula, as `rms_norm_add` may add after the norm."""
    model = run.spec.operation.model([fault])
    ordinary = (failure for failure in run.failures if "ordinary" in failure.trial.case.tags)
    outcome = next((outcome for outcome in ordinary if outcome.trial.width > 3), run.failures[0])
    trial = outcome.trial
    if not model or outcome.got is None:
        return False
    given = Inputs(as_matrices(trial.inputs), trial.formula_weights, trial.epsilon, {})
    expected = model(given)[trial.primary_output].reshape(trial.x.shape)
    return bool(abs(outcome.got - expected).max() < _ABOUT_RIGHT * expected.std())
