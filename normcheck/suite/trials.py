"""A trial is a case as one port meets it: at its precision and epsilon, and within its limits."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

import numpy as np

from normcheck.suite.case import Case, Staging
from normcheck.suite.specs import Spec
from normcheck.suite.tolerance import accumulator, allowances, arithmetic_of, is_exact, round_to
from normcheck.toolkit.operation import Array, Arrays, Operands

# Widening a case to a declared multiple stops here, so that slow right ports do not time out.
_WIDEST = 4096
_MOST_VALUES = 2**21


class Conditions(NamedTuple):
    """All that the trials depend on, besides the cases."""

    precision: str
    own_epsilon: float
    """In effect where the port is given none."""
    takes_epsilon: Literal["never", "optionally", "always"] = "always"
    epsilon_precision: str = "float64"
    variants: tuple[str, ...] = ()
    tolerance: float | None = None
    max_width: int | None = None
    width_multiple: int | None = None
    takes_views: bool = False
    one_row: bool = False
    optional_outputs: tuple[str, ...] = ()
    """Those of the spec's that the port gives."""


class Expectation(NamedTuple):
    """What an output holds under one convention, in the shape that `Output.shape` gives."""

    convention: str
    values: Array
    allowed: Array | float


class Trial(NamedTuple):
    case: Case
    inputs: Arrays
    """By name: x and each input of its shape."""
    weights: tuple[Array, ...]
    """As the port is given them."""
    formula_weights: tuple[Array, ...]
    """As they enter the formula."""
    epsilon: float
    own_epsilon: bool
    outputs: Mapping[str, tuple[Expectation, ...]]
    """By name, the primary first. An output is right if it meets any one of its expectations."""

    @property
    def x(self) -> Array:
        return self.inputs["x"]

    @property
    def primary_output(self) -> str:
        return next(iter(self.outputs))

    @property
    def expected(self) -> Array:
        """Of the primary output."""
        return self.outputs[self.primary_output][0].values

    @property
    def allowed(self) -> Array | float:
        """Of the primary output."""
        return self.outputs[self.primary_output][0].allowed

    @property
    def width(self) -> int:
        return int(self.x.shape[-1])

    @property
    def row_count(self) -> int:
        return int(self.x.size) // self.width

    @property
    def rows(self) -> Array:
        return self.x.reshape(-1, self.width)

    @property
    def allowed_by_row(self) -> Array | float:
        """`allowed`, to go with `rows`."""
        allowed = self.allowed
        return allowed.reshape(-1, self.width) if isinstance(allowed, np.ndarray) else allowed

    @property
    def operands(self) -> Operands:
        """To compute a bound from: the weights are their sizes."""
        sizes = _weight_sizes(self.weights, self.formula_weights)
        return Operands(as_matrices(self.inputs), sizes, self.epsilon)

    def row_alone(self, row: int) -> "Trial":
        """One of its rows as a trial, of the primary output only."""

        def part(values: Array) -> Array:
            return values.reshape(-1, self.width)[row : row + 1]

        convention, values, allowed = self.outputs[self.primary_output][0]
        allowed = part(allowed) if isinstance(allowed, np.ndarray) else allowed
        return self._replace(
            case=self.case._replace(staging=self.case.staging._replace(nan_row=None)),
            inputs={name: part(values) for name, values in self.inputs.items()},
            outputs={self.primary_output: (Expectation(convention, part(values), allowed),)},
        )


