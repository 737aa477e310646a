"""A case: inputs, and the outputs that the reference gives for them."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from normcheck.toolkit.operation import Array, Arrays

SECOND_CALL = "second-call"
"""The layout in which the same call was just made, and its gradients are still in the buffers."""
THROUGH_SUM = "through-sum"
"""The layout in which a fused add's sum has a gradient too. It equals dx, and so doubles it."""
BROADCAST = "broadcast"
"""The layout in which x has a stride of 0 along an axis that repeats its values."""
STRIDED = "strided"
"""The layout in which the elements of a row lie apart."""
LAYOUTS = (
    "contiguous",
    STRIDED,
    "transposed",
    "row-sliced",
    "unaligned",
    "reused",
    "aliased",
    "batch-sliced",
    "swapped",
    SECOND_CALL,
    THROUGH_SUM,
    BROADCAST,
)
BATCH_VIEWS = ("batch-sliced", "swapped")
"""The layouts in which each row is contiguous, but the leading axes cannot be merged into one."""
VIEWS = (STRIDED, "transposed", *BATCH_VIEWS, BROADCAST)
"""The layouts that a port must take if it takes arrays of every rank."""
ANY_VIEW = "views"
"""The --select or --skip pattern for every case whose input is not contiguous."""


class Staging(NamedTuple):
    """How a run-time case is presented to a port: its size, layout and omitted arguments."""

    repeat_rows_to: int = 0
    repeat_values: int = 1
    omit_epsilon: bool = False
    layout: str = LAYOUTS[0]
    nan_row: int | None = None
    row_stride: int = 0
    """The elements from the start of one row to the next, or 0 if the rows are packed."""
    omit_weight: tuple[str, ...] = ()
    rounded: bool = False
    """Whether the values are rounded to the port's precision, so that they use all its digits."""
    tight_sums: float = 0.0
    one_rounding: bool = False
    """This and `tight_sums` ask for a tighter error bound. See `Arithmetic`."""
    shifted: str = ""
    """The one buffer that is unaligned or has the row stride, or "" for all of them."""


class Case(NamedTuple):
    id: str
    why: str
    tags: tuple[str, ...]
    dtypes: tuple[str, ...] | None
    """The precisions at which the case is fair. None if they have not been computed yet."""
    inputs: Arrays
    """x and every other input of its shape, by name."""
    weights: tuple[Array, ...]
    epsilon: float
    outputs: Arrays
    """The expected values of the required outputs. Empty if they have not been computed yet."""
    staging: Staging = Staging()

    @property
    def x(self) -> Array:
        return self.inputs["x"]

    @property
    def family(self) -> str:
        parts = self.id.split("/")
        return parts[1] if len(parts) > 2 else "other"

    @property
    def width(self) -> int:
        return int(self.x.shape[-1])

    @property
    def rows(self) -> Array:
        return self.x.reshape(-1, self.width)

    def matches(self, pattern: str) -> bool:
        """Whether a tag, the family, the id or the id less its op fits the pattern."""
        names = (self.id, self.id.partition("/")[2], self.family, *self.tags)
        if pattern == ANY_VIEW and self.staging.layout in (*VIEWS, "row-sliced"):
            return True
        return any(fnmatchcase(name, pattern) for name in names) or self.id.startswith(
            pattern.rstrip("/") + "/"
        )
