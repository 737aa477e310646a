"""Source text for a live class, even one that a notebook or a prompt defined."""

import contextlib
import dis
import inspect
import itertools
import sys
import textwrap
from types import FunctionType
from typing import Any


def namespace_of(target: type) -> dict[str, Any]:
    """The global names that its source refers to, and the package of each of its bases."""
    names = dict(getattr(sys.modules.get(target.__module__), "__dict__", {}))
    for method in _methods(target).values():
        names.update(method.__globals__)
    return {**{_package(base): base for base in target.__mro__}, **names}


def class_source(target: type) -> str:
    with contextlib.suppress(TypeError, OSError):
        return textwrap.dedent(inspect.getsource(target))
    bases = (
        base.__name__
        if base.__module__ == target.__module__
        else f"{_package(base)}.{base.__name__}"
        for base in target.__bases__
    )
    methods = "".join(_method_source(target, *named) for named in _methods(target).items())
    body = textwrap.indent(f"pass\n{methods}", "    ")
    return f"class {target.__name__}({', '.join(bases)}):\n{body}"


def _package(base: type) -> str:
    return base.__module__.partition(".")[0]


def _methods(target: type) -> dict[str, FunctionType]:
    members = {name: inspect.unwrap(member) for name, member in vars(target).items()}
    return {name: member for name, member in members.items() if inspect.isfunction(member)}


def _method_source(target: type, name: str, method: FunctionType) -> str:
    # A notebook keeps the text of a cell's functions, though it cannot find that of its classes.
    with contextlib.suppress(OSError):
        if method.__name__ == name:
            return textwrap.dedent(inspect.getsource(method)) + "\n"
    signature = inspect.signature(method)
    parameters = [
        parameter.replace(
            default=parameter.empty if parameter.default is parameter.empty else ...,
            annotation=annotation_text(parameter) or parameter.empty,
        )
        for parameter in signature.parameters.values()
    ]
    wrapper = type(vars(target)[name])
    decorator = f"@{wrapper.__name__}\n" if wrapper in (staticmethod, classmethod) else ""
    return f"{decorator}def {name}{inspect.Signature(parameters)}: {'; '.join(_uses(method))}\n"


def annotation_text(parameter: inspect.Parameter) -> str:
    written = parameter.annotation
    if written is parameter.empty:
        return ""
    return written if isinstance(written, str) else inspect.formatannotation(written)


def _uses(method: FunctionType) -> list[str]:
    """A statement for each name that its bytecode reads, and each attribute that it sets."""
    uses = ["pass"]
    for before, step in itertools.pairwise(dis.get_instructions(method)):
        # From Python 3.13 on, one instruction may load two variables.
        loaded = before.argval[-1:] if isinstance(before.argval, tuple) else [before.argval]
        owner = loaded[0] if "LOAD_FAST" in before.opname or "DEREF" in before.opname else "_"
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"):
            uses.append(f"{owner}.{step.argval}" + " = ..." * (step.opname == "STORE_ATTR"))
        elif step.opname == "LOAD_GLOBAL":
            uses.append(step.argval)
    return uses
