"""What is particular to building Go: packages, modules, flags and the caches."""

import os
import shutil

from support import EXAMPLES, PORTS, check_one, said, write

FEW = ["example"]
RIGHT = (EXAMPLES / "layer_norm.go").read_text()
USES_SIBLING = RIGHT.replace("(value - mean) * (value - mean)", "square(value - mean)")
SQUARE = "package norm\n\nfunc square(v float64) float64 { return v * v }\n"
CUBE = SQUARE.replace("v * v", "v * v * v")


def as_go(monkeypatch, folder, script):
    write(folder, "bin/go", f"#!/bin/sh\n{script}\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}")


def test_missing_or_changed_sibling_is_noticed(tmp_path):
    write(tmp_path, "port.go", USES_SIBLING)
    message = check_one("port.go", folder=tmp_path).error.message
    assert "\nport.go:16:" in message
    for code, verdict in ((SQUARE, "pass"), (CUBE, "fail")):
        write(tmp_path, "square.go", code)
        assert check_one("port.go", folder=tmp_path, select=FEW).verdict == verdict


def test_tags_choose_among_siblings(tmp_path):
    path = write(tmp_path, "port.go", USES_SIBLING)
    write(tmp_path, "cube.go", f"//go:build cube\n\n{CUBE}")
    write(tmp_path, "square.go", f"//go:build !cube\n\n{SQUARE}")
    assert check_one(path, select=FEW).verdict == "pass"
    assert check_one(path, select=FEW, flags="-tags=cube").verdict == "fail"


def test_changed_package_of_the_module_is_noticed_and_nothing_is_written_there(tmp_path):
    shutil.copytree(PORTS / "go" / "module", tmp_path, dirs_exist_ok=True)
    before = sorted(tmp_path.rglob("*"))
    path, sums = tmp_path / "norm" / "norm.go", tmp_path / "internal" / "sums" / "sums.go"
    for _ in range(2):  # A build is kept only once its inputs are a moment old.
        assert check_one(path, select=FEW).verdict == "pass"
    sums.write_text(sums.read_text().replace("value*value", "value"))
    assert check_one(path, select=FEW).verdict == "fail"
    assert sorted(tmp_path.rglob("*")) == before


def test_module_that_asks_for_a_later_go_is_no_obstacle(tmp_path):
    manifest = (
        "module a.example/b\n\ngo 1.99.0\n\ntoolchain go1.99.1\n\nrequire c.example/d v1.0.0\n"
    )
    write(tmp_path, "go.mod", manifest)
    entry = check_one(write(tmp_path, "port.go", RIGHT), select=FEW)
    assert entry.verdict == "pass", said(entry)


def test_loop_variable_is_shared_where_the_module_says_so(tmp_path):
    write(tmp_path, "go.mod", "module a.example/b\n\ngo 1.18\n")
    port = RIGHT.replace("y[i][j] = gamma", "defer func() { y[i][j] = gamma")
    port = port.replace("+ beta[j]", "+ beta[j] }()")
    assert check_one(write(tmp_path, "port.go", port), select=FEW).verdict == "fail"


def test_variable_that_only_main_sets_is_not_taken_for_a_fault(tmp_path):
    port = RIGHT.replace("float64(len(row))", "float64(dim)")
    port += "var dim int\nfunc main() { dim = 3 }\n"
    entry = check_one(write(tmp_path, "port.go", port))
    assert "reads dim, which only main sets" in entry.error.message


def test_port_may_take_the_names_that_a_harness_would_use(tmp_path):
    port = USES_SIBLING.replace("square(", "os(").replace("sum", "harness")
    port += "func os(v float64) float64 { return copy(v) * v }\n"
    port += "func copy(v float64) float64 { return v }\n"
    entry = check_one(write(tmp_path, "port_windows_test.go", port), select=FEW)
    assert entry.verdict == "pass", said(entry)


def test_unchanged_port_starts_no_compiler(tmp_path, monkeypatch):
    log, path = tmp_path / "log", write(tmp_path, "port.go", RIGHT)
    as_go(monkeypatch, tmp_path, f'echo "$GOPROXY" >> "{log}"; exec "{shutil.which("go")}" "$@"')
    assert check_one(path, select=FEW).verdict == "pass"
    assert set(log.read_text().split()) == {"off"}
    log.unlink()
    assert check_one(path, select=FEW).verdict == "pass"
    assert not log.exists()


def test_compiler_that_never_ends_is_stopped(tmp_path, monkeypatch):
    as_go(monkeypatch, tmp_path, "exec sleep 600")
    entry = check_one(EXAMPLES / "layer_norm.go", build_timeout=0.5)
    assert "--build-timeout" in entry.error.message


def test_home_that_cannot_be_written_to(tmp_path, monkeypatch):
    home = write(tmp_path, "a file", "") / "home"
    monkeypatch.setenv("HOME", str(home))
    for name in ("GOCACHE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    entry = check_one(EXAMPLES / "layer_norm.go", select=FEW, build_timeout=200)
    assert entry.verdict == "pass", said(entry)


def test_call_that_does_not_compile_is_not_blamed_on_the_port(tmp_path):
    port = RIGHT.replace("func LayerNorm(", "func LayerNorm[E error](")
    message = check_one(write(tmp_path, "port.go", port)).error.message
    assert message.startswith("the inferred call, LayerNorm(x, gamma, beta, epsilon), does not")
