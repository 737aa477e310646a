"""Causes that show only at some sizes: a limit, a remainder, or a fault in one code path."""

import itertools
import math
from collections.abc import Iterable, Sequence

import numpy as np

from normcheck.common.entries import Diagnosis
from normcheck.diagnosis.columns import miscounted
from normcheck.diagnosis.evidence import Evidence
from normcheck.diagnosis.fitting import varied_trials
from normcheck.diagnosis.hypotheses import (
    Explanation,
    Hypotheses,
    Hypothesis,
    established,
    survives,
    survivor,
)
from normcheck.diagnosis.odd_sizes import listed
from normcheck.diagnosis.paths import (
    Path,
    exceptions,
    holds_at_another_width,
    paths,
    shape_of,
    with_its_widths,
)
from normcheck.diagnosis.probes import Shape
from normcheck.diagnosis.remainders import ANY_SIZE
from normcheck.execution.judge import Outcome, errors, shares
from normcheck.execution.worker import FATAL

_SHARP = 3
_MOST_PATHS, _TALL = 6, 128
_FEW_ROWS, _GROWTH = 9, 10
_GROSS = 0.03
_BROKEN = 100
_LIKE_A_TAIL = ("off-by-one", "wrong-count")
_LIMIT_CURE = "Look for a fixed buffer, a narrow index, or code that suits only the first block."
_BLOCK_CURE = "Look at the code that only those sizes reach, and for a narrow index."
_BLOCK = 16


def in_a_path(within: Iterable[Explanation], evidence: Evidence) -> Hypotheses:
    """Find the sizes that fail, then try the explanations `within` on those sizes alone."""
    patchy: list[Diagnosis] = []
    for path in itertools.islice(paths(evidence), _MOST_PATHS):
        inside, outside = _new_shapes(evidence, path)
        if not outside:
            continue
        holds = survives(evidence, _edges(path, inside, outside))
        if spared := _gaps(evidence, path, inside, outside, holds):
            sizes = (
                shape_of(failure)[path.sweep.axis == "columns"] for failure in evidence.failures
            )
            patchy.append(listed(evidence, path.sweep, sorted({path.first, *sizes}), spared))
        if spared or not (holds and holds_at_another_width(evidence, path)):
            continue
        path = with_its_widths(evidence, path)
        if not path.takes_all(evidence.failures):
            continue  # Narrower rows fail in taller batches, so the count of rows is not the cause.
        taken = [outcome for outcome in evidence.outcomes if path.takes(shape_of(outcome))]
        # Very narrow rows tell little, and large inputs cost much.
        telling = sorted(inside, key=lambda shape: (-min(shape[1], 24), math.prod(shape)))
        narrowed = evidence.of(taken, telling[:2])
        is_local = _depends_on_the_row(evidence, path)
        new = [] if is_local else evidence.run(varied_trials(narrowed))
        fault = None if is_local else survivor(narrowed.of([*taken, *new]), within)
        if fault:
            yield established(_with_fault(path, fault.diagnosis))
        else:
            yield from _as_such(evidence, path, [*taken, *new])
        return
    yield from map(established, patchy)


def _gaps(
    evidence: Evidence, path: Path, inside: Sequence[Shape], outside: Sequence[Shape], holds: bool
) -> list[int]:
    """Sizes inside the path that pass. Empty unless the path's lower edge is confirmed."""
    # Where the path did not hold, the new sizes may have fallen into a gap.
    at_start = [shape for shape in inside if path.first in shape]
    starts = holds or (at_start and survives(evidence, _edges(path, at_start, outside)))
    return exceptions(evidence, path) if starts else []


def _depends_on_the_row(evidence: Evidence, path: Path) -> bool:
    """Whether most rows of a tall, ordinary batch are right, or the first far better than the last.

    Either rules out a wrong formula.
    """
    sweep = path.sweep
    if sweep.axis != "rows" or not sweep.is_ordinary or path.first < _TALL:
        return False
    (outcome,) = evidence.run([sweep.trial(sweep.shape(path.first))])
    if outcome.got is None:
        return False
    used = shares(outcome.trial, outcome.got).max(axis=1)
    first, last = np.median(used[:_FEW_ROWS]), np.median(used[-_FEW_ROWS:])
    return bool((used > 1).mean() < 0.1 or _GROWTH * first < last)


def _where(path: Path, outcomes: Sequence[Outcome]) -> str:
    """A sentence if only the far end of the input is wrong, else ""."""
    axis, wrong = path.sweep.axis, [outcome for outcome in outcomes if outcome.problem]
    if not wrong or any(failure.problem != "wrong" or failure.got is None for failure in wrong):
        return ""
    used = (shares(failure.trial, np.asarray(failure.got)) for failure in wrong)
    first = min(int((fractions > 1).any(axis=int(axis == "rows")).argmax()) for fractions in used)
    return f"The first {first:,} {axis} are always right." if first > path.first // 2 else ""


