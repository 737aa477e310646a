"""Clues in a port's source text, in any language, that further cases are worth running.

A clue adds cases, a precision or a caveat. Where one replaces a precision, the verdict says so.
"""

import itertools
import re
from collections.abc import Collection, Iterable

_STATE_WORDS = (
    *("cache", "memoi", "pool", "scratch", "workspace", "arena", "buf", "last_", "prev"),
    *("global ", "nonlocal ", "thread_local", "threadlocal", "__dict__", "attr(", "resize("),
    *("mutable ", "&mut self", "static mut", "static std::"),
)
_STATE = (
    # A variable of the file, which is not plainly a constant.
    r"(?m)^(?!(?:pub |static |export |inline )*const\w*\b[^=\n]*= *[-\d(.]"
    r"|[A-Z_\d, ]+= *(?:[-\d(]|[\w., ]+$)"
    r"|(?:using|typedef|use|import|package|module|exports?|if)\b)\w[^(\n]*[=;]|^var "
    r"|\bstatic\b(?![^=\n]*(?:const|final \w+ \w+ *= *[-\d]))[^(\n]*[=;]"
    # A field or a default argument that is filled later.
    r"|(?:self|this)\.#?\w+ *(?:[+?|]+=|\[.*\] *=[^=]|= *(?:None|null|0\b))|= *(?:\{\}|\[\])[,)]"
)
_COMMENT = re.compile(rb"\s*(?:/[/*]|\*|# )")
# It follows the first line that ends in a colon.
_DOCSTRING, _LONGEST_DOCSTRING = re.compile(rb'(?s)(?:(?!:\n).)*:\s*"""(.*?)"""'), 8000
_FLOAT64 = rb"(?i)(?:float|fp?)64|double|promote|result_type"
_HALF_IN_WORDS = r"(?i)\b(b?)(?:float|fp?)16\b|\bhalf[- ]precision"
_PROMISES_IN_PLACE = (
    r"(?i)\b(?:may|can) (?:alias|equal|be (?:the same|equal to|identical)|point to the same)"
    r"|in[- ]place\b[\w ]{0,20} (?:ok|safe|fine|allowed|supported)\b"
    r"|\b(?:supports?|allows?|safe)\b[\w ]{0,10} in[- ]place"
)
_DENIAL = r"(?i)\bno[tr]?\b|n't|cannot|never|neither|avoid|unsafe|unsupported|raise|reject"
_REFUSAL = r"(?i)assert|check|require|raise|throw|abort|panic|exit|err|fail|return(?! +\w+\()"


def keeps_state(content: bytes) -> bool:
    """Whether the source suggests state that outlives a call, such as a cache or a global."""
    text = content.decode("latin-1")
    lowered = text.lower()
    return any(word in lowered for word in _STATE_WORDS) or bool(re.search(_STATE, text))


def half_precisions(content: bytes) -> list[str]:
    """The 16-bit formats that the source takes from a library, as in `torch.bfloat16`."""
    names = re.findall(rb"\.(bfloat16|float16|half)\b", content)
    return sorted({name.decode().replace("half", "float16") for name in names})


def half_branches(content: bytes, mentions: Collection[str]) -> list[str]:
    """The 16-bit formats that a function which `mentions` these names has code of its own for."""
    if {"dtype", "element_size"}.isdisjoint(mentions):
        return []
    code = re.sub(rb"\bassert .*", b"", content)
    if re.search(rb"element_size\(\) *(?:[=<]= *2|< *4)", code) and "element_size" in mentions:
        return ["bfloat16", "float16"]
    tests = re.findall(rb"dtype +(?:[!=]=|is|in|not in) [^\n:]*", code)
    spelled = {name.replace("half", "float16") for name in mentions if "dtype" in mentions}
    return [name for name in half_precisions(b" ".join(tests)) if name in spelled]


