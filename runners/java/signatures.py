"""The methods of a Java file, and the ways to make the objects that they need."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from normcheck.toolkit.binding import Binding
from normcheck.toolkit.signature import (
    Constructor,
    Function,
    Kind,
    Owner,
    Parameter,
    Type,
    Uncallable,
)

from .. import syntax
from .code import FileCode, blank_fields
from .declarations import File, Member
from .nodes import children, simple_name
from .notes import BLANK, Creation, Notes, creation_of, signature
from .reach import Reach
from .shapes import Shapes

ENUM_CONSTANT = Creation("constant")
_INPUTS = ("x", "in", "input", "src", "source")
_LITERAL = re.compile(r"|true|false|(?!0\d)\d*\.?\d+([eE][-+]?\d+)?[fFdD]?")


class Callee(NamedTuple):
    """The `native` of a Function."""

    method: Member
    declared: Member
    """The class that declares or inherits it."""


JavaBinding = Binding[Notes, Creation, Callee]


def functions(
    file: File, shapes: Shapes, wanted: Callable[[str, tuple[str, ...]], bool]
) -> Iterator[Function[Notes, Creation, Callee]]:
    code = FileCode(file)
    for declared in (member for member in file.top.walk() if member.sort == "type"):
        scope = tuple(
            outer.name for outer in declared.enclosing if outer.holder or file.is_compact
        )[::-1]
        for method in (*declared.all("method"), *_inherited(declared, wanted)):
            if method.body or "native" in method.modifiers:
                line = syntax.line(method.node.child_by_field_name("name") or method.node)
                function = Function(method.name, line, (), Type(Kind.UNKNOWN), scope)
                if wanted(method.name, scope):
                    function = _typed(function, Callee(method, declared), shapes, code)
                yield function


def heirs(file: File) -> Iterator[Uncallable]:
    """The classes whose methods may be in another file."""
    for declared in (
        member for member in file.top.walk() if member.sort == "type" and member.is_concrete
    ):
        if parent := file.lineage(declared)[-1].superclass:
            line = syntax.line(declared.node.child_by_field_name("name") or declared.node)
            yield Uncallable(declared.name, line, f"it inherits its methods from {parent}")


def _inherited(
    declared: Member, wanted: Callable[[str, tuple[str, ...]], bool]
) -> Iterator[Member]:
    """The methods that a class inherits from an abstract class or a port in the same file."""
    own, *parents = declared.file.lineage(declared)
    if not parents or not declared.is_concrete:
        return
    seen = {(method.name, signature(method)) for method in own.all("method")}
    for parent in parents:
        for method in parent.all("method"):
            hidden = (method.name, signature(method)) in seen or "private" in method.modifiers
            seen.add((method.name, signature(method)))
            matters = not parent.is_concrete or wanted(method.name, (parent.name,))
            if matters and not (hidden or method.is_static):
                yield method


def _typed(
    function: Function[Notes, Creation, Callee], callee: Callee, shapes: Shapes, code: FileCode
) -> Function[Notes, Creation, Callee]:
    method = callee.method
    parameters, returns = shapes.parameters(method), shapes.result_of(method)
    if returns.kind is Kind.OTHER and not returns.structure:
        # Its output may be in what it returns, so it must not be taken to work in place.
        parameters = _read_only(parameters)
    has_sizes = any(parameter.type.kind is Kind.INTEGER for parameter in parameters)
    owner = None if method.is_static else _owner(callee, shapes, code)
    if owner and _may_work_on_itself(callee):
        owner = owner._replace(receiver=Parameter("this", returns))
    return function._replace(
        parameters=_with_unread_fields_optional(parameters, method),
        returns=returns,
        owner=owner,
        mentions=frozenset(method.uses.names),
        divisors=syntax.divisors(method.body if has_sizes else None),
        native=callee,
        routine=code.of[method],
        code=code,
        members=() if returns.structure else syntax.members(method.body),
        result_name=syntax.result_name(method.body),
    )


def _may_work_on_itself(callee: Callee) -> bool:
    """As `x.layerNorm(weight)` does, which returns another object of its own class."""
    method, declared = callee
    has_input = any(variable.name.lower() in _INPUTS for variable in method.variables)
    returns_its_class = syntax.text(method.result.type) == declared.name
    return returns_its_class and not (has_input or "norm" in declared.name.lower())


def _read_only(parameters: tuple[Parameter[Notes], ...]) -> tuple[Parameter[Notes], ...]:
    return tuple(
        parameter._replace(
            type=parameter.type._replace(writable=False, fields=_read_only(parameter.type.fields))
        )
        for parameter in parameters
    )


def _with_unread_fields_optional(
    parameters: tuple[Parameter[Notes], ...], member: Member
) -> tuple[Parameter[Notes], ...]:
    """The parameters, with the fields of a configuration that are never read made optional."""
    if not any(parameter.type.fields for parameter in parameters):
        return parameters
    called = (callee for key in member.uses.keys for callee in member.file.by_key.get(key, ()))
    code = (member, *(callee for callee in called if callee.sort == "method"))
    read = {name.lower().removeprefix("get") for reader in code for name in reader.uses.names}

    def eased(field: Parameter[Notes]) -> Parameter[Notes]:
        unread = field.default is None and field.name.lower() not in read
        return field._replace(default="") if unread else field

    def opened(parameter: Parameter[Notes]) -> Parameter[Notes]:
        fields = parameter.type.fields
        if any(field.type.kind is Kind.ARRAY for field in fields):
            return parameter
        return parameter._replace(type=parameter.type._replace(fields=tuple(map(eased, fields))))

    return tuple(map(opened, parameters))


def _owner(callee: Callee, shapes: Shapes, code: FileCode) -> Owner[Notes, Creation]:
    declared = callee.declared
    if len(children(declared.body, "enum_constant")) == 1:
        return Owner((Constructor(native=ENUM_CONSTANT),))
    if not declared.is_concrete:
        return Owner(())
    written = declared.all("constructor")
    creators = [declared] if declared.is_record else []
    creators += (creator for creator in written if creator.node.child_by_field_name("parameters"))
    creators += (
        method
        for method in declared.all("method")
        if method.is_static and simple_name(method.result.type) == declared.name
    )
    constructors = [
        Constructor(
            _with_unread_fields_optional(shapes.parameters(creator), creator),
            creation_of(creator),
            routine=code.of.get(creator),
        )
        for creator in creators
    ]
    if not declared.is_record and not written:
        constructors.insert(0, Constructor(native=Creation()))
    elif not declared.is_record and (blank := _blank(declared, Reach(declared.file, callee))):
        constructors.insert(0, Constructor(native=blank))
    # A base class in another file may have weights that this layer leaves alone.
    spelled = re.findall(r"[\w$]+", declared.file.content.decode(errors="replace").lower())
    used = {*spelled, *(word.removeprefix("get") for word in spelled)}
    members = [member for holder in declared.file.lineage(declared) for member in holder.members]
    return Owner(
        tuple(constructors),
        tuple(field for field in shapes.fields(declared, nesting=2) if field.name.lower() in used),
        routines=tuple(code.of[member] for member in members if member in code.of),
        blank=blank_fields(members),
    )


def _blank(declared: Member, reach: Reach) -> Creation | None:
    """A way to make the object without a constructor, if the method needs only a few literals."""
    making = [*declared.all("constructor"), *declared.all("block")]
    if declared.superclass or any(
        reach.is_affected_by(code) for code in making if not code.is_static
    ):
        return None
    fields = (field for field in reach.fields if not field.is_static)
    fields = (field for field in fields if field.holder in declared.enclosing)
    literals = []
    for field in fields:
        for variable in field.variables:
            text = syntax.text(variable.value)
            if field.holder is not declared or not _LITERAL.fullmatch(text):
                return None
            literals += [(variable.name, text)] if text else []
    return Creation(BLANK, literals=tuple(literals))
