"""Fresh random cases, and the shrinking of one that fails."""

import itertools
import math
from collections.abc import Iterator
from random import Random
from typing import TYPE_CHECKING

import numpy as np

from normcheck import plugins
from normcheck.case import Case
from normcheck.judge import Outcome
from normcheck.operation import Array
from normcheck.options import Options
from normcheck.phrases import significant
from normcheck.recipes import tier_of
from normcheck.specs import Precision, Spec
from normcheck.tolerance import round_to
from normcheck.trials import Conditions, Trial, ad_hoc, prepare
from normcheck.worker import FATAL, Worker

if TYPE_CHECKING:
    from normcheck.examination import Examination

_ATTEMPTS_PER_CASE = 50
_SHRINK_ROUNDS = 60
_SHRINK_BATCH = 8
_SHRINK_CRASHES = 40


def fuzz_trials(spec: Spec, conditions: Conditions, options: Options) -> list[Trial]:
    """The same for the same seed. Draws that would be unfair are passed over."""
    random = Random(f"{options.seed} {spec.op}")
    trials: list[Trial] = []
    with np.errstate(all="ignore"):
        for _ in range(options.fuzz * _ATTEMPTS_PER_CASE):
            name = f"{spec.op}/fuzz/{options.seed}-{len(trials)}"
            case = _random_case(spec, name, random, conditions, options.tier == "core")
            trials += filter(None, [prepare(spec, case, conditions)])
            if len(trials) == options.fuzz:
                break
    return trials


def _random_case(spec: Spec, name: str, random: Random, conditions: Conditions, core: bool) -> Case:
    limits, precision = spec.core, spec.tolerance.precisions[conditions.precision]
    core = core or random.random() < 0.7
    step = conditions.width_multiple or 1
    widest = random.choices(
        (8, 33, limits.max_width, limits.max_width if core else 1500), (50, 35, 12, 3)
    )[0]
    width = step * random.randint(1, max(1, min(widest, conditions.max_width or widest) // step))
    tallest = limits.max_rows if width <= 8 and random.random() < 0.04 else 5 if width <= 33 else 2
    shape = [random.randint(1, tallest), width]
    if not core and width <= 33:
        shape = [*(random.randint(1, 3) for _ in range(random.randint(0, 3))), width]
    largest = limits.max_magnitude if core else min(precision.largest, 2.0**30)
    x, weights = plugins.operation(spec).random_inputs(
        random, math.prod(shape[:-1]), width, largest
    )
    x = round_to(x, precision).reshape(shape)
    weights = tuple(round_to(weight, precision) for weight in weights)
    epsilon = float(f"{random.randint(1, 9)}e-{random.randint(4 if core else 2, 12)}")
    epsilon = min(epsilon, limits.max_epsilon) if core else epsilon
    case = ad_hoc(name, "A fresh random case.", x, weights, epsilon)
    tier = "core" if core and step == 1 else tier_of(spec, x, weights, epsilon, case.staging)
    return case._replace(tags=(tier,), dtypes=(precision.name,))


def shrink(examination: "Examination", failure: Outcome) -> Outcome:
    """A smaller and rounder case that fails in the same way, in a process of its own."""
    if failure.problem in FATAL:
        return failure
    spec, form, best = examination.spec, examination.form, failure
    precision = spec.tolerance.precisions[form.binding.precision]
    original = failure.trial.case
    name = f"{original.id}-shrunk"
    crashes = 0
    with Worker(examination.port, spec, form.serial) as worker:
        for _ in range(_SHRINK_ROUNDS):
            current = best.trial.case._replace(id=name, dtypes=None, why="A random case, shrunk.")
            simpler = _simpler(spec, current, precision)
            found: list[Outcome] = []
            while not found and (cases := list(itertools.islice(simpler, _SHRINK_BATCH))):
                outcomes = worker.run(form, examination.prepare(cases), excused={name})
                crashes += sum(outcome.problem == "crash" for outcome in outcomes)
                if any(outcome.problem in FATAL for outcome in outcomes):
                    return failure
                found = [outcome for outcome in outcomes if outcome.problem == failure.problem]
            if not found or crashes > _SHRINK_CRASHES:
                break
            best = found[0]
    alone = examination.afresh([best.trial])
    return alone[0] if alone[0].problem == failure.problem else failure


def _simpler(spec: Spec, case: Case, precision: Precision) -> Iterator[Case]:
    """The greatest simplification first."""
    rows = case.rows
    if case.x.ndim > 2:
        yield case._replace(x=rows)
    for axis, length in enumerate(case.x.shape):
        for kept in _subsets(length):
            weights = (
                tuple(one[kept] for one in case.weights)
                if axis == case.x.ndim - 1
                else case.weights
            )
            yield case._replace(x=case.x.take(kept, axis), weights=weights)
    if case.epsilon != spec.default_epsilon:
        yield case._replace(epsilon=spec.default_epsilon)
    for position, weight in enumerate(spec.weights):
        for values in _rounder(case.weights[position], weight.neutral, precision):
            yield case._replace(
                weights=(*case.weights[:position], values, *case.weights[position + 1 :])
            )
    for values in _rounder(case.x, 0.0, precision):
        yield case._replace(x=values)


def _subsets(length: int) -> Iterator[Array]:
    """All but a half, then all but a quarter, and so on down to all but one."""
    size = length // 2
    while size:
        for start in itertools.islice(range(0, length, size), 16):
            yield np.delete(np.arange(length), slice(start, start + size))
        size //= 2


def _rounder(values: Array, plain: float, precision: Precision) -> Iterator[Array]:
    def length(array: Array) -> int:
        return sum(len(repr(float(value))) + (value != plain) for value in array.flat)

    def to_digits(digits: int) -> Array:
        rounded = [significant(value, digits) for value in values.flat]
        return round_to(np.reshape(rounded, values.shape), precision)

    def to_bits(bits: int) -> Array:
        return round_to(values, precision._replace(name="", bits=bits))

    whole = [np.full_like(values, plain), np.rint(values) + 0.0]
    whole += [to_digits(n) if precision.name == "float64" else to_bits(2 * n) for n in (1, 2, 3, 4)]
    places = np.arange(values.size).reshape(values.shape)
    single = (
        np.where(places == at, other, values)
        for other in whole[:3]
        for at in range(min(values.size, 12))
    )
    shortest = length(values)
    return (other for other in itertools.chain(whole, single) if length(other) < shortest)
