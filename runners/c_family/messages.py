"""What the user reads when a build fails."""

import os
from collections.abc import Sequence

from normcheck.binder.calls import spell
from normcheck.binder.targets import WRAPPER_CURE
from normcheck.binding import Binding
from normcheck.errors import BuildError
from normcheck.workshop import Finished

GLUE = "<normcheck>"
"""The file name that the compiler gives to the glue and the harness."""

_MOST_LINES = 20
_LONGEST_LINE = 400


def line_directive(name: str) -> bytes:
    """Makes the compiler count the next line as the first of that file."""
    letters = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}"
        for byte in os.fsencode(name)
    )
    return f'#line 1 "{"".join(letters)}"\n'.encode()


def error_count(result: Finished) -> int:
    return len(_errors(result.output)) or result.status


def compile_error(output: str, missing: Sequence[str], bindings: Sequence[Binding]) -> BuildError:
    errors = _errors(output)
    if bindings and errors and errors[0].startswith(GLUE) and not _is_unclosed(output):
        calls = " or ".join(map(spell, bindings))
        opening = f"the inferred call, {calls}, does not compile. {WRAPPER_CURE}"
        return BuildError(f"{opening}{_not_found(missing)}{_excerpt(output)}")
    return BuildError(f"it does not compile:{_excerpt(output)}{_not_found(missing)}")


def link_error(output: str, missing: Sequence[str]) -> BuildError:
    cure = "Name the sources or libraries that it needs, as in --flags='util.c -lblas'."
    return BuildError(f"it does not link:{_excerpt(output)}\n{cure}{_not_found(missing)}")


def _errors(output: str) -> list[str]:
    return [line for line in output.splitlines() if "error: " in line]


def _is_unclosed(output: str) -> bool:
    return "at end of input" in output or "expected '}'" in output


def _not_found(missing: Sequence[str]) -> str:
    cure = "Give the folder to look in with --flags=-IFOLDER."
    return f"\nNot found: {', '.join(missing)}. {cure}" if missing else ""


def _excerpt(output: str) -> str:
    lines = output.splitlines()
    shown = [line[:_LONGEST_LINE] for line in lines[:_MOST_LINES]]
    return "".join(f"\n{line}" for line in (*shown, *["..."] * (len(lines) > _MOST_LINES)))
