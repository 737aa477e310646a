"""A port that takes `void *` data is told the type of the data that it gets."""

import pytest
from c_support import FEW
from support import check_one, said, write

pytestmark = pytest.mark.needs("cc")

PORT = """#include <math.h>
typedef enum {{ {constants} }} dtype;
void rms_norm(void *out, const void *x, const void *weight, int d, double eps, dtype type) {{
    if (type != {wanted}) return;
    {number} *y = out;
    const {number} *values = x;
    const {number} *gains = weight;
    double squares = 0;
    for (int i = 0; i < d; i++) squares += (double)values[i] * values[i];
    for (int i = 0; i < d; i++) y[i] = values[i] / sqrt(squares / d + eps) * gains[i];
}}
"""


@pytest.mark.parametrize(
    ("number", "wanted", "constants", "verdict"),
    [
        ("float", "F32", "F64, F32", "pass"),
        ("double", "F64", "F32, F64", "pass"),
        ("double", "WIDE", "F32, WIDE", "error"),
    ],
)
def test_the_enum_names_the_type_that_is_cast_to(tmp_path, number, wanted, constants, verdict):
    source = PORT.format(number=number, wanted=wanted, constants=constants)
    entry = check_one(write(tmp_path, "port.c", source), select=FEW)
    assert entry.verdict == verdict, said(entry)
