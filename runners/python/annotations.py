"""Python annotations, or their absence, as neutral types. `native` is the harness's container."""

import ast
from collections.abc import Collection, Mapping

from normcheck.config.options import PRECISIONS
from normcheck.toolkit.signature import Kind, Type

from .harness.inspection import base_name, last_name
from .script import mentions

_LIST = Type(Kind.ARRAY, "list", generic=True, writable=True, growable=True, native="list")
ROWS, ROW = _LIST._replace(depth=2), _LIST
_TYPED_ROW = _LIST._replace(text="array", native="array")
NUMPY = Type(Kind.ARRAY, "ndarray", generic=True, depth=None, writable=True, native="numpy")
_FLAT_NUMPY = NUMPY._replace(depth=1)
TORCH = NUMPY._replace(text="Tensor", element="float32", native="torch", is_framework_tensor=True)

_SEQUENCES = {"list", "tuple", "sequence", "mutablesequence", "iterable", "collection"}
_ARRAYS = {"ndarray", "NDArray", "ArrayLike", "array", "Array"}
_TENSORS = {
    "Tensor": "float32",
    "Parameter": "float32",
    "FloatTensor": "float32",
    "DoubleTensor": "float64",
    "HalfTensor": "float16",
}
_DEEPEST = 16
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
    return tuple(dict.fromkeys([*likely, ROWS, ROW, *possible, NUMPY, _FLAT_NUMPY]))


class Annotations:
    def __init__(
        self,
        guesses: tuple[Type, ...],
        aliases: Mapping[str, ast.expr],
        imports: Mapping[str, str],
        classes: Collection[str],
    ) -> None:
        self._guesses = guesses
        self._aliases = aliases
        self._imports = imports
        self._classes = classes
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
        if depth > _DEEPEST:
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
        name = last_name(base)
        members = inside.elts if isinstance(inside, ast.Tuple) else [inside] if inside else []
        if name in ("Optional", "Union", "Annotated", "Float"):
            members = members if name == "Union" else members[:1]
            return [option for member in members for option in self._options(member, depth + 1)]
        if name.lower() in _SEQUENCES:
            return self._sequences(self._options(members[0], depth + 1) if members else [])
        named = self._named(name, node)
        return [named, named._replace(depth=1)] if named.native == "numpy" else [named]

    def _named(self, name: str, node: ast.expr) -> Type:
        package = self._imports.get(base_name(node))
        if package == "array":
            return _TYPED_ROW
        if name in _ARRAYS:
            declared = mentions(node).intersection(PRECISIONS)
            return NUMPY._replace(element=min(declared)) if declared else NUMPY
        if base_name(node) in self._classes:
            return Type(Kind.OTHER)
        if name in _TENSORS:
            foreign = package is not None and "torch" not in self._imports.values()
            return Type(Kind.OTHER) if foreign else TORCH._replace(element=_TENSORS[name])
        return Type(_SCALARS[name]) if name in _SCALARS else self.unknown

    def _sequences(self, elements: list[Type]) -> list[Type]:
        if [element.kind for element in elements] == [Kind.INTEGER]:
            return [self.unknown]  # A shape.
        depths = [
            (element.depth or 1) + 1 if element.kind is Kind.ARRAY else 1
            for element in elements
            if element.kind is not Kind.UNKNOWN
        ]
        return [_LIST._replace(depth=depth) for depth in depths] or [ROWS, ROW]
