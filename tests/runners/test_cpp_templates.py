"""The arguments that a C++ template gets."""

import pytest
from support import check_one, said, without_diagnosis, write

pytestmark = pytest.mark.needs("c++")

FEW = ["example", "rows/n3", "magnitude"]
TEMPLATE = """#include <cmath>
template <typename T{size}>
void rms_norm(T *out, const T *x, const T *weight{parameter}) {{
    float squares = 0;
    for (int i = 0; i < d; i++) squares += x[i] * x[i];
    for (int i = 0; i < d; i++) out[i] = x[i] * weight[i] / std::sqrt(squares / d + 1e-6f);
}}
"""


@without_diagnosis()
@pytest.mark.parametrize(
    ("caller", "dtype"),
    [
        ("", "float64"),
        ("void step(float *x, float *w) { rms_norm(x, x + 8, w, 8); }", "float32"),
        ("void step(double *x, double *w) { rms_norm(x, x + 8, w, 8); }", "float64"),
    ],
)
def test_a_template_gets_the_type_that_its_file_uses(tmp_path, caller, dtype):
    source = TEMPLATE.format(size="", parameter=", int d") + caller
    entry = check_one(write(tmp_path, "port.cpp", source), select=FEW)
    assert (entry.dtype, entry.verdict) == (dtype, "pass" if dtype == "float32" else "fail")


@pytest.mark.parametrize("width", [None, 24])
def test_a_lone_size_of_a_template_is_its_width(tmp_path, width):
    port = write(tmp_path, "port.cpp", TEMPLATE.format(size=", int d", parameter=""))
    entry = check_one(port, select=FEW, dtype="float32", max_width=width, width_multiple=width)
    assert entry.verdict == "pass" and f"width {width or 768} only" in entry.terms, said(entry)


def test_a_missing_cmath_is_named(tmp_path):
    source = TEMPLATE.format(size="", parameter=", int d").removeprefix("#include <cmath>")
    port = write(tmp_path, "port.cpp", source.replace("std::", ""))
    entry = check_one(port, select=FEW, dtype="float32", flags="-DMINE")
    assert "'--flags=-DMINE -include cmath'" in entry.passing_command, said(entry)


def test_cuda_keywords_in_a_cpp_file_get_a_command_for_all_its_functions(tmp_path):
    source = TEMPLATE.format(size="", parameter=", int d")
    source += source.replace("rms_norm", "rms_norm_fast")
    write(tmp_path, "kernels.cuh", "__global__ void add(float *x);\nconst float kZero = 0;\n")
    source = '#include "kernels.cuh"\n' + source.replace("squares = 0", "squares = kZero")
    port = write(tmp_path, "port.cpp", source)
    entry = check_one(port, select=FEW, dtype="float32")
    assert "-D__global__=" in entry.passing_command, said(entry)


def test_a_type_that_is_not_understood_points_to_the_header_that_was_not_found(tmp_path):
    source = '#include "matrix.h"\nvoid rms_norm(Matrix *x, const Matrix *weight) {}\n'
    assert "Not found: matrix.h" in said(check_one(write(tmp_path, "port.cpp", source)))
