"""Describes a built library by the C declaration that `--call` and `--dtype` imply."""

import ast
import shlex
from pathlib import Path

from normcheck.common.errors import BindError, ReadError
from normcheck.common.python_syntax import parse_expression
from normcheck.config.options import Options
from normcheck.toolkit.binding import Role
from normcheck.toolkit.runner import Caveat

_ELEMENTS = {"float64": "double", "float32": "float", "float16": "uint16_t", "bfloat16": "uint16_t"}
_SIZES = (
    Role.WIDTH,
    Role.ROWS,
    Role.BATCH,
    Role.STEPS,
    Role.COUNT,
    Role.OFFSET,
    Role.STRIDE,
    Role.BATCH_STRIDE,
    Role.INCREMENT,
)
_INTEGER_WORDS = {*(role.value for role in _SIZES), "true", "false"}
_EXAMPLE_CALL = "NAME(out, x, weight, d, epsilon)"


def declaration_of(path: Path, options: Options) -> bytes:
    if not path.is_file():
        raise ReadError(f"cannot read {path}: there is no such file. Check the path.")
    name, arguments = _parsed(options.call or "")
    if not (name and options.dtype):
        words = ["--call", options.call if name else _EXAMPLE_CALL, "--dtype", "float32"]
        raise BindError(
            "a library does not say how to call its functions. Check its header with"
            f" --flags={shlex.quote(str(path))}, or add `{shlex.join(map(str, words))}`."
        )
    parameters = (
        f"{_type_of(argument, options)} p{number}" for number, argument in enumerate(arguments)
    )
    return f"#include <stdint.h>\nvoid {name}({', '.join(parameters)});\n".encode()


def caveats_of(options: Options) -> tuple[Caveat, ...]:
    if Role.EPSILON.value not in map(ast.unparse, _parsed(options.call or "")[1]):
        return ()
    text = f"epsilon was passed as a {_real(options)}; if it is not one, check the library's header"
    return (Caveat(text, is_guess=True, mimics=("epsilon-missing", "epsilon-value")),)


def _parsed(call: str) -> tuple[str, list[ast.expr]]:
    try:
        tree = parse_expression(call.strip().rstrip(";"))
    except (SyntaxError, ValueError):
        return "", []
    is_plain = isinstance(tree, ast.Call) and isinstance(tree.func, ast.Name)
    return (
        (ast.unparse(tree.func), tree.args) if isinstance(tree, ast.Call) and is_plain else ("", [])
    )


def _type_of(argument: ast.expr, options: Options) -> str:
    """An argument's C type. int64_t suits any integer: a narrower one is read from its low half."""
    word = ast.unparse(argument).partition("(")[0]
    if word in _INTEGER_WORDS or word.lstrip("-").isdecimal():
        return "int64_t"
    if word == Role.EPSILON.value or word.lstrip("-")[:1].isdigit():
        return _real(options)
    return f"{_ELEMENTS[options.dtype or 'float64']} *"


def _real(options: Options) -> str:
    return "double" if options.dtype == "float64" else "float"
