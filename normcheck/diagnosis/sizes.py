"""Causes that live at some sizes only: a limit, a remainder, or any fault in a path of its own."""

import math
from collections.abc import Iterable, Sequence

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.evidence import Changes, Evidence
from normcheck.diagnosis.fitting import varied_trials
from normcheck.diagnosis.hypotheses import (
    Explanation,
    Hypotheses,
    Hypothesis,
    established,
    survives,
    survivor,
)
from normcheck.diagnosis.paths import Path, paths, shape_of
from normcheck.diagnosis.probes import Shape
from normcheck.diagnosis.remainders import ANY_SIZE
from normcheck.execution.judge import Outcome
from normcheck.execution.worker import FATAL

_SHARP = 3
_GROSS = 0.03
_LIKE_A_TAIL = ("off-by-one", "wrong-count")
_LIMIT_CURE = "Look for a fixed buffer, a single block or a narrow index."


def in_a_path(within: Iterable[Explanation], evidence: Evidence) -> Hypotheses:
    """Once the path has survived its test, the fault in it is sought as for a whole port."""
    for path in paths(evidence):
        inside, outside = _new_shapes(evidence, path)
        if not (outside and survives(evidence, _edges(path, inside, outside))):
            continue
        taken = [outcome for outcome in evidence.outcomes if path.takes(shape_of(outcome))]
        # Very narrow rows tell little, and large inputs cost much.
        telling = sorted(inside, key=lambda shape: (-min(shape[1], 24), math.prod(shape)))
        narrowed = evidence.of(taken, telling[:2])
        new = evidence.run(varied_trials(narrowed))
        fault = survivor(narrowed.of([*taken, *new]), within)
        diagnosis = _with_fault(path, fault.diagnosis) if fault else _as_such(path, [*taken, *new])
        if fault or path.sweep.is_ordinary or diagnosis.kind != "path":
            yield established(diagnosis, _declaring(path) if not fault else {})
        return


def _new_shapes(evidence: Evidence, path: Path) -> tuple[list[Shape], list[Shape]]:
    """Inside and outside the path: at its edges, at new sizes, and with the other axis changed."""
    sweep, step = path.sweep, evidence.options.width_multiple or 1
    step = step if sweep.axis == "columns" else 1
    edges = [size for size in (path.first, path.last, path.before, path.after) if size]
    top = min(path.last or 2 * path.first + 32, max(sweep.seen))
    span = range(path.first, top + 1, step)
    sizes = evidence.probes.random.sample(span, min(len(span), 64))
    sizes = [
        *[size for size in sizes if path.pattern.holds(size)][:2],
        *[size for size in (*sizes, *span) if not path.pattern.holds(size)][:2],
    ]
    shapes = [sweep.shape(size) for size in (*edges, *sizes)]
    if evidence.form.rank != 1:
        wider = 2 * sweep.across
        # With elements, the edge moves as the other axis doubles. With a size, it stays.
        moved = [path.before or 0, path.first, path.first + step, path.first // 3 // step * step]
        others = [sweep.shape(size, wider) for size in moved if size]
        shapes += [one for one in others if one[1] <= (evidence.options.max_width or math.inf)]
    inside = [shape for shape in shapes if path.takes(shape)]
    return inside, [shape for shape in shapes if shape not in inside]


def _edges(path: Path, inside: Sequence[Shape], outside: Sequence[Shape]) -> Hypothesis:
    def predicts(outcomes: Sequence[Outcome]) -> bool:
        severities = list(map(path.sweep.severity, outcomes))
        spared, struck = max(severities[: len(outside)]), sorted(severities[len(outside) :])
        return spared <= 1 < struck[len(struck) // 4] and struck[len(struck) // 2] > _SHARP * spared

    trials = [path.sweep.trial(shape) for shape in (*outside, *inside)]
    return Hypothesis(Diagnosis("path", path.phrase()), trials, predicts)


def _with_fault(path: Path, fault: Diagnosis) -> Diagnosis:
    kind = "tail" if path.pattern.is_tail and fault.kind in _LIKE_A_TAIL else fault.kind
    seen = f"Other sizes are right. {fault.evidence}".strip()
    return Diagnosis(kind, f"when {path.phrase()}, {fault.message}", seen)


def _as_such(path: Path, outcomes: Sequence[Outcome]) -> Diagnosis:
    if path.pattern.is_tail:
        cure = "Handle what is left after the last full block."
        return Diagnosis("tail", f"it fails when {path.phrase()}. {cure}")
    is_gross = any(one.got is None or one.error > _GROSS for one in outcomes)
    if path.pattern is ANY_SIZE and not path.last and path.sweep.is_ordinary and is_gross:
        where = f"from {path.first:,} {path.sweep.axis} on"
        where = f"when {path.phrase()}" if path.by_elements else where
        return Diagnosis("size-limit", f"it fails {where}. {_LIMIT_CURE}")
    cure = "Look at the code that only those sizes reach."
    return Diagnosis("path", f"it fails when {path.phrase()}. {cure}")


def _declaring(path: Path) -> Changes:
    if path.sweep.axis != "columns" or path.last:
        return {}
    if path.pattern.multiple:
        return {"width_multiple": path.pattern.multiple}
    is_limit = path.pattern is ANY_SIZE and not path.by_elements
    return {"max_width": path.before} if is_limit and path.before else {}


def hang_past_a_size(evidence: Evidence) -> Hypotheses:
    """Each hang costs a timeout, so round sizes are tried in rising order, up to the first."""
    probes, shape = evidence.probes, shape_of(evidence.failures[0])
    passing = [shape_of(outcome) for outcome in evidence.outcomes if not outcome.problem]
    if evidence.failures[0].problem not in FATAL or not passing:
        return
    for axis, unit in ((1, "columns"), (0, "rows")):
        below = max(passed[axis] for passed in passing)
        if below >= shape[axis] or evidence.options.width_multiple:
            continue
        rounds = {2**power + more for power in range(20) for more in (-1, 0, 1)}
        sizes = [below, *sorted(size for size in rounds if below < size < shape[axis]), shape[axis]]
        shapes = [(1, size) if axis else (size, shape[1]) for size in sizes]
        trials = [probes.trial(probes.dense(one)) for one in shapes]
        outcomes = evidence.port_run.afresh(trials, evidence.form)
        if len(outcomes) > 1 and [one.problem in FATAL for one in outcomes[-2:]] == [False, True]:
            below, start = sizes[len(outcomes) - 2 : len(outcomes)]
            between = f", and passes at {below:,}" if start > below + 1 else ""
            cure = "Look for a narrow index. If it is only slow, raise --timeout."
            cure = cure if outcomes[-1].problem == "hang" else _LIMIT_CURE
            message = f"it fails from {start:,} {unit} on{between}. {cure}"
            yield established(Diagnosis("size-limit", message))
        return
