"""Gives an object a weight, wherever and however it keeps it."""

from __future__ import annotations

import operator
import sys
from typing import Any

# Where a hand-written parameter class keeps its array.
CONTENTS = ("data", "value", "values", "val", "array")
DEEPEST_COLLECTION = 3


def set_field(made: Any, name: str, new: Any, must_exist: bool) -> None:
    if name.startswith("__") and not name.endswith("__"):
        name = f"_{type(made).__name__.lstrip('_')}{name}"
    if hasattr(made, name) or not must_exist:
        set_attribute(made, name, new)
        return
    members = [*attributes(made).values(), *getattr(made, "_modules", {}).values()]
    tables = [member for member in members if isinstance(member, dict) and name in member]
    layers = [member for member in members if hasattr(member, name)]
    if not tables and not layers:
        raise AttributeError(f"it has no {name} to set")
    for table in tables:
        table[name] = in_place_of(table[name], new)
    for layer in layers:
        set_attribute(layer, name, new)


def set_attribute(owner: Any, name: str, new: Any) -> None:
    old = getattr(owner, name, None)
    new = in_place_of(old, new)
    setattr(owner, name, new)
    if hasattr(old, "__len__"):
        replace_in_collections(owner, old, new)


def in_place_of(old: Any, new: Any) -> Any:
    """The new values, with the shape and the wrapping that the old ones have."""
    torch = sys.modules.get("torch")
    is_tensor = torch and isinstance(old, torch.Tensor)
    if not (is_tensor or hasattr(old, "__array_interface__") or _is_array_like(old, new)):
        contents = [] if isinstance(old, type(new)) else _contents_of(old, new)
        for content in contents:
            set_attribute(old, content, new)
        return old if contents else new
    if len(old.shape) > 1 and hasattr(new, "reshape"):
        new = new.reshape(tuple(old.shape))
    if torch and isinstance(old, torch.nn.Parameter):
        is_ready = isinstance(new, torch.nn.Parameter)
        return new if is_ready else torch.nn.Parameter(new, requires_grad=False)
    return new


def _is_array_like(old: Any, new: Any) -> bool:
    return hasattr(new, "shape") and isinstance(old, type(new))


def _contents_of(holder: Any, new: Any) -> list[str]:
    """The attributes in which a parameter object keeps its array: by name, or else its only one."""
    arrays = {
        name: held for name, held in attributes(holder).items() if isinstance(held, type(new))
    }
    fields = [name for name in CONTENTS if _has_field(holder, name)]
    filled = [name for name in fields if getattr(holder, name) is not None]
    unnamed = [name for name in arrays if "grad" not in name and _has_axes(arrays[name])]
    chosen = filled or (unnamed if len(unnamed) == 1 else fields)
    if not chosen:
        return []
    array = getattr(holder, chosen[0])
    aliases = (name for name, held in arrays.items() if held is array and name != chosen[0])
    return [chosen[0], *aliases]


def _has_field(holder: Any, name: str) -> bool:
    return hasattr(holder, name) and not callable(getattr(holder, name))


def _has_axes(array: Any) -> bool:
    """A weight has. A scalar or a handle, such as that of a TensorFlow variable, has not."""
    return getattr(array, "shape", None) != ()


def replace_in_collections(owner: Any, old: Any, new: Any) -> None:
    """Replace a weight in the owner's lists and dictionaries too, as in `self.params = [...]`."""
    for name, member in list(attributes(owner).items()):
        if member is not old and (replaced := _replaced(member, old, new)) is not member:
            setattr(owner, name, replaced)


def _replaced(member: Any, old: Any, new: Any, depth: int = 0) -> Any:
    """The member with `new` for `old`. A dictionary is changed in place, and a sequence remade."""
    if member is old:
        return new
    if isinstance(member, dict) and depth < DEEPEST_COLLECTION:
        for key, value in list(member.items()):
            if (replaced := _replaced(value, old, new, depth + 1)) is not value:
                member[key] = replaced
    elif type(member) in (list, tuple) and depth < DEEPEST_COLLECTION and not _is_numbers(member):
        items = [_replaced(item, old, new, depth + 1) for item in member]
        return type(member)(items) if any(map(operator.is_not, items, member)) else member
    return member


def _is_numbers(sequence: Any) -> bool:
    return all(isinstance(item, float) for item in (*sequence[:1], *sequence[-1:]))


def attributes(owner: Any) -> dict[str, Any]:
    return getattr(owner, "__dict__", {})
