"""The few lines that stand after the port and call it. They are C and C++ alike where possible."""

import itertools
import re
from collections.abc import Sequence

from normcheck.common.errors import BindError
from normcheck.config.options import Options
from normcheck.toolkit.binding import Argument, Instance, Launch, Place, Role
from normcheck.toolkit.signature import Function, Kind, Parameter, Type

from .arguments import shares_buffer, shares_object
from .dialects import CUDA, C, Dialect
from .native import FIXED_WIDTH, GENERIC, real_named
from .owners import Making
from .signatures import Callee, FamilyBinding
from .storage import Holding, Passing, is_indirect
from .tensors import HARNESS, member
from .values import Values

_RESULT = "NORMCHECK_RESULT"
_FIRST, _RETURNED = "normcheck_first", "normcheck_result"


def render(bindings: Sequence[FamilyBinding], options: Options, dialect: Dialect) -> str:
    # Optimising the glue takes a sixth of a C++ build. The port keeps its own level.
    attribute = '__attribute__((optimize("O0"))) ' if dialect is not C else ""
    lines = [attribute + "void normcheck_call(int normcheck_binding) {"]
    for index, binding in enumerate(bindings):
        body = _Call(binding).lines()
        constants = _constants(binding, body, options, dialect)
        lines += [f"if (normcheck_binding == {index}) {{", *constants, *body, "}"]
    return "\n".join((*lines, "}", ""))


def _constants(
    binding: FamilyBinding, body: list[str], options: Options, dialect: Dialect
) -> list[str]:
    callee = binding.function.native
    lines = [f"using namespace ::{callee.namespace};"] if callee.namespace else []
    if any(GENERIC.name in line for line in body):
        lines.append(f"typedef {real_named(binding.precision, dialect is CUDA)} {GENERIC.name};")
    if any(FIXED_WIDTH.name in line for line in body):
        declared = options.max_width if options.max_width == options.width_multiple else None
        width = declared or (not binding.function.gpu and binding.function.fixed_width)
        if not width:
            raise BindError(
                f"{binding.function.qualified_name} needs a value for a template parameter. If that"
                " is its width, check one with --max-width N --width-multiple N.",
                needs_wrapper=True,
            )
        lines.append(f"enum {{ {FIXED_WIDTH.name} = {width} }};")
    return lines


