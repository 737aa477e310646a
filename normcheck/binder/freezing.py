"""Makes bindings of a call whose roles are settled."""

import itertools
import re
from collections.abc import Iterator

from normcheck.binder.addends import receivers
from normcheck.binder.completeness import check_complete
from normcheck.binder.draft import CallDraft, Draft, Unbindable, opened
from normcheck.binder.optional import optional_weights
from normcheck.binder.parameters import is_rate
from normcheck.binder.state import unset_variables
from normcheck.binder.tensors import axes_guess
from normcheck.config.options import PRECISIONS, Options
from normcheck.suite.specs import Spec
from normcheck.toolkit.binding import (
    ARRAY_ROLES,
    SUM_GRADIENT,
    Argument,
    Binding,
    Forward,
    Instance,
    Place,
    Role,
)
from normcheck.toolkit.signature import BITS16, Kind, Type

_FORMATS = {"bfloat16": r"bf(loat)?16", "float16": r"(?<!b)f(p|loat)?16|half"}


def freeze(call: CallDraft, spec: Spec, options: Options) -> list[Binding]:
    """One binding for each type that the input may have, and each meaning of its result."""
    check_complete(call, spec, options)
    x = next(draft for draft in call.values() if draft.role is Role.X)
    for draft in call.values() if len(spec.inputs) > 1 else ():
        # Names do not say which of several arrays an offset or a stride is for.
        if draft.role is Role.OFFSET:
            draft.fix(0, Kind.INTEGER)
        elif draft.role is Role.INCREMENT:
            draft.fix(1, Kind.INTEGER)
        draft.role, draft.shifts = Role.WIDTH if draft.role is Role.STRIDE else draft.role, ()
    types = x.type.guesses or (x.type,)
    fitting = [type for type in types if options.rank in (None, type.depth) or not type.depth]
    usable = [type for type in fitting or types if _suits_all_inputs(type, call, spec)]
    if not usable:
        raise Unbindable("takes inputs that are not nested alike")
    guesses = (*call.guesses, *filter(None, _guesses(call, x, spec, is_stated=bool(options.call))))
    sure = [draft for draft in call.further if not _may_be_the_output(draft, call)]
    bindings = [_binding(call, type, sure, spec, options) for type in usable]
    if len(sure) < len(call.further):  # It may work in place, and return only that statistic.
        writable = (type for type in usable if type.writable)
        in_place = [_binding(call, type, call.further, spec, options) for type in writable]
        # A bare pointer does not show that it is too short for an output, so try that last.
        bindings = bindings + in_place if call.function.returns.sized else in_place + bindings
    axes = _axes_guess(x) if _axes_guess(x) in guesses else ""
    return [binding._replace(guesses=guesses, axes_guess=axes) for binding in bindings]


def _axes_guess(x: Draft) -> str:
    return x.axes_guess or axes_guess(x.name, x.type)


def _suits_all_inputs(x: Type, call: CallDraft, spec: Spec) -> bool:
    declared = [
        draft.type.guesses or (draft.type,)
        for draft in call.values()
        if draft.role is Role.INPUT and draft.type.kind is Kind.ARRAY
        if _per(draft, spec) == "element"
    ]
    return all(any(type.depth == x.depth for type in types) for types in declared)


def _guesses(call: CallDraft, x: Draft, spec: Spec, is_stated: bool) -> Iterator[str]:
    """The phrase of each guess, or "". With --call, the axes and output count as confirmed."""
    yield from (draft.guess for draft in call.values())
    if not is_stated:
        yield _axes_guess(x)
        yield x.type.assumption and f"{x.name} {x.type.assumption}"
        yield "" if call.has(Role.OUT) else call.output_guess
        for draft in (draft for draft in call.values() if draft.role is Role.INPUT):
            if (saved := spec.calling.saved.get(draft.array)) and saved.taken_for:
                yield f"{draft.name} is taken for {saved.taken_for}"
    held = (*opened(call.constructor_arguments), *call.assignments)
    given = [draft.name for draft in held if draft.role is not Role.DEFAULT]
    earlier = [call.constructor.routine] if call.constructor else []
    for step in filter(None, (call.forward, call)):
        yield from unset_variables(step.function, earlier, given)
        earlier.append(step.function.routine)


def _binding(
    call: CallDraft, x: Type, further: list[Draft], spec: Spec, options: Options
) -> Binding:
    precision = _precision(call, x, spec, options)
    slots, optional, received = itertools.count(), _optional(call, spec), receivers(call, spec)

    def argument(draft: Draft) -> Argument:
        assert draft.role is not None
        if draft in call.arguments and _is_optional_out(draft, call, x):
            return Argument(draft.parameter, Role.OUT, x, next(slots), optional=True)
        plain = Argument(draft.parameter, draft.role, draft.type, array=draft.array)
        if draft.role in (Role.DEFAULT, Role.NULL, Role.RECORD, Role.SAVED):
            fields = tuple(map(argument, draft.fields)) if draft.role is Role.RECORD else ()
            return plain._replace(fields=fields, place=draft.place)
        if draft.place:
            resolved = draft.type
        elif draft.role in ARRAY_ROLES:
            resolved = _array_type(draft, x, call, spec)
        else:
            resolved = _scalar_type(draft)
        if resolved.generic:
            # Statistics are not kept in 16 bits.
            is_narrow = draft.role is Role.INPUT and _per(draft, spec) == "row" and x.depth is None
            element = min(precision, "float32", key=PRECISIONS.index) if is_narrow else precision
            resolved = resolved._replace(element=element)
        receives, must_receive = received.get(draft, ("", False))
        return plain._replace(
            type=resolved,
            slot=next(slots),
            optional=draft in optional,
            constant=draft.constant,
            shifts=draft.shifts,
            may_be_count=draft.may_be_count,
            place=draft.place,
            receives=receives,
            must_receive=must_receive,
        )

    arguments = tuple(map(argument, call.arguments))
    instance = call.constructor and Instance(
        call.constructor,
        tuple(map(argument, call.constructor_arguments)),
        tuple(map(argument, call.assignments)),
    )
    forward = None
    if first := call.forward:
        given = tuple(map(argument, first.arguments))
        forward = Forward(first.function, given, first.output, first.is_differentiated)
    buffers = {draft.array for draft in call.values() if draft.role is Role.RESULT}
    returned = (draft for draft in further if draft.array not in buffers)
    output = call.output._replace(further=tuple(map(argument, returned)))
    trains = _trains(call, spec)
    return Binding(call.function, arguments, instance, precision, output, (), forward, trains)


