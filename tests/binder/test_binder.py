"""The binder, on signatures in the neutral form that every runner reports."""

import pytest

from normcheck.binder.calls import spell
from normcheck.binder.search import find_targets
from normcheck.common.errors import BindError
from normcheck.config.options import Options
from normcheck.suite.specs import load_specs
from normcheck.toolkit.signature import (
    Constructor,
    Function,
    Kind,
    Outline,
    Parameter,
    Structure,
    Type,
)

POINTER = Type(Kind.ARRAY, element="float32", sized=False, writable=True)
TYPES = {
    "ptr": POINTER,
    "const": POINTER._replace(writable=False),
    "vec": Type(Kind.ARRAY),
    "mat": Type(Kind.ARRAY, depth=2),
    "any": Type(Kind.UNKNOWN, guesses=(Type(Kind.ARRAY),)),
    "int": Type(Kind.INTEGER),
    "sizes": Type(Kind.SIZES),
    "real": Type(Kind.REAL),
    "bool": Type(Kind.BOOLEAN),
    "void": Type(Kind.NOTHING),
    "Tensor": Type(Kind.OTHER, "Tensor"),
}

NORMS = {op: spec for op, spec in load_specs().items() if len(spec.inputs) == 1}


def function(text, **notes):
    """From "void name(ptr out, int n)"."""
    returns, _, rest = text.partition(" ")
    name, _, listed = rest.rstrip(")").partition("(")
    pairs = (part.split() for part in listed.split(",") if part)
    *scope, name = name.split(".")
    parameters = tuple(Parameter(word, TYPES[kind]) for kind, word in pairs)
    return Function(name, 1, parameters, TYPES[returns], tuple(scope), **notes)


def bound(*functions, stem="port", **options):
    listed = [function(one) if isinstance(one, str) else one for one in functions]
    targets = find_targets(Outline(tuple(listed)), stem, NORMS, Options(**options))
    if not any(target.bindings or target.error for target in targets):
        return [f"{target.function.name}: {target.reason}" for target in targets]
    targets = [target for target in targets if target.bindings or target.error]
    return [str(one.error) if one.error else spell(one.bindings[0]) for one in targets]


@pytest.mark.parametrize(
    ("signature", "call"),
    [
        ("void rmsnorm(ptr o, ptr x, ptr weight, int size)", "rmsnorm(out, x, weight, d)"),
        (
            "void layernorm_forward(ptr out, ptr mean, ptr rstd, ptr inp, ptr weight, ptr bias, int B, int T, int C)",
            "layernorm_forward(out, mean, rstd, x, gamma, beta, batch, steps, d)",
        ),
        ("void layer_norm(ptr x, const g, const b, int N, int D)", "layer_norm(x, gamma, beta, rows, d)"),
        ("void rms_norm(ptr dst, const src, const w, int m, int n)", "rms_norm(out, x, weight, rows, d)"),
        ("void rms_norm(const p, const q, ptr r, int k, real tiny)", "rms_norm(x, weight, out, d, epsilon)"),
        ("mat LayerNorm(mat data, vec p, vec q, real e)", "LayerNorm(x, gamma, beta, epsilon)"),
        ("vec layerNorm(vec v, vec b_2, vec a_2)", "layerNorm(x, beta, gamma)"),
        ("vec rms_norm(vec input_row, vec norm_weight, real rmsNormEps)", "rms_norm(x, weight, epsilon)"),
        (
            "void rmsnorm(ptr out, ptr x, int xOffset, ptr w, int wOff, int dim)",
            "rmsnorm(out, x, offset(x), weight, offset(weight), d)",
        ),
        ("void rms_norm(ptr y, const x, const w, int frames, int features)", "rms_norm(out, x, weight, rows, d)"),
        ("any rms_norm(any tokens, any weight)", "rms_norm(x, weight)"),
        ("void rms_norm(ptr x, ptr w, int x_len, int w_len)", "rms_norm(x, weight, count, d)"),
        ("any layer_norm(any x, any g, any b, any B, any D, any e)", "layer_norm(x, gamma, beta, rows, d, epsilon)"),
        ("any layer_norm(any features, any scale, any offset)", "layer_norm(x, gamma, beta)"),
        ("any rms_norm(any m, any s)", "rms_norm(x, weight)"),
        ("any rms_norm(any x, any xOffset, any w, any wOffset, any hidden)", "rms_norm(x, offset(x), weight, offset(weight), d)"),
        ("any layer_norm(any input, any normalized_shape, any weight, any bias)", "layer_norm(x, shape, gamma, beta)"),
        ("void rms_norm(const X, int ldx, ptr Y, int ldy, const w, int M, int N)", "rms_norm(x, stride(x), out, stride(out), weight, rows, d)"),
        ("void rms_norm(ptr x, const gamma, int C, int H, int W, int rows)", "rms_norm(x, weight, d, 1, 1, rows)"),
        ("void rms_norm(const x, const w, ptr y, ptr rstd_out, int rows, int cols)", "rms_norm(x, weight, out, rstd, rows, d)"),
        ("vec layer_norm(vec x, real \u03b5, vec \u03b2, vec \u03b3)", "layer_norm(x, epsilon, beta, gamma)"),
        ("void rms_norm(ptr z, const y, const w, int d)", "rms_norm(out, x, weight, d)"),
    (
        "void rms_norm(ptr out, const x, const w, int heads, int seq, int head_dim, int stride)",
        "rms_norm(out, x, weight, steps, batch, d, batch_stride)",
    ),
    ("void rms_norm(int n, ptr x, int incx, const w)", "rms_norm(d, x, increment, weight)"),
        ("vec T5LayerNorm.forward(vec x, vec w)", "forward(x, weight)"),
    ],
)  # fmt: skip
def test_roles(signature, call):
    assert bound(signature) == [call]


