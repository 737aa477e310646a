"""How closely a function's name says that it is an op."""

import functools
import itertools
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from normcheck.binder import names
from normcheck.binder.mentions import mention_test, spellings_of
from normcheck.suite.specs import Spec
from normcheck.toolkit.naming import squashed, word_set, words

BACKWARD = "a backward pass"
_OTHER_WORK = {
    word: reason
    for reason, listed in {
        "a test or a benchmark": "test tests bench benchmark check verify validate demo example",
        BACKWARD: "backward backwards bwd bw back backprop derivative vjp jvp",
        "work on gradients": "grad grads gradient jacobian hessian",
        "fused with other work": "residual skip add matmul linear gelu silu relu swish rope quant"
        " quantize quantized gated gate ada adaptive dropout",
    }.items()
    for word in listed.split()
}
_HOUSEKEEPING = frozenset(
    {"init", "load", "create", "make", "new", "free", "destroy", "print", "stats", "statistics"}
    | {"params", "size", "config", "get", "set", "reset", "update", "save"}
)
_NOT_IN_A_WORD = re.compile(r"[^A-Za-z0-9]")
_MEASURES = word_set("shape mask spec flops")
"""A method such as Keras's `compute_output_shape` gives one of these, and not the output."""
WAYS_OF_COMPUTING = {
    "simd", "avx", "sse", "neon", "sve", "fast", "faster", "opt", "optimized", "optimised", "fused",
    "parallel", "par", "threaded", "mt", "omp", "blocked", "tiled", "unrolled", "vectorized",
    "vectorised", "scalar", "ref", "reference", "native", "generic", "slow", "v", "jit", "compiled",
    "welford", "stable", "batched", "flat", "cuda", "gpu", "triton", "custom", "x",
}  # fmt: skip
_NEGATIONS = ("no", "without", "auto")  # An `AutoGrad` class has a forward pass.
_PARTS_OF_A_MODEL = word_set(
    "model net network transformer encoder decoder attention attn embedding embeddings head pooler"
    " classifier classification intermediate mlp ffn dense conv lstm gru rnn cell"
)
_PREPOSITIONS = word_set("per with without no in on of over across before after")
_IN_AN_ACRONYM = r"[A-Z](?=[A-Z]+[a-z])"
_OTHER_NORMS = frozenset({"batch", "group", "instance", "l"})


class Nearness(IntEnum):
    EXACT = 0
    NEAR = 1
    OWNER = 2
    """Any other method of a class that is named like the op."""
    FILE = 3
    """A function such as `normalize`, in a file that is named like the op."""


class Naming(NamedTuple):
    spec: Spec
    nearness: Nearness
    other_work: str = ""
    """What the name says that the function is instead, such as "a backward pass"."""
    is_housekeeping: bool = False
    """Whether the name may as well be a constructor's or a getter's, as `rms_norm_new` may."""


def may_name_an_op(name: str, scope: Sequence[str], stem: str, specs: Iterable[Spec]) -> bool:
    """A quick test that spares `naming` and `derived_op` for most functions of a long file."""
    # An op's name may span the file's and the function's, or the class's and the function's.
    letters = _NOT_IN_A_WORD.sub("", "".join((stem, name, *scope[-1:], name)))
    return mention_test(*specs)(letters.encode())


def naming(name: str, scope: Sequence[str], stem: str, specs: Iterable[Spec]) -> Naming | None:
    """The op that a function's name, class or file suggests, or None. `stem` is the file's."""
    specs = tuple(spec for spec in specs if not spec.is_derived)
    if own := _op_in(name, specs):
        return own
    owner = _op_in(_without_model(scope[-1], stem), specs) if scope else None
    if not (owner or _op_in(stem, specs)):
        return None
    if owner and _only_modifies(scope[-1], owner.spec):
        owner = owner._replace(other_work="a larger part of a model, by its name")
    parts, other_work = words(name), _other_work(name)
    if owner and is_forward(name) and parts[-1] not in _MEASURES:
        plain = "".join(parts) in names.FORWARD_METHODS and not name.startswith("_n")
        nearness = owner.nearness if plain else Nearness.NEAR
        return owner._replace(nearness=nearness, other_work=owner.other_work or other_work)
    if not _HOUSEKEEPING.isdisjoint(parts):
        return None
    if owner:
        is_worth_a_word = not owner.other_work or other_work == BACKWARD
        return Naming(owner.spec, Nearness.OWNER, other_work) if is_worth_a_word else None
    in_file = _op_in(stem, specs) if is_forward(name) or "norm" in "".join(parts) else None
    if in_file and not (other_work or in_file.other_work) and _OTHER_NORMS.isdisjoint(parts):
        return Naming(in_file.spec, Nearness.FILE)
    return None


