"""Turns a trial into the requests that pass it to a port, in a given input form."""

import math
from typing import NamedTuple

import numpy as np

from normcheck.execution import gradients, protocol
from normcheck.execution.bits16 import to_bits
from normcheck.execution.input_form import InputForm, spaced_by, two_axes
from normcheck.execution.spacing import Spacing
from normcheck.suite.case import LAYOUTS, SECOND_CALL, THROUGH_SUM, VIEWS, Staging
from normcheck.suite.specs import Spec
from normcheck.suite.trials import Trial
from normcheck.toolkit.binding import SUM_GRADIENT, Argument, Role, leaves
from normcheck.toolkit.operation import Array, Arrays
from normcheck.toolkit.rounding import round_to
from normcheck.toolkit.signature import BITS16, Kind

_ONE_UNALIGNED = 16
"""This plus a slot is the number of the layout in which only that slot is unaligned."""
_WITH_OUT = ("row-sliced", "aliased")
"""The layouts in which an optional `out` argument is passed."""
UNWRITTEN = 12288.0
"""A finite filling for output buffers, exact in every precision and unlike any output."""


class Request(NamedTuple):
    """The calls of one trial."""

    trial: Trial
    calls: list[list[bytes]]
    """The encoded values of each call."""
    shape: tuple[int, ...]
    lead_in: int = 0
    """How many calls come before each one that is judged."""


def _is_strided(trial: Trial) -> bool:
    return trial.case.staging.layout in VIEWS


