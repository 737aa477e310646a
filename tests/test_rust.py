"""What is particular to building Rust: the cache's inputs, flags, and finding the compiler."""

import shutil
import subprocess

import pytest
from support import EXAMPLES, check_one, said, write

FEW = ["example"]
RIGHT = (EXAMPLES / "rms_norm.rs").read_text()
SQUARE = "pub fn square(v: &f64) -> f64 { v * v }"
CUBE = SQUARE.replace("v * v", "v * v * v")


def port_using(square, top=""):
    return top + RIGHT.replace("|v| v * v", square)


@pytest.fixture(scope="module")
def rustc():
    found = subprocess.check_output(["rustc", "--print", "sysroot"], text=True)
    return shutil.which(f"{found.strip()}/bin/rustc")


def as_rustc(monkeypatch, folder, script):
    program = write(folder, "compiler", f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    monkeypatch.setenv("RUSTC", str(program))


@pytest.mark.parametrize(
    ("top", "name"),
    [("mod maths;\n", "maths.rs"), ('mod maths { include!("square.in"); }\n', "square.in")],
)
def test_changed_sibling_is_built_afresh(top, name, tmp_path):
    path = write(tmp_path, "port.rs", port_using("maths::square", top))
    for code, verdict in ((SQUARE, "pass"), (CUBE, "fail")):
        write(tmp_path, name, code)
        assert check_one(path, select=FEW).verdict == verdict


def test_outside_crate_is_asked_for_and_its_change_noticed(rustc, tmp_path):
    top = "use maths::*;\nuse absent::Unneeded;\n"
    path = write(tmp_path, "port.rs", port_using("square", top))
    assert "--extern" in check_one(path).error.message
    for code, verdict in ((SQUARE, "pass"), (CUBE, "fail")):
        write(tmp_path, "maths.rs", code)
        subprocess.run([rustc, "--crate-type=rlib", "maths.rs"], cwd=tmp_path, check=True)
        entry = check_one(path, select=FEW, folder=tmp_path, flags="--extern maths=libmaths.rlib")
        assert entry.verdict == verdict, said(entry)


def test_flags_and_variables_that_the_source_reads_are_part_of_the_build(tmp_path, monkeypatch):
    square = '|v| if cfg!(cube) || option_env!("CUBE").is_some() { v * v * v } else { v * v }'
    path = write(tmp_path, "port.rs", port_using(square))
    assert check_one(path, select=FEW).verdict == "pass"
    assert check_one(path, select=FEW, flags="--cfg cube -O --edition=2018").verdict == "fail"
    monkeypatch.setenv("CUBE", "1")
    assert check_one(path, select=FEW).verdict == "fail"


def test_unchanged_port_starts_no_compiler_but_a_new_compiler_does(rustc, tmp_path, monkeypatch):
    log, path = tmp_path / "log", write(tmp_path, "port.rs", RIGHT)
    as_rustc(monkeypatch, tmp_path, f'echo >> "{log}"; exec "{rustc}" "$@"')
    for _ in range(2):  # A build is kept only once its inputs are a moment old.
        assert check_one(path, select=FEW).verdict == "pass"
    log.unlink()
    assert check_one(path, select=FEW).verdict == "pass"
    assert not log.exists()
    as_rustc(monkeypatch, tmp_path, "echo out of order; exit 1")
    assert "out of order" in check_one(path, select=FEW).error.message


def test_compiler_that_never_ends_is_stopped(tmp_path, monkeypatch):
    as_rustc(monkeypatch, tmp_path, "exec sleep 600")
    entry = check_one(EXAMPLES / "rms_norm.rs", build_timeout=0.5)
    assert "--build-timeout" in entry.error.message


def test_another_home_still_has_the_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert check_one(EXAMPLES / "rms_norm.rs", select=FEW).verdict == "pass"
    assert not list(tmp_path.iterdir())


def test_type_error_counts_only_where_the_function_needs_the_code(tmp_path):
    wrong = 'fn square(v: &f64) -> f64 { "no" }\n'
    assert check_one(write(tmp_path, "a.rs", wrong + RIGHT), select=FEW).verdict == "pass"
    write(tmp_path, "b.rs", port_using("square", wrong))
    assert "--> b.rs:1:" in check_one("b.rs", folder=tmp_path).error.message


def test_syntax_error_counts_anywhere(tmp_path):
    write(tmp_path, "port.rs", "fn main() { let = 1; }\n" + RIGHT)
    assert "--> port.rs:1:" in check_one("port.rs", folder=tmp_path).error.message


def test_call_that_does_not_compile_is_not_blamed_on_the_port(tmp_path):
    port = RIGHT.replace("fn rms_norm(", "fn rms_norm<B: Iterator>(")
    message = check_one(write(tmp_path, "port.rs", port)).error.message
    assert message.startswith("the inferred call, rms_norm(x, weight, epsilon), does not compile")
