"""Ports that begin by importing PyTorch are forks of one process. A stand-in plays PyTorch."""

import json
import sys
from pathlib import Path

import pytest
from support import cli, survivors, write

from normcheck.process import confinement

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not confinement.backend(), reason="needs Landlock"
)

LIBRARY = """import importlib.util, math, os, tempfile
LOADED_IN, CACHE, MODE = os.getpid(), tempfile.gettempdir(), os.environ.get("MODE")
HAS_PLUGIN, ROOT, seed = bool(importlib.util.find_spec("plugin")), math.sqrt, list
"""
PORT = """{}
import os, signal, socket, subprocess, time
FORKED = torch.LOADED_IN != os.getpid()
def rms_norm(x: list[float], weight: list[float], eps: float) -> list[float]:
    {}
    root = torch.ROOT(sum(v * v for v in x) / len(x) + eps)
    return [w * v / root for v, w in zip(x, weight)]
"""
FORKS = {
    **dict.fromkeys(
        ("first", "second"),
        "assert vars(torch).setdefault('user', __name__) == __name__;"
        " open(torch.CACHE + '/kernel', 'w')",
    ),
    "writes_beside": "open(os.path.dirname(torch.CACHE) + '/file', 'w')",
    "binds_beside": "socket.socket(socket.AF_UNIX).bind(os.path.dirname(torch.CACHE) + '/s')",
    "signals_server": "os.kill(torch.LOADED_IN, signal.SIGTERM)",
    "crashes": "os.abort()",
    # By the mark that /proc shows, the daemon is ended with the port, and not only with the run.
    "leaves_a_daemon": "assert os.environ['NORMCHECK_PROCESS'] in "
    "open('/proc/self/environ').read();"
    " os.fork() or (os.setsid(), os.fork() and os._exit(0), time.sleep(600))",
}
FRESH_STARTS = {
    "variable": ("import os\nos.environ['MODE'] = 'mine'\nimport torch", "torch.MODE == 'mine'"),
    "patch": ("import patches\nimport torch", "torch.MODE == 'mine'"),
    "package/port": ("import torch", "torch.MODE == 'mine'"),
    "hidden/port": ("import torch", "torch.MODE == 'local'"),
    "extended/port": ("import torch", "torch.HAS_PLUGIN"),
}


def entries_of(folder, *words, library=LIBRARY):
    packages = write(folder, "site-packages/torch.py", library).parent
    words = ["check", ".", "--select", "example/three-four", "--max-width", 2, *words]
    result = cli(*words, "--json", cwd=folder, PYTHONPATH=packages, FORKS_TEST=folder)
    assert not survivors("FORKS_TEST", str(folder))
    entries = json.loads(result.stdout)["candidates"]
    return {str(Path(entry["file"]).with_suffix("")): entry for entry in entries}


def write_fork(folder, name, statement):
    write(folder, f"{name}.py", PORT.format("import torch", f"assert FORKED; {statement}"))


@pytest.fixture(scope="module")
def entries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forks")
    for name, statement in FORKS.items():
        write_fork(folder, name, statement)
    for name, (opening, test) in FRESH_STARTS.items():
        write(folder, f"{name}.py", PORT.format(opening, f"assert {test}"))
    for name in ("patches.py", "package/__init__.py"):
        write(folder, name, "import os\nos.environ['MODE'] = 'mine'\n")
    write(folder, "hidden/torch.py", f"{LIBRARY}MODE = 'local'\n")
    write(folder, "extended/plugin.py", "")
    return entries_of(folder)


@pytest.mark.parametrize("name", ["first", "second", "leaves_a_daemon", *FRESH_STARTS])
def test_each_port_meets_the_library_as_it_would_alone(entries, name):
    assert (entries[name]["verdict"], entries[name]["caveats"]) == ("pass", []), entries[name]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("writes_beside", "not allowed to write"),
        ("binds_beside", "PermissionError"),  # The guard does not watch this, so Landlock refuses.
        ("signals_server", "not allowed to signal"),
        ("crashes", "SIGABRT"),
    ],
)
def test_a_fork_is_confined_and_watched(entries, name, said):
    assert said in json.dumps(entries[name])


def test_a_fork_is_held_to_the_limit_on_memory(tmp_path):
    write_fork(tmp_path, "greedy", "kept = b'x' * 2**27; time.sleep(60)")
    write_fork(tmp_path, "modest", "pass")
    entries = entries_of(tmp_path, "--max-memory", 100)
    assert "memory limit" in json.dumps(entries["greedy"])
    assert entries["modest"]["verdict"] == "pass"


@pytest.mark.parametrize(
    "more",
    [
        "import _thread, time\n_thread.start_new_thread(time.sleep, (60,))",
        "try: open(__file__ + '.log', 'w')\nexcept OSError: pass",
    ],
    ids=["starts a thread", "is refused a write"],
)
def test_a_library_that_a_fork_would_misrepresent_is_loaded_for_each_port(tmp_path, more):
    for name in "ab":
        write(tmp_path, f"{name}.py", PORT.format("import torch", "assert not FORKED"))
    entries = entries_of(tmp_path, library=LIBRARY + more)
    assert [entry["verdict"] for entry in entries.values()] == ["pass", "pass"]


def test_the_current_folder_does_not_hide_the_imports_of_an_installed_package(tmp_path):
    write(tmp_path, "site-packages/transformers/__init__.py", "")
    for name in ("first", "second"):
        source = PORT.format("import torch", "assert FORKED and not torch.HAS_PLUGIN")
        write(tmp_path, f"site-packages/transformers/{name}.py", source)
    write(tmp_path, "site-packages/transformers/plugin/__init__.py", "")
    packages = write(tmp_path, "site-packages/torch.py", LIBRARY).parent
    words = ["check", ".", "--select", "example/three-four", "--max-width", 2]
    result = cli(*words, cwd=packages / "transformers", PYTHONPATH=packages)
    assert result.returncode == 0, result.stdout
