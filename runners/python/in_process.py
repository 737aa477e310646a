"""A live function or class as a port. It goes through the same harness, with no process."""

import ast
import contextlib
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from normcheck.common.errors import LoadError, UsageError
from normcheck.common.python_syntax import parse_module
from normcheck.toolkit.runner import Adopted
from normcheck.toolkit.signature import Function, Kind, Parameter, Type

from .annotations import Annotations, guesses_for
from .configurations import parameter_type
from .harness.failures import Failures
from .harness.server import Server
from .live_classes import annotation_text, class_source, namespace_of
from .parameters import Passing
from .plan import PythonBinding, compiles_for_each_shape, plan_of
from .returns import in_order, returned_members
from .script import Script
from .signatures import Reader


class Direct:
    """A link that is a plain call."""

    last_prints = ""
    refusals = ()
    is_mid_frame = False

    def __init__(self, binding: PythonBinding, target: Any, file: str) -> None:
        try:
            self._server = Server(plan_of(binding), target, Failures(file, file, ""))
        except ImportError as error:
            raise LoadError(f"{error}. Install it.") from None

    def exchange(
        self,
        requests: Iterable[Sequence[bytes]],
        seconds: float,
        longest: int,
        *,
        first_seconds: float | None = None,
    ) -> Iterator[bytes]:
        for request in map(b"".join, requests):
            yield (
                b"normcheck 1" if request.startswith(b"normcheck") else self._server.answer(request)
            )

    def close(self) -> None:
        pass


def adopt(target: Callable[..., Any]) -> Adopted:
    if hasattr(target, "forward") and not isinstance(target, type):
        kind = type(target).__name__
        raise UsageError(f"this {kind} is made for one width. Pass the class, {kind}, itself.")
    declared = _behind_decorators(target)
    inner = inspect.unwrap(getattr(declared, "func", declared))
    name = getattr(inner, "__name__", type(inner).__name__)
    file = f"<{name}>"
    with contextlib.suppress(TypeError, OSError):
        file = inspect.getfile(inner)
    try:
        functions = (
            _methods(target) if isinstance(target, type) else [_function(declared, inner, name)]
        )
    except (TypeError, ValueError, OSError) as problem:
        raise UsageError(f"cannot read {name}: {problem}. Wrap it in a plain function.") from None
    toolchain = f"Python {sys.version.split()[0]}"
    return Adopted(
        file,
        name,
        functions,
        lambda binding: Direct(binding, target, file),
        toolchain,
        compiles_for_each_shape,
    )


def _behind_decorators(target: Callable[..., Any]) -> Callable[..., Any]:
    """The function inside any wrappers that take only `*args` and `**kwargs`."""
    if not inspect.isfunction(target) or _named_parameters(target):
        return target
    held = inspect.getclosurevars(target).nonlocals.values()
    functions = [value for value in held if inspect.isfunction(value) and value is not target]
    return _behind_decorators(functions[0]) if len(functions) == 1 else target


def _named_parameters(target: Callable[..., Any]) -> list[inspect.Parameter]:
    listed = inspect.signature(target).parameters.values()
    return [
        parameter
        for parameter in listed
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def _packages(namespace: dict[str, Any]) -> dict[str, str]:
    """The package that each name comes from."""
    return {
        name: str(
            getattr(value, "__name__" if inspect.ismodule(value) else "__module__", "")
        ).partition(".")[0]
        for name, value in namespace.items()
    }


def _methods(target: type) -> list[Function[str, Passing, Passing]]:
    lineage = [base for base in reversed(target.__mro__) if base.__module__ == target.__module__]
    source = "\n".join(class_source(base) for base in lineage)
    script = Script(parse_module(source))
    script.imports.update(_packages(namespace_of(target)))
    first_line = 0
    with contextlib.suppress(TypeError, OSError):
        first_line = inspect.getsourcelines(target)[1]
    methods = Reader(script).outline(lambda name, scope: True).functions
    return [
        method._replace(line=first_line) for method in methods if method.scope == (target.__name__,)
    ]


def _function(target: Callable[..., Any], inner: Any, name: str) -> Function[str, Passing, Passing]:
    code = getattr(inner, "__code__", None)
    mentioned = set(code.co_names) | set(code.co_freevars) if code else set()
    nearby = inspect.getclosurevars(inner).nonlocals if code else {}
    packages = _packages({**getattr(inner, "__globals__", {}), **nearby})
    used = {packages.get(name, name) for name in mentioned}
    guesses = guesses_for(set(packages.values()), used, mentioned)
    annotations = Annotations(guesses, aliases={}, imports={}, classes=None)
    listed, body = _named_parameters(target), _source_tree(inner)
    parameters = tuple(
        Parameter(
            parameter.name,
            parameter_type(parameter.name, _annotation(parameter), body, annotations),
            None if parameter.default is parameter.empty else repr(parameter.default),
        )
        for parameter in listed
    )
    passing = Passing(
        tuple(
            parameter.name for parameter in listed if parameter.kind is not parameter.KEYWORD_ONLY
        )
    )
    outputs, by_products = returned_members(body)
    passing = passing._replace(outputs=outputs)
    line = code.co_firstlineno if code else 0
    return Function(
        name,
        line,
        parameters,
        Type(Kind.UNKNOWN),
        native=passing,
        by_products=by_products,
        members=in_order(outputs, by_products),
    )


def _source_tree(function: Any) -> ast.AST:
    """A function's syntax tree. Empty if it has no source, as in an interactive session."""
    try:
        return parse_module(textwrap.dedent(inspect.getsource(function)))
    except (TypeError, OSError, SyntaxError):
        return ast.Pass()


def _annotation(parameter: inspect.Parameter) -> ast.expr | None:
    text = annotation_text(parameter)
    return ast.Constant(text) if text else None
