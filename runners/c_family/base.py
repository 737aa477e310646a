"""The base class of the runners for C, C++ and CUDA."""

import functools
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from normcheck.common.errors import BuildError
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import (
    BINARY_SUFFIXES,
    RACE_STATUS,
    Configuration,
    NameFilter,
    Program,
    Runner,
    Source,
)
from normcheck.toolkit.signature import Function, Outline, Uncallable

from .. import pruner, syntax
from . import glue, includes, mentions, missing, prebuilt, threads
from .build import PROGRAM, Build, starts
from .configurations import Branches
from .declarations import Declarations
from .dialects import CUDA, C, Dialect
from .flags import Flags
from .owners import Making
from .parts import parts_in
from .signatures import Callee, FamilyBinding, functions_in
from .storage import Holding
from .toolchain import Toolchain
from .umbrella import umbrella_configuration
from .unit import Unit, read_unit

# What the user sets comes after these, and so wins.
_SANITIZERS = {
    # The harness never frees a returned buffer, and uses a vector's spare capacity.
    "ASAN_OPTIONS": "detect_leaks=0:detect_container_overflow=0:alloc_dealloc_mismatch=0",
    "UBSAN_OPTIONS": "halt_on_error=1",
    "TSAN_OPTIONS": f"halt_on_error=1:exitcode={RACE_STATUS}:report_thread_leaks=0"
    ":detect_deadlocks=0:report_signal_unsafe=0:report_mutex_bugs=0:atexit_sleep_ms=0",
}
# Several threads even on one core, so that races can show, and none that spins between calls.
_OPENMP = {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}
# The optimiser may hide a race by keeping a shared variable in a register. The second flag lets the
# harness pause threads.
_INTERLEAVED = ("-O0", "-fsanitize-coverage=trace-pc")


