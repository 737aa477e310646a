"""The types that the harness can make. Each one's `native` is a Container."""

from typing import NamedTuple

from tree_sitter import Node

from normcheck.toolkit.signature import Kind, Type


class Layout(NamedTuple):
    """An object that holds numbers and their sizes, such as `{data, shape}` or a matrix class."""

    fields: tuple[tuple[str, str], ...]
    """What each field holds: data, shape, rows, cols or length."""
    nested: bool = False
    """Whether the data is an array of rows."""
    maker: str = ""
    """The variable that holds its class, if it has one."""
    arguments: tuple[str, ...] = ()
    """What its constructor is given, in the words of `fields`; "" to leave one out."""


class Container(NamedTuple):
    typed: bool = False
    """Whether the innermost level is a typed array."""
    axes: int = 0
    """If it is a shape, its length. The sizes that are given are its last, and the rest are 1."""
    layout: Layout | None = None
    declaration: Node | None = None
    """Of a record that is an instance of a class."""


PLAIN = Type(Kind.ARRAY, "number[]", writable=True, native=Container())
TYPED = Type(Kind.ARRAY, "Float64Array", writable=True, native=Container(typed=True))
SINGLE = TYPED._replace(text="Float32Array", element="float32")
RECORD = Type(Kind.RECORD, native=Container())
NUMBER = Type(Kind.REAL, "number")
UNKNOWN = Type(Kind.UNKNOWN)
OTHER = Type(Kind.OTHER)
