"""Which of a file's functions are the ops."""

import functools
import shlex
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple

from normcheck.binder import names
from normcheck.binder.calls import follow_call, parse_call, spell
from normcheck.binder.draft import Choice, Unbindable, freeze
from normcheck.binder.objects import make_object
from normcheck.binder.roles import infer_call
from normcheck.common.errors import BindError
from normcheck.common.phrases import listing
from normcheck.config.options import Options
from normcheck.suite.specs import Spec
from normcheck.toolkit.binding import Binding
from normcheck.toolkit.naming import squashed, words
from normcheck.toolkit.signature import Function, Kind, Type

WRAPPER_CURE = "Give the roles with --call, or add a small wrapper function (docs/ports.md)."
_MOST_LISTED = 12


class Target(NamedTuple):
    """A function to check, with a binding for each type that its input may have; or why not."""

    spec: Spec
    function: Function
    bindings: Sequence[Binding] = ()
    error: BindError | None = None


class NoFunction(BindError):
    """Nothing in the file is named like an op."""


class Nearness(IntEnum):
    EXACT = 0
    NEAR = 1
    OWNER = 2
    """Any other method of a class that is named like the op."""
    FILE = 3
    """A function such as `normalize`, in a file that is named like the op."""


def mentions_an_op(text: str, specs: Iterable[Spec]) -> bool:
    """A quick test, which spares parsing most of the files in a folder."""
    letters = text.lower().replace("_", "")
    return any(name in letters for spec in specs for name in _all_names(spec))


def may_be_target(
    stem: str, specs: Mapping[str, Spec], options: Options, name: str, scope: tuple[str, ...]
) -> bool:
    """Whether a function of this name is worth reading closely."""
    function = Function(name, 0, (), Type(Kind.UNKNOWN), scope)
    if not (options.function or options.call):
        return _naming(function, stem, specs.values()) is not None
    path = _wanted_path(options)
    return _is_called(function, path) or path[-1] in scope


def find_targets(
    functions: Sequence[Function], stem: str, specs: Mapping[str, Spec], options: Options
) -> list[Target]:
    if options.function or options.call:
        return _chosen_targets(functions, stem, specs, options)
    named = [(function, _naming(function, stem, specs.values())) for function in functions]
    targets: list[Target] = []
    for spec in (spec for spec in specs.values() if options.op in (None, spec.op)):
        ranked = [
            (naming[1], function) for function, naming in named if naming and naming[0] is spec
        ]
        targets += _targets_of(spec, ranked, options)
    if any(target.bindings for target in targets):
        # Beside a port that binds, a loosely named function that does not is only a helper.
        targets = [one for one in targets if one.bindings or _is_plainly_named(one)]
    if not targets:
        ops = options.op or " or ".join(specs)
        cure = " Name one with --function NAME --op OP." if functions else ""
        raise NoFunction(f"found no {ops} function. {_seen(functions)}{cure}")
    return sorted(targets, key=lambda target: target.function.line)


def _targets_of(
    spec: Spec, ranked: list[tuple[Nearness, Function]], options: Options
) -> list[Target]:
    failures: list[Target] = []
    for nearness in Nearness:
        tried = [_bind(function, spec, options) for rank, function in ranked if rank is nearness]
        plausible = [one for one in tried if one.bindings or isinstance(one.error, _Unclear)]
        bound = _entry_points(plausible, spec)
        if nearness is not Nearness.EXACT and len({_overload_name(one) for one in bound}) > 1:
            return [_offer(bound)]
        if bound:
            return [one for one in bound if one.bindings] or bound[:1]
        if nearness <= Nearness.NEAR:
            failures += tried
    # The function with most parameters is most likely the op, and not a shorthand for it.
    plain = [one for one in failures if _is_plainly_named(one)] or failures
    return sorted(plain, key=lambda one: -len(one.function.parameters))[:1]


def _overload_name(target: Target) -> tuple[str, ...]:
    """rms_norm_f32 and rms_norm_f64 are overloads, as C has to spell them."""
    parts = words(target.function.qualified_name)
    return tuple(part for part in parts if part not in names.PRECISION_WORDS)


def _entry_points(targets: list[Target], spec: Spec) -> list[Target]:
    """Without those that only help another, unless they bear the op's very name."""
    exact = set(map(squashed, spec.names))

    def is_helper(function: Function) -> bool:
        callers = (other.function for other in targets if other.function.name != function.name)
        return squashed(function.name) not in exact and any(
            function.name in caller.mentions for caller in callers
        )

    return [target for target in targets if not is_helper(target.function)] or targets


class _Unclear(BindError):
    """The function could be called in more than one way."""


def _bind(function: Function, spec: Spec, options: Options) -> Target:
    try:
        if options.call:
            call = follow_call(parse_call(options.call), function, spec)
            if call.constructor is None:
                make_object(call, spec)
        else:
            call = infer_call(function, spec, options)
        return Target(spec, function, freeze(call, spec, options))
    except Choice as choice:
        message = f"in {function.qualified_name}, {choice}. Choose one:{_listed(choice.calls)}"
        return Target(spec, function, error=_Unclear(message))
    except Unbindable as problem:
        message = f"{function.qualified_name} {problem}. {problem.cure or WRAPPER_CURE}"
        return Target(spec, function, error=BindError(message))


