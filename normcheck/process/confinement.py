"""Keeps users' code from writing outside its own folders, connecting to servers and signalling.

A back end is trusted only after a probe has seen it refuse a write.
"""

import functools
import subprocess
import sys
import tempfile
from pathlib import Path

from normcheck.process.sandbox import Backend


@functools.cache
def backend() -> Backend | None:
    """None if this system offers no confinement that works."""
    found: Backend
    if sys.platform == "linux":
        from normcheck.process.linux_sandbox import Linux

        found = Linux()
    else:
        from normcheck.process.macos_sandbox import MacOS

        found = MacOS()
    with tempfile.TemporaryDirectory(prefix="normcheck-") as folder:
        try:
            return None if found.can_write(Path(folder)) else found
        except (OSError, subprocess.SubprocessError):
            return None
