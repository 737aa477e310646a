"""The program as a whole: exit statuses, wrong options, signals, limits and the cache."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import time

import psutil
import pytest
from support import (
    EXAMPLES,
    NORMCHECK,
    ROOT,
    cli,
    cli_process,
    eventually,
    has_file,
    survivors,
    without_diagnosis,
    write,
)

import normcheck

RIGHT, FAULTY = "examples/layer_norm.py", "examples/faulty/layer_norm.py"
C_PORT = EXAMPLES / "rms_norm.c"


@pytest.mark.parametrize(
    ("paths", "status", "verdicts"),
    [
        ([RIGHT], 0, ["pass"]),
        ([FAULTY, RIGHT], 1, ["fail", "pass"]),
        ([FAULTY, "absent.py", "LICENSE", RIGHT], 2, ["fail", "error", "error", "pass"]),
    ],
)
def test_exit_status_and_json(paths, status, verdicts):
    result = cli_process("check", *paths, "--json", "--tier", "core")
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
        ([""], "a path is empty"),
        (["--cases", ""], "leave the option out"),
        (["--env", "API_KEY=1"], "takes only a name"),
    ],
)
def test_a_wrong_option_is_exit_2_with_its_cure(words, message):
    result = cli("check", RIGHT, *words)
    assert result.returncode == 2
    assert message in " ".join((result.stdout + result.stderr).split())


@pytest.mark.parametrize("option", [{"select": 5}, {"op": 5}, {"flags": [1]}, {"python": "a\0"}])
def test_an_option_of_the_wrong_type_raises_our_own_error(option):
    with pytest.raises(normcheck.NormcheckError, match="Give some text"):
        normcheck.check(C_PORT, **option)


def test_a_text_does_not_turn_a_switch_on():
    with pytest.raises(normcheck.NormcheckError, match="Give True or False"):
        normcheck.check(C_PORT, no_sandbox="false")


@pytest.mark.needs("cc")
@pytest.mark.parametrize(
    ("redirection", "words", "status"),
    [
        ("<&- >&- 2>&-", ["--json"], 0),
        (">/dev/full", ["--json"], 2),
        ("2>/dev/full", ["--tier", "none"], 2),
    ],
)
def test_closed_or_full_streams_keep_the_exit_status_true(redirection, words, status):
    shell = ["sh", "-c", f'"$@" {redirection}', "sh"]
    check = [*NORMCHECK, "check", C_PORT, "--select", "example", *words]
    result = subprocess.run([*shell, *check], capture_output=True)
    assert result.returncode == status
    assert b"Traceback" not in result.stderr


@pytest.mark.needs("cc")
def test_a_report_keeps_its_permissions_and_may_have_the_longest_name(tmp_path):
    report = write(tmp_path, "r" * 255, "")
    report.chmod(0o600)
    assert cli("check", C_PORT, "--select", "example", "--junit", report).returncode == 0
    assert report.read_text().startswith("<?xml")
    assert report.stat().st_mode & 0o777 == 0o600


def test_init_takes_its_language_from_the_files_name(tmp_path):
    result = cli("init", "rms_norm", "--out", "my port.rs", cwd=tmp_path)
    assert "fn rms_norm" in (tmp_path / "my port.rs").read_text()
    assert "normcheck check 'my port.rs'" in result.stdout


@without_diagnosis()
def test_a_child_that_sheds_its_session_and_variables_is_still_killed(tmp_path):
    source = (
        "import subprocess\n"
        "def rms_norm(x, w):\n"
        f"    alone = dict(env={{'STRAY': {str(tmp_path)!r}}}, start_new_session=True)\n"
        "    subprocess.Popen(['sleep', '100'], **alone)\n"
        "    raise ValueError('it was started')"
    )
    result = cli("check", write(tmp_path, "port.py", source), "--select", "example")
    assert "it was started" in result.stdout
    assert not survivors("STRAY", str(tmp_path))


@pytest.mark.needs("cc")
def test_a_report_never_replaces_the_file_that_takes_our_output(tmp_path):
    log = write(tmp_path, "log", "earlier steps")
    with log.open("a") as output:
        words = [*NORMCHECK, "check", C_PORT, "--junit", "/dev/stdout"]
        result = subprocess.run(words, stdout=output, stderr=subprocess.PIPE, text=True)
    assert "would overwrite the file that standard output goes to" in result.stderr
    assert (result.returncode, log.read_text()) == (2, "earlier steps")


def test_a_withheld_variable_can_be_passed_on(tmp_path):
    source = "import os\ndef rms_norm(x, w): raise ValueError(os.environ.get('my_api_key'))"
    words = ["check", write(tmp_path, "port.py", source), "--select", "example"]
    assert "ValueError: None" in cli(*words, my_api_key="hunter2").stdout
    assert "ValueError: ***" in cli(*words, "--env", "my_api_key", my_api_key="hunter2").stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
@pytest.mark.parametrize(
    ("ports", "others"), [(1, 0), (3, 0), (3, 3)], ids=["alone", "in threads", "in forks"]
)
def test_a_signal_leaves_no_process_and_no_report(tmp_path, number, ports, others):
    scratch = tmp_path / "tmp"
    source = "def rms_norm(x, w):\n    open('started', 'w')\n    while True: pass"
    scratch.mkdir()
    process = subprocess.Popen(
        [
            *NORMCHECK,
            "check",
            *[write(tmp_path, "port.py", source)] * ports,
            *["absent.c"] * others,
            "--timeout",
            "200",
            "--junit",
            tmp_path / "report.xml",
        ],
        env={**os.environ, "SIGNAL_RUN": str(tmp_path), "TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        preexec_fn=lambda: [
            signal.signal(one, signal.SIG_DFL) for one in (signal.SIGINT, signal.SIGHUP)
        ],
    )
    assert eventually(lambda: has_file(scratch, "started"))
    process.send_signal(number)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == (-number if number == signal.SIGKILL else 128 + number)
    assert not survivors("SIGNAL_RUN", str(tmp_path))
    assert not (tmp_path / "report.xml").exists()
    assert number == signal.SIGKILL or not list(scratch.iterdir())


@pytest.mark.parametrize(
    "body",
    [
        "while True: print('x' * 10**6); __import__('time').sleep(0.005)",
        "return [[0.0] * 400_000] * len(x)",
        "raise ValueError('x' * 10**7)",
    ],
)
def test_our_memory_stays_small_whatever_the_port_does(tmp_path, body):
    path = write(tmp_path, "port.py", f"def rms_norm(x: list[list[float]], w):\n    {body}")
    words = [
        "check",
        path,
        "--timeout",
        "2",
        "--build-timeout",
        "4",
        "--select",
        "example,rows/n1?",
    ]
    with psutil.Popen([*NORMCHECK, *words], stdout=subprocess.DEVNULL) as process:
        peak = 0
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    assert process.returncode == 1
    assert 0 < peak < 300 * 2**20


@pytest.mark.needs("cc")
def test_four_runs_share_a_cache_and_a_damaged_entry_is_rebuilt(tmp_path):
    variables = {**os.environ, "NORMCHECK_CACHE_DIR": str(tmp_path)}
    words = [*NORMCHECK, "check", C_PORT, "--select", "example"]
    runs = [subprocess.Popen(words, env=variables, stdout=subprocess.DEVNULL) for _ in range(4)]
    assert [run.wait() for run in runs] == [0] * 4
    for pattern in ("builds/*/*", "builds/*.json"):
        damaged = [
            path.write_bytes(b"\0" * path.stat().st_size)
            for path in tmp_path.glob(pattern)
            if path.is_file()
        ]
        assert damaged
        assert subprocess.run(words, env=variables, stdout=subprocess.DEVNULL).returncode == 0


@pytest.mark.needs("cc")
def test_jobs_that_need_the_same_build_make_it_once(tmp_path):
    words = ["check", *[C_PORT] * 3, "--select", "example", "--jobs", 3]
    assert cli(*words, NORMCHECK_CACHE_DIR=tmp_path).returncode == 0
    assert len(list(tmp_path.glob("builds/*/port"))) == 1


@pytest.mark.needs("cc")
@pytest.mark.parametrize("count", [1, 3])
def test_the_cache_is_bounded_and_not_needed(tmp_path, count):
    words = ["check", *[C_PORT] * count, "--select", "example"]
    assert cli(*words, NORMCHECK_CACHE_DIR=tmp_path, NORMCHECK_CACHE_MB=0).returncode == 0
    assert sum(path.stat().st_size for path in tmp_path.rglob("*") if path.is_file()) == 0
    no_home = write(tmp_path, "a-file", "") / "home"
    assert cli(*words, NORMCHECK_CACHE_DIR="", XDG_CACHE_HOME="", HOME=no_home).returncode == 0


@pytest.mark.needs("cc")
def test_the_cache_spares_the_users_own_folders(tmp_path):
    own = write(tmp_path, "builds/release/notes.txt", "mine")
    assert cli("check", C_PORT, "--select", "example", NORMCHECK_CACHE_DIR=tmp_path).returncode == 0
    assert own.read_text() == "mine"


@pytest.mark.needs("cc", "c++", "go", "javac", "node", "nvcc", "rustc")
def test_doctor_finds_every_language_working():
    result = cli("doctor")
    assert result.returncode == 0
    states = [line.split()[0] for line in result.stdout.splitlines()[1:] if line[0] != " "]
    assert states.count("ok") >= (10 if "EVERY_TOOLCHAIN" in os.environ else 1)
    assert len(states) == 10


def test_a_checkout_runs_without_the_editable_install():
    """-S leaves out the hook that an editable install adds, as an ordinary install has none."""
    packages = {"PYTHONPATH": sysconfig.get_path("purelib")}
    words = [sys.executable, "-S", "-m", "normcheck", "check", RIGHT, "--select", "example"]
    assert subprocess.run(words, cwd=ROOT, env={**os.environ, **packages}).returncode == 0
