"""The trials of one port: the suite's, and those that its source gives reason for."""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

from normcheck.common.errors import NoCasesError
from normcheck.config.options import Options
from normcheck.execution.aliasing import is_aliased
from normcheck.execution.input_form import InputForm
from normcheck.execution.port import Port
from normcheck.suite import clues
from normcheck.suite.case import Case
from normcheck.suite.constants import size_constants
from normcheck.suite.neighbours import calls_unread_code
from normcheck.suite.specs import SEQUENCE, THRESHOLD
from normcheck.suite.suites import ON_CAUSE, Suite, is_selected
from normcheck.suite.trials import Conditions, Trial
from normcheck.toolkit.binding import Binding, Role

_LARGE_CONSTANT = 4096


class Reasons(NamedTuple):
    constants: list[int]
    keeps_state: bool
    is_plain: bool
    """Whether nothing in the source could treat a large input differently from a small one."""


def reasons(port: Port, binding: Binding) -> Reasons:
    function = binding.function
    source = port.own_source
    return _reasons(source, port.starts_threads, function.line, function.mentions)


@functools.lru_cache(maxsize=4)  # Each form of input that is tried has a plan of its own.
def _reasons(source: bytes, starts_threads: bool, line: int, mentions: frozenset[str]) -> Reasons:
    constants = size_constants(source, line, mentions)
    keeps_state = clues.keeps_state(source)
    has_paths = constants or starts_threads or calls_unread_code(source)
    return Reasons(constants, keeps_state, not (has_paths or keeps_state))


def implied_options(port: Port, binding: Binding) -> Options:
    """The user's options, with those that the source implies: x as out, and a fixed width."""
    options = port.options
    if _is_meant_in_place(port, binding):
        options = options._replace(aliased=True)
    is_open = binding.find(Role.WIDTH) or binding.function.gpu or options.width_multiple
    if (width := binding.function.fixed_width) and not is_open:
        options = options._replace(max_width=width, width_multiple=width)
    return options


def _is_meant_in_place(port: Port, binding: Binding) -> bool:
    """Whether the port's own source passes x as out, or allows for that."""
    out, function = binding.find(Role.OUT), binding.function
    names = [parameter.name for parameter in function.parameters]
    pair = (binding.x.parameter.name, out.parameter.name if out else "")
    if not all(name.isidentifier() and name in names for name in pair):
        return False
    is_documented = clues.is_documented_in_place(port.source, function.line)
    return is_documented or clues.works_in_place(port.source, function.name, names, *pair)


def plan(
    port: Port,
    binding: Binding,
    suite: Suite,
    conditions: Conditions,
    options: Options,
    affordable: Callable[[list[Trial]], list[Trial]],
) -> tuple[list[Trial], int]:
    """The trials in running order, and how many were left out as not `affordable`."""

    def selected(cases: list[Case]) -> list[Trial]:
        chosen = (case for case in cases if is_selected(case.matches, options.select, options.skip))
        return suite.trials(chosen, conditions)

    trials, grounds = suite.plan(conditions, options, on_cause=(False,)), reasons(port, binding)
    added = []
    if options.tier == "full" and (options.select or options.every_shape or not grounds.is_plain):
        order = {case.id: place for place, case in enumerate(suite.cases)}
        large = suite.plan(conditions, options, on_cause=(True,))
        trials = sorted([*trials, *large], key=lambda trial: order[trial.case.id])
        added = selected(own_cases(port, binding, suite, conditions, options))
    planned = len(trials) + len(added)
    if not (options.select or options.spec or options.cases):
        # Keep these even if they cost a compile: no other case reaches past their thresholds.
        vital = [trial for trial in added if trial.case.family == THRESHOLD and trial.row_count > 1]
        kept = {trial.case.id for trial in (*vital, *affordable(added))}
        trials, added = affordable(trials), [trial for trial in added if trial.case.id in kept]
    left_out = planned - len(trials) - len(added)
    if options.fuzz:
        from normcheck.suite.fuzz import fuzz_trials

        added += fuzz_trials(suite.spec, conditions, options)
    # The NaN cases are last, because a port may die of them.
    trials = sorted([*trials, *added], key=_follows_a_nan)
    if not any(trial.case.staging.nan_row is None for trial in trials):
        cure = "Loosen --select, --skip, --tier or the declared limits."
        raise NoCasesError(f"no {suite.spec.op} case is left at {conditions.precision}. {cure}")
    return trials, left_out


def _follows_a_nan(trial: Trial) -> bool:
    return trial.case.family == "nan" or trial.case.staging.nan_row is not None


def aliased_sample(port: Port, form: InputForm, suite: Suite, options: Options) -> list[Trial]:
    """Trials with x as out, for a port that need not pass them. A plain one gets the small ones."""
    if options.tier != "full" or options.select or port.compiles_for_each_shape(form.binding):
        return []
    is_plain = reasons(port, form.binding).is_plain
    cases = (
        case
        for case in suite.cases
        if is_aliased(case) and is_selected(case.matches, (), options.skip)
        if not is_plain or case.staging.repeat_values == 1
    )
    return suite.trials(cases, form.conditions(suite.spec, options._replace(aliased=True)))


def listed_as_known(trials: Sequence[Trial], suite: Suite, options: Options) -> set[str]:
    """The ids of the trials that the settings list as known failures."""
    patterns = {pattern for known in options.known_failures for pattern in known.cases}
    if not patterns:
        return set()
    # To match hundreds of ids as patterns would take a second.
    others = patterns - {case.id for case in suite.cases}
    cases = (trial.case for trial in trials)
    return {case.id for case in cases if case.id in patterns or any(map(case.matches, others))}


def spared(port: Port, binding: Binding, suite: Suite, options: Options) -> tuple[str, ...]:
    """The cases and families that were left out, as nothing in the source called for them."""
    if options.tier != "full" or options.select or options.every_shape:
        return ()
    grounds = reasons(port, binding)
    costly = (case.id for case in suite.cases if grounds.is_plain and ON_CAUSE in case.tags)
    return (*costly, *[f"{suite.spec.op}/{SEQUENCE}"] * (not grounds.keeps_state))


def own_cases(
    port: Port, binding: Binding, suite: Suite, conditions: Conditions, options: Options
) -> list[Case]:
    """The threshold and sequence cases that are made for this port, if selected."""
    constants, keeps_state, _ = reasons(port, binding)
    is_nested = (binding.x.type.depth or 0) > 1 and not binding.x.type.tensor
    cases = []
    if constants or port.starts_threads:
        from normcheck.suite.threshold_shapes import Hints
        from normcheck.suite.thresholds import thresholds

        takes_batches = binding.x.type.depth in (None, 3) or bool(binding.find(Role.BATCH))
        hints = Hints(constants, port.starts_threads, is_nested, takes_batches)
        cases += [
            threshold.case()
            for threshold in thresholds(suite.spec, hints, conditions)
            if is_selected(threshold.matches, options.select, options.skip)
        ]
    if keeps_state or options.every_shape:
        from normcheck.suite.sequences import sequence_cases

        may_pool = not (binding.find(Role.OUT) or is_nested or conditions.one_row)
        with_large = may_pool and max(constants, default=0) >= _LARGE_CONSTANT
        cases += sequence_cases(suite.spec, constants, conditions.width_multiple or 1, with_large)
    return cases