def _may_be_the_output(statistic: Draft, call: CallDraft) -> bool:
    """Whether it is a lone returned array, whatever its name, of a port with no out."""
    is_alone = statistic.place == Place() and statistic.role is Role.ROW_SCRATCH
    return is_alone and statistic.kind is not Kind.REAL and not call.has(Role.OUT)


def _precision(call: CallDraft, x: Type, spec: Spec, options: Options) -> str:
    arrays = [
        _array_type(draft, x, call, spec)
        for draft in call.values()
        if draft.role in ARRAY_ROLES and draft.role is not Role.SCRATCH
        if _per(draft, spec) != "row"
    ]
    if call.function.returns.kind is Kind.ARRAY and not call.has(Role.OUT):
        arrays.append(call.function.returns)
    declared = {array.element for array in arrays if not array.generic} or {x.element}
    if BITS16 in declared and options.dtype not in PRECISIONS[2:]:
        return _named_format(f"{call.function.qualified_name} {x.text}", options)
    return options.dtype or max(declared, key=PRECISIONS.index)


def _named_format(names: str, options: Options) -> str:
    """The format of numbers in 16-bit integers, if the function's or the type's name states it."""
    named = [name for name, pattern in _FORMATS.items() if re.search(pattern, names.lower())]
    if len(named) != 1 or options.dtype:
        cure = "Say which with --dtype float16 or --dtype bfloat16."
        raise Unbindable(
            "holds its numbers in 16-bit integers, of a format that is not stated", cure
        )
    return named[0]


def _optional(call: CallDraft, spec: Spec) -> list[Draft]:
    """The arguments that some cases omit. A backward pass is always given its weights."""
    drafts = [draft for draft in call.arguments if draft.array == SUM_GRADIENT]
    if not call.forward:
        drafts += [draft for draft in call.values() if draft.role is Role.EPSILON]
    drafts = [draft for draft in drafts if draft.parameter.default]
    if call.forward or spec.calling.gradient_of:
        return drafts
    given = {draft.array: draft for draft in call.arguments if draft.role is Role.WEIGHT}
    weights = {name: given[name].parameter for name in spec.weight_names if name in given}
    return [*drafts, *map(given.__getitem__, optional_weights(weights, call.function.routine))]


def _trains(call: CallDraft, spec: Spec) -> bool:
    """Whether the function is a training step: it takes a learning rate, or sets a weight."""
    routine = call.function.routine if call.forward else None
    assigned = {step.target[-1] for step in routine.body.steps} if routine else set()
    held = (*call.assignments, *call.constructor_arguments)
    sets_weight = any(f".{draft.name}" in assigned for draft in held if draft.role is Role.WEIGHT)
    return sets_weight or any(is_rate(draft, spec.calling) for draft in call.values())


def _is_optional_out(draft: Draft, call: CallDraft, x: Type) -> bool:
    """Whether this is NumPy's `out=None`, for which callers may pass a view to fill."""
    is_spare = draft.role is Role.DEFAULT and not call.has(Role.OUT, Role.INPUT)
    takes_views = x.depth is None and x.writable and not x.tensor
    return is_spare and takes_views and (draft.name, draft.parameter.default) == ("out", "None")


def _per(draft: Draft, spec: Spec) -> str:
    return "row" if draft.role is Role.ROW_SCRATCH else spec.per(draft.array)


def _array_type(draft: Draft, x: Type, call: CallDraft, spec: Spec) -> Type:
    """The array's type. One that the source leaves open gets the same container as x."""
    per = _per(draft, spec)
    if draft.role is Role.X:
        return x
    if draft.type.kind in (Kind.ARRAY, Kind.REAL) and not draft.type.guesses:
        return draft.type
    takes_one_row = x.depth == 1 and not call.has(Role.ROWS, Role.BATCH, Role.COUNT)
    if (
        draft.role is Role.INPUT
        and per == "row"
        and takes_one_row
        and draft.type.kind is not Kind.ARRAY
    ):
        return Type(Kind.REAL)
    depth = x.depth if per == "element" or x.depth is None else 1
    is_unlike = all(
        (guess.native, guess.tensor) != (x.native, x.tensor) for guess in draft.type.guesses
    )
    if draft.type.kind is Kind.ARRAY and is_unlike:
        return draft.type.guesses[0]._replace(depth=depth or 1)
    return x._replace(depth=depth)


def _scalar_type(draft: Draft) -> Type:
    if draft.role is Role.SHAPE:
        return Type(Kind.ARRAY, "shape")
    if draft.type.kind is not Kind.UNKNOWN:
        return draft.type
    if draft.role is Role.CONSTANT:
        return Type(draft.kind)
    return Type(Kind.REAL if draft.role is Role.EPSILON else Kind.INTEGER)
