"""Runs a JavaScript or TypeScript port in Node.js."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from normcheck.common.errors import BuildError, ToolchainError
from normcheck.toolkit.binding import Binding
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import NameFilter, Program, Runner, Source
from normcheck.toolkit.signature import Outline
from normcheck.toolkit.workspace import Workspace

from .bundle import bundle, whole
from .definitions import Definition
from .module import Module
from .plan import classes_of, plan_of
from .signatures import Reader

_HARNESS = Path(__file__).with_name("harness")
_OLDEST_NODE = 18
_CURE = f"Install Node.js {_OLDEST_NODE} or later: apt install nodejs, or brew install node."


class NodeRunner(Runner):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._versions: dict[str, str] = {}

    def outline(self, source: Source, context: BuildContext, wanted: NameFilter) -> Outline:
        module = Module(source, context.options)
        functions = Reader(module, context.options).functions(wanted)
        return Outline(tuple(functions), not module.root.has_error)

    def build(self, source: Source, bindings: Sequence[Binding], context: BuildContext) -> Program:
        node = context.tool(["node", "nodejs"], _CURE)
        toolchain = f"Node.js {self._version(node, context)}"
        definitions: list[Definition] = [binding.function.native for binding in bindings]
        classes: dict[Definition, set[str]] = defaultdict(set)
        for definition, binding in zip(definitions, bindings, strict=True):
            classes[definition] |= classes_of(binding)
        run_all = context.options.import_module
        modules = [one.module for one in classes] or [Module(source, context.options)]
        _check_syntax(node, modules[0], context)
        bundles = [bundle(one, names, run_all) for one, names in classes.items()]
        for sibling in {module for one in bundles for module in one} - {modules[0]}:
            _check_syntax(node, sibling, context)
        instructions = {
            "bundles": [[_entry(*pair) for pair in one.items()] for one in bundles],
            "plans": [
                {**plan_of(binding), "bundle": list(classes).index(binding.function.native)}
                for binding in bindings
            ],
        }
        path = context.scratch / "plan.json"
        path.write_text(json.dumps(instructions))
        flags = [_anchored(flag, context.folder) for flag in context.options.flags]
        return Program((node, *flags, str(_HARNESS / "main.cjs"), str(path)), toolchain)

    def _version(self, node: str, context: BuildContext) -> str:
        if node not in self._versions:
            said = context.for_short_steps().run([node, "--version"]).output
            version = said.strip().removeprefix("v")
            major = version.partition(".")[0]
            if not major.isdecimal() or int(major) < _OLDEST_NODE:
                raise ToolchainError(f"{node} gives its version as {version!r}. {_CURE}")
            self._versions[node] = version
        return self._versions[node]


def _entry(module: Module, code: str) -> dict[str, str]:
    return {"path": str(module.source.path.resolve()), "name": module.source.name, "code": code}


def _check_syntax(node: str, module: Module, context: BuildContext) -> None:
    """Where the parser stumbled, Node has the last word: a grammar lags behind its language."""
    if not module.root.has_error:
        return
    path = context.scratch / "whole.json"
    path.write_text(json.dumps(_entry(module, whole(module))))
    checked = context.run([node, str(_HARNESS / "syntax.cjs"), str(path)])
    if checked.status:
        language = "TypeScript" if module.is_typed else "JavaScript"
        raise BuildError(f"it is not valid {language}:\n{checked.output.rstrip()}")


def _anchored(flag: str, folder: Path) -> str:
    """Node runs in a scratch folder, but the path in --require=./setup.js is the user's."""
    option, equals, value = flag.rpartition("=")
    is_path = value.startswith(("./", "../"))
    return option + equals + os.path.join(folder, value) if is_path else flag


RUNNER = NodeRunner
