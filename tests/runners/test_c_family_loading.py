"""Which program a verdict on C or C++ is about, and that the verdict says so."""

import json
import platform
import subprocess

import pytest
from c_support import FEW, HELPED, RIGHT, WRONG, helped
from support import check_one, cli, said, without_diagnosis, write

import normcheck

pytestmark = pytest.mark.needs("cc", "c++")

x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="AVX is an extension of x86")
SETTING = "static int extra;\nint divisor(int d) { return d + extra; }\n"
HIDDEN = "int &held() { static int number; return number; }\n#define extra held()"
PARALLEL = """int divisor(int d) {
    int threads = 0;
#pragma omp parallel reduction(+ : threads)
    threads++;
    return d * threads;
}
"""


def checked(path, **options):
    return check_one(path, select=FEW, folder=path.parent, **options)


@without_diagnosis()
def verdicts(path, **options):
    report = normcheck.check(path, select=FEW, folder=path.parent, **options)
    return [(entry.verdict, *entry.caveats) for entry in report.candidates]


@pytest.mark.parametrize(
    ("name", "start_up"),
    [
        ("port.c", "__attribute__((constructor)) static void tune(void) { extra = 1; }"),
        ("port.cpp", "struct Tuner { Tuner() { extra = 1; } };\nstatic Tuner tuner;"),
    ],
)
def test_start_up_code_runs(name, start_up, tmp_path):
    assert verdicts(helped(tmp_path, SETTING + start_up, name)) == [("fail",)]


@pytest.mark.parametrize("confinable", [True, False])
def test_global_stream_empties_no_file(confinable, tmp_path):
    log = write(tmp_path, "log.txt", "precious")
    streams = f'std::ofstream near("log.txt"), far("{log}");\n'
    helped(tmp_path, f"#include <fstream>\n#include <iostream>\n{streams}{RIGHT}", "port.cpp")
    result = cli("check", "port.cpp", "--select", "example", cwd=tmp_path, confinable=confinable)
    assert result.returncode == 0, result.stdout
    assert ("left out the start-up code of near" in result.stdout) != confinable
    assert log.read_text() == "precious"


def test_unconfined_start_up_code_that_cannot_be_left_out_is_not_run(tmp_path):
    log = write(tmp_path, "log.txt", "precious")
    write(tmp_path, "log.h", f'#include <fstream>\nstd::ofstream trace("{log}");\n')
    helped(tmp_path, f'#include "log.h"\n{RIGHT}', "port.cpp")
    result = cli("check", "port.cpp", "--select", "example", cwd=tmp_path, confinable=False)
    assert (result.returncode, log.read_text()) == (2, "precious")
    assert "--no-sandbox" in result.stdout


@pytest.mark.parametrize(
    ("load", "reason"),
    [("int load() { throw 1; }", "does not get as far as main"), ("int load();", "does not link")],
)
def test_start_up_code_that_fails_is_left_out_unless_it_may_matter(load, reason, tmp_path):
    text = f"{SETTING}{load}\nint weights = load();\nbool is_tuned = (extra = abs(0));"
    entry = checked(helped(tmp_path, text, "port.cpp"))
    assert entry.verdict == "pass"
    assert entry.caveats == (f"left out the start-up code of weights, as the whole {reason}",)


@pytest.mark.parametrize(
    "compiler", ["gcc", pytest.param("clang", marks=pytest.mark.needs("clang"))]
)
def test_what_does_not_compile_is_left_out_and_named_each_time(compiler, tmp_path, monkeypatch):
    monkeypatch.setenv("CC", compiler)
    broken = "#define LOAD() absent\nint load(void) { return LOAD(); }\nModel model;\n"
    path = helped(tmp_path, f"{RIGHT}{broken}int main(void) {{ return load(); }}")
    for _ in range(3):
        ((verdict, caveat),) = verdicts(path)
        assert (verdict, caveat.startswith("left out load, model, ")) == ("pass", True), caveat


def test_helper_that_does_not_compile_is_the_cause_and_no_overload_stands_in(tmp_path):
    overloads = "long divisor(long d) { return d; }\nint divisor(int d) { return d + absent; }"
    message = checked(helped(tmp_path, overloads, "port.cpp")).error.message
    assert "does not compile" in message
    assert "port.cpp:4" in message


@pytest.mark.parametrize("state", [SETTING, SETTING.replace("static int extra;", HIDDEN)])
def test_start_up_code_that_may_matter_is_not_pruned(state, tmp_path):
    entry = checked(helped(tmp_path, f"{state}bool is_tuned = (extra = absent());", "port.cpp"))
    assert "absent" in entry.error.message


