"""Which of a file's functions are checked, and which are only listed."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import NamedTuple

from normcheck.binder.calls import follow_call, parse_call
from normcheck.binder.draft import Choice, Unbindable, freeze
from normcheck.binder.objects import make_object
from normcheck.binder.op_names import (
    Naming,
    Nearness,
    bears_op_name,
    is_forward,
    is_plain,
    names_only_a_way,
    naming,
)
from normcheck.binder.roles import infer_call
from normcheck.common.errors import BindError, LoadError
from normcheck.common.phrases import listing
from normcheck.config.options import Options
from normcheck.suite.specs import Spec
from normcheck.toolkit.binding import Binding, Role
from normcheck.toolkit.naming import words
from normcheck.toolkit.signature import Function, Kind, Outline, Type, Uncallable

WRAPPER_CURE = "Give the roles with --call, or add a small wrapper function (docs/ports.md)."
_MOST_LISTED = 12


class Standing(Enum):
    """How sure we are that a function is meant to be the op."""

    REQUIRED = "required"
    """It is the file's port. If it cannot be judged, that is exit 2."""
    TWIN = "twin"
    """Another version beside the port, such as `rms_norm_simd`."""
    DOUBTFUL = "doubtful"
    """It may do something else, as may `rms_norm_new`, or a twin that calls the port."""
    HELPER = "helper"
    """The port calls it, and may do so only with some inputs."""
    LISTED = "listed"
    """It is not run."""


class Target(NamedTuple):
    """A function to check, with a binding for each type that its input may have; or why not."""

    spec: Spec
    function: Function
    bindings: Sequence[Binding] = ()
    error: BindError | LoadError | None = None
    standing: Standing = Standing.REQUIRED
    reason: str = ""
    """In a few words, why it has no binding."""

    def listed(self, reason: str = "") -> "Target":
        return self._replace(bindings=(), standing=Standing.LISTED, reason=reason or self.reason)


class NoFunction(BindError):
    """Nothing in the file is named like an op, or as the user said."""


def may_be_target(
    stem: str, specs: Mapping[str, Spec], options: Options, name: str, scope: tuple[str, ...]
) -> bool:
    """Whether a function of this name is worth reading closely."""
    if not (options.function or options.call):
        return naming(name, scope, stem, specs.values()) is not None
    path = _wanted_path(options)
    return _is_called(name, scope, path) or path[-1] in scope


def find_targets(
    outline: Outline, stem: str, specs: Mapping[str, Spec], options: Options
) -> list[Target]:
    """One for everything that is named like an op, in the order of the file."""
    if options.function or options.call:
        return _chosen_targets(outline, stem, specs, options)
    named = [
        (function, naming(function.name, function.scope, stem, specs.values()))
        for function in outline.functions
    ]
    targets: list[Target] = []
    for spec in (spec for spec in specs.values() if options.op in (None, spec.op)):
        own = [(function, name) for function, name in named if name and name.spec is spec]
        targets += _targets_of(spec, own, options)
    targets += _uncallable_targets(outline, targets, specs, options)
    if not targets:
        ops = options.op or " or ".join(specs)
        cure = " Name one with --function NAME --op OP." if outline.functions else ""
        raise NoFunction(f"found no {ops} function. {_seen(outline.functions)}{cure}")
    return sorted(targets, key=lambda target: target.function.line)


def _targets_of(
    spec: Spec, named: list[tuple[Function, Naming]], options: Options
) -> Iterator[Target]:
    tried: list[tuple[Target, Naming]] = []
    for function, name in named:
        if name.other_work:
            yield Target(spec, function).listed(name.other_work)
        else:
            tried.append((_bind(function, spec, options), name))
    bound = [(target, name) for target, name in tried if target.bindings]
    # The port is whatever has the nearest name, among the functions that can be called.
    nearest = min((name.nearness for _, name in bound if not name.is_housekeeping), default=None)
    callers = [
        target.function
        for target, name in bound
        if name.nearness <= Nearness.NEAR or name.nearness == nearest
    ]
    callable_names = {target.function.qualified_name for target, _ in bound}
    for target, name in tried:
        if target.error and target.function.qualified_name in callable_names:
            yield target.listed()  # Another overload of its name is judged.
        elif ranked := _ranked(target, name, nearest, _caller(target.function, callers)):
            if ranked.standing is Standing.TWIN and _builds_on(ranked.function, callers):
                ranked = ranked._replace(standing=Standing.DOUBTFUL)
            if type(ranked.error) is BindError and callers:
                other = shlex.quote(callers[0].qualified_name)
                way_out = f"To check only what can be called, add --function {other}."
                ranked = ranked._replace(error=BindError(f"{ranked.error} {way_out}"))
            yield ranked


