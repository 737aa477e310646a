"""Builds a Go port with the go command, from copies of its package's files."""

import functools
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from normcheck.common.errors import BuildError, CallBuildError, ToolchainError
from normcheck.toolkit.binding import Binding
from normcheck.toolkit.context import BuildContext, Finished
from normcheck.toolkit.runner import NameFilter, Program, Runner, Source
from normcheck.toolkit.signature import Outline

from . import glue
from .modules import place_of
from .needs import Copy, as_main, needed_copies
from .package import File, Package
from .signatures import Signatures
from .toolchain import Toolchain

_HARNESS = Path(__file__).with_name("harness")
_HARNESS_NAME = "normcheck_harness"
_COMMAND_CURE = "or check a program of your own with --command (docs/protocol.md)."
_CURES = {
    f"Nothing is downloaded: run `go mod download` in the port's module, {_COMMAND_CURE}": (
        "provides package",
        "is not in ",
        "GOPROXY=off",
        "go.sum",
    ),
    f"Assembly is not built: choose plain Go with --flags=-tags=TAG, {_COMMAND_CURE}": (
        "missing function body",
    ),
}
"""Each with the signs that it is due."""


class GoRunner(Runner):
    def outline(self, source: Source, context: BuildContext, wanted: NameFilter) -> Outline:
        package = Package(source)
        return Outline(tuple(Signatures(package).functions()), not package.port.root.has_error)

    def build(self, source: Source, bindings: Sequence[Binding], context: BuildContext) -> Program:
        toolchain = Toolchain(context)
        package = bindings[0].function.native.package if bindings else Package(source)
        if package.port.root.has_error or not package.port.package:
            _check_syntax(source, package.port, toolchain, context)
        if not bindings:
            return Program((), toolchain.settings.GOVERSION)
        build = _Build(source, bindings, context, toolchain)
        folder = self.workspace.cache.entry(build.key(), build.compile)
        return Program((str(folder / "port"),), toolchain.settings.GOVERSION)


