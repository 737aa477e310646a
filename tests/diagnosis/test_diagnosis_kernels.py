"""The subtle faults of optimised kernels get their true cause, and look-alikes get no false one."""

import shlex

import pytest
from support import check_one, cli, said, write

PORT = """
import numpy as np
from numpy.typing import NDArray
F, H = np.float32, np.float16

def via(values, narrow):
    return np.asarray(values).astype(narrow).astype(np.asarray(values).dtype)

def total(values):
    return values.sum(-1, keepdims=True)

def lanes(values, narrow):
    padded = np.concatenate([values, np.zeros((*values.shape[:-1], -values.shape[-1] % 4))], -1)
    sums = np.cumsum(padded.astype(narrow).reshape(*values.shape[:-1], -1, 4), -2)[..., -1, :]
    return total(sums.astype(values.dtype))

def {op}(x: NDArray[{type}], {weights}, {epsilon}):
    {first}
    x, gamma, beta = (np.asarray(one, {inner}) for one in (x, gamma, {beta}))
    d, rows = x.shape[-1], x.size // x.shape[-1]
    {start}
    mean = {mean}
    c = x - mean
    right = total(c * c) / d
    var = {var}
    n = {n}
    y = {y}
    {end}
    return y.astype({type})
"""
RIGHT = {
    "first": "",
    "start": "",
    "var": "right",
    "n": "c / np.sqrt(var + eps)",
    "y": "n * gamma + beta",
    "end": "",
}
OPS = {
    "layer_norm": {"weights": "gamma, beta", "beta": "beta", "epsilon": "eps=1e-5", "mean": "total(x) / d"},
    "rms_norm": {"weights": "gamma", "beta": "0", "epsilon": "eps=1e-6", "mean": "0"},
}  # fmt: skip
TYPES = {
    64: {"type": "np.float64", "inner": "float"},
    32: {"type": "np.float32", "inner": "F"},
    16: {"type": "np.float16", "inner": "F"},
    "bf": {"type": "bfloat16", "inner": "F"},
}
L, R = "layer_norm", "rms_norm"
ONE_PASS = "(total(x * x) / d - mean * mean)"
ROWS = "y.reshape(-1, d)"