@pytest.mark.parametrize(
    "choice",
    [
        f"#ifdef FAST\n{WRONG}#else\n{RIGHT}#endif",
        "#ifndef FAST\n#define FAST 0\n#endif\nint divisor(int d) { return d + FAST; }",
        "int divisor(int d) {\n#if FAST\n    d++;\n#endif\n    return d;\n}",
    ],
)
def test_missing_header_that_may_decide_a_branch_is_an_error_with_its_cure(choice, tmp_path):
    write(tmp_path, "build/generated/config.h", "#define FAST 1\n")
    path = helped(tmp_path, f'#include "config.h"\n{choice}')
    message = checked(path).error.message
    assert "--flags=-Ibuild/generated." in message
    assert "--flags=-UFAST." in message
    assert verdicts(path, flags="-Ibuild/generated") == [("fail",)]
    assert verdicts(path, flags="-UFAST") == [("pass", "built without config.h: not found")]


def test_missing_header_that_decides_only_other_code_is_a_caveat(tmp_path):
    write(tmp_path, "size.h", f"#ifndef SIZE_H\n#define SIZE_H\n{RIGHT}#endif\n")
    text = '#include "config.h"\n#include "size.h"\n#ifdef DEMO\nint main(void) {}\n#endif'
    assert verdicts(helped(tmp_path, text)) == [("pass", "built without config.h: not found")]


def test_openmp_is_turned_on_and_said(tmp_path):
    path = helped(tmp_path, PARALLEL)
    assert verdicts(path) == [("fail", "built with -fopenmp")]
    assert verdicts(path, flags="-fno-openmp") == [("pass",)]


@pytest.mark.parametrize("flags", ["", "size.c"])
@without_diagnosis()
def test_openmp_in_a_linked_source_is_turned_on_too(flags, tmp_path):
    write(tmp_path, "size.h", "int divisor(int d);\n")
    write(tmp_path, "size.c", PARALLEL)
    entry = checked(helped(tmp_path, '#include "size.h"'), flags=flags)
    assert (entry.verdict, entry.caveats[0]) == ("fail", "built with -fopenmp")


@x86
def test_function_that_only_one_build_has_is_judged_in_that_one(tmp_path):
    text = f"{HELPED}#else\nint lanes = 1;\n#endif".replace("@INCLUDE@", f"{RIGHT}#ifdef __SSE3__")
    assert verdicts(write(tmp_path, "port.c", text)) == [("pass", "built with -march=native")]


@pytest.mark.needs("clang")
def test_openmp_without_its_library_is_an_error_only_if_it_is_reached(tmp_path, monkeypatch):
    argv = ["clang", "-fopenmp", "-xc", "-", "-o", tmp_path / "probe"]
    if not subprocess.run(argv, input=b"int main() {}", capture_output=True).returncode:
        pytest.skip("needs a Clang that lacks libomp")
    monkeypatch.setenv("CC", "clang")
    assert "--flags=-fno-openmp" in checked(helped(tmp_path, PARALLEL)).error.message
    assert checked(helped(tmp_path, RIGHT + PARALLEL.replace("divisor", "other"))).verdict == "pass"


@x86
def test_branch_for_an_extension_and_its_fallback_are_both_judged(tmp_path):
    write(tmp_path, "size.h", f"#if defined(__SSE4_1__)\n{RIGHT}#else\n{WRONG}#endif\n")
    path = helped(tmp_path, '#include "size.h"')
    assert verdicts(path) == [
        ("pass", "built with -march=native"),
        ("fail", "built with -march=native -mno-sse4.1"),
    ]
    assert verdicts(path, flags="-march=native") == [("pass",)]


@x86
@pytest.mark.parametrize("branches", ["#include <stdio.h>", "#else\n#error needs SSE"])
def test_fallback_with_no_code_of_its_own_is_not_judged(branches, tmp_path):
    path = helped(tmp_path, f"#ifdef __SSE4_1__\n{branches}\n#endif\n{RIGHT}")
    assert verdicts(path) == [("pass", "built with -march=native")]


@x86
@pytest.mark.parametrize(
    ("name", "before", "fallback"),
    [
        ("ops.c", "", "void rms_norm@REST@"),
        ("rms_norm.c", "", "void forward@REST@"),
        ("ops.c", "#define DEFINE(name) void name@REST@", "DEFINE(rms_norm)"),
        ("ops.c", "#define DEFINE(type) void rms_norm_##type@REST@", "DEFINE(double)"),
    ],
)
def test_a_search_finds_a_port_that_only_the_fallback_has(name, before, fallback, tmp_path):
    listed = "struct graph;\nvoid plan_rms_norm_node(struct graph *graph) {}"
    source = f"#include <math.h>\n{WRONG}{listed}\n{before}\n#ifndef __SSE4_1__\n{fallback}\n#endif"
    rest = HELPED.partition("rms_norm")[2].replace("\n", " ")
    write(tmp_path, name, source.replace("@REST@", rest))
    with without_diagnosis():
        report = normcheck.check(tmp_path, select=FEW, folder=tmp_path)
    assert "fail" in [entry.verdict for entry in report.candidates], str(report)


