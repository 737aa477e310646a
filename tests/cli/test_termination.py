"""A program that uses normcheck as a library leaves nothing behind when it is terminated."""

import os
import signal
import subprocess
import sys

import pytest
from gate_support import RIGHT, project
from support import eventually, has_file, survivors, write

import normcheck

HANGS = """import subprocess, time

def rms_norm(x, weight):
    subprocess.Popen(["sleep", "100"], start_new_session=True)
    open("started", "w").close()
    time.sleep(100)
"""


@pytest.mark.parametrize(
    "words",
    [
        ["-c", "import normcheck; normcheck.check('p.py', timeout=200)"],
        ["-c", "import normcheck; normcheck.check(['p.py'] * 3, timeout=200)"],
        ["-c", "import normcheck; normcheck.check(['p.py', 'absent.c'] * 2, timeout=200)"],
        ["-m", "pytest", "-p", "no:hypothesispytest"],
    ],
    ids=["one", "in threads", "in forks", "pytest"],
)
def test_sigterm_leaves_no_child_and_no_scratch_folder(tmp_path, words):
    project(tmp_path, {"p.py": HANGS, "normcheck.toml": '[[port]]\npath = "p.py"\ntimeout = 200'})
    (scratch := tmp_path / "tmp").mkdir()
    variables = {**os.environ, "TERMINATED_RUN": str(tmp_path), "TMPDIR": str(scratch)}
    with subprocess.Popen([sys.executable, *words], cwd=tmp_path, env=variables) as caller:
        assert eventually(lambda: has_file(scratch, "started"))
        caller.terminate()
    assert caller.returncode == -signal.SIGTERM
    assert not list(scratch.iterdir())
    assert not survivors("TERMINATED_RUN", str(tmp_path))


@pytest.mark.parametrize("handler", [signal.SIG_DFL, signal.SIG_IGN, print])
def test_the_callers_handler_is_left_as_it_was(tmp_path, handler):
    before = signal.signal(signal.SIGTERM, handler)
    try:
        assert normcheck.check(write(tmp_path, "p.py", RIGHT), select="example")
        assert signal.getsignal(signal.SIGTERM) is handler
    finally:
        signal.signal(signal.SIGTERM, before)
