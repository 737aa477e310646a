"""The test items of the pytest plug-in: one for each file or command that the settings list."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from normcheck.common.entries import Findings
from normcheck.common.errors import NormcheckError
from normcheck.config.secrets import masked
from normcheck.config.settings import read_settings
from normcheck.pipeline.batch import run_jobs
from normcheck.pipeline.checker import Checker
from normcheck.pipeline.job import Job
from normcheck.pipeline.selection import Selection
from normcheck.process import posix
from normcheck.reports.report import Report
from normcheck.reports.text import complaint, inert, one_line


class SettingsFile(pytest.File):
    """A settings file. Its items share one Checker, and so its vectors and running tools."""

    start: Path
    """The folder that the jobs' paths are relative to."""

    def collect(self) -> Iterator[pytest.Item]:
        if not posix.AVAILABLE:
            yield NotCheckedItem.from_parent(self, name="ports", reason=posix.UNAVAILABLE_MESSAGE)
            return
        self.start = Path.cwd()
        try:
            listed = Selection(read_settings(self.path)).listed()
            self._checker = Checker(len(listed))
            self.config.add_cleanup(self._checker.close)
            files = [(job, self._checker.without_port(job)) for job in listed if _is_file(job)]
            self._jobs = [job for job, findings in files if findings is None]
        except (NormcheckError, OSError) as error:
            raise self.CollectError(complaint(str(error))) from None
        # A folder with no port is one item, which fails.
        folders = dict.fromkeys(_folder(job) for job in listed if job.found_in)
        fruitful = {_folder(job) for job in self._jobs if job.found_in}
        seen: Counter[str] = Counter()
        for job in (*self._jobs, *(folder for folder in folders if folder not in fruitful)):
            # The same on every machine, as xdist's workers must agree on the names.
            if job.path:
                name = os.path.relpath(job.name, self.path.parent)
            else:
                name = masked(job.name, job.options)
            seen[name] += 1
            label = inert(one_line(name))
            if seen[name] > 1:
                label += f"[{seen[name]}]"
            yield PortItem.from_parent(self, name=label, job=job)
        portless = Report.of(findings for _, findings in files if findings)
        if portless.not_checked:
            yield NotCheckedItem.from_parent(self, name="not checked", reason=str(portless))

    @contextlib.contextmanager
    def unwinding(self) -> Iterator[None]:
        """Close the Checker on SIGTERM, as pytest then runs no clean-up of its own."""
        with posix.unwinding_on_termination():
            try:
                yield
            except SystemExit:
                self._checker.close()
                raise

    def check(self, job: Job) -> Report:
        findings = self._checker.check(job) if _is_file(job) else Findings()
        if findings.candidates or not job.found_in:
            return Report.of([findings])
        # Only a build may show that a file holds no port. That is a failure only if no other file
        # in its folder holds one.
        others = (
            listed for listed in self._jobs if listed.found_in and _folder(listed) == _folder(job)
        )
        is_fruitful = any(self._checker.check(other).candidates for other in others)
        if is_fruitful:
            return Report.of([findings])
        with run_jobs([_folder(job)]) as results:
            return Report.of([findings, *results])


class PortItem(pytest.Item):
    parent: SettingsFile

    def __init__(self, *, job: Job, **node: Any) -> None:
        super().__init__(**node)
        self.job = job
        self.add_marker("normcheck")

    def runtest(self) -> None:
        with pytest.MonkeyPatch.context() as patch, self.parent.unwinding():
            patch.chdir(self.parent.start)  # An earlier test may have changed the working folder.
            try:
                report = self.parent.check(self.job)
            except NormcheckError as error:
                raise pytest.fail.Exception(complaint(str(error)), pytrace=False) from None
        if not report.candidates:
            pytest.skip(str(report) or "it holds no port")
        if not report.conforms:
            pytest.fail(str(report), pytrace=False)
        self.add_report_section("call", "normcheck", str(report))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class NotCheckedItem(pytest.Item):
    """A skipped item, whose reason lists what got no verdict, and why."""

    def __init__(self, *, reason: str, **node: Any) -> None:
        super().__init__(**node)
        self._reason = reason
        self.add_marker("normcheck")

    def runtest(self) -> None:
        pytest.skip(self._reason)


def _is_file(job: Job) -> bool:
    return job.name != job.found_in


def _folder(job: Job) -> Job:
    """The job for the folder in which `job` was found."""
    assert job.found_in
    return job._replace(name=job.found_in, path=Path(job.found_in))
