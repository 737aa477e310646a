"""A trial is a case as one port meets it: at its precision and epsilon, and within its limits."""

import math
from typing import Literal, NamedTuple

import numpy as np

from normcheck.suite.case import Case, Staging
from normcheck.suite.specs import Spec
from normcheck.suite.tolerance import accumulator, allowance, is_exact, round_to
from normcheck.toolkit.operation import Array, Terms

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


class Trial(NamedTuple):
    case: Case
    x: Array
    weights: tuple[Array, ...]
    """As the port is given them."""
    formula_weights: tuple[Array, ...]
    """As they enter the formula."""
    epsilon: float
    own_epsilon: bool
    expected: Array
    allowed: Array | float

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


def prepare(spec: Spec, case: Case, conditions: Conditions) -> Trial | None:
    """None if the case does not apply to such a port, or would not be fair to it."""
    staging = case.staging
    repeats = _repeats(case, conditions)
    if repeats is None or not _applies(case, conditions):
        return None
    own = conditions.takes_epsilon == "never" or staging.omit_epsilon
    epsilon = _rounded(spec, conditions.own_epsilon if own else case.epsilon, conditions)
    weights, formula_weights = _weights(spec, case, conditions)
    unchanged = epsilon == case.epsilon and not conditions.variants
    expected = case.expected if unchanged else None
    as_stored = repeats == 1 and conditions.precision == "float64" and case.dtypes is not None
    if as_stored and expected is not None:
        allowed = conditions.tolerance or spec.tolerance.absolute
        return Trial(case, case.x, weights, weights, epsilon, own, expected, allowed)

    precision = spec.tolerance.precisions[conditions.precision]
    rows, width = case.rows, case.width * repeats
    if not epsilon or not (case.dtypes or all(is_exact(v, precision) for v in (rows, *weights))):
        return None
    if expected is None:
        expected = spec.operation.reference(rows, formula_weights, epsilon)
    expected = expected.reshape(rows.shape)
    terms = terms_of(spec, rows, weights, formula_weights, epsilon)
    fair = allowance(spec.tolerance, precision, terms, rows, expected, width)
    if fair is None:
        return None

    def spread(values: Array) -> Array:
        values = np.repeat(values, repeats, axis=-1) if repeats > 1 else values
        if values.ndim == 1:
            return values
        if staging.repeat_rows_to and not conditions.one_row:
            copies = math.ceil(staging.repeat_rows_to / len(rows))
            return np.tile(values, (copies, 1))[: staging.repeat_rows_to]
        return values.reshape(*case.x.shape[:-1], width)

    x = spread(rows)
    if staging.nan_row is not None:
        x = x.copy()
        x.reshape(-1, width)[staging.nan_row, width // 2] = np.nan
    return Trial(
        case,
        x,
        tuple(map(spread, weights)),
        tuple(map(spread, formula_weights)),
        epsilon,
        own,
        spread(expected),
        conditions.tolerance or (spread(fair) if isinstance(fair, np.ndarray) else fair),
    )


def terms_of(
    spec: Spec,
    rows: Array,
    weights: tuple[Array, ...],
    formula_weights: tuple[Array, ...],
    epsilon: float,
) -> Terms:
    # 1 + weight may cancel, while the two products that make it up each carry their own error.
    sizes = [
        used if used is given else np.abs(used - given) + np.abs(given)
        for given, used in zip(weights, formula_weights, strict=True)
    ]
    return spec.operation.terms(rows, sizes, epsilon)


def ad_hoc(name: str, why: str, x: Array, weights: tuple[Array, ...], epsilon: float) -> Case:
    """A case that is made up on the spot, to probe a port."""
    return Case(name, why, (), None, x, weights, epsilon, None)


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
