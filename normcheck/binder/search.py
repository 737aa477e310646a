"""Which of a file's functions are checked, and which are only listed."""

from collections.abc import Iterator, Mapping, Sequence

from normcheck.binder.chosen import NoFunction, chosen_targets, may_be_chosen, seen
from normcheck.binder.derived import derived_targets, is_also_plain, op_of
from normcheck.binder.kernels import entry_points, gpu_targets
from normcheck.binder.op_names import (
    Nearness,
    derived_op,
    is_backward,
    is_forward,
    is_vague_backward,
    may_name_an_op,
    naming,
    tells_of_other_work,
)
from normcheck.binder.ranking import ranked_targets
from normcheck.binder.targets import Standing, Target, bind, uncallable_target
from normcheck.config.options import Options
from normcheck.suite.specs import Spec
from normcheck.toolkit.naming import words
from normcheck.toolkit.signature import Function, Outline


class VagueName(NoFunction):
    """A function may be any of `ops`, but its name does not say."""

    def __init__(self, message: str, function: str, ops: Sequence[str]) -> None:
        super().__init__(message)
        self.function, self.ops = function, ops


def may_be_target(
    stem: str, specs: Mapping[str, Spec], options: Options, name: str, scope: tuple[str, ...]
) -> bool:
    """Whether a function of this name is worth reading closely."""
    if options.function or options.call:
        return may_be_chosen(stem, specs, options, name, scope)
    return is_vague_backward(name, scope) or (
        may_name_an_op(name, scope, stem, specs.values())
        and any(tells(name, scope, stem, specs.values()) for tells in (naming, derived_op))
    )


def find_targets(
    outline: Outline, stem: str, specs: Mapping[str, Spec], options: Options
) -> list[Target]:
    """A target for everything that is named like an op, in the order of the file."""
    if options.function or options.call:
        chosen = chosen_targets(outline, stem, specs, options)
        return [*chosen, *_backward_of_class(chosen, outline.functions, specs, options)]
    functions = outline.functions
    wanted = [spec for spec in specs.values() if options.op in (None, spec.op)]
    related = [
        function
        for function in functions
        if function.differentiates
        or may_name_an_op(function.telling_name, function.scope, stem, specs.values())
    ]
    derived = [(function, op_of(function, stem, specs.values(), functions)) for function in related]
    derived = [(function, spec) for function, spec in derived if spec in wanted]
    has_kernels = any(function.gpu for function in functions)
    named = [
        (function, naming(function.telling_name, function.scope, stem, specs.values()))
        for function in (functions if has_kernels else related)
        if all(
            function is not other or is_also_plain(function, spec)
            for other, spec in derived
            if spec
        )
    ]
    targets: list[Target] = []
    for spec in (spec for spec in wanted if not spec.is_derived):
        if has_kernels:
            targets += gpu_targets(spec, named, stem, specs, options)
        else:
            own = [(function, name) for function, name in named if name and name.spec is spec]
            targets += ranked_targets(spec, own, options)
    ports = [target for target in targets if target.bindings]
    for spec in (spec for spec in wanted if spec.is_derived):
        marked = [function for function, its in derived if its is spec]
        marked = entry_points(marked) if has_kernels else marked
        targets = _with_derived(spec, marked, targets, functions, options, ports)
    targets += _vague_backward_targets(functions, targets, wanted, options)
    if options.op and not any(target.bindings for target in targets):
        targets += _differentiated(specs[options.op], outline, stem, specs, options, targets)
    targets += _uncallable_targets(outline, targets, specs, options)
    if not targets:
        raise _no_function(functions, specs, options)
    return sorted(_once_each(targets), key=lambda target: target.function.line)


def _no_function(
    functions: Sequence[Function], specs: Mapping[str, Spec], options: Options
) -> NoFunction:
    """The error, which offers to check the likeliest function, such as `Norm.forward`."""
    ops = [options.op] if options.op else _plain_ops(specs)
    likely = [
        function
        for function in functions
        if is_forward(function.name) or "norm" in words(function.name)
        if any(word.startswith("norm") for word in words(function.qualified_name))
        if not tells_of_other_work(function.name)
    ]
    methods = [
        function
        for function in functions
        if "norm" in words(" ".join(function.scope[-1:])) and not tells_of_other_work(function.name)
    ]
    likely = likely or methods or list(functions if len(functions) == 1 else ())
    message = f"found no {' or '.join(ops)} function. {seen(functions)}"
    if not likely:
        cure = " Name one with --function NAME --op OP."
        return NoFunction(message + cure * bool(functions))
    function = likely[0]
    name = function.scope[-1] if _backward_methods(function, functions) else function.qualified_name
    return VagueName(f"{message} If {name} is one, check it so:", name, ops)


