"""Wrappers: when one is offered, which function it is for, and that it must be finished."""

import contextlib

from normcheck.binder.targets import Standing, Target
from normcheck.binder.wrappers import BLANK
from normcheck.common.entries import Candidate, Error, Findings, WrappableError
from normcheck.common.errors import ReadError, UsageError
from normcheck.common.phrases import listing
from normcheck.config.options import Options
from normcheck.pipeline.job import Job
from normcheck.pipeline.resources import Resources
from normcheck.pipeline.source_check import fullest
from normcheck.pipeline.source_reader import SourceReader
from normcheck.toolkit.context import build_context
from normcheck.toolkit.runner import Language, Source

PASSED_ON = ("dtype", "flags", "python")
"""The options that `wrap` takes, and repeats in the command that checks the wrapper."""
_MOST_LISTED = 8


def require_finished(source: Source) -> None:
    blank = BLANK.encode()
    if blank in source.content:
        lines = enumerate(source.content.splitlines(), 1)
        places = [f"line {number}" for number, line in lines if blank in line]
        raise ReadError(
            f"this wrapper is not finished. Replace {BLANK} on {listing(places, _MOST_LISTED)}."
        )


def can_be_wrapped(job: Job, language: Language) -> bool:
    """Whether a wrapper could import the file, which it cannot a notebook or a built library."""
    return job.location.suffix.lower() not in (*language.packed_suffixes, *dict(language.embedded))


def with_commands(findings: Findings, job: Job, language: Language) -> Findings:
    """Append the `normcheck wrap` command to each error that a wrapper would cure."""

    def offered(entry: Candidate) -> Candidate:
        if not isinstance(entry.error, WrappableError):
            return entry
        kept = {name: getattr(job.options, name) for name in (*PASSED_ON, "folder")}
        options = Options(op=entry.op, function=entry.function, **kept)
        first, newline, quoted = entry.error.message.partition("\n")
        offer = "A function of your own that calls it can be checked."
        if can_be_wrapped(job, language):
            offer = f"This writes a wrapper for it:\n{job.command_line(options, 'wrap')}{newline}"
        return entry._replace(error=Error(entry.error.stage, f"{first} {offer}{newline}{quoted}"))

    return findings._replace(candidates=list(map(offered, findings.candidates)))


def target_to_wrap(job: Job, source: Source, language: Language) -> Target:
    """The function to wrap: by preference the file's port, and one that cannot be called."""
    with (
        contextlib.closing(Resources(1)) as resources,
        build_context(resources.workspace, job.options) as context,
    ):
        targets = SourceReader(resources, language, job, source).targets(context)
    ports = [target for target in targets if target.standing is Standing.REQUIRED] or targets
    ports = [target for target in ports if target.error] or ports
    choices = list(dict.fromkeys(target.function.qualified_name for target in ports))
    if len(choices) > 1:
        raise UsageError(f"it has {listing(choices, _MOST_LISTED)}. Choose one with --function.")
    return fullest(ports)
