"""A binding as the plain data that the harness follows."""

from typing import Any

from normcheck.toolkit.binding import Argument, Binding, Role

from ..syntax import text
from .containers import Container
from .definitions import exported_path
from .edits import Edits
from .preparation import way_in
from .scopes import free_variables


def plan_of(binding: Binding, edits: Edits) -> dict[str, Any]:
    instance, definition = binding.instance, binding.function.native
    return {
        "path": definition.path,
        "exportedPath": exported_path(definition),
        "blocks": way_in(definition, edits),
        "needs": sorted(set(map(text, free_variables([definition.function])))),
        "classes": sorted(_classes_of(binding)),
        "arguments": [_given(one) for one in binding.arguments],
        "instance": instance
        and {
            "arguments": [_given(one) for one in instance.arguments],
            "assignments": {one.parameter.name: _given(one) for one in instance.assignments},
        },
        "slots": [_slot(value) for value in binding.values()],
        "x": binding.x.slot,
        "out": out.slot if (out := binding.find(Role.OUT)) else None,
    }


def _classes_of(binding: Binding) -> set[str]:
    """The variables that hold the classes of its arguments."""
    containers = (value.type.native for value in binding.values())
    return {one.layout.maker for one in containers if one and one.layout} - {""}


def _given(argument: Argument) -> dict[str, Any]:
    """A slot, a constant value or the fields of a record. With none of them, it is left out."""
    if argument.role is Role.RECORD:
        fields = {field.parameter.name: _given(field) for field in argument.fields}
        return {
            "fields": fields,
            "hasDefault": bool(argument.parameter.default),
            "axes": argument.type.native.axes,
        }
    if argument.role is Role.NULL:
        return {"value": None}
    return {} if argument.role is Role.DEFAULT else {"slot": argument.slot}


def _slot(argument: Argument) -> dict[str, Any]:
    container: Container = argument.type.native or Container()
    layout = container.layout
    return {
        "kind": argument.type.kind.value,
        "element": argument.type.element if container.typed else None,
        "layout": layout
        and {**layout._asdict(), "fields": {part: key for key, part in layout.fields}},
        "axes": container.axes,
        "isRow": argument.role is Role.WEIGHT,
    }