FAULTS = {
    # Paths.
    "wide d - 1": (R, 32, {"var": "right * d / (d - 1) if d >= 3000 else right"}, "sample-variance", "when the width is 3,000 or more, the mean square is divided by d - 1"),
    "wide one pass": (L, 32, {"var": f"{ONE_PASS} if d > 1024 else right"}, "one-pass-variance", "when the width is 1,025 or more"),
    "wide float32 sums": (R, 64, {"var": "total((c * c).astype(F)) / d if d > 2000 else right"}, "low-precision", "when the width is 2,001 or more"),
    "band": (L, 32, {"n": "c / (np.sqrt(var) + 0.01) if 700 < d <= 1500 else c / np.sqrt(var + eps)"}, "path", "the width is from 701 to 1,500"),
    "vector path": (R, 32, {"start": "eps = eps if d % 8 else 0.0"}, "epsilon-missing", "when the width is a multiple of 8"),
    "tall batches": (L, 32, {"start": "beta = beta * (rows < 200)"}, "affine", "when the count of rows is 200 or more, beta is not added"),
    "wide tail": (R, 32, {"var": "total((c * c)[..., : d // 512 * 512]) / d if d >= 1024 else right"}, "tail", "the width is 1,025 or more and is not a multiple of 512"),
    "odd, and 1280": (R, 32, {"var": "total((c * c)[..., :-1]) / d if d % 2 or d == 1280 else right"}, "path", "and not at others"),
    "odd spans": (R, 32, {"var": "total((c * c)[..., : d - (64 < d < 128) * (1 - d.bit_count() % 2)]) / d"}, "path", "At a width of 65, column 64 is left out of the sum"),
    "fixed point when wide": (R, 32, {"var": "np.rint(right * 2**20) / 2**20 if d > 200 else right"}, "path", "on values like those of"),
    "epsilon by blocks": (R, 32, {"start": "eps *= -(-d // 512)"}, "epsilon-value", "once for each block of 512 columns"),
    "threads' remainder": (R, 32, {"end": f"{ROWS}[rows - rows % 4 * (x.size >= 2**17) :] = 0"}, "tail", "about 131,072 elements and the count of rows is not a multiple of 4"),
    "half a block left": (R, 32, {"var": "total((c * c)[..., : d - 8 * (d % 32 >= 16)]) / d"}, "tail", "leaves 16 or more when divided by 32"),
    "odd count of blocks": (R, 32, {"var": "right / (1 + (d > 128 and (d - 1) // 64 not in (3, 7, 15)))"}, "path", "and not at others"),
    "fixed buffer": (R, 16, {"var": "total((c * c)[..., :12000]) / d"}, "size-limit", "`--max-width 12000`"),
    "one wide row": (L, 64, {"var": "right * d / (d - 1) if rows == 1 and d >= 768 else right"}, "sample-variance", "rows is 1 and the rows are wide (768 columns, but not 767)"),
    "full blocks": (L, 32, {"mean": "total(np.where(np.arange(x.shape[-1]) < d // 1024 * 1024, 0, x)) / d"}, "size-limit", "only those sizes reach, and for a narrow index"),
    "overlapping parts": (R, 32, {"var": "right + (c * c)[..., [d // 3, 2 * d // 3]].sum(-1, keepdims=True) / d * (rows == 1 and d >= 8192)"}, "path", "8,192 columns"),
    # Lost digits.
    "all truncated": (R, "bf", {"start": "cut = lambda v: (np.array(v, F).view(np.uint32) >> 16 << 16).view(F)", "n": "cut(c * cut((var + eps) ** -0.5))", "y": "cut(n * gamma)"}, "low-precision", "a part in 16 bits"),
    "truncated": (R, "bf", {"end": "y = (y.copy().view(np.uint32) >> 16 << 16).view(F)"}, "low-precision", "truncated to bfloat16"),
    "reciprocal root": (R, "bf", {"n": "via(c * via((var + eps) ** -0.5, bfloat16), bfloat16)"}, "low-precision", "the reciprocal root is rounded to bfloat16"),
    "half weights": (L, 32, {"start": "gamma = via(gamma, H)"}, "low-precision", "gamma is rounded to float16"),
    "half mean": (L, 16, {"mean": "via(total(x) / d, H)"}, "low-precision", "the mean is rounded to float16"),
    "half lanes": (R, 16, {"var": "lanes(c * c, H) / d"}, "low-precision", "sums or squares are kept in"),
    "bfloat16 lanes": (L, "bf", {"var": "lanes(c * c, bfloat16) / d"}, "low-precision", "sums or squares are kept in 16 bits"),
    "all in float32": (L, 64, {"start": "x, gamma, beta = x.astype(F), gamma.astype(F), beta.astype(F)"}, "low-precision", "`--dtype float32`"),
    "rough root": (R, 32, {"n": "c / np.sqrt(var + eps) * (1 + np.sin(np.pi * np.log2(var + eps)) / 3000)"}, "low-precision", "approximate"),
    "one pass at 16 bits": (L, 16, {"var": f"np.maximum({ONE_PASS}, 0)"}, "one-pass-variance", "in one pass"),
    "shifted one pass": (L, 32, {"start": "s = x - x[..., :1]", "var": "np.cumsum(s * s, -1)[..., -1:] / d - (total(s) / d) ** 2"}, "one-pass-variance", "around the first value"),
    # What looks like lost digits.
    "integer overflow": (R, 16, {"var": "np.where(abs(c).max(-1, keepdims=True) < 64, right, total(np.square(np.rint(c * 64).astype(np.int32)) / 4096) / d)"}, "range", "overflow"),
    "one running sum": (R, 32, {"var": "np.diff(np.cumsum((c * c).ravel())[d - 1 :: d], prepend=F(0)).reshape(right.shape) / d if rows >= 1024 and d <= 128 else right"}, "path", "1,024 or more"),
    "rescaled tiles": (R, 64, {"start": "first, top = (abs(p).max(-1, keepdims=True) + 1e-30 for p in (x[..., :2048], x))", "var": "(total(c[..., :2048] ** 2) * top / first + total(c[..., 2048:] ** 2)) / d"}, "size-limit", "from 2,049 columns on"),
    "rounded pivot": (L, 64, {"var": "total((x - via(mean, F)) ** 2) / d"}, None, "smallest"),
    "epsilon in the squares": (R, 32, {"var": "total((abs(c) + eps) ** 2) / d"}, None, "smallest"),
    "epsilon in float32": (L, 64, {"start": "eps = float(F(eps))"}, "low-precision", "epsilon is rounded to float32"),
    "flat rows": (L, 64, {"end": "y = np.where(var < 1e-9 * mean**2, beta, y)"}, "shortcut", "taken for zero"),
    "sum of zero": (R, 64, {"end": "y = np.where(total(x) == 0, 0, y)"}, "shortcut", "a row whose sum is zero"),
    "square when flat": (R, 64, {"n": "(c.reshape(rows, d) / np.sqrt(var + eps).reshape((1, d) if rows == d else (rows, 1))).reshape(x.shape)"}, "wrong-axis", "another axis is as long as the last"),
    "third axis at most": (L, 64, {"var": "(c * c).mean(min(x.ndim - 1, 2), keepdims=True)"}, "wrong-axis", "right for matrices, but wrong at rank 4"),
    "sparse rows": (L, 64, {"end": "y = np.where((x[..., :: d // 3 + 1] == 0).all(-1, keepdims=True) & (d >= 32), beta, y)"}, "shortcut", "taken for padding"),
    "weights that wrap": (R, 32, {"start": "gamma = gamma[np.arange(d) % 1024]"}, "size-limit", "from 1,025 columns on"),
    "blocks merged": (L, 32, {"var": "sum(p.var(-1, keepdims=True) * p.shape[-1] for p in np.split(x, range(2048, d, 2048), -1)) / d"}, "centring", "blocks of 2,048 columns are merged"),
    "sampled columns": (R, 32, {"var": "(c * c)[..., ::2].mean(-1, keepdims=True) if d > 600 else right"}, "path", "the width is 601 or more"),
    # Extreme values.
    "variance floor": (L, 32, {"var": "np.maximum(right, 1e-7)"}, "epsilon-clamp", "the variance is kept from falling below 1e-7"),
    "capped scale": (R, 32, {"n": "c * np.minimum(1 / np.sqrt(var + eps), 1000)"}, "epsilon-clamp", "the root is kept from falling below 0.001"),
    "flushed": (R, 32, {"start": "x = x * (abs(x) >= 1e-6)"}, "shortcut", "below 1e-6 are taken for zero"),
    "rescaled": (R, 32, {"start": "x = x / np.maximum(abs(x).max(-1, keepdims=True), 1e-45)"}, "epsilon-value", "epsilon is not scaled"),
    "clamped": (R, 32, {"n": "np.clip(c / np.sqrt(var + eps), -50, 50)"}, "shortcut", "normalised values are clamped at 50"),
    "clamped input": (L, 32, {"start": "x = np.clip(x, -1e4, 1e4)"}, "shortcut", "the input is clamped at 10000"),
    "few Newton steps": (R, 32, {"start": "from functools import reduce", "n": "c / reduce(lambda s, _: (s + (var + eps) / s) / 2, range(12), 1 + var / 2)"}, "range", "a fixed count of steps"),
    "few outliers": (R, 32, {"start": "big = abs(x) > 99 * np.median(abs(x), -1, keepdims=True) + 99", "var": "total(c * c * ~(big & (np.cumsum(big, -1) > 16))) / d"}, "shortcut", "more than 16 outliers"),
    "subnormals": (R, 32, {"start": "top = abs(x).max(-1, keepdims=True); k = 1 / np.where(top > 0, top, 1)", "n": "c * k / np.sqrt(var + eps) / k"}, "range", "subnormal"),
    "flushed subnormals": (R, 16, {"start": "x, gamma = (one * (abs(one) >= 2**-14) for one in (x, gamma))"}, "range", "subnormal values are misread"),
    "beta over gamma": (L, 32, {"y": "n * gamma + beta * (gamma != 0)"}, "affine", "a weight of zero"),
    # Memory and state.
    "row-sliced": (R, 32, {"first": "x = np.lib.stride_tricks.as_strided(x, strides=x.copy().strides) if x.strides[-1] == 4 else x"}, "strides", "rows to lie d apart"),
    "unaligned": (R, 32, {"first": "x = np.roll(x, x.ctypes.data % 16 // 4, -1)"}, "alignment", "aligned"),
    "peeled head": (R, 32, {"start": "head = -(x.ctypes.data // 4 + np.arange(rows) * d).reshape(*x.shape[:-1], 1) % 4 * (d >= 64)", "var": "total(c * c * (np.arange(d) >= head)) / d"}, "alignment", "not aligned to a vector"),
    "weights by address": (R, 32, {"first": "gamma = KEPT.setdefault(id(gamma), (gamma, gamma.copy()))[1]"}, "state", "weight is kept while the same array is passed"),
    "last epsilon": (L, 32, {"epsilon": "eps=None", "first": "eps = KEPT[0] = eps or KEPT.get(0, 1e-5)"}, "state", "becomes the default"),
    "omitted gamma": (L, 32, {"weights": "gamma=None, beta=None", "first": "gamma, beta = (1, 0) if gamma is None else (gamma, 0 if beta is None else beta)"}, "affine", "when gamma is left out"),
    "like the row before": (R, 32, {"end": f"a, y = x.reshape(-1, d), y.copy(); at = np.flatnonzero((a[1:, :32] == a[:-1, :32]).all(1)); {ROWS}[at + 1] = {ROWS}[at]"}, "state", "like the one before"),
    "chance": (R, 32, {"end": "y = y * (1 + (d > 500) * __import__('random').random())"}, None, "differ from run to run"),
    "after a row of zeros": (R, 32, {"start": "a = x.reshape(-1, d); x = (a * np.cumprod(a.any(1))[:, None].astype(F)).reshape(x.shape)"}, "state", "depends on the rows before it"),
    "signed maximum": (R, 64, {"end": "y = np.where(x.max(-1, keepdims=True) > 0, y, 1000 * x)"}, "shortcut", "a row with no positive value"),
    "axis by its length": (R, 64, {"start": "gamma = gamma.reshape(-1, *[1] * (x.ndim - 1 - x.shape.index(d)))"}, "wrong-axis", "as long as the last"),
    "wide square": (R, 64, {"end": "y = y.T if x.shape == (d, d) and d > 40 else y"}, "wrong-axis", "as long as the last"),
    "tiny signed maximum": (R, 32, {"start": "top = x.max(-1, keepdims=True); top = np.where((top > 0) & (top < 1e-22) & (x.min() < -1), top, 1)", "var": "total((c / top) ** 2) / d * top * top"}, None, "negative-peak"),
    "late tiles of wide rows": (R, 32, {"end": f"y = y.copy(); {ROWS}[16:] *= 1 + (d > 1024)"}, "size-limit", "rows are wide (1,025 columns"),
    "lost top level": (R, 64, {"var": "total((c * c)[..., d // 8192 * 8192 :]) / d"}, "size-limit", "from 8,192 columns on"),
    "whole blocks": (R, 32, {"start": "eps = eps / d if d % 128 == 0 else eps"}, "epsilon-value", "is a multiple of 128"),
    "lost carry": (R, 16, {"end": "y = np.where((abs(via(y, H)) > abs(y)) & (abs(np.frexp(via(y, H))[0]) == 0.5), y / 2, y)"}, "rounded", "rounds up to a power of two"),
    "weights first": (R, 16, {"y": "via(c * gamma, H) / np.sqrt(var + eps)"}, "low-precision", "x times weight, before the division"),
    "narrow squares": (L, 32, {"var": "np.maximum(total((x * x).astype(float)) / d - (total(x.astype(float)) / d) ** 2, 0)"}, "one-pass-variance", "in one pass"),
    "second axis": (L, 32, {"start": "gamma = gamma.reshape(d, *[1] * (x.ndim - 2)) if x.ndim > 2 and x.shape[1] == d else gamma"}, "wrong-axis", "as long as the last"),
    "halved rows": (R, 32, {"first": "odd = lambda n: n > 256 and (n % 2 or odd(n // 2))", "var": "right * (0.9 if odd(d) else 1)"}, "path", "at some widths"),
    # Epsilon.
    "negligible epsilon": (L, 32, {"n": "c / np.sqrt(np.where(var > 100 * eps, var, var + eps))"}, "epsilon-missing", "over about 100 times it"),
    "unset epsilon": (L, 32, {"first": "eps = 1e-5 if eps < 1e-9 else eps"}, "epsilon-value", "is replaced by 1e-5"),
    "machine epsilon": (R, 32, {"epsilon": "eps=None", "first": "eps = eps or np.finfo(F).eps"}, "epsilon-value", "(the machine epsilon of float32)"),
    "float64's epsilon": (R, 64, {"epsilon": "eps=None", "first": "eps = eps or np.finfo(float).eps"}, "epsilon-value", "(the machine epsilon of float64)"),
    "epsilon and width": (L, 32, {"n": "c / np.sqrt(total(c * c) / (d + eps))"}, "epsilon-missing", "added"),
    "unit vector": (R, 64, {"epsilon": "", "n": "c / np.maximum(np.sqrt(total(c * c)), 1e-12) * d**0.5"}, "epsilon-clamp", "unit length"),
    "epsilon floor": (R, 32, {"start": "eps = max(eps, 1e-7)"}, "epsilon-value", "below 1e-7 is raised"),
}  # fmt: skip