class Marshaller:
    def __init__(self, spec: Spec, form: InputForm) -> None:
        self.form = form
        self._spec, self._binding = spec, form.binding
        self._values = form.binding.values()
        self.spacing = Spacing(form)
        made = form.binding.instance
        held = leaves((*made.arguments, *made.assignments)) if made else ()
        self._object_slots = [value.slot for value in held]
        self._last_object: tuple[list[bytes], bool] | None = None
        self._inputs = [value for value in self._values if value.role in (Role.X, Role.INPUT)]
        self._addends = gradients.addends(form.binding)

    def request(self, trial: Trial) -> Request:
        shape = self.form.shape_of(trial)
        sent = (math.prod(shape),) if self.form.flat else shape
        count = trial.x.size // math.prod(shape)
        given = {**gradients.saved_values(self._spec, self._inputs, trial), **trial.inputs}
        varying = self._inputs
        if trial.case.staging.layout == THROUGH_SUM and (
            of_sum := gradients.sum_gradient(self._binding)
        ):
            precision = self._spec.tolerance.precisions[self._binding.precision]
            given[SUM_GRADIENT] = round_to(trial.expected, precision)
            varying = [*varying, of_sum]
        parts = {name: values.reshape(count, -1) for name, values in given.items()}
        values = [self._value(argument, trial, shape) for argument in self._values]
        # Reuse the object while its constructor's arguments stay the same, so that stale state can
        # show. Its weights are views only in the cases that ask for that.
        made_from = ([values[slot] for slot in self._object_slots], _is_strided(trial))
        renew, self._last_object = made_from != self._last_object, made_from
        # Gradients must start at zero, and an object may keep them.
        always_renews = bool(self._spec.calling.gradient_of)
        layout = protocol.scalar(self._layout(trial.case.staging))

        def call(inputs: Arrays, renews: bool) -> list[bytes]:
            filled = [*values, protocol.scalar(renews), layout]
            for argument in varying:
                filled[argument.slot] = self._input(argument, inputs[argument.label], trial, shape)
            for pair in self._addends:
                x = inputs[Role.X.value]
                for parity, argument in enumerate(pair):
                    share = np.where(np.arange(x.size) % trial.width % 2 == parity, x, 0.0)
                    filled[argument.slot] = self._input(argument, share, trial, shape)
            return filled

        calls = []
        for at in range(count):
            inputs = {name: part[at] for name, part in parts.items()}
            if trial.case.staging.layout != SECOND_CALL:
                calls.append(call(inputs, always_renews or (renew and at == 0)))
                continue
            # Lead in with another x and a zero gradient, which leaves behind only stale state.
            others = {name: -values for name, values in inputs.items()}
            others[self._binding.x.label] *= 0
            calls += [call(others, True), call(inputs, False), call(inputs, False)]
            self._prefill(calls[-1], trial, shape, at)
        return Request(trial, calls, sent, len(calls) // count - 1)

    def _layout(self, staging: Staging) -> int:
        if not staging.shifted or staging.row_stride:
            return LAYOUTS.index(staging.layout)
        slots = (value.slot for value in self._values if value.label == staging.shifted)
        return next((_ONE_UNALIGNED + slot for slot in slots), 0)

    def _prefill(self, call: list[bytes], trial: Trial, shape: tuple[int, ...], at: int) -> None:
        """Fill each gradient buffer with what the previous call should have left in it."""
        count = trial.x.size // math.prod(shape)
        for argument in self._values:
            if argument.role in (Role.OUT, Role.RESULT) and not argument.place:
                if argument.label not in trial.outputs or self._starts_empty(argument):
                    continue
                whole = trial.outputs[argument.label][0].values
                is_sum = self._spec.per(argument.label) == "column"
                values = whole / count if is_sum else whole.reshape(count, -1)[at]
                call[argument.slot] = self._array(
                    argument, trial, values.reshape(self._shape(argument, shape))
                )

    def _value(self, argument: Argument, trial: Trial, shape: tuple[int, ...]) -> bytes:
        """The encoded value of an argument that is the same in every call of the trial."""
        rows = math.prod(shape[:-1])
        if argument.place:  # A harness reads a bare pointer in the shape that it is sent.
            is_typed = argument.type.kind is not Kind.UNKNOWN
            filling = np.full(self._shape(argument, shape), UNWRITTEN)
            return protocol.array(filling) if is_typed else protocol.NO_VALUE
        match argument.role:
            case Role.X | Role.INPUT:
                return protocol.NO_VALUE
            case Role.WEIGHT:
                if argument.array in trial.case.staging.omit_weight:
                    return protocol.NO_VALUE
                weight = trial.weights[self._spec.weight_names.index(argument.array)]
                rank = argument.type.depth or self.form.weight_rank
                shaped = weight[(None,) * (rank - 1)]
                return self._array(
                    argument, trial, shaped.T if self.form.width_axis == 0 else shaped
                )
            case Role.EPSILON:
                return protocol.NO_VALUE if trial.own_epsilon else protocol.scalar(trial.epsilon)
            case Role.OUT if argument.optional and trial.case.staging.layout not in _WITH_OUT:
                return protocol.NO_VALUE
            case Role.SCRATCH if argument.optional:
                return protocol.NO_VALUE
            case Role.OUT | Role.RESULT | Role.SCRATCH:
                return self._blank(argument, trial, shape)
            case Role.ROW_SCRATCH:
                nested = (argument.type.depth or len(shape) - 1) > 1
                return self._array(argument, trial, np.zeros(shape[:-1] if nested else rows))
            case Role.SHAPE:
                return protocol.array(np.array([trial.width]))
            case Role.ROWS if argument.type.axes and self.form.tells_each_axis:
                return protocol.array(np.array(trial.x.shape[:-1] or (1,)))
            case Role.STRIDE | Role.BATCH_STRIDE:
                return protocol.scalar(self.spacing.stride(spaced_by(argument)[0], trial))
            case Role.INCREMENT:
                return protocol.scalar(self.spacing.increment(spaced_by(argument)[0], trial))
            case Role.OFFSET if argument.shifts:
                return protocol.scalar(self.spacing.offset(argument.shifts[0], trial))
            case Role.BATCH | Role.STEPS:
                axes = two_axes(trial) if rows == trial.row_count else (1, rows)
                return protocol.scalar(axes[argument.role is Role.STEPS])
        sizes = {Role.WIDTH: trial.width, Role.ROWS: rows, Role.COUNT: math.prod(shape)}
        return protocol.scalar(sizes.get(argument.role, argument.constant))

    def _input(
        self, argument: Argument, values: Array, trial: Trial, shape: tuple[int, ...]
    ) -> bytes:
        if argument.type.kind is Kind.REAL:
            return protocol.scalar(values[0])
        if self._spec.per(argument.label) == "row":
            return self._array(argument, trial, values.reshape(self._shape(argument, shape)))
        values = values if self.form.flat else values.reshape(shape)
        return self._array(argument, trial, self._laid_out(values, trial))

    def _shape(self, argument: Argument, shape: tuple[int, ...]) -> tuple[int, ...]:
        """The argument's shape, in a call whose input has `shape`."""
        per, depth = self._spec.per(argument.label), argument.type.depth
        if per == "column":
            row = (*[1] * ((depth or self.form.weight_rank) - 1), shape[-1])
            return row[::-1] if self.form.width_axis == 0 else row
        if per == "element" and self.form.width_axis == 0 and depth != 1:
            return shape[::-1]
        if per == "row":
            keeps_axis = depth == len(shape) if depth else self.form.keeps_axis
            shape = (*shape[:-1], 1) if keeps_axis else shape[:-1]
        return (math.prod(shape),) if depth == 1 else shape

    def _starts_empty(self, argument: Argument) -> bool:
        return self.form.empty_out and (argument.role is Role.OUT or argument.type.growable)

    def _laid_out(self, x: Array, trial: Trial) -> Array:
        if self.spacing.has_gaps(trial):
            return self.spacing.spaced(x, trial)
        return x if self.form.width_axis == -1 else np.moveaxis(x, -1, self.form.width_axis)

    def _blank(self, argument: Argument, trial: Trial, shape: tuple[int, ...]) -> bytes:
        if has_gaps := self.spacing.has_gaps(trial):
            is_spaced = self._spec.per(argument.label) == "element"
            shape = self.spacing.shape(argument.label, trial) if is_spaced else shape
        shape = self._shape(argument, shape)
        if argument.role is not Role.SCRATCH and self._starts_empty(argument):
            return self._array(argument, trial, np.zeros([0] * len(shape)))
        if argument.role is Role.SCRATCH or argument.label in self._spec.calling.gradient_of:
            return self._array(argument, trial, np.zeros(shape))
        # Where a port may leave elements unwritten, a NaN of its own must be told from ours.
        staging = trial.case.staging
        may_stay = has_gaps or trial.may_be_declined or staging.nan_row is not None
        return self._array(
            argument, trial, np.full(shape, UNWRITTEN if may_stay else self.form.fill)
        )

    def _array(self, argument: Argument, trial: Trial, values: Array) -> bytes:
        if padding := self.spacing.offset(argument.label, trial):
            values = np.concatenate([np.full(padding, np.nan), values.ravel()])
        if argument.type.element == BITS16:
            values = to_bits(values, self._binding.precision)
        return protocol.array(values)
