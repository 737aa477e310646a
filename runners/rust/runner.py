"""Builds a Rust port with plain rustc, in a copy of its crate."""

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from normcheck.common.errors import BuildError, CallBuildError, NormcheckError, ToolchainError
from normcheck.toolkit.binding import Binding
from normcheck.toolkit.context import BuildContext, Finished
from normcheck.toolkit.runner import NameFilter, Program, Runner, Source
from normcheck.toolkit.signature import Outline

from . import copies, glue
from .crate import crate_of
from .needs import Needs
from .signatures import Signatures
from .toolchain import Toolchain, find_toolchain

_CRATE_CURE = (
    "Give each crate that it needs with --flags='--extern NAME=PATH -L DEPENDENCIES', "
    "or check a Cargo program with --command (docs/protocol.md)."
)
_UNRESOLVED = ("E0432", "E0433", "E0463")


class RustRunner(Runner):
    def outline(self, source: Source, context: BuildContext, wanted: NameFilter) -> Outline:
        crate = crate_of(source)
        return Outline(tuple(Signatures(crate).functions()), crate.well_formed)

    def build(self, source: Source, bindings: Sequence[Binding], context: BuildContext) -> Program:
        toolchain = find_toolchain(context)
        build = _Build(source, bindings, context, toolchain)
        folder = self.workspace.cache.entry(build.key(), build.compile)
        return Program((str(folder / "port"),), toolchain.version)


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
        self._crate = crate = bindings[0].function.native.crate if bindings else crate_of(source)
        self._snippets = glue.snippets(crate.modules[0], bindings)
        self._included = {
            file: file.read_bytes()
            for file in copies.included(crate)
            if file.is_file() and file not in crate.contents
        }
        self._mirror = context.scratch / "mirror"

    def key(self) -> Iterator[str | bytes]:
        yield from ("rust port", self._source.name, *self._toolchain.key())
        yield repr((self._flags, self._flags and self._context.folder))
        yield from (f"{snippet.module.path} {snippet.code}" for snippet in self._snippets)
        contents = {**self._crate.contents, **self._included}
        for file, content in contents.items():
            yield from (str(file), content)
        reading = b"".join(content for content in contents.values() if b"env!" in content)
        for name, value in sorted(self._context.environment.items()):
            if name == "RUSTC_BOOTSTRAP" or os.fsencode(f'"{name}"') in reading:
                yield f"{name}={value}"

    def compile(self, folder: Path) -> list[Path]:
        """Only what the functions need. If that fails, the whole, in case more was needed."""
        crate = self._crate
        unstable = "nightly" in self._toolchain.version
        unstable |= "RUSTC_BOOTSTRAP" in self._context.environment
        whole = copies.whole(crate, unstable)
        needs = Needs(crate, _externs(self._flags))
        needed = whole
        if crate.well_formed:
            needed = needs.pruned(whole, set(copies.roots(needs, self._bindings)))
        first = self._rustc(needed, folder, "2021")
        if first.status and "Rust 2024" in first.output:
            first = self._rustc(needed, folder, "2024")
        if first.status and (needed == whole or self._rustc(whole, folder, "2021").status):
            raise self._error(first.output, list(needs.missing))
        return list(_flag_inputs(self._flags, self._context.folder))

    def _rustc(self, contents: copies.Contents, folder: Path, edition: str) -> Finished:
        harness = self._toolchain.harness(self._context)
        copies.write(self._mirror, {**contents, **self._included}, self._snippets)
        argv = [self._toolchain.rustc, str(copies.mirrored(self._mirror, self._crate.root))]
        argv += ["--crate-name=port", "--cap-lints=allow", "-o", str(folder / "port")]
        argv += ["--extern", f"{glue.HARNESS}={harness}", "-Cstrip=symbols", "-Ccodegen-units=1"]
        argv += ["-Copt-level=3"] if "-O" not in self._flags else []
        argv += (
            [f"--edition={edition}"] if all("--edition" not in flag for flag in self._flags) else []
        )
        # Panics name the user's files. rustc cannot map to a name that has an equals sign.
        names = {self._mirror: "/", self._copy: self._source.name}
        argv += [f"--remap-path-prefix={old}={new}" for old, new in names.items() if "=" not in new]
        return self._context.run([*argv, *self._flags])

    @property
    def _copy(self) -> Path:
        return copies.mirrored(self._mirror, self._crate.port)

    def _error(self, output: str, missing: list[str]) -> NormcheckError:
        if "linker `cc` not found" in output:
            return ToolchainError("cannot find cc, which rustc links with. Install gcc or clang.")
        places = [line for line in output.splitlines() if line.lstrip().startswith("-->")]
        message = output.partition("\nerror: aborting due to")[0].strip()
        if self._bindings and places and copies.GLUE in places[0]:
            return CallBuildError(message)
        if missing or any(code in output for code in _UNRESOLVED):
            imports = f"It imports {', '.join(missing)}. " if missing else ""
            message += f"\n{imports}{_CRATE_CURE}"
        # rustc points to where the brackets run out, which may be far from the mistake.
        if "delimiter" in output and (line := self._crate.first_mistake()):
            message += f"\nThe syntax may first go wrong at {self._source.name}:{line}."
        return BuildError(f"it does not compile with {self._toolchain.version}:\n{message}")


def _externs(flags: Sequence[str]) -> list[str]:
    words = [word for flag in flags for word in flag.split("=")]
    return [name for option, name in itertools.pairwise(words) if option == "--extern"]


def _flag_inputs(flags: Sequence[str], folder: Path) -> Iterator[Path]:
    """Whatever a flag may name: a library, or a folder of them."""
    for flag in flags:
        if name := flag.rpartition("=")[2].removeprefix("-L").removeprefix("@"):
            yield (path := folder / name)
            yield from path.iterdir() if os.path.isdir(path) else ()


RUNNER = RustRunner
