"""The functions and methods of a Python file."""

import ast
from collections.abc import Iterator

from normcheck.config.options import PRECISIONS
from normcheck.toolkit.runner import NameFilter
from normcheck.toolkit.signature import (
    Function,
    Kind,
    Outline,
    Owner,
    Type,
    Uncallable,
)

from .annotations import (
    ARRAYS_BY_PACKAGE,
    Annotations,
    guesses_for,
    numba_types,
    own_classes,
    with_own_classes,
)
from .casts import narrowed_input
from .classes import (
    fields_needed,
    idle_dropouts,
    inner_layers,
    library_members,
    lineage_of,
)
from .code import ScriptCode, divisors
from .harness.inspection import base_name, last_name
from .names import Definition, aliases, gradient_count, gradient_rules, top_level_names
from .parameters import Passing, constructor_of, fields_of, parameters_of, stand_in_constructor
from .returns import (
    deciding_function,
    in_order,
    inner_members,
    result_name,
    returned_members,
    returns_nothing,
)
from .script import Script, assignments, definable, imports_of, mentions

_FIXED_ARRAY = ARRAYS_BY_PACKAGE["numpy"]._replace(generic=False)
_RECORDS = {"NamedTuple", "TypedDict", "Enum", "BaseModel"}
_DATACLASS_PACKAGES = {"flax", "equinox"}


class Reader:
    def __init__(self, script: Script) -> None:
        self._script, self._imports = script, dict(script.imports)
        self._classes = own_classes(script)
        statements = list(definable(script.statements))
        self._helpers = {
            statement.name: statement
            for statement in statements
            if isinstance(statement, ast.FunctionDef | ast.ClassDef)
        }
        self._values = {
            name: value for statement in statements for name, value in assignments(statement)
        }

    def outline(self, wanted: NameFilter) -> Outline[str, Passing, Passing]:
        functions: list[Function[str, Passing, Passing]] = []
        rules, originals = dict(gradient_rules(self._script)), aliases(self._script)
        defined, uncallable = top_level_names(self._script, wanted)
        for name, (node, line, leading, given) in defined.items():
            if isinstance(node, ast.ClassDef):
                methods = [
                    statement for statement in node.body if isinstance(statement, ast.FunctionDef)
                ]
                if any(
                    wanted(method, (name,)) for method in ("forward", *(m.name for m in methods))
                ):
                    found = list(self._methods(name, node, line))
                    bases = set(map(last_name, node.bases)) - _RECORDS
                    if bases and not any(function.parameters for function in found):
                        uncallable.append(Uncallable(name, line, "inherits all from a library"))
                    functions += found
                else:
                    functions += (_unread(method.name, method.lineno, name) for method in methods)
            elif wanted(name, ()) or name in rules:
                code = ScriptCode(self._script, [node])
                function = _function(name, node, self._annotations([node]), leading, code)
                function = function._replace(line=line, alias_of=originals.get(name, ""))
                functions.append(_without(function, given))
            else:
                functions.append(_unread(name, line))
        for at, function in enumerate(functions):
            if function.qualified_name in rules:
                functions[at] = function._replace(differentiates=rules[function.qualified_name])
        return Outline(tuple(functions), uncallable=tuple(uncallable))

    def _annotations(self, nodes: list[ast.AST]) -> Annotations:
        """The guesses go by the packages that this code and its direct helpers use."""
        names = {name for node in nodes for name in mentions(node)}
        names.update(*(mentions(self._helpers[name]) for name in names & self._helpers.keys()))
        used = {self._imports[name] for name in (*names, "*") if name in self._imports}
        used.update(*(imports_of(node).values() for node in nodes))
        attributes = {
            inner.attr
            for node in nodes
            for inner in ast.walk(node)
            if isinstance(inner, ast.Attribute)
        }
        guesses = guesses_for(set(self._imports.values()), used, attributes, self._script.uses_of)
        guesses = with_own_classes(guesses, self._classes, set(self._imports.values()), names)
        return Annotations(guesses, self._values, self._imports, self._classes)

    def _methods(
        self, scope: str, node: ast.ClassDef, line: int
    ) -> Iterator[Function[str, Passing, Passing]]:
        lineage = lineage_of(node, self._script, self._imports)
        body = library_members(lineage, self._imports)
        body += [statement for member in lineage for statement in member.body]
        methods = {
            statement.name: statement
            for statement in body
            if isinstance(statement, ast.FunctionDef)
        }
        annotations = self._annotations([*lineage])
        packages = {
            self._imports.get(base_name(base)) for member in lineage for base in member.bases
        }
        inner = inner_layers(body, self._script, self._imports)
        fields = fields_of(body, inner, self._imports, annotations.unknown)
        constructor = constructor_of(node, body, annotations, packages & _DATACLASS_PACKAGES)
        code = ScriptCode(self._script, [*body, *inner])
        routines = tuple(code.of[member] for member in (*body, *inner) if member in code.of)
        idle = idle_dropouts(body, self._imports) if "torch" in packages else set()
        owner = Owner((constructor,), fields, routines=routines)
        is_autograd = any(last_name(base) == "Function" for base in node.bases)
        for name, method in methods.items():
            decorators = set(map(ast.unparse, method.decorator_list))
            if name == "__init__" or "property" in decorators:
                continue
            # PyTorch's `apply` calls `forward`, and gives it a context of its own making.
            applied = is_autograd and name == "forward"
            has_context = applied and "setup_context" not in methods
            skip = 1 if has_context or "staticmethod" not in decorators else 0
            function = _function(name, method, annotations, skip, code)
            function = function._replace(mentions=function.mentions - idle)
            if method not in node.body or scope != node.name:
                function = function._replace(line=line)
            if "equinox" in packages and not _names_an_axis(method):
                function = _for_one_row(function)
            if applied:
                function = function._replace(native=function.native._replace(through="apply"))
            elif is_autograd and name == "backward":
                function = function._replace(gradient_count=gradient_count(method, self._script))
            static = decorators & {"staticmethod", "classmethod"}
            # A model's constructor may load weights that such a method has no use for.
            made, takes_weights = owner, "__init__" in methods and len(function.parameters) > 1
            if takes_weights and (needed := fields_needed(name, methods)) is not None:
                blank = stand_in_constructor(needed, body, annotations)
                if not needed:
                    made = Owner((blank,))
                elif "norm" not in scope.lower():
                    made = owner._replace(constructors=(blank, constructor))
            yield function._replace(scope=(scope,), owner=None if static else made)


