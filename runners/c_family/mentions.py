"""Tells the mentions of an op that may define a function from those that only use one."""

from collections.abc import Callable

from tree_sitter import Node

_DEFINES_NOTHING = ("comment", "preproc_include", "string_literal", "enumerator")
_MACROS = ("preproc_def", "preproc_function_def")
# These may define a function even among statements, as when an #if has unbalanced the braces.
_MAY_DEFINE = ("ERROR", "function_definition", *_MACROS)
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


def any_removed(
    root: Node, mentions: Callable[[bytes], bool], is_removed: Callable[[Node], bool]
) -> bool:
    """Whether the preprocessor removed a mention, other than in a function that it kept."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in (*_DEFINES_NOTHING, *_MACROS) or not mentions(node.text or b""):
            continue
        if is_removed(node):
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