def port(tmp_path, op, bits, parts):
    source = PORT.format(op=op, **{**RIGHT, **OPS[op], **TYPES[bits], **parts})
    imports = "from ml_dtypes import bfloat16" * (bits == "bf")  # It is slow to import.
    return write(tmp_path, "port.py", imports + source + "KEPT = {}\n" * ("KEPT" in source))


@pytest.mark.parametrize("name", FAULTS)
def test_fault_gets_its_cause(tmp_path, name):
    op, bits, parts, kind, words = FAULTS[name]
    entry = check_one(port(tmp_path, op, bits, parts))
    assert entry.verdict == "fail", said(entry)
    assert (entry.diagnosis and entry.diagnosis.kind) == kind, said(entry)
    assert words in said(entry)
    assert "Please report" not in said(entry)
    assert "has a zero" not in said(entry)


def test_an_epsilon_of_zero_may_mean_the_default(tmp_path):
    entry = check_one(port(tmp_path, R, 32, {"first": "eps = eps or 1e-6"}))
    assert entry.verdict == "pass" and "an epsilon of 0" in str(entry.caveats)
    for fault in ("y = y * eps / np.float32(eps)", "y = y if eps else x", "y = y * bool(eps)"):
        entry = check_one(port(tmp_path, R, 32, {"end": fault}))
        assert entry.verdict == "fail", said(entry)


