"""Makes the ports in a project's settings test items.

pytest loads this in every project that has normcheck installed, so it imports next to nothing.
"""

from pathlib import Path

import pytest

from normcheck.config.settings_file import OWN_FILE, SHARED_FILE, settings_file_in


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "normcheck: a port that normcheck's settings list")
    # The settings lie at the root, where `testpaths` would keep pytest from looking.
    if config.args_source is pytest.Config.ArgsSource.TESTPATHS:
        searched = {config.rootpath / path for path in config.args}
        file = settings_file_in(config.rootpath)
        if file and searched.isdisjoint((file, file.parent)):
            config.args = [*config.args, file.name]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.name not in (OWN_FILE, SHARED_FILE):
        return None
    if settings_file_in(file_path.parent) != file_path:
        return None
    from normcheck.pytest_plugin.items import SettingsFile

    return SettingsFile.from_parent(parent, path=file_path)
