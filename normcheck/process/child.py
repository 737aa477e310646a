"""One child process: starting it, confined, and moving bytes to and from it."""

import os
import select
import subprocess
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from normcheck.process import confinement
from normcheck.process.family import Family
from normcheck.process.posix import PIPE_BYTES, kill_on_hangup, wide_pipe
from normcheck.process.sandbox import Policy, Sandbox

if TYPE_CHECKING:
    from normcheck.process.fork_server import Fork, ForkServer

Pipes = Literal["none", "standard", "private"]


class Child:
    """A process in a session of its own, with non-blocking pipes for its output and its requests.

    With "private" pipes, the two paths replace the Nones in `argv`. With a policy, the process is
    confined if the system allows. With a server, it is forked from that and keeps its environment.
    """

    def __init__(
        self,
        argv: Sequence[str | None],
        folder: Path,
        environment: Mapping[str, str],
        pipes: Pipes,
        policy: Policy | None,
        server: "ForkServer | None" = None,
        stdin: int = subprocess.DEVNULL,
    ) -> None:
        self._family = Family()
        self._process: subprocess.Popen[bytes] | Fork
        self._sandbox: Sandbox | Fork | None = None
        self._ending = threading.Lock()
        self._ended = False
        self._requests, self._replies = -1, -1
        self._output, output = os.pipe()
        lifeline, self._lifeline = os.pipe()
        ends: tuple[int, ...] = ()
        if pipes != "none":
            requests, self._requests = wide_pipe()
            self._replies, replies = wide_pipe()
            ends = (requests, replies)
        paths = (f"/dev/fd/{end}" for end in ends)
        command = [next(paths) if word is None else word for word in argv]

        def start(words: Sequence[str]) -> None:
            self._process = subprocess.Popen(
                words,
                cwd=folder,
                env={**environment, **self._family.variables},
                stdin=ends[0] if pipes == "standard" else stdin,
                stdout=ends[1] if pipes == "standard" else output,
                stderr=output,
                pass_fds=(lifeline, *ends) if pipes == "private" else (lifeline,),
                start_new_session=True,
            )
            self._family.leader = self._process.pid

        try:
            if policy and server:
                fork = server.fork(argv, folder, (output, lifeline, *ends), policy, self._family)
                self._process = self._sandbox = fork
            elif policy and (backend := confinement.backend()):
                self._sandbox = backend.sandbox(policy, self._family.has)
                self._sandbox.spawn(command, start)
            else:
                start(command)
            kill_on_hangup(lifeline, self._process.pid)
        except BaseException:
            self._close_pipes()
            raise
        finally:
            for end in (output, lifeline, *ends):
                os.close(end)
        self._open = {end for end in (self._output, self._replies) if end >= 0}
        if self._requests >= 0:
            os.set_blocking(self._requests, False)

    @property
    def refusals(self) -> Sequence[str]:
        return self._sandbox.refusals if self._sandbox else ()

    @property
    def may_reply(self) -> bool:
        return self._replies in self._open

    def transfer(
        self, unsent: Sequence[bytes | memoryview], seconds: float
    ) -> tuple[int, bytes, bytes]:
        """Wait for any pipe. Returns the count of bytes sent, and the replies and prints read."""
        poller = select.poll()
        for end in self._open:
            poller.register(end, select.POLLIN)
        if unsent:
            poller.register(self._requests, select.POLLOUT)
        if not self._open and not unsent:
            # A process's pipes close a moment before its exit status is available.
            seconds = min(seconds, 0.0005)
        sent, read = 0, {}
        for end, _ in poller.poll(seconds * 1000):
            if end == self._requests:
                try:
                    sent = os.writev(end, unsent)
                except BrokenPipeError:
                    sent = sum(map(len, unsent))
                except BlockingIOError:
                    pass
            elif chunk := os.read(end, PIPE_BYTES):
                read[end] = chunk
            else:
                self._open.discard(end)
        return sent, read.get(self._replies, b""), read.get(self._output, b"")

    def end_requests(self) -> None:
        if self._requests >= 0:
            os.close(self._requests)
            self._requests = -1

    def status(self) -> int | None:
        """Its exit status, negative for a signal, or None while it runs."""
        return self._process.poll()

    def kill(self) -> None:
        """Kill the process and its descendants. Any thread may call this."""
        with self._ending:
            if not self._ended:
                self._ended = True
                self._family.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        if self._sandbox:
            self._sandbox.close()
        self._close_pipes()

    def resident_bytes(self) -> int:
        return self._family.resident_bytes()

    def _close_pipes(self) -> None:
        for end in (self._output, self._lifeline, self._requests, self._replies):
            if end >= 0:
                os.close(end)
        self._output = self._lifeline = self._requests = self._replies = -1