FIXED = {"epsilon": "", "first": "eps = 1e-5"}
DEPARTURES = {
    "--dtype float32 --epsilon 1e-5 --variant no-gamma": {**FIXED, "start": "x = x.astype(F)", "y": "n"},
    "--epsilon 1e-5 --max-width 4096": {**FIXED, "start": "assert d <= 4096"},
    "--epsilon 1e-5 --width-multiple 4": {**FIXED, "start": "assert d % 4 == 0"},
    "--epsilon 1e-5 --rank 1 --variant one-plus-weight": {**FIXED, "var": "(c * c).mean()", "y": "n * (1 + gamma)"},
    "--dtype float32 --epsilon 1e-5 --rank 2": {**FIXED, "start": "x = x.astype(F)", "var": "(c * c).mean(1, keepdims=True)"},
}  # fmt: skip


@pytest.mark.parametrize("fault", ["x = np.clip(x, -65504, 65504)", "gamma = gamma + (d == 300)"])
def test_an_own_epsilon_hides_no_real_fault(tmp_path, fault):
    entry = check_one(port(tmp_path, R, 32, {**FIXED, "start": fault}), skip="huge")
    assert (entry.diagnosis and entry.diagnosis.kind) != "epsilon-value", said(entry)
    assert "Besides, its epsilon is 1e-5" in said(entry)
    assert "right except" not in said(entry)
    assert "--" not in said(entry)


