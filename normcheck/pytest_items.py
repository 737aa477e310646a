"""The test items of the pytest plug-in: one for each file or command that the settings list."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from normcheck.batch import run_jobs
from normcheck.checker import Checker, Job
from normcheck.errors import NormcheckError
from normcheck.phrases import printable
from normcheck.report import Report
from normcheck.reports.text import inert, one_line, summary
from normcheck.roster import Roster
from normcheck.settings import read_settings


class SettingsFile(pytest.File):
    """Its items share one Checker, and so the vectors and whatever a runner keeps running."""

    checker: Checker
    start: Path
    """The folder that the jobs' paths are seen from."""

    def collect(self) -> Iterator[pytest.Item]:
        self.start = Path.cwd()
        try:
            jobs = Roster(read_settings(self.path)).listed()
            self.checker = Checker(len(jobs))
            self.config.add_cleanup(self.checker.close)
            jobs = self._with_ports(jobs)
        except (NormcheckError, OSError) as error:
            raise self.CollectError(inert(printable(str(error)))) from None
        seen: Counter[str] = Counter()
        for job in jobs:
            # The same on every machine, as xdist's workers must agree on the names.
            name = os.path.relpath(job.name, self.path.parent) if job.path else job.name
            seen[name] += 1
            label = inert(one_line(name)) + f"[{seen[name]}]" * (seen[name] > 1)
            yield PortItem.from_parent(self, name=label, job=job)

    def _with_ports(self, jobs: list[Job]) -> list[Job]:
        """A folder with no port is one item, which fails."""
        kept = [
            job
            for job in jobs
            if job.name != job.found_in and (not job.optional or self.checker.holds_port(job))
        ]
        fruitful = {(job.found_in, job.options) for job in kept}
        barren = {
            job._replace(name=job.found_in, path=Path(job.found_in)): None
            for job in jobs
            if job.found_in and (job.found_in, job.options) not in fruitful
        }
        return [*kept, *barren]


class PortItem(pytest.Item):
    parent: SettingsFile

    def __init__(self, *, job: Job, **node: Any) -> None:
        super().__init__(**node)
        self.job = job
        self.add_marker("normcheck")

    def runtest(self) -> None:
        job = self.job
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.parent.start)  # An earlier test may have moved.
            try:
                barren = job.name == job.found_in
                (entries,) = run_jobs([job]) if barren else [self.parent.checker.check(job)]
            except NormcheckError as error:
                raise pytest.fail.Exception(inert(printable(str(error))), pytrace=False) from None
        report = Report(tuple(entries))
        self.user_properties += [(entry.op or "error", summary(entry)) for entry in entries]
        if not report.conforms:
            pytest.fail(str(report), pytrace=False)
        self.add_report_section("call", "normcheck", str(report))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
