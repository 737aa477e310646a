"""The functions and methods of a Python file."""

import ast
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from normcheck.toolkit.signature import Constructor, Function, Kind, Owner, Parameter, Type

from .annotations import Annotations, guesses_for
from .classes import (
    copied_fields,
    factor_fields,
    held_fields,
    library_members,
    lineage_of,
    needs_no_state,
    own_fields,
)
from .configurations import parameter_type
from .harness.inspection import last_name
from .script import Script, assignments, definable, mentions

Definition = ast.FunctionDef | ast.Lambda
HELD = "held"
"""The `native` of a field that the class does not assign, and that the harness must find."""
# As in `rms_norm = jit(kernel)`: the result takes what the function takes, less what is given.
_WRAPPERS = ("partial", "jit", "njit", "compile", "script")
_REDUCTIONS = ("mean", "var", "std", "sum", "norm")


class Passing(NamedTuple):
    """How a function or a constructor is called."""

    positional: tuple[str, ...] = ()
    """The parameters that can be given by position, in order. Some decorators take no others."""
    through: str = ""
    """The method to call in its place."""


_BLANK = Owner((Constructor((), Passing(through="__new__")),))


class Reader:
    def __init__(self, script: Script) -> None:
        self._imports = script.imports
        statements = list(definable(script.statements))
        self._classes = {one.name: one for one in statements if isinstance(one, ast.ClassDef)}
        self._helpers = {one.name: one for one in statements if isinstance(one, ast.FunctionDef)}
        self._values = {name: value for one in statements for name, value in assignments(one)}

    def functions(self, wanted: Callable[[str, tuple[str, ...]], bool]) -> Iterator[Function]:
        for name, (node, given) in self._definitions().items():
            if wanted(name, ()):
                yield _without(_function(name, node, self._annotations([node]), skip=0), given)
            else:
                yield Function(name, node.lineno, (), Type(Kind.UNKNOWN))
        for owner in self._classes.values():
            scope = (owner.name,)
            methods = [one for one in owner.body if isinstance(one, ast.FunctionDef)]
            if wanted("forward", scope) or any(wanted(one.name, scope) for one in methods):
                yield from self._methods(owner)
            else:
                yield from (
                    Function(one.name, one.lineno, (), Type(Kind.UNKNOWN), scope) for one in methods
                )

    def _definitions(self) -> dict[str, tuple[Definition, set[str | None]]]:
        """The function behind each name, with the keywords that it has been given already."""
        found: dict[str, tuple[Definition, set[str | None]]] = {
            name: (node, set()) for name, node in self._helpers.items()
        }
        for name, value in self._values.items():
            match value:
                case ast.Lambda():
                    found[name] = value, set()
                case ast.Name(other) if other in found:
                    found[name] = found[other]
                case ast.Call(wrapper, [ast.Name(other)], keywords) if (
                    other in found and last_name(wrapper) in _WRAPPERS
                ):
                    node, given = found[other]
                    found[name] = node, given | {keyword.arg for keyword in keywords}
        return found

    def _annotations(self, nodes: list[ast.AST]) -> Annotations:
        """The guesses go by the packages that this code and its direct helpers use."""
        names = {name for node in nodes for name in mentions(node)}
        names.update(*(mentions(self._helpers[name]) for name in names & self._helpers.keys()))
        used = {self._imports[name] for name in (*names, "*") if name in self._imports}
        attributes = {
            one.attr for node in nodes for one in ast.walk(node) if isinstance(one, ast.Attribute)
        }
        guesses = guesses_for(set(self._imports.values()), used, attributes)
        return Annotations(guesses, self._values, self._imports, self._classes)

    def _methods(self, node: ast.ClassDef) -> Iterator[Function]:
        lineage = lineage_of(node, self._classes)
        body = library_members(lineage, self._imports)
        body += [one for member in lineage for one in member.body]
        methods = {one.name: one for one in body if isinstance(one, ast.FunctionDef)}
        annotations = self._annotations([*lineage])
        fields = _fields(body, self._imports, annotations.unknown)
        owner = Owner((_constructor(node, body, annotations),), fields)
        is_autograd = any(last_name(base) == "Function" for base in node.bases)
        for name, method in methods.items():
            decorators = set(map(ast.unparse, method.decorator_list))
            if name == "__init__" or "property" in decorators:
                continue
            # PyTorch's `apply` calls `forward`, and gives it a context of its own making.
            applied = is_autograd and name == "forward"
            has_context = applied and "setup_context" not in methods
            skip = 1 if has_context or "staticmethod" not in decorators else 0
            function = _function(name, method, annotations, skip)
            if applied:
                function = function._replace(native=function.native._replace(through="apply"))
            static = decorators & {"staticmethod", "classmethod"}
            # A model's constructor may load weights that such a method has no use for.
            is_plain = "__init__" in methods and needs_no_state(name, methods)
            made = _BLANK if is_plain and len(function.parameters) > 1 else owner
            yield function._replace(scope=(node.name,), owner=None if static else made)