def _new_shapes(evidence: Evidence, path: Path) -> tuple[list[Shape], list[Shape]]:
    """New shapes inside and outside the path: at its edges, within, and with `across` doubled."""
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
    # A port that splits a row in halves also meets the failing length in a row twice as long.
    sizes += [2 * path.first] * (path.pattern.is_tail and 2 * path.first <= max(sweep.seen))
    shapes = [sweep.shape(size) for size in (*edges, *sizes)]
    if evidence.form.rank != 1:
        wider = 2 * sweep.across
        # Doubling the other axis moves a limit on elements, but not a limit on width or rows.
        moved = [path.before or 0, path.first, path.first + step, path.first // 3 // step * step]
        others = [sweep.shape(size, wider) for size in moved if size]
        shapes += [
            other for other in others if other[1] <= (evidence.options.max_width or math.inf)
        ]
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


def _as_such(evidence: Evidence, path: Path, outcomes: Sequence[Outcome]) -> Hypotheses:
    """Hypotheses that say only where the port fails (`tail`, `size-limit`, `path`), and not why."""
    sweep, when = path.sweep, f"when {path.phrase()}"
    declarable = sweep.axis == "columns" and not path.last
    if path.pattern.is_tail:
        message = f"it fails {when}. Handle what is left after the last full block."
        multiple = path.pattern.multiple if declarable else None
        yield established(
            Diagnosis("tail", message), {"width_multiple": multiple} if multiple else {}
        )
    if not sweep.is_ordinary:
        return
    is_gross = any(outcome.got is None or outcome.error > _GROSS for outcome in outcomes)
    if path.pattern is ANY_SIZE and path.before and not path.last and is_gross:
        where = when if path.by_elements or path.narrow else f"from {path.first:,} {sweep.axis} on"
        x = evidence.probes.dense(sweep.shape(path.first))
        if sweep.axis == "columns":  # What lies past the limit adds nothing to any sum.
            x -= x[:, : path.before].mean(axis=1, keepdims=True)
            x[:, path.before :] = 0
        # A buffer of 4,096 would first fail at 4,097. Failing from 4,096 suggests a branch instead.
        is_block = path.first % _BLOCK == 0 and path.before == path.first - 1
        cure = _BLOCK_CURE if is_block else _LIMIT_CURE
        yield Hypothesis(
            Diagnosis("size-limit", f"it fails {where}. {cure}", _where(path, outcomes)),
            [evidence.probes.trial(x)],
            lambda new: _loses_only_the_excess(path, new[0]),
            {"max_width": path.before} if declarable and not path.by_elements else {},
        )
    column = miscounted(evidence, sweep.shape(path.first)) if sweep.axis == "columns" else ""
    cure = "Look at the code that only those sizes reach."
    # Triton makes a constant of an argument that is 1, so some kernels do not compile for it.
    options = {"width_multiple": 2} if sweep.axis == "columns" and path.last == 1 else {}
    diagnosis = Diagnosis("path", f"it fails {when}.{column} {cure}", _where(path, outcomes))
    yield established(diagnosis, options)


def _loses_only_the_excess(path: Path, outcome: Outcome) -> bool:
    """Whether only what is past the limit is wrong, or all is ruined, as with a fixed buffer.

    Separate code for large sizes would instead be a little wrong everywhere.
    """
    if outcome.got is None or outcome.error > _BROKEN or not outcome.got.any():
        return True
    trial, excess = outcome.trial, path.first - (path.before or 0)
    slack = trial.allowed + 4 * excess / trial.width * (np.abs(trial.expected) + 1)
    if path.sweep.axis == "rows":
        return bool((shares(trial, outcome.got) > 1).any(axis=1).sum() <= 2 * excess)
    return bool((errors(trial, outcome.got) > slack).any(axis=0).sum() <= 2 * excess)


def hang_past_a_size(evidence: Evidence) -> Hypotheses:
    """Find the size at which a port hangs. Sizes are tried upwards, as each hang is slow."""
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
        trials = [probes.trial(probes.dense(tried)) for tried in shapes]
        outcomes = evidence.port_run.afresh(trials, evidence.form)
        # A run ends at its first hang, so the size before that one got an answer.
        if len(outcomes) > 1 and outcomes[-1].problem in FATAL:
            below, start = sizes[len(outcomes) - 2 : len(outcomes)]
            between = f", and passes at {below:,}" if start > below + 1 else ""
            cure = "Look for a narrow index. If it is only slow, raise --timeout."
            cure = cure if outcomes[-1].problem == "hang" else _LIMIT_CURE
            message = f"it fails from {start:,} {unit} on{between}. {cure}"
            yield established(Diagnosis("size-limit", message))
        return
