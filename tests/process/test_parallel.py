"""Work is shared among forks where that is safe, and among threads elsewhere."""

import os
import signal
import subprocess
import sys

import pytest
from support import eventually, survivors

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux uses forks")

# The tests' own process has threads, so each test needs another.
PROGRAM = """import os, signal, threading, time
from pathlib import Path
from normcheck.common.errors import NormcheckError, UsageError
from normcheck.process.parallel import parallel_map

PARENT = os.getpid()

def work(number):
    {work}

def close():
    Path(f"closed-{{os.getpid()}}").touch()

{before}
try:
    with parallel_map(work, range(6), "item {{}}".format, 3, close_fork=close) as results:
        for result in results:
            print(result, flush=True)
except NormcheckError as error:
    print(type(error).__name__, error)
"""


def started(folder, work, before=""):
    return subprocess.Popen(
        [sys.executable, "-c", PROGRAM.format(work=work, before=before)],
        cwd=folder,
        env={**os.environ, "PARALLEL_RUN": str(folder)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def printed(folder, work, before=""):
    lines = started(folder, work, before).communicate(timeout=60)[0].splitlines()
    assert not survivors("PARALLEL_RUN", str(folder))
    return lines


@pytest.mark.parametrize(
    ("before", "forks"),
    [
        ("", 3),
        ("signal.signal(signal.SIGCHLD, signal.SIG_IGN)", 3),
        ("signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])", 3),
        ("threading.Thread(target=time.sleep, args=[60], daemon=True).start()", 0),
    ],
    ids=["alone", "children ignored", "termination blocked", "beside a thread"],
)
def test_results_come_in_order(tmp_path, before, forks):
    work = "time.sleep(0.1 * (number == 0)); return number, os.getpid() != PARENT"
    assert printed(tmp_path, work, before) == [str((at, bool(forks))) for at in range(6)]
    assert len(list(tmp_path.glob("closed-*"))) == forks


def test_an_error_is_raised_in_its_turn_and_stops_the_rest(tmp_path):
    work = "if number == 1: raise UsageError('wrong')\n    time.sleep(600 if number else 0.1)"
    assert printed(tmp_path, work) == ["None", "UsageError wrong"]
    assert len(list(tmp_path.glob("closed-*"))) == 3


def test_a_fork_stops_even_if_the_signal_strikes_in_a_finaliser(tmp_path):
    before = "class Slow:\n    def __del__(self): time.sleep(600)"
    work = "if number: Slow(); time.sleep(600)\n    time.sleep(0.3); raise UsageError('wrong')"
    assert printed(tmp_path, work, before)[-1] == "UsageError wrong"


def test_the_signals_of_forks_do_not_wake_the_parent(tmp_path):
    before = "import atexit, socket\nours, theirs = socket.socketpair(); ours.setblocking(False)\n"
    before += "signal.set_wakeup_fd(ours.fileno())\n"
    before += "atexit.register(lambda: print(ours.send(b'end') and theirs.recv(99)))"
    assert printed(tmp_path, "pass", before)[-1] == "b'end'"


def test_a_fork_that_dies_is_reported_with_its_item(tmp_path):
    lines = printed(tmp_path, "number == 4 and os.kill(os.getpid(), signal.SIGKILL)")
    assert lines[-1].startswith("NormcheckError our process that worked on item 4 died")


def test_busy_forks_die_with_their_parent(tmp_path):
    with started(tmp_path, "Path(f'busy-{number}').touch(); time.sleep(600)") as parent:
        assert eventually(lambda: len(list(tmp_path.glob("busy-*"))) == 3)
        parent.send_signal(signal.SIGKILL)
    assert not survivors("PARALLEL_RUN", str(tmp_path))