def _function(name: str, node: Definition, annotations: Annotations, skip: int) -> Function:
    parameters, passing = _parameters(node.args, skip, node, annotations)
    return Function(
        name,
        node.lineno,
        parameters,
        Type(Kind.UNKNOWN),
        mentions=mentions(node),
        divisors=_divisors(node),
        native=passing,
    )


def _divisors(function: Definition) -> frozenset[str]:
    """Less what a reduction is given, as the `dim` of `x / x.std(dim)` is an axis."""
    names: set[str] = set()
    for node in ast.walk(function):
        match node:
            case ast.BinOp(_, ast.Div(), divisor) | ast.AugAssign(_, ast.Div(), divisor):
                calls = (one for one in ast.walk(divisor) if isinstance(one, ast.Call))
                reductions = (one for one in calls if last_name(one.func) in _REDUCTIONS)
                names |= mentions(divisor).difference(*map(mentions, reductions))
    return frozenset(names)


def _without(function: Function, given: set[str | None]) -> Function:
    kept = tuple(one for one in function.parameters if one.name not in given)
    return function._replace(parameters=kept)


def _parameters(
    arguments: ast.arguments, skip: int, readers: ast.AST, annotations: Annotations
) -> tuple[tuple[Parameter, ...], Passing]:
    """`readers` is the code that may read the fields of a configuration."""
    positional = [*arguments.posonlyargs, *arguments.args]
    padding = [None] * (len(positional) - len(arguments.defaults))
    defaults = [*padding, *arguments.defaults, *arguments.kw_defaults]
    parameters = tuple(
        Parameter(
            one.arg, parameter_type(one.arg, one.annotation, readers, annotations), _text(default)
        )
        for one, default in zip([*positional, *arguments.kwonlyargs], defaults, strict=True)
    )
    return parameters[skip:], Passing(tuple(one.arg for one in positional[skip:]))


def _constructor(node: ast.ClassDef, body: list[ast.stmt], annotations: Annotations) -> Constructor:
    inits = [one for one in body if isinstance(one, ast.FunctionDef) and one.name == "__init__"]
    while len(inits) > 1 and _only_passes_on(inits[-1].args):
        inits.pop()
    if inits:
        return Constructor(*_parameters(inits[-1].args, 1, node, annotations))
    marks = map(ast.unparse, (*node.decorator_list, *node.bases))
    if not any("dataclass" in mark or "NamedTuple" in mark for mark in marks):
        return Constructor((), Passing())
    parameters = (
        Parameter(ast.unparse(one.target), annotations.type_of(one.annotation), _text(one.value))
        for one in body
        if isinstance(one, ast.AnnAssign) and "init=False" not in ast.unparse(one)
    )
    return Constructor(tuple(parameters), Passing())


def _only_passes_on(arguments: ast.arguments) -> bool:
    """As `__init__(self, *args, **kwargs)` does, to the constructor of its base."""
    return arguments.vararg is not None and len(arguments.args) == 1 and not arguments.kwonlyargs


def _fields(
    body: list[ast.stmt], imports: Mapping[str, str], unknown: Type
) -> tuple[Parameter, ...]:
    types = dict.fromkeys(own_fields(body), unknown)
    for name in held_fields(body, imports):
        types.setdefault(name, unknown._replace(native=HELD))
    unfit = copied_fields(body) | factor_fields(body)
    return tuple(Parameter(name, types[name]) for name in types if name not in unfit)


def _text(node: ast.expr | None) -> str | None:
    return ast.unparse(node) if node else None
