"""Decides whether failing cases prove the port wrong, or may come from a guess of normcheck's.

After a guess, FAIL needs evidence that the guess was right: an ordinary case that comes out about
right, a catalogued formula that gives every output, or a race that the harness saw.
"""

from typing import Any

from normcheck.binder import names
from normcheck.binder.calls import spell
from normcheck.binder.state import changed_by_main
from normcheck.binder.targets import Standing
from normcheck.common.entries import Candidate
from normcheck.common.errors import DoubtError, NotThePort
from normcheck.execution.answers import CLOSE_WRITES
from normcheck.execution.judge import Outcome
from normcheck.execution.port_run import PortRun
from normcheck.execution.refusals import refusal_advice
from normcheck.pipeline.input_doubts import (
    Doubt,
    doubt_of_the_input,
    doubt_of_the_precision,
    doubt_of_the_weights,
    raised,
)
from normcheck.pipeline.job import Job
from normcheck.pipeline.proof import (
    copies_another_array,
    has_evidence,
    has_witness,
    is_about_right,
    is_formula,
    is_lookalike,
)
from normcheck.suite.case import SECOND_CALL, THROUGH_SUM
from normcheck.suite.catalogue import faults_of
from normcheck.toolkit.binding import Role

_LIKE_A_WRONG_CALL = ("affine", "wrong-axis")
"""The kinds of fault that a right port shows when its arguments or its result are mixed up."""
_LIKE_A_PRECONDITION = ("tail", "size-limit", "state")


def require_proof(run: PortRun, entry: Candidate, standing: Standing, job: Job) -> None:
    """Raise an error in place of the FAIL in `entry`, unless the port must be at fault."""
    kind = entry.diagnosis.kind if entry.diagnosis else ""
    # A port with a fixed width may have run no ordinary case, but it passed at its own width.
    has_passed = "width_multiple" in entry.passes_with
    doubt = _doubt_of_any_result(run)
    if not doubt:
        _require_more_than_close_writes(run)
        if standing is not Standing.REQUIRED:
            _require_that_it_is_the_op(run, kind, standing)
    doubt = (
        doubt
        or doubt_of_the_precision(run, entry)
        or doubt_of_the_weights(run, entry)
        or doubt_of_the_input(run, kind)
        or _doubt_of_the_call(run, kind, has_passed, job)
        or _doubt_of_the_build(run, kind, has_passed)
    )
    if doubt:
        assert entry.smallest is not None
        seen, newline, prints = entry.smallest.message.partition("\n")
        first = f"on {entry.smallest.case}, it {seen.rstrip('.')}.{doubt.reason}{doubt.cure}"
        error = DoubtError(f"{first}{newline}{prints}", doubt.needs_wrapper)
        error.passes_with = doubt.passes_with or ({"rank": 1} if _may_hold_one_token(run) else {})
        raise error


def _doubt_of_any_result(run: PortRun) -> Doubt | None:
    """A doubt if the port gave no numbers at all.

    Confinement may have stopped it, or we may have miscalled a fused add or a backward pass.
    """
    if any(run.refusals.values()) and all(failure.got is None for failure in run.failures):
        return Doubt(refusal_advice([text for text, in_call in run.refusals.items() if in_call]))
    if run.spec.is_derived and not any(map(_has_numbers, run.outcomes)):
        reason = " No call gave a result, which may be due to how it was called:"
        call = spell(run.form.binding)
        return Doubt(f"{reason} {call}.", " --call changes that.", needs_wrapper=True)
    return None


def _require_more_than_close_writes(run: PortRun) -> None:
    """Raise DoubtError if the only fault is that warps store nearly equal values in one place."""
    hazards = [failure.hazard for failure in run.failures]
    if hazards[0] and all(hazard and hazard.kind == CLOSE_WRITES for hazard in hazards):
        raise DoubtError(
            f"{hazards[0].message} A GPU may keep either, which may be harmless."
            " Let one thread write it, and check it again."
        )


