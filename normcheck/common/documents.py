"""Reads the JSON and TOML files that users write, and says where a mistake in a document is."""

import codecs
import functools
import importlib
import math
import operator
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from normcheck.common.errors import UsageError
from normcheck.common.files import read_limited
from normcheck.common.phrases import suggestion

SPEC_FOLDER = Path(importlib.import_module("normcheck.spec").__path__[0])
MAX_TEXT_MEGABYTES = 1
MAX_JSON_MEGABYTES = 32
MAX_DEPTH = 32
# tomllib's memory grows with the square of a dotted key's length, so long ones are refused first.
_LONG_DOTTED_KEY = rb"""(?:\.[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){%d}""" % MAX_DEPTH

Place = Sequence[str | int]


class Document(NamedTuple):
    path: Path
    data: Any
    line_of: Callable[[Place], int] | None = None

    def error(self, place: Place, message: str) -> UsageError:
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
        line = f":{self.line_of(place)}" if self.line_of else ""
        return UsageError(f"{self.path}{line}: {steps.lstrip('.') or 'the top level'}: {message}")

    def validate(self, schema: str) -> None:
        import jsonschema_rs

        rules = load_schema(schema)
        validator = jsonschema_rs.Draft202012Validator(rules)
        errors = list(validator.iter_errors(self._as_json(self.data, [])))
        # A misspelt key is also a missing one. The spelling is the one to report.
        for error in errors:
            if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.AdditionalProperties):
                known = functools.reduce(operator.getitem, error.schema_path[:-1], rules)
                key = error.kind.unexpected[0]
                cure = suggestion(key, known["properties"])
                raise self.error([*error.instance_path, key], f"unknown key. {cure}")
        for error in errors:
            message = error.message if len(error.message) < 200 else f"...{error.message[-120:]}"
            if error.instance is None:
                message = "it is empty"
            cure = f"Correct it to fit {schema}.schema.json."
            raise self.error(error.instance_path, f"{message}. {cure}")

    def _as_json(self, value: Any, place: Place) -> Any:
        """Convert what YAML and TOML have and JSON lacks: numeric keys, infinities and dates."""
        if isinstance(value, dict):
            return {str(key): self._as_json(item, [*place, key]) for key, item in value.items()}
        if isinstance(value, list):
            return [self._as_json(item, [*place, index]) for index, item in enumerate(value)]
        if isinstance(value, float) and not math.isfinite(value):
            return math.copysign(sys.float_info.max, value)
        if isinstance(value, str | int | float | None):
            return value
        raise self.error(place, f"{value} is no text, number, list or table. Put it in quotes.")


@functools.cache
def load_schema(name: str) -> Any:
    return read_json(SPEC_FOLDER / "schemas" / f"{name}.schema.json").data


def read_json(path: Path) -> Document:
    import orjson

    text = read_limited(path, MAX_JSON_MEGABYTES).removeprefix(codecs.BOM_UTF8)
    try:
        return Document(path, orjson.loads(text))
    except orjson.JSONDecodeError as problem:
        raise UsageError(f"{path}: {problem}. Save it as plain JSON in UTF-8.") from None


def read_toml(path: Path) -> Document:
    import tomllib

    text = read_limited(path, MAX_TEXT_MEGABYTES)
    if re.search(_LONG_DOTTED_KEY, text):
        raise too_deep(path)
    try:
        return Document(path, tomllib.loads(text.decode("utf-8-sig")))
    except ValueError as problem:
        raise UsageError(f"{path}: {problem}. Save it as plain TOML in UTF-8.") from None
    except RecursionError:
        raise too_deep(path) from None


def check_depth(document: Document) -> None:
    nests = _nests_in([document.data])
    for _ in range(MAX_DEPTH - 1):
        nests = [inner for nest in nests for inner in _nests_in(nest)]
    if any(nests):
        raise too_deep(document.path)


def _nests_in(nest: Any) -> list[Any]:
    parts = nest.values() if isinstance(nest, dict) else nest
    if {dict, list}.isdisjoint(map(type, parts)):  # Quick, for a long list of numbers.
        return []
    return [part for part in parts if isinstance(part, dict | list)]


def too_deep(path: Path) -> UsageError:
    return UsageError(f"{path} nests deeper than the limit of {MAX_DEPTH} levels. Flatten it.")
