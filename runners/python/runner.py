"""Runs a Python port in an interpreter of its own."""

import ast
import functools
import json
import os
import re
import shlex
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from normcheck.common.errors import BuildError, ToolchainError
from normcheck.common.python_syntax import parse_module
from normcheck.config.options import Options
from normcheck.process.posix import usable_cores
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import Caveat, NameFilter, Program, Runner, Source
from normcheck.toolkit.signature import Outline
from normcheck.toolkit.workspace import Workspace

from .caches import cache_variables
from .harness.inspection import bound_names
from .launchers import outline_of
from .modules import own_library_root, project_roots
from .parameters import Passing
from .plan import PythonBinding, compiles_for_each_shape, plan_of
from .preloads import Preload, preload_for, with_compiler
from .reachable import reachable_source
from .script import Script

_HARNESS = Path(__file__).with_name("harness")
_THREADS = re.compile(
    rb"\b(Thread\b|ThreadPool|multiprocessing\.dummy"
    rb"|joblib|prange|parallel\s*=\s*True|target\s*=\s*.parallel)"
)
_DEMAND_FOR_A_GPU = re.compile(
    r"\.cuda\(\)|(device=|\.to\()'cuda|assert .*\.is_cuda|is_cuda:\s*raise"
)
_ON_THE_CPU = Caveat("it asks for a GPU, and the CPU stood in for one")
# A real GPU is not used, and PyTorch's compilers would make code for the CPU.
_EMULATED_GPU = {"CUDA_VISIBLE_DEVICES": "", "TORCHDYNAMO_DISABLE": "1", "PYTORCH_JIT": "0"}


class PythonRunner(Runner[str, Passing, Passing]):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._versions: dict[str, str] = {}

    @staticmethod
    def unpack(path: Path, options: Options) -> bytes:
        if path.suffix.lower() == ".onnx":
            from . import onnx_models

            return onnx_models.script_of(path)
        from . import notebooks

        return notebooks.script_of(path, options.max_source)

    def outline(
        self, source: Source, context: BuildContext, wanted: NameFilter
    ) -> Outline[str, Passing, Passing]:
        def command(sibling: str) -> str:
            file = str(Path(source.name).with_name(sibling))
            return shlex.join(["normcheck", "check", file, *context.options.words()])

        return outline_of(_script(source), wanted, command)

    def build(
        self,
        source: Source,
        bindings: Sequence[PythonBinding],
        context: BuildContext,
    ) -> Program:
        script = _script(source)
        names = sorted({name for statement in script.statements for name in bound_names(statement)})
        copy, instructions = context.scratch / "port.source", context.scratch / "plan.json"
        copy.write_bytes(source.content)
        functions = [function for binding in bindings for function in binding.functions]
        ports = {(*each.scope, each.name)[0] for each in functions}
        is_compiled = any(each.native.triton.uses_torch_compile for each in functions)
        uses_triton = _uses_triton(script, bindings)
        is_moved = not (uses_triton or is_compiled) and _insists_on_a_gpu(script, ports)
        has_gpu = uses_triton or is_moved
        # The stand-ins for a GPU import PyTorch before the port does anything.
        preload = Preload(("torch",)) if has_gpu else preload_for(script, source.path)
        if is_compiled and not has_gpu:
            preload = with_compiler(preload, source.content)
        port = {
            "path": str(source.path),
            "name": source.name,
            "copy": str(copy),
            "folder": str(context.folder),
            "roots": project_roots(script, source.path),
            "library_root": own_library_root(script, source.path),
            "levels": script.levels,
            "imported": sorted(set(script.imports.values())),
            "assumed_libraries": preload.assumes,
            "whole": context.options.import_module,
            "restricted": not context.may_run_startup_code,
            "gpu": _gpu(context) if has_gpu else None,
            "plans": [{**plan_of(binding), "globals": names} for binding in bindings],
        }
        instructions.write_text(json.dumps(port))
        python, toolchain = _interpreter(context, self._versions)
        paths = context.environment.get("PYTHONPATH", "").split(os.pathsep)
        environment = {
            "PYTHONPATH": os.pathsep.join(str(context.folder / path) for path in paths if path),
            "PYTHONIOENCODING": "utf-8:backslashreplace",
            "PYTHONDONTWRITEBYTECODE": "1",
            **cache_variables(context),
            "OPENBLAS_NUM_THREADS": context.environment.get("OPENBLAS_NUM_THREADS", "1"),
            # Threads that spin between small cases would double the cost of a PyTorch check.
            "OMP_WAIT_POLICY": context.environment.get("OMP_WAIT_POLICY", "PASSIVE"),
            # On one device, a weight's sharding means nothing, and Flax would ask for a mesh.
            "FLAX_ALWAYS_SHARD_VARIABLE": "false",
            **(_EMULATED_GPU if has_gpu else {}),
        }
        argv = (python, str(_HARNESS), str(instructions))
        threads = bool(_THREADS.search(source.content))
        return Program(
            argv,
            toolchain,
            environment,
            caveats=(_ON_THE_CPU,) * is_moved,
            starts_threads=threads,
            compiles_for_each_shape=compiles_for_each_shape,
            preloader=(*argv[:2], "--preload", *preload.modules) if preload.modules else (),
            reachable=reachable_source(script, source.content, ports),
        )


@functools.lru_cache(maxsize=usable_cores())  # Each thread outlines a file, and then builds it.
def _script(source: Source) -> Script:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Script(parse_module(source.content, source.name), source.path)
    except SyntaxError as error:
        quoted = f"\n    {error.text.rstrip()}" if error.text else ""
        place = f"{source.name}:{error.lineno or 1}"
        raise BuildError(
            f"it is not valid Python:\n{place}: {type(error).__name__}: {error.msg}{quoted}"
        ) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise BuildError(f"it is not valid Python: {error}") from None


def _uses_triton(script: Script, bindings: Sequence[PythonBinding]) -> bool:
    """A file that imports it may need a GPU to load, even if these functions launch nothing."""
    launchers = (binding.function.native.triton.has_kernel for binding in bindings)
    return "triton" in script.imports.values() or any(launchers)


def _insists_on_a_gpu(script: Script, ports: set[str]) -> bool:
    """Whether plain PyTorch code names the device, without asking whether there is one."""
    own = (node for node in script.statements if getattr(node, "name", "") in ports)
    texts = map(ast.unparse, own) if "torch" in script.imports.values() else ()
    return any(_DEMAND_FOR_A_GPU.search(text) and "is_available" not in text for text in texts)


def _gpu(context: BuildContext) -> dict[str, str]:
    """Only the harness knows whether its Python has Triton, and so whether an obstacle matters."""
    from ..emulator import emulator_library

    try:
        return {"emulator": str(emulator_library(context))}
    except ToolchainError as error:
        return {"obstacle": str(error)}


def _interpreter(context: BuildContext, versions: dict[str, str]) -> tuple[str, str]:
    """The interpreter's path and version. `versions` caches the answers."""
    if not context.options.python:
        return sys.executable, f"Python {sys.version.split()[0]}"
    cure = "Give --python the path of an interpreter."
    python = context.tool([context.options.python], cure)
    version = versions.get(python) or context.run([python, "--version"]).output.strip()
    versions[python] = version
    if "Python " not in version:
        raise ToolchainError(f"{python} is not Python. {cure}")
    return python, version


RUNNER = PythonRunner
