"""A binding as the plain data that the harness follows."""

from collections.abc import Sequence
from typing import Any

from normcheck.binding import Argument, Binding, Role


def plan_of(binding: Binding) -> dict[str, Any]:
    function, instance = binding.function, binding.instance
    return {
        "scope": function.scope,
        "name": function.name,
        "call": _call(binding.arguments, function.native.positional_only),
        "constructor": instance
        and _call(instance.arguments, instance.constructor.native.positional_only),
        "assignments": instance and _given(instance.assignments),
        "slots": [
            {
                "kind": value.type.kind.value,
                "container": value.type.native,
                "element": value.type.element,
            }
            for value in binding.values()
        ],
        "x": binding.x.slot,
    }


def _call(arguments: Sequence[Argument], positional_only: int) -> dict[str, Any]:
    return {"arguments": _given(arguments), "positional_only": positional_only}


def _given(arguments: Sequence[Argument]) -> dict[str, Any]:
    """By name: a slot, None for None, or the fields of a record."""
    return {
        one.parameter.name: _given(one.fields)
        if one.role is Role.RECORD
        else None
        if one.role is Role.NULL
        else one.slot
        for one in arguments
        if one.role is not Role.DEFAULT
    }
