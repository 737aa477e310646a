"""Finds the form of a port whose signature leaves it open.

A form is chosen by whether the port returns a whole, finite result in it, never by whether that
result is right. Where that leaves a doubt, the verdict says which form was taken.
"""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np

from normcheck.config.options import IN_PLACE, Options
from normcheck.execution.input_form import InputForm
from normcheck.execution.judge import Outcome
from normcheck.execution.ranks import narrowed
from normcheck.suite.case import Case
from normcheck.suite.specs import Spec
from normcheck.suite.trials import ad_hoc
from normcheck.toolkit.binding import Argument, Binding, Role, leaves
from normcheck.toolkit.naming import squashed
from normcheck.toolkit.signature import Kind

WHOLE = 4
"""The best `fitness`."""
PROBE_WIDTH = 5
_TRANSPOSED = (
    (4, 1, "channels first, as (batch, d, height, width)"),
    (3, 1, "channels first, as (batch, d, steps)"),
    (2, 0, "with a token in each column, as (d, rows)"),
)


def probe_cases(spec: Spec, form: InputForm, options: Options) -> list[Case]:
    """A matrix, then for an array port each other rank. No two axes have the same length."""
    width = form.conditions(spec, options).width_near(PROBE_WIDTH)
    leading = [(3,), (), (2, 3), (2, 4, 3)] if form.rank is None else [(3,)]
    if form.binding.x.type.has_open_axes:
        leading = [(width + 2,)]  # A port that takes columns then runs out of weights.
    return [ordinary_case(spec, (*axes, width)) for axes in leading]


def ordinary_case(
    spec: Spec, shape: tuple[int, ...], more_x: int = 0, more_weight: int = 0
) -> Case:
    """Small, varied values that are exact in every precision, the last of each row the largest.

    `more_x` is added to the first input, and `more_weight` to the first of each weight.
    """
    x = ((np.arange(math.prod(shape)) * 7) % 23 / 4 - 1.75).reshape(shape)
    x[..., -1] += 8
    steps = (np.arange(shape[-1]) % 13 + 1) / 8
    x.flat[0] += more_x
    steps[0] += more_weight
    weights = tuple(weight.neutral + steps for weight in spec.weights)
    name = f"{spec.op}/probe/{'x'.join(map(str, shape))}"
    inputs = {key: np.roll(x, turn) for turn, key in enumerate(spec.input_names)}
    return ad_hoc(name, "An ordinary input.", inputs, weights, spec.default_epsilon)


def candidate_forms(binding: Binding, index: int, options: Options) -> Iterator[InputForm]:
    """The input forms that the binding may take, the likeliest first."""
    x, out = binding.x.type, binding.find(Role.OUT)
    many = any(binding.find(role) for role in (Role.ROWS, Role.BATCH))
    many = many or bool(
        binding.find(Role.COUNT) and (binding.find(Role.WIDTH) or has_sized_weight(binding))
    )
    rank = x.depth
    if x.depth is None:
        rank = options.rank or (3 if binding.find(Role.BATCH) else 2 if many else None)
        rank = rank or (x.axes and x.axes.least)
    elif x.depth == 1 and options.rank != 1 and (many or (options.rank == 2 and x.sized)):
        rank = 2
    elif x.tensor and options.rank == 1:
        rank = 1  # A matrix of one row.
    for empty_out in (False, True)[: 1 + bool(out and out.type.growable)]:
        for reading in _readings(binding):
            form = InputForm(reading, index, rank, x.depth == 1 and rank == 2, empty_out)
            form = form._replace(
                may_overwrite=_works_in_place(binding, options),
                tells_each_axis=form.flat and not options.rank,
            )
            if rank and x.depth is None and x.axes and not options.rank:
                form = form._replace(only_ranks=(rank,))
            yield form
            if x.depth is None and any(map(_may_be_statistic, leaves(binding.arguments))):
                yield form._replace(keeps_axis=False)


def _may_be_statistic(argument: Argument) -> bool:
    return argument.role is Role.INPUT and argument.label != Role.X.value


