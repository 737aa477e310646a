"""An op's spec: the one source of its names, constants and case recipes."""

import functools
from collections import ChainMap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from normcheck.common.documents import SPEC_FOLDER, Document, Place
from normcheck.common.errors import UsageError
from normcheck.common.phrases import suggestion
from normcheck.suite.calling import Calling, read_calling
from normcheck.suite.parsed_specs import read_our_specs, read_spec
from normcheck.suite.spec_parts import (
    CoreLimits,
    Input,
    Variant,
    Weight,
    read_output,
    read_tolerance,
)
from normcheck.toolkit import plugins

if TYPE_CHECKING:
    from normcheck.toolkit.operation import Operation

CATALOGUE = "faults.yaml"
THRESHOLD, SEQUENCE = "threshold", "sequence"
"""The families that are made for each port: at the sizes in its source, and runs of calls."""
_INHERITED = ("parameters", "default_epsilon", "variants", "tiers", "tolerance")


class Spec:
    """One op's spec. It is compared by identity, so it can be the key of a cache."""

    def __init__(self, document: Document, others: Mapping[str, "Spec"]) -> None:
        self.document, self.others = document, others
        data = document.data
        self.base = self.other(data["extends"], ["extends"]) if "extends" in data else None
        """The spec named by `extends`, which supplies what this one leaves out."""
        if self.base and self.base.base:
            message = f"{self.base.op} extends another itself. Name {self.base.base.op}."
            raise document.error(["extends"], message)
        inherited = self.base.document.data if self.base else {}
        data = {**{key: inherited[key] for key in _INHERITED if key in inherited}, **data}
        self.defaults: Mapping[str, Any] = inherited.get("defaults", {}) | data.get("defaults", {})
        self.op: str = data["op"]
        self.formula: str = data["formula"]
        self.mathematics: str = data["mathematics"]
        self.names: tuple[str, ...] = (self.op, *data.get("names", ()))
        self.near_names: tuple[str, ...] = tuple(data.get("near_names", ()))
        self.default_epsilon = float(data["default_epsilon"])
        self.inputs = tuple(
            Input(entry["name"], tuple(entry.get("aliases", ())))
            for entry in data.get("inputs", [{"name": "x"}])
        )
        self.input_names = tuple(entry.name for entry in self.inputs)
        outputs = map(read_output, data.get("outputs", [{"name": "y"}]))
        self.outputs = {output.name: output for output in outputs}
        self.primary_output = next(iter(self.outputs))
        """The name of the output that every port gives, which has x's shape."""
        self.required_outputs = tuple(
            name for name, output in self.outputs.items() if not output.optional
        )
        self.further_results = tuple(
            name for name, output in self.outputs.items() if output.optional and output.per != "row"
        )
        """The optional outputs that are not per-row statistics. Audits and exports include them."""
        self.weights = tuple(
            Weight(entry["name"], float(entry["neutral"]), tuple(entry.get("aliases", ())))
            for entry in data["parameters"]
        )
        self.weight_names = tuple(weight.name for weight in self.weights)
        self.variants = {name: Variant(**how) for name, how in data.get("variants", {}).items()}
        self.core = CoreLimits(**data["tiers"]["core"])
        self.tolerance = read_tolerance(data["tolerance"])
        calling = data.get("calling", {})
        like = self.other(calling["like"], ["calling", "like"]) if "like" in calling else None
        self.calling: Calling = read_calling(calling, like.calling if like else Calling())
        self.is_derived = bool(self.base and self.calling.marks)
        """Whether ports are named as the base op plus a marker word, as in `rms_norm_backward`."""
        self.plain = self.base if self.base and self.is_derived else self
        """The op that this one is derived from, or else itself. It may only borrow from `base`."""
        self._check_names()

    def per(self, name: str) -> str:
        """Whether the named array has one value for each "element", "row" or "column" of x."""
        described = self.outputs.get(name) or self.calling.saved.get(name)
        return described.per if described else "column" if name in self.weight_names else "element"

    def other(self, op: str, place: Place) -> "Spec":
        """The spec of `op`. If there is none, the error points to `place` in this spec."""
        if op not in self.others:
            raise self.document.error(place, f"there is no op {op}. {suggestion(op, self.others)}")
        return self.others[op]

    def _check_names(self) -> None:
        """Check what the schema cannot: that names refer to one another rightly."""
        document = self.document
        known = ("rows", "width", *self.input_names, *self.weight_names)
        for key in self.defaults.keys() - known:
            cure = suggestion(str(key), known)
            raise document.error(["defaults", str(key)], f"unknown key. {cure}")
        primary = self.outputs[self.primary_output]
        if primary.optional or primary.per != "element":
            message = "the first output is the main one. Make it required, and one per element."
            raise document.error(["outputs", 0], message)
        for number, output in enumerate(self.outputs.values()):
            if not output.optional and output.conventions != (output.name,):
                message = "only an optional output can have conventions. Remove them."
                raise document.error(["outputs", number], message)
        for name, variant in self.variants.items():
            weight = variant.omits or variant.adds_one_to or ""
            if weight not in self.weight_names:
                cure = suggestion(weight, self.weight_names)
                raise document.error(["variants", name], f"no such parameter. {cure}")

    @functools.cached_property
    def operation(self) -> "Operation":
        """The op's mathematics, checked against the spec. Loaded on first use: it imports NumPy."""
        table = plugins.operations()
        if self.mathematics not in table:
            cure = suggestion(self.mathematics, table)
            raise self.document.error(["mathematics"], f"there is none of that name. {cure}")
        operation = table[self.mathematics]
        if len(self.weights) != operation.weight_count:
            message = f"{self.mathematics} has {operation.weight_count}. List them all."
            raise self.document.error(["parameters"], message)
        if sorted(self.input_names) != sorted(operation.inputs):
            message = f"{self.mathematics} has {', '.join(operation.inputs)}. List just those."
            raise self.document.error(["inputs"], message)
        for number, output in enumerate(self.outputs.values()):
            for name in set(output.conventions).difference(operation.quantities):
                cure = suggestion(name, operation.quantities)
                message = f"{self.mathematics} does not compute {name}. {cure}"
                raise self.document.error(["outputs", number], message)
        return operation

    def recipes(self, section: str) -> Any:
        """The entries of a section: `examples`, `families` or `run_time`."""
        return self.document.data.get(section, ())

    @functools.cached_property
    def threshold_recipes(self) -> Sequence[Mapping[str, Any]]:
        inherited = self.base.threshold_recipes if self.base else ()
        return tuple(self.document.data.get("thresholds", inherited))

    @property
    def is_ours(self) -> bool:
        return self.document.path.parent == SPEC_FOLDER


