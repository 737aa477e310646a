"""A binding while it is being worked out, and the last step, which freezes it."""

import itertools
from collections.abc import Iterable, Iterator

from normcheck.binder import names
from normcheck.binder.optional import optional_weights
from normcheck.binder.state import unset_variables
from normcheck.binder.tensors import axes_guess
from normcheck.config.options import PRECISIONS, Options
from normcheck.suite.specs import Spec
from normcheck.toolkit.binding import ARRAY_ROLES, Argument, Binding, Instance, Output, Role
from normcheck.toolkit.signature import BITS16, Constructor, Function, Kind, Parameter, Type


class Unbindable(Exception):
    """This function cannot be called as the op. The message goes on from its name."""

    def __init__(self, reason: str, cure: str = "") -> None:
        super().__init__(reason)
        self.cure = cure


class Choice(Exception):
    """More than one call is plausible, and only the user knows which is meant."""

    def __init__(self, reason: str, calls: list[str]) -> None:
        super().__init__(reason)
        self.calls = calls


class Draft:
    """One parameter or field. Its role is None until that is decided."""

    def __init__(self, parameter: Parameter) -> None:
        self.parameter = parameter
        self.name = parameter.name
        self.type = parameter.type
        self.kind = parameter.type.kind
        self.has_default = parameter.default is not None
        self.role: Role | None = None
        self.weight = ""
        self.constant = 0.0
        self.shifts: tuple[str, ...] = ()
        self.may_be_count = False
        self.guess = ""
        """For `Binding.guesses`, if its role is one."""
        self.axes_guess = ""
        """Of the data of a matrix: what is guessed if it turns out to be the input."""
        self.fields = [Draft(field) for field in parameter.type.fields]

    def fix(self, value: float, kind: Kind) -> None:
        self.role, self.constant = Role.CONSTANT, value
        self.kind = kind if self.kind is Kind.UNKNOWN else self.kind

    def take_for(self, role: Role, weight: str = "") -> None:
        """Give it a role that its name and type do not state."""
        self.role, self.weight = role, weight
        self.guess = f"{self.name} is taken for {self.label}"

    @property
    def label(self) -> str:
        return self.weight or (self.role.value if self.role else "?")


Alternatives = list[dict[Draft, tuple[Role, str]]]
"""Ways to give some parameters their roles, each with the weight's name if it is one."""


class CallDraft:
    def __init__(self, function: Function, output: Output, output_guess: str) -> None:
        self.function, self.output, self.output_guess = function, output, output_guess
        self.arguments = [Draft(parameter) for parameter in function.parameters]
        self.constructor: Constructor | None = None
        self.constructor_arguments: list[Draft] = []
        self.assignments: list[Draft] = []
        self.guesses: list[str] = []

    def values(self) -> list[Draft]:
        return list(opened((*self.arguments, *self.constructor_arguments, *self.assignments)))

    def weights(self) -> set[str]:
        return {draft.weight for draft in self.values() if draft.role is Role.WEIGHT}

    def has(self, *roles: Role) -> bool:
        return any(draft.role in roles for draft in self.values())


def opened(drafts: Iterable[Draft]) -> Iterator[Draft]:
    """With each record's fields in its place."""
    for draft in drafts:
        if draft.role is Role.RECORD:
            yield from opened(draft.fields)
        else:
            yield draft


def omitted_weights(spec: Spec, options: Options) -> set[str]:
    """Those that the port may lack, given the variants that the user declared."""
    declared = [spec.variants[name] for name in options.variant if name in spec.variants]
    allowed = [
        spec.variants[name] for one in declared for name in one.allows if name in spec.variants
    ]
    return {variant.omits for variant in (*declared, *allowed) if variant.omits}


def freeze(call: CallDraft, spec: Spec, options: Options) -> list[Binding]:
    """One binding for each type that the input may have."""
    _check_complete(call, spec, options)
    x = next(draft for draft in call.values() if draft.role is Role.X)
    call.guesses += _guesses(call, x, is_stated=bool(options.call))
    guesses = x.type.guesses or (x.type,)
    fitting = [guess for guess in guesses if options.rank in (None, guess.depth) or not guess.depth]
    return [_binding(call, guess, spec, options) for guess in fitting or guesses]


def _guesses(call: CallDraft, x: Draft, is_stated: bool) -> list[str]:
    """A stated call has no words for the axes or the output, so to give it is to confirm those."""
    held = (*opened(call.constructor_arguments), *call.assignments)
    given = [draft.name for draft in held if draft.role is not Role.DEFAULT]
    guesses = [
        *(draft.guess for draft in call.values()),
        "" if is_stated else x.axes_guess or axes_guess(x.name, x.type),
        "" if is_stated or call.has(Role.OUT) else call.output_guess,
        *unset_variables(call.function, call.constructor, given),
    ]
    return [guess for guess in guesses if guess]


