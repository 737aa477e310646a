"""The targets that --function or --call names."""

from collections.abc import Mapping, Sequence

from normcheck.binder.derived import is_also_plain, op_of
from normcheck.binder.op_names import (
    derived_op,
    is_forward,
    naming,
)
from normcheck.binder.ranking import caller_of
from normcheck.binder.targets import Target, bind, uncallable_target
from normcheck.binder.written_calls import parse_call
from normcheck.common.errors import BindError
from normcheck.common.phrases import listing
from normcheck.config.options import Options
from normcheck.suite.specs import Spec
from normcheck.toolkit.signature import Function, Outline

_MOST_LISTED = 12


class NoFunction(BindError):
    """Nothing in the file is named like an op, or as the user said."""


def may_be_chosen(
    stem: str, specs: Mapping[str, Spec], options: Options, name: str, scope: tuple[str, ...]
) -> bool:
    path = _wanted_path(options)
    named = derived_op(path[-1], path[:-1], stem, specs.values())
    spec = specs.get(options.op or "", named)
    # A backward pass's forward pass may have any name, so every function is wanted.
    if (spec and spec.calling.gradient_of) or (options.call and parse_call(options.call).forward):
        return True
    return (
        _is_called(name, scope, path)
        or path[-1] in scope
        or bool(derived_op(name, scope, stem, specs.values()))
    )


def chosen_targets(
    outline: Outline, stem: str, specs: Mapping[str, Spec], options: Options
) -> list[Target]:
    """A target for each overload of the function that --function or --call names."""
    path = _wanted_path(options)
    wanted, functions = ".".join(path), outline.functions
    chosen = [function for function in functions if _is_called(function.name, function.scope, path)]
    if whole := [function for function in chosen if len(function.scope) + 1 == len(path)]:
        chosen = whole
    asked = specs.get(options.op or "")
    if asked and asked.is_derived:
        # Naming a class, or a function with a gradient rule, selects its part for this op.
        parts = [
            function
            for function in functions
            if list(function.scope[-len(path) :]) == path
            or any(function.differentiates == other.qualified_name for other in chosen)
            if op_of(function, stem, specs.values(), functions) is asked
        ]
        chosen = parts or chosen
    chosen = chosen or [
        function
        for function in functions
        if list(function.scope[-len(path) :]) == path and is_forward(function.name)
    ]
    if not chosen:
        for uncallable in outline.uncallable:
            if _is_called(uncallable.name, uncallable.scope, path):
                return [uncallable_target(uncallable, next(iter(specs.values())))]
        raise NoFunction(f"there is no function {wanted}. {seen(functions)}")
    bound: list[Target] = []
    failures: list[Target] = []
    for function in chosen:
        for ops in [[asked]] if asked else _likely_ops(function, stem, specs, options, functions):
            tried = [bind(function, spec, options, functions) for spec in ops]
            fitting = [target for target in tried if target.bindings]
            if len({target.spec.plain for target in fitting}) > 1:
                either = " or ".join(target.spec.op for target in fitting)
                raise BindError(f"{wanted} could be {either}. Say which with --op.")
            bound += [target._replace(is_extra=at > 0) for at, target in enumerate(fitting)]
            failures += tried
            if fitting:
                break
    callers = [target.function for target in bound]
    return [target for target in bound if not caller_of(target.function, callers)] or failures[:1]


def _likely_ops(
    function: Function,
    stem: str,
    specs: Mapping[str, Spec],
    options: Options,
    functions: Sequence[Function],
) -> list[list[Spec]]:
    """Groups of ops to try in turn. In the first group where any fits, all that fit are checked."""
    name = naming(function.telling_name, function.scope, stem, specs.values())
    derived = op_of(function, stem, specs.values(), functions)
    if derived and derived.base and is_also_plain(function, derived):
        return [[derived.base, derived]]
    family = [spec for spec in specs.values() if not name or name.spec in (spec, spec.plain)]
    plain = [spec for spec in family if not spec.is_derived]
    others = [spec for spec in family if spec.is_derived and options.call]
    if options.call and parse_call(options.call).forward:
        return [[derived] if derived else [spec for spec in others if spec.calling.gradient_of]]
    return [[derived], plain] if derived else [plain, others]


def _wanted_path(options: Options) -> list[str]:
    wanted = options.function or parse_call(options.call or "").function
    return wanted.replace("::", ".").removesuffix("()").split(".")


def _is_called(name: str, scope: tuple[str, ...], path: list[str]) -> bool:
    return [*scope, name.removesuffix("()").lstrip("#")][-len(path) :] == path


def seen(functions: Sequence[Function]) -> str:
    names = list(dict.fromkeys(function.qualified_name for function in functions))
    return f"The file has {listing(names, _MOST_LISTED) or 'no functions'}."
