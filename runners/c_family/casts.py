"""What a pointer holds where its type does not say, as with a `void *` or 16-bit integers."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from normcheck.toolkit.signature import BITS16, Parameter

from .. import syntax
from ..factories import tag_among
from .native import Form, Native
from .resolver import Resolver
from .storage import Holding, Layout, array_type, is_untyped, layout_of

_NAMED_CASTS = ("static_cast", "reinterpret_cast")


def as_cast(
    parameters: Sequence[Parameter[Holding]], body: Node | None, resolver: Resolver
) -> Iterator[Parameter[Holding]]:
    """Each such pointer as the array that it is always cast to, or float32 if a tag can say so.

    A tag gets the value that names the type of those arrays. If it has none, it is left open.
    """
    required = (each for each in parameters if each.default is None)
    tags = [each for each in required if each.type.native.variable.tags_element]
    layouts = [_cast_layout(each, body, resolver, is_tagged=bool(tags)) for each in parameters]
    elements = [layout.number.element for layout in layouts if layout] or ["float32"]
    for parameter, layout in zip(parameters, layouts, strict=True):
        notes = parameter.type.native
        if layout:
            yield as_pointer_to(parameter, layout)
        elif parameter in tags and (tag := _tag_for(elements[0], notes.variable)):
            tagged = parameter.type._replace(native=notes._replace(idle=True))
            yield Parameter(parameter.name, tagged, tag)
        else:
            yield parameter


def _tag_for(element: str, enumeration: Native) -> str:
    is_of_types = tag_among([enumeration.tag], "float32")  # It may be of devices instead.
    return tag_among(enumeration.constants, element) if is_of_types else enumeration.tag


def _cast_layout(
    parameter: Parameter[Holding], body: Node | None, resolver: Resolver, is_tagged: bool
) -> Layout | None:
    pointer = parameter.type.native.variable
    is_bits = pointer.form is Form.POINTER and pointer.inner.element == BITS16
    casts = _casts(parameter.name, body, resolver) if is_untyped(pointer) or is_bits else ()
    layouts = {layout and layout.number.element: layout for layout in map(layout_of, casts)}
    if is_tagged and "float32" in layouts:
        return layouts["float32"]
    return layouts.popitem()[1] if len(layouts) == 1 else None


def as_pointer_to(parameter: Parameter[Holding], layout: Layout) -> Parameter[Holding]:
    holding = parameter.type.native
    array = array_type(layout, parameter.type.text, holding._replace(layout=layout))
    return parameter._replace(type=array._replace(writable=not holding.variable.inner.const))


def _casts(name: str, body: Node | None, resolver: Resolver) -> Iterator[Native]:
    """The types that it is cast to, or that C converts it to in `float *x = name`."""
    for node in syntax.descendants(body):
        is_value = syntax.field_text(node, "value") == name
        if node.type == "cast_expression" and is_value:
            yield from map(resolver.of, node.children_by_field_name("type"))
        elif node.type == "init_declarator" and is_value and node.parent:
            yield resolver.declared(node.parent, node)
        elif (
            node.type == "template_function"
            and syntax.field_text(node, "name") in _NAMED_CASTS
            and syntax.text(node.next_named_sibling).strip("() ") == name
        ):
            yield from map(resolver.of, node.named_children[-1].named_children)
