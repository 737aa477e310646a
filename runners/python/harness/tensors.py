"""Puts arrays into a tensor class of the port's own, and takes them out again."""

from __future__ import annotations

import inspect
import math
from typing import Any


class Tensors:
    def __init__(self, plan: dict[str, Any], target: Any) -> None:
        self.described = {int(slot): tensor for slot, tensor in plan["tensors"].items()}
        self.classes: dict[type, str] = {}
        """Each class that was used, with the attribute that holds its array."""
        self.function = getattr(target, plan["name"], target)

    def wrapped(self, values: list[Any]) -> list[Any]:
        given = list(values)
        for slot, tensor in self.described.items():
            parts = _parts(values[slot])
            maker = inspect.unwrap(self.function).__globals__[tensor["class"]]
            given[slot] = maker(**{name: parts[part] for name, part in tensor["arguments"].items()})
            # The constructor may have made zeros, or a copy.
            setattr(given[slot], tensor["data"], values[slot])
            self.classes[maker] = tensor["data"]
        return given

    def opened(self, value: Any) -> Any:
        if type(value) is tuple and self.classes:
            return tuple(map(self.opened, value))
        held = (name for maker, name in self.classes.items() if isinstance(value, maker))
        return next((getattr(value, name) for name in held), value)


def _parts(array: Any) -> dict[str, Any]:
    """What a constructor may be given."""
    shape = tuple(array.shape)
    return {
        "data": array,
        "shape": shape,
        "strides": tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape))),
        "rank": len(shape),
        "count": math.prod(shape),
        "rows": math.prod(shape[:-1]),
        "cols": shape[-1],
        "stride": shape[-1],
    }