def _backward_methods(forward: Function, functions: Sequence[Function]) -> list[Function]:
    beside = (each for each in functions if forward.scope and each.scope == forward.scope)
    return [each for each in beside if is_backward(each.name)]


def _backward_of_class(
    chosen: Sequence[Target],
    functions: Sequence[Function],
    specs: Mapping[str, Spec],
    options: Options,
) -> Iterator[Target]:
    """Where --function names a class, the targets for its backward pass."""
    function, op = chosen[0].function, chosen[0].spec
    if function.scope[-1:] != (options.function,) or options.call or op.calling.gradient_of:
        return
    methods = _backward_methods(function, functions)
    for spec in specs.values():
        if chosen[0].bindings and spec.calling.gradient_of and spec.base is op.plain:
            yield from derived_targets(spec, methods, functions, options, chosen)


def _vague_backward_targets(
    functions: Sequence[Function],
    targets: Sequence[Target],
    specs: Sequence[Spec],
    options: Options,
) -> Iterator[Target]:
    """If the file has one norm and no backward pass by name, targets for such as `norm_bwd`."""
    ports = [target for target in targets if target.bindings]
    norms = {port.spec.plain for port in ports}
    if len(norms) != 1 or any(target.spec.calling.gradient_of for target in targets):
        return
    vague = [
        function
        for function in functions
        if is_vague_backward(function.name, function.scope)
        if all(function is not target.function for target in targets)
    ]
    for spec in (spec for spec in specs if spec.calling.gradient_of and spec.base in norms):
        for target in derived_targets(spec, vague, functions, options, ports):
            yield target._replace(standing=Standing.DOUBTFUL) if target.bindings else target


def _once_each(targets: Sequence[Target]) -> list[Target]:
    """Without each function that is checked as the same op, and as strictly, by another name."""
    strict = (Standing.REQUIRED, Standing.TWIN)
    checked = {
        (target.function.alias_of, target.spec.op)
        for target in targets
        if target.bindings and target.standing in strict
    }
    return [each for each in targets if (each.function.qualified_name, each.spec.op) not in checked]


def _with_derived(
    spec: Spec,
    marked: Sequence[Function],
    targets: Sequence[Target],
    functions: Sequence[Function],
    options: Options,
    ports: Sequence[Target],
) -> list[Target]:
    """Add the derived op's targets. `add_rms_norm(x, residual=None)` is the plain op too."""
    kept = []
    for target in targets:
        is_marked = any(target.function is function for function in marked)
        if not (is_marked and target.standing is Standing.LISTED):
            kept.append(target)
        elif not options.op and (plain := bind(target.function, target.spec, options)).bindings:
            kept.append(plain._replace(standing=Standing.DOUBTFUL, is_extra=True))
    return [*kept, *derived_targets(spec, marked, functions, options, ports)]


def _differentiated(
    spec: Spec,
    outline: Outline,
    stem: str,
    specs: Mapping[str, Spec],
    options: Options,
    found: Sequence[Target],
) -> list[Target]:
    """If no backward pass is written out, targets for the gradient that a framework derives."""
    if found or not (spec.base and spec.calling.gradient_of):
        return []
    try:
        ports = find_targets(outline, stem, specs, options._replace(op=spec.base.op))
    except NoFunction:
        return []
    required = (port.function for port in ports if port.standing is Standing.REQUIRED)
    return [bind(function, spec, options, outline.functions) for function in required]


def _plain_ops(specs: Mapping[str, Spec]) -> list[str]:
    return [op for op, spec in specs.items() if not spec.is_derived]


def _uncallable_targets(
    outline: Outline, targets: Sequence[Target], specs: Mapping[str, Spec], options: Options
) -> list[Target]:
    """Targets for names that cannot be called.

    An exact name is an error, unless it has another definition, as after an #else.
    """
    defined = {target.function.qualified_name for target in targets}
    uncallables = []
    classes = {name for target in targets for name in target.function.scope}
    for uncallable in (item for item in outline.uncallable if item.name not in classes):
        name = naming(uncallable.name, uncallable.scope, "", specs.values())
        if name and name.nearness <= Nearness.NEAR and options.op in (None, name.spec.op):
            target = uncallable_target(uncallable, name.spec)
            is_exact = name.nearness is Nearness.EXACT
            is_required = is_exact and target.function.qualified_name not in defined
            uncallables.append(target if is_required else target.listed())
    return uncallables