def converts_back(content: bytes) -> bool:
    """Whether the code computes in a wide type, and returns its input's type."""
    mentions = set(re.findall(r"\.(\w+)", content.decode("latin-1")))
    widens = not {"float", "float32", "double", "float64"}.isdisjoint(mentions)
    converts = not {"to", "type", "astype", "cast"}.isdisjoint(mentions) and "dtype" in mentions
    return widens and (converts or "type_as" in mentions)


def stays_within_float32(content: bytes) -> bool:
    """Whether the code takes float32 from a library, and nothing in the text is about float64."""
    return b".float32" in content and not re.search(_FLOAT64, content)


def half_weights(content: bytes) -> list[str]:
    """The 16-bit formats in which a PyTorch layer always makes its weights."""
    return half_precisions(b" ".join(re.findall(rb"self\.\w+ *= *[\w.]*Parameter\(.*", content)))


def works_in_place(content: bytes, function: str, parameters: list[str], x: str, out: str) -> bool:
    """Whether the source calls `function` with x as out, or tests `x == out` and allows it."""
    text = re.sub(r"(?s)/\*.*?\*/|(?://|# )[^\n]*|\"\"\".*?\"\"\"", "", content.decode("latin-1"))
    # A word before the name makes it a declaration.
    for call in re.finditer(rf"(?<![\w.>:])(?<![\w*] ){re.escape(function)}\(([^;()]*)\)", text):
        given = dict(zip(parameters, map(str.strip, call[1].split(",")), strict=False))
        is_whole = call[1].count(",") + 1 == len(parameters)
        if is_whole and given[x] == given[out] and given[x] not in ("NULL", "nullptr", "None", "0"):
            return _is_defined_once(text, function)
    pair = "|".join(
        rf"\b{a} *(?:[!=]==?|is(?: not)?) *{b}\b(?![.\[])" for a, b in ((x, out), (out, x))
    )
    tests = re.findall(rf"(?m)^.*(?<![*.])(?:{pair}).*\n.*\n?.*", text)
    return bool(tests) and not any(re.search(_REFUSAL, test) for test in tests)


def is_documented_in_place(content: bytes, line: int) -> bool:
    return any(re.search(_PROMISES_IN_PLACE, claim) for claim in _claims(content, line))


def documented_halves(content: bytes, line: int) -> list[str]:
    """The 16-bit formats that the comments of the function on this line name."""
    return _halves_in(_claims(content, line))


def summarised_halves(content: bytes, line: int) -> list[str]:
    """Those in the first sentence about that function or its class, which says what it is for."""
    above = content.splitlines()[:line]
    classes = [number for number, text in enumerate(above, 1) if text.startswith(b"class ")]
    is_method = above[-1][:1].isspace() if above else False
    places = [line, *classes[-1:] * is_method]
    firsts = (_sentences(content, place)[0] for place in places)
    return _halves_in(first for first in firsts if not re.search(_DENIAL, first))


def _halves_in(sentences: Iterable[str]) -> list[str]:
    names = re.findall(_HALF_IN_WORDS, " ".join(sentences))
    return sorted({f"{prefix.lower()}float16" for prefix in names})


def _claims(content: bytes, line: int) -> list[str]:
    return [each for each in _sentences(content, line) if not re.search(_DENIAL, each)]


def _sentences(content: bytes, line: int) -> list[str]:
    """Those of the comment above this line, and of the docstring below it."""
    lines = content.splitlines()
    above = [*itertools.takewhile(_COMMENT.match, reversed(lines[: line - 1]))]
    docstring = _DOCSTRING.match(b"\n".join(lines[line - 1 :])[:_LONGEST_DOCSTRING])
    text = b" ".join([*reversed(above), docstring[1] if docstring else b""]).decode("latin-1")
    return re.split(r"[.;]\s|\n\s*\n", text.strip())


def _is_defined_once(text: str, function: str) -> bool:
    """Whether `function` has one definition. Otherwise a call may be to an overload or namesake."""
    return (
        len(re.findall(rf"\b{re.escape(function)}\([^;{{}}]*?\)[^;(){{}}\n]*\s*[{{:]", text)) == 1
    )