def derived_op(name: str, scope: Sequence[str], stem: str, specs: Iterable[Spec]) -> Spec | None:
    """The op whose mark stands beside its base's name, as `add` does in `fused_add_rms_norm`.

    A plain name such as `backward` may go by that of its class. It goes by its file's if it has
    no class, or one with a name as plain as `Normalize`.
    """
    specs = tuple(specs)
    is_vague = not scope or set(words(scope[-1])) <= names.PLAIN_WORDS
    around = stem if is_vague else scope[-1]
    if not _op_in(f"{around} {name}", specs):
        return None
    for spec in (spec for spec in specs if spec.is_derived):
        takes_after = is_forward(name) and (scope or not spec.calling.saved)
        # A bare `backward` is the norm's, but a bare `add_residual` only adds.
        may_be_norm = spec.calling.saved or re.search("norm|rms|forward", squashed(name))
        is_bare = takes_after or (may_be_norm and is_plain(name, spec) and has_mark(name, spec))
        text = f"{around} {name}" if is_bare and not _op_in(name, specs) else name
        matched = _op_in(text, specs)
        # A fused add's backward pass is checked as that of its norm.
        fused = [
            each for each in specs if spec.calling.gradient_of and each.calling.interchangeable
        ]
        is_marked = (
            matched
            and (matched.spec.base if matched.spec in fused else matched.spec) is spec.base
            and has_mark(text, spec)
        )
        if matched and (matched.spec is spec or is_marked):
            # A parameter may turn off the work that a setting names, such as dropout.
            allowed = [*spec.calling.marks, *spec.calling.settings]
            allowed += (mark for each in fused for mark in each.calling.marks)
            others = (word for word in words(text) if word not in allowed)
            if not _other_work(" ".join(others)):
                return spec
    return None


def has_mark(name: str, spec: Spec) -> bool:
    return not set(spec.calling.marks).isdisjoint(_affirmed(name))


def leads_with_mark(name: str, spec: Spec) -> bool:
    """Whether the mark precedes the op's name: `add_rms_norm`, but not `rms_norm_add`."""
    assert spec.base
    parts = words(name)
    marks = (at for at, word in enumerate(parts) if word in spec.calling.marks)
    return bears_op_name(name, spec) or any(
        bears_op_name(" ".join(parts[at:]), spec.base) for at in marks
    )


def is_forward(name: str) -> bool:
    parts = words(name)
    return not names.FORWARD_METHODS.isdisjoint(("".join(parts), *parts[:1]))


def is_backward(name: str) -> bool:
    return BACKWARD in map(_OTHER_WORK.get, _affirmed(name))


def is_vague_backward(name: str, scope: Sequence[str]) -> bool:
    """Whether the name is one like `norm_backward`, or a bare `backward` outside any class."""
    rest = {word for word in words(name) if _OTHER_WORK.get(word) != BACKWARD}
    return is_backward(name) and rest <= names.PLAIN_WORDS and ("norm" in rest or not scope)


def tells_of_other_work(name: str) -> bool:
    """Whether a name such as `weight_grad` or `init_scale` shows that it is not a weight."""
    return bool(_other_work(name)) or not _HOUSEKEEPING.isdisjoint(words(name))


def bears_op_name(name: str, spec: Spec) -> bool:
    return _op_in(name, (spec,)) is not None


def is_plain(name: str, spec: Spec) -> bool:
    """Whether the name has only the op's words, and neutral ones such as `forward` or `f32`."""
    return _plain_words(spec).issuperset(words(name))