@x86
@pytest.mark.parametrize("test", ["#ifdef", "#ifndef"])
@pytest.mark.parametrize(
    "inner", [f"#ifdef _OPENMP\n{WRONG}#else\n{RIGHT}#endif", '#include "far.h"'], ids=["if", "far"]
)
def test_the_headers_of_each_branch_are_followed(test, inner, tmp_path):
    (tmp_path / ".git").mkdir()
    write(tmp_path, "third/party/far.h", WRONG)
    write(tmp_path, "src/inner.h", inner)
    write(tmp_path, "src/size.h", f'{test} __SSE4_1__\n#include "inner.h"\n#else\n{RIGHT}#endif')
    found = verdicts(helped(tmp_path / "src", '#include "size.h"'))
    assert {verdict for verdict, *_ in found} == {"pass", "fail"}, found


def test_serial_fallback_is_judged(tmp_path):
    path = helped(tmp_path, f"#ifdef _OPENMP\n{RIGHT}#else\n{WRONG}#endif")
    assert verdicts(path) == [("pass", "built with -fopenmp"), ("fail", "built without -fopenmp")]


def test_newer_standard_nearby_folder_and_sibling_are_said(tmp_path):
    write(tmp_path, "include/size.h", "consteval int one() { return 1; }\nint divisor(int d);\n")
    write(tmp_path, "src/size.cpp", RIGHT)
    entry = checked(helped(tmp_path, '#include "size.h"', "src/port.cpp"))
    expected = ("built with -std=gnu++2b", "built with -I../include", "linked with size.cpp")
    assert (entry.verdict, entry.caveats) == ("pass", expected), said(entry)


@pytest.mark.parametrize("form", ["command", "arguments"])
def test_compilation_database_gives_paths_and_definitions(form, tmp_path):
    write(tmp_path, "build/generated/size.h", "int divisor(int d) { return d + EXTRA; }\n")
    path = helped(tmp_path, "#include <size.h>", "src/port.c")
    words = ["cc", "-I", "generated", "-DEXTRA=1", "-o", "port.o", "-c", "../src/port.c"]
    entry = {"directory": str(tmp_path / "build"), "file": words[-1]}
    entry[form] = words if form == "arguments" else " ".join(words)
    database = write(tmp_path, "build/compile_commands.json", json.dumps([entry]))
    caveat = "built with the include paths and definitions in ../build/compile_commands.json"
    assert verdicts(path) == [("fail", caveat)]
    assert verdicts(path, flags="-UEXTRA -DEXTRA=0") == [("pass", caveat)]
    database.write_text("[")
    assert "cannot read ../build/compile_commands.json" in checked(path).error.message


def test_function_that_a_macro_makes_is_checked_and_one_that_is_off_is_listed(tmp_path):
    made = " ".join(HELPED.partition("@INCLUDE@")[2].replace("rms_norm", "name").split())
    text = (
        f"#include <math.h>\n{RIGHT}#define MAKE_RMS_NORM(name) {made}\nMAKE_RMS_NORM(rms_norm)\n"
        f"#ifdef FAST\n{made.replace('name', 'rms_norm_fast')}\n#endif\n"
        "#define RMS_NORM_INLINE(x) rms_norm(x, x, 0, 0, 0)\n"
    )
    report = normcheck.check(write(tmp_path, "port.c", text), select=FEW)
    assert [(entry.function, entry.verdict) for entry in report.candidates] == [
        ("rms_norm", "pass")
    ]
    assert [(listed.function, listed.line, listed.reason) for listed in report.not_checked] == [
        ("rms_norm_fast", 6, "under an #if that is off"),
        ("RMS_NORM_INLINE", 8, "a macro, not a function"),
    ]


SSE = """#include <immintrin.h>
#include <math.h>
void rms_norm(float *out, const float *x, const float *weight, int d, float eps) {
    double squares = 0;
    for (int j = 0; j < d; j++) squares += (double)x[j] * x[j];
    float scale = 1 / sqrt(squares / d + eps);
    int j = 0;
    for (; j + 4 <= d; j += 4) {
        __m128 scaled = _mm_mul_ps(LOAD(x + j), _mm_set1_ps(scale));
        _mm_storeu_ps(out + j, _mm_mul_ps(scaled, _mm_loadu_ps(weight + j)));
    }
    for (; j < d; j++) out[j] = x[j] * scale * weight[j];
}
"""


@pytest.mark.skipif(platform.machine() != "x86_64", reason="SSE is x86's")
@pytest.mark.parametrize(("load", "verdict"), [("_mm_load_ps", "fail"), ("_mm_loadu_ps", "pass")])
def test_our_flags_hide_no_aligned_load_of_sse(tmp_path, load, verdict):
    entry = check_one(write(tmp_path, "port.c", SSE.replace("LOAD", load)), select="unaligned")
    assert entry.verdict == verdict, said(entry)
