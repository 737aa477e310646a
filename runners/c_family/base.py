"""The runner that C and C++ both are."""

import platform
from abc import abstractmethod
from collections.abc import Sequence

from normcheck.toolkit.binding import Binding
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import NameFilter, Program, Runner, Source
from normcheck.toolkit.signature import Outline

from . import glue, prebuilt
from .build import PROGRAM, Build
from .dialects import C, Dialect
from .signatures import functions_in
from .toolchain import Toolchain
from .unit import read_unit

# What the user sets comes after these, and so wins.
_SANITIZERS = {
    # The harness never frees a returned buffer, and uses a vector's spare capacity.
    "ASAN_OPTIONS": "detect_leaks=0:detect_container_overflow=0:alloc_dealloc_mismatch=0",
    "UBSAN_OPTIONS": "halt_on_error=1",
}
# Several threads even on one core, so that races can show, and none that spins between calls.
_OPENMP = {"OMP_NUM_THREADS": "4", "OMP_WAIT_POLICY": "passive"}


class FamilyRunner(Runner):
    @abstractmethod
    def dialect(self, source: Source) -> Dialect: ...

    def outline(self, source: Source, context: BuildContext, wanted: NameFilter) -> Outline:
        toolchain = Toolchain(self.dialect(source), context)
        unit = read_unit(source, toolchain)
        functions = tuple(functions_in(unit, toolchain.dialect is C, wanted))
        return Outline(functions, not unit.root.has_error)

    def build(self, source: Source, bindings: Sequence[Binding], context: BuildContext) -> Program:
        toolchain = Toolchain(self.dialect(source), context)
        if not bindings:
            Build(source, read_unit(source, toolchain), bindings, "", toolchain).check()
            return Program((), toolchain.version)
        unit = bindings[0].function.native.unit
        calls = glue.render(bindings, context.options)
        key: list[str | bytes] = [
            *toolchain.configuration,
            *(str(source.path), source.name, source.content, calls, prebuilt.harness_text()),
            platform.node(),  # -march=native means this machine.
        ]
        folder = toolchain.cache.entry(
            key, lambda empty: Build(source, unit, bindings, calls, toolchain).into(empty)
        )
        own = context.environment
        environment = {name: own.get(name, value) for name, value in _OPENMP.items()}
        environment |= {name: f"{ours}:{own.get(name, '')}" for name, ours in _SANITIZERS.items()}
        return Program((str(folder / PROGRAM),), toolchain.version, environment)
