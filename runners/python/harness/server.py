"""Answers one request: converts its values, calls the port, and writes back what it finds."""

from __future__ import annotations

import functools
import struct
import sys
from collections.abc import Iterator
from typing import Any

from .arrays import ALIASED, BLOCK, BROADCAST, REUSED, ROW_SLICED, STRIDED, THROUGH_SUM
from .calls import ABSENT, call, converter, let_jax_trace_records, resolve
from .compilers import Compilers
from .failures import Failures, NotLoaded
from .gradients import addends_of, gradients, sum_in
from .layers import layer_for
from .results import (
    NARROW_BITS,
    Held,
    Unclear,
    is_public_field,
    member_at,
    narrow_bits,
    output_in,
    pack_member,
    sample_of,
)
from .tensors import Tensors
from .wire import NO_VALUE, Malformed, pack, pack_if_changed, split

OK, RAISED, MALFORMED, NOT_SET_UP, OVERWROTE = (struct.pack("<d", code) for code in (0, 1, 2, 4, 5))
NARROWED = 9


class Server:
    def __init__(
        self,
        plan: dict[str, Any],
        target: Any,
        failures: Failures,
        module: Any = None,
        owns_process: bool = False,
    ) -> None:
        """`target` is the function, or its class. A free forward pass is found in `module`."""
        self.module = module
        self.plan, self.target, self.failures = plan, target, failures
        self.converters = [converter(at, **slot) for at, slot in enumerate(plan["slots"])]
        self.arrays = [at for at, slot in enumerate(plan["slots"]) if slot["container"]]
        if plan["slots"][plan["x"]]["container"] == "jax" and "jax" in sys.modules:
            let_jax_trace_records()
        self.tensors = Tensors(plan, target)
        self.compilers = Compilers(owns_process)
        self.layer = layer_for(target, plan)
        self.function: Any = None
        self.held = Held()
        self.settings: list[Any] | None = None
        if not plan["constructor"]:
            self.function = getattr(target, plan["name"]) if plan["scope"] else target

    def answer(self, request: bytes) -> bytes:
        *raw, (_, (renew,)), (_, (layout,)) = split(request)
        x, out = self.plan["x"], self.plan["out"]
        is_aliased = layout == ALIASED and out is not None
        if is_aliased and (raw[x][0], self.plan["slots"][x]) != (
            raw[out][0],
            self.plan["slots"][out],
        ):
            return NOT_SET_UP + b"takes an output of another type or shape than its input"
        try:
            values = self.convert(raw, int(layout))
            fresh = self.plan["constructor"] and (renew or self.function is None)
            earlier_object = self.updatable(raw, layout)
            makes = fresh and not self.plan["gradients"]
            weights = self.make_object(values, earlier_object) if makes else {}
        except (Exception, NotLoaded) as error:
            return self.lack(error) or NOT_SET_UP + self.account("could not be set up:", error)
        try:
            # A layer may keep its gradients, and an output may be a view of a reused array.
            is_trained = self.plan["constructor"] and self.plan["forward"]
            earlier = [] if is_trained or layout == REUSED else self.held.results
            samples = list(map(sample_of, earlier))
            begin = self.call_forward if self.plan["forward"] else self.call_port
            if self.plan["gradients"]:
                begin = functools.partial(self.differentiate, through_sum=layout == THROUGH_SUM)
            result = begin(values, raw[x][0])
            if any(getattr(self.layer.made, name, None) is not weights[name] for name in weights):
                # It makes its weights on its first call, so ours can only be set after that.
                values = self.convert(raw, int(layout))
                self.set_weights(values)
                result = begin(values, raw[x][0])
            if self.plan["forward"]:
                result = self.call_port(values, raw[x][0], result)
            # A lazy library computes only now, and may raise only now.
            given = (slot for slot in self.arrays if values[slot] is not ABSENT)
            shown = [slot for slot in given if not (is_aliased and slot == x)]
            after = [NO_VALUE] * len(values)
            for slot in shown:
                after[slot] = pack_if_changed(values[slot], *raw[slot])
            status = OK if samples == list(map(sample_of, earlier)) else OVERWROTE
            packed, bits = self.pack_result(result, values, shown, raw[x][0], after)
            is_narrowed = bits and bits < NARROW_BITS.get(self.plan["slots"][x]["element"], 64)
            remark = struct.pack("<2d", NARROWED, bits) if is_narrowed else b""
            return b"".join([remark, status, packed, *after])
        except Malformed as error:
            return MALFORMED + f"gave {error}".encode(errors="replace")
        except Unclear as error:
            return NOT_SET_UP + str(error).encode(errors="replace")
        except (Exception, SystemExit, NotLoaded) as error:
            return self.lack(error) or RAISED + self.account("raised", error)

    def convert(self, raw: list[tuple[Any, Any]], layout: int) -> list[Any]:
        x, out = self.plan["x"], self.plan["out"]
        layouts = dict.fromkeys(range(len(raw)), 0 if layout in (ROW_SLICED, BROADCAST) else layout)
        if layout == BROADCAST:
            layouts[x] = BROADCAST
        elif layout == ROW_SLICED:
            layouts.update({x: ROW_SLICED, out: BLOCK})
        elif layout == STRIDED and self.plan["slots"][x]["container"] == "torch":
            layouts.update(dict.fromkeys(self.plan["weights"], 0))  # As every parameter is.
        values = [
            ABSENT if shape is None else convert(shape, numbers, layouts[slot])
            for slot, (convert, (shape, numbers)) in enumerate(zip(self.converters, raw))
        ]
        if layout == ALIASED and out is not None:
            values[out] = values[x]
        return values

    def call_forward(self, values: list[Any], shape: tuple[int, ...]) -> Any:
        forward = self.plan["forward"]
        holder = (self.layer.made or self.target) if forward["scope"] else self.module
        with self.compilers.ready_for(shape):
            return call(
                getattr(holder, forward["name"]), forward["call"], self.tensors.wrapped(values)
            )

    def differentiate(self, values: list[Any], shape: tuple[int, ...], through_sum: bool) -> Any:
        slots = self.plan["gradients"]
        main = next(iter(slots))

        def forward(subjects: dict[str, Any]) -> tuple[Any, ...]:
            given = list(values)
            for label, slot in slots.items():
                given[slot] = subjects[label]
            if self.plan["addends"]:
                x, residual = self.plan["addends"]
                given[x], given[residual] = addends_of(given[x])
            if self.plan["constructor"]:
                self.make_object(given)
            result = self.call_port(given, shape)
            output = output_in(result, shape, given, self.plan)
            return (output, sum_in(result, output, subjects[main])) if upstream[1:] else (output,)

        subjects = {label: values[slot] for label, slot in slots.items()}
        upstream = [values[self.plan["x"]]]
        if through_sum:
            upstream.append(gradients(forward, subjects, upstream)[main])
        return gradients(forward, subjects, upstream)

    def call_port(self, values: list[Any], shape: tuple[int, ...], saved: Any = None) -> Any:
        """`saved` is what the forward pass returned."""
        given = self.tensors.wrapped(values)
        nulls = [slot for slot in self.plan["nullable"] if values[slot] is ABSENT]
        passed = [None if slot in nulls else value for slot, value in enumerate(given)]
        with self.compilers.ready_for(shape):
            result = call(self.function, self.plan["call"], passed, saved)
        return self.tensors.taken_back(
            list(result) if isinstance(result, Iterator) else result, given, values
        )

    def lack(self, error: BaseException) -> bytes:
        """The reply if the error is not the port's fault. Else empty."""
        if lack := self.failures.lack(error):
            return NOT_SET_UP + lack.encode(errors="replace")
        # Such a name would be there, had the file been run as a program.
        missing = tuple(f"name '{name}' " for name in self.plan.get("globals", ()))
        if isinstance(error, NameError) and str(error).startswith(missing):
            return NOT_SET_UP + self.account("needs what the file's program sets:", error)
        return b""

    def account(self, verb: str, error: BaseException) -> bytes:
        return f"{verb} {self.failures.describe(error)}".encode(errors="replace")

    def updatable(self, raw: list[tuple[Any, Any]], layout: float) -> Any:
        """The object of the call before, if it would be made again but for its assigned weights."""
        before, self.settings = self.settings, None
        if layout != REUSED or self.plan["forward"] or not self.plan["constructor"]:
            return None
        refilled = [self.plan["x"], *self.plan["assignments"].values()]
        self.settings = [
            (shape, None if shape is None or slot in refilled else bytes(numbers))
            for slot, (shape, numbers) in enumerate(raw)
        ]
        return self.layer.made if self.settings == before else None

    def make_object(self, values: list[Any], earlier: Any = None) -> dict[str, Any]:
        """Construct the layer and set its weights. Returns the attributes that were set."""
        self.function = None
        if self.plan["blank"]:
            self.layer.made = object.__new__(self.target)
            fields = resolve(self.plan["constructor"]["arguments"], values)
            for name, value in (*self.plan["presets"], *fields.items()):
                object.__setattr__(self.layer.made, name, value)
            self.function = getattr(self.layer.made, self.plan["name"])
            return {}
        constructor = functools.partial(self.layer.construct, self.target)
        self.layer.prepare(
            call(constructor, self.plan["constructor"], self.tensors.wrapped(values)),
            values[self.plan["x"]],
            lambda function: call(function, self.plan["call"], values),
        )
        self.set_weights(values)
        if earlier is not None:
            self.layer.hand_over(earlier)
            self.function = self.layer.method()
        return {name: getattr(self.layer.made, name, None) for name in self.plan["assignments"]}

    def set_weights(self, values: list[Any]) -> None:
        wrapped = self.tensors.wrapped(values)
        for name, slot in self.plan["assignments"].items():
            plain, own = resolve(slot, values), resolve(slot, wrapped)
            # An object that holds a library's array stays, and only gets the new array.
            is_own = isinstance(plain, list) and isinstance(
                getattr(self.layer.made, name, None), type(own)
            )
            self.layer.set_weight(name, own if is_own else plain)
        self.function = self.layer.method()

    def pack_result(
        self, result: Any, values: list[Any], shown: list[int], shape: Any, after: list[bytes]
    ) -> tuple[bytes, int | None]:
        """The packed main output, and its `narrow_bits`. Further outputs go into `after`."""
        has_out = self.plan["out"] in shown
        try:
            if self.plan["gradients"]:
                output = result[next(iter(self.plan["gradients"]))]
            elif result is None and self.plan["output_field"]:
                output = self.tensors.opened(member_at(self.layer.made, self.plan["output_field"]))
            else:
                output = output_in(result, shape, values, self.plan)
        except Unclear:
            if not has_out:
                raise
            output = None
        bundle = None if output is result and not has_out else result
        for slot, in_object, path in self.plan["further"]:
            member = member_at(self.layer.made if in_object else bundle, path)
            after[slot] = pack_member(self.tensors.opened(member))
        for slot in shown:
            if output is values[slot]:
                return struct.pack("<2d", -2, slot), None
        self.held.add(
            None if has_out or is_public_field(output, self.layer.made) else output, shape
        )
        return NO_VALUE if output is None else pack(output), narrow_bits(output)
