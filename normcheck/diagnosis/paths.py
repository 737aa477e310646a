"""Finds the sizes at which a port has a fault, such as "the width is 4,096 or more"."""

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from normcheck.diagnosis.evidence import Evidence, clearest
from normcheck.diagnosis.probes import Shape
from normcheck.diagnosis.remainders import ANY_SIZE, Pattern, patterns
from normcheck.diagnosis.sweeps import Axis, Sweep, boundary
from normcheck.execution.judge import Outcome

# A formula can be right by chance at the smallest sizes.
SMALLEST_LIMIT = {"columns": 8, "rows": 3}
# The fraction of a path's sizes that must show the fault. It is below 1, as the tolerance can hide
# a lost value or two in a wide row.
_MOSTLY = 0.85
_FEWEST_FOR_A_PATTERN = 4
_NEIGHBOURS = 17
_FAILING_SIZES = 12
_SPOT_CHECKS = 4
# An error must drop by this factor to count as a gap in a path. Rounding noise can drop a few times
# by chance.
_BEYOND_CHANCE = 30
_NARROW, _WIDE = 8, 2048


class Path(NamedTuple):
    """The sizes that reach a faulty code path: from `first` to `last`, those that fit `pattern`."""

    sweep: Sweep
    pattern: Pattern
    first: int
    last: int | None
    before: int | None
    after: int | None
    """`before` and `after` are the nearest sizes outside the path that also fit its pattern."""
    by_elements: bool = False
    """Whether the count of elements decides the path, whatever the shape."""
    narrow: tuple[int, int] | None = None
    """For a path in the row count that spares narrow rows: a passing and a failing width."""

    def takes(self, shape: Shape) -> bool:
        if self.narrow and shape[1] < self.narrow[1]:
            return False
        size = shape[self.sweep.axis == "columns"]
        if not self.by_elements:
            return self.pattern.holds(size) and self.first <= size <= (self.last or math.inf)
        patterned = math.prod(shape) if self.sweep.axis == "columns" else size
        return self.pattern.holds(patterned) and math.prod(shape) > self._fewest_elements()

    def takes_all(self, outcomes: Iterable[Outcome]) -> bool:
        return all(self.takes(shape_of(outcome)) for outcome in outcomes)

    def _fewest_elements(self) -> int:
        return (self.before or 0) * self.sweep.across

    def phrase(self) -> str:
        """The path's condition, worded to follow "when": "the width is 4,096 or more"."""
        name = "the width" if self.sweep.axis == "columns" else "the count of rows"
        if self.by_elements:
            name = "the count of elements" if self.sweep.axis == "columns" else name
            large = f"there are more than about {self._round_elements():,} elements"
            parts = [large] * bool(self.before) + [f"{name} {self.pattern.phrase}"] * bool(
                self.pattern.phrase
            )
            return " and ".join(parts)
        span = f"is {self.first:,} or more" if self.before else ""
        if self.last:
            span = f"is from {self.first:,} to {self.last:,}"
            span = f"is {self.first:,}" if self.first == self.last else span
        wide = "the rows are wide ({1:,} columns, but not {0:,})".format(*self.narrow or (0, 0))
        parts = [span, self.pattern.phrase, wide if self.narrow else ""]
        return f"{name} {' and '.join(filter(None, parts))}"

    def _round_elements(self) -> int:
        low, high = self._fewest_elements(), self.first * self.sweep.across
        rounds = (
            high // step * step for step in (2 ** high.bit_length() // 2, 10**4, 1000, 100, 1)
        )
        return next(count for count in rounds if count >= low)


def shape_of(outcome: Outcome) -> Shape:
    return outcome.trial.row_count, outcome.trial.width


def paths(evidence: Evidence) -> Iterator[Path]:
    """The candidate paths that contain the shape of every failure."""
    for sweep, start in sweeps(evidence):
        sizes = {shape_of(failure)[sweep.axis == "columns"] for failure in _numeric(evidence)}
        for path in _along(evidence, sweep, start, sizes):
            readings = [path] if path.last else [path, path._replace(by_elements=True)]
            for reading in readings[: 1 if evidence.form.rank == 1 else 2]:
                if reading.takes_all(evidence.failures):
                    yield reading


