"""What a port returns beside its output, and what becomes of a result afterwards."""

import re
from pathlib import Path

import pytest
from support import by_toolchain, check_one, needs_toolchain, said, without_diagnosis, write

STATISTICS = Path(__file__).with_name("statistics")
FEW = ["example", "epsilon", "rows", "reused"]
NUMPY_PORT = """import numpy as np
from typing import NamedTuple
POOL = {{}}
class Result(NamedTuple):
    y: np.ndarray
    mean: np.ndarray
    rstd: np.ndarray
def layer_norm(x: np.ndarray, gamma, beta, eps):
    mean, var = x.mean(-1, keepdims=True), x.var(-1, keepdims=True)
    rstd = 1 / np.sqrt(var + eps)
    y = (x - mean) * rstd * gamma + beta
    {}
"""
RING = """ring = POOL.setdefault(y.shape, []); ring.append(ring.pop(0) if len(ring) > 3 else y)
    ring[-1][...] = y; return ring[-1]"""
JAVASCRIPT_RING = """POOL.at = ((POOL.at ?? 0) + 1) % 3;
    return Object.assign((POOL[`${POOL.at} ${x.length}`] ??= []), y);"""
JAVASCRIPT_BODY = """
    const squares = x.reduce((sum, v) => sum + v * v, 0) / x.length;
    const rstd = 1 / Math.sqrt(squares + eps);
    const y = x.map((v, i) => v * rstd * weight[i]);
"""


def in_numpy(folder, ending):
    return check_one(write(folder, "port.py", NUMPY_PORT.format(ending)), select=FEW)


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("return y, mean, rstd", "pass"),
        ("return y, mean[..., 0].astype(np.float32), rstd.astype(np.float32)", "pass"),
        ("return {'out': y, 'std': np.sqrt(var)}", "pass"),
        ("rstd = 1 / np.sqrt(np.maximum(var, eps)); return y, mean, rstd.squeeze(-1)", "fail"),
        ("mean = x.sum(-1); return Result(y, mean, rstd)", "fail"),
        ("return dict(out=y, mean=-mean)", "fail"),
        ("return (y, rstd) if x.size > 999 else (y, 1 / np.sqrt(var + eps))", "pass"),
        ("return (y, 1 / np.sqrt(var + 1)) if x.size < 999 else (y, rstd)", "fail"),
        ("return y, mean, np.sqrt(var + eps)", "pass"),
        ("return y, mean, 1 / np.sqrt(var)", "fail"),
        # None of these is the statistic of each row of x, and none says that it is.
        ("mean = y.mean(-1); return y, mean", "pass"),
        ("running_mean = 0.1 * mean; return y, running_mean", "pass"),
        ("return y, mean * 2, var.mean()", "pass"),
        ("return y, mean, 1 / var", "pass"),
        ("mean = x.mean(); return y, mean", "pass"),
    ],
)
def test_python_results_are_judged_by_the_names_of_their_parts(tmp_path, ending, verdict):
    entry = in_numpy(tmp_path, ending)
    assert entry.verdict == verdict, said(entry)
    assert verdict == "pass" or entry.diagnosis.kind == "statistics", said(entry)


def test_a_port_keeps_to_one_convention(tmp_path):
    entry = in_numpy(tmp_path, "rstd = var if x.size == 3 * 16 else rstd; return y, rstd")
    assert entry.verdict == "fail"
    assert "as the rstd of row" in said(entry)


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("kept = POOL.setdefault(y.shape, y); kept[...] = y; return kept", "fail"),
        ("kept = POOL.setdefault(y.shape, y); kept[...] = y; return kept.copy()", "pass"),
        ("x[...] = y; return x", "pass"),
        (RING, "fail"),
    ],
)
def test_a_python_result_outlives_the_next_call(tmp_path, ending, verdict):
    entry = in_numpy(tmp_path, ending)
    assert entry.verdict == verdict, said(entry)
    assert verdict == "pass" or entry.diagnosis.kind == "state", said(entry)


