"""An input with no declared type, in a file that imports several array libraries."""

from collections.abc import Iterator

from normcheck.execution import probing
from normcheck.execution.input_form import InputForm
from normcheck.execution.port_run import PortRun
from normcheck.pipeline.proof import is_about_right


def library_caveats(run: PortRun) -> Iterator[str]:
    if assumption := _assumption(run.form):
        yield f"{assumption}, as the file imports several libraries and nothing says which"


def better_library(run: PortRun) -> str:
    """What else x may be taken for, if a plain row is right then, and wrong as it was passed."""
    rivals = [form for form in run.forms if _assumption(form) not in ("", _assumption(run.form))]
    if not (_assumption(run.form) and rivals) or _gets_a_row_right(run, run.form):
        return ""
    return next((_assumption(form) for form in rivals if _gets_a_row_right(run, form)), "")


def _assumption(form: InputForm) -> str:
    x = form.binding.x
    is_guessed = x.parameter.type.guesses and x.type.assumption and not x.type.tensor
    return f"{x.parameter.name} {x.type.assumption}" if is_guessed else ""


def _gets_a_row_right(run: PortRun, form: InputForm) -> bool:
    conditions = form.conditions(run.spec, run.options)
    row = probing.ordinary_case(run.spec, (1, conditions.width_near(probing.PROBE_WIDTH)))
    return any(map(is_about_right, run.afresh(run.suite.trials([row], conditions), form)))
