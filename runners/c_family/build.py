"""Compiles a port with its glue, and links it."""

import functools
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from normcheck.common.errors import BuildError
from normcheck.toolkit.binding import Binding
from normcheck.toolkit.context import Finished
from normcheck.toolkit.runner import Source

from . import dialects, includes, messages, prebuilt
from .assembly import RENAMED_MAIN, whole_text
from .pruning import Needs
from .toolchain import Toolchain, rule_options
from .unit import Unit

PROGRAM = "port"

_NEWEST_STANDARD = "-std=gnu++2b"
# A section for each function lets the linker drop those that are not needed, with their symbols.
_OPTIONS = ("-O2", "-pthread", "-ffunction-sections", "-fdata-sections")


class Build:
    def __init__(
        self,
        source: Source,
        unit: Unit,
        bindings: Sequence[Binding],
        glue: str,
        toolchain: Toolchain,
    ) -> None:
        self._source, self._unit, self._bindings, self._glue = source, unit, bindings, glue
        self._toolchain, self._flags = toolchain, toolchain.flags
        self._dialect = toolchain.dialect
        self._is_cpp = toolchain.dialect is dialects.CPP
        self._scratch = toolchain.context.scratch
        self._object = self._scratch / "normcheck-port.o"
        self._harness = functools.cache(lambda: prebuilt.harness_objects(toolchain))
        self._inputs = {*unit.header_places(source, toolchain), *toolchain.linked_files()}
        self._others: dict[Path, Path | None] = {}
        """The object of each other source that was compiled, or None if it could not be."""
        texts = (source.content, unit.root.text or b"")
        has_openmp = any(b"pragma omp" in text for text in texts) or "<omp.h>" in unit.headers
        self._openmp = ["-fopenmp"] if has_openmp and prebuilt.has_openmp(toolchain) else []

    def check(self) -> None:
        """Raise the error of a file that is ill-formed."""
        if not self._unit.missing:
            self._compile(self._source.content)

    def into(self, folder: Path) -> set[Path]:
        """Returns the files that the program depends on."""
        for path in self._flags.sources:
            if not (path.exists() and path.samefile(self._source.path)):
                self._compile_other(path, required=True)
        if self._unit.missing:
            self._compile(self._needs.pruned())
        else:
            self._compile(self._source.content)
            if self._is_cpp and self._needs.leaves_running_code():
                self._compile_pruned()
        linked = self._link(folder)
        while linked.status and self._compile_siblings():
            linked = self._link(folder)
        # A variable that nothing needs can still hold on to a symbol that is missing.
        if linked.status and not self._unit.missing and self._compile_pruned():
            linked = self._link(folder)
        if linked.status:
            raise messages.link_error(linked.output, self._unit.missing)
        return self._inputs

    def _options(self, dialect: dialects.Dialect) -> list[str]:
        implied = includes.implied_options(dialect, self._unit.headers)
        is_other = dialect is not self._dialect
        flags = [one for one in self._flags.compiling if not (is_other and one.startswith("-std="))]
        # Without its headers, C would guess at the functions that they declare.
        strict = self._unit.missing and dialect is dialects.C
        warnings = "-Werror=implicit-function-declaration" if strict else "-w"
        access = ["-fno-access-control"] if dialect is dialects.CPP else []
        return [*_OPTIONS, warnings, *access, *implied, *self._openmp, *flags]

    def _compile(self, content: bytes) -> None:
        result, missing = self._attempt(content, self._glue), self._unit.missing
        if result.status and messages.blames_glue(result.output):
            # A brace that the port leaves open shows only in what follows it.
            alone = self._attempt(content, "")
            if not alone.status:
                raise messages.call_error(result.output, missing)
            result = alone
        if result.status:
            raise messages.compile_error(result.output, missing)

    def _attempt(self, content: bytes, glue: str) -> Finished:
        copy = self._scratch / "normcheck-port.in"
        copy.write_bytes(whole_text(self._source.name, content, glue, self._unit, self._dialect))
        options = self._options(self._dialect)
        headers = includes.leading_standard_headers(self._unit.written)
        shortcut: list[str] = []
        if self._is_cpp and headers and not self._unit.missing:
            shortcut, read = prebuilt.precompiled(self._toolchain, headers, options, self._harness)
            self._inputs.update(read)
        result = self._run_compiler(copy, self._object, [*options, *shortcut], self._dialect)
        chose_standard = any(flag.startswith("-std=") for flag in self._flags.compiling)
        if result.status and self._is_cpp and not chose_standard:
            newer = [*options, _NEWEST_STANDARD]
            again = self._run_compiler(copy, self._object, newer, self._dialect)
            return min(result, again, key=messages.error_count)
        return result

    def _compile_pruned(self) -> bool:
        """In place of the whole file, if that can be done."""
        whole = self._object.read_bytes()
        try:
            self._compile(self._needs.pruned())
        except BuildError:
            self._object.write_bytes(whole)
            return False
        return True

    def _run_compiler(
        self, path: Path, output: Path, options: list[str], dialect: dialects.Dialect
    ) -> Finished:
        rule = output.with_suffix(".d")
        search = includes.search_options(self._source.path, self._toolchain.include_folders)
        words = [*options, *search, *rule_options(rule)]
        if self._unit.missing:
            words += ["-idirafter", str(self._unit.stand_ins)]
        words += ["-c", "-x", dialect.name, str(path)]
        result = self._toolchain.run(*words, "-o", output, meanwhile=self._harness)
        if not result.status:
            self._inputs.update(self._toolchain.files_read(rule))
        return result

    @functools.cached_property
    def _needs(self) -> Needs:
        return Needs(self._source.content, self._bindings)

    def _compile_other(self, path: Path, required: bool) -> None:
        dialect = dialects.of_source(path)
        output = self._scratch / f"normcheck-other-{len(self._others)}.o"
        options = [*self._options(dialect), f"-Dmain={RENAMED_MAIN}_{len(self._others)}"]
        result = self._run_compiler(path, output, options, dialect)
        if result.status and required:
            raise messages.compile_error(result.output)
        self._inputs.add(path)
        self._others[path.resolve()] = None if result.status else output

    def _compile_siblings(self) -> bool:
        """Those named like a header of the project that was read. Returns whether any was new."""
        read = (path for path in self._inputs if not self._toolchain.is_system_file(path))
        files = {path.resolve() for path in (self._source.path, *read) if path.is_file()}
        suffixes = dialects.SOURCES if self._is_cpp else (".c",)
        candidates = [
            folder / (header.stem + suffix)
            for header in sorted(files)
            if header.suffix.lower().startswith(".h")
            for folder in (header.parent, self._source.path.parent, header.parent.parent / "src")
            for suffix in suffixes
        ]
        fresh = {path.resolve() for path in candidates if path.is_file()} - files
        for path in sorted(fresh):
            self._compile_other(path, required=False)
        self._inputs.update(candidates)
        return bool(fresh)

    def _link(self, folder: Path) -> Finished:
        options = ["-Wl,-dead_strip" if sys.platform == "darwin" else "-Wl,--gc-sections"]
        if shutil.which("ld.gold"):
            options.append("-fuse-ld=gold")
        objects = [self._object, *filter(None, self._others.values()), *self._harness()]
        shared = {path.parent for path in self._flags.files} | {*self._flags.library_folders}
        places = [
            word for path in sorted(shared) for word in ("-Xlinker", "-rpath", "-Xlinker", path)
        ]
        words = [*options, "-pthread", *self._openmp, *objects, *self._flags.linking, *places]
        return self._toolchain.run(*map(str, words), "-lm", "-o", folder / PROGRAM)
