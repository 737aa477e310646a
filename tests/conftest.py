import os
import re
import shutil

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# The program that a test needs, by a word in its id.
TOOLS = {
    "c": "cc",
    "cpp": "c++",
    "clang": "clang++",
    "go": "go",
    "java": "javac",
    "javascript": "node",
    "perl": "perl",
    "rust": "rustc",
    "typescript": "node",
}


def pytest_collection_modifyitems(items):
    """CI sets EVERY_TOOLCHAIN, so that there a missing one fails."""
    if "EVERY_TOOLCHAIN" in os.environ:
        return
    missing = {word for word, tool in TOOLS.items() if not shutil.which(tool)}
    for item in items:
        for word in missing.intersection(re.findall("[a-z]+", item.nodeid)):
            item.add_marker(pytest.mark.skip(f"needs {TOOLS[word]}"))


@pytest.fixture(scope="session", autouse=True)
def private_environment(tmp_path_factory):
    """One build cache for the whole run, xdist's workers included, and no CI's variables.

    NORMCHECK_TEST_CACHE names a folder to keep that cache in from run to run.
    """
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        kept = os.environ.get("NORMCHECK_TEST_CACHE")
        patch.setenv("NORMCHECK_CACHE_DIR", kept or str(shared / "cache"))
        for name in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "JENKINS_URL", "COLUMNS", "NO_COLOR"):
            patch.delenv(name, raising=False)
        yield
