"""Ranks the functions that are named like one op: which is the port, and what the others are."""

import re
import shlex
from collections.abc import Iterator

from normcheck.binder.array_names import array_role
from normcheck.binder.op_names import (
    Naming,
    Nearness,
    bears_op_name,
    is_forward,
    is_plain,
    names_only_a_way,
)
from normcheck.binder.targets import Standing, Target, Unclear, bind
from normcheck.common.errors import BindError, LoadError
from normcheck.config.options import Options
from normcheck.suite.specs import Spec
from normcheck.toolkit.binding import Role
from normcheck.toolkit.naming import words
from normcheck.toolkit.signature import Function, Kind


def ranked_targets(
    spec: Spec, named: list[tuple[Function, Naming]], options: Options
) -> Iterator[Target]:
    tried: list[tuple[Target, Naming]] = []
    layers = {function.scope[-1] for function, _ in named if function.owner and function.scope}
    for function, name in named:
        if name.other_work:
            yield Target(spec, function).listed(name.other_work)
            continue
        target = bind(function, spec, options)
        if target.error and _returns_a_layer(function, layers, spec):
            yield target.listed("it makes the layer")
        elif target.error and name.is_housekeeping and name.nearness is Nearness.NEAR:
            yield target.listed("it manages the layer, by its name")
        else:
            tried.append((target, name))
    bound = [(target, name) for target, name in tried if target.bindings]
    # The port is whatever has the nearest name, among the functions that can be called.
    nearest = min((name.nearness for _, name in bound if not name.is_housekeeping), default=None)
    if nearest is not None:
        tried = [(_as_weightless(target, name, options), name) for target, name in tried]
    callers = [
        target.function
        for target, name in bound
        if name.nearness <= Nearness.NEAR or name.nearness == nearest
    ]
    callable_names = {target.function.qualified_name for target, _ in bound}
    # A port that lacks only its weights is the file's port all the same.
    has_weightless = any(
        _lacks(target) and name.nearness is Nearness.EXACT for target, name in tried
    )
    for target, name in tried:
        if target.error and target.function.qualified_name in callable_names:
            yield target.listed()  # Another overload of its name is judged.
        elif target.error and has_weightless and name.nearness is Nearness.NEAR:
            yield target.listed()
        elif target.error and (port := _wrapped(target.function, callers)):
            gap = f"it calls {port.qualified_name}, but a fault in its own code would be missed"
            # A helper with a vague name cannot answer for the only function that has the op's.
            is_the_port = nearest is Nearness.FILE and bears_op_name(target.function.name, spec)
            listed = target.listed(f"{gap}; {target.reason}")
            yield _with_way_out(target, callers) if is_the_port else listed
        elif ranked := _ranked(target, name, nearest, caller_of(target.function, callers)):
            if ranked.standing is Standing.TWIN and _builds_on(ranked.function, callers):
                ranked = ranked._replace(standing=Standing.DOUBTFUL)
            yield _with_way_out(ranked, callers)


def _with_way_out(target: Target, callers: list[Function]) -> Target:
    if type(target.error) is not BindError or not callers:
        return target
    other = shlex.quote(callers[0].qualified_name)
    way_out = f"To check only what can be called, add --function {other}."
    error = BindError(f"{target.error} {way_out}", target.error.needs_wrapper)
    error.variants = target.error.variants
    return target._replace(error=error)


def _returns_a_layer(function: Function, layers: set[str], spec: Spec) -> bool:
    """Whether its result's type is a class with a norm's method, or is named just as the op is."""
    types = re.findall(r"\w+", function.returns.text)
    bare = (name.removesuffix("_t") for name in types)
    is_named_so = any(bears_op_name(name, spec) and is_plain(name, spec) for name in bare)
    return is_named_so or not layers.isdisjoint(types)


def _lacks(target: Target) -> tuple[str, ...]:
    """The variants that would make the function callable."""
    return target.error.variants if isinstance(target.error, BindError) else ()


def _as_weightless(target: Target, name: Naming, options: Options) -> Target:
    """Beside a version with weights, a function that names none is meant to have none."""
    function, spec = target.function, target.spec
    if function.owner or name.nearness is not Nearness.EXACT or not _lacks(target):
        return target
    roles = (array_role(word, spec) for word in function.mentions if len(word) > 1)
    if any(role and role[1] in spec.weight_names for role in roles):
        return target
    return bind(function, spec, options._replace(variant=(*options.variant, *_lacks(target))))


def _wrapped(function: Function, ports: list[Function]) -> Function | None:
    """The port that the function hands its work to, if it takes no root itself."""
    if any("sqrt" in word.lower() or word.lower().startswith("pow") for word in function.mentions):
        return None
    others = (port for port in ports if not port.owner or port.scope == function.scope)
    return next((port for port in others if port.name in function.mentions), None)


def _ranked(
    target: Target, name: Naming, nearest: Nearness | None, caller: Function | None
) -> Target | None:
    """The target with its standing, or None if it is a part of the port without the op's name."""
    function = target.function
    own_name = bears_op_name(function.name, target.spec)
    if name.nearness is Nearness.EXACT and (own_name or not caller):
        return target
    if caller and not own_name:
        return None
    if not target.bindings:
        if name.nearness > Nearness.NEAR:
            # In layer_norm.rs, `TrainableNorm.forward` is the port.
            parts = words(function.qualified_name)
            is_layer = name.nearness is Nearness.FILE and {"norm", "forward"} <= set(parts)
            is_likely = is_layer or isinstance(target.error, Unclear | LoadError)
            return target if nearest is None and is_likely else None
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


def caller_of(function: Function, callers: list[Function]) -> Function | None:
    """A caller that uses `function` as a step, if any.

    `forward_inplace` does not count for `forward`, as its name only extends it.
    """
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
