"""The functions and methods of a Python file."""

import ast
from collections.abc import Callable, Iterator
from typing import NamedTuple

from normcheck.signature import Constructor, Function, Kind, Owner, Parameter, Type

from .annotations import Annotations, guesses_for
from .configurations import fields_read
from .needs import Script

_REGISTRARS = ("register_parameter", "register_buffer")


class Passing(NamedTuple):
    """How a function's or a constructor's arguments are passed."""

    positional_only: int = 0


class Reader:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._statements = list(_unconditional(script.statements))
        self._classes = {one.name: one for one in self._statements if isinstance(one, ast.ClassDef)}
        self._values = {
            name: value for one in self._statements for name, value in _assignments(one)
        }
        self._helpers = {
            one.name: one for one in self._statements if isinstance(one, ast.FunctionDef)
        }

    def functions(self, wanted: Callable[[str, tuple[str, ...]], bool]) -> Iterator[Function]:
        """As in Python, the last definition of a name is the one that counts."""
        definitions: dict[str, ast.FunctionDef | ast.Lambda] = {**self._helpers}
        for name, value in self._values.items():
            if isinstance(value, ast.Lambda):
                definitions[name] = value
            elif isinstance(value, ast.Name) and value.id in definitions:
                definitions[name] = definitions[value.id]
        for name, node in definitions.items():
            if wanted(name, ()):
                yield self._function(name, node, self._annotations([node]), skip=0)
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

    def _annotations(self, nodes: list[ast.AST]) -> Annotations:
        """The guesses go by the packages that this code and its direct helpers use."""
        names = {name for node in nodes for name in _mentions(node)}
        names.update(*(_mentions(self._helpers[name]) for name in names & self._helpers.keys()))
        imports = self._script.imports
        used = {imports[name] for name in names if name in imports} | {imports.get("*", "")}
        attributes = {
            one.attr for node in nodes for one in ast.walk(node) if isinstance(one, ast.Attribute)
        }
        return Annotations(self._values, guesses_for(set(imports.values()), used, attributes))

    def _function(
        self, name: str, node: ast.FunctionDef | ast.Lambda, annotations: Annotations, skip: int
    ) -> Function:
        divisions = (one for one in ast.walk(node) if isinstance(getattr(one, "op", None), ast.Div))
        divisors = (one.right if isinstance(one, ast.BinOp) else one for one in divisions)
        return Function(
            name,
            node.lineno,
            self._parameters(node, annotations, skip),
            Type(Kind.UNKNOWN),
            mentions=_mentions(node),
            divisors=frozenset().union(*map(_mentions, divisors)),
            native=Passing(max(0, len(node.args.posonlyargs) - skip)),
        )

    def _parameters(
        self,
        node: ast.FunctionDef | ast.Lambda,
        annotations: Annotations,
        skip: int,
        readers: ast.AST | None = None,
    ) -> tuple[Parameter, ...]:
        """`readers` is the code that may read a configuration, if more than the function does."""
        arguments = node.args
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
        pairs = zip(
            [*positional, *arguments.kwonlyargs], [*defaults, *arguments.kw_defaults], strict=True
        )
        return tuple(
            Parameter(one.arg, self._type(one, readers or node, annotations), _text(default))
            for one, default in list(pairs)[skip:]
        )

    def _type(self, argument: ast.arg, code: ast.AST, annotations: Annotations) -> Type:
        declared = annotations.type_of(argument.annotation)
        read = fields_read(argument.arg, code) if declared.kind is Kind.UNKNOWN else {}
        fields = tuple(Parameter(key, annotations.unknown, read[key]) for key in read)
        return Type(Kind.RECORD, argument.arg, fields=fields) if fields else declared

    def _lineage(self, owner: ast.ClassDef) -> list[ast.ClassDef]:
        """Its bases in this file, the furthest first, and then itself."""
        lineage = [owner]
        for member in lineage:
            bases = (self._classes.get(ast.unparse(base)) for base in member.bases)
            lineage += [base for base in bases if base and base not in lineage]
        return lineage[::-1]

    def _methods(self, node: ast.ClassDef) -> Iterator[Function]:
        lineage = self._lineage(node)
        body = [statement for member in lineage for statement in member.body]
        methods = {one.name: one for one in body if isinstance(one, ast.FunctionDef)}
        annotations = self._annotations([*lineage])
        owner = Owner(
            (self._constructor(methods, body, node, annotations),), _fields(body, annotations)
        )
        for name, method in methods.items():
            decorators = set(map(ast.unparse, method.decorator_list))
            if name == "__init__" or "property" in decorators:
                continue
            function = self._function(
                name, method, annotations, skip="staticmethod" not in decorators
            )
            static = decorators & {"staticmethod", "classmethod"}
            yield function._replace(scope=(node.name,), owner=None if static else owner)

    def _constructor(
        self,
        methods: dict[str, ast.FunctionDef],
        body: list[ast.stmt],
        node: ast.ClassDef,
        annotations: Annotations,
    ) -> Constructor:
        if init := methods.get("__init__"):
            passing = Passing(max(0, len(init.args.posonlyargs) - 1))
            return Constructor(self._parameters(init, annotations, skip=1, readers=node), passing)
        generated = any("dataclass" in ast.unparse(one) for one in node.decorator_list)
        generated = generated or any("NamedTuple" in ast.unparse(base) for base in node.bases)
        parameters = (
            Parameter(
                ast.unparse(one.target),
                annotations.type_of(one.annotation),
                _text(one.value),
            )
            for one in body
            if generated and isinstance(one, ast.AnnAssign) and "init=False" not in ast.unparse(one)
        )
        return Constructor(tuple(parameters), Passing())


