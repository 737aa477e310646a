"""What running a statement changes, itself or through the functions that it calls."""

from collections.abc import Iterable, Mapping

from tree_sitter import Node

from ..syntax import field_text, text
from .nodes import (
    ACCESSES,
    ASSIGNMENTS,
    FUNCTIONS,
    WRAPPERS,
    ancestors,
    arguments,
    callee,
    formals,
    is_called,
    part,
)
from .scopes import bound_by, free_variables

# How the names begin of methods that change their object, the built-in ones among them.
_CHANGING_METHODS = (
    *("add", "clear", "config", "copyWithin", "delete", "fill", "init", "pop", "push"),
    *("register", "reverse", "set", "shift", "sort", "splice", "unshift"),
)
_CHANGING_FUNCTIONS = ("Object.assign", "Object.defineProperty", "Object.defineProperties")
_CALLING_AT_ONCE = ("forEach", "map", "reduce", "from")


class Effects:
    def __init__(self, functions: Mapping[str, Node], imported: set[str]) -> None:
        self._functions = functions
        self._imported = imported
        self._of_function: dict[Node, set[str]] = {}

    def changed_by(self, nodes: Iterable[Node]) -> set[str]:
        """The variables that get another value, or whose objects change."""
        changed: set[str] = set()
        for variable in free_variables(nodes, skip=_runs_later):
            function = self._functions.get(text(variable))
            if function and is_called(variable):
                changed |= self._changed_in(function) - bound_by(function)
            elif self._is_changed(variable):
                changed.add(text(variable))
        return changed

    def _changed_in(self, function: Node) -> set[str]:
        if function not in self._of_function:
            self._of_function[function] = set()  # In case it calls itself.
            self._of_function[function] = self.changed_by([part(function, "body")])
        return self._of_function[function]

    def _is_changed(self, variable: Node) -> bool:
        place = variable
        for parent in ancestors(variable):
            inside = parent.type in ACCESSES and part(parent, "object") == place
            if not (inside or parent.type in WRAPPERS or parent.type.endswith("_pattern")):
                break
            place = parent
        if parent.type in ASSIGNMENTS:
            return part(parent, "left") == place
        if parent.type == "call_expression":
            # What is called on a module, like fs.writeFile, does the script's work.
            changing = field_text(place, "property").startswith(_CHANGING_METHODS)
            return changing and text(variable) not in self._imported
        if parent.type == "arguments" and parent.parent:
            return self._changes_argument(parent.parent, place)
        return parent.type == "update_expression"

    def _changes_argument(self, call: Node, argument: Node) -> bool:
        name, position = text(callee(call)), arguments(call).index(argument)
        if name not in self._functions:
            return position == 0 and name in _CHANGING_FUNCTIONS
        function = self._functions[name]
        receiving = formals(function)[position : position + 1]
        return any(text(formal.pattern) in self._changed_in(function) for formal in receiving)


def _runs_later(node: Node) -> bool:
    """Whether it is a function that is only defined here, as an event's handler is."""
    if node.type not in FUNCTIONS or is_called(node):
        return False
    call = node.parent.parent if node.parent and node.parent.type == "arguments" else None
    return not call or field_text(callee(call), "property") not in _CALLING_AT_ONCE
