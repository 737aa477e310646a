"""Infers a call: the roles that names give, then the rest by what is left."""

import itertools

from normcheck.binder.addends import leave_out_further_inputs, may_be_absent, settle_addends
from normcheck.binder.array_names import array_role, role_of
from normcheck.binder.calls import spell_draft
from normcheck.binder.completeness import omitted_weights
from normcheck.binder.draft import Alternatives, CallDraft, Choice, Draft, opened
from normcheck.binder.interpretation import start_call
from normcheck.binder.launches import neutralise_extras
from normcheck.binder.objects import make_object
from normcheck.binder.parameters import apply_settings, leave_the_rest, name_all, settle_epsilon
from normcheck.binder.sizes import settle_sizes
from normcheck.config.options import Options
from normcheck.suite.calling import Calling
from normcheck.suite.specs import Spec
from normcheck.toolkit.binding import Role
from normcheck.toolkit.code import Body
from normcheck.toolkit.naming import squashed, words
from normcheck.toolkit.signature import Function, Kind


def infer_call(function: Function, spec: Spec, options: Options) -> CallDraft:
    return settle_roles(start_call(function, spec), spec, options, spec.calling)


def settle_roles(call: CallDraft, spec: Spec, options: Options, calling: Calling) -> CallDraft:
    """Give every argument a role. `calling` is the checked op's, even for its forward pass."""
    apply_settings(call.arguments, calling)
    leave_out_further_inputs(call, spec)
    name_all(call.arguments, spec, describes_object=False)
    settle_addends(call, spec)
    _settle_clashes(call, spec)
    _swap_by_use(call, spec)
    _fill_caches(call)
    _take_first_for_input(call)
    choices = _settle_arrays(call, spec, options)
    neutralise_extras(call, spec)
    settle_epsilon(call.arguments)
    choices += settle_sizes(call)
    _leave_out_unread(call)
    _leave_out_optional(call, spec)
    _leave_own_state(call)
    leave_the_rest(call.arguments, undecided=[draft for choice in choices for draft in choice[0]])
    if not call.constructor:
        make_object(call, spec, calling)
    if choices:
        raise _choice(call, choices[0] if len(choices) == 1 else _product(choices))
    return call


def _leave_out_unread(call: CallDraft) -> None:
    """An untyped parameter that the body never names can be null, unless the body is a stub.

    That includes a buffer for the output, which the function must then return.
    """
    read = call.function.mentions
    if any(draft.role is Role.X and draft.name in read for draft in call.arguments):
        for draft in call.arguments:
            is_untyped = draft.parameter.type.kind is Kind.UNKNOWN and not draft.has_default
            is_open = is_untyped and draft.role in (None, Role.OUT)
            draft.role = Role.NULL if is_open and draft.name not in read else draft.role


def _leave_out_optional(call: CallDraft, spec: Spec) -> None:
    """Pass null for what we cannot make, such as a stream, if the function allows for that."""
    # Where no weight is found, it may be one.
    for draft in call.arguments if call.weights() or call.function.owner else ():
        is_open = draft.kind is Kind.OTHER and not (draft.role or draft.has_default)
        is_spare = is_open and array_role(draft.name, spec) in (None, (Role.SCRATCH, ""))
        if is_spare and may_be_absent(draft.parameter, call.function):
            draft.role = Role.NULL


def _swap_by_use(call: CallDraft, spec: Spec) -> None:
    """Some call the gradient that comes in `grad_in`. The one that the body writes is dx."""
    routine = call.function.routine if spec.calling.gradient_of else None
    written = {step.target[0] for step in routine.body.steps if step.target} if routine else set()
    by_role = {draft.role: draft for draft in call.arguments}
    first, out = by_role.get(Role.X), by_role.get(Role.OUT)
    if not (first and out and first.name in written and out.name not in written):
        return
    if first.type.writable and "in" in words(out.name) and "out" in words(first.name):
        arrays = first.array, out.array
        first.take_for(Role.OUT, arrays[1])
        out.take_for(Role.X, arrays[0])


