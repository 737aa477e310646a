"""Reads the replies to a trial's requests as one answer."""

import math
from collections.abc import Iterator

import numpy as np

from normcheck.binder.members import returned_statistics
from normcheck.common.entries import Diagnosis
from normcheck.common.errors import LimitError
from normcheck.execution import gradients, protocol
from normcheck.execution.answers import Answer, Problem
from normcheck.execution.bits16 import from_bits
from normcheck.execution.marshalling import UNWRITTEN, Marshaller, Request
from normcheck.execution.protocol import Reply, Status
from normcheck.suite.case import THROUGH_SUM
from normcheck.suite.specs import Spec
from normcheck.suite.trials import Trial
from normcheck.toolkit.binding import Argument, Place, Role, leaves
from normcheck.toolkit.operation import Array, Arrays
from normcheck.toolkit.signature import BITS16, Kind, Type

_PROBLEMS: dict[Status, Problem] = {
    Status.RAISED: "raised",
    Status.MALFORMED: "shape",
    Status.OVERRUN: "overrun",
    Status.NOT_SET_UP: "not-set-up",
}


class AnswerReader:
    def __init__(self, spec: Spec, marshaller: Marshaller) -> None:
        self._spacing, self._form = marshaller.spacing, marshaller.form
        self._binding = binding = marshaller.form.binding
        self._spec, self._values = spec, binding.values()
        self._x, self._out = binding.x, binding.find(Role.OUT)
        earlier = leaves(binding.forward.arguments) if binding.forward else ()
        free = {value.slot for value in earlier}
        kept = (Role.X, Role.INPUT) if binding.trains else (Role.X, Role.INPUT, Role.WEIGHT)
        # The port may overwrite the values that were saved for its backward pass.
        free |= {value.slot for value in self._values if value.label in spec.calling.saved}
        self._inputs = [
            value for value in self._values if value.role in kept and value.slot not in free
        ]
        self._further = binding.further
        self._sums = {name for name, output in spec.outputs.items() if output.per == "column"}
        # The input that the spec names first is the likeliest to be written over.
        self._receivers = [value for value in self._values if value.receives]
        self._receivers.sort(key=lambda value: value is self._x)
        statistics = returned_statistics(binding.function, spec)
        self._names_a_statistic = any(member.place == Place() for _, member in statistics)
        returns = binding.function.returns
        self._other_nesting = returns.kind is Kind.ARRAY and returns.depth != self._x.type.depth

    def answer(self, request: Request, replies: Iterator[bytes]) -> Answer:
        """Merge the replies to a request's calls.

        They are not kept: a broken port's may be huge.
        """
        trial, count = request.trial, len(request.calls) // (request.lead_in + 1)
        outputs = self._spec.outputs
        whole = {name: np.zeros(outputs[name].shape(trial.x.shape)) for name in trial.outputs}
        worst, given, written = None, set[str](), set[int]()
        for number, (sent, reply) in enumerate(zip(request.calls, replies, strict=False)):
            call, turn = divmod(number, request.lead_in + 1)
            if turn < request.lead_in:
                continue
            read = protocol.read_reply(reply, sent)
            answer = self._answer(request, sent, read)
            written.update(read.changed)
            if worst is None or _health(answer) < _health(worst):
                worst = answer
            given.update(answer.outputs)
            for name in list(whole) if answer.outputs else ():
                if name not in answer.outputs:
                    if (left := self._left_in_an_input(trial, name, call, count)) is None:
                        del whole[name]
                    else:
                        whole[name].reshape(count, -1)[call] = left
                elif name in self._sums:
                    whole[name] += answer.outputs[name].ravel()
                else:
                    whole[name].reshape(count, -1)[call] = answer.outputs[name].ravel()
        assert worst is not None
        whole = {name: values for name, values in whole.items() if name in given}
        if request.lead_in:
            whole = {name: gradients.as_from_zero(trial, name, got) for name, got in whole.items()}
        main = self._spec.primary_output
        if trial.case.staging.layout == THROUGH_SUM and main in whole:
            whole[main] = gradients.less_that_of_the_sum(self._binding, trial, whole[main], written)
        return worst._replace(outputs=worst.outputs and whole)

    def _left_in_an_input(self, trial: Trial, name: str, call: int, count: int) -> Array | None:
        """The output of a call that changed no input: where x is 0, the residual is the sum."""
        inputs = [trial.inputs[value.label] for value in self._receivers if value.receives == name]
        expected = trial.outputs[name][0].values.reshape(count, -1)[call] if inputs else 0
        parts = (values.reshape(count, -1)[call] for values in inputs)
        return min(parts, key=lambda part: float(np.abs(part - expected).sum()), default=None)

    def _answer(self, request: Request, sent: list[bytes], reply: Reply) -> Answer:
        is_sliced = request.trial.case.staging.layout == "row-sliced"
        if reply.status is Status.RAISED and is_sliced and self._out and self._out.optional:
            return Answer({})  # A port may reject a view for an optional output.
        if reply.status is Status.NOT_EMULATED:
            raise LimitError(f"on {request.trial.case.id}, it cannot be judged: {reply.message}")
        if reply.status is Status.HAZARD:
            kind, _, text = reply.message.partition("\n")
            message = f"was stopped: {text.partition('. ')[0].rstrip('.')}"
            return Answer({}, "hazard", message, hazard=Diagnosis(kind, text))
        if reply.status in _PROBLEMS:
            return Answer({}, _PROBLEMS[reply.status], reply.message)
        holder = self._holder(sent, reply)
        got = _after(holder, sent, reply) if holder else reply.result
        if got is None or got.ndim == 0:
            what = "nothing" if got is None else "a single number"
            message = f"returned {what}, and left its input as it was"
            return Answer({}, "shape", message, is_empty=got is None)
        returned = self._x.type if reply.holds_bits else self._binding.function.returns
        got = self._numbers(got, holder.type if holder else returned)
        if holder and (padding := self._spacing.offset(holder.label, request.trial)):
            if not np.isnan(got[:padding]).all():
                return Answer({}, "overrun", f"wrote before its offset in {holder.parameter.name}")
            got = got[padding:]
        if self._spacing.has_gaps(request.trial) and got.size > math.prod(request.shape):
            closed = self._without_gaps(got, holder, request.trial)
            if closed is None:
                parts = "rows" if request.trial.row_gap else "elements"
                return Answer({}, "overrun", f"wrote between two {parts} of its output")
            got = closed
        if self._form.width_axis != -1 and got.ndim == len(request.shape):
            got = np.moveaxis(got, self._form.width_axis, -1)
        if got.shape != request.shape:
            renested = holder.type.depth != self._x.type.depth if holder else self._other_nesting
            # A tensor that we made may have merged its leading axes as it was made.
            renested |= bool(holder and holder.type.tensor) and got.shape[-1] == request.shape[-1]
            if not renested or got.size != math.prod(request.shape):
                shapes = f"{list(got.shape)} for an input of shape {list(request.shape)}"
                return Answer({}, "shape", f"gave shape {shapes}", is_empty=not got.size)
        outputs = {self._spec.primary_output: got}
        matrix = (got.size // request.trial.width, request.trial.width)
        for name, values in self._further_in(sent, reply, holder):
            if self._is_out_again(name, values, got):
                continue
            if name == self._spec.primary_output and values.size == got.size:
                # It is the gradient of the residual, which was given the odd columns.
                is_odd = np.arange(request.trial.width) % 2
                halves = (values.reshape(matrix), got.reshape(matrix))
                outputs[name] = np.where(is_odd, *halves).reshape(got.shape)
            elif values.size == math.prod(self._spec.outputs[name].shape(matrix)):
                outputs.setdefault(name, values)
            # A statistic in another size, such as the mean of all the rows, is not ours to judge.
            elif self._spec.per(name) != "row":
                shapes = f"{list(values.shape)} for an input of shape {list(request.shape)}"
                return Answer({}, "shape", f"gave {name} in shape {shapes}")
        for argument in self._inputs if reply.changed else ():
            if self._is_violated(argument, holder, sent, reply, outputs):
                return Answer(outputs, "modified", f"changed its input {argument.parameter.name}")
        if reply.status is Status.OVERWROTE:
            return Answer(
                outputs, "overwrote", "changed the array that it returned in an earlier call"
            )
        narrowed = None if holder else reply.narrowed
        return Answer(outputs, in_place=holder is self._x, narrowed=narrowed)

    def _is_out_again(self, name: str, values: Array, got: Array) -> bool:
        """Whether a lone result that is named like a statistic is only the output buffer."""
        argument = self._further.get(name)
        if not argument or argument.place != Place() or argument.type.kind is Kind.REAL:
            return False
        return np.array_equal(values.ravel(), got.ravel()[: values.size], equal_nan=True)

    def _further_in(
        self, sent: list[bytes], reply: Reply, holder: Argument | None
    ) -> Iterator[tuple[str, Array]]:
        """Yield each further output in the reply, with its name.

        An unwritten buffer counts as a wrong output, unless a switch may have turned it off.
        """
        for name, argument in self._further.items():
            is_excused = argument.role is Role.ROW_SCRATCH and self._binding.has_switch
            if argument.slot in reply.changed or not (argument.place or is_excused):
                values = self._numbers(_after(argument, sent, reply), argument.type)
                # A port that has applied its gradients may have cleared them too.
                is_held = argument.place and argument.place.in_object
                if values.any() or not (is_held and self._binding.trains):
                    yield name, values
            elif argument.place == Place() and holder is self._x and reply.result is not None:
                yield name, reply.result  # The harness took it for the output.
        free = [argument for argument in self._receivers if argument is not holder]
        written = [argument for argument in free if self._is_changed(argument, sent, reply)]
        for argument in written or [argument for argument in free if argument.must_receive]:
            yield argument.receives, self._numbers(_after(argument, sent, reply), argument.type)

    def _without_gaps(self, got: Array, holder: Argument | None, trial: Trial) -> Array | None:
        """The output without its padding, or None if the padding was written."""
        got, label = got.ravel(), holder.label if holder else "out"
        if got.size != math.prod(self._spacing.shape(label, trial)):
            return got
        for positions in self._spacing.placings(label, trial):
            gaps = np.delete(got, positions)
            if not holder or (np.isnan(gaps) if holder is self._x else gaps == UNWRITTEN).all():
                return got[positions]
        return None

    def _numbers(self, values: Array, type: Type) -> Array:
        return from_bits(values, self._binding.precision) if type.element == BITS16 else values

    def _holder(self, sent: list[bytes], reply: Reply) -> Argument | None:
        """The argument that holds the output. None if it was returned, or is nowhere."""
        returned = reply.result is not None and reply.result.ndim > 0
        if self._out and sent[self._out.slot] != protocol.NO_VALUE:
            # A port that appends, or finds its buffer too short, may return a new one.
            unused = self._form.empty_out and self._out.slot not in reply.changed
            return None if returned and unused else self._out
        if self._binding.returns_a_statistic and self._x.type.writable and not self._out:
            return self._x
        if reply.same_as is not None and reply.same_as < len(self._values):
            return self._values[reply.same_as]
        if self._names_a_statistic and reply.result is not None and not self._out:
            return None  # If that is the statistic after all, the port has another binding.
        # An unchanged input can be the right in-place output, as a row of zeros is.
        silent = reply.result is None or self._binding.function.returns.kind is not Kind.UNKNOWN
        silent = silent or self._names_a_statistic
        in_place = self._x.slot in reply.changed or (silent and self._x.type.writable)
        return self._x if in_place and not returned else None

    def _is_violated(
        self,
        argument: Argument,
        holder: Argument | None,
        sent: list[bytes],
        reply: Reply,
        outputs: Arrays,
    ) -> bool:
        is_usual = self._spec.primary_output in self._spec.calling.written_into
        in_place = argument is holder and (is_usual or not argument.type.is_framework_tensor)
        in_place = in_place and not self._form.keeps_input
        may_change = in_place or argument.type.declared_mutable or self._form.may_overwrite
        if (argument is self._x and may_change) or not self._is_changed(argument, sent, reply):
            return False
        after = self._numbers(reply.changed[argument.slot], argument.type).ravel()
        received = outputs.get(argument.receives)
        return received is None or not np.array_equal(received.ravel(), after, equal_nan=True)

    def _is_changed(self, argument: Argument, sent: list[bytes], reply: Reply) -> bool:
        if argument.slot not in reply.changed or sent[argument.slot] == protocol.NO_VALUE:
            return False
        before, after = _sent(sent, argument), reply.changed[argument.slot]
        before, after = (self._numbers(values, argument.type) for values in (before, after))
        return not np.array_equal(before, after, equal_nan=True)


def _health(answer: Answer) -> tuple[bool, bool]:
    return bool(answer.outputs), answer.problem is None


def _after(argument: Argument, sent: list[bytes], reply: Reply) -> Array:
    changed = reply.changed.get(argument.slot)
    return _sent(sent, argument) if changed is None else changed


def _sent(values: list[bytes], argument: Argument) -> Array:
    array, _ = protocol.read_value(values[argument.slot], 0)
    assert array is not None
    return array
