"""Turns a trial into the requests of one form, and their replies into an answer."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from normcheck.execution import protocol
from normcheck.execution.input_form import InputForm, two_axes
from normcheck.execution.protocol import Reply, Status
from normcheck.suite.case import LAYOUTS
from normcheck.suite.specs import Spec
from normcheck.suite.trials import Trial
from normcheck.toolkit.binding import Argument, Role, leaves
from normcheck.toolkit.operation import Array, Arrays
from normcheck.toolkit.signature import BITS16, Kind

Problem = Literal[
    "wrong",
    "shape",
    "modified",
    "overrun",
    "raised",
    "not-set-up",
    "crash",
    "hang",
    "memory",
    "race",
]

# A multiple of any vector's length, so that an offset leaves the data aligned.
_OFFSET_STEP = 32
UNWRITTEN = 12288.0
"""A finite filling for output buffers, exact in every precision and unlike any output."""
_PROBLEMS: dict[Status, Problem] = {
    Status.RAISED: "raised",
    Status.MALFORMED: "shape",
    Status.OVERRUN: "overrun",
    Status.NOT_SET_UP: "not-set-up",
}


class Answer(NamedTuple):
    outputs: Arrays
    """By name, each in the shape that the trial expects. Empty if the port gave no result."""
    problem: Problem | None = None
    message: str = ""
    in_place: bool = False
    is_empty: bool = False
    """Whether it returned nothing, or an array with no element."""


class Request(NamedTuple):
    """The calls of one trial."""

    trial: Trial
    calls: list[list[bytes]]
    """The values of each."""
    shape: tuple[int, ...]


class Marshaller:
    """Writes the requests of one form, and reads their replies."""

    def __init__(self, spec: Spec, form: InputForm) -> None:
        self.form = form
        self._binding = binding = form.binding
        self._weight_names, self._primary = spec.weight_names, spec.primary_output
        self._values = binding.values()
        self._x, self._out = binding.x, binding.find(Role.OUT)
        self._inputs = [value for value in self._values if value.role in (Role.X, Role.WEIGHT)]
        offsets = [value for value in self._values if value.role is Role.OFFSET]
        self._offsets = {value.slot: _OFFSET_STEP * (at + 1) for at, value in enumerate(offsets)}
        self._padding = {name: self._offsets[one.slot] for one in offsets for name in one.shifts}
        in_call = sum(1 for _ in leaves(binding.arguments))
        self._object_slots = slice(in_call, len(self._values))
        self._last_object: list[bytes] | None = None
        returns = binding.function.returns
        self._other_nesting = returns.kind is Kind.ARRAY and returns.depth != self._x.type.depth

    def request(self, trial: Trial) -> Request:
        shape = self.form.shape_of(trial)
        sent = (math.prod(shape),) if self.form.flat else shape
        inputs = trial.x.reshape(-1, *sent)
        values = [self._value(argument, trial, shape, inputs[0]) for argument in self._values]
        # The object lives on while what it was made from stays the same, so its state can show.
        made_from = values[self._object_slots]
        renew, self._last_object = made_from != self._last_object, made_from
        layout = protocol.scalar(LAYOUTS.index(trial.case.staging.layout))
        calls = [[*values, protocol.scalar(renew), layout]]
        for row in inputs[1:]:
            calls.append([*values, protocol.scalar(0), layout])
            calls[-1][self._x.slot] = self._array(self._x, row)
        return Request(trial, calls, sent)

    def answer(self, request: Request, replies: Iterator[bytes]) -> Answer:
        """Takes one reply for each call. None is kept, as a broken port's may be huge."""
        got = np.empty((len(request.calls), math.prod(request.shape)))
        answers = []
        for row, sent, reply in zip(got, request.calls, replies, strict=False):
            answer = self._answer(request, sent, protocol.read_reply(reply, sent))
            if answer.outputs:
                row[:] = answer.outputs[self._primary].ravel()
                answer = Answer({self._primary: got.reshape(request.trial.x.shape)}, *answer[1:])
            answers.append(answer)
        return min(answers, key=lambda answer: (bool(answer.outputs), answer.problem is None))

    def _value(self, argument: Argument, trial: Trial, shape: tuple[int, ...], x: Array) -> bytes:
        rows = x.size // trial.width
        match argument.role:
            case Role.X:
                axis = self.form.width_axis
                return self._array(argument, x if axis == -1 else np.moveaxis(x, -1, axis))
            case Role.WEIGHT:
                weight = trial.weights[self._weight_names.index(argument.weight)]
                return self._array(argument, weight[(None,) * ((argument.type.depth or 1) - 1)])
            case Role.EPSILON:
                return protocol.NO_VALUE if trial.own_epsilon else protocol.scalar(trial.epsilon)
            case Role.OUT | Role.SCRATCH:
                return self._blank(argument, trial, shape)
            case Role.ROW_SCRATCH:
                nested = (argument.type.depth or len(shape) - 1) > 1
                return self._array(argument, np.zeros(shape[:-1] if nested else rows))
            case Role.SHAPE:
                return protocol.array(np.array([trial.width]))
            case Role.BATCH | Role.STEPS:
                axes = two_axes(trial) if rows == trial.row_count else (1, rows)
                return protocol.scalar(axes[argument.role is Role.STEPS])
        sizes = {Role.WIDTH: trial.width, Role.ROWS: rows, Role.COUNT: x.size}
        other = self._offsets.get(argument.slot, argument.constant)
        return protocol.scalar(sizes.get(argument.role, other))

    def _blank(self, argument: Argument, trial: Trial, shape: tuple[int, ...]) -> bytes:
        shape = (math.prod(shape),) if argument.type.depth == 1 else shape
        if argument.role is Role.SCRATCH:
            return self._array(argument, np.zeros(shape))
        if self.form.empty_out:
            return self._array(argument, np.zeros([0] * len(shape)))
        # Beside a NaN row, a NaN that leaked must be told from one that we put there.
        fill = self.form.fill if trial.case.staging.nan_row is None else UNWRITTEN
        return self._array(argument, np.full(shape, fill))

    def _array(self, argument: Argument, values: Array) -> bytes:
        if self._padding and argument.label in self._padding:
            values = np.concatenate(
                [np.full(self._padding[argument.label], np.nan), values.ravel()]
            )
        if argument.type.element == BITS16:
            values = _to_bits(values, self._binding.precision)
        return protocol.array(values)

    def _answer(self, request: Request, sent: list[bytes], reply: Reply) -> Answer:
        if reply.status is not Status.OK:
            return Answer({}, _PROBLEMS[reply.status], reply.message)
        holder = self._holder(reply)
        got = self._after(holder, sent, reply) if holder else reply.result
        if got is None or got.ndim == 0:
            what = "nothing" if got is None else "a single number"
            return Answer(
                {}, "shape", f"returned {what}, and left its input as it was", is_empty=got is None
            )
        if (holder.type if holder else self._binding.function.returns).element == BITS16:
            got = _from_bits(got, self._binding.precision)
        if holder and (padding := self._padding.get(holder.label, 0)):
            if not np.isnan(got[:padding]).all():
                return Answer({}, "overrun", f"wrote before its offset in {holder.parameter.name}")
            got = got[padding:]
        if self.form.width_axis != -1 and got.ndim == len(request.shape):
            got = np.moveaxis(got, self.form.width_axis, -1)
        if got.shape != request.shape:
            renested = holder.type.depth != self._x.type.depth if holder else self._other_nesting
            if not renested or got.size != math.prod(request.shape):
                shapes = f"{list(got.shape)} for an input of shape {list(request.shape)}"
                return Answer({}, "shape", f"gave shape {shapes}", is_empty=not got.size)
        for argument in self._inputs if reply.changed else ():
            if self._is_violated(argument, holder, sent, reply):
                message = f"changed its input {argument.parameter.name}"
                return Answer({self._primary: got}, "modified", message)
        return Answer({self._primary: got}, in_place=holder is self._x)

    def _holder(self, reply: Reply) -> Argument | None:
        """The argument that holds the output. None if it was returned, or is nowhere."""
        returned = reply.result is not None and reply.result.ndim > 0
        if self._out:
            # A port that appends, or finds its buffer too short, may return a new one.
            unused = self.form.empty_out and self._out.slot not in reply.changed
            return None if returned and unused else self._out
        if reply.same_as is not None and reply.same_as < len(self._values):
            return self._values[reply.same_as]
        # An input can be its own right output, as a row of zeros is.
        silent = reply.result is None or self._binding.function.returns.kind is not Kind.UNKNOWN
        in_place = self._x.slot in reply.changed or (silent and self._x.type.writable)
        return self._x if in_place and not returned else None

    def _after(self, argument: Argument, sent: list[bytes], reply: Reply) -> Array:
        changed = reply.changed.get(argument.slot)
        return _sent(sent, argument) if changed is None else changed

    def _is_violated(
        self, argument: Argument, holder: Argument | None, sent: list[bytes], reply: Reply
    ) -> bool:
        may_change = argument is self._x and (argument is holder or argument.type.declared_mutable)
        if may_change or argument.slot not in reply.changed:
            return False
        before, after = _sent(sent, argument), reply.changed[argument.slot]
        if argument.type.element == BITS16:
            before, after = (_from_bits(one, self._binding.precision) for one in (before, after))
        return not np.array_equal(before, after, equal_nan=True)


def _sent(values: list[bytes], argument: Argument) -> Array:
    array, _ = protocol.read_value(values[argument.slot], 0)
    assert array is not None
    return array


def _to_bits(values: Array, precision: str) -> Array:
    if precision == "float16":
        return values.astype(np.float16).view(np.uint16)
    return values.astype(np.float32).view(np.uint32) >> 16


def _from_bits(values: Array, precision: str) -> Array:
    bits = values.astype(np.int64).astype(np.uint16)
    wide = (
        bits.view(np.float16)
        if precision == "float16"
        else (bits.astype(np.uint32) << 16).view(np.float32)
    )
    return wide.astype(np.float64)
