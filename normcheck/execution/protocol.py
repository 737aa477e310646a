"""The content of the frames that a port exchanges with us. See docs/protocol.md."""

import functools
import math
import struct
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from normcheck.toolkit.operation import Array

MAX_RANK = 32

_NUMBER = struct.Struct("<d")
_PAIR = struct.Struct("<2d")
NO_VALUE = _NUMBER.pack(-1)
_SAME_AS = -2
_NARROW_TYPES = {8: "bfloat16", 16: "float16", 32: "float32"}
_NARROWED = {_PAIR.pack(9, number): name for number, name in _NARROW_TYPES.items()}
_HOLDS_BITS = _PAIR.pack(9, -16)
_LONGEST_MESSAGE = 4096


class Status(IntEnum):
    OK = 0
    RAISED = 1
    MALFORMED = 2
    OVERRUN = 3
    NOT_SET_UP = 4
    OVERWROTE = 5
    HAZARD = 6
    NOT_EMULATED = 7


_STATUSES = tuple(Status)


class Garbled(Exception):
    """A reply that breaks the protocol. The message says how."""


class Reply(NamedTuple):
    status: Status
    message: str = ""
    result: Array | None = None
    same_as: int | None = None
    """The slot whose very object was returned."""
    changed: dict[int, Array] = {}  # noqa: RUF012 (never written to)
    """The arguments that did not come back byte for byte, by slot."""
    narrowed: str | None = None
    """The element type of the result, if that is narrower than x's."""
    holds_bits: bool = False
    """Whether the result is 16-bit integers, each the bits of a number of x's type."""


def scalar(value: float) -> bytes:
    return _PAIR.pack(0, value)


def array(values: Array) -> bytes:
    return _heading(values.shape) + values.astype("<f8", "C", copy=False).data


@functools.lru_cache(1024)
def _heading(shape: tuple[int, ...]) -> bytes:
    return struct.pack(f"<{len(shape) + 1}d", len(shape), *shape)


def read_reply(reply: bytes, sent: Sequence[bytes]) -> Reply:
    """Parse a reply. `sent` is the request's values, against which changes are found."""
    remark = bytes(reply[: _PAIR.size])
    narrowed, holds_bits = _NARROWED.get(remark), remark == _HOLDS_BITS
    if narrowed or holds_bits:
        reply = reply[_PAIR.size :]
    status = _STATUSES[_whole(reply, 0, "the status", 0, len(_STATUSES) - 1)]
    if status not in (Status.OK, Status.OVERWROTE):
        return Reply(status, reply[8:_LONGEST_MESSAGE].decode(errors="replace"))
    same_as = None
    if _whole(reply, 8, "the result's rank", _SAME_AS, MAX_RANK) == _SAME_AS:
        result, position = None, 24
        same_as = _whole(reply, 16, "a slot", 0, len(sent) - 1)
    else:
        result, position = read_value(reply, 8)
    changed = {}
    for slot, value in enumerate(sent):
        if position == len(reply):
            break
        if reply.startswith(NO_VALUE, position):
            position += len(NO_VALUE)
        elif reply.startswith(value, position):
            position += len(value)
        else:
            after, position = read_value(reply, position)
            assert after is not None
            changed[slot] = after
    if position != len(reply):
        raise Garbled(f"it has {len(reply) - position} bytes too many")
    return Reply(status, "", result, same_as, changed, narrowed, holds_bits)


def read_value(frame: bytes, position: int) -> tuple[Array | None, int]:
    """The value, and the position after it."""
    rank = _whole(frame, position, "a rank", -1, MAX_RANK)
    if rank < 0:
        return None, position + 8
    start = position + 8 * (rank + 1)
    shape, count = _shape(frame[position + 8 : start], rank)
    if start + 8 * count > len(frame):
        raise Garbled(f"it ends before the {count:,} values of shape {list(shape)}")
    try:
        return np.ndarray(shape, "<f8", frame, start), start + 8 * count
    except ValueError:
        raise Garbled(f"the shape {list(shape)} is not possible") from None


@functools.lru_cache(1024)
def _shape(lengths: bytes, rank: int) -> tuple[tuple[int, ...], int]:
    """The shape, and how many values it holds."""
    shape = tuple(_whole(lengths, 8 * axis, "a length", 0, 2**31) for axis in range(rank))
    return shape, math.prod(shape)


def _whole(frame: bytes, position: int, what: str, least: int, most: int) -> int:
    if position + 8 > len(frame):
        raise Garbled(f"it ends before {what}")
    (number,) = _NUMBER.unpack_from(frame, position)
    if not (least <= number <= most and number.is_integer()):
        raise Garbled(f"{what} is {number!r}")
    return int(number)
