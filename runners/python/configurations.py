"""Finds the fields of an unannotated configuration, from what the code reads of it."""

import ast

_SUFFIXES = ("config", "cfg", "conf", "args", "params", "param", "options", "opts", "settings")


def fields_read(name: str, code: ast.AST) -> dict[str, str | None]:
    """Each key or attribute that is read of `name` or `self.name`, with any default it is given."""
    named_like_one = name.lower().endswith(_SUFFIXES)
    found: list[tuple[int, int, str, ast.expr | None]] = []
    methods = (
        {node.func for node in ast.walk(code) if isinstance(node, ast.Call)}
        if named_like_one
        else set()
    )
    rest: list[ast.expr]
    for node in ast.walk(code):
        match node:
            case ast.Subscript(owner, ast.Constant(str(key))):
                rest = []
            case ast.Call(ast.Attribute(owner, "get"), [ast.Constant(str(key)), *rest]):
                pass
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(key)), *rest]) if (
                named_like_one
            ):
                pass
            case ast.Attribute(owner, key) if named_like_one and node not in methods:
                rest = []
            case _:
                continue
        if ast.unparse(owner) in (name, f"self.{name}"):
            found.append((node.lineno, node.col_offset, key, rest[0] if rest else None))
    found.sort(key=lambda read: read[:2])
    return {key: ast.unparse(default) if default else None for _, _, key, default in found}