@needs_toolchain("javascript")
@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("return { y, rstd };", "pass"),
        ("return [y, rstd];", "pass"),
        ("return { y, rstd: 1 / Math.sqrt(squares) };", "fail"),
        ("const rms = squares * x.length; return [y, rms];", "fail"),
        ("return { y, rms: 'not a number' };", "pass"),
        ("return Object.assign((POOL[x.length] ??= []), y);", "fail"),
        (JAVASCRIPT_RING, "fail"),
    ],
)
def test_javascript_results(tmp_path, ending, verdict):
    source = f"const POOL = {{}};\nfunction rmsNorm(x, weight, eps) {{{JAVASCRIPT_BODY}{ending} }}"
    entry = check_one(write(tmp_path, "port.js", source), select=FEW)
    assert entry.verdict == verdict, said(entry)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        pytest.param(
            "port.js",
            f"""class RMSNorm {{
                output = [];
                constructor(weight, eps) {{ this.weight = weight; this.eps = eps; }}
                forward(x) {{
                    const {{ weight, eps }} = this;{JAVASCRIPT_BODY}
                    return Object.assign(this.output, y);
                }}
            }}""",
            marks=needs_toolchain("javascript"),
        ),
        (
            "port.py",
            """class RMSNorm:
    def __init__(self, weight, eps):
        self.weight, self.eps, self.output = weight, eps, []
    def forward(self, x: list[float]):
        root = (sum(v * v for v in x) / len(x) + self.eps) ** 0.5
        self.output[:] = [v / root * w for v, w in zip(x, self.weight)]
        return self.output
""",
        ),
    ],
    ids=["javascript", "python"],
)
def test_a_layer_may_return_its_own_field(tmp_path, name, source):
    entry = check_one(write(tmp_path, name, source), select=FEW)
    assert entry.verdict == "pass", said(entry)


def test_a_python_layer_may_not_reuse_a_hidden_buffer(tmp_path):
    source = """import numpy as np
class RMSNorm:
    def __init__(self, weight, eps):
        self.weight, self.eps, self._work = weight, eps, np.empty(0)
    def forward(self, x: np.ndarray):
        self._work = self._work if self._work.shape == x.shape else np.empty(x.shape)
        root = np.sqrt((x * x).mean(-1, keepdims=True) + self.eps)
        return np.multiply(x / root, self.weight, out=self._work)
"""
    entry = check_one(write(tmp_path, "port.py", source))
    assert "changed the array that it returned" in said(entry)


@needs_toolchain("javascript")
@pytest.mark.parametrize(("saved", "verdict"), [("rstd", "pass"), ("2 * rstd", "fail")])
def test_an_optional_buffer_for_a_statistic_is_judged(tmp_path, saved, verdict):
    ending = f"if (rstdOut) rstdOut[0] = {saved}; return y;"
    source = f"function rmsNorm(x, weight, eps, rstdOut = null) {{{JAVASCRIPT_BODY}{ending}}}"
    entry = check_one(write(tmp_path, "port.js", source), select=FEW)
    assert entry.verdict == verdict, said(entry)


@pytest.mark.parametrize(("least", "verdict"), [(0, "pass"), (100_000, "fail"), (300_000, "fail")])
def test_a_port_works_in_place_at_every_size_or_at_none(tmp_path, least, verdict):
    ending = f"out = x if x.size > {least} else y; out[...] = y; return out"
    port = write(tmp_path, "port.py", NUMPY_PORT.format(ending))
    entry = check_one(port, select=["rows", "*/d131072", "threshold"])
    assert entry.verdict == verdict
    assert verdict == "pass" or entry.diagnosis.kind == "input-modified"


def test_a_pool_that_holds_only_large_results_is_found(tmp_path):
    ending = (
        "kept = POOL.setdefault(y.shape, y) if y.size > 99999 else y; kept[...] = y; return kept"
    )
    port = write(tmp_path, "port.py", NUMPY_PORT.format(ending))
    entry = check_one(port, select=["example", "*/d131072*"])
    assert entry.verdict == "fail"
    assert "changed the array that it returned" in said(entry)


@pytest.mark.parametrize(
    ("filling", "verdict"),
    [
        ("out[...] = y", "pass"),
        ("assert out.flags.c_contiguous; out.ravel()[:] = y.ravel()", "pass"),
        ("out.reshape(-1, x.shape[-1])[:] = y.reshape(-1, x.shape[-1])", "fail"),
    ],
)
def test_an_optional_out_is_given_a_view(tmp_path, filling, verdict):
    ending = f"out = np.empty(x.shape) if out is None else out; {filling}; return out"
    source = NUMPY_PORT.format(ending).replace("beta, eps)", "beta, eps, out=None)")
    entry = check_one(write(tmp_path, "port.py", source), select=["example", "strides"])
    assert entry.verdict == verdict, said(entry)


