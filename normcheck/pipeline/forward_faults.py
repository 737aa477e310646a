"""Keeps a backward pass from being blamed for a fault in the forward pass that feeds it."""

from collections.abc import Sequence

import numpy as np

from normcheck.common.errors import DoubtError
from normcheck.common.phrases import counted
from normcheck.config.options import spell_options
from normcheck.diagnosis import explain
from normcheck.diagnosis.evidence import Changes
from normcheck.execution.judge import Outcome
from normcheck.execution.port_run import PortRun
from normcheck.suite.case import VIEWS, Staging
from normcheck.suite.suites import Suite
from normcheck.suite.trials import ad_hoc
from normcheck.toolkit.runner import Caveat

_MOST_TRIED = 12
_PLAIN = "contiguous"
_SHARED_LAYOUTS = (*VIEWS, "unaligned")
"""The layouts that apply to the forward pass's arrays too."""


def apart_from_forward_pass(
    backward: PortRun, indices: Sequence[int], suite: Suite
) -> tuple[PortRun, Changes]:
    """The backward run without the forward pass's failures, and any options added to get it.

    Raises DoubtError if the forward pass may be to blame for all failures. `indices` are those of
    the forward pass's own bindings, and `suite` is that of its op.
    """
    try:
        _set_aside_shared_failures(backward, indices, suite)
        return backward, {}
    except DoubtError:
        if not (needed := _options_for_forward_pass(backward, indices, suite)):
            raise
    port = backward.port._replace(options=backward.options._replace(**needed))
    again = PortRun(port, [backward.form.serial], backward.suite, None)
    again.run()
    spelled = spell_options(needed)
    if not again.failures:
        doubt = DoubtError(f"it passes only with `{spelled}`, which its forward pass needs too.")
        doubt.passes_with = needed
        raise doubt
    _set_aside_shared_failures(again, indices, suite)
    again.caveats += (Caveat(f"checked with `{spelled}`, which its forward pass needs"),)
    return again, needed


def _options_for_forward_pass(backward: PortRun, indices: Sequence[int], suite: Suite) -> Changes:
    """Options, such as an epsilon, with which the forward pass passes on the failing inputs."""
    failures = sorted(backward.failures, key=lambda failure: failure.trial.x.size)
    ids = (failure.trial.case.id.partition("/")[2] for failure in failures[:_MOST_TRIED])
    forward = _forward_run(backward, indices, suite, *ids)
    with np.errstate(all="ignore"):
        needed = explain(forward, ()).passes_with if forward.failures else {}
    return {} if "dtype" in needed else needed  # That would take another build.


def _forward_run(backward: PortRun, indices: Sequence[int], suite: Suite, *cases: str) -> PortRun:
    """A short run of the forward pass alone, on its first family and these cases."""
    select = (suite.cases[0].family, *cases)
    options = backward.options._replace(select=select, skip=(), fuzz=0)
    forward = PortRun(backward.port._replace(options=options), indices, suite, None)
    forward.run()
    return forward


def _set_aside_shared_failures(backward: PortRun, indices: Sequence[int], suite: Suite) -> None:
    """Remove the failures that the forward pass shares. Raises DoubtError if none is left."""
    excused = backward.excused()
    by_layout: dict[str, list[Outcome]] = {}
    for failure in backward.failures:
        if failure.trial.case.id not in excused:
            layout = failure.trial.case.staging.layout
            by_layout.setdefault(layout if layout in _SHARED_LAYOUTS else _PLAIN, []).append(
                failure
            )
    if not by_layout:
        return
    forward = _forward_run(backward, indices, suite)  # This finds its input form.
    shared = [layout for layout in by_layout if _fails_too(forward, by_layout[layout], layout)]
    name = forward.form.binding.function.qualified_name
    if len(shared) == len(by_layout) or _PLAIN in shared:
        raise DoubtError(
            f"it fails, but so does its forward pass {name}, on the same inputs. "
            f"Check that with `--op {suite.spec.op}`, and mend it first."
        )
    if ids := {failure.trial.case.id for layout in shared for failure in by_layout[layout]}:
        backward.trials = [trial for trial in backward.trials if trial.case.id not in ids]
        backward.outcomes = [
            outcome for outcome in backward.outcomes if outcome.trial.case.id not in ids
        ]
        backward.caveats += (Caveat(f"left out {counted(len(ids), 'case')} that {name} fails"),)


def _fails_too(forward: PortRun, failures: Sequence[Outcome], layout: str) -> bool:
    """Whether the forward pass fails on most of these inputs.

    It need not fail on all: the backward pass may magnify an error that is within the forward
    pass's tolerance.
    """
    trials = sorted((failure.trial for failure in failures), key=lambda trial: trial.x.size)
    # A row of one value, or of equal ones, is right under most faults.
    telling = [trial for trial in trials if trial.rows.std(axis=1).all()] or trials
    cases = [
        ad_hoc(trial.case.id, "", {"x": trial.x}, trial.weights, trial.epsilon)
        for trial in telling[:_MOST_TRIED]
    ]
    staged = [case._replace(staging=Staging(layout=layout)) for case in cases]
    outcomes = forward.afresh(forward.prepare(staged))
    return sum(bool(outcome.problem) for outcome in outcomes) > len(outcomes) / 2
