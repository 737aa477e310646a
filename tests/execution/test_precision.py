"""The precision at which a port is judged, where its input declares none."""

import pytest
from support import check_one, said, without_diagnosis, write

from normcheck import check

JAVASCRIPT = """function rmsNorm(x, weight, eps = 1e-6) {{
  const out = new {array}(x.length);
  let squares = 0;
  for (const value of x) squares += value * value;
  const root = Math.sqrt(squares / x.length + eps);
  for (let i = 0; i < x.length; i++) out[i] = x[i] * weight[i] / root;
  return {result};
}}
"""
NUMPY = """import numpy as np
def rms_norm(x, weight, eps=1e-6):
    {start}
    return (x * weight / np.sqrt((x * x).mean(-1, keepdims=True) + eps)).astype({dtype})
"""


@pytest.mark.needs("node")
@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("result", ["out", "{ out, cache: { root } }"])
def test_the_typed_array_that_is_returned_sets_the_precision(tmp_path, bits, result):
    port = write(tmp_path, "port.js", JAVASCRIPT.format(array=f"Float{bits}Array", result=result))
    entry = check_one(port, select="example")
    assert (entry.verdict, entry.dtype) == ("pass", f"float{bits}")
    assert ("what it returns" in said(entry)) == (bits == 32)


@pytest.mark.parametrize("made", ["np.empty(x.shape, np.float32)", "np.array(x, dtype=np.float32)"])
def test_a_port_that_fills_a_narrower_array_is_judged_at_its_precision(tmp_path, made):
    fill = "y[...] = x / np.sqrt((x * x).mean(-1, keepdims=True) + eps) * weight"
    source = f"import numpy as np\ndef rms_norm(x, weight, eps):\n y = {made}\n {fill}\n return y"
    entry = check_one(write(tmp_path, "port.py", source), select="example")
    assert (entry.verdict, entry.dtype) == ("pass", "float32")


@pytest.mark.parametrize(("mean_of", "dtype"), [("h", "float32"), ("x", "float64")])
def test_a_cast_of_the_input_counts_only_if_nothing_else_reads_it(tmp_path, mean_of, dtype):
    root = f"np.sqrt(({mean_of} ** 2).sum(-1, keepdims=True) / x.shape[-1] + eps)"
    body = f" h = np.asarray(x, np.float32)\n return h / {root} * weight"
    source = f"import numpy as np\ndef rms_norm(x, weight, eps):\n{body}"
    assert check_one(write(tmp_path, "port.py", source), select="example").dtype == dtype


@pytest.mark.parametrize(
    ("start", "dtype"), [("", "np.float32"), ("x = np.asarray(x, dtype=np.float32)", "'f4'")]
)
def test_a_first_or_final_cast_sets_the_precision(tmp_path, start, dtype):
    port = write(tmp_path, "port.py", NUMPY.format(start=start, dtype=dtype))
    entry = check_one(port, select="example")
    assert (entry.verdict, entry.dtype) == ("pass", "float32")
    assert "it is judged at float32" in said(entry)


def test_a_port_that_narrows_only_some_results_is_held_to_float64(tmp_path):
    port = NUMPY.format(start="", dtype="'f4' if x.shape[-1] < 9 else 'f8'")
    with without_diagnosis():
        entry = check_one(write(tmp_path, "port.py", port), tier="core")
    assert (entry.verdict, entry.dtype) == ("fail", "float64")


def test_each_function_of_a_file_has_its_own_precision(tmp_path):
    narrow = NUMPY.format(start="", dtype="'f4'")
    wide = NUMPY.format(start="", dtype="'f8'").replace("rms_norm", "rms_norm_fast")
    entries = check(write(tmp_path, "port.py", narrow + wide), select="example").candidates
    assert [(each.verdict, each.dtype) for each in entries] == [
        ("pass", "float32"),
        ("pass", "float64"),
    ]


def test_a_16_bit_format_that_the_source_names_is_reported_as_not_judged(tmp_path):
    start = "least = np.finfo(np.float16).tiny"
    port = write(tmp_path, "port.py", NUMPY.format(start=start, dtype="weight.dtype"))
    assert "names float16, which was not judged" in said(check_one(port, select="example"))
    assert "not judged" not in said(check_one(port, select="example", dtype="float16"))


@without_diagnosis()
@pytest.mark.parametrize(
    ("branch", "verdicts"),
    [
        ("x = x.astype(np.float32)", ["pass", "pass"]),
        ("x = x.astype(np.float32) - 1", ["pass", "fail"]),
        ("raise TypeError", ["pass"]),
    ],
)
def test_a_branch_for_a_16_bit_format_is_judged_too(tmp_path, branch, verdicts):
    source = NUMPY.format(start=f"if x.dtype == np.float16: {branch}", dtype="weight.dtype")
    entries = check(write(tmp_path, "port.py", source), select="example").candidates
    assert [entry.verdict for entry in entries] == verdicts
    assert [entry.dtype for entry in entries] == ["float64", "float16"][: len(verdicts)]