def _fill_caches(call: CallDraft) -> None:
    """A tensor called `cache` that the function may write is there for its backward pass."""
    for draft in _unnamed(list(opened(call.arguments))):
        if draft.type.tensor and draft.type.writable and "cache" in words(draft.name):
            draft.take_for(Role.SCRATCH)


def _take_first_for_input(call: CallDraft) -> None:
    """An untyped `tokens` is named like a size, but is the input if nothing else can be."""
    if call.arguments and not (call.has(Role.X) or _unnamed(list(opened(call.arguments)))):
        first = call.arguments[0]
        if first.parameter.type.kind is Kind.UNKNOWN and not (first.role or first.has_default):
            first.kind = Kind.ARRAY


def _leave_own_state(call: CallDraft) -> None:
    """A struct's field that has no role, and that the function itself writes, is its own state.

    It starts as zero, or as a buffer of zeros if the function only fills it.
    """
    body = call.function.routine.body if call.function.routine else Body()
    for record in (draft for draft in call.arguments if draft.role is Role.RECORD):
        structure = record.type.structure
        for field in record.fields if structure and structure.is_remade else ():
            name = f".{field.parameter.name}"
            is_open = any(each.role is None and not each.has_default for each in opened([field]))
            if not (is_open and name in body.assigns) or field.kind is Kind.REAL:
                continue
            if field.kind is Kind.ARRAY and name not in body.replaces:
                field.take_for(Role.SCRATCH)
            elif field.kind is not Kind.RECORD or name in body.replaces:
                field.role, field.guess = Role.DEFAULT, f"{field.parameter.name} starts as zero"


def _product(choices: list[Alternatives]) -> Alternatives:
    combinations = itertools.product(*choices)
    return [
        {draft: role for part in parts for draft, role in part.items()} for parts in combinations
    ]


def _choice(call: CallDraft, alternatives: Alternatives) -> Choice:
    calls = []
    for alternative in alternatives:
        for draft, (role, array) in alternative.items():
            draft.role, draft.array = role, array
        calls.append(spell_draft(call))
    unclear = " and ".join(draft.name for draft in alternatives[0])
    return Choice(f"what to pass for {unclear} is not clear from the names", calls)


def _settle_clashes(call: CallDraft, spec: Spec) -> None:
    """Where two arrays' names give the same role, the likelier one keeps it."""
    drafts = list(opened(call.arguments))
    direct = {draft.role for draft in call.arguments} & {Role.X, Role.OUT}
    for draft in drafts:
        if draft.role in direct and draft not in call.arguments:
            # Training code keeps a copy in its layer's struct.
            draft.role, draft.array = Role.SCRATCH, ""
    sole = (Role.X, Role.OUT, Role.WEIGHT, Role.INPUT, Role.RESULT)
    for named in dict.fromkeys((draft.role, draft.label) for draft in drafts if draft.role in sole):
        rivals, label = [draft for draft in drafts if (draft.role, draft.label) == named], named[1]
        required = [draft for draft in rivals if not draft.has_default]
        sure = [rival for rival in rivals if squashed(rival.name) in (label, "input", "output")]
        kept = next((group for group in (rivals, required, sure) if len(group) == 1), [])
        for draft in rivals:
            if draft not in kept:
                draft.role, draft.array = None, ""
    # With no x, the array that is named like an output is the input if no other can be it, or
    # if only another can be written.
    outs, unnamed = [draft for draft in drafts if draft.role is Role.OUT], _unnamed(drafts)
    is_read_only = all(draft.type.kind is Kind.ARRAY and not draft.type.writable for draft in outs)
    has_other_out = is_read_only and any(draft.type.writable for draft in unnamed)
    for draft in outs if not call.has(Role.X) and (has_other_out or not unnamed) else ():
        draft.role, draft.array = role_of(spec.input_names[0], spec)


