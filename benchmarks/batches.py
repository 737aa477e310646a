"""Many new ports in one run."""

import subprocess
import time
from collections.abc import Iterator

import psutil

from benchmarks.single import PORTS
from benchmarks.timing import NORMCHECK, Lab, Row

_FEW, _MANY = 96, 960


def rows(lab: Lab) -> Iterator[Row]:
    floors = lab.medians(*map(lab.floor, PORTS.values()))
    _batch(lab, 6)  # The harnesses are built once in a cache's life, so not in the timing.
    few, many = _batch(lab, _FEW), _batch(lab, _MANY)
    yield Row(f"{_FEW} new ports", few[0], sum(floors) * _FEW / len(floors), "their floors", 0.4)
    yield Row(f"{_MANY} new ports", many[0], few[0], f"{_FEW}", 10.5)
    yield Row(
        f"{_MANY} new ports, the checker's memory", many[1], few[1], f"{_FEW}", 1.5, unit="MB"
    )


def _batch(lab: Lab, count: int) -> tuple[float, float]:
    """The seconds, and the peak megabytes of the checker's own process."""
    folder, examples = lab.new_name(), list(PORTS.values())
    for number in range(count):
        lab.edited(examples[number % len(examples)], f"{folder}/{number}")
    started, peak = time.perf_counter(), 0
    words = [NORMCHECK, "check", folder]
    with psutil.Popen(words, cwd=lab.folder, env=lab.environment, stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            peak = max(peak, run.memory_info().rss)
            time.sleep(0.02)
    if run.returncode:
        raise SystemExit(f"{words} gave {run.returncode}")
    return time.perf_counter() - started, peak / 2**20
