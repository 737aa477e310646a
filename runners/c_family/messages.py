"""What the user reads when a build fails."""

from collections.abc import Sequence

from normcheck.common.errors import BuildError, CallBuildError
from normcheck.toolkit.context import Finished

from .assembly import GLUE

_MOST_LINES = 20
_LONGEST_LINE = 400


def error_count(result: Finished) -> int:
    return len(_errors(result.output)) or result.status


def blames_glue(output: str) -> bool:
    errors = _errors(output)
    return bool(errors) and errors[0].startswith(GLUE)


def compile_error(output: str, missing: Sequence[str] = ()) -> BuildError:
    """Without the errors in the glue, which follow from the port's own."""
    own = output.partition(f"\n{GLUE}:")[0]
    shown = own if _errors(own) else output
    return BuildError(f"it does not compile:{_excerpt(shown)}{_not_found(missing)}")


def call_error(output: str, missing: Sequence[str]) -> BuildError:
    return CallBuildError(f"{_excerpt(output)}{_not_found(missing)}".lstrip("\n"))


def link_error(output: str, missing: Sequence[str]) -> BuildError:
    cure = "Name the sources or libraries that it needs, as in --flags='util.c -lblas'."
    return BuildError(f"it does not link:{_excerpt(output)}\n{cure}{_not_found(missing)}")


def _errors(output: str) -> list[str]:
    return [line for line in output.splitlines() if "error: " in line]


def _not_found(missing: Sequence[str]) -> str:
    cure = "Give the folder to look in with --flags=-IFOLDER."
    return f"\nNot found: {', '.join(missing)}. {cure}" if missing else ""


def _excerpt(output: str) -> str:
    lines = output.splitlines()
    shown = [line[:_LONGEST_LINE] for line in lines[:_MOST_LINES]]
    if len(lines) > _MOST_LINES:
        shown.append("...")
    return "".join(f"\n{line}" for line in shown)