def with_its_widths(evidence: Evidence, path: Path) -> Path:
    """Add a least width to a path in the row count, if tall inputs fail only when also wide."""
    sweep, step = path.sweep, evidence.options.width_multiple or 1
    if sweep.axis != "rows" or path.by_elements or not sweep.is_ordinary:
        return path
    narrowest = min(shape_of(failure)[1] for failure in evidence.failures)
    least = evidence.probes.width_near(_NARROW)
    across = Sweep(evidence, clearest(evidence.failures), "columns", path.first, is_ordinary=True)
    if sweep.across <= least or across.shows_at(least):
        return path
    top = narrowest if narrowest > least and across.shows_at(narrowest) else sweep.across
    spared, struck = boundary(range(least, top + 1, step), across.shows_at)
    is_sharp = across.shows_at(struck) and across.has_edge(struck, spared)
    return path._replace(narrow=(spared, struck) if is_sharp else (least, top))


def holds_at_another_width(evidence: Evidence, path: Path) -> bool:
    """For a path in the element count: whether as many elements also fail in narrower rows."""
    if not path.by_elements:
        return True
    sweep = path.sweep
    rows, width = sweep.shape(path.first)
    narrower = evidence.probes.width_near(width // 16 + 1)
    narrower = narrower if narrower >= _NARROW else width
    least = rows * width // narrower + 1
    shapes = ((count, narrower) for count in range(least, least + _NEIGHBOURS))
    count = 1 if path.pattern is ANY_SIZE else _SPOT_CHECKS  # Several remainders.
    trials = [sweep.trial(shape) for shape in itertools.islice(filter(path.takes, shapes), count)]
    return all(sweep.severity(outcome) > 1 for outcome in evidence.run(trials))


def _numeric(evidence: Evidence) -> list[Outcome]:
    return [outcome for outcome in evidence.numeric if outcome.problem]


def sweeps(evidence: Evidence) -> Iterator[tuple[Sweep, int]]:
    """The sweeps that reproduce the fault, each with a size at which it shows."""
    if not (failures := _numeric(evidence)):
        return
    witness = clearest(failures)
    rows, width = shape_of(witness)
    for is_ordinary in (True, False):
        # One row is enough only for a gross fault that does not depend on the values.
        is_plain = is_ordinary and width > _WIDE and witness.used > 100
        counts = [1] if evidence.form.rank == 1 or is_plain else [3, 1]
        ways: list[tuple[Axis, int, int]] = [("columns", count, width) for count in counts]
        ways += [("rows", width, rows)] * (evidence.form.rank != 1)
        has_shown = False
        for axis, across, start in ways:
            sweep = Sweep(evidence, witness, axis, across, is_ordinary)
            if not (has_shown and axis == "columns") and sweep.shows_at(start):
                has_shown = True
                yield sweep, start
        if has_shown:
            return


def _along(evidence: Evidence, sweep: Sweep, start: int, failing: set[int]) -> Iterator[Path]:
    step = (evidence.options.width_multiple if sweep.axis == "columns" else 1) or 1
    tried = [shape_of(outcome)[sweep.axis == "columns"] for outcome in evidence.outcomes]
    # If the fault needs special values, other cases that pass say nothing about where it ends.
    widest = max(tried) if sweep.is_ordinary else min(max(tried), max(*failing, 2 * start))
    most = widest if sweep.axis == "columns" else 2 * start + 64
    known = sorted(size for size in failing if size <= max(8 * start, _WIDE))
    known = known[:: math.ceil(len(known) / _FAILING_SIZES) or 1] + known[-1:]
    sweep.look_at(size for size in known if size <= most)
    low = min(size for size, shows in sweep.seen.items() if shows)
    above = [low + step * count for count in range(_NEIGHBOURS if low < _WIDE else 5)]
    # Odd multiples of each power of two reveal a block size: 48 is a multiple of 16, not of 32.
    blocks = [2**power * step for power in range(max(8, low.bit_length()))]
    above += [(low // block + 1 | 1) * block for block in blocks]
    below = [size for block in blocks for size in (block, 3 * block, 3 * block + step)]
    sweep.look_at(
        size for size in (*above, *(size for size in below if size < low)) if size <= most
    )
    showing = {size for size, shows in sweep.seen.items() if shows}
    for pattern in patterns(showing):
        if not _is_borne_out(sweep, pattern, showing):
            continue
        downwards = range(min(showing) // step * step, 0, -step)
        before, first = _edge(sweep, [*filter(pattern.holds, downwards)])
        top = max(showing | {size for size in failing if size <= most and pattern.holds(size)})
        spared = [
            size for size in (*tried, *sweep.seen) if top < size <= most and pattern.holds(size)
        ]
        upwards = range(-(-top // step) * step, max(spared, default=0) + 1, step)
        after, last = _edge(sweep, [*filter(pattern.holds, upwards)])
        if after and not (after in sweep.seen and sweep.has_edge(last, after)):
            after = None
        if before and not sweep.has_edge(first, before):
            continue
        if first < SMALLEST_LIMIT[sweep.axis] and pattern is ANY_SIZE and not after:
            return
        yield Path(sweep, pattern, first, last if after else None, before, after)


def exceptions(evidence: Evidence, path: Path) -> list[int]:
    """Sizes inside the path at which the fault does not show, and which so refute it."""
    sweep, random = path.sweep, evidence.probes.random
    if path.by_elements or not sweep.is_ordinary:
        return []
    step = (evidence.options.width_multiple if sweep.axis == "columns" else 1) or 1
    most = max(sweep.seen)

    def some(sizes: Iterable[int]) -> list[int]:
        fitting = sorted(set(filter(path.pattern.holds, sizes)))
        return random.sample(fitting, min(len(fitting), _SPOT_CHECKS))

    if path.after and any(map(sweep.shows_at, some(range(path.after, most + 1, step)[:_WIDE]))):
        return [path.after]
    near = range(path.first, min(path.last or most, 4 * path.first + 64) + 1, step)
    passing = (shape_of(outcome) for outcome in evidence.outcomes if not outcome.problem)
    passed = [shape[sweep.axis == "columns"] for shape in passing]
    sweep.look_at(some(size for size in passed if size in near))
    sweep.look_at(some(near) if evidence.wrong else ())  # Each crash would cost a new process.
    spared = (size for size, shows in sweep.seen.items() if size in near and not shows)
    for size in sorted(filter(path.pattern.holds, spared))[:2]:
        start = max(other for other, shows in sweep.seen.items() if shows and other < size)
        outside, inside = _edge(sweep, [*filter(path.pattern.holds, range(start, size + 1, step))])
        if outside and sweep.has_edge(inside, outside, _BEYOND_CHANCE):
            return sorted({outside, size})
    return []


def _is_borne_out(sweep: Sweep, pattern: Pattern, showing: set[int]) -> bool:
    """Whether the pattern explains the sizes that clearly lack the fault."""

    def is_spared(size: int) -> bool:
        return sweep.has_edge(min(showing, key=lambda other: abs(other - size)), size)

    gaps = sorted(
        size for size in sweep.seen.keys() - showing if min(showing) < size < max(showing)
    )
    unexplained = list(filter(pattern.holds, gaps))
    if len(showing) < _MOSTLY * (len(showing) + len(unexplained)):
        return False
    if pattern is ANY_SIZE:
        return not any(map(is_spared, unexplained))
    explained = [size for size in gaps if not pattern.holds(size)]
    return len(showing) >= _FEWEST_FOR_A_PATTERN and bool(explained) and is_spared(explained[0])


def _edge(sweep: Sweep, outwards: Sequence[int]) -> tuple[int | None, int]:
    """Walk through `outwards` until the fault stops showing.

    Returns the first size without the fault (None if all have it), and the last size with it.
    """
    inner, reach = 0, 1
    while inner < len(outwards) - 1:
        outer = min(inner + reach, len(outwards) - 1)
        if not sweep.shows_at(outwards[outer]):
            last, first = boundary(outwards[inner : outer + 1], lambda at: not sweep.shows_at(at))
            return first, last
        inner, reach = outer, reach * 8
    return None, outwards[-1] if outwards else 0
