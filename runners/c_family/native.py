"""The types of C and C++, with aliases resolved, and how to spell them in the glue."""

import functools
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from normcheck.toolkit.signature import BITS16

from ..factories import tag_among
from .declarations import Class


class Form(Enum):
    """What sort of C or C++ type a `Native` is."""

    REAL = auto()
    INTEGER = auto()
    BOOLEAN = auto()
    VOID = auto()
    AUTO = auto()
    POINTER = auto()
    ARRAY = auto()
    REFERENCE = auto()
    RVALUE = auto()
    CLASS = auto()
    """A class that the unit defines."""
    OTHER = auto()
    """Any other, the standard containers among them."""


class Native(NamedTuple):
    form: Form
    name: str = ""
    parts: tuple["Native", ...] = ()
    """What it points to or holds, or its template arguments."""
    const: bool = False
    extent: str = ""
    element: str = ""
    """The element type, such as float32, if an array of a port may hold this type."""
    definition: Class | None = None
    environment: Mapping[str, "Native"] = {}
    """What the template parameters of a CLASS stand for."""
    tag: str = ""
    """For an enumeration of element types or of devices: its value for float32, or the device."""
    constants: tuple[str, ...] = ()
    """For an enumeration: all of its values."""

    @property
    def inner(self) -> "Native":
        return self.parts[0]

    @property
    def template(self) -> str:
        """A library template's bare name: the vector of std::vector<double>. Otherwise ""."""
        return self.name.rpartition("::")[2] if self.form is Form.OTHER and self.parts else ""

    @property
    def tags_element(self) -> bool:
        return bool(self.tag) and not tag_among([self.tag], "cpu")

    @property
    def referent(self) -> "Native":
        return self.inner if self.form in (Form.REFERENCE, Form.RVALUE) else self

    @property
    def mutable(self) -> "Native":
        return self._replace(const=False)

    def __str__(self) -> str:
        """A spelling that a name or a `*` can follow."""
        match self.form:
            case Form.POINTER | Form.REFERENCE | Form.RVALUE:
                text = f"{self.inner} {_SIGNS[self.form]}"
            case Form.ARRAY if self.name:
                text = f"{self.name}<{self.inner}, ({self.extent})>"
            case Form.ARRAY:
                text = f"__typeof__({self.inner}[{self.extent}])"
            case Form.CLASS if self.definition and self.definition.template:
                text = f"{self.name}<{', '.join(map(str, self.parts))}>"
            case _:
                text = with_arguments(self.name, self.parts)
        return f"{text} const" if self.const else text


_SIGNS = {Form.POINTER: "*", Form.REFERENCE: "&", Form.RVALUE: "&&"}

DEDUCED = Native(Form.AUTO, "auto")
GENERIC = Native(Form.REAL, "normcheck_real", element="float64")
"""A template's element type. The glue defines it, by the precision that is judged."""
FIXED_WIDTH = Native(Form.OTHER, "normcheck_width")
"""A template's size. The glue defines it, by the width that the user declared."""

_REALS = {
    "float64": ("double", "long double", "double_t", "float64_t", "_Float64"),
    "float32": ("float", "float_t", "float32_t", "_Float32"),
    "float16": ("_Float16", "__fp16", "float16_t", "__half", "half", "nv_half", "Half"),
    "bfloat16": ("__bf16", "bfloat16_t", "__nv_bfloat16", "nv_bfloat16", "BFloat16"),
}
_CUDA_REALS = {"float16": "struct __half", "bfloat16": "struct __nv_bfloat16"}
_ELEMENTS = {name: element for element, names in _REALS.items() for name in names}
_INTEGER_WORDS = frozenset((
    "int", "long", "short", "signed", "unsigned", "char", "size_t", "ssize_t", "ptrdiff_t", "uint",
    "ulong", "ushort",
))  # fmt: skip
_PLAIN = {"void": Form.VOID, "bool": Form.BOOLEAN, "_Bool": Form.BOOLEAN}


def with_arguments(name: str, arguments: Sequence[Native]) -> str:
    return f"{name}<{', '.join(map(str, arguments))}>" if arguments else name


def vector_of(depth: int) -> Native:
    """What a template that takes any container is given."""
    return Native(Form.OTHER, "::std::vector", (vector_of(depth - 1),)) if depth else GENERIC


def real_named(element: str, is_cuda: bool) -> str:
    return (is_cuda and _CUDA_REALS.get(element)) or _REALS[element][0]


@functools.lru_cache(maxsize=256)
def enumeration(name: str, values: tuple[str, ...], is_on_gpu: bool) -> Native:
    on_gpu = tag_among(values, "gpu") if is_on_gpu else ""
    tag = on_gpu or tag_among(values, "cpu", "float32")
    return Native(Form.OTHER, name, tag=tag, constants=values)


def built_in(name: str) -> Native:
    """The type of a name that the unit does not define."""
    last = name.rpartition("::")[2]
    keywords = set(last.split())
    if last in _ELEMENTS:
        return Native(Form.REAL, name, element=_ELEMENTS[last])
    is_sized = last.startswith(("int", "uint")) and last.endswith("_t")
    if is_sized or name == "Eigen::Index" or (keywords and keywords <= _INTEGER_WORDS):
        is_16_bit = "short" in last or last.endswith("int16_t")
        return Native(Form.INTEGER, name, element=BITS16 if is_16_bit else "")
    return Native(_PLAIN.get(last, Form.OTHER), name)
