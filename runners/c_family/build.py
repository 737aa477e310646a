"""Builds a port whole. Only if that fails does it leave something out, and it then says so."""

import functools
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from normcheck.common.errors import BuildError, CallBuildError, UnconfinedStartUp
from normcheck.process.watched import Stopped
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import Caveat, Source

from .. import pruner
from . import dialects, includes, messages, missing, parts
from .assembly import GLUE
from .compiler import Compiler
from .linker import Linker, is_listed
from .needs import Needs
from .signatures import FamilyBinding
from .toolchain import Toolchain
from .unit import Unit

PROGRAM = "port"

_STARTED = 73
"""The harness's status when it is given no arguments."""
_UNCONFINED = "this system cannot confine start-up code (--no-sandbox runs it)"
_OPENMP_SYMBOLS = ("__kmpc_", "GOMP_", "omp_")


def starts(program: Path, environment: Mapping[str, str], context: BuildContext) -> bool:
    """Whether the program gets as far as main."""
    with context.start_port([str(program)], environment) as process:
        try:
            return process.wait(context.options.timeout) == _STARTED
        except Stopped:
            return False


class _DoesNotLink(BuildError):
    pass


class Build:
    def __init__(
        self,
        source: Source,
        unit: Unit,
        bindings: Sequence[FamilyBinding],
        glue: str,
        toolchain: Toolchain,
    ) -> None:
        self._source, self._unit, self._glue = source, unit, glue
        self._needs = Needs(source, unit, bindings, toolchain.dialect)
        self._toolchain, self._context = toolchain, toolchain.context
        self._compiler = Compiler(source, unit, toolchain)
        self._link_output = ""

    def check(self) -> None:
        """Raise the error of a file that is ill-formed."""
        if not self._unit.missing and (problems := self._compiler.port(self._source.content, "")):
            raise self._error(problems, self._source.content)

    def into(self, folder: Path, environment: Mapping[str, str]) -> set[Path]:
        """Build the program in `folder`. Returns the files that it depends on."""
        if self._unit.missing:
            needed = self._needs.everything
            missing.refuse_open_conditions(needed, self._unit, self._source, self._toolchain)
        program, content = folder / PROGRAM, self._source.content
        try:
            caveats = self._build(content, program)
            obstacle = self._obstacle_to_starting(program, environment)
        except _DoesNotLink:
            if not self._needs.spare_start_up:
                raise
            obstacle = "the whole does not link"
        if obstacle and (spare := self._needs.spare_start_up):
            ranges = [part.node.byte_range for part in spare]
            names = pruner.listed(name for part in spare for name in part.names[:1])
            left_out = Caveat(f"left out the start-up code of {names}, as {obstacle}", True)
            caveats = (
                left_out,
                *self._build(pruner.blanked(content, ranges, parts.blank), program),
            )
        if obstacle and self._would_run_unconfined():
            kept = (part for part in self._needs.start_up if part not in self._needs.spare_start_up)
            names = pruner.listed(name for part in kept for name in part.names[:1])
            raise UnconfinedStartUp.of(names or "a header or a linked source")
        pruner.store_caveats(folder, (*self._caveats(), *caveats))
        read = self._compiler.inputs
        places = self._unit.header_places(self._source, self._toolchain, read)
        return {*read, *places, *self._sibling_places, *self._toolchain.linked_files()}

    def _build(self, content: bytes, program: Path) -> tuple[Caveat, ...]:
        name, latest = self._source.name, content
        # The project's headers may use what a missing header, or another CUDA, would declare.
        may_lack = self._unit.missing or self._toolchain.dialect is dialects.CUDA
        paths = self._unit.files if may_lack else ()
        headers = {os.path.normpath(path): path.read_bytes() for path in paths}

        from_header: list[pruner.Problem[str]] = []

        def attempt(texts: Mapping[str, bytes]) -> Sequence[pruner.Problem[str]]:
            nonlocal latest
            latest = texts[name]
            if any(texts[header] != headers[header] for header in headers):
                self._compiler.replace_headers({header: texts[header] for header in headers})
            problems = self._compiler.port(latest, self._glue) or self._link(program)
            # The errors that follow one in a header that is not pruned are most likely due to it.
            is_in_header = problems and problems[0].file not in (None, name, GLUE) and not headers
            from_header[:] = problems if is_in_header else ()
            return [
                problem._replace(file=path)
                if (path := self._whole_path(problem.file)) in headers
                else problem
                for problem in problems
            ]

        try:
            contents = {**headers, name: content}
            return pruner.prune(contents, self._needs.prunable, attempt, parts.blank).caveats
        except pruner.CannotPrune as failure:
            raise self._error(from_header or failure.problems, latest) from None

    def _whole_path(self, name: str | None) -> str | None:
        return name and os.path.normpath(self._context.folder / name)

    def _link(self, program: Path) -> list[pruner.Problem[str]]:
        """Link.

        A problem lists the undefined symbols, so the pruner can trace them to their cause.
        """
        linked = self._linker.link(program)
        self._link_output = linked.output if linked.status else ""
        symbols = " ".join(messages.undefined_symbols(linked.output))
        return [pruner.Problem(None, 0, f"{symbols}\n{linked.output}")] if linked.status else []

    @functools.cached_property
    def _linker(self) -> Linker:
        # No link error would show that the start-up code of a sibling is needed.
        siblings = filter(is_listed, self._sibling_places - {self._source.path})
        needed = filter(self._needs.is_configured_by, siblings)
        return Linker(self._source, self._compiler, self._toolchain, needed)

    @property
    def _sibling_places(self) -> set[Path]:
        headers, dialect = self._unit.own_headers(), self._toolchain.dialect
        return set(includes.sibling_places(self._source.path, headers, dialect))

    def _obstacle_to_starting(self, program: Path, environment: Mapping[str, str]) -> str:
        if not self._context.may_run_startup_code:
            return _UNCONFINED if self._would_run_unconfined() else ""
        # A global may need a data file, which it does not find in the scratch folder.
        if self._needs.start_up and not starts(program, environment, self._context):
            return "the whole does not get as far as main"
        return ""

    def _would_run_unconfined(self) -> bool:
        objects = [(None, self._compiler.object), *self._linker.objects.items()]
        return not self._context.may_run_startup_code and any(
            self._compiler.has_start_up_code(other, output) for other, output in objects
        )

    def _caveats(self) -> Iterator[Caveat]:
        unit, toolchain, here = self._unit, self._toolchain, self._context.folder
        is_open = toolchain.dialect is dialects.CPP and not toolchain.flags.names_standard
        if is_open and self._compiler.standard != includes.USUAL_STANDARD:
            yield Caveat(f"built with {self._compiler.standard}")
        if folders := unit.nearby_folders_used(self._source, toolchain):
            yield Caveat(f"built with {' '.join(f'-I{os.path.relpath(f, here)}' for f in folders)}")
        if siblings := [os.path.relpath(path, here) for path in self._linker.siblings]:
            yield Caveat(f"linked with {', '.join(siblings)}")
        yield from self._linker.caveats
        if unit.missing:
            yield Caveat(f"built without {pruner.listed(unit.missing)}: not found", is_guess=True)

    def _error(self, problems: Sequence[pruner.Problem[str]], content: bytes) -> BuildError:
        cure = missing.cure(self._unit, self._source, self._toolchain)
        if self._link_output and problems[0].file is None:
            advice = "Name the sources or libraries that it needs, as in --flags='util.c -lblas'."
            symbols = messages.undefined_symbols(self._link_output)
            if any(symbol.startswith(_OPENMP_SYMBOLS) for symbol in symbols):
                return _DoesNotLink(f"it uses OpenMP. {missing.OPENMP_CURE}")
            trouble = self._linker.trouble
            said = (
                f" it lacks {pruner.listed(symbols)}.{trouble}"
                if trouble
                else messages.quoted(problems)
            )
            return _DoesNotLink(f"it does not link:{said}\n{advice}{cure}")
        if problems[0].file == GLUE and self._glue:
            # A brace that the port leaves open shows only in what follows it.
            if not (alone := self._compiler.port(content, "")):
                return CallBuildError(f"{messages.quoted(problems)}{cure}".lstrip("\n"))
            problems = alone
        said = messages.quoted(problems)
        if cure or not (left := missing.left_to_a_build(said)):
            return BuildError(f"it does not compile:{said}{cure}")
        what, flags = left
        cure = f"If your own build supplies {what}, add --flags='{' '.join(flags)}'."
        error = BuildError(f"it does not compile:{said}\n{cure}")
        error.passes_with = {"flags": flags}
        return error
