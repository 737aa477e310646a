"""Loads the port and answers requests. Arguments: the plan, the two pipes, the binding's index."""

from __future__ import annotations

import gc
import json
import os
import struct
import sys
from typing import Any, BinaryIO, Callable

from .budget import Budget
from .failures import Failures, NotLoaded
from .loader import load
from .server import Server
from .statements import Stepper

LENGTH = struct.Struct("<Q")
Answer = Callable[[bytes], bytes]


def receive(requests: BinaryIO) -> bytes | None:
    head = requests.read(LENGTH.size)
    return requests.read(LENGTH.unpack(head)[0]) if len(head) == LENGTH.size else None


def send(replies: BinaryIO, frame: bytes) -> None:
    replies.writelines((LENGTH.pack(len(frame)), frame))
    replies.flush()


def start(port: dict[str, Any], index: int, budget: Budget) -> tuple[Answer | None, str]:
    """What answers a request, if the port loads, and the greeting."""
    plan = port["plans"][index]
    failures = Failures(port["path"], port["name"], port["folder"])
    # Collecting garbage while large packages load finds none, and takes a tenth of the time.
    gc.disable()
    try:
        device = _device_for(port)
        with budget:
            module = load(port, Stepper(port, failures, budget))
        target = getattr(module, (*plan["scope"], plan["name"])[0])
        if not callable(target):
            kind = type(target).__name__
            raise NotLoaded(f"is replaced by a {kind} as the file runs. Give that another name.")
        answer: Answer = Server(plan, target, failures, module, owns_process=True).answer
        answer = device.serving(answer, plan["reaches_a_kernel"]) if device else answer
    except BaseException as error:
        return None, f"error it {failures.why_not_loaded(error)}"
    gc.freeze()
    gc.enable()
    return answer, "\n".join(["normcheck 1", *failures.summary()])


def _device_for(port: dict[str, Any]) -> Any:
    if not port["gpu"]:
        return None
    from .gpu.device import device_for

    return device_for(port)


def main() -> None:
    if sys.argv[1] == "--preload":
        from .forks import fork_for_each_port

        fork_for_each_port(sys.argv[2:])
    instructions, request_path, reply_path, index = sys.argv[1:]
    budget = Budget(f"{instructions}.overdue")
    with open(instructions, "rb") as file:
        port = json.load(file)
    sys.argv[:] = [port["path"]]
    with open(request_path, "rb") as requests, open(reply_path, "wb") as replies:
        answer, greeting = start(port, int(index), budget)
        receive(requests)
        send(replies, greeting.encode(errors="replace"))
        while answer and (request := receive(requests)) is not None:
            send(replies, answer(request))
    os._exit(0)
