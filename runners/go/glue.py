"""The Go code that joins the bindings to the harness.

Every name that it declares starts with `normcheck`, as a plain one could hide one of the port's.
"""

import json
import re
from collections.abc import Iterator, Sequence

from normcheck.toolkit.binding import Argument, Forward, Instance, Place, Role
from normcheck.toolkit.runner import Source
from normcheck.toolkit.signature import Function, Kind, Type

from .natives import Native
from .signatures import Callee, GoBinding
from .types import CONTEXT, FLOAT

FILE = "normcheck_glue.go"
_HARNESS = "normcheckHarness"
_CALL = "normcheckCall"
_OBJECT = "normcheckObject"
_ARGUMENT, _RESULT = "normcheckArgument", "normcheckResult"
_EARLIER, _FIRST = "normcheckEarlier", "normcheckFirst"
"""The variables for the arguments and the results of a forward call."""


def program(source: Source, bindings: Sequence[GoBinding], harness: str) -> str:
    """The source of the main file. `harness` is the harness's import path."""
    package = bindings[0].function.native.package
    code = ", ".join(map(_binding, bindings))
    qualifiers = re.findall(r"(?<![\w.])(\w+)\.", code)
    used = (pair for pair in package.import_paths.items() if pair[0] in qualifiers)
    imports = "".join(f"import {name} {_quoted(path)}\n" for name, path in used)
    return f"""//line {FILE}:1
package main

import {_HARNESS} {_quoted(harness)}
{imports}
func main() {{
{_HARNESS}.SourceNames[{_quoted(str(package.port.path))}] = {_quoted(source.name)}
{_HARNESS}.Run({code})
}}
"""


def _binding(binding: GoBinding) -> str:
    lines = [_description(array) for array in types_in(binding) if array.tensor or array.box]
    lines += (
        f"{_HARNESS}.Implement(new({type.native.spelling}), new({type.native.concrete}))"
        for type in types_in(binding)
        if type.native and type.native.concrete
    )
    if binding.instance:
        lines.append(f"var {_OBJECT} *{_receiver(binding)}")
    slots = ", ".join(_quoted(value.parameter.name) for value in binding.values())
    lines += (
        f"return func({_CALL} *{_HARNESS}.Call) {{",
        *_call(binding),
        f"}}, []string{{{slots}}}",
    )
    code = "\n".join((f"func() (func(*{_HARNESS}.Call), []string) {{", *lines, "}"))
    return code.replace(FLOAT, "float64" if binding.precision == "float64" else "float32")


def types_in(binding: GoBinding) -> Iterator[Type[Native]]:
    """The type of each value and of the result, and the type of the data of each tensor."""
    yield binding.function.returns
    yield from (value.type for value in binding.values())
    for tensor in filter(None, (array.tensor for array in binding.tensors())):
        taken = tensor.constructor.parameters if tensor.constructor else ()
        yield from (part.type for part in (tensor.data, *taken))


def _description(array: Type[Native]) -> str:
    """Tells the harness how to make and to read a struct that is an array or a number."""
    tensor = array.tensor or array.box
    assert tensor and tensor.constructor
    parts = {"data": tensor.data, **tensor.measures}
    ways = {key: part.type.native.method or _quoted(part.name) for key, part in parts.items()}
    entries = ", ".join(f"{_quoted(key)}: {way}" for key, way in ways.items())
    stated = {"Parts": f"map[string]interface{{}}{{{entries}}}"}
    taken = tensor.constructor.parameters
    tags = (part for part in taken if part.default and part.type.native.declared_in is not None)
    if entries := ", ".join(f"{_quoted('=' + tag.name)}: {tag.default}" for tag in tags):
        stated["Tags"] = f"map[string]interface{{}}{{{entries}}}"
    if array.box:
        stated["IsBox"] = "true"
    elif any(tensor.arguments) and (factory := tensor.constructor.native):
        stated["Factory"] = factory.spelling
        keys = (key or f"={part.name}" for key, part in zip(tensor.arguments, taken, strict=True))
        stated["Takes"] = f"[]string{{{', '.join(map(_quoted, keys))}}}"
    fields = ", ".join(f"{name}: {value}" for name, value in stated.items())
    return f"{_HARNESS}.Describe(new({array.native.struct}), {_HARNESS}.Tensor{{{fields}}})"


def _call(binding: GoBinding) -> Iterator[str]:
    forward, output = binding.forward, binding.output
    if binding.instance:
        yield from _object(_receiver(binding), binding.instance)
    yield from _declarations(forward.arguments if forward else (), _EARLIER)
    yield from _declarations(binding.arguments, _ARGUMENT)
    if out := binding.find(Role.OUT):
        yield f"{_CALL}.Alias({out.slot}, {binding.x.slot})"
    yield f"{_CALL}.Begin()"
    if forward:
        saved = [each.place for each in binding.arguments if each.place and each.place.path]
        call = _expression(forward.function, _passed(forward.arguments, _EARLIER))
        yield from _results(forward.function.native, call, _kept(saved, _FIRST))
    main = [Place(output.path, output.in_object)] if output.path else []
    further = {value.slot: value.place for value in output.further if value.place}
    call = _expression(binding.function, _passed(binding.arguments, _ARGUMENT, forward))
    yield from _results(binding.function.native, call, _kept([*main, *further.values()], _RESULT))
    yield from (f"{_CALL}.Give({_way_to(place)})" for place in main)
    yield from (f"{_CALL}.Show({slot}, {_way_to(place)})" for slot, place in further.items())


