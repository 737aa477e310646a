"""Sorts the files of a folder before any is parsed: unrelated, beyond us, or to be checked."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path

from normcheck.binder.mentions import MentionTest, mention_test
from normcheck.binder.op_names import likely_definition
from normcheck.common.entries import Findings, NotChecked
from normcheck.common.errors import ReadError
from normcheck.config.options import Options
from normcheck.pipeline.job import Job
from normcheck.suite.specs import Spec, load_specs
from normcheck.toolkit import plugins
from normcheck.toolkit.runner import Source

_CHUNK_BYTES = 2**16  # The allocator would ask the kernel for each larger buffer.
_OVERLAP_BYTES = 256
_DEFINITION_BYTES = 2**23


def sieve(options: Options) -> Callable[[str], bool]:
    """A quick test of whether a path is worth a job. It runs for every source file of a tree."""
    if options.function or options.call:
        return bool
    specs = load_specs(Path(options.folder, options.spec) if options.spec else None)
    mentions_an_op = mention_test(*specs.values())

    def is_related(path: str) -> bool:
        try:
            return _is_named(path, mentions_an_op) or _holds(path, mentions_an_op)
        except OSError:
            return True  # Its job says what is wrong.

    return is_related


def screen(job: Job, specs: Mapping[str, Spec]) -> Source | Findings:
    """The source, if the file is to be checked. Otherwise the findings, which may be empty."""
    path, options = job.location, job.options
    if not plugins.language_of(path):
        return _without_runner(job, specs)
    mentions_an_op = mention_test(*specs.values())
    is_named = _is_named(str(path), mentions_an_op)
    is_wanted = options.function or options.call
    try:
        source = job.read()
    except ReadError:
        if is_wanted or not os.access(path, os.R_OK) or _definition(path, specs):
            raise
        reason = "it is too large to read, or not in UTF-8"
        is_related = is_named or _holds(str(path), mentions_an_op)
        return Findings(
            not_checked=[NotChecked(job.name, None, None, reason)] if is_related else []
        )
    return source if is_wanted or is_named or mentions_an_op(source.content) else Findings()


def _without_runner(job: Job, specs: Mapping[str, Spec]) -> Findings:
    path = job.location
    try:
        name, line = _definition(path, specs) or (None, None)
    except OSError:
        return Findings()
    if not (name or _is_named(str(path), mention_test(*specs.values()))):
        return Findings()
    reason = f"there is no runner for {path.suffix} files"
    return Findings(not_checked=[NotChecked(job.name, line, name, reason)])


def _definition(path: Path, specs: Mapping[str, Spec]) -> tuple[str, int] | None:
    with path.open("rb") as file:
        while lines := file.read(_DEFINITION_BYTES):
            if definition := likely_definition(
                lines.replace(b"\0", b"").decode("latin-1"), specs.values()
            ):
                return definition
    return None


def _is_named(path: str, mentions_an_op: MentionTest) -> bool:
    return mentions_an_op(path.rpartition(os.sep)[2].rpartition(".")[0].encode(errors="replace"))


def _holds(path: str, mentions_an_op: MentionTest) -> bool:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        chunk = b""
        while more := os.read(descriptor, _CHUNK_BYTES):
            if mentions_an_op(chunk := chunk[-_OVERLAP_BYTES:] + more):
                return True
        return False
    finally:
        os.close(descriptor)
