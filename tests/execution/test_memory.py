"""How a port treats memory: alignment, strides, aliasing, reuse, and all that it hands back."""

import pytest
from support import check_one, said, without_diagnosis, write

from normcheck import check

C_PORT = """#include <math.h>
#include <stdint.h>
void rms_norm(double *out, const double *x, const double *weight,
              {parameters} int rows, int d, double eps) {{
    for (int r = 0; r < rows; r++) {{
        const double *in = x + r * {x_stride};
        double *y = out + r * {out_stride}, squares = 0;
        {before}
        for (int i = 0; i < d; i++) squares += in[i] * in[i];
        double root = sqrt(squares / d + eps);
        for (int i = 0; i < d; i++) y[i] = weight[i] * in[i] / root;
        {after}
    }}
}}
"""
NUMPY_PORT = """import numpy as np
KEPT = {{}}
def layer_norm(x: np.ndarray, gamma=None, beta=None, eps=1e-5):
    {before}
    y = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + eps)
    {after}
    y = y if gamma is None else y * gamma
    return y if beta is None else y + beta
"""


def in_c(folder, options=None, **parts):
    usual = {"parameters": "", "x_stride": "d", "out_stride": "d", "before": "", "after": ""}
    return check_one(write(folder, "port.c", C_PORT.format(**usual | parts)), **options or {})


def in_numpy(folder, before="", after="", **options):
    source = NUMPY_PORT.format(before=before, after=after)
    return check_one(write(folder, "port.py", source), **options)


@pytest.mark.needs("cc")
@pytest.mark.parametrize(
    ("parameters", "x_stride", "out_stride", "verdict"),
    [
        ("int stride,", "stride", "stride", "pass"),
        ("int row_stride,", "row_stride", "d", "pass"),
        ("int x_stride,", "x_stride", "d", "pass"),
        ("int ldx, int ldy,", "ldx", "ldy", "pass"),
        ("int stride,", "d", "d", "fail"),
        ("int ldx, int ldy,", "ldx", "(ldx == d ? d : ldy)", "fail"),
        ("int x_stride, int out_stride,", "x_stride", "x_stride", "fail"),
        ("int x_stride, int out_stride,", "x_stride", "d", "fail"),
    ],
)
@without_diagnosis()
def test_a_row_stride_in_c_may_exceed_the_width(
    tmp_path, parameters, x_stride, out_stride, verdict
):
    entry = in_c(tmp_path, parameters=parameters, x_stride=x_stride, out_stride=out_stride)
    assert entry.verdict == verdict, said(entry)
    assert "stride" in entry.call
    assert check_one(tmp_path / "port.c", call=entry.call).verdict == verdict


@pytest.mark.needs("cc")
@without_diagnosis()
def test_c_buffers_are_unaligned_unless_a_width_multiple_is_declared(tmp_path):
    needs_alignment = "if ((uintptr_t)x % 32) return;"
    assert in_c(tmp_path, before=needs_alignment).verdict == "fail"
    assert in_c(tmp_path, {"width_multiple": 4}, before=needs_alignment).verdict == "pass"


@pytest.mark.needs("cc")
def test_each_c_buffer_is_also_unaligned_alone(tmp_path):
    trusts_x = "if ((uintptr_t)x % 32 == 0 && (uintptr_t)out % 32) return;"
    entry = in_c(tmp_path, {"select": "unaligned"}, before=trusts_x)
    assert entry.failed_cases == ("rms_norm/unaligned/only-out",)
    assert entry.diagnosis.kind == "alignment"


@pytest.mark.needs("cc")
@without_diagnosis()
def test_aliased_demands_the_right_result_from_c_when_out_is_x(tmp_path):
    clears = "for (int i = 0; i < d; i++) y[i] = 0;"
    assert in_c(tmp_path, before=clears).verdict == "pass"
    assert in_c(tmp_path, {"aliased": True}, before=clears).verdict == "fail"
    right = in_c(tmp_path, {"aliased": True})
    assert (right.verdict, right.terms) == ("pass", ("also with x as out",))
    assert "--aliased was not tried" in in_numpy(tmp_path, aliased=True).caveats[0]


@pytest.mark.needs("cc")
@pytest.mark.parametrize(
    ("saved", "verdict"),
    [
        ("rstd[r] = 1 / root;", "pass"),
        ("rstd[r] = root;", "pass"),
        ("rstd[r] = squares / d;", "pass"),
        ("rstd[r] = squares;", "fail"),
        ("rstd[0] = 1 / root;", "fail"),
        ("", "fail"),
    ],
)
def test_saved_statistics_in_c_are_judged(tmp_path, saved, verdict):
    entry = in_c(tmp_path, parameters="double *rstd,", after=saved)
    assert entry.verdict == verdict, said(entry)
    assert verdict == "pass" or "as the rstd of row" in said(entry)


@pytest.mark.needs("cc")
def test_a_c_buffer_that_is_called_scratch_is_not_judged(tmp_path):
    options = {"call": "rms_norm(out, x, weight, row_scratch, rows, d, epsilon)"}
    assert in_c(tmp_path, options, parameters="double *rstd,").verdict == "pass"