def _receiver(binding: GoBinding) -> str:
    return next(function.native.receiver for function in binding.functions if function.owner)


def _expression(function: Function[Native, Callee | None, Callee], passed: list[str]) -> str:
    callee = function.native
    target = callee.name + callee.generics
    if callee.receiver:
        target = f"{_OBJECT if function.owner else passed.pop(0)}.{callee.name}"
    return f"{target}({', '.join(passed)})"


def _kept(places: Sequence[Place[Native]], prefix: str) -> dict[int, str]:
    """The variable for each result that one of the places lies in."""
    positions = (_position(place) for place in places if not place.in_object)
    return {position: f"{prefix}{position}" for position in positions}


def _position(place: Place[Native]) -> int:
    return place.path[0].position if place.path else 0


def _way_to(place: Place[Native]) -> str:
    """A pointer, and the names of the fields that lead on from it."""
    holder = _OBJECT if place.in_object else f"&{_RESULT}{_position(place)}"
    fields = place.path if place.in_object else place.path[1:]
    return ", ".join((holder, *(_quoted(field.name) for field in fields)))


def _object(type: str, instance: Instance[Native, Callee | None]) -> Iterator[str]:
    yield f"if {_CALL}.Renews() || {_OBJECT} == nil {{"
    if factory := instance.constructor.native:
        yield from _declarations(instance.arguments, _ARGUMENT)
        passed = ", ".join(_passed(instance.arguments, _ARGUMENT))
        yield from _results(factory, f"{factory.name}{factory.generics}({passed})", {0: _RESULT})
        is_pointer = factory.results[0].type.text.startswith("*")
        yield f"{_OBJECT} = {'' if is_pointer else '&'}{_RESULT}"
        fields = instance.assignments
    else:
        yield f"{_OBJECT} = new({type})"
        fields = (*instance.arguments, *instance.assignments)
    for field in fields:
        yield from _filled(f"{_OBJECT}.{field.parameter.name}", field)
    yield "}"


def _is_made(argument: Argument[Native]) -> bool:
    is_given = argument.role not in (Role.DEFAULT, Role.NULL) or argument.type.kind is Kind.RECORD
    return is_given and argument.role is not Role.SAVED


def _declarations(arguments: Sequence[Argument[Native]], prefix: str) -> Iterator[str]:
    for at, argument in enumerate(arguments):
        if _is_made(argument):
            yield f"var {prefix}{at} {argument.type.native.spelling}"
            yield from _filled(f"{prefix}{at}", argument)


def _passed(
    arguments: Sequence[Argument[Native]],
    prefix: str,
    forward: Forward[Native, Callee | None, Callee] | None = None,
) -> list[str]:
    passed = []
    for at, argument in enumerate(arguments):
        native = argument.type.native
        if forward and argument.place:
            passed.append(_saved(argument.place, argument.type, forward))
        elif _is_made(argument):
            passed.append(f"{prefix}{at}{'...' if native.variadic else ''}")
        elif native.spelling == CONTEXT:
            passed.append(f"{_HARNESS}.Background")
        elif not native.variadic:
            passed.append("nil")
    return passed


def _saved(
    place: Place[Native], wanted: Type[Native], forward: Forward[Native, Callee | None, Callee]
) -> str:
    if place.argument is not None:
        value, given = f"{_EARLIER}{place.argument}", forward.arguments[place.argument].type
    else:
        first, *fields = place.path
        value = ".".join((f"{_FIRST}{first.position}", *(field.name for field in fields)))
        given = place.path[-1].type
    pointers = (given.text.startswith("*"), wanted.text.startswith("*"))
    return {(False, True): "&", (True, False): "*"}.get(pointers, "") + value


def _filled(variable: str, argument: Argument[Native]) -> Iterator[str]:
    if argument.role is Role.RECORD:
        yield f"{_HARNESS}.Allocate(&{variable})"
        for field in argument.fields:
            yield from _filled(f"{variable}.{field.parameter.name}", field)
    elif argument.slot >= 0:
        yield f"{_CALL}.Fill({argument.slot}, &{variable})"


def _results(callee: Callee, call: str, kept: dict[int, str]) -> Iterator[str]:
    """The lines that call, keep the results `kept` in their variables, and check any error."""
    errors = {
        at: f"normcheckError{at}"
        for at, result in enumerate(callee.results)
        if result.type.text == "error"
    }
    names = [{**errors, **kept}.get(at, "_") for at in range(len(callee.results))]
    yield f"{', '.join(names)} := {call}" if errors or kept else call
    yield from (f"{_CALL}.Check({error})" for error in errors.values())


def _quoted(value: str) -> str:
    return json.dumps(value.encode(errors="replace").decode(), ensure_ascii=False)