def _settle_arrays(call: CallDraft, spec: Spec, options: Options) -> list[Alternatives]:
    """Arrays with unknown names take the roles that are left, in textbook order."""
    drafts = list(opened(call.arguments))
    returns_array = call.function.returns.kind in (Kind.ARRAY, Kind.UNKNOWN)
    output = role_of(spec.primary_output, spec)
    writable = [draft for draft in drafts if draft.kind is Kind.ARRAY and draft.type.writable]
    if len(writable) == 1 and _is_the_output(writable[0], call, spec):
        writable[0].role, writable[0].array = output  # There is nowhere else for it to go.
    unnamed = _unnamed(drafts)
    held = {field.name for field in call.function.owner.fields} if call.function.owner else set()
    not_wanted = {*call.weights(), *spec.calling.unused}
    if len(unnamed) <= len(spec.weights):
        not_wanted |= omitted_weights(spec, options)
    not_wanted |= {named[1] for name in held if (named := array_role(name, spec))}
    given = {draft.named for draft in call.values()}
    wanted = [named for name in spec.input_names if (named := role_of(name, spec)) not in given]
    wanted += [(Role.WEIGHT, name) for name in spec.weight_names if name not in not_wanted]
    spare = len(unnamed) == len(wanted) + 1 and not call.has(Role.OUT) and not returns_array
    outs = [draft for draft in unnamed if draft.type.writable and spare]
    if len(outs) > 2:  # An output stands first, last, or after the input.
        outs = list(dict.fromkeys((outs[0], outs[-1], outs[1])))
    alternatives: Alternatives = [
        {
            out: output,
            **dict(zip([d for d in unnamed if d is not out], wanted, strict=True)),
        }
        for out in outs
    ] or [dict(zip(unnamed, wanted, strict=False))]
    alternatives += _lettered(drafts, alternatives[0], spec)
    if len(alternatives) > 1:
        return [alternatives]
    labels = [array or role.value for role, array in alternatives[0].values()]
    are_addends = len(labels) == len(unnamed) and set(labels) == {*spec.calling.interchangeable}
    # Beside saved values, an array with an unknown name may be one more of them.
    may_be_saved = any(draft.array in spec.calling.saved for draft in drafts) and call.has(Role.X)
    for draft, (role, array) in alternatives[0].items():
        if role is not Role.WEIGHT and (len(unnamed) == 1 or are_addends) and not may_be_saved:
            # No guess: the role is required, and nothing else can have it.
            draft.role, draft.array = role, array
        else:
            draft.take_for(role, array)
    return []


def _is_the_output(written: Draft, call: CallDraft, spec: Spec) -> bool:
    """Whether the only array that can be written is not the input, overwritten in place."""
    returns = call.function.returns.kind
    if returns in (Kind.ARRAY, Kind.UNKNOWN):
        # In `float *norm(float *rms, ...)`, the array is only named like a statistic.
        is_returned = returns is Kind.ARRAY and written.name == call.function.result_name
        return is_returned and written.role is Role.ROW_SCRATCH
    unnamed = _unnamed(list(opened(call.arguments)))
    if call.function.gpu and unnamed[:1] not in ([], [written]) and written.name in ("B", "b"):
        return True  # In (A, B), it is the second letter, and not the bias.
    is_other_the_input = len(unnamed) == 2 and (
        call.weights() >= {*spec.weight_names} or bool(call.function.gpu and written is unnamed[1])
    )
    return written.role is None and (call.has(Role.X) or is_other_the_input)


def _unnamed(drafts: list[Draft]) -> list[Draft]:
    arrays = (draft for draft in drafts if draft.kind in (Kind.ARRAY, Kind.UNKNOWN))
    return [draft for draft in arrays if draft.role is None and not draft.has_default]


def _lettered(
    drafts: list[Draft], guessed: dict[Draft, tuple[Role, str]], spec: Spec
) -> Alternatives:
    """The other reading of (a, b, c), in which b is just the second letter, and not the bias."""
    b = next((draft for draft in drafts if draft.name == "b" and draft.array), None)
    later = [
        d for d, (_, array) in guessed.items() if b and array and drafts.index(d) > drafts.index(b)
    ]
    if not b or not later or len(spec.weights) < 2:
        return []
    swapped = {**guessed, b: guessed[later[0]], later[0]: (Role.WEIGHT, b.array)}
    guessed[b] = (Role.WEIGHT, b.array)
    return [swapped]
