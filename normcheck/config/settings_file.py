"""Which file in a folder holds our settings.

pytest asks this of every project, so no parser is loaded until there is work for one.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from normcheck.common.errors import UsageError

OWN_FILE, SHARED_FILE = "normcheck.toml", "pyproject.toml"


def settings_file_in(folder: Path) -> Path | None:
    if os.path.lexists(folder / OWN_FILE):
        return folder / OWN_FILE
    return folder / SHARED_FILE if _has_our_table(folder / SHARED_FILE) else None


def _has_our_table(file: Path) -> bool:
    """A file that cannot be read is another tool's concern, unless it shows our table's name."""
    content = b""
    try:
        content = file.read_bytes() if file.is_file() else b""
        if b"normcheck" not in content:
            return False
        from normcheck.common.documents import read_toml

        return our_table(read_toml(file).data) is not None
    except (OSError, UsageError):
        return b"tool.normcheck" in content


def our_table(project: Mapping[str, Any]) -> Any:
    tools = project.get("tool")
    return tools.get("normcheck") if isinstance(tools, dict) else None
