"""Source text in a runner's language: a case as literals, and a starter file."""

import functools
from collections.abc import Mapping, Sequence

import jinja2

from normcheck.common.phrases import printable
from normcheck.suite.specs import Spec
from normcheck.toolkit import plugins
from normcheck.toolkit.runner import Language


def literals(
    language: Language,
    title: str,
    width: int,
    arrays: Mapping[str, Sequence[float]],
    epsilon: float,
) -> str:
    """Declarations that compile as they are. `x` and `expected` become matrices, the rest rows."""

    def shaped(name: str, values: Sequence[float]) -> list[float] | list[list[float]]:
        rows = [list(values[start : start + width]) for start in range(0, len(values), width)]
        return rows if name in ("x", "expected") else rows[0]

    return _template(language, "literal").render(
        title=printable(" ".join(title.split())).rstrip("\\"),
        arrays={name: shaped(name, values) for name, values in arrays.items()},
        epsilon=epsilon,
    )


def starter(language: Language, spec: Spec) -> str:
    first, *rest = spec.op.split("_")
    camel = first + "".join(map(str.title, rest))
    return _template(language, "starter").render(
        op=spec.op,
        camel=camel,
        pascal=pascal_name(spec),
        weights=spec.weight_names,
        epsilon=spec.default_epsilon,
        formula=spec.formula,
    )


def pascal_name(spec: Spec) -> str:
    return spec.op.title().replace("_", "")


@functools.cache
def _template(language: Language, name: str) -> jinja2.Template:
    text = (plugins.folder("runners") / language.name / f"{name}.jinja").read_text("utf-8")
    return jinja2.Environment(
        trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    ).from_string(text)