@pytest.mark.parametrize(
    ("after", "verdict"),
    [
        ("", "pass"),
        ("assert (gamma is None) == (beta is None)", "pass"),
        ("if gamma is None: return y", "fail"),
        ("if gamma is not None: return y * gamma + beta", "fail"),
    ],
)
@without_diagnosis()
def test_each_optional_weight_is_left_out_in_turn(tmp_path, after, verdict):
    entry = in_numpy(tmp_path, after=after)
    assert entry.verdict == verdict, said(entry)


@pytest.mark.needs("cc")
@pytest.mark.parametrize(("start", "verdict"), [("x_offset", "pass"), ("x_offset / 8 * 8", "fail")])
def test_an_offset_need_not_be_a_multiple_of_a_vector(tmp_path, start, verdict):
    options = {"select": ["example", "unaligned"]}
    entry = in_c(tmp_path, options, parameters="int x_offset,", before=f"in += {start};")
    assert entry.verdict == verdict, said(entry)


def test_leading_axes_that_cannot_be_merged(tmp_path):
    merged = "np.lib.stride_tricks.as_strided(x, strides=x.copy().strides)"
    usual = "x.ndim < 3 or x.strides[-1] != 8 or x.strides[-2] % d"
    before = f"d = x.shape[-1]; x = x if {usual} else {merged}"
    entry = in_numpy(tmp_path, before, select=["example", "strides"])
    assert "layer_norm/strides/swapped-2x3x64" in entry.failed_cases
    assert "layer_norm/strides/batch-sliced-2x3x64" in entry.failed_cases
    assert "leading axes" in said(entry)


@pytest.mark.needs("cc")
def test_a_position_that_is_no_offset_gets_zero(tmp_path):
    entry = in_c(tmp_path, {"select": ["example", "unaligned"]}, parameters="int pos,")
    assert entry.verdict == "pass", said(entry)


@pytest.mark.needs("cc")
@without_diagnosis()
@pytest.mark.parametrize(("step", "verdict"), [("batch_stride", "pass"), ("seq * d", "fail")])
def test_sequences_may_lie_apart(tmp_path, step, verdict):
    source = """#include <math.h>
void rms_norm(double *out, const double *x, const double *weight,
              int batch, int seq, int d, int batch_stride, int seq_stride, double eps) {
    for (int r = 0; r < batch * seq; r++) {
        const double *in = x + r / seq * batch_stride + r % seq * seq_stride;
        double squares = 0;
        for (int i = 0; i < d; i++) squares += in[i] * in[i];
        for (int i = 0; i < d; i++) out[r * d + i] = weight[i] * in[i] / sqrt(squares / d + eps);
    }
}"""
    source = source.replace("seq * batch_stride", f"seq * {step}")
    entry = check_one(write(tmp_path, "port.c", source), select=["rank", "row-stride"])
    assert entry.verdict == verdict and "batch_stride" in entry.call, said(entry)


@without_diagnosis()
@pytest.mark.parametrize(
    ("before", "verdict"),
    [
        ("if 0 in x.strides: x = np.broadcast_to(x[:1], x.shape)", "fail"),
        ("assert x.flags.writeable", "pass"),
    ],
)
def test_a_broadcast_view_is_read_rightly_or_refused(tmp_path, before, verdict):
    assert in_numpy(tmp_path, before, select=["example", "strides"]).verdict == verdict


@pytest.mark.needs("cc")
def test_a_wide_path_that_adds_to_its_output_is_no_limit_of_size(tmp_path):
    before, after = "double old = y[0];", "if (d >= 256) y[0] += old;"
    assert "reads the output buffer" in said(in_c(tmp_path, before=before, after=after))


def test_a_negative_beta_is_not_taken_for_none(tmp_path):
    after = "if np.all(gamma == 1) and beta is not None and beta.max() <= 0: return y"
    with without_diagnosis():
        assert in_numpy(tmp_path, after=after).verdict == "fail"


SPACED = """#include <math.h>
int rms_norm(double *out, const double *x, const double *weight, {parameters}, int d, double eps) {{
    {before}
    for (int r = 0; r < {rows}; r++) {{
        double squares = 0;
        for (int i = 0; i < d; i++) squares += x[{x}] * x[{x}];
        for (int i = 0; i < d; i++) out[{out}] = weight[i] * x[{x}] / sqrt(squares / d + eps);
    }}
    return 0;
}}
"""
MATRIX, VECTOR = "int rows, int row_stride, int col_stride", "int incx, int incy"
ELEMENT = "r * row_stride + i * col_stride"


