"""An op's spec: the one source of its names, constants and case recipes."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from normcheck.common.documents import SPEC_FOLDER, Document, read_yaml
from normcheck.common.errors import UsageError
from normcheck.common.phrases import suggestion
from normcheck.toolkit import plugins

if TYPE_CHECKING:
    from normcheck.toolkit.operation import Operation

CATALOGUE = "faults.yaml"


class Weight(NamedTuple):
    """A parameter with one value for each column."""

    name: str
    neutral: float
    aliases: tuple[str, ...]


class Variant(NamedTuple):
    omits: str | None = None
    adds_one_to: str | None = None
    allows: tuple[str, ...] = ()


class CoreLimits(NamedTuple):
    rank: int
    max_rows: int
    max_width: int
    max_magnitude: float
    max_epsilon: float


class Precision(NamedTuple):
    name: str
    bits: int
    min_exponent: int
    max_exponent: int
    underflow_exponent: int
    accumulates_in: str | None = None

    @property
    def roundoff(self) -> float:
        return 2.0**-self.bits

    @property
    def largest(self) -> float:
        return (2 - 2 * self.roundoff) * 2.0**self.max_exponent


class Tolerance(NamedTuple):
    absolute: float
    fair_below: float
    per_column: float
    constant: float
    conditioning_constant: float
    max_conditioning: float
    precisions: Mapping[str, Precision]


class Spec:
    """Equal only to itself, so it can key a cache."""

    def __init__(self, document: Document) -> None:
        data = document.data
        self.document = document
        self.op: str = data["op"]
        self.formula: str = data["formula"]
        self.mathematics: str = data["mathematics"]
        self.names: tuple[str, ...] = (self.op, *data.get("names", ()))
        self.near_names: tuple[str, ...] = tuple(data.get("near_names", ()))
        self.default_epsilon = float(data["default_epsilon"])
        self.weights = tuple(
            Weight(entry["name"], float(entry["neutral"]), tuple(entry.get("aliases", ())))
            for entry in data["parameters"]
        )
        self.weight_names = tuple(weight.name for weight in self.weights)
        self.variants = {name: Variant(**how) for name, how in data.get("variants", {}).items()}
        self.core = CoreLimits(**data["tiers"]["core"])
        self.tolerance = _tolerance(data["tolerance"])
        for name, variant in self.variants.items():
            weight = variant.omits or variant.adds_one_to or ""
            if weight not in self.weight_names:
                cure = suggestion(weight, self.weight_names)
                raise document.error(["variants", name], f"no such parameter. {cure}")

    @functools.cached_property
    def operation(self) -> "Operation":
        """Loaded on first use, as it imports NumPy."""
        table = plugins.operations()
        if self.mathematics not in table:
            cure = suggestion(self.mathematics, table)
            raise self.document.error(["mathematics"], f"there is none of that name. {cure}")
        count = table[self.mathematics].weight_count
        if len(self.weights) != count:
            message = f"{self.mathematics} has {count}. List them all."
            raise self.document.error(["parameters"], message)
        return table[self.mathematics]

    @property
    def is_ours(self) -> bool:
        return self.document.path.parent == SPEC_FOLDER


def load_specs(folder: Path | None = None) -> dict[str, Spec]:
    """The specs in a folder, by op. By default, our own."""
    folder = folder or SPEC_FOLDER
    paths = sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in (".yaml", ".yml")
        and path.name != CATALOGUE
        and path.name[0] != "."
    )
    if not paths:
        raise UsageError(f"{folder} holds no spec. Give a folder with one YAML file for each op.")
    specs: dict[str, Spec] = {}
    for path in paths:
        spec = _our_spec(path) if folder == SPEC_FOLDER else Spec(read_yaml(path, "spec"))
        if spec.op in specs:
            other = specs[spec.op].document.path
            raise spec.document.error(["op"], f"{other} defines it too. Keep one of the two.")
        specs[spec.op] = spec
    return specs


def choose_spec(specs: Mapping[str, Spec], op: str) -> Spec:
    if op not in specs:
        raise UsageError(f"there is no op {op}. {suggestion(op, specs)}")
    return specs[op]


def is_about_another_op(pattern: str, spec: Spec) -> bool:
    """One file may hold several ops, and then one list of patterns serves them all."""
    return pattern.partition("/")[0] in load_specs().keys() - {spec.op}


@functools.cache
def _our_spec(path: Path) -> Spec:
    """Without the stored families, which are most of the file and which a check has as JSON."""
    head, _, rest = path.read_bytes().partition(b"\nfamilies:")
    text = head + b"".join(rest.partition(b"\nrun_time:")[1:])
    return Spec(read_yaml(path, "spec", text))


def _tolerance(data: Any) -> Tolerance:
    precisions = {name: Precision(name, **entry) for name, entry in data["precisions"].items()}
    return Tolerance(data["absolute"], data["fair_below"], **data["bound"], precisions=precisions)
