"""A parameter's neutral type, from what is declared of it and from how it is used."""

from collections.abc import Sequence

from tree_sitter import Node

from normcheck.binder import names
from normcheck.config.options import PRECISIONS, Options
from normcheck.toolkit.naming import squashed
from normcheck.toolkit.signature import Kind, Parameter, Type

from .containers import OTHER, PLAIN, RECORD, SINGLE, TYPED, UNKNOWN, Container
from .nodes import ancestors, is_store
from .tensors import Tensors
from .tracing import Tracer
from .usage import PLAIN_ONLY, TYPED_ONLY, Usage

_DEEPEST_RECORD = 3
EACH_DEPTH = "each depth"
"""The `text` of a type with one guess for each depth that has code of its own."""


class Typer:
    """Types the parameters of one function."""

    def __init__(
        self,
        tracer: Tracer,
        tensors: Tensors,
        options: Options,
        function: Node,
        mentions: frozenset[str],
    ) -> None:
        self._tracer, self._tensors, self._options = tracer, tensors, options
        self._function, self._mentions = function, mentions

    def parameter(
        self,
        name: str,
        declared: Sequence[Type],
        sources: Sequence[Node],
        default: str | None,
        nesting: int = 0,
    ) -> Parameter:
        """`declared` has the members of its union, and `sources` are where its value is used."""
        usage = self._tracer.trace(sources)
        default = default or usage.default or default
        if default is None and nesting and (usage.guarded or all(map(is_store, sources))):
            default = ""
        found = self._declared(name, declared, usage, default or "", nesting)
        return Parameter(
            name, found or self._inferred(name, usage, default or "", nesting), default
        )

    def _declared(
        self, name: str, options: Sequence[Type], usage: Usage, default: str, nesting: int
    ) -> Type | None:
        kinds = {option.kind: option for option in options}
        arrays = [option for option in options if option.kind is Kind.ARRAY]
        if squashed(name) in names.SHAPES and (arrays or usage.depth):
            if Kind.REAL in kinds or "Array" in usage.classes:
                return _shape(name, 0)
            return _shape(name, max(usage.length, 2 if usage.reads_last and name == "shape" else 1))
        if arrays:
            return self._declared_array(arrays, usage)
        if Kind.REAL in kinds:
            return _number(name, usage, default)
        if Kind.RECORD in kinds and (kinds[Kind.RECORD].fields or usage.fields):
            record = kinds[Kind.RECORD]
            return self._tensor(record, usage, nesting) or self._record(record, usage, nesting)
        # A type from a package is taken for an array only if it is plainly used as one.
        if Kind.UNKNOWN in kinds or usage.depth in usage.numbers - {0}:
            return None
        return kinds.get(Kind.BOOLEAN, OTHER)

    def _declared_array(self, arrays: list[Type], usage: Usage) -> Type:
        # Where a union leaves the precision open, it is the widest, unless the body names another.
        named = [one.element for one in arrays if one.text in self._mentions]
        wanted = self._options.dtype or min(named, key=PRECISIONS.index, default="float64")
        arrays.sort(key=lambda one: (one.element != wanted, PRECISIONS.index(one.element)))
        by_depth = {
            one.depth or 1: one._replace(growable="push" in usage.methods) for one in arrays[::-1]
        }
        if len(by_depth) == 1:
            return by_depth.popitem()[1]
        return _each_depth([by_depth[depth] for depth in sorted(by_depth, reverse=True)])

    def _inferred(self, name: str, usage: Usage, default: str, nesting: int) -> Type:
        is_array = usage.depth > 0
        is_object = usage.fields or usage.called or usage.foreign
        if (
            is_object
            and "Array" not in usage.classes
            and (tensor := self._tensor(RECORD, usage, nesting))
        ):
            return tensor
        if is_object and not (usage.numbers - {0} or "Array" in usage.classes):
            return OTHER if is_array else self._record(RECORD, usage, nesting)
        is_size = usage.counts or (nesting and names.size_role(name))
        if not is_array and (is_size or (0 in usage.numbers and _is_number(default))):
            return _number(name, usage, default)
        containers = self._containers(usage)
        if not is_array:
            return UNKNOWN._replace(writable=True, guesses=_guesses(containers, [2, 1]))
        depths = sorted(usage.numbers - {0}, reverse=True)
        if any(self._function in ancestors(node) for node in usage.inspections):
            if self._function in usage.receivers:
                return containers[0]._replace(depth=None)
            if len(depths) > 1:
                return _each_depth([containers[0]._replace(depth=depth) for depth in depths])
        # Without a sure sign, a matrix goes first: code for a matrix can leave a row untouched,
        # which looks like a result, but code for a row makes nothing of a matrix.
        if depths != [usage.depth] or usage.inspections or usage.replaced:
            tried = ([usage.depth] if usage.depth > 2 else []) + [2, 1]
            return containers[0]._replace(guesses=_guesses(containers, tried))
        guesses = _guesses(containers, depths)
        return guesses[0]._replace(guesses=guesses if usage.depth == 1 else ())

    def _containers(self, usage: Usage) -> list[Type]:
        plain = PLAIN._replace(generic=True, growable="push" in self._mentions)
        typed = TYPED._replace(generic=True)
        if usage.methods & PLAIN_ONLY:
            return [plain]
        if usage.classes == {"Float32Array"}:
            return [SINGLE] if usage.methods & TYPED_ONLY else [plain, SINGLE]
        if usage.methods & TYPED_ONLY:
            return [typed]
        if "Array" in usage.classes or usage.inspections:
            return [plain]
        if usage.classes:
            return [typed]
        # A typed array turns what is stored in it into numbers, so it is never a second try.
        return [typed, plain] if self._options.dtype == "float32" else [plain]

    def _record(self, record: Type, usage: Usage, nesting: int) -> Type:
        declared = {field.name: field for field in record.fields}
        needs_its_class = usage.escapes or not usage.fields.keys() <= declared.keys()
        if usage.called or nesting >= _DEEPEST_RECORD:
            return OTHER
        if record.native.declaration and needs_its_class:
            return OTHER
        fields = {}
        for name in {**declared, **usage.fields}:
            field = declared.get(name, Parameter(name, UNKNOWN._replace(guesses=(UNKNOWN,))))
            sources = usage.fields.get(name, [])
            # What is merged into an object of defaults may be left out.
            default = "undefined" if usage.replaced else field.default
            found = self.parameter(name, field.type.guesses, sources, default, nesting + 1)
            fields[name] = (
                found._replace(default=field.default) if usage.escapes and not sources else found
            )
        return record._replace(fields=tuple(fields.values()))

    def _tensor(self, record: Type, usage: Usage, nesting: int) -> Type | None:
        tensor = self._tensors.recognise(record, usage, self._mentions)
        if tensor is None or nesting >= _DEEPEST_RECORD:
            return None
        declared = tensor.declared or [UNKNOWN]
        data = self.parameter(tensor.data, declared, tensor.sources, None, nesting + 1).type
        # In a class, methods that take other things leave the depth unsure.
        depth = (
            data.depth
            if declared[0].kind is Kind.ARRAY
            else self._tracer.trace(tensor.sources).depth
        )
        array = next((one for one in data.guesses or (data,) if one.depth == depth), None)
        if array is None or array.kind is not Kind.ARRAY or depth not in (1, 2):
            return None
        native = array.native._replace(layout=tensor.layout._replace(nested=depth == 2))
        rank = self._options.rank if "shape" in dict(tensor.layout.fields).values() else None
        return array._replace(
            text="", depth=rank or max(tensor.rank, depth), native=native, growable=False
        )


