"""Reasons to think that a failing port wanted its input or its weights in another way."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from normcheck.binder.state import possible_copies
from normcheck.common.entries import Candidate
from normcheck.execution import probing
from normcheck.execution.judge import Outcome
from normcheck.execution.port_run import PortRun
from normcheck.pipeline.array_libraries import better_library
from normcheck.pipeline.proof import has_evidence
from normcheck.toolkit.rounding import is_exact

_HALF_TYPE = re.compile(rb"\btorch\.(?:(b)?float16|half)\b")
_SHORT_INTEGER = re.compile(rb"\bUint16Array\b|\.uint16\b")
_WRONG_TYPE = re.compile(r"\b(Type|Attribute|Assertion|Index|Key)Error\b")


class Doubt(NamedTuple):
    """Why a failing port may be right after all.

    `reason` and `cure` are appended to a message, so each starts with a space.
    """

    reason: str
    cure: str = ""
    needs_wrapper: bool = False
    passes_with: Mapping[str, Any] = {}


def doubt_of_the_precision(run: PortRun, entry: Candidate) -> Doubt | None:
    """A doubt if an untyped port rounds every result, as with `Math.fround`: it may mean to."""
    x, narrow = run.form.binding.x, entry.passes_with.get("dtype")
    is_untyped = x.parameter.type.guesses and x.type.generic and x.type.depth is not None
    if not (is_untyped and narrow) or run.options.dtype:
        return None
    precision = run.spec.tolerance.precisions[narrow]
    results = (np.nan_to_num(each.got) for each in run.outcomes if each.got is not None)
    if not all(is_exact(values, precision) for values in results):
        return None
    reason = f" Every result is a {narrow} number, and nothing declares its precision."
    cure = f" If it should keep more digits, add --dtype {run.conditions.precision}."
    return Doubt(reason, cure, passes_with=entry.passes_with)


def doubt_of_the_weights(run: PortRun, entry: Candidate) -> Doubt | None:
    """A doubt if we set a weight after the constructor ran, and the port may read an older copy."""
    binding, variants = run.form.binding, run.spec.variants
    offered = set(entry.passes_with.get("variant", ())) - set(run.options.variant)
    unapplied = {variants[name].omits for name in offered & variants.keys()}
    assignments = binding.instance.assignments if binding.instance else ()
    fields = [each.parameter.name for each in assignments if each.array in unapplied]
    if not fields or run.options.call:
        return None
    assigned = [each.parameter.name for each in assignments]
    if not (copies := possible_copies(binding.function, fields, assigned)):
        return None
    reason = (
        f" It ignores {fields[0]} as set after its constructor, but {copies[0]} may hold a copy."
    )
    return Doubt(reason, needs_wrapper=True)


def doubt_of_the_input(run: PortRun, kind: str) -> Doubt | None:
    """A doubt if the port may want x on another device, at another precision or as another type."""
    binding = run.form.binding
    if run.launches.are_expected and not binding.guesses and all(map(raised, run.outcomes)):
        if all("CompilationError" in failure.message for failure in run.failures):
            want = "another release of Triton"
        else:
            want = "a real GPU"
        cure = " If it takes only half precision, add --dtype float16 or --dtype bfloat16."
        doubt = Doubt(f" So it did on every case, perhaps for want of {want}.", cure)
        if not run.options.dtype and (half := _HALF_TYPE.search(run.port.source)):
            return doubt._replace(passes_with={"dtype": "bfloat16" if half[1] else "float16"})
        return doubt
    if other := better_library(run):
        reason = f" The file imports several array libraries, and a plain row is right if {other}."
        return Doubt(reason, " Annotate it with its type, and check it again.")
    if kind in ("", "shape") and _takes_another_container(run):
        reason = " No list or array that we tried as x gave a finite result."
        return Doubt(reason, " If it takes one, annotate x.", needs_wrapper=True)
    if _may_take_bits(run) and not has_evidence(run, kind):
        reason = " Its source has 16-bit integers, so x may hold the bits of its numbers."
        cure = " If so, declare each array's type, as `@param {Uint16Array} x` does."
        is_declarable = b"Uint16Array" in run.port.source
        return Doubt(reason, cure if is_declarable else "", needs_wrapper=True)
    # At a width of 1, a row is a column too.
    wider = [outcome for outcome in run.outcomes if outcome.trial.width > 1] or run.outcomes
    if binding.x.type.tensor and not run.options.call and all(map(_died, wider)):
        own_type = binding.x.type.text or "its tensor"
        reason = f" So it did on every case, perhaps for want of a field of {own_type}."
        return Doubt(reason, needs_wrapper=True)
    return None


def _takes_another_container(run: PortRun) -> bool:
    """Whether x has no declared type, and the port fails as if it expected a class of its own."""
    is_untyped = run.form.binding.x.parameter.type.guesses and not run.options.call
    if not is_untyped or any(map(probing.is_whole, run.outcomes)):
        return False
    return any(
        failure.got is not None or _WRONG_TYPE.search(failure.message) for failure in run.failures
    )


def _may_take_bits(run: PortRun) -> bool:
    """Whether an untyped x got floats, but the port may want their bits in 16-bit integers."""
    is_open = run.form.binding.x.type.generic and not run.options.call
    return is_open and bool(_SHORT_INTEGER.search(run.port.source))


def _died(outcome: Outcome) -> bool:
    return outcome.got is None and outcome.problem in ("raised", "crash", None)


def raised(outcome: Outcome) -> bool:
    """Whether the port raised, even where that is allowed, as for a NaN or an omitted weight."""
    return outcome.got is None and outcome.problem in ("raised", None)