def prepare(spec: Spec, case: Case, conditions: Conditions) -> Trial | None:
    """None if the case does not apply to such a port, or would not be fair to it."""
    repeats = _repeats(case, conditions)
    if repeats is None or not _applies(case, conditions):
        return None
    own = conditions.takes_epsilon == "never" or case.staging.omit_epsilon
    epsilon = _rounded(spec, conditions.own_epsilon if own else case.epsilon, conditions)
    weights, formula_weights = _weights(spec, case, conditions)
    unchanged = epsilon == case.epsilon and not (conditions.variants or conditions.optional_outputs)
    known = case.outputs if unchanged else {}
    if known and repeats == 1 and conditions.precision == "float64" and case.dtypes is not None:
        flat = conditions.tolerance or spec.tolerance.absolute
        stored = {name: (Expectation(name, values, flat),) for name, values in known.items()}
        return Trial(case, case.inputs, weights, weights, epsilon, own, stored)

    precision = spec.tolerance.precisions[conditions.precision]
    given = (*case.inputs.values(), *weights)
    if not epsilon or not (case.dtypes or all(is_exact(values, precision) for values in given)):
        return None
    wanted = [spec.outputs[name] for name in (*spec.required_outputs, *conditions.optional_outputs)]
    enlargement = _Enlargement(
        case, repeats, 0 if conditions.one_row else case.staging.repeat_rows_to
    )
    matrices = as_matrices(case.inputs)
    if enlargement.rows and any(output.per == "column" for output in wanted):
        # A sum over the rows must take in their copies.
        matrices = {name: enlargement.taller(values) for name, values in matrices.items()}
    operands = Operands(matrices, formula_weights, epsilon)
    quantities = [name for output in wanted for name in output.conventions]
    expected = as_matrices(known) or spec.operation.reference(operands, quantities)
    arithmetic = arithmetic_of(spec.tolerance, precision, case.width * repeats)
    sizes = operands._replace(weights=_weight_sizes(weights, formula_weights))
    fair = allowances(spec, arithmetic, sizes, expected)
    if fair is None:
        return None

    def expectation(name: str, per: str) -> Expectation:
        allowed = conditions.tolerance or fair[name]
        if isinstance(allowed, np.ndarray):
            allowed = enlargement.of(allowed, per)
        return Expectation(name, enlargement.of(expected[name], per), allowed)

    inputs = {name: enlargement.of(values, "element") for name, values in matrices.items()}
    if case.staging.nan_row is not None:
        inputs["x"] = x = inputs["x"].copy()
        x.reshape(-1, arithmetic.width)[case.staging.nan_row, arithmetic.width // 2] = np.nan
    return Trial(
        case,
        inputs,
        tuple(enlargement.of(values, "column") for values in weights),
        tuple(enlargement.of(values, "column") for values in formula_weights),
        epsilon,
        own,
        {
            output.name: tuple(expectation(name, output.per) for name in output.conventions)
            for output in wanted
        },
    )


def as_matrices(arrays: Arrays) -> Arrays:
    return {name: values.reshape(-1, values.shape[-1]) for name, values in arrays.items()}


def ad_hoc(name: str, why: str, inputs: Arrays, weights: tuple[Array, ...], epsilon: float) -> Case:
    """A case that is made up on the spot, to probe a port."""
    return Case(name, why, (), None, inputs, weights, epsilon, {})


class _Enlargement(NamedTuple):
    """Repeats a case's values and rows, which repeats its expected values in the same way."""

    case: Case
    repeats: int
    rows: int

    def taller(self, matrix: Array) -> Array:
        return np.tile(matrix, (math.ceil(self.rows / len(matrix)), 1))[: self.rows]

    def of(self, values: Array, per: str) -> Array:
        if self.repeats > 1 and per != "row":
            values = np.repeat(values, self.repeats, axis=-1)
        if per == "column":
            return values.ravel()
        return self.taller(values) if self.rows else values.reshape(*self.case.x.shape[:-1], -1)


def _weight_sizes(given: tuple[Array, ...], used: tuple[Array, ...]) -> tuple[Array, ...]:
    # 1 + weight may cancel, while the two products that make it up each carry their own error.
    return tuple(
        after if after is before else np.abs(after - before) + np.abs(before)
        for before, after in zip(given, used, strict=True)
    )


def _applies(case: Case, conditions: Conditions) -> bool:
    return (
        (case.dtypes is None or conditions.precision in case.dtypes)
        and (not case.staging.omit_epsilon or conditions.takes_epsilon == "optionally")
        and (case.staging.layout == Staging().layout or conditions.takes_views)
    )


def _repeats(case: Case, conditions: Conditions) -> int | None:
    """How often each value is repeated, which leaves the expected values as they are."""
    width = case.width * case.staging.repeat_values
    multiple = conditions.width_multiple or 1
    widened = math.lcm(width, multiple)
    rows = max(case.staging.repeat_rows_to, case.x.size // case.width)
    if widened > width and (widened > max(_WIDEST, 8 * multiple) or rows * widened > _MOST_VALUES):
        return None
    return widened // case.width if widened <= (conditions.max_width or widened) else None


def _rounded(spec: Spec, epsilon: float, conditions: Conditions) -> float:
    if conditions.precision == conditions.epsilon_precision == "float64":
        return epsilon
    precisions = spec.tolerance.precisions
    inner = accumulator(spec.tolerance, precisions[conditions.precision])
    narrower = min(inner, precisions[conditions.epsilon_precision], key=lambda one: one.bits)
    return float(round_to(np.array(epsilon), narrower))


def _weights(
    spec: Spec, case: Case, conditions: Conditions
) -> tuple[tuple[Array, ...], tuple[Array, ...]]:
    if not conditions.variants:
        return case.weights, case.weights
    variants = [spec.variants[name] for name in conditions.variants]
    given, used = [], []
    for weight, values in zip(spec.weights, case.weights, strict=True):
        omitted = any(variant.omits == weight.name for variant in variants)
        adds_one = any(variant.adds_one_to == weight.name for variant in variants)
        given.append(np.full_like(values, weight.neutral - adds_one) if omitted else values)
        used.append(given[-1] + 1 if adds_one else given[-1])
    return tuple(given), tuple(used)