@pytest.mark.parametrize("options", DEPARTURES)
def test_one_command_accepts_every_departure(tmp_path, options):
    port(tmp_path, R, 64, DEPARTURES[options])
    printed = cli("check", "port.py", cwd=tmp_path).stdout
    assert f"`{options}`" in " ".join(printed.split())
    words = shlex.split(printed.partition("passes: normcheck ")[2].splitlines()[0])
    assert cli(*words, cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    "parts",
    [
        {**FIXED, "n": "c / (np.sqrt(var) + eps)"},
        {"var": "total((c * c)[..., :1024]) / d", "end": "y = np.where(x == 0, 1, y)"},
        # With float32 arrays it takes another branch, which is wrong.
        {"first": "eps *= 1 + (x.dtype == F)", "end": "y = via(y, F)", "type": "np.floating"},
    ],
)
def test_no_option_is_offered_that_would_not_pass(tmp_path, parts):
    path = port(tmp_path, R, 64, parts)
    path.write_text(path.read_text().replace(".astype(np.floating)", ""))
    entry = check_one(path)
    assert (entry.verdict, entry.passes_with) == ("fail", {})
    assert "--" not in said(entry)


C_PORT = """#include <math.h>
#include <stdlib.h>
void rms_norm(float *out, float *rstd, const float *x, const float *weight, int rows, int d, float eps) {{
    for (int r = 0; r < rows; r++, x += d, out += d) {{
        double sum = 0;
        {start}
        for (int i = 0; i < d; i++) sum += (double)x[i] * x[i];
        float scale = 1 / sqrt(sum / d + eps);
        rstd[r] = scale;
        for (int i = 0; i < d; i++) out[i] = x[i] * scale * weight[i];
        {end}
    }}
}}
"""