class _Call:
    def __init__(self, binding: FamilyBinding) -> None:
        self._binding = binding
        self._callee = binding.function.native
        self._is_c = self._callee.declarations.is_c
        self._names = (f"normcheck_{number}" for number in itertools.count())

    def _values(self, lasting: bool) -> Values:
        return Values(self._names, self._binding.precision, self._is_c, lasting)

    def lines(self) -> list[str]:
        binding = self._binding
        lines = self._object(binding.instance) if binding.instance else []
        values = self._values(lasting=False)
        first = self._forward_call(values)
        passed = [self._passed(argument, values) for argument in binding.arguments]
        if out := binding.find(Role.OUT):
            aliasing, passed = self._aliasing(out, values, passed)
            lines.append(aliasing)
        lines += [*values.before, "if (normcheck_failed()) return;", *first]
        for condition, call in self._calls(binding.function, binding.arguments, passed):
            lines += [f"{condition}{{", *self._taking_result(call, values), "}"]
        return [*lines, *values.after]

    def _calls(
        self,
        function: Function[Holding, Making, Callee],
        arguments: Sequence[Argument[Holding]],
        passed: list[str],
    ) -> list[tuple[str, str]]:
        """(condition, expression) for each way to call it."""
        callee = function.native.spelling
        if launch := self._binding.launch:
            callee = callee.partition("<")[0] + _launch_text(launch)
        elif function.owner:
            callee = f"normcheck_object.object->{callee}"
        elif function.native.is_method:  # Its object is the first argument.
            callee, arguments, passed = f"{passed[0]}.{callee}", arguments[1:], passed[1:]
        ways = _ways_to_pass(arguments, passed, self._is_c)
        return [(condition, f"{callee}({listed})") for condition, listed in ways]

    def _forward_call(self, values: Values) -> list[str]:
        if not (forward := self._binding.forward):
            return []
        passed = [values.make(argument) for argument in forward.arguments]
        ((_, call),) = self._calls(forward.function, forward.arguments, passed)
        places = (argument.place for argument in self._binding.arguments)
        is_kept = any(place and place.argument is None for place in places)
        return [self._kept(call, _FIRST if is_kept else "")]

    def _passed(self, argument: Argument[Holding], values: Values) -> str:
        forward, place = self._binding.forward, argument.place
        if not (forward and place):
            return values.make(argument)
        if place.argument is not None:
            return values.passed_again(forward.arguments[place.argument], argument)
        sign = "&" if argument.type.native.passing is Passing.ADDRESS else ""
        return sign + _way_to(place, forward.output.returned, _FIRST)[0]

    def _kept(self, call: str, name: str) -> str:
        return (
            f"{'__auto_type' if self._is_c else 'auto &&'} {name} = {call};"
            if name
            else f"(void){call};"
        )

    def _aliasing(
        self, out: Argument[Holding], values: Values, passed: list[str]
    ) -> tuple[str, list[str]]:
        """The line that lets out be x when a request asks for that, and the arguments with it."""
        x, variables, obstacle = self._binding.x, values.variables, ""
        if not shares_buffer(x, out):
            if not self._is_c and {x.slot, out.slot} <= variables.keys() and shares_object(x, out):
                either = f"(normcheck_aliased ? {variables[out.slot]} : {variables[x.slot]})"
                passed = [re.sub(rf"\b{variables[x.slot]}\b", either, word) for word in passed]
            else:
                obstacle = "they are not pointers or references to one type"
        line = f'int normcheck_aliased = normcheck_alias({out.slot}, {x.slot}, "{obstacle}");'
        return f"{line} (void)normcheck_aliased;", passed

    def _object(self, instance: Instance[Holding, Making]) -> list[str]:
        owner, making = (
            self._binding.functions[0].native.owner or self._callee.owner,
            instance.constructor.native,
        )
        if making.is_skipped:
            room = f"({owner} *)normcheck_new(sizeof({owner}), 0)"
            return [f"static struct {{ {owner} *object; }} normcheck_object = {{{room}}};"]
        values = self._values(lasting=True)
        given = () if making.sets_fields else instance.arguments
        passed = [values.make(argument) for argument in given]
        fields = self._values(lasting=True)
        for field in (*instance.arguments[len(given) :], *instance.assignments):
            fields.set_field(field, "(*normcheck_object.object)", is_made=True)
        return [
            f"static {HARNESS}::Held<{owner}> normcheck_object;",
            f"if (!normcheck_object.object || normcheck_scalar({self._binding.renew_slot})) {{",
            "normcheck_object.drop();",
            *values.before,
            "if (normcheck_failed()) return;",
            "normcheck_constructing(1);",
            *(
                f"{condition}{{ {_construction(str(owner), making, arguments)} }}"
                for condition, arguments in _ways_to_pass(given, passed)
            ),
            "normcheck_constructing(0);",
            *fields.before,
            "}",
        ]

    def _taking_result(self, call: str, values: Values) -> list[str]:
        binding, lines = self._binding, []
        returns, output = binding.function.returns, binding.output
        wanted = [
            (str(value.slot), value.place, value.type) for value in output.further if value.place
        ]
        is_elsewhere = binding.find(Role.OUT) or binding.returns_a_statistic
        if not is_elsewhere and returns.kind in (Kind.ARRAY, Kind.UNKNOWN):
            width = binding.find(Role.WIDTH)
            is_cut = width and binding.x.type.depth == 1 and returns.depth != 1
            rows = f"normcheck_scalar({width.slot})" if width and is_cut else "0"
            lines.append(f"normcheck_shape_result({binding.x.slot}, {rows});")
            if returns.kind is Kind.UNKNOWN:
                return [*lines, f"{HARNESS}::Result(), {call};"]
            wanted.append((_RESULT, Place(output.path, output.in_object), returns))
        is_kept = any(not place.in_object for _, place, _ in wanted)
        lines.append(self._kept(call, _RETURNED if is_kept else ""))
        for slot, place, type in wanted:
            expression, conditions = _way_to(place, output.returned, _RETURNED)
            found = " ".join(values.put_result(slot, expression, type))
            lines.append(f"if ({' && '.join(conditions)}) {{ {found} }}")
        return lines


def _launch_text(launch: Launch[Holding]) -> str:
    sizes = {size.parameter.name: f"((int)normcheck_scalar({size.slot}))" for size in launch.sizes}
    return re.sub(r"\w+", lambda word: sizes.get(word[0], word[0]), launch.text)


def _way_to(place: Place[Holding], returned: Type[Holding], result: str) -> tuple[str, list[str]]:
    """The expression for what is at that place, and the conditions for it to exist."""
    expression, conditions = "(*normcheck_object.object)" if place.in_object else result, ["1"]
    start = () if place.in_object else (None,)
    for part in (*start, *place.path):
        if part and part.name:
            expression = member(expression, Parameter(part.name, part.type))
        elif part:
            expression = f"::std::get<{part.position}>({expression})"
        native = (part.type if part else returned).native.declared
        while is_indirect(native):
            conditions.append(expression)
            expression, native = f"(*{expression})", native.inner
    return expression, conditions


def _construction(owner: str, making: Making, arguments: str) -> str:
    if making.set_up:
        return f"normcheck_object.hold(new {owner}()).{making.set_up}({arguments});"
    if making.factory:
        arguments = f"{owner}::{making.factory}({arguments})"
    return f"normcheck_object.hold(new {owner}({arguments}));"


def _ways_to_pass(
    arguments: Sequence[Argument[Holding]], passed: Sequence[str], is_c: bool = False
) -> list[tuple[str, str]]:
    """(condition, argument list) for the call, and for the call without epsilon, if optional.

    C++ can leave out trailing arguments. Others get the text of their default.
    """
    optional = next(
        (argument for argument in arguments if argument.optional and not argument.array), None
    )

    def listed(without_optional: bool) -> str:
        left_out = [
            not word or (argument is optional and without_optional)
            for argument, word in zip(arguments, passed, strict=True)
        ]
        words = [
            argument.parameter.default or "{}" if is_left_out else word
            for argument, word, is_left_out in zip(arguments, passed, left_out, strict=True)
        ]
        while left_out and left_out.pop() and not is_c:
            words.pop()
        return ", ".join(words)

    if optional is None:
        return [("", listed(False))]
    return [(f"if (normcheck_given({optional.slot})) ", listed(False)), ("else ", listed(True))]