def _offer(targets: list[Target]) -> Target:
    def call(target: Target) -> str:
        function = target.function
        twins = sum(other.function.name == function.name for other in targets) > 1
        scope = function.scope if twins and not function.owner else ()
        return ".".join((*scope, spell(target.bindings[0])))

    calls = _listed([call(target) for target in targets if target.bindings])
    unclear = "".join(
        f"\n--function {t.function.qualified_name}" for t in targets if not t.bindings
    )
    message = f"more than one function could be {targets[0].spec.op}. Choose one:{calls}{unclear}"
    return Target(targets[0].spec, targets[0].function, error=_Unclear(message))


def _listed(calls: Iterable[str]) -> str:
    return "".join(f"\n--call {shlex.quote(call)}" for call in dict.fromkeys(calls))


def _chosen_targets(
    functions: Sequence[Function], stem: str, specs: Mapping[str, Spec], options: Options
) -> list[Target]:
    """Those that --function or --call names, each overload that fits."""
    path = _wanted_path(options)
    wanted = ".".join(path)
    chosen = [function for function in functions if _is_called(function, path)]
    if whole := [function for function in chosen if len(function.scope) + 1 == len(path)]:
        chosen = whole
    chosen = chosen or [
        function
        for function in functions
        if list(function.scope[-len(path) :]) == path and _is_forward(function)
    ]
    if not chosen:
        raise BindError(f"there is no function {wanted}. {_seen(functions)}")
    bound: list[Target] = []
    failures: list[Target] = []
    for function in chosen:
        naming = _naming(function, stem, specs.values())
        ops = [specs[options.op]] if options.op else [naming[0]] if naming else specs.values()
        tried = [_bind(function, spec, options) for spec in ops]
        fitting = [target for target in tried if target.bindings]
        if len(fitting) > 1:
            raise BindError(f"{wanted} could be {' or '.join(specs)}. Say which with --op.")
        bound += fitting
        failures += tried
    return _entry_points(bound, bound[0].spec) if bound else failures[:1]


def _wanted_path(options: Options) -> list[str]:
    wanted = options.function or parse_call(options.call or "").name
    return wanted.replace("::", ".").removesuffix("()").split(".")


def _is_called(function: Function, path: list[str]) -> bool:
    name = function.name.removesuffix("()").lstrip("#")
    return [*function.scope, name][-len(path) :] == path


def _is_forward(function: Function) -> bool:
    parts = words(function.name)
    return not names.FORWARD_METHODS.isdisjoint(("".join(parts), *parts[:1]))


@functools.cache
def _all_names(spec: Spec) -> list[str]:
    return [squashed(name) for name in (*spec.names, *spec.near_names)]


def _naming(function: Function, stem: str, specs: Iterable[Spec]) -> tuple[Spec, Nearness] | None:
    specs = list(specs)
    parts = words(function.name)
    if found := _op_in(function.name, specs):
        return found
    if not names.OTHER_WORK.isdisjoint(parts):
        return None
    owner = _op_in(function.scope[-1], specs) if function.scope else None
    if owner and _is_forward(function):
        plain = "".join(parts) in names.FORWARD_METHODS and not function.name.startswith("_n")
        return owner[0], owner[1] if plain else Nearness.NEAR
    if owner:
        return owner[0], Nearness.OWNER
    in_file = _op_in(stem, specs) if _is_forward(function) or "norm" in "".join(parts) else None
    others = {"batch", "group", "instance", "l"}.isdisjoint(parts)
    return (in_file[0], Nearness.FILE) if in_file and others else None


def _op_in(name: str, specs: list[Spec]) -> tuple[Spec, Nearness] | None:
    """The op whose name takes up most of this one, so that rms_layer_norm is no layer_norm."""
    whole = squashed(name)
    matches = [(known, spec) for spec in specs for known in _all_names(spec) if known in whole]
    if not matches or not names.OTHER_WORK.isdisjoint(words(name)):
        return None
    _, spec = max(matches, key=lambda match: len(match[0]))
    exact = whole in map(squashed, spec.names)
    return spec, Nearness.EXACT if exact else Nearness.NEAR


def _is_plainly_named(target: Target) -> bool:
    """Whether its name has no word but the op's and such as `forward` or `f32`."""
    function = target.function
    own = {word for name in (*target.spec.names, *target.spec.near_names) for word in words(name)}
    own.update(_all_names(target.spec))
    return isinstance(target.error, _Unclear) or (
        bool(function.parameters) and set(words(function.name)) <= own | names.PLAIN_WORDS
    )


def _seen(functions: Sequence[Function]) -> str:
    seen = list(dict.fromkeys(function.qualified_name for function in functions))
    return f"The file has {listing(seen, _MOST_LISTED) or 'no functions'}."