def _doubt_of_the_call(run: PortRun, kind: str, has_passed: bool, job: Job) -> Doubt | None:
    binding = run.form.binding
    confirmation = f" If that is right, `{_command(job, call=spell(binding))}` judges it so."
    # A variable that main sets could select any formula, so no output can rule it out as the cause.
    if not run.options.call and (settings := changed_by_main(binding.function)):
        reason = f" That may be because main is not run: {'; '.join(settings)}."
        return Doubt(reason, confirmation, needs_wrapper=True)
    fixed = [each.parameter.name for each in binding.arguments if each.role is Role.CONSTANT]
    if fixed and not run.options.call and all(map(raised, run.outcomes)):
        reason = f" So it did on every case, perhaps for the value that {fixed[0]} was given."
        return Doubt(reason, confirmation)
    guesses = [*binding.guesses, *(caveat.text for caveat in run.form_caveats if caveat.is_guess)]
    if not guesses:
        return None
    if not _mimics_a_wrong_call(run, kind) and (has_passed or has_evidence(run, kind)):
        return None
    reason = f" That may be due to how it was called: {'; '.join(guesses)}."
    if binding.function.gpu and binding.guesses and not binding.axes_guess:
        command = _command(job, op=run.spec.op, function=None, call=spell(binding))
        return Doubt(reason, f" If that is right, this judges it so:\n{command}")
    cure = confirmation if binding.guesses else ""
    if binding.axes_guess and _may_hold_one_token(run):
        one, many = _command(job, rank=1), _command(job, call=spell(binding))
        cure = f" If x holds only one token, run `{one}`. If it may hold many, run `{many}`."
        return Doubt(reason, cure)
    # A port with a token in each column applies its weights by row, which no catalogued formula
    # does. So a formula that fits shows that the tokens are rows.
    if binding.axes_guess and not (binding.find(Role.WEIGHT) and is_formula(run, kind)):
        cure = " If each column is one token, a wrapper must transpose x and the result."
    return Doubt(reason, cure, needs_wrapper=True)


def _doubt_of_the_build(run: PortRun, kind: str, has_passed: bool) -> Doubt | None:
    if mimicking := [caveat.text for caveat in run.caveats if kind in caveat.mimics]:
        return Doubt(f" That may be due to a guess: {mimicking[0]}.")
    guesses = [caveat.text for caveat in run.caveats if caveat.is_guess]
    if not guesses or has_passed or has_evidence(run, kind):
        return None
    cure = refusal_advice(run.refusals) or " Supply what is missing, and check it again."
    return Doubt(f" That may be due to how it was built or loaded: {'; '.join(guesses)}.", cure)


def _may_hold_one_token(run: PortRun) -> bool:
    """Whether x is a tensor or a matrix of the port's own, and a single row comes out right."""
    binding = run.form.binding
    single = (outcome for outcome in run.outcomes if outcome.trial.row_count == 1)
    is_own = bool(binding.x.type.tensor or binding.axes_guess)
    return is_own and run.options.rank != 1 and any(map(is_about_right, single))


def _command(job: Job, **changes: Any) -> str:
    return job.command_line(job.options._replace(**changes))


def _has_numbers(outcome: Outcome) -> bool:
    """Whether the output is more than the zeros of a gradient buffer, or an untouched input."""
    if outcome.got is None or outcome.trial.case.staging.layout in (SECOND_CALL, THROUGH_SUM):
        return False
    first = next(iter(outcome.trial.inputs.values()))
    is_untouched = outcome.in_place and outcome.got.tobytes() == first.tobytes()
    return bool(outcome.got.any()) and not (is_untouched and len(outcome.outputs) == 1)


def _require_that_it_is_the_op(run: PortRun, kind: str, standing: Standing) -> None:
    """Raise NotThePort if a helper or a variant, such as `rms_norm_tanh`, may do other work."""
    for fault in faults_of(run.spec) if standing is Standing.DOUBTFUL else ():
        if fault.name in run.spec.calling.lookalikes and is_lookalike(run, fault.name):
            raise NotThePort(f"{fault.cause}, which its name may well mean")
    if all(map(raised, run.outcomes)):
        raise NotThePort(f"on every case, it {run.failures[0].message}")
    if standing is Standing.HELPER and (
        not is_formula(run, kind) or kind in (*_LIKE_A_PRECONDITION, *_LIKE_A_WRONG_CALL)
    ):
        raise NotThePort("a helper of the port, which does not conform by itself")
    # A faulty loop around the port still gets a single row right.
    is_ever_right = any(
        not outcome.problem and "ordinary" in outcome.trial.case.tags and outcome.trial.width > 3
        for outcome in run.outcomes
    )
    if standing is Standing.DOUBTFUL and not (is_ever_right or has_evidence(run, kind)):
        raise NotThePort(f"it computes something other than {run.spec.op}")


def _mimics_a_wrong_call(run: PortRun, kind: str) -> bool:
    """Whether a right port would fail in this way if we had mixed up its arguments or results."""
    binding = run.form.binding
    if run.spec.is_derived and binding.guesses:
        # With several arrays of one shape, a wrong guess can look like any fault.
        wrong = {name for failure in run.failures for name in failure.wrong_outputs}
        is_about_order = len(binding.guesses) == 1 and bool(binding.output.guessed)
        if (
            is_about_order
            and wrong == set(binding.output.guessed) <= run.spec.calling.written_into.keys()
        ):
            return not copies_another_array(run, min(wrong))  # No port means to return that.
        return not (is_about_order and wrong.difference(binding.output.guessed))
    epsilon = binding.find(Role.EPSILON)
    is_unnamed = epsilon is not None and not names.is_epsilon(epsilon.parameter.name)
    is_mixed_up = kind in _LIKE_A_WRONG_CALL and not has_witness(run.outcomes)
    return is_mixed_up or (is_unnamed and kind == "epsilon-value")
