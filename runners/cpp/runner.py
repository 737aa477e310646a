"""Compiles a C++ port, or a header in either language."""

from normcheck.toolkit.runner import Source

from ..c_family.base import FamilyRunner
from ..c_family.dialects import CPP, Dialect, of_header


class CppRunner(FamilyRunner):
    def dialect(self, source: Source) -> Dialect:
        return of_header(source.path, source.content) if source.path.suffix == ".h" else CPP


RUNNER = CppRunner
