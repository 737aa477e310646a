"""The recipes of docs/extending.md work, when followed in a copy of the package."""

import re
import shutil

import pytest
from gate_support import run, samples
from support import ROOT

PAGE = "extending.md"
FOLDERS = ("spec", "generators", "runners")
# `normcheck generate` would spend seconds on the ops that the recipes do not use.
UNUSED = shutil.ignore_patterns("add_*.yaml", "*_backward.yaml", "layer_norm.yaml")


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(ROOT / "normcheck", folder / "site/normcheck")
    for name in FOLDERS:
        shutil.copytree(ROOT / name, package / name, ignore=UNUSED)
    (package / "cases").mkdir()
    (package / "cases/__init__.py").touch()
    shutil.copytree(ROOT / "cases/rms_norm", package / "cases/rms_norm")
    for sample in samples(PAGE, "python") + samples(PAGE, "yaml"):
        name, _, text = sample.removeprefix("# ").partition("\n")
        with ((package if name.startswith(FOLDERS) else folder) / name).open("a") as file:
            file.write(text)
    return folder


@pytest.mark.parametrize("session", samples(PAGE, "console"), ids=["op", "array-library"])
def test_a_recipe_gives_the_output_that_is_shown(extended, session):
    for exchange in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
        command, *shown = exchange.splitlines()
        result = run(command, extended, PYTHONPATH=extended / "site")
        assert result.returncode == int("FAIL" in exchange), result.stdout + result.stderr
        assert [line for line in shown if line not in result.stdout] == [], result.stdout


def test_an_op_that_only_extends_another_does_not_claim_its_ports(extended):
    command = f"normcheck check {ROOT}/examples/rms_norm.py --function rms_norm --select example"
    result = run(command, extended, PYTHONPATH=extended / "site")
    assert (result.returncode, "l2_norm" in result.stdout) == (0, False), result.stdout