def _ranked(
    target: Target, name: Naming, nearest: Nearness | None, caller: Function | None
) -> Target | None:
    """None for what is merely a part of the port, and does not bear the op's name."""
    function = target.function
    own_name = bears_op_name(function.name, target.spec)
    if name.nearness is Nearness.EXACT and (own_name or not caller):
        return target
    if caller and not own_name:
        return None
    if not target.bindings:
        if name.nearness > Nearness.NEAR:
            return (
                target
                if nearest is None and isinstance(target.error, _Unclear | LoadError)
                else None
            )
        names_are_plain = is_plain(" ".join((*function.scope[-1:], function.name)), target.spec)
        plain = names_are_plain if function.owner else is_plain(function.name, target.spec)
        return target if nearest is None and plain and function.parameters else target.listed()
    if caller and function.owner:
        return target.listed(f"a step of {caller.qualified_name}")
    if name.nearness == nearest and not (caller or name.is_housekeeping):
        return target
    if name.nearness > Nearness.NEAR:
        return target.listed("its name does not say that it is the op")
    if any(binding.guesses for binding in target.bindings):
        return target.listed("calling it would take a guess")
    if name.is_housekeeping:
        has_output = target.bindings[0].find(Role.OUT) or function.returns.kind is not Kind.NOTHING
        doubtful = target._replace(standing=Standing.DOUBTFUL)
        return doubtful if has_output else target.listed("it has no output")
    if caller:
        return target._replace(standing=Standing.HELPER)
    whole_name = function.qualified_name.split(".")[-2 if function.owner else -1 :]
    is_twin = names_only_a_way(" ".join(whole_name), target.spec)
    return target._replace(standing=Standing.TWIN if is_twin else Standing.DOUBTFUL)


def _caller(function: Function, callers: list[Function]) -> Function | None:
    """One of which this function is a step. `forward` is no step of `forward_inplace`."""
    own = words(function.name)

    def uses_it(caller: Function) -> bool:
        theirs = words(caller.name)
        extends_it = len(theirs) > len(own) and theirs[: len(own)] == own
        return (
            function.name in caller.mentions
            and caller.name not in (function.name, *function.mentions)
            and (not function.owner or caller.scope == function.scope)
            and not extends_it
        )

    return next(filter(uses_it, callers), None)


def _builds_on(function: Function, ports: list[Function]) -> bool:
    """Whether it calls a port and adds a word of its own, as `rms_norm_softmax` does."""
    others = {port.name for port in ports} - {function.name}
    return not is_forward(function.name) and not others.isdisjoint(function.mentions)


def _uncallable_targets(
    outline: Outline, targets: Sequence[Target], specs: Mapping[str, Spec], options: Options
) -> list[Target]:
    """An exact name is exit 2, unless it has another definition, as after an #else."""
    defined = {target.function.qualified_name for target in targets}
    found = []
    classes = {name for target in targets for name in target.function.scope}
    for uncallable in (item for item in outline.uncallable if item.name not in classes):
        name = naming(uncallable.name, uncallable.scope, "", specs.values())
        if name and name.nearness <= Nearness.NEAR and options.op in (None, name.spec.op):
            target = _uncallable_target(uncallable, name.spec)
            is_exact = name.nearness is Nearness.EXACT
            is_required = is_exact and target.function.qualified_name not in defined
            found.append(target if is_required else target.listed())
    return found


def _uncallable_target(uncallable: Uncallable, spec: Spec) -> Target:
    name, line, reason, scope = uncallable
    function = Function(name, line, (), Type(Kind.UNKNOWN), scope)
    cure = "Give the --flags that define it, or add a small wrapper function (docs/ports.md)."
    error = BindError(f"{function.qualified_name} cannot be called: {reason}. {cure}")
    return Target(spec, function, error=error, reason=reason)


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
    except LoadError as error:
        return Target(spec, function, error=error, reason="it reads a variable that is unset")
    except Choice as choice:
        calls = "".join(f"\n--call {shlex.quote(call)}" for call in dict.fromkeys(choice.calls))
        message = f"in {function.qualified_name}, {choice}. Choose one:{calls}"
        return Target(spec, function, error=_Unclear(message), reason=str(choice))
    except Unbindable as problem:
        message = f"{function.qualified_name} {problem}. {problem.cure or WRAPPER_CURE}"
        return Target(spec, function, error=BindError(message), reason=f"it {problem}")


def _chosen_targets(
    outline: Outline, stem: str, specs: Mapping[str, Spec], options: Options
) -> list[Target]:
    """Those that --function or --call names, each overload that fits."""
    path = _wanted_path(options)
    wanted, functions = ".".join(path), outline.functions
    chosen = [function for function in functions if _is_called(function.name, function.scope, path)]
    if whole := [function for function in chosen if len(function.scope) + 1 == len(path)]:
        chosen = whole
    chosen = chosen or [
        function
        for function in functions
        if list(function.scope[-len(path) :]) == path and is_forward(function.name)
    ]
    if not chosen:
        for uncallable in outline.uncallable:
            if _is_called(uncallable.name, uncallable.scope, path):
                return [_uncallable_target(uncallable, next(iter(specs.values())))]
        raise NoFunction(f"there is no function {wanted}. {_seen(functions)}")
    bound: list[Target] = []
    failures: list[Target] = []
    for function in chosen:
        name = naming(function.name, function.scope, stem, specs.values())
        ops = [specs[options.op]] if options.op else [name.spec] if name else specs.values()
        tried = [_bind(function, spec, options) for spec in ops]
        fitting = [target for target in tried if target.bindings]
        if len(fitting) > 1:
            raise BindError(f"{wanted} could be {' or '.join(specs)}. Say which with --op.")
        bound += fitting
        failures += tried
    callers = [target.function for target in bound]
    return [target for target in bound if not _caller(target.function, callers)] or failures[:1]


def _wanted_path(options: Options) -> list[str]:
    wanted = options.function or parse_call(options.call or "").name
    return wanted.replace("::", ".").removesuffix("()").split(".")


def _is_called(name: str, scope: tuple[str, ...], path: list[str]) -> bool:
    return [*scope, name.removesuffix("()").lstrip("#")][-len(path) :] == path


def _seen(functions: Sequence[Function]) -> str:
    seen = list(dict.fromkeys(function.qualified_name for function in functions))
    return f"The file has {listing(seen, _MOST_LISTED) or 'no functions'}."