class FamilyRunner(Runner[Holding, Making, Callee]):
    @abstractmethod
    def dialect(self, source: Source) -> Dialect: ...

    def toolchain(self, source: Source, context: BuildContext) -> Toolchain:
        return Toolchain(self.dialect(source), context)

    def may_define(self, source: Source, mentions_an_op: Callable[[bytes], bool]) -> bool:
        dialect = self.dialect(source)
        # A function that launches an op's kernel is a port, whatever its own name.
        return dialect is CUDA or mentions.may_define(dialect.parse(source.content), mentions_an_op)

    def survey(
        self, source: Source, context: BuildContext, mentions_an_op: Callable[[bytes], bool]
    ) -> Configuration | None:
        if self.dialect(source) is CUDA or source.path.suffix.lower() in BINARY_SUFFIXES:
            return None
        umbrella, branches = self._branches(source, context)
        first = branches.first_of_several()
        if first is None or mentions.may_be_hidden(first[1], mentions_an_op):
            return None
        return Configuration((*umbrella.flags, *first[0].flags))

    def configurations(self, source: Source, context: BuildContext) -> Sequence[Configuration]:
        umbrella, branches = self._branches(source, context)
        return [
            Configuration((*umbrella.flags, *each.flags), (*umbrella.caveats, *each.caveats))
            for each in branches.configurations()
        ]

    def _branches(self, source: Source, context: BuildContext) -> tuple[Configuration, Branches]:
        """What must precede the file if it is a header, and its branches."""
        umbrella = umbrella_configuration(source, self.toolchain(source, context))
        context = context.with_first_flags(umbrella.flags)
        toolchain = self.toolchain(source, context)

        def read(flags: Sequence[str]) -> Unit:
            flagged = context.with_first_flags(flags)
            return read_unit(source, Toolchain(toolchain.dialect, flagged) if flags else toolchain)

        return umbrella, Branches(source, toolchain, read)

    def outline(
        self, source: Source, context: BuildContext, wanted: NameFilter
    ) -> Outline[Holding, Making, Callee]:
        toolchain = self.toolchain(source, context)
        unit, is_c = read_unit(source, toolchain), toolchain.dialect is C
        functions = tuple(self.functions(source, unit, toolchain, wanted))
        # The cure searches folders, and is seldom needed.
        unread = functools.cache(lambda: missing.cure(unit, source, toolchain))
        return Outline(functions, not unit.root.has_error, tuple(_uncallable(unit, is_c)), unread)

    def functions(
        self, source: Source, unit: Unit, toolchain: Toolchain, wanted: NameFilter
    ) -> Iterator[Function[Holding, Making, Callee]]:
        declarations = Declarations(unit.root, toolchain.dialect is C)
        return functions_in(unit, declarations, wanted, toolchain.flags.name_a_library)

    def build(
        self,
        source: Source,
        bindings: Sequence[FamilyBinding],
        context: BuildContext,
    ) -> Program:
        toolchain = self.toolchain(source, context)
        if not bindings:
            Build(source, read_unit(source, toolchain), bindings, "", toolchain).check()
            return Program((), toolchain.version)
        if toolchain.flags.name_a_library and not context.may_run_startup_code:
            cure = "This system offers no confinement. If they are safe, add --no-sandbox."
            raise BuildError(f"its libraries may run start-up code of their own. {cure}")
        own = context.environment
        environment = {name: own.get(name, value) for name, value in _OPENMP.items()}
        environment |= {name: f"{ours}:{own.get(name, '')}" for name, ours in _SANITIZERS.items()}
        calls = glue.render(bindings, context.options, toolchain.dialect)
        build = Build(source, bindings[0].function.native.unit, bindings, calls, toolchain)
        key: list[str | bytes] = [
            *toolchain.program_key(),
            *(str(source.path), source.name, source.content, calls, prebuilt.harness_text()),
            repr((context.may_run_startup_code, context.folder)),
        ]
        folder = toolchain.cache.entry(key, lambda empty: build.into(empty, environment))
        program, caveats = folder / PROGRAM, pruner.stored_caveats(folder)
        has_threads = threads.are_started_by(program)
        return Program((str(program),), toolchain.version, environment, caveats, has_threads)

    def build_with_race_detector(
        self,
        source: Source,
        bindings: Sequence[FamilyBinding],
        context: BuildContext,
    ) -> Program | None:
        plain, unit = self.build(source, bindings, context), bindings[0].function.native.unit
        flags = Flags(context.options.flags, context.folder)
        can_follow = threads.can_be_followed(Path(plain.argv[0]), unit, flags)
        revealing = ("-fsanitize=thread", "-g") if can_follow else _INTERLEAVED
        try:
            options = context.options._replace(flags=(*context.options.flags, *revealing))
            program = self.build(source, bindings, context._replace(options=options))
        except BuildError:  # The sanitizer's library is not installed, or it needs the optimiser.
            return None
        # Some Linux kernels lay out memory in a way that ThreadSanitizer cannot work with.
        works = starts(Path(program.argv[0]), program.environment, context)
        is_same = works and program.caveats == plain.caveats
        return program._replace(detects_races=can_follow) if is_same else None


def _uncallable(unit: Unit, is_c: bool) -> Iterator[Uncallable]:
    """The functions that the preprocessor removes, and the macros that look like functions."""
    if unit.lines is None:
        return
    kept = set(unit.lines)
    for routine in Declarations(unit.written, is_c).routines:
        if routine.body and kept.isdisjoint(syntax.lines(routine.node)):
            line = syntax.line([routine.node, *routine.name_parts][-1])
            yield Uncallable(routine.name, line, "under an #if that is off", routine.scope)
    # A macro that is used outside any function makes declarations, which are seen.
    used = {part.first_word for part in parts_in(unit.written) if not part.is_macro}
    for node in includes.directives(unit.written):
        name = syntax.field_text(node, "name")
        if node.type == "preproc_function_def" and name not in used:
            yield Uncallable(name, syntax.line(node), "a macro, not a function")