def load_specs(folder: Path | None = None) -> dict[str, Spec]:
    """The specs in a folder, by op. By default, our own."""
    if folder is None or folder == SPEC_FOLDER:
        return dict(_our_specs())
    return _linked([read_spec(path) for path in _spec_files(folder)], load_specs())


@functools.cache
def _our_specs() -> dict[str, Spec]:
    return _linked(read_our_specs(_spec_files(SPEC_FOLDER)), {})


def _spec_files(folder: Path) -> list[Path]:
    paths = sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in (".yaml", ".yml")
        and path.name != CATALOGUE
        and path.name[0] != "."
    )
    if not paths:
        raise UsageError(f"{folder} holds no spec. Give a folder with one YAML file for each op.")
    return paths


def _linked(documents: list[Document], ours: dict[str, Spec]) -> dict[str, Spec]:
    """Build the specs, by op. Those that extend another are built after their bases."""
    specs: dict[str, Spec] = {}
    for document in sorted(documents, key=lambda document: "extends" in document.data):
        spec = Spec(document, ChainMap(specs, ours))
        if spec.op in specs:
            other = specs[spec.op].document.path
            raise spec.document.error(["op"], f"{other} defines it too. Keep one of the two.")
        specs[spec.op] = spec
    return specs


def op_names() -> str:
    """Our own ops, for a help text."""
    return "one of " + ", ".join(load_specs())


def choose_spec(specs: Mapping[str, Spec], op: str) -> Spec:
    if op not in specs:
        raise UsageError(f"there is no op {op}. {suggestion(op, specs)}")
    return specs[op]


def is_about_another_op(pattern: str, spec: Spec) -> bool:
    """Whether a case pattern names another op. One list of patterns serves all a file's ops."""
    return pattern.partition("/")[0] in load_specs().keys() - {spec.op}
