"""The Python interface."""

import contextlib
import os
from collections.abc import Callable, Iterable
from typing import Any

from normcheck.common.errors import NormcheckError, UsageError
from normcheck.config.options import Options, amended
from normcheck.config.secrets import masked_message
from normcheck.pipeline.batch import jobs_for, run_jobs
from normcheck.pipeline.checker import Checker
from normcheck.process import posix
from normcheck.reports.report import Report

PathLike = str | os.PathLike[str]
Subject = PathLike | Iterable[PathLike] | Callable[..., Any]


def check(port: Subject = (), *, jobs: int | None = None, **options: Any) -> Report:
    """Check a file, a folder, several of them, or a callable.

    The options are those of `normcheck check`, with _ for -. A port that fails, or cannot be
    judged, is an entry in the report; a wrong option raises NormcheckError. A callable runs in
    this process, unprotected from crashes and hangs.
    """
    try:
        return _check(port, jobs, amended(Options(), options))
    except NormcheckError as error:
        error.args = (masked_message(str(error)),)
        raise


def _check(port: Subject, jobs: int | None, chosen: Options) -> Report:
    if callable(port):
        with contextlib.closing(Checker()) as checker:
            return Report.of([checker.check_callable(port, chosen)])
    paths = [port] if isinstance(port, str | os.PathLike) else port
    work = jobs_for((os.fspath(path) for path in paths), chosen)
    if not work:
        raise UsageError("there is nothing to check. Give a path, a callable or a command.")
    posix.require()
    with posix.unwinding_on_termination(), run_jobs(work, jobs) as results:
        return Report.of(results)


def assert_conforms(port: Subject = (), **options: Any) -> Report:
    """As `check`, but raises AssertionError, with the report as its message, unless all pass."""
    __tracebackhide__ = True
    report = check(port, **options)
    if not report.conforms:
        raise AssertionError(f"the port does not conform\n{report}")
    return report