def _unread(name: str, line: int, *scope: str) -> Function[str, Passing, Passing]:
    return Function(name, line, (), Type(Kind.UNKNOWN), scope)


def _names_an_axis(method: ast.FunctionDef) -> bool:
    return any(word in ast.unparse(method) for word in ("axis", "-1"))


def _for_one_row(function: Function[str, Passing, Passing]) -> Function[str, Passing, Passing]:
    """An Equinox layer is written for one example, and its callers map it over a batch."""
    row = ARRAYS_BY_PACKAGE["equinox"]._replace(depth=1, promised="one row")
    first = [parameter._replace(type=row) for parameter in function.parameters[:1]]
    return function._replace(parameters=(*first, *function.parameters[1:]))


def _function(
    name: str, node: Definition, annotations: Annotations, skip: int, code: ScriptCode
) -> Function[str, Passing, Passing]:
    parameters, passing = parameters_of(node.args, skip, node, annotations)
    compiled = numba_types(getattr(node, "decorator_list", []))[skip:]
    if len(compiled) == len(parameters):
        pairs = zip(parameters, compiled, strict=True)
        parameters = tuple(parameter._replace(type=declared) for parameter, declared in pairs)
    deciding = deciding_function(node, code.of, code.classes)
    outputs, by_products = returned_members(deciding)
    is_open = not any(name in one.type.text for one in parameters for name in PRECISIONS)
    narrow = is_open and narrowed_input(node)
    returns = _FIXED_ARRAY._replace(element=narrow) if narrow else Type(Kind.UNKNOWN)
    return Function(
        name,
        node.lineno,
        parameters,
        Type(Kind.NOTHING) if skip and returns_nothing(node) else returns,
        mentions=mentions(node),
        divisors=divisors(node),
        native=passing._replace(outputs=outputs),
        routine=code.of[node],
        code=code,
        by_products=by_products,
        members=in_order(outputs, by_products),
        result_name=result_name(node),
        inner_members=inner_members(deciding),
    )


def _without(
    function: Function[str, Passing, Passing], given: frozenset[str | None]
) -> Function[str, Passing, Passing]:
    kept = tuple(parameter for parameter in function.parameters if parameter.name not in given)
    return function._replace(parameters=kept)