class _Build:
    def __init__(
        self,
        source: Source,
        bindings: Sequence[Binding],
        context: BuildContext,
        toolchain: Toolchain,
    ) -> None:
        self._source, self._bindings = source, bindings
        self._context, self._toolchain = context, toolchain
        self._flags = context.options.flags
        package: Package = bindings[0].function.native.package
        self._path = package.port.path
        self._copies = needed_copies(package, set(glue.roots(bindings)), self._is_built)
        self._imports = {path for copy in self._copies for path in copy.imports}
        self._place = place_of(self._path.parent, self._imports, toolchain.language)
        self._files = dict(self._overlaid(self._copies))

    def key(self) -> Iterator[str | bytes]:
        yield from ("go port", *self._toolchain.key, repr((self._flags, self._place)))
        for name, content in self._files.items():
            yield from (name, content)

    def compile(self, folder: Path) -> list[Path]:
        if "C" in self._imports and self._toolchain.settings.CGO_ENABLED != "1":
            raise ToolchainError("it needs cgo, which is off. Install gcc, and set CGO_ENABLED=1.")
        replacements = {}
        for index, (name, content) in enumerate(self._files.items()):
            (copy := self._context.scratch / f"copy{index}.go").write_bytes(content)
            replacements[str(self._place.folder / name)] = str(copy)
        (overlay := self._context.scratch / "overlay.json").write_text(
            json.dumps({"Replace": replacements})
        )
        # Without symbols it links sooner, and a panic still names its line.
        status, output = self._go(overlay, "build", "-o", str(folder / "port"), "-ldflags=-s -w")
        if status:
            raise self._error(output)
        return list(self._inputs(overlay))

    def _overlaid(self, copies: list[Copy]) -> Iterator[tuple[str, bytes]]:
        # Go goes through files in the order of their names, and so through their init functions.
        for index, copy in enumerate(sorted(copies)):
            yield f"normcheck_{index:04}.go", copy.content
        harness = self._place.import_path(_HARNESS_NAME)
        yield glue.FILE, glue.program(self._source, self._bindings, harness).encode()
        for path in sorted(_HARNESS.glob("*.go")):
            yield f"{_HARNESS_NAME}/{path.name}", path.read_bytes()
        if not self._place.is_own:
            module = self._place.module
            yield "go.mod", f"module {module.path}\ngo {module.version}\n".encode()

    def _go(self, overlay: Path, command: str, *words: str) -> Finished:
        place = self._place
        names = [name for name in self._files if name.endswith(".go") and "/" not in name]
        # A -mod=mod among the user's settings would let it rewrite go.mod.
        readonly = ["-mod=readonly"] if "-mod=mod" in self._toolchain.settings.GOFLAGS else []
        # Files that are named on the command line would get the newest language, not go.mod's.
        language = f"-gcflags=-lang=go{place.module.version}"
        argv = [command, f"-overlay={overlay}", language, *readonly, *words, *self._flags, *names]
        return self._toolchain.run(argv, place.folder, **{} if place.is_own else {"GOWORK": "off"})

    def _inputs(self, overlay: Path) -> Iterator[Path]:
        """The packages that it imports, and the files that choose their versions."""
        place = self._place
        if "C" in self._imports:
            yield from place.folder.glob("*.[ch]")
        if not place.is_own:
            return
        for folder in (place.module.root, *place.module.root.parents):
            yield from (folder / name for name in ("go.mod", "go.work", "vendor/modules.txt"))
        template = "-f={{if .DepOnly}}{{if not .Standard}}{{.Dir}}{{end}}{{end}}"
        for folder in map(Path, self._go(overlay, "list", "-deps", template).output.splitlines()):
            if folder.is_absolute() and folder.is_dir():
                yield from (folder, *folder.iterdir())

    def _is_built(self, sibling: File) -> bool:
        """Only the go command knows which build constraints hold."""
        constrained = "_" in sibling.path.stem or b"build " in sibling.content
        return not constrained or sibling.path.name not in self._ignored

    @functools.cached_property
    def _ignored(self) -> list[str]:
        folder = self._path.parent

        def ask(entry: Path) -> list[Path]:
            words = ["list", "-e", "-find", '-f={{join .IgnoredGoFiles "\\n"}}', *self._flags, "."]
            listed = self._toolchain.run(words, folder, GO111MODULE="off", GOFLAGS="")
            (entry / "answer").write_text(listed.output, "utf-8")
            return [folder, *folder.glob("*.go")]

        key = ["go list", str(folder), repr(self._flags), *self._toolchain.key]
        return (
            (self._context.workspace.cache.entry(key, ask) / "answer")
            .read_text("utf-8")
            .split("\n")
        )

    def _error(self, output: str) -> BuildError:
        lines = _messages(output, self._source, self._path, self._place.folder)
        message = "\n".join(lines)
        if lines and glue.FILE in lines[0]:
            return CallBuildError(message)
        cure = "".join(
            f"\n{cure}" for cure, signs in _CURES.items() if any(map(output.count, signs))
        )
        version = self._toolchain.settings.GOVERSION
        return BuildError(f"it does not compile with {version}:\n{message}{cure}")


def _check_syntax(source: Source, file: File, toolchain: Toolchain, context: BuildContext) -> None:
    """The compiler stops at syntax errors before it looks for a single import."""
    (copy := context.scratch / "syntax.go").write_bytes(as_main(file, file.content))
    output = toolchain.run(["tool", "compile", "-p=main", copy.name], context.scratch).output
    if "syntax error" in output or "invalid character" in output:
        lines = _messages(output, source, file.path, context.scratch)
        raise BuildError("\n".join(("it does not compile:", *lines)))


def _messages(output: str, source: Source, path: Path, folder: Path) -> list[str]:
    """With the port under its own name. Go shortens a path to one from the folder it runs in."""
    lines = []
    for line in output.splitlines():
        name, separator, rest = line.partition(f"{path.name}:")
        if separator and (folder / name).resolve() == path.parent.resolve():
            line = f"{source.name}:{rest}"
        lines += [line] if not line.startswith(("# ", "go: downloading")) else []
    return lines


RUNNER = GoRunner
