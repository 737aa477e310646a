"""Loads the port and answers requests. Arguments: the plan, the two pipes, the binding's index."""

from __future__ import annotations

import gc
import json
import os
import struct
import sys
from typing import TYPE_CHECKING, BinaryIO

if TYPE_CHECKING:
    from . import normcheck_loader, normcheck_server
else:
    import normcheck_loader
    import normcheck_server

LENGTH = struct.Struct("<Q")


def receive(requests: BinaryIO) -> bytes | None:
    head = requests.read(LENGTH.size)
    return requests.read(LENGTH.unpack(head)[0]) if len(head) == LENGTH.size else None


def send(replies: BinaryIO, frame: bytes) -> None:
    replies.write(LENGTH.pack(len(frame)) + frame)
    replies.flush()


def serve(instructions: str, requests: BinaryIO, replies: BinaryIO, index: int) -> None:
    with open(instructions, "rb") as file:
        port = json.load(file)
    plan = port["plans"][index]
    try:
        # Collecting garbage while large packages load finds none, and takes a tenth of the time.
        gc.disable()
        target = normcheck_loader.load(port, plan)
        server = normcheck_server.Server(plan, target, port["path"], port["name"])
        gc.freeze()
        gc.enable()
    except (Exception, SystemExit) as error:
        receive(requests)
        cause = normcheck_server.describe(error, port["path"], port["name"])
        cure = f" {normcheck_server.IMPORT_CURE}" if isinstance(error, ImportError) else ""
        send(replies, f"error loading it raised {cause}.{cure}".encode(errors="replace"))
        return
    receive(requests)
    send(replies, b"normcheck 1")
    while (request := receive(requests)) is not None:
        send(replies, server.answer(request))


def main() -> None:
    instructions, request_path, reply_path, index = sys.argv[1:]
    del sys.argv[1:]
    with open(request_path, "rb") as requests, open(reply_path, "wb") as replies:
        serve(instructions, requests, replies, int(index))
    os._exit(0)


main()
