"""Clues in a port's source text, in any language, that further cases are worth running.

A clue only ever adds cases, or a caveat.
"""

import itertools
import re
from collections.abc import Collection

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
_DOCSTRING = rb'(?s)"""(.*?)"""'
# It follows the first line that ends in a colon.
_OWN_DOCSTRING, _LONGEST_DOCSTRING = re.compile(rb'(?s)(?:(?!:\n).)*:\s*"""(.*?)"""'), 8000
_HALF_IN_WORDS = r"(?i)\b(b?)(?:float|fp?)16\b|\bhalf[- ]precision"
_PROMISES_IN_PLACE = (
    r"(?i)\b(?:may|can) (?:alias|equal|be (?:the same|equal to|identical)|point to the same)"
    r"|in[- ]place\b[\w ]{0,20} (?:ok|safe|fine|allowed|supported)\b"
    r"|\b(?:supports?|allows?|safe)\b[\w ]{0,10} in[- ]place"
)
_DENIAL = r"(?i)\bno[tr]?\b|n't|cannot|never|neither|avoid|unsafe|unsupported"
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
    below = b"\n".join(content.splitlines()[line - 1 :])[:_LONGEST_DOCSTRING]
    docstring = _OWN_DOCSTRING.match(below)
    text = b" ".join([_comment_above(content, line), docstring[1] if docstring else b""])
    return any(re.search(_PROMISES_IN_PLACE, claim) for claim in _claims(text))


def documented_halves(content: bytes, line: int) -> list[str]:
    """The 16-bit formats that any docstring names, or the comment above this line."""
    text = b". ".join([_comment_above(content, line), *re.findall(_DOCSTRING, content)])
    names = re.findall(_HALF_IN_WORDS, " ".join(_claims(text)))
    return sorted({f"{prefix.lower()}float16" for prefix in names})


def _comment_above(content: bytes, line: int) -> bytes:
    above = itertools.takewhile(_COMMENT.match, reversed(content.splitlines()[: line - 1]))
    return b" ".join(reversed([*above]))


def _claims(text: bytes) -> list[str]:
    """Its sentences, less any denial."""
    sentences = re.split(r"[.;] ", text.decode("latin-1"))
    return [sentence for sentence in sentences if not re.search(_DENIAL, sentence)]


def _is_defined_once(text: str, function: str) -> bool:
    """Whether `function` has one definition. Otherwise a call may be to an overload or namesake."""
    return (
        len(re.findall(rf"\b{re.escape(function)}\([^;{{}}]*?\)[^;(){{}}\n]*\s*[{{:]", text)) == 1
    )
