"""Compiles in JVMs that stay up for the run, as a warm javac is ten times as fast."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from normcheck.process.watched import Process, Stopped
from normcheck.toolkit.context import BuildContext, build_stopped

from .jdk import ARCHIVE, ENVIRONMENT, QUICK_JIT, Jdk

_LONGEST_REPLY = 2**26


class Problem(NamedTuple):
    path: str
    """Empty for the port itself."""
    line: int
    """0 if it has no place."""
    message: str


class Compiled(NamedTuple):
    problems: list[Problem]
    sources: list[Path]
    """The other source files that were read."""


class Compilers:
    """Each JVM serves one compile at a time, so one that hangs or dies harms no other port."""

    def __init__(self) -> None:
        self._idle: list[tuple[object, Process]] = []
        self._lock = threading.Lock()

    def compile(
        self,
        jdk: Jdk,
        kit: Path,
        name: str,
        text: bytes,
        arguments: Sequence[str],
        context: BuildContext,
    ) -> Compiled:
        # Only flags can hold relative paths. Without them, one JVM serves ports in any folder.
        folder = context.folder if context.options.flags else context.workspace.scratch
        setting = (jdk, folder, context.options.env, context.options.max_memory)
        server = self._take(setting) or _start(jdk, kit, folder, context)
        words = [name.encode(), text.replace(b"\0", b"\\u0000") + b"\n"]
        words += (word.encode(errors="replace") for word in arguments)
        try:
            reply = _ask(server, b"\0".join(words), context)
        except BaseException:
            server.close()
            raise
        with self._lock:
            self._idle.append((setting, server))
        fields = iter(reply.decode().split("\0")[:-1])
        notes = list(zip(fields, fields, fields, fields, strict=True))
        return Compiled(
            [Problem(path, int(line), said) for kind, path, line, said in notes if kind == "error"],
            [folder / path for kind, path, _, _ in notes if kind == "read"],
        )

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    def _take(self, setting: object) -> Process | None:
        """An idle JVM that suits. If none does, another makes room for the one to be started."""
        with self._lock:
            for index, (own, _) in enumerate(self._idle):
                if own == setting:
                    return self._idle.pop(index)[1]
            if self._idle:
                self._idle.pop(0)[1].close()
        return None


def _start(jdk: Jdk, kit: Path, folder: Path, context: BuildContext) -> Process:
    options = [QUICK_JIT, "-Xss16m", "-Xms64m", "-cp", str(kit)]
    if (kit / ARCHIVE).exists():
        options.append(f"-XX:SharedArchiveFile={kit / ARCHIVE}")
    # Not its standard output, where JAVA_TOOL_OPTIONS can make the JVM write.
    argv = [*jdk.command(context, options), "normcheck.harness.CompileServer", None, None]
    return context.start(argv, "private", folder, ENVIRONMENT)


def _ask(server: Process, request: bytes, context: BuildContext) -> bytes:
    try:
        seconds = context.options.build_seconds
        (reply,) = server.exchange([request], seconds, _LONGEST_REPLY, context.idle_work)
    except Stopped as stop:
        prints = server.last_prints.strip()[-2000:] if stop.cause == "crash" else ""
        raise build_stopped("javac", Stopped(stop.cause, f"{stop}\n{prints}".strip())) from None
    return reply