def _fields(body: list[ast.stmt], annotations: Annotations) -> tuple[Parameter, ...]:
    """The attributes that are assigned, less any that the constructor copies or derives from."""
    assigned: dict[str, None] = {}
    copied = set()
    for statement in body:
        assigned.update(dict.fromkeys(name for name, _ in _assignments(statement)))
        for node in ast.walk(statement):
            if (
                isinstance(node, ast.Attribute)
                and isinstance(node.ctx, ast.Store)
                and _is_own(node)
            ):
                assigned[node.attr] = None
            elif (
                isinstance(node, ast.Call)
                and getattr(node.func, "attr", "") in _REGISTRARS
                and node.args
            ):
                assigned[str(getattr(node.args[0], "value", ""))] = None
            elif isinstance(node, ast.Assign) and getattr(statement, "name", "") in (
                "__init__",
                "__post_init__",
            ):
                copied |= _derived_from(node.value)
    return tuple(Parameter(name, annotations.unknown) for name in assigned if name not in copied)


def _derived_from(value: ast.expr) -> set[str]:
    """The attributes whose values, and not merely shapes, go into this one."""
    nodes = list(ast.walk(value))
    shaped = [
        one.value
        for one in nodes
        if isinstance(one, ast.Attribute) and one.attr in ("shape", "dtype", "size")
    ]
    calls = (one for one in nodes if isinstance(one, ast.Call))
    shaped += [
        given
        for one in calls
        if ast.unparse(one.func).endswith(("_like", "len"))
        for given in one.args
    ]
    listed = isinstance(value, ast.List | ast.Tuple | ast.Dict)
    return {
        one.attr
        for one in nodes
        if isinstance(one, ast.Attribute) and _is_own(one) and one not in shaped and not listed
    }


def _text(node: ast.expr | None) -> str | None:
    return ast.unparse(node) if node else None


def _is_own(attribute: ast.Attribute) -> bool:
    return isinstance(attribute.value, ast.Name) and attribute.value.id == "self"


def _unconditional(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Top-level statements, with those under `if` and `try`, but for the main program."""
    for statement in statements:
        yield statement
        if isinstance(statement, ast.If | ast.Try) and "'__main__'" not in ast.unparse(
            getattr(statement, "test", ast.Pass())
        ):
            handled = [
                one for handler in getattr(statement, "handlers", ()) for one in handler.body
            ]
            yield from _unconditional([*handled, *statement.orelse, *statement.body])


def _assignments(statement: ast.stmt) -> Iterator[tuple[str, ast.expr]]:
    targets = getattr(statement, "targets", None) or [
        getattr(statement, "target", None) or getattr(statement, "name", None)
    ]
    value = getattr(statement, "value", None)
    return ((target.id, value) for target in targets if isinstance(target, ast.Name) and value)


def _mentions(node: ast.AST) -> frozenset[str]:
    named = (one for one in ast.walk(node) if isinstance(one, ast.Name | ast.Attribute))
    return frozenset(one.id if isinstance(one, ast.Name) else one.attr for one in named)
