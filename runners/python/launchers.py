"""The outline of a file with Triton kernels. A launcher is checked, and never the kernel."""

import ast
import contextlib
from collections.abc import Callable

from normcheck.toolkit.runner import NameFilter
from normcheck.toolkit.signature import Function, Outline, Uncallable

from .annotations import TORCH
from .kernels import KernelFinder, kernels_of
from .parameters import Passing
from .script import Script, definable, mentions
from .signatures import Reader

PythonFunction = Function[str, Passing, Passing]


def outline_of(
    script: Script, wanted: NameFilter, command: Callable[[str], str] = str
) -> Outline[str, Passing, Passing]:
    """`command` spells out the check of a file beside this one."""
    statements = list(definable(script.statements))
    kernels, finder = kernels_of(script), KernelFinder(script)
    launchers = [node for node in statements if getattr(node, "name", "") not in kernels]
    named = [name for name in (*kernels, *script.imports) if wanted(name, ())]
    named = [name for name in named if name in kernels or finder.imports_a_kernel(name)]
    aliases = _unnamed_launchers(launchers, named, wanted)
    outline = Reader(script).outline(
        lambda name, scope: (*scope, name) in aliases or wanted(name, scope)
    )
    functions = tuple(
        _marked(function, finder, aliases) if function.native else function
        for function in outline.functions
        if function.scope or function.name not in kernels
    )
    unlaunched = (
        Uncallable(name, node.lineno, _why_uncallable(name, script, command))
        for name, node in kernels.items()
        if not any(name in mentions(other) for other in statements if other is not node)
    )
    return outline._replace(functions=functions, uncallable=(*outline.uncallable, *unlaunched))


def _why_uncallable(kernel: str, script: Script, command: Callable[[str], str]) -> str:
    for file in sorted(script.path.parent.glob("*.py")) if script.path else ():
        with contextlib.suppress(OSError):
            if (
                file != script.path
                and file.is_file()
                and f"{kernel}[".encode() in file.read_bytes()
            ):
                return f"a Triton kernel that only {file.name} launches\n{command(file.name)}"
    return "a Triton kernel that nothing in the file launches"


def _unnamed_launchers(
    statements: list[ast.stmt], kernels: list[str], wanted: NameFilter
) -> dict[tuple[str, ...], str]:
    """Where only the kernel is named like an op, as when `solve` launches `rms_norm_kernel`."""
    routines: dict[tuple[str, ...], ast.FunctionDef] = {}
    for node in statements if kernels else ():
        scope = (node.name,) if isinstance(node, ast.ClassDef) else ()
        for member in node.body if isinstance(node, ast.ClassDef) else [node]:
            if isinstance(member, ast.FunctionDef):
                routines[*scope, member.name] = member
    return {
        path: kernel
        for path, node in routines.items()
        for kernel in kernels
        if kernel in mentions(node) and not wanted(path[-1], path[:-1])
    }


def _marked(
    function: PythonFunction, finder: KernelFinder, aliases: dict[tuple[str, ...], str]
) -> PythonFunction:
    """Triton takes PyTorch's tensors, so no other container need be tried."""
    path = (*function.scope, function.name)
    reach = finder.reach_of(path[0])
    function = function._replace(
        native=function.native._replace(triton=reach), borrowed_name=aliases.get(path, "")
    )
    if not reach.has_kernel:
        return function
    parameters = tuple(
        parameter._replace(type=parameter.type._replace(guesses=(TORCH,)))
        if parameter.type.guesses[:1] and not parameter.type.text
        else parameter
        for parameter in function.parameters
    )
    return function._replace(parameters=parameters)