@pytest.mark.needs("cc")
@pytest.mark.parametrize(
    ("parameters", "before", "x", "out", "verdict"),
    [
        (MATRIX, "", ELEMENT, ELEMENT, "pass"),
        (MATRIX, "", ELEMENT, "r * d + i", "pass"),
        (MATRIX, "", ELEMENT, "r * row_stride + i", "pass"),
        (MATRIX, "", "r * row_stride + i", "r * d + i", "fail"),
        (MATRIX, "if (col_stride != 1) return -1;", "r * row_stride + i", "r * d + i", "pass"),
        (VECTOR, "", "i * incx", "i * incy", "pass"),
        (VECTOR, "", "i * incx", "i * incx", "fail"),
        ("int incx", "", "i * incx", "i", "pass"),
        ("int incx", "", "i", "i", "fail"),
        ("int incx", "", "i * incx", "i * incx", "pass"),
        ("int offset, int incx", "", "offset + i * incx", "i", "pass"),
        ("int rows, int ldx, int incx", "", "r * ldx + i * incx", "r * d + i", "pass"),
        ("int rows, int col_stride", "", "r + i * col_stride", "r + i * col_stride", "error"),
        ("int rows, int col_stride", "", "(r * d + i) * col_stride", "r * d + i", "pass"),
    ],
)
@without_diagnosis()
def test_the_elements_of_a_row_may_lie_apart(tmp_path, parameters, before, x, out, verdict):
    rows = "rows" if "rows" in parameters else "1"
    source = SPACED.format(parameters=parameters, before=before, rows=rows, x=x, out=out)
    entry = check_one(write(tmp_path, "port.c", source))
    assert entry.verdict == verdict, said(entry)
    assert not entry.call or check_one(tmp_path / "port.c", call=entry.call).verdict == verdict


@pytest.mark.needs("cc")
def test_an_array_that_is_read_at_the_offset_of_another_is_named(tmp_path):
    before = "in += out_offset, y += out_offset;"
    entry = in_c(tmp_path, parameters="int x_offset, int out_offset,", before=before)
    assert "starts at an offset" in entry.diagnosis.message, said(entry)


def test_noise_far_below_the_precision_may_stand_for_a_zero(tmp_path):
    source = """import numpy as np
def rms_norm(x, weight, eps=1e-6):
    mirrored = np.concatenate([x, -x], -1).astype(float)
    centred = mirrored - mirrored.mean(-1, keepdims=True)
    return weight * centred[..., : x.shape[-1]] / np.sqrt(mirrored.var(-1, keepdims=True) + eps)
"""
    entry = check_one(write(tmp_path, "port.py", source), dtype="float32")
    assert entry.verdict == "pass", said(entry)


HEADS = """#include <math.h>
static void norm_rows(const double *x, double *y, const double *w, int rows, int d, double eps) {{
    for (int r = 0; r < rows; r++, x += d, y += d) {{
        double squares = 0;
        for (int i = 0; i < d; i++) squares += x[i] * x[i];
        for (int i = 0; i < d; i++) y[i] = w[i] * x[i] / sqrt(squares / d + eps);
    }}
}}
void rms_norm_heads(const double *x, double *y, const double *weight, int tokens, int {heads},
                    int head_dim, int token_stride, double eps) {{
    int inner = {heads} * head_dim, step = {step};
    for (int t = 0; t < tokens; t++)
        norm_rows(x + t * step, y + t * inner, weight, {heads}, head_dim, eps);
}}
"""


@pytest.mark.needs("cc")
@pytest.mark.parametrize(
    ("heads", "step", "status"),
    [
        ("heads", "token_stride", 0),
        ("heads", "token_stride % inner ? token_stride : inner", 1),
        ("mystery", "token_stride", 2),
    ],
)
def test_the_heads_of_each_token_may_be_cut_from_a_wider_buffer(tmp_path, heads, step, status):
    report = check(write(tmp_path, "rms_norm.c", HEADS.format(heads=heads, step=step)))
    assert report.exit_status == status, str(report)


SHAPED = """function rmsNorm(x, shape, weight, eps = 1e-6) {{
  const d = shape[shape.length - 1], out = new Float64Array(x.length);
  const rows = shape.slice(0, -1).slice(0, {axes}).reduce((product, length) => product * length, 1);
  for (let start = 0; start < rows * d; start += d) {{
    let squares = 0;
    for (let i = 0; i < d; i++) squares += x[start + i] ** 2;
    const root = Math.sqrt(squares / d + eps);
    for (let i = 0; i < d; i++) out[start + i] = (weight[i] * x[start + i]) / root;
  }}
  return out;
}}
"""


@pytest.mark.needs("node")
@pytest.mark.parametrize(
    ("axes", "rank", "verdict"), [(9, None, "pass"), (2, None, "fail"), (1, 2, "pass")]
)
@without_diagnosis()
def test_the_shape_beside_a_flat_buffer_has_every_axis(tmp_path, axes, rank, verdict):
    entry = check_one(write(tmp_path, "port.js", SHAPED.format(axes=axes)), rank=rank)
    assert entry.verdict == verdict, said(entry)


@without_diagnosis()
def test_small_weights_reach_a_wide_path(tmp_path):
    is_faint = "gamma is not None and len(gamma) >= 256 and abs(gamma).max() < 0.25"
    after = f"if {is_faint}: gamma = gamma + 1"
    assert in_numpy(tmp_path, after=after).verdict == "fail"
