"""Tells the mentions of an op that may define a function from those that only use one."""

import re
from collections.abc import Callable

from tree_sitter import Node

from .. import syntax
from .unit import Unit

_DEFINES_NOTHING = ("comment", "preproc_include", "string_literal", "enumerator")
_MACRO = re.compile(rb"#[ \t]*define\b(?:.*\\\r?\n)*.*")
# These may define a function even among statements, as when an #if has unbalanced the braces.
_MAY_DEFINE = ("ERROR", "function_definition", "preproc_def", "preproc_function_def")
_AROUND_A_NAME = ("function_declarator", "pointer_declarator", "reference_declarator")


def may_define(root: Node, mentions: Callable[[bytes], bool]) -> bool:
    """False if each mention is in a statement, a comment, or the name of a prototype or a field.

    Any other may be a function's or a class's name, or be made into one by a macro.
    """
    if b"##" in (root.text or b""):  # A macro may put the name together.
        return True
    waiting = [(root, False)]
    while waiting:
        node, in_statement = waiting.pop()
        if node.type in _DEFINES_NOTHING or not mentions(node.text or b""):
            continue
        in_statement = node.type == "compound_statement" or (
            in_statement and node.type not in _MAY_DEFINE
        )
        if not (node.child_count or in_statement or _is_only_declared(node)):
            return True
        waiting += ((child, in_statement) for child in node.children)
    return False


def may_be_hidden(unit: Unit, mentions: Callable[[bytes], bool]) -> bool:
    """Whether other flags may bring out a function that this unit lacks.

    They may if a macro mentions it, or if the preprocessor removed a mention outside a function.
    """
    texts = (unit.written.text or b"", *(path.read_bytes() for path in unit.own_headers()))
    if unit.lines is None or any(mentions(b"\n".join(_MACRO.findall(text))) for text in texts):
        return True
    kept, waiting = set(unit.lines), [unit.written]
    while waiting:
        node = waiting.pop()
        if node.type in _DEFINES_NOTHING or not mentions(node.text or b""):
            continue
        if kept.isdisjoint(syntax.lines(node)):
            return True
        if node.type != "function_definition" or node.has_error:
            waiting += node.children
    return False


def _is_only_declared(name: Node) -> bool:
    holder = name.parent
    while holder and holder.type in _AROUND_A_NAME:
        holder = holder.parent
    is_declaration = holder is not None and holder.type in ("declaration", "field_declaration")
    return is_declaration and name.type in ("identifier", "field_identifier")