def test_the_divisor_is_the_width():
    signature = "void rms_norm(ptr x, ptr w, int n, int N)"
    assert bound(function(signature, divisors=frozenset("n"))) == ["rms_norm(x, weight, d, rows)"]


@pytest.mark.parametrize(
    ("signatures", "calls"),
    [
        (["void rms_norm(ptr x, ptr w, int p, int q)"], ["rms_norm(x, weight, rows, d)", "rms_norm(x, weight, d, rows)"]),
        (["void rms_norm(ptr p, ptr q, ptr r, int d)"], ["rms_norm(out, x, weight, d)", "rms_norm(x, weight, out, d)"]),
        (["vec layer_norm(vec a, vec b, vec c)"], ["layer_norm(x, beta, gamma)", "layer_norm(x, gamma, beta)"]),
    ],
)  # fmt: skip
def test_a_real_choice_offers_calls_that_bind(signatures, calls):
    (message,) = bound(*signatures)
    for call in calls:
        assert f"--call '{call}'" in message
        assert bound(*signatures, call=call) == [call]


def test_every_name_of_the_op_counts_but_other_work_never_does():
    near, exact = "vec rmsnorm_fast(vec x, vec w)", "vec RMSNorm(vec x, vec w)"
    others = [
        f"vec {name}(vec x, vec w)"
        for name in ("rmsnorm_backward", "fused_add_rms_norm", "testRmsNorm")
    ]
    assert bound(near, exact, *others) == ["rmsnorm_fast(x, weight)", "RMSNorm(x, weight)"]
    assert bound(near, *others) == ["rmsnorm_fast(x, weight)"]
    assert bound(*others) == [
        "rmsnorm_backward: a backward pass",
        "fused_add_rms_norm: fused with other work",
        "testRmsNorm: a test or a benchmark",
    ]


def test_a_method_that_gives_a_measure_of_the_output_is_not_the_op():
    methods = [function(f"vec RMSNorm.{name}(vec x, vec w)") for name in ("call", "compute_mask")]
    targets = find_targets(Outline(tuple(methods)), "port", NORMS, Options())
    assert [target.function.name for target in targets if target.bindings] == ["call"]


def test_the_method_of_a_vaguely_named_class_is_offered():
    functions = (function("vec softmax(vec x)"), function("vec Norm.activate(vec x, vec w)"))
    with pytest.raises(BindError, match=r"If Norm\.activate is one"):
        find_targets(Outline(functions), "port", NORMS, Options())


def test_every_overload_is_checked():
    assert len(bound("vec rms_norm(vec x, vec w)", "mat rms_norm(mat x, vec w)")) == 2
    assert len(bound("vec rms_norm_f32(vec x, vec w)", "vec rms_norm_f64(vec x, vec w)")) == 2


def test_the_file_may_name_the_op():
    assert bound("vec normalize(vec x, vec w)", stem="rms_norm") == ["normalize(x, weight)"]


def test_function_and_op_override_the_name():
    assert bound("vec layer_norm(vec x, vec w)", function="layer_norm", op="rms_norm") == [
        "layer_norm(x, weight)"
    ]
    assert bound("vec f(vec x, vec g, vec b)", function="f") == ["f(x, gamma, beta)"]