def _check_complete(call: CallDraft, spec: Spec, options: Options) -> None:
    values = call.values()
    for draft in values:
        fits = (
            (Kind.ARRAY, Kind.UNKNOWN) if draft.role in ARRAY_ROLES else (Kind.UNKNOWN, Kind.REAL)
        )
        if draft.role in (Role.DEFAULT, Role.NULL) or draft.kind in fits or draft.type.guesses:
            continue
        if draft.role in (*ARRAY_ROLES, Role.EPSILON) or draft.kind not in (
            Kind.INTEGER,
            Kind.BOOLEAN,
        ):
            raise Unbindable(f"has {_described(draft)}, which cannot be given {draft.label}")
    inputs = [draft for draft in values if draft.role is Role.X]
    if len(inputs) != 1:
        raise Unbindable(f"has {len(inputs) or 'no'} arrays that could be the input")
    missing = set(spec.weight_names) - call.weights() - omitted_weights(spec, options)
    if missing:
        raise _lacking(missing, call, spec)
    x, returns = inputs[0].type, call.function.returns.kind
    outputs = [draft for draft in values if draft.role is Role.OUT]
    if not outputs and returns is Kind.OTHER and not x.writable:
        raise Unbindable(f"returns {call.function.returns.text}, which cannot be read as an array")
    one_width = options.max_width is not None and options.max_width == options.width_multiple
    measured = x.sized or any(draft.role is Role.WEIGHT and draft.type.sized for draft in values)
    if not (measured or call.has(Role.WIDTH, Role.COUNT) or one_width):
        cure = "If its width is fixed at N, add --max-width N --width-multiple N."
        raise Unbindable("takes no width", cure)
    if x.depth != 1 and not x.sized and not call.has(Role.ROWS, Role.BATCH):
        raise Unbindable("takes no count of rows")


def _lacking(missing: set[str], call: CallDraft, spec: Spec) -> Unbindable:
    owner = call.function.owner
    for field in map(Draft, owner.fields if owner else ()):
        weight = (names.array_role(field.name, spec) or (None, ""))[1]
        if weight in missing and field.kind in (Kind.RECORD, Kind.OTHER):
            return Unbindable(f"holds {weight} in {_described(field)}, which cannot be set")
    variants = [name for name, variant in spec.variants.items() if variant.omits in missing]
    option = " ".join(f"--variant {name}" for name in variants)
    cure = f"If it is meant to have none, add {option}." if option else ""
    if owner:
        cure += " If it keeps them elsewhere, add a small wrapper function (docs/ports.md)."
    place = "parameter or field that can be set" if owner else "parameter"
    weights = " or ".join(name for name in spec.weight_names if name in missing)
    return Unbindable(f"has no {place} for {weights}", cure.strip())


def _described(draft: Draft) -> str:
    return f"{draft.name} ({draft.type.text})" if draft.type.text else draft.name


def cannot_fill(draft: Draft) -> Unbindable:
    return Unbindable(f"has {_described(draft)}, and what to pass for it is not clear")


def _binding(call: CallDraft, x: Type, spec: Spec, options: Options) -> Binding:
    arrays = [
        _array_type(draft, x)
        for draft in call.values()
        if draft.role in (Role.X, Role.OUT, Role.WEIGHT)
    ]
    if call.function.returns.kind is Kind.ARRAY and not call.has(Role.OUT):
        arrays.append(call.function.returns)
    declared = {array.element for array in arrays if not array.generic} or {x.element}
    if BITS16 in declared and options.dtype not in PRECISIONS[2:]:
        cure = "Say which with --dtype float16 or --dtype bfloat16."
        raise Unbindable(
            "holds its numbers in 16-bit integers, of a format that is not stated", cure
        )
    precision = options.dtype or max(declared, key=PRECISIONS.index)
    given = {draft.weight: draft.parameter for draft in call.arguments if draft.role is Role.WEIGHT}
    weights = {name: given[name] for name in spec.weight_names if name in given}
    slots, optional = itertools.count(), optional_weights(weights, call.function.routine)

    def argument(draft: Draft) -> Argument:
        assert draft.role is not None
        if draft in call.arguments and _is_optional_out(draft, call, x):
            return Argument(draft.parameter, Role.OUT, x, next(slots), optional=True)
        if draft.role in (Role.DEFAULT, Role.NULL, Role.RECORD):
            fields = tuple(map(argument, draft.fields)) if draft.role is Role.RECORD else ()
            return Argument(draft.parameter, draft.role, draft.type, fields=fields)
        resolved = _array_type(draft, x) if draft.role in ARRAY_ROLES else _scalar_type(draft)
        return Argument(
            draft.parameter,
            draft.role,
            resolved._replace(element=precision) if resolved.generic else resolved,
            next(slots),
            optional=bool(draft.parameter.default)
            if draft.role is Role.EPSILON
            else draft.weight in optional and draft in call.arguments,
            weight=draft.weight,
            constant=draft.constant,
            shifts=draft.shifts,
            may_be_count=draft.may_be_count,
        )

    arguments = tuple(map(argument, call.arguments))
    instance = call.constructor and Instance(
        call.constructor,
        tuple(map(argument, call.constructor_arguments)),
        tuple(map(argument, call.assignments)),
    )
    return Binding(call.function, arguments, instance, precision, call.output, tuple(call.guesses))


def _is_optional_out(draft: Draft, call: CallDraft, x: Type) -> bool:
    """NumPy's `out=None`, which callers give a view to fill."""
    is_spare = draft.role is Role.DEFAULT and not call.has(Role.OUT)
    takes_views = x.depth is None and x.writable and not x.tensor
    return is_spare and takes_views and (draft.name, draft.parameter.default) == ("out", "None")


def _array_type(draft: Draft, x: Type) -> Type:
    """An array that the source leaves open is of the same sort as the input."""
    if draft.role is Role.X:
        return x
    if draft.type.kind is Kind.ARRAY and not draft.type.guesses:
        return draft.type
    depth = x.depth if draft.role in (Role.OUT, Role.SCRATCH) or x.depth is None else 1
    is_unlike = x.tensor or all(guess.native != x.native for guess in draft.type.guesses)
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