def fitness(form: InputForm, outcomes: Sequence[Outcome]) -> int:
    """How well a port took the probes in a form: from 0 (each raised or crashed) to `WHOLE`."""

    def of(outcome: Outcome) -> int:
        if outcome.got is None:
            return 2 if outcome.problem == "shape" else 0
        if form.binding.returns_a_statistic and np.array_equal(outcome.got, outcome.trial.x):
            return 2  # It does not work in place, so what it returned was meant as the output.
        # A buffer for a gradient starts at zero, so a row of zeros was not written.
        return WHOLE if np.isfinite(outcome.got).all() and outcome.got.any(axis=-1).all() else 3

    ranks = narrowed(form, outcomes).only_ranks or (1, 2)
    usual = [outcome for outcome in outcomes if form.rank or outcome.trial.x.ndim in ranks]
    return max([*map(of, usual), int(any(map(of, outcomes)))])


def has_assumed_rank(form: InputForm) -> bool:
    """Whether x is a port's own tensor that gets two axes, as no type says how many it has."""
    tensor = form.binding.x.type.tensor
    shape = tensor.measures.get("shape") if tensor else None
    return form.rank == 2 and shape is not None and shape.type.kind is not Kind.SIZES


def other_shapes(form: InputForm) -> Iterator[tuple[InputForm, str]]:
    """Forms to try if an array port rejects the usual shapes, each with its caveat's text."""
    weight = form.binding.find(Role.WEIGHT)
    if weight and weight.type.tensor and weight.type.depth is None:
        yield form._replace(weight_rank=2), "each weight was passed as a matrix, (1, d)"
    if form.binding.x.type.has_open_axes:
        yield form._replace(width_axis=0), f"x was passed {_TRANSPOSED[-1][2]}"
    if has_assumed_rank(form):
        yield form._replace(rank=3, only_ranks=(3,)), "x was passed as (batch, steps, d)"
    out = form.binding.find(Role.OUT)
    if form.rank is None and (not out or out.optional):
        for rank, axis, shape in _TRANSPOSED:
            yield form._replace(rank=rank, width_axis=axis), f"x was passed {shape}"


def is_whole(outcome: Outcome) -> bool:
    return outcome.got is not None and bool(np.isfinite(outcome.got).all())


def _works_in_place(binding: Binding, options: Options) -> bool:
    """Whether the user or the name says so: `inplace`, or PyTorch's trailing underscore."""
    function = binding.function
    has_underscore = function.name.endswith("_") and not function.name.endswith("__")
    is_named_so = "inplace" in squashed(function.qualified_name) or has_underscore
    return is_named_so or IN_PLACE in options.variant


def has_sized_weight(binding: Binding) -> bool:
    weight = binding.find(Role.WEIGHT)
    return bool(weight and weight.type.sized)


def _readings(binding: Binding) -> Iterator[Binding]:
    """Each way to read a size that may count rows or elements, or an offset of no named array."""
    labels = [value.label for value in binding.values() if value.role in (Role.X, Role.OUT)]
    weights = [value.label for value in binding.values() if value.role is Role.WEIGHT]
    taken = set(_offset_arrays(binding.values()))
    groups = [labels, labels[:1], labels[1:], weights, labels + weights, ["x", *weights]]
    shifts = dict.fromkeys(tuple(name for name in group if name not in taken) for group in groups)

    def ways(argument: Argument) -> list[Argument]:
        if argument.may_be_count:
            return [argument, argument._replace(role=Role.COUNT)]
        if argument.role is Role.OFFSET and not argument.shifts:
            shifting = [argument._replace(shifts=names) for names in shifts if names]
            # It may be a token's place in its sequence instead, for which 0 will do.
            is_place = squashed(argument.parameter.name) == "pos"
            return [*shifting, argument] if is_place or not shifting else shifting
        return [argument]

    for arguments in itertools.product(*map(ways, binding.arguments)):
        shifted = _offset_arrays(arguments)
        if len(shifted) == len(set(shifted)):
            yield binding._replace(arguments=arguments)


def _offset_arrays(arguments: Sequence[Argument]) -> list[str]:
    return [name for each in arguments if each.role is Role.OFFSET for name in each.shifts]
