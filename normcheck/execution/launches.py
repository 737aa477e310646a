"""Reads a harness's remarks on the Triton kernels that each call launched (docs/protocol.md)."""

import json
import struct
from collections.abc import Sequence
from typing import Any

from normcheck.common.phrases import counted
from normcheck.execution.judge import Outcome
from normcheck.suite.trials import Trial

_REMARK = struct.pack("<d", 8)
_HEAD = struct.Struct("<2d")
_TUNING = -3


def tuned(call: list[bytes], tuning: int) -> list[bytes]:
    """The request, prefixed so that each autotuner uses its configuration number `tuning`."""
    return [_HEAD.pack(_TUNING, tuning), *call] if tuning else call


class Launches:
    def __init__(self) -> None:
        self.device: str | None = None
        """The GPU that was emulated, once a kernel has been launched."""
        self.tunings = 0
        """The most configurations that one autotuner has had to choose from."""
        self._remarks: dict[tuple[str, int], dict[str, Any]] = {}

    @property
    def are_expected(self) -> bool:
        """Whether the port's source leads to a kernel."""
        return bool(self._remarks)

    def read(self, trial: Trial, tuning: int, reply: bytes) -> bytes:
        """Record the remark at the start of a reply, if any, and return the rest of the reply."""
        if not reply.startswith(_REMARK):
            return reply
        end = _HEAD.size + int(_HEAD.unpack_from(reply)[1])
        remark = self._remarks[trial.case.id, tuning] = json.loads(reply[_HEAD.size : end])
        self.device = self.device or remark.get("device")
        self.tunings = max(self.tunings, remark.get("tunings", 0))
        return reply[end:]

    def new_block(self, tuning: int) -> int | None:
        """The largest whole number that a configuration has given a kernel's parameters.

        None if an earlier one gave them the same, and so differs only in its warps or stages.
        """
        given = [
            (number, constants)
            for (_, number), remark in self._remarks.items()
            for constants in remark.get("constants", {}).items()
        ]
        earlier = [constants for number, constants in given if number < tuning]
        own = [constants for number, constants in given if number == tuning]
        new = [constants[1] for constants in own if constants not in earlier]
        values = (value for settings in new for value in settings.values())
        return (
            max((value for value in values if isinstance(value, int)), default=1) if new else None
        )

    def caveats(self, outcomes: Sequence[Outcome], tuning: int) -> list[str]:
        """The caveats about kernel launches, for a run with the configuration `tuning`."""
        remarks = [
            (outcome, self._remarks.get((outcome.trial.case.id, tuning))) for outcome in outcomes
        ]
        answered = [remark for outcome, remark in remarks if remark and outcome.got is not None]
        without = [remark for remark in answered if not remark.get("device")]
        texts = []
        if without:
            lack = without[0].get("lack")
            where = f" in {counted(len(without), 'case')}" if self.device else ""
            texts.append(f"it launched no Triton kernel{where}" + (f", as {lack}" if lack else ""))
        failed = [remark for outcome, remark in remarks if remark and outcome.problem]
        for remark in failed[:1]:
            used = remark.get("configurations", {}).items()
            texts += [f"{kernel} tuned to {settings}" for kernel, settings in used]
        texts += [remark["warning"] for remark in failed if remark.get("warning")][:1]
        if self.tunings > 1 and not failed:
            tried = {
                configuration
                for remark in self._remarks.values()
                for configuration in remark["configurations"].items()
            }
            others = "all but the first on a few shapes"
            texts.append(f"{counted(len(tried), 'autotuner configuration')} tried, {others}")
        return texts
