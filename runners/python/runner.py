"""Runs a Python port in an interpreter of its own."""

import ast
import functools
import json
import os
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

from normcheck.common.errors import BuildError, ToolchainError
from normcheck.toolkit.binding import Binding
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import NameFilter, Program, Runner, Source
from normcheck.toolkit.signature import Outline

from .needs import Script
from .plan import plan_of
from .scopes import bound_names
from .signatures import Reader

_HARNESS = Path(__file__).with_name("harness")


class PythonRunner(Runner):
    def outline(self, source: Source, context: BuildContext, wanted: NameFilter) -> Outline:
        return Outline(tuple(Reader(_script(source)).functions(wanted)))

    def build(self, source: Source, bindings: Sequence[Binding], context: BuildContext) -> Program:
        script = _script(source)
        needs = functools.cache(script.needs)
        plans = [plan_of(binding) for binding in bindings]
        if not context.options.import_module:
            for plan in plans:
                root = plan["scope"][0] if plan["scope"] else plan["name"]
                plan["steps"] = needs(root, plan["name"])
                plan["globals"] = sorted(bound_names(*script.statements))
        copy, instructions = context.scratch / "port.source", context.scratch / "plan.json"
        copy.write_bytes(source.content)
        places = {"path": str(source.path), "copy": str(copy), "folder": str(context.folder)}
        instructions.write_text(json.dumps({**places, "name": source.name, "plans": plans}))
        python, toolchain = _interpreter(context)
        paths = context.environment.get("PYTHONPATH", "").split(os.pathsep)
        environment = {
            "PYTHONPATH": os.pathsep.join(str(context.folder / path) for path in paths if path),
            "PYTHONIOENCODING": "utf-8:backslashreplace",
            "PYTHONDONTWRITEBYTECODE": "1",
            "NUMBA_CACHE_DIR": str(context.scratch),
            "OPENBLAS_NUM_THREADS": context.environment.get("OPENBLAS_NUM_THREADS", "1"),
        }
        return Program((python, str(_HARNESS), str(instructions)), toolchain, environment)


@functools.lru_cache(maxsize=1)
def _script(source: Source) -> Script:
    try:
        with warnings.catch_warnings(action="ignore"):
            return Script(ast.parse(source.content, source.name))
    except SyntaxError as error:
        quoted = f"\n    {error.text.rstrip()}" if error.text else ""
        place = f"{source.name}:{error.lineno or 1}"
        raise BuildError(
            f"it is not valid Python:\n{place}: {type(error).__name__}: {error.msg}{quoted}"
        ) from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise BuildError(f"it is not valid Python: {error}") from None


def _interpreter(context: BuildContext) -> tuple[str, str]:
    if not context.options.python:
        return sys.executable, f"Python {sys.version.split()[0]}"
    cure = "Give --python the path of an interpreter."
    python = context.tool([context.options.python], cure)
    version = context.run([python, "--version"]).output.strip()
    if "Python " not in version:
        raise ToolchainError(f"{python} is not Python. {cure}")
    return python, version


RUNNER = PythonRunner
