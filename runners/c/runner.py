"""Compiles a C port as C, or links a library that has a C interface."""

from collections.abc import Sequence
from pathlib import Path

from normcheck.config.options import Options
from normcheck.toolkit.context import BuildContext
from normcheck.toolkit.runner import Configuration, Source

from ..c_family.base import FamilyRunner
from ..c_family.dialects import C, Dialect
from . import LANGUAGE, binaries


class CRunner(FamilyRunner):
    def dialect(self, source: Source) -> Dialect:
        return C

    @staticmethod
    def unpack(path: Path, options: Options) -> bytes:
        return binaries.declaration_of(path, options)

    def configurations(self, source: Source, context: BuildContext) -> Sequence[Configuration]:
        if source.path.suffix.lower() in LANGUAGE.packed_suffixes:
            return [Configuration((str(source.path),), binaries.caveats_of(context.options))]
        return super().configurations(source, context)


RUNNER = CRunner