def _shape(name: str, axes: int) -> Type:
    """An array of sizes: `[d]`, or the whole `[rows, d]` of a flat input."""
    if axes < 2:
        return Type(Kind.INTEGER, native=Container(axes=axes))
    sizes = tuple(Parameter(size, Type(Kind.INTEGER)) for size in ("rows", "d"))
    return (
        Type(Kind.RECORD, fields=sizes, native=Container(axes=axes)) if name == "shape" else OTHER
    )


def _guesses(containers: list[Type], depths: list[int]) -> tuple[Type, ...]:
    """The rows of a matrix are plain arrays, if they may be."""
    for_rows = [min(containers, key=lambda one: one.native.typed)]
    return tuple(
        container._replace(depth=depth)
        for depth in depths
        for container in (containers if depth == 1 else for_rows)
    )


def _each_depth(arrays: list[Type]) -> Type:
    return arrays[-1]._replace(guesses=tuple(arrays), text=EACH_DEPTH)


def _is_number(source: str) -> bool:
    return source.lstrip("-.")[:1].isdigit()


def _number(name: str, usage: Usage, default: str) -> Type:
    """The language has one type of number, so the name and the use tell a size from a real."""
    fraction = _is_number(default) and not default.lstrip("-").isdecimal()
    small = name in names.SMALL_NUMBERS and not usage.counts
    return Type(
        Kind.REAL if names.is_epsilon(name) or fraction or small else Kind.INTEGER, "number"
    )