@pytest.mark.parametrize(("shift", "offer"), [(0, {"epsilon": 1e-3}), (1, {})])
def test_an_option_is_offered_only_if_the_16_bit_branch_passes_with_it(tmp_path, shift, offer):
    start = f"x = x.astype(np.float32) - {shift} if x.dtype == np.float16 else x"
    source = NUMPY.format(start=start, dtype="weight.dtype").replace("1e-6", "1e-3")
    entry = check_one(write(tmp_path, "port.py", source), select=["example", "default-epsilon"])
    assert (entry.verdict, entry.passes_with) == ("fail", offer)


def test_a_format_that_only_a_docstring_names_is_a_caveat(tmp_path):
    source = NUMPY.format(start='"""The reference for our bf16 kernel."""', dtype="x.dtype")
    entry = check_one(write(tmp_path, "port.py", source), select="example")
    assert entry.verdict == "pass" and "names bfloat16, which was not judged" in said(entry)


CONVERTING = """import numpy as np
def rms_norm(x, weight, eps=1e-6):
    \"""{comment}\"""
    wide = x.astype(np.float32)
    squares = np.square({squared}).mean(-1, keepdims=True, dtype=np.float32)
    return (weight * (wide / np.sqrt(squares + eps))).astype(x.dtype)
"""


@without_diagnosis()
@pytest.mark.parametrize(
    ("comment", "squared", "verdicts"),
    [
        ("For float16 activations.", "wide", {"float32": "pass", "float16": "pass"}),
        ("For float16 activations.", "x", {"float32": "pass", "float16": "fail"}),
        ("For float16.\n\n    x is not changed.", "x", {"float32": "pass", "float16": "fail"}),
        ("Not for narrow types, e.g. float16.", "wide", {"float64": "fail"}),
        ("For float16, float32 or float64.", "wide", {"float64": "fail"}),
    ],
)
def test_a_port_that_converts_is_judged_at_the_format_that_it_names(
    tmp_path, comment, squared, verdicts
):
    port = write(tmp_path, "port.py", CONVERTING.format(comment=comment, squared=squared))
    assert {entry.dtype: entry.verdict for entry in check(port).candidates} == verdicts


def test_a_chain_of_casts_counts_as_its_narrowest(tmp_path):
    start = "x = np.asarray(x, np.float16).astype(np.float32)"
    entry = check_one(write(tmp_path, "port.py", NUMPY.format(start=start, dtype="'f8'")))
    assert (entry.verdict, entry.dtype) == ("pass", "float16")


@pytest.mark.needs("node")
def test_an_untyped_port_on_the_bits_of_numbers_is_not_failed(tmp_path):
    source = JAVASCRIPT.format(array="Uint16Array", result="out")
    entry = check_one(write(tmp_path, "port.js", source), select=["example", "rows/n3"])
    assert entry.verdict == "error" and "16-bit integers" in said(entry)


BITS = """const wide = new Float32Array(1), word = new Uint32Array(wide.buffer);
const decode = (bits) => ((word[0] = bits << 16), wide[0]);
const encode = (value) => ((wide[0] = value), (word[0] + {half}) >>> 16);
function rmsNormBf16(x: Uint16Array, weight: Uint16Array, eps: number) {{
  const squares = x.reduce((sum, bits) => sum + decode(bits) ** 2, 0);
  const root = Math.sqrt(squares / x.length + eps);
  const y = Array.from(x, (bits, i) => (decode(bits) * decode(weight[i])) / root);
  return {result};
}}
"""


@pytest.mark.needs("node")
@pytest.mark.parametrize(
    ("half", "result", "verdict"),
    [
        ("0x8000", "Uint16Array.from(y, encode)", "pass"),
        ("0", "Uint16Array.from(y, encode)", "fail"),
        ("0", "Float32Array.from(y)", "pass"),
    ],
)
@without_diagnosis()
def test_a_declared_uint16array_holds_the_bits_of_numbers(tmp_path, half, result, verdict):
    entry = check_one(write(tmp_path, "port.ts", BITS.format(half=half, result=result)))
    assert (entry.verdict, entry.dtype) == (verdict, "bfloat16"), said(entry)


@pytest.mark.needs("node")
def test_an_untyped_port_that_rounds_every_result_is_asked_for_its_precision(tmp_path):
    port = write(
        tmp_path, "port.js", JAVASCRIPT.format(array="Array", result="out.map(Math.fround)")
    )
    entry = check_one(port, tier="core")
    assert (entry.verdict, entry.passes_with) == ("error", {"dtype": "float32"}), said(entry)
    with without_diagnosis():
        assert check_one(port, tier="core", dtype="float64").verdict == "fail"


@pytest.mark.parametrize(("dtype", "has_caveat"), [(None, True), ("float16", False)])
def test_conversions_that_no_case_tested_are_a_caveat(tmp_path, dtype, has_caveat):
    start = "given = x.dtype; x = x.astype(np.promote_types(given, np.float32))"
    port = write(tmp_path, "port.py", NUMPY.format(start=start, dtype="given"))
    entry = check_one(port, select="example", dtype=dtype)
    assert (entry.verdict, "converts between dtypes" in said(entry)) == ("pass", has_caveat)
