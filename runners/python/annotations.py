"""Python annotations, or their absence, as neutral types. `native` is the harness's container."""

import ast
from collections.abc import Collection, Mapping

from normcheck.options import PRECISIONS
from normcheck.signature import Kind, Type

_LIST = Type(Kind.ARRAY, "list", generic=True, writable=True, growable=True, native="list")
ROWS, ROW = _LIST._replace(depth=2), _LIST
NUMPY = Type(Kind.ARRAY, "ndarray", generic=True, depth=None, writable=True, native="numpy")
TORCH = NUMPY._replace(text="Tensor", element="float32", native="torch")

_SEQUENCES = {
    "list",
    "List",
    "Sequence",
    "MutableSequence",
    "Iterable",
    "Collection",
    "tuple",
    "Tuple",
}
_ARRAYS = {"ndarray", "NDArray", "ArrayLike", "array", "Array"}
_TENSORS = {
    "Tensor": "float32",
    "Parameter": "float32",
    "FloatTensor": "float32",
    "DoubleTensor": "float64",
    "HalfTensor": "float16",
}
_SCALARS = {"float": Kind.REAL, "int": Kind.INTEGER, "bool": Kind.BOOLEAN, "str": Kind.OTHER}
_ARRAY_ATTRIBUTES = {
    "shape",
    "mean",
    "var",
    "std",
    "sum",
    "pow",
    "dtype",
    "astype",
    "reshape",
    "ndim",
}


def guesses_for(
    imported: Collection[str], used: Collection[str], attributes: Collection[str]
) -> tuple[Type, ...]:
    """What an unannotated input may be, from the packages that the file and the function use."""
    packages = {"torch": TORCH, "numpy": NUMPY}
    likely = [array for name, array in packages.items() if name in used]
    possible = [array for name, array in packages.items() if name in imported]
    if _ARRAY_ATTRIBUTES.intersection(attributes):
        likely += possible or [NUMPY]
    return tuple(dict.fromkeys([*likely, ROWS, ROW, *possible, NUMPY]))


class Annotations:
    def __init__(self, aliases: Mapping[str, ast.expr], guesses: tuple[Type, ...]) -> None:
        self._aliases = aliases
        self._guesses = guesses
        self.unknown = Type(Kind.UNKNOWN, guesses=guesses, writable=True)

    def type_of(self, annotation: ast.expr | None) -> Type:
        options = self._options(annotation, 0) if annotation else []
        text = ast.unparse(annotation) if annotation else ""
        arrays = tuple(dict.fromkeys(one for one in options if one.kind is Kind.ARRAY))
        kinds = {option.kind for option in options}
        if kinds == {Kind.ARRAY} or (arrays and Kind.INTEGER not in kinds):
            return arrays[0]._replace(text=text, guesses=arrays if len(arrays) > 1 else ())
        if len(kinds) == 1 and (kind := kinds.pop()) is not Kind.UNKNOWN:
            # A weight that is annotated as a float is still given an array.
            return Type(kind, text, guesses=self._guesses if kind is Kind.REAL else ())
        return self.unknown._replace(text=text)

    def _options(self, node: ast.expr, depth: int) -> list[Type]:
        """The members of a union, less None."""
        if depth > 16:
            return [self.unknown]
        if isinstance(node, ast.Constant):
            try:
                inner = (
                    ast.parse(node.value, mode="eval").body if isinstance(node.value, str) else None
                )
            except (SyntaxError, ValueError):
                return [self.unknown]
            return self._options(inner, depth + 1) if inner else []
        if isinstance(node, ast.BinOp):
            return self._options(node.left, depth + 1) + self._options(node.right, depth + 1)
        if isinstance(node, ast.Name) and node.id in self._aliases:
            return self._options(self._aliases[node.id], depth + 1)
        base, inside = (node.value, node.slice) if isinstance(node, ast.Subscript) else (node, None)
        name = ast.unparse(base).rpartition(".")[2]
        members = inside.elts if isinstance(inside, ast.Tuple) else [inside] if inside else []
        if name in ("Optional", "Union", "Annotated", "Float"):
            members = members if name == "Union" else members[:1]
            return [option for member in members for option in self._options(member, depth + 1)]
        if name in _SEQUENCES:
            return self._sequences(self._options(members[0], depth + 1) if members else [])
        if name in _ARRAYS:
            words = (
                ast.unparse(node).replace("[", ".").replace("]", ".").replace(",", ".").split(".")
            )
            declared = [word.strip() for word in words if word.strip() in PRECISIONS]
            return [NUMPY._replace(element=declared[0]) if declared else NUMPY]
        if name in _TENSORS:
            return [TORCH._replace(element=_TENSORS[name])]
        return [Type(_SCALARS[name])] if name in _SCALARS else [self.unknown]

    def _sequences(self, elements: list[Type]) -> list[Type]:
        if [element.kind for element in elements] == [Kind.INTEGER]:
            return [self.unknown]  # A shape.
        depths = [
            (element.depth or 1) + 1 if element.kind is Kind.ARRAY else 1
            for element in elements
            if element.kind is not Kind.UNKNOWN
        ]
        return [_LIST._replace(depth=depth) for depth in depths] or [ROWS, ROW]
