"""Checks many jobs at once, and gives their results in the order asked."""

import contextlib
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from normcheck.common.entries import Candidate, Error, Findings
from normcheck.common.errors import UsageError
from normcheck.config.options import Options
from normcheck.pipeline.checker import Checker
from normcheck.pipeline.job import Job
from normcheck.pipeline.screening import sieve
from normcheck.process.parallel import parallel_map
from normcheck.process.posix import usable_cores
from normcheck.toolkit import plugins

_PORTS_WORTH_A_LOAD = 50


def jobs_for(paths: Iterable[str], options: Options, start: str | None = None) -> list[Job]:
    """A job for each file that is named, and each in a named folder that mentions an op.

    The paths start at `start`, or else at the options' folder.
    """
    jobs = [Job(options.command, options)] if options.command else []
    for name in paths:
        if not name:
            raise UsageError("a path is empty. Give a file or a folder, or . for this one.")
        folder = Path(start or options.folder, name)
        if not os.path.isdir(folder):
            jobs.append(Job(name, options))
            continue
        from normcheck.pipeline.discovery import source_files

        sources = source_files(folder, sieve(options))
        files = [str(Path(name, path.relative_to(folder))) for path in sources]
        jobs += [Job(file, options, found_in=name, optional=True) for file in files or [name]]
    return jobs


@contextlib.contextmanager
def run_jobs(jobs: Sequence[Job], at_once: int | None = None) -> Iterator[Iterator[Findings]]:
    """The findings of each job, as they come. No process is left when the block ends."""
    with contextlib.closing(Checker(len(jobs))) as checker:

        def check(job: Job) -> Findings:
            return Findings() if job.is_empty_folder else checker.check(job)

        with parallel_map(
            check,
            jobs,
            lambda job: job.name,
            at_once,
            halt_threads=checker.workspace.halt,
            close_fork=checker.close,
            prefers_threads=_should_share_libraries(jobs, at_once),
        ) as results:
            yield _with_errors_for_empty_folders(jobs, results)


def _should_share_libraries(jobs: Sequence[Job], at_once: int | None) -> bool:
    """Threads share one copy of a library such as PyTorch, where each fork would load its own."""
    languages = (plugins.language_of(Path(job.name)) for job in jobs)
    preloading = sum(language.preloads for language in languages if language)
    return len(jobs) / 2 < preloading < _PORTS_WORTH_A_LOAD * (at_once or usable_cores())


def _with_errors_for_empty_folders(
    jobs: Sequence[Job], results: Iterator[Findings]
) -> Iterator[Findings]:
    """If no port was found in a folder, its last job reports that."""
    left = Counter((job.found_in, job.options) for job in jobs)
    fruitful = set()
    for job, findings in zip(jobs, results, strict=True):
        folder = (job.found_in, job.options)
        left[folder] -= 1
        if findings.candidates:
            fruitful.add(folder)
        elif job.found_in is not None and not left[folder] and folder not in fruitful:
            cure = "Name the file, with --function."
            error = Error("bind", f"no file in this folder has a norm function to check. {cure}")
            findings = findings._replace(candidates=[Candidate(job.found_in, "error", error=error)])
        yield findings
