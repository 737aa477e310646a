"""A binding as the plain data that the harness follows."""

from typing import Any

from normcheck.binding import Argument, Binding, Role

from .annotations import Container


def plan_of(binding: Binding) -> dict[str, Any]:
    instance = binding.instance
    return {
        "keys": binding.function.native.path[1:],
        "arguments": [_given(one) for one in binding.arguments],
        "instance": instance
        and {
            "arguments": [_given(one) for one in instance.arguments],
            "assignments": {one.parameter.name: _given(one) for one in instance.assignments},
        },
        "slots": [_slot(value) for value in binding.values()],
        "x": binding.x.slot,
        "hasOut": binding.find(Role.OUT) is not None,
    }


def _given(argument: Argument) -> dict[str, Any]:
    """A slot, a constant value or the fields of a record. With none of them, it is left out."""
    if argument.role is Role.RECORD:
        fields = {field.parameter.name: _given(field) for field in argument.fields}
        return {"fields": fields, "hasDefault": bool(argument.parameter.default)}
    if argument.role is Role.NULL:
        return {"value": None}
    return {} if argument.role is Role.DEFAULT else {"slot": argument.slot}


def _slot(argument: Argument) -> dict[str, Any]:
    container: Container = argument.type.native or Container()
    # Weights that the port holds as a matrix are one row of it.
    wraps = argument.role is Role.WEIGHT and not container.tensor
    return {
        "name": argument.parameter.name,
        "kind": argument.type.kind.value,
        "element": argument.type.element if container.typed else None,
        "tensor": container.tensor,
        "boxed": container.boxed or (wraps and argument.parameter.type.depth == 2),
    }
