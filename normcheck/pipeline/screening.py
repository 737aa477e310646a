"""Sorts the files of a folder before any is parsed: unrelated, beyond us, or to be checked."""

import contextlib
from collections.abc import Generator, Mapping
from pathlib import Path

from normcheck.binder.op_names import likely_definition, mentions_an_op
from normcheck.common.entries import Findings, NotChecked
from normcheck.common.errors import ReadError
from normcheck.pipeline.job import Job
from normcheck.suite.specs import Spec
from normcheck.toolkit import plugins

_CHUNK_BYTES = 2**22
_OVERLAP_BYTES = 256


def screen(job: Job, specs: Mapping[str, Spec]) -> Findings | None:
    """None if the file is to be checked. Otherwise all that there is to say of it."""
    path, options = job.location, job.options
    language = plugins.language_of(path)
    if language and (options.function or options.call):
        return None
    try:
        with contextlib.closing(_chunks(path)) as chunks:
            related = next(
                (chunk for chunk in chunks if mentions_an_op(chunk, specs.values())), b""
            )
    except OSError:
        return None if language else Findings()  # Reading it again gives the message.
    is_named = mentions_an_op(path.stem.encode(errors="replace"), specs.values())
    if not (related or is_named):
        return Findings()
    if language:
        try:
            job.read()
        except ReadError:
            if _definition(related, specs):
                raise
            reason = "it is too large to read, or not in UTF-8"
            return Findings(not_checked=[NotChecked(job.name, None, None, reason)])
        return None
    name, line = _definition(related, specs) or (None, None)
    listed = NotChecked(job.name, line, name, f"there is no runner for {path.suffix} files")
    return Findings(not_checked=[listed] if name or is_named else [])


def _definition(content: bytes, specs: Mapping[str, Spec]) -> tuple[str, int] | None:
    return likely_definition(content.replace(b"\0", b"").decode("latin-1"), specs.values())


def _chunks(path: Path) -> Generator[bytes, None, None]:
    with path.open("rb") as file:
        chunk = b""
        while more := file.read(_CHUNK_BYTES):
            yield (chunk := chunk[-_OVERLAP_BYTES:] + more)
