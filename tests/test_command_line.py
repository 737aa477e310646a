"""The program as a whole: exit statuses, wrong options, signals, limits and the cache."""

import json
import os
import signal
import subprocess
import time

import psutil
import pytest
from support import EXAMPLES, NORMCHECK, cli, survivors, write

RIGHT, FAULTY = "examples/layer_norm.py", "examples/faulty/layer_norm.py"
C_PORT = EXAMPLES / "rms_norm.c"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("paths", "status", "verdicts"),
    [
        ([RIGHT], 0, ["pass"]),
        ([FAULTY, RIGHT], 1, ["fail", "pass"]),
        ([FAULTY, "absent.py", "LICENSE", RIGHT], 2, ["fail", "error", "error", "pass"]),
    ],
)
def test_exit_status_and_json(paths, status, verdicts):
    result = cli("check", *paths, "--json")
    entries = json.loads(result.stdout)["candidates"]
    assert result.returncode == status
    assert [(one["file"], one["verdict"]) for one in entries] == list(
        zip(paths, verdicts, strict=True)
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--epsilon", "0"], "Give a positive number"),
        (["--tolerance", "nan"], "Give a positive number"),
        (["--op", "layernorm"], "Did you mean layer_norm?"),
        (["--variant", "nobeta"], "Did you mean no-beta?"),
        (["--dtype", "double"], "one of float64"),
        (["--fuzz", "1000000000"], "from 0 to"),
        (["--call", "layer_norm(x,"], "cannot be read"),
        (["--flags", "'-O2"], "Correct the quoting"),
        (["--select", "nothing"], "no layer_norm case is left"),
        (["--skip", "*"], "no layer_norm case is left"),
        (["--function", "other"], "The file has layer_norm"),
        (["--max-source", "0.0001"], "Raise --max-source"),
    ],
)
def test_a_wrong_option_is_exit_2_with_its_cure(words, message):
    result = cli("check", RIGHT, *words)
    assert result.returncode == 2
    assert message in " ".join((result.stdout + result.stderr).split())


def test_a_withheld_variable_can_be_passed_on(tmp_path):
    source = "import os\ndef rms_norm(x, w): raise ValueError(os.environ.get('my_api_key'))"
    words = ["check", write(tmp_path, "port.py", source), "--select", "example"]
    assert "hunter2" not in cli(*words, my_api_key="hunter2").stdout
    assert "hunter2" in cli(*words, "--env", "my_api_key", my_api_key="hunter2").stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("ports", [1, 3])
def test_a_signal_leaves_no_process_and_no_report(tmp_path, number, ports):
    started, scratch = tmp_path / "started", tmp_path / "tmp"
    source = f"def rms_norm(x, w):\n    open({str(started)!r}, 'w')\n    while True: pass"
    scratch.mkdir()
    process = subprocess.Popen(
        [
            *NORMCHECK,
            "check",
            *[write(tmp_path, "port.py", source)] * ports,
            "--timeout",
            "200",
            "--junit",
            tmp_path / "report.xml",
        ],
        env={**os.environ, "SIGNAL_RUN": str(tmp_path), "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    wait_until(started.exists)
    process.send_signal(number)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
    wait_until(lambda: not survivors("SIGNAL_RUN", str(tmp_path)))
    assert not (tmp_path / "report.xml").exists()
    assert number == signal.SIGKILL or not list(scratch.iterdir())


@pytest.mark.parametrize(
    "body",
    [
        "while True: print('x' * 10**6)",
        "return [[0.0] * 400_000] * len(x)",
        "raise ValueError('x' * 10**7)",
    ],
)
def test_our_memory_stays_small_whatever_the_port_does(tmp_path, body):
    path = write(tmp_path, "port.py", f"def rms_norm(x: list[list[float]], w):\n    {body}")
    words = ["check", path, "--timeout", "2", "--select", "example,rows/n1?"]
    with psutil.Popen([*NORMCHECK, *words], stdout=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    assert process.returncode == 1
    assert 0 < peak < 300 * 2**20


def test_eight_runs_share_a_cache_and_a_damaged_entry_is_rebuilt(tmp_path):
    variables = {**os.environ, "NORMCHECK_CACHE_DIR": str(tmp_path)}
    words = [*NORMCHECK, "check", C_PORT, "--select", "example"]
    runs = [subprocess.Popen(words, env=variables, stdout=subprocess.DEVNULL) for _ in range(8)]
    assert [run.wait() for run in runs] == [0] * 8
    for pattern in ("builds/*/*", "builds/*.json"):
        damaged = [
            path.write_bytes(b"\0" * path.stat().st_size)
            for path in tmp_path.glob(pattern)
            if path.is_file()
        ]
        assert damaged
        assert subprocess.run(words, env=variables, stdout=subprocess.DEVNULL).returncode == 0


def test_the_cache_is_bounded_and_not_needed(tmp_path):
    words = ["check", C_PORT, "--select", "example"]
    assert cli(*words, NORMCHECK_CACHE_DIR=tmp_path, NORMCHECK_CACHE_MB=0).returncode == 0
    assert sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()) == 0
    no_home = write(tmp_path, "a-file", "") / "home"
    assert cli(*words, NORMCHECK_CACHE_DIR="", XDG_CACHE_HOME="", HOME=no_home).returncode == 0


def test_doctor_finds_every_language_working():
    result = cli("doctor")
    assert result.returncode == 0
    states = [line.split()[0] for line in result.stdout.splitlines()[1:] if line[0] != " "]
    assert states.count("ok") >= (8 if "EVERY_TOOLCHAIN" in os.environ else 1)
    assert len(states) == 8