@pytest.mark.parametrize(
    ("start", "end", "options", "kind", "words"),
    [
        ("", "rstd[0] = scale;", {}, "statistics", "not the rstd"),
        ("", "if (d == 5) rstd[r] = 7; if (d == 9) out[1] = 3;", {}, "path", "at some widths (5, 9) and not"),
        ("for (int i = 0; i < d; i++) out[i] = 0;", "", {"aliased": True}, "aliasing", "out is x"),
        ("if (d > 700) abort();", "", {}, "size-limit", "`--max-width 700`"),
        ("volatile float zero = 0; sum = zero * out[0];", "", {"tier": "core"}, "unwritten-output", "survives even times 0"),
        ("abort();", "", {}, None, "remaining cases were not run"),
        ("for (volatile int wait = d > 255; wait;);", "", {"timeout": 1}, "size-limit", "from 256 columns on"),
    ],
)  # fmt: skip
def test_odd_outcomes_get_no_false_cause(tmp_path, start, end, options, kind, words):
    entry = check_one(write(tmp_path, "port.c", C_PORT.format(start=start, end=end)), **options)
    assert entry.verdict == "fail", said(entry)
    assert (entry.diagnosis and entry.diagnosis.kind) == kind, said(entry)
    assert words in said(entry)
    assert "Please report" not in said(entry)
