"""Compiles a CUDA port to PTX with nvcc, and runs it on the emulator."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from normcheck.config.options import Options
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import Caveat, Configuration, NameFilter, Program, Source

from ..c_family.base import FamilyRunner
from ..c_family.configurations import with_its_headers
from ..c_family.dialects import CUDA, Dialect
from ..c_family.signatures import FamilyBinding
from ..c_family.toolchain import Toolchain
from ..c_family.unit import Unit, read_unit
from . import inline, stand_ins
from .casts import is_pack
from .functions import CudaFunction, functions_of
from .toolchain import CudaToolchain

_OLDER_CUB = re.compile(rb"\bcub::(Sum|Max|Min)\b")
_FIRST_WITHOUT_THEM = 13


class CudaRunner(FamilyRunner):
    @staticmethod
    def unpack(path: Path, options: Options) -> bytes:
        return inline.cuda_source_in(path)

    def dialect(self, source: Source) -> Dialect:
        return CUDA

    def toolchain(self, source: Source, context: BuildContext) -> CudaToolchain:
        return CudaToolchain(context)

    def configurations(self, source: Source, context: BuildContext) -> Sequence[Configuration]:
        """The host's OpenMP and vector extensions do not change a kernel."""

        def read(flags: Sequence[str]) -> Unit:
            return read_unit(source, CudaToolchain(context.with_first_flags(flags)))

        return [with_its_headers(source, CudaToolchain(context), read)[0]]

    def functions(
        self, source: Source, unit: Unit, toolchain: Toolchain, wanted: NameFilter
    ) -> Iterator[CudaFunction]:
        return functions_of(unit, wanted, toolchain.context.options.call or "")

    def build(
        self, source: Source, bindings: Sequence[FamilyBinding], context: BuildContext
    ) -> Program:
        program, toolchain = super().build(source, bindings, context), CudaToolchain(context)
        # Findings name the port's own lines, not those of the headers that were inlined there.
        environment = {
            "NORMCHECK_MAIN_FILE": source.path.name,
            "NORMCHECK_CUDA_HEADERS": str(toolchain.nvcc.headers[0]),
            "NORMCHECK_STAND_IN_HEADERS": str(stand_ins.HEADERS),
        }
        caveats = _caveats(source, bindings[0].function.native.unit, toolchain) if bindings else ()
        return program._replace(
            environment={**program.environment, **environment},
            caveats=(*caveats, *_of_packs(bindings), *program.caveats),
            starts_threads=False,
        )


def _caveats(source: Source, unit: Unit, toolchain: CudaToolchain) -> Iterator[Caveat]:
    if source.path.suffix == ".py":
        yield Caveat("only its cuda_sources were checked, not the Python that calls them")
    if any(header[1:-1] in stand_ins.TORCH_HEADERS for header in unit.headers):
        yield Caveat("built with a stand-in for PyTorch's headers", is_guess=True)
    is_dropped = int(toolchain.nvcc.version.partition(".")[0]) >= _FIRST_WITHOUT_THEM
    if is_dropped and (found := _OLDER_CUB.search(unit.root.text or b"")):
        yield Caveat(f"built with {found[0].decode()} as CUDA 12 had it")


def _of_packs(bindings: Sequence[FamilyBinding]) -> Iterator[Caveat]:
    inputs = [binding.x for binding in bindings if is_pack(binding.x.parameter)]
    for held in dict.fromkeys(f"{x.type.text} is taken to hold {x.type.element}" for x in inputs):
        yield Caveat(f"{held}, and the width to count single numbers", is_guess=True)


RUNNER = CudaRunner
