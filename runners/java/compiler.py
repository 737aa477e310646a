"""Compiles in JVMs that stay up for the run, as a warm javac is ten times as fast."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from normcheck.process.watched import Process, Stopped
from normcheck.toolkit.context import BuildContext, build_stopped

from .. import pruner
from .jdk import ARCHIVE, ENVIRONMENT, QUICK_JIT, Jdk

_LONGEST_REPLY = 2**26

Problem = pruner.Problem[str]


class Compiled(NamedTuple):
    problems: list[Problem]
    read: list[str]
    """The source files and jars that javac read from the disk."""


class Compilers:
    """Each JVM serves one compile at a time, so one that hangs or dies harms no other port."""

    def __init__(self) -> None:
        self._idle: list[tuple[object, Process]] = []
        self._lock = threading.Lock()

    def compile(
        self,
        jdk: Jdk,
        kit: Path,
        texts: Mapping[str, bytes],
        arguments: Sequence[str],
        context: BuildContext,
    ) -> Compiled:
        # Only flags can hold relative paths. Without them, one JVM serves ports in any folder.
        folder = context.folder if context.options.flags else context.workspace.scratch
        setting = (jdk, folder, context.options.env, context.options.max_memory)
        server = self._take(setting) or _start(jdk, kit, folder, context)
        words = [b"%d" % len(texts)]
        for name, text in texts.items():
            words += (name.encode(errors="replace"), text.replace(b"\0", b"\\u0000") + b"\n")
        words += (word.encode(errors="replace") for word in arguments)
        try:
            reply = _ask(server, b"\0".join(words), context)
        except BaseException:
            server.close()
            raise
        with self._lock:
            self._idle.append((setting, server))
        compiled = Compiled([], [])
        fields = iter(reply.decode().split("\0")[:-1])
        for kind, path, line, column, message in zip(*[fields] * 5, strict=True):
            if kind == "read":
                compiled.read.append(path)
            else:
                compiled.problems.append(Problem(path or None, int(line), message, int(column)))
        return compiled

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    def _take(self, setting: object) -> Process | None:
        """An idle JVM with this setting. If there is none, close another to make room."""
        with self._lock:
            for index, (own, _) in enumerate(self._idle):
                if own == setting:
                    return self._idle.pop(index)[1]
            if self._idle:
                self._idle.pop(0)[1].close()
        return None


def _start(jdk: Jdk, kit: Path, folder: Path, context: BuildContext) -> Process:
    # The JVM outlives the scratch folder of the port that starts it.
    context = context._replace(scratch=context.workspace.scratch)
    options = [QUICK_JIT, "-Xss16m", "-Xms64m", "-cp", str(kit)]
    if (kit / ARCHIVE).exists():
        options.append(f"-XX:SharedArchiveFile={kit / ARCHIVE}")
    # Use private pipes, as JAVA_TOOL_OPTIONS can make the JVM write to standard output.
    argv = [*jdk.command(context, options), "normcheck.harness.CompileServer", None, None]
    return context.start(argv, "private", folder, {**ENVIRONMENT, "TMPDIR": str(context.scratch)})


def _ask(server: Process, request: bytes, context: BuildContext) -> bytes:
    try:
        seconds = context.options.build_seconds
        (reply,) = server.exchange([[request]], seconds, _LONGEST_REPLY, context.idle_work)
    except Stopped as stop:
        prints = server.last_prints.strip()[-2000:] if stop.cause == "crash" else ""
        raise build_stopped("javac", Stopped(stop.cause, f"{stop}\n{prints}".strip())) from None
    return reply