@pytest.mark.parametrize(
    ("signature", "way_forward"),
    [
        ("vec layer_norm(vec x, vec gamma)", "--variant no-beta"),
        ("void layer_norm(const x, const gamma, ptr z, int n)", "--variant no-beta"),
        ("void rms_norm(ptr x, const w, const rstd, int n)", "--call"),
        ("any rms_norm(any x, any w, any b)", "--call"),
        ("vec rms_norm(vec x, real eps)", "--variant no-gamma"),
        ("void rms_norm(ptr x, ptr w)", "--max-width N --width-multiple N"),
        ("vec rms_norm(vec x, vec w, int layer)", "--call"),
        ("vec rms_norm(vec x, vec w, real dropout)", "--call"),
        ("vec rms_norm(vec x, vec residual, vec w)", "--call"),
    ],
)
def test_what_cannot_be_bound_has_a_way_forward(signature, way_forward):
    (message,) = bound(signature)
    assert way_forward in message


def test_numbers_and_nulls_stand_as_arguments():
    call = "rms_norm(x, weight, null, d, 3, 1e-05, false)"
    assert bound("void rms_norm(ptr x, ptr w, ptr z, int n, int k, real e, bool t)", call=call) == [
        call
    ]


@pytest.mark.parametrize(
    "call", ["f(x, weight)", "f(x, weight, x)", "f(d, weight, x)", "f(x, what, d)"]
)
def test_a_call_that_does_not_fit_is_refused(call):
    (message,) = bound("void f(ptr x, ptr w, int n)", call=call, op="rms_norm")
    assert message.startswith("f ")


def binding_of(listed, **options):
    listed = function(listed) if isinstance(listed, str) else listed
    (target,) = find_targets(Outline((listed,)), "port", NORMS, Options(**options))
    return target.bindings[0]


@pytest.mark.parametrize(
    ("signature", "guesses"),
    [
        ("void rmsnorm(ptr o, ptr x, ptr weight, int size)", ()),
        ("vec layer_norm(vec sample, vec g, vec b, real eps)", ()),
        ("vec rms_norm(vec residual, vec w)", ()),
        ("vec layer_norm(vec x, vec p, vec q)", ("p is taken for gamma", "q is taken for beta")),
        ("vec rms_norm(vec x, vec w, real tiny)", ("tiny is taken for epsilon",)),
        ("void rms_norm(ptr x, const w, int m, int n)", ("n is taken for d",)),
    ],
)
def test_what_names_do_not_state_is_a_guess_until_a_call_states_it(signature, guesses):
    binding = binding_of(signature)
    assert binding.guesses == guesses
    assert binding_of(signature, call=spell(binding)).guesses == ()


def struct(*fields, **notes):
    members = tuple(Parameter(name, TYPES[kind]) for kind, name in map(str.split, fields))
    structure = Structure(members, (Constructor(),), **notes)
    return Type(Kind.RECORD, fields=members, structure=structure)


@pytest.mark.parametrize(
    ("fields", "chosen", "is_guess"),
    [
        (("vec mean", "vec rstd", "vec scaled"), "scaled", False),
        (("vec normalized", "vec output"), "output", False),
        (("vec x_hat", "vec affine", "vec cache"), "affine", True),
        (("vec first", "mat second"), "second", False),
        (("vec first", "vec second"), "first", True),
    ],
)
def test_the_output_among_the_fields_of_a_result(fields, chosen, is_guess):
    binding = binding_of(function("vec rms_norm(vec x, vec w)")._replace(returns=struct(*fields)))
    assert [part.name for part in binding.output.path] == [chosen]
    assert bool(binding.guesses) == is_guess


@pytest.mark.parametrize(
    ("fields", "depth", "is_guess"),
    [
        (("vec data",), 1, False),
        (("vec m_values", "int rows", "int cols"), 2, True),
        (("vec data", "sizes shape", "sizes strides"), None, False),
    ],
)
def test_a_struct_of_data_and_sizes_is_an_array(fields, depth, is_guess):
    parameters = (Parameter("x", struct(*fields, is_whole=True)), Parameter("w", TYPES["vec"]))
    binding = binding_of(function("vec rms_norm()")._replace(parameters=parameters))
    assert binding.x.type.tensor
    assert (binding.x.type.depth, bool(binding.guesses)) == (depth, is_guess)


@pytest.mark.parametrize("name", ["add_one", "layer", "flags", "status"])
def test_an_integer_that_counts_nothing_is_not_taken_for_the_rows(name):
    (message,) = bound(f"void rms_norm(ptr y, const x, const w, int d, int {name})")
    assert f"has {name}" in message and "not clear" in message