# Each layer returns a buffer of its own for widths from LEAST, and otherwise a new array.
REUSING_LAYERS = {
    "RMSNorm.java": """class RMSNorm {
    double[] weight, kept; double eps;
    RMSNorm(double[] weight, double eps) { this.weight = weight; this.eps = eps; }
    double[] forward(double[] x) {
        if (kept == null || x.length < LEAST) kept = new double[x.length];
        double squares = 0;
        for (double value : x) squares += value * value;
        double root = Math.sqrt(squares / x.length + eps);
        for (int i = 0; i < x.length; i++) kept[i] = x[i] * weight[i] / root;
        return kept;
    }
}""",
    "port.go": """package norm
import "math"
type RMSNorm struct { Weight []float64; Eps float64; kept []float64 }
func NewRMSNorm(weight []float64, eps float64) *RMSNorm { return &RMSNorm{weight, eps, nil} }
func (n *RMSNorm) Forward(x []float64) []float64 {
    if n.kept == nil || len(x) < LEAST { n.kept = make([]float64, len(x)) }
    squares := 0.0
    for _, value := range x { squares += value * value }
    root := math.Sqrt(squares/float64(len(x)) + n.Eps)
    for i := range x { n.kept[i] = x[i] * n.Weight[i] / root }
    return n.kept
}""",
    "port.js": """class RMSNorm {
    constructor(weight, eps) { this.weight = weight; this.eps = eps; }
    forward(x) {
        if (!this.kept || x.length < LEAST) this.kept = new Float64Array(x.length);
        const root = Math.sqrt(x.reduce((sum, v) => sum + v * v, 0) / x.length + this.eps);
        for (let i = 0; i < x.length; i++) this.kept[i] = x[i] * this.weight[i] / root;
        return this.kept;
    }
}""",
}


@pytest.mark.parametrize("name", by_toolchain(REUSING_LAYERS))
@pytest.mark.parametrize(("least", "verdict"), [("0", "pass"), ("9", "fail")])
def test_a_layer_may_reuse_its_result_only_if_it_always_does(tmp_path, name, least, verdict):
    source = REUSING_LAYERS[name].replace("LEAST", least)
    entry = check_one(write(tmp_path, name, source), select=["width/d8", "width/d9"])
    assert entry.verdict == verdict, said(entry)
    assert verdict == "pass" or "returned in an earlier call" in said(entry)


@pytest.mark.parametrize("factor", ["1.0", "1.5"])
@pytest.mark.parametrize("name", by_toolchain(sorted(path.name for path in STATISTICS.iterdir())))
@without_diagnosis()
def test_a_returned_statistic_is_judged_in_a_typed_language(tmp_path, name, factor):
    source = re.sub(r"1\.0 ?\* ?scale", f"{factor} * scale", (STATISTICS / name).read_text())
    entry = check_one(write(tmp_path, name, source), select=FEW)
    assert entry.verdict == ("pass" if factor == "1.0" else "fail"), said(entry)
    assert factor == "1.0" or "as the rstd of row" in said(entry)


LONE_RESULT = """import math
def rms_norm(x, weight, {out}eps=1e-6):
    rstd = 1 / math.sqrt(sum(v * v for v in x) / len(x) + eps)
    {ending}
    return rstd
"""


@pytest.mark.parametrize(
    ("out", "ending"),
    [
        ("", "x[:] = [v * w * rstd for v, w in zip(x, weight)]"),
        ("out, ", "out[:] = [v * w * rstd for v, w in zip(x, weight)]; rstd = out"),
    ],
)
def test_a_lone_result_may_stand_beside_work_in_place_or_be_the_output(tmp_path, out, ending):
    entry = check_one(write(tmp_path, "port.py", LONE_RESULT.format(out=out, ending=ending)))
    assert entry.verdict == "pass", said(entry)


def test_a_port_that_returns_only_a_statistic_has_the_wrong_shape(tmp_path):
    source = (STATISTICS / "in_place.py").read_text().replace("x *= ", "_ = ")
    assert check_one(write(tmp_path, "port.py", source), select=FEW).diagnosis.kind == "shape"


@pytest.mark.needs("cc")
def test_the_only_buffer_is_the_output_if_it_is_returned_whatever_its_name(tmp_path):
    source = """#include <math.h>
    double *rms_norm(double *rms, const double *x, const double *weight, int d, double eps) {
        double squares = 0;
        for (int i = 0; i < d; i++) squares += x[i] * x[i];
        for (int i = 0; i < d; i++) rms[i] = x[i] * weight[i] / sqrt(squares / d + eps);
        return rms;
    }"""
    entry = check_one(write(tmp_path, "port.c", source), select=FEW)
    assert (entry.verdict, entry.call) == ("pass", "rms_norm(out, x, weight, d, epsilon)")
