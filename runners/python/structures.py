"""What a class of the port's own consists of, where it is built on an array library."""

import ast
from collections.abc import Mapping

from normcheck.toolkit.signature import Constructor, Kind, Parameter, Structure, Type

from .classes import own_fields
from .script import mentions


def structure_of(
    node: ast.ClassDef, imports: Mapping[str, str], arrays: Mapping[str, Type[str]]
) -> Structure[str] | None:
    """Any of its attributes may hold the array. `arrays` has that of each package."""
    used = {imports.get(name) for name in mentions(node)}
    array = next((arrays[package] for package in arrays if package in used), None)
    if array is None:
        return None
    declared = [field for field in node.body if isinstance(field, ast.AnnAssign)]
    required = [ast.unparse(field.target) for field in declared if not field.value]
    names = dict.fromkeys((*required, *own_fields(node.body)))
    for method in node.body:
        if isinstance(method, ast.FunctionDef) and method.name == "__init__":
            taken = method.args.args[1:]
            required = [each.arg for each in taken[: len(taken) - len(method.args.defaults)]]
    parameters = tuple(Parameter(name, Type(Kind.UNKNOWN)) for name in required)
    fields = tuple(Parameter(name, array, "") for name in names)
    return Structure(fields, (Constructor(parameters, node.name),), is_whole=True)
