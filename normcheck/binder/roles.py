"""Infers a call: the roles that names give, then the rest by what is left."""

import itertools

from normcheck.binder import names
from normcheck.binder.calls import spell_draft
from normcheck.binder.draft import (
    Alternatives,
    CallDraft,
    Choice,
    Draft,
    omitted_weights,
    opened,
)
from normcheck.binder.objects import make_object
from normcheck.binder.parameters import leave_the_rest, name_all, settle_epsilon
from normcheck.binder.sizes import settle_sizes
from normcheck.binding import Role
from normcheck.options import Options
from normcheck.signature import Function, Kind
from normcheck.specs import Spec


def infer_call(function: Function, spec: Spec, options: Options) -> CallDraft:
    call = CallDraft(function)
    name_all(call.arguments, spec, describes_object=False)
    choices = _settle_arrays(call, spec, options)
    settle_epsilon(call.arguments)
    choices += settle_sizes(call)
    leave_the_rest(call.arguments, undecided=[draft for one in choices for draft in one[0]])
    make_object(call, spec)
    if choices:
        raise _choice(call, choices[0] if len(choices) == 1 else _product(choices))
    return call


def _product(choices: list[Alternatives]) -> Alternatives:
    combinations = itertools.product(*choices)
    return [
        {draft: role for part in parts for draft, role in part.items()} for parts in combinations
    ]


def _choice(call: CallDraft, alternatives: Alternatives) -> Choice:
    calls = []
    for alternative in alternatives:
        for draft, (role, weight) in alternative.items():
            draft.role, draft.weight = role, weight
        calls.append(spell_draft(call))
    unclear = " and ".join(draft.name for draft in alternatives[0])
    return Choice(f"what to pass for {unclear} is not clear from the names", calls)


def _settle_arrays(call: CallDraft, spec: Spec, options: Options) -> list[Alternatives]:
    """Arrays with unknown or clashing names take the roles that are left, in textbook order."""
    drafts = list(opened(call.arguments))
    direct = {draft.role for draft in call.arguments} & {Role.X, Role.OUT}
    for draft in drafts:
        if draft.role in direct and draft not in call.arguments:
            draft.role = Role.SCRATCH  # Training code keeps a copy in its layer's struct.
    for label in ("x", "out", *spec.weight_names):
        rivals = [draft for draft in drafts if draft.label == label]
        if len(rivals) > 1:
            required = [draft for draft in rivals if not draft.has_default]
            sure = [d for d in rivals if names.squashed(d.name) in (label, "input", "output")]
            keep = next((group for group in (required, sure) if len(group) == 1), [])
            for draft in rivals:
                if draft not in keep:
                    draft.role, draft.weight = None, ""
    if not call.has(Role.X) and not _unnamed(drafts):
        for draft in drafts:
            draft.role = Role.X if draft.role is Role.OUT else draft.role
    unnamed = _unnamed(drafts)
    held = {field.name for field in call.function.owner.fields} if call.function.owner else set()
    not_wanted = call.weights() | (omitted_weights(spec, options) if len(unnamed) < 3 else set())
    not_wanted |= {named[1] for name in held if (named := names.array_role(name, spec))}
    wanted = [(Role.X, "")] * (not call.has(Role.X))
    wanted += [(Role.WEIGHT, name) for name in spec.weight_names if name not in not_wanted]
    returns_array = call.function.returns.kind in (Kind.ARRAY, Kind.UNKNOWN)
    spare = len(unnamed) == len(wanted) + 1 and not call.has(Role.OUT) and not returns_array
    outs = [draft for draft in unnamed if draft.type.writable and spare]
    if len(outs) > 2:
        outs = list(dict.fromkeys((outs[0], outs[-1], outs[1])))
    alternatives: Alternatives = [
        {
            out: (Role.OUT, ""),
            **dict(zip([d for d in unnamed if d is not out], wanted, strict=True)),
        }
        for out in outs
    ] or [dict(zip(unnamed, wanted, strict=False))]
    alternatives += _lettered(drafts, alternatives[0], spec)
    if len(alternatives) > 1:
        return [alternatives]
    for draft, (role, weight) in alternatives[0].items():
        draft.role, draft.weight = role, weight
    return []


def _unnamed(drafts: list[Draft]) -> list[Draft]:
    arrays = (draft for draft in drafts if draft.kind in (Kind.ARRAY, Kind.UNKNOWN))
    return [draft for draft in arrays if draft.role is None and not draft.has_default]


def _lettered(
    drafts: list[Draft], guessed: dict[Draft, tuple[Role, str]], spec: Spec
) -> Alternatives:
    """In (a, b, c), b may be just the second letter, and not the bias."""
    b = next((draft for draft in drafts if draft.name == "b" and draft.weight), None)
    later = [
        d
        for d, (_, weight) in guessed.items()
        if b and weight and drafts.index(d) > drafts.index(b)
    ]
    if not b or not later or len(spec.weights) < 2:
        return []
    swapped = {**guessed, b: guessed[later[0]], later[0]: (Role.WEIGHT, b.weight)}
    guessed[b] = (Role.WEIGHT, b.weight)
    return [swapped]
