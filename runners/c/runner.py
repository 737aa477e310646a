"""Compiles a C port as C."""

from normcheck.toolkit.runner import Source

from ..c_family.base import FamilyRunner
from ..c_family.dialects import C, Dialect


class CRunner(FamilyRunner):
    def dialect(self, source: Source) -> Dialect:
        return C


RUNNER = CRunner
