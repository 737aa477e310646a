"""Reads the YAML, JSON and TOML files that users write, and says where a mistake in one is."""

import codecs
import functools
import importlib
import math
import operator
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from normcheck.common.errors import UsageError
from normcheck.common.files import read_limited
from normcheck.common.phrases import suggestion

SPEC_FOLDER = Path(importlib.import_module("normcheck.spec").__path__[0])
MAX_TEXT_MEGABYTES = 1
MAX_JSON_MEGABYTES = 32
MAX_DEPTH = 32
MAX_YAML_NODES = 200_000
# tomllib takes memory by the square of a key's length, so such a key must not reach it.
_LONG_DOTTED_KEY = rb"""(?:\.[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){%d}""" % MAX_DEPTH

_NESTING: dict[type, int] = {
    yaml.MappingStartEvent: 1,
    yaml.SequenceStartEvent: 1,
    yaml.MappingEndEvent: -1,
    yaml.SequenceEndEvent: -1,
}

Place = Sequence[str | int]


class _Loader(yaml.CSafeLoader):
    """Reads 1e-5 as a number, as YAML 1.2 does. PyYAML follows 1.1, which wants a dot."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"),
    list("-+0123456789."),
)


class _PartLoader(_Loader, yaml.composer.Composer):
    """Builds one node at a time, which libyaml's own composer cannot."""

    def __init__(self, text: bytes) -> None:
        _Loader.__init__(self, text)
        yaml.composer.Composer.__init__(self)

    def skip_node(self) -> None:
        depth = 0
        while depth := depth + _NESTING.get(type(self.get_event()), 0):
            pass


class Document(NamedTuple):
    path: Path
    data: Any
    yaml_text: bytes = b""

    def error(self, place: Place, message: str) -> UsageError:
        steps = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
        line = f":{_line(self.yaml_text, place)}" if self.yaml_text else ""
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
        """YAML and TOML have more than JSON does: keys that are numbers, infinities and dates."""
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


def read_yaml(path: Path, schema: str) -> Document:
    """Our own files are validated by the tests and by `generate`, not at each start."""
    text = read_limited(path, MAX_TEXT_MEGABYTES)
    ours = path.parent == SPEC_FOLDER
    try:
        if not ours:
            _check_structure(path, text)
        document = Document(path, yaml.load(text, _Loader), text)
    except yaml.MarkedYAMLError as problem:
        line = problem.problem_mark.line + 1 if problem.problem_mark else 1
        raise UsageError(f"{path}:{line}: {problem.problem}. Correct the YAML.") from None
    except (yaml.YAMLError, ValueError) as problem:
        cause = str(problem).splitlines()[0]
        raise UsageError(f"{path}: {cause}. Save it as plain YAML in UTF-8.") from None
    if not ours:
        document.validate(schema)
    return document


def read_yaml_part(path: Path, first: str | None = None, end: str | None = None) -> Document:
    """Builds only the top-level keys from `first` up to `end`, of one of our own files."""
    text = path.read_bytes()
    loader: Any = _PartLoader(text)
    for _ in ("stream", "document", "mapping"):
        loader.get_event()
    data: dict[str, Any] = {}
    while loader.check_event(yaml.ScalarEvent) and (key := loader.get_event().value) != end:
        if data or first in (None, key):
            data[key] = loader.construct_document(loader.compose_node(None, None))
        else:
            loader.skip_node()
    return Document(path, data, text)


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
        raise _too_deep(path)
    try:
        return Document(path, tomllib.loads(text.decode("utf-8-sig")))
    except ValueError as problem:
        raise UsageError(f"{path}: {problem}. Save it as plain TOML in UTF-8.") from None
    except RecursionError:
        raise _too_deep(path) from None


def check_depth(document: Document) -> None:
    level = [document.data]
    for _ in range(MAX_DEPTH):
        nests = (item for item in level if isinstance(item, dict | list))
        level = [part for nest in nests for part in (nest.values() if type(nest) is dict else nest)]
    if level:
        raise _too_deep(document.path)


def _too_deep(path: Path) -> UsageError:
    return UsageError(f"{path} nests deeper than the limit of {MAX_DEPTH} levels. Flatten it.")


class _Collection(NamedTuple):
    anchor: str | None
    nodes_before: int
    children: list[str | None]
    heights: list[int]
    is_mapping: bool

    def repeated_key(self) -> str | None:
        keys = Counter(self.children[::2] if self.is_mapping else ())
        return next((key for key, count in keys.items() if key and count > 1), None)


def _check_structure(path: Path, text: bytes) -> None:
    """Refuse deep nesting, aliases that multiply and repeated keys, before anything is built."""
    stack: list[_Collection] = []
    anchored: dict[str | None, tuple[int, int]] = {}
    nodes = 0
    for event in yaml.parse(text, _Loader):
        height = 0
        if isinstance(event, yaml.CollectionStartEvent):
            is_mapping = isinstance(event, yaml.MappingStartEvent)
            stack.append(_Collection(event.anchor, nodes, [], [0], is_mapping))
            anchored[event.anchor] = (0, MAX_DEPTH + 1)  # An alias inside itself has no end.
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            closed = stack.pop()
            height = max(closed.heights) + 1
            anchored[closed.anchor] = (nodes - closed.nodes_before, height)
            if key := closed.repeated_key():
                line = event.end_mark.line + 1 if event.end_mark else 1
                raise UsageError(f"{path}: {key} is given twice, before line {line}. Keep one.")
        elif isinstance(event, yaml.AliasEvent):
            size, height = anchored.get(event.anchor, (1, 0))
            nodes += size
        elif isinstance(event, yaml.ScalarEvent):
            nodes += 1
        if stack and isinstance(
            event, yaml.CollectionEndEvent | yaml.AliasEvent | yaml.ScalarEvent
        ):
            stack[-1].children.append(getattr(event, "value", None))
            stack[-1].heights.append(height)
        if len(stack) + height > MAX_DEPTH:
            raise _too_deep(path)
        if nodes > MAX_YAML_NODES:
            limit = f"the limit of {MAX_YAML_NODES:,} values, with its aliases expanded"
            raise UsageError(f"{path} is over {limit}. Make it smaller.")


def _line(text: bytes, place: Place) -> int:
    """The line of the place, or of as much of it as exists."""
    node: Any = yaml.compose(text, _Loader)
    line = 0
    for step in place:
        if isinstance(node, yaml.MappingNode):
            pair = next((pair for pair in node.value if pair[0].value == str(step)), None)
            if pair is None:
                break
            line, node = pair[0].start_mark.line, pair[1]
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
    return line + 1
