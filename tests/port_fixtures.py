"""The files in `ports/` that are expected to pass, for the tests of what holds for all of them."""

import functools
import shutil
from pathlib import Path
from typing import NamedTuple

import yaml
from support import PORTS
from test_ports import expectations, options_of


class Fixture(NamedTuple):
    name: str
    """Its path within `ports/`."""
    options: list[dict]
    """One set for each of the ways in which it passes."""

    @property
    def language(self):
        return Path(self.name).parts[0]

    @property
    def path(self):
        return PORTS / self.name


def passing_fixtures():
    found = {}
    for path, expected in (parameters.values for parameters in expectations()):
        if expected["verdict"] == "pass":
            name = path.relative_to(PORTS).as_posix()
            found.setdefault(name, []).append(options_of(expected["options"]))
    return [Fixture(name, options) for name, options in found.items()]


@functools.cache
def language_data(language, topic):
    return yaml.safe_load((PORTS / language / f"{topic}.yaml").read_text())


def copied(fixture, folder):
    """Its path in a copy of all the fixtures of its language."""
    ignored = shutil.ignore_patterns("*.yaml", "__pycache__")
    shutil.copytree(PORTS / fixture.language, folder / fixture.language, ignore=ignored)
    return folder / fixture.name
