"""What the names in real ports mean. The names of ops and of their weights are in the specs."""

from normcheck.toolkit.binding import Role
from normcheck.toolkit.naming import squashed, word_set, words

FORWARD_METHODS = word_set(
    "forward call apply operator normalize normalise norm compute run evaluate infer process"
    " transform exec execute fwd invoke predict calculate calc feedforward"
)
PRECISION_WORDS = word_set("f d fp bf 16 32 64 float double half")
PLAIN_WORDS = (
    FORWARD_METHODS
    | PRECISION_WORDS
    | word_set(
        "cpu row rows vec matrix batch inplace in place into impl kernel naive simple np numpy"
        " torch my 1 2 3 fn func op wrapper pass function prop propagate propagation"
    )
)
"""Words that may stand beside an op's name without changing the op, as in `rms_norm_cpu`."""

RESIDUALS = word_set("residual resid residualstream")
_EPSILON = word_set("eps epsilon epsilons epilson epislon epsilion")
SMALL_NUMBERS = word_set("e ep tiny small delta tol")
NOT_EPSILON = word_set(
    "momentum dropout rate prob factor offset mean var variance std scale lr clip"
)

WIDTHS = word_set(
    "d c w e dim dims ndim dimension width cols col ncols numcols columns numcolumns ncolumns"
    " dimsize hiddendim hiddensize"
    " hidden features nfeatures numfeatures feature embd nembd emb embed embedding channels"
    " numchannels dmodel modeldim inner normalizedshape normsize rowsize rowlen rowlength nc"
)
ROWS = word_set(
    "b t s r nr rows nrows numrows rowcount batch batches batchsize bs bsz seq seqlen sequence"
    " tokens ntokens numtokens height outer samples steps timesteps bt vectors"
)
COLUMNS = word_set("cols ncols numcols columns")
OBJECT_WIDTHS = word_set("inputsize insize vectorsize layersize modelsize units")
BLOCK_SIZES = word_set("blocksize blockdim threads nthreads tpb")
LAUNCH_SETTINGS = word_set("kernel blocks grid shared smem shmem thread warps sm sms")
STRIDES = word_set("stride pitch ld ldx ldy lda ldo")
INCREMENTS = {"incx": ("x",), "incy": ("out",), "inc": None}
"""The array whose elements each spaces. A bare `inc` may space the weights too."""
COUNTS = word_set("total numel nelem nelements elements elems")
EITHER_SIZE = word_set("n m k h l size sz len length count cnt num")
OFFSETS = word_set("offset off ofs start pos begin base")
AXES = word_set("axis axes")
SHAPES = word_set("normalizedshape normshape shape")
SWITCHES_ON = word_set(
    "bias usebias withbias hasbias affine elementwiseaffine useaffine learnable scale usescale"
    " withscale center useweight withweight hasweight learnablescale"
)
CACHES = word_set("cache caches ctx context saved stats statistics sigma")
# These are in order, the likeliest first, as a harness may have to look for them.
OUTPUTS = ("out", "output", "outputs", "y", "result", "results", "res")
NORMALIZED = ("normalized", "normalised", "normed")
TENSOR_DATA = (
    *("data", "values", "value", "vals", "elements", "elems", "array", "arr", "buf", "buffer"),
    *("storage", "flat", "dataptr", "mutabledata", "rawdata", "ptr", "val", "0"),
)
TENSOR_CONTENTS = (
    *("getdata", "getvalue", "tovec", "asslice", "toarray", "float32", "float32s", "float32data"),
    *("asf32", "asf32slice", "tof32", "tof32vec", "tovecf32", "dataf32", "f32data"),
    *("f32", "fp32", "floatdata", "asfloat", "dataas", "rawptr", "cpudata", "hostdata"),
    *("tensor", "items", "item"),
)
"""Further names for the numbers, which count only in a tensor or a box."""
TENSOR_SIZE = {
    **dict.fromkeys(word_set("rows nrows numrows rowcount r height"), "rows"),
    **dict.fromkeys(word_set("cols ncols numcols colcount columns numcolumns c width"), "cols"),
    **dict.fromkeys(word_set("stride rowstride"), "stride"),
    **dict.fromkeys(word_set("len length size numel count nelem numelements totalsize"), "count"),
    **dict.fromkeys(word_set("rank ndim ndims numdims numdim numaxes"), "rank"),
}
TENSOR_SIZES = {
    **dict.fromkeys(word_set("shape getshape dims dimensions sizes size extents"), "shape"),
    **dict.fromkeys(word_set("stride strides"), "strides"),
}
TRAINING_SETTINGS = word_set("lr rate clip dropout momentum decay")
PLACEMENTS = word_set("device dtype")
SETTERS = word_set("set init initialize initialise load with")
SWITCHES_OFF = word_set(
    "training train istraining inplace verbose debug addunitoffset unitoffset zerocenteredgamma"
    " zerocenteredweight"
)


def is_epsilon(name: str) -> bool:
    return not _EPSILON.isdisjoint((squashed(name), *words(name)))


def size_role(name: str) -> Role | None:
    """The role that an integer's name gives it, if only one is possible."""
    whole, parts = squashed(name), set(words(name))
    # A single letter counts only as a whole name: the b in b_len is a bias, not a batch.
    for candidates in ({whole}, {part for part in parts if len(part) > 1}):
        for role, known in ((Role.COUNT, COUNTS), (Role.ROWS, ROWS), (Role.WIDTH, WIDTHS)):
            if candidates & known:
                return role
    return None


def is_either_size(name: str) -> bool:
    parts = words(name)
    return bool(parts) and (parts[-1] in EITHER_SIZE or parts[0] in ("n", "num"))


def is_stride(name: str) -> bool:
    return not STRIDES.isdisjoint(words(name))
