"""Many new ports in one run."""

import contextlib
import subprocess
from collections.abc import Iterator

import psutil

from benchmarks.single import PORTS
from benchmarks.timing import NORMCHECK, Lab, Row, seconds

_FEW, _MANY = 96, 960
_SAMPLING_SECONDS = 0.25


def rows(lab: Lab) -> Iterator[Row]:
    peaks: dict[int, float] = {}

    def batch(count: int) -> None:
        peaks[count] = _check(lab, count)

    # The warm-up builds the harnesses, which happens once in a cache's life.
    *floors, few = lab.medians(*map(lab.floor, PORTS.values()), lambda: batch(_FEW), warm_ups=1)
    many = seconds(lambda: batch(_MANY))
    yield Row(f"{_FEW} new ports", few, sum(floors) * _FEW / len(floors), "their floors", 0.4)
    yield Row(f"{_MANY} new ports", many, few, f"{_FEW}", 10.5)
    memory = f"{_MANY} new ports, the checker's memory"
    yield Row(memory, peaks[_MANY], peaks[_FEW], f"{_FEW}", 1.5, unit="MB")


def _check(lab: Lab, count: int) -> float:
    """Check so many new ports. Returns the peak megabytes of the checker, its forks included."""
    folder, examples = lab.new_name(), list(PORTS.values())
    for number in range(count):
        lab.edited(examples[number % len(examples)], f"{folder}/{number}")
    peak, words = 0, [NORMCHECK, "check", folder]
    with psutil.Popen(words, cwd=lab.folder, env=lab.environment, stdout=subprocess.DEVNULL) as run:
        while run.returncode is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (run, *run.children())))
                run.wait(_SAMPLING_SECONDS)
    if run.returncode:
        raise SystemExit(f"{words} gave {run.returncode}")
    return peak / 2**20
