"""Shrinks a random case that fails to a small one that fails in the same way."""

import itertools
from collections.abc import Iterator

import numpy as np

from normcheck.common.phrases import significant
from normcheck.execution.judge import Outcome
from normcheck.execution.port_run import PortRun
from normcheck.execution.worker import FATAL, Worker
from normcheck.suite.case import Case
from normcheck.suite.specs import Spec
from normcheck.suite.tolerance import round_to
from normcheck.suite.trials import as_matrices
from normcheck.toolkit.operation import Array
from normcheck.toolkit.precision import Precision

_SHRINK_ROUNDS = 60
_SHRINK_BATCH = 8
_SHRINK_CRASHES = 40


def shrink(port_run: PortRun, failure: Outcome) -> Outcome:
    """A smaller and rounder case that fails in the same way, in a process of its own."""
    if failure.problem in FATAL:
        return failure
    spec, form, best = port_run.spec, port_run.form, failure
    precision = spec.tolerance.precisions[form.binding.precision]
    original = failure.trial.case
    name = f"{original.id}-shrunk"
    crashes = 0
    with Worker(port_run.port, spec, form.serial) as worker:
        for _ in range(_SHRINK_ROUNDS):
            current = best.trial.case._replace(id=name, dtypes=None, why="A random case, shrunk.")
            simpler = _simpler(spec, current, precision)
            found: list[Outcome] = []
            while not found and (cases := list(itertools.islice(simpler, _SHRINK_BATCH))):
                outcomes = worker.run(form, port_run.prepare(cases), excused={name})
                crashes += sum(outcome.problem == "crash" for outcome in outcomes)
                if any(outcome.problem in FATAL for outcome in outcomes):
                    return failure
                found = [outcome for outcome in outcomes if outcome.problem == failure.problem]
            if not found or crashes > _SHRINK_CRASHES:
                break
            best = found[0]
    alone = port_run.afresh([best.trial])
    return alone[0] if alone[0].problem == failure.problem else failure


def _simpler(spec: Spec, case: Case, precision: Precision) -> Iterator[Case]:
    """Simpler versions of the case, the greatest simplification first."""
    if case.x.ndim > 2:
        yield case._replace(inputs=as_matrices(case.inputs))
    for axis, length in enumerate(case.x.shape):
        for kept in _subsets(length):
            weights = (
                tuple(weight[kept] for weight in case.weights)
                if axis == case.x.ndim - 1
                else case.weights
            )
            inputs = {name: values.take(kept, axis) for name, values in case.inputs.items()}
            yield case._replace(inputs=inputs, weights=weights)
    if case.epsilon != spec.default_epsilon:
        yield case._replace(epsilon=spec.default_epsilon)
    for position, weight in enumerate(spec.weights):
        for values in _rounder(case.weights[position], weight.neutral, precision):
            yield case._replace(
                weights=(*case.weights[:position], values, *case.weights[position + 1 :])
            )
    for name, given in case.inputs.items():
        for values in _rounder(given, 0.0, precision):
            yield case._replace(inputs={**case.inputs, name: values})


def _subsets(length: int) -> Iterator[Array]:
    """Indices to keep: first without half of them, then without a quarter, down to without one."""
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
