"""Runs a JavaScript or TypeScript port in Node.js."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from normcheck.binding import Binding
from normcheck.errors import BuildError, ToolchainError
from normcheck.language import Program, Runner, Source
from normcheck.process import Stopped
from normcheck.signature import Outline
from normcheck.workshop import Bench, Workshop, build_stopped

from .bundle import bundle, whole
from .definitions import Definition
from .module import Module
from .plan import classes_of, plan_of
from .signatures import Reader

_HARNESS = Path(__file__).with_name("harness")
_OLDEST_NODE = 18
_CURE = f"Install Node.js {_OLDEST_NODE} or later: apt install nodejs, or brew install node."


class NodeRunner(Runner):
    def __init__(self, workshop: Workshop) -> None:
        super().__init__(workshop)
        self._versions: dict[str, str] = {}

    def outline(self, source: Source, bench: Bench) -> Outline:
        module = Module(source, bench.options)
        functions = Reader(module, bench.options).functions(bench.may_be_target)
        return Outline(tuple(functions), not module.root.has_error)

    def build(self, source: Source, bindings: Sequence[Binding], bench: Bench) -> Program:
        node = bench.tool(["node", "nodejs"], _CURE)
        toolchain = f"Node.js {self._version(node, bench)}"
        definitions: list[Definition] = [binding.function.native for binding in bindings]
        classes: dict[Definition, set[str]] = defaultdict(set)
        for definition, binding in zip(definitions, bindings, strict=True):
            classes[definition] |= classes_of(binding)
        run_all = bench.options.import_module
        modules = [one.module for one in classes] or [Module(source, bench.options)]
        _check_syntax(node, modules[0], bench)
        bundles = [bundle(one, names, run_all) for one, names in classes.items()]
        for sibling in {module for one in bundles for module in one} - {modules[0]}:
            _check_syntax(node, sibling, bench)
        instructions = {
            "bundles": [[_entry(*pair) for pair in one.items()] for one in bundles],
            "plans": [
                {**plan_of(binding), "bundle": list(classes).index(binding.function.native)}
                for binding in bindings
            ],
        }
        path = bench.scratch / "plan.json"
        path.write_text(json.dumps(instructions))
        flags = [_anchored(flag, bench.folder) for flag in bench.options.flags]
        return Program((node, *flags, str(_HARNESS / "main.cjs"), str(path)), toolchain)

    def _version(self, node: str, bench: Bench) -> str:
        if node not in self._versions:
            # Not bench.run, which would have the core load NumPy before the port is started.
            with bench.start([node, "--version"]) as process:
                try:
                    process.wait(bench.options.build_seconds)
                except Stopped as stop:
                    raise build_stopped("node", stop) from None
            version = process.first_prints.strip().removeprefix("v")
            major = version.partition(".")[0]
            if not major.isdecimal() or int(major) < _OLDEST_NODE:
                raise ToolchainError(f"{node} gives its version as {version!r}. {_CURE}")
            self._versions[node] = version
        return self._versions[node]


def _entry(module: Module, code: str) -> dict[str, str]:
    return {"path": str(module.source.path.resolve()), "name": module.source.name, "code": code}


def _check_syntax(node: str, module: Module, bench: Bench) -> None:
    """Where the parser stumbled, Node has the last word: a grammar lags behind its language."""
    if not module.root.has_error:
        return
    path = bench.scratch / "whole.json"
    path.write_text(json.dumps(_entry(module, whole(module))))
    checked = bench.run([node, str(_HARNESS / "syntax.cjs"), str(path)])
    if checked.status:
        language = "TypeScript" if module.is_typed else "JavaScript"
        raise BuildError(f"it is not valid {language}:\n{checked.output.rstrip()}")


def _anchored(flag: str, folder: Path) -> str:
    """Node runs in a scratch folder, but the path in --require=./setup.js is the user's."""
    option, equals, value = flag.rpartition("=")
    is_path = value.startswith(("./", "../"))
    return option + equals + os.path.join(folder, value) if is_path else flag


RUNNER = NodeRunner