@functools.cache
def _plain_words(spec: Spec) -> frozenset[str]:
    family = (spec, spec.base) if spec.base else (spec,)
    known = [known for member in family for known in (*member.names, *member.near_names)]
    own = {word for spelled in known for word in (*words(spelled), squashed(spelled))}
    return frozenset({*own, *spec.calling.marks, *names.PLAIN_WORDS})


def names_only_a_way(name: str, spec: Spec) -> bool:
    """Whether all that the name adds is how the op is computed, as `rms_norm_avx2` does."""
    others = (word for word in words(name) if word not in WAYS_OF_COMPUTING and not word.isdigit())
    return is_plain(" ".join(others), spec)


def likely_definition(text: str, specs: Iterable[Spec]) -> tuple[str, int] | None:
    """The name and line of what looks like an op's function, in text that we cannot parse."""
    specs = tuple(specs)
    pattern = r"\b(?:class|struct|def|fn|func|function|sub|let)[ \t]+(\w+)|\b(\w+)[ \t]*(?:[(<]|::)"
    mentions_an_op = mention_test(*specs)
    for number, line in enumerate(text.splitlines(), 1):
        if mentions_an_op(line.encode(errors="replace")):
            identifiers = (match[1] or match[2] for match in re.finditer(pattern, line))
            if name := next((name for name in identifiers if _op_in(name, specs)), None):
                return name, number
    return None


@functools.lru_cache(maxsize=256)
def _op_in(name: str, specs: tuple[Spec, ...]) -> Naming | None:
    """The op named in `name`. The longest match wins: rms_layer_norm is not layer_norm."""
    parts = words(name)
    whole = "".join(parts)
    if not mention_test(*specs)(whole.encode()):
        return None
    matches = [
        (known, spec)
        for spec in specs
        for known in spellings_of(spec)
        if known in whole and _stands_in(known, name)
    ]
    if not matches:
        return None
    _, spec = max(matches, key=lambda match: len(match[0]))
    if whole in map(squashed, spec.names):
        return Naming(spec, Nearness.EXACT)
    return Naming(spec, Nearness.NEAR, _other_work(name), not _HOUSEKEEPING.isdisjoint(parts))


def _without_model(name: str, stem: str) -> str:
    """The name, with a model's name as one word: `KimiLinearRMSNorm` in modeling_kimi_linear."""
    parts, in_file = words(name), " ".join(words(stem))
    if _other_work(name) and parts[0] not in (*_OTHER_WORK, *WAYS_OF_COMPUTING):
        for count in range(2, len(parts)):
            if in_file.endswith(" ".join(parts[:count])) and "norm" not in in_file:
                return " ".join(["".join(parts[:count]), *parts[count:]])
    return name


def _only_modifies(name: str, spec: Spec) -> bool:
    """As in `LayerNormLSTM`, and not in `EncoderLayerNorm` or `LayerNormPerHead`."""
    parts = list(itertools.takewhile(lambda word: word not in _PREPOSITIONS, words(name)))
    nouns = [at for at, word in enumerate(parts) if word in _PARTS_OF_A_MODEL]
    # A model is named for its task, as in `ForMaskedLM`, and a norm for a way, as in `ForCPU`.
    if "for" in parts and not names_only_a_way(" ".join(parts[parts.index("for") + 1 :]), spec):
        nouns.append(parts.index("for"))
    return any(bears_op_name(" ".join(parts[:at]), spec) for at in nouns)


def _stands_in(known: str, name: str) -> bool:
    """Whether `known` is within a word or starts at one: `player_normal` has no layer norm.

    Acronyms run together, as in `OCRRMSNorm`, so there a word may start at any capital.
    """
    parts = words(name)
    starts = ["".join(parts[at:]) for at in range(len(parts))]
    starts += (squashed(name[acronym.start() :]) for acronym in re.finditer(_IN_AN_ACRONYM, name))
    return any(known in part for part in parts) or any(rest.startswith(known) for rest in starts)


def _other_work(name: str) -> str:
    return next(filter(None, map(_OTHER_WORK.get, _affirmed(name))), "")


def _affirmed(name: str) -> list[str]:
    pairs = itertools.pairwise(["", *words(name)])
    return [word for before, word in pairs if before not in _NEGATIONS]
