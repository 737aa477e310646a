"""The conformance suite for LayerNorm and RMSNorm."""

import importlib
import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from normcheck.api import assert_conforms, check
    from normcheck.common.errors import NormcheckError
    from normcheck.reports.report import Report

__version__ = "0.2.0"
__all__ = ["NormcheckError", "Report", "assert_conforms", "check"]

# In a checkout, spec, cases, runners and the rest stand beside this folder, not in it. Python finds
# this copy first when it is started there, whatever is installed.
if not os.path.isdir(os.path.join(__path__[0], "spec")):
    __path__.append(os.path.dirname(__path__[0]))

_HOMES = {
    "NormcheckError": "common.errors",
    "Report": "reports.report",
    "assert_conforms": "api",
    "check": "api",
}


def __getattr__(name: str) -> Any:
    """Loads on first use, as pytest imports this package in every project that has it installed."""
    if name not in _HOMES:
        raise AttributeError(f"module 'normcheck' has no attribute {name!r}")
    return getattr(importlib.import_module(f"normcheck.{_HOMES[name]}"), name)
