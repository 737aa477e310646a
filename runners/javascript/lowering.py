"""Rewrites statements as plain JavaScript that can stand in a function, with their lines kept.

Types are erased and not checked. `$normcheck` is what harness/loader.cjs gives each module.
"""

from tree_sitter import Node

from ..syntax import descendants, text
from .edits import Edits
from .namespaces import lower_enum, lower_namespace
from .nodes import (
    CLASSES,
    DEFAULT,
    FIELDS,
    NAMESPACES,
    TYPE_PARTS,
    TYPE_STATEMENTS,
    callee,
    formals,
    has_token,
    key,
    part,
    parts,
)

_TYPE_TOKENS = ("!", "?", "abstract", "readonly")
_HAVE_TYPE_TOKENS = FIELDS | {
    "abstract_class_declaration",
    "method_definition",
    "non_null_expression",
    "optional_parameter",
    "required_parameter",
    "variable_declarator",
}


def lower(root: Node, edits: Edits, dropped: set[Node]) -> None:
    """Nothing is done within the `dropped` nodes, which the caller takes out."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node in dropped:
            continue
        if node.type in TYPE_PARTS or node.type == "hash_bang_line":
            edits.replace(node)
        elif node.type in TYPE_STATEMENTS or node.type == "import_statement":
            edits.replace(node, ";")
        else:
            _rewrite(node, edits)
            waiting += node.named_children


def _rewrite(node: Node, edits: Edits) -> None:
    kind = node.type
    if kind in _HAVE_TYPE_TOKENS:
        for token in node.children:
            if token.type in _TYPE_TOKENS:
                edits.replace(token)
    if kind in ("as_expression", "satisfies_expression"):
        edits.splice(node.children[0].end_byte, node.end_byte)
    elif kind == "arrow_function" and (returns := node.child_by_field_name("return_type")):
        # No line may end between the parameters and the arrow.
        edits.splice(part(node, "parameters").end_byte - 1, returns.end_byte, last=")")
    elif kind == "required_parameter" and part(node, "pattern").type == "this":
        after = node.next_sibling
        edits.splice(node.start_byte, (after if after and after.type == "," else node).end_byte)
    elif kind == "meta_property" and text(node).startswith("import"):
        edits.replace(node, "$normcheck.meta")
    elif kind == "call_expression" and callee(node).type == "import":
        edits.replace(callee(node), "$normcheck.import")
    elif kind == "import_alias":
        edits.replace(node.children[0], "const")
    elif kind == "export_statement":
        _export(node, edits)
    elif kind == "enum_declaration":
        lower_enum(node, edits)
    elif kind in NAMESPACES:
        lower_namespace(node, edits)
    elif kind in CLASSES:
        _class(node, edits)


def _export(node: Node, edits: Edits) -> None:
    if inner := node.child_by_field_name("declaration"):
        edits.splice(node.start_byte, inner.start_byte, ";")
    elif has_token(node, "default", "="):
        value = parts(node)[-1]
        also = "module.exports = " if has_token(node, "=") else ""
        edits.splice(node.start_byte, value.start_byte, f";const {DEFAULT} = {also}")
        edits.insert(value.end_byte, ";")
    else:
        edits.replace(node, ";")


def _class(node: Node, edits: Edits) -> None:
    body = part(node, "body")
    members = parts(body)
    for name in dict.fromkeys(key(one) for one in members if key(one).startswith("#")):
        accessors = f"o => {name} in o, o => o.{name}, (o, value) => o.{name} = value"
        edits.insert(body.start_byte + 1, f'static {{ $normcheck.expose("{name}", {accessors}); }}')
    fields = [one for one in members if one.type == "public_field_definition"]
    for field in fields:
        if not field.child_by_field_name("value") and not key(field).startswith("#"):
            edits.replace(field, ";")
    for member in members:
        if member.type == "method_definition" and key(member) == "constructor":
            _parameter_properties(member, fields, edits)


def _parameter_properties(constructor: Node, fields: list[Node], edits: Edits) -> None:
    """They are set before the fields, whose initial values may use them and so become methods."""
    names = [text(formal.pattern) for formal in formals(constructor) if formal.is_property]
    if not names:
        return
    steps = [f"this.{name} = {name};" for name in names]
    for field in fields:
        value = field.child_by_field_name("value")
        if (
            value
            and not has_token(field, "static")
            and part(field, "name").type.endswith("identifier")
        ):
            method, name = f"#$initial{field.start_byte}", key(field)
            private = f"{name};" if name.startswith("#") else ""
            edits.splice(
                field.start_byte, value.start_byte, f"{private}{method}() {{ this.{name} = "
            )
            edits.insert(value.end_byte, "}")
            steps.append(f"this.{method}();")
    body = part(constructor, "body")
    calls = (one for one in descendants(body) if one.type == "call_expression")
    base = next((call for call in calls if callee(call).type == "super"), None)
    edits.insert(base.end_byte if base else body.start_byte + 1, ";" + "".join(steps))
