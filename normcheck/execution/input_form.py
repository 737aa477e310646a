"""How to pass x to a port whose signature leaves it open: as rows, one row, or an array."""

import math
from typing import NamedTuple

from normcheck.config.options import Options
from normcheck.execution.gradients import takes_a_gradient_of_the_sum
from normcheck.suite.case import SECOND_CALL, STRIDED, THROUGH_SUM
from normcheck.suite.specs import Spec
from normcheck.suite.trials import Conditions, Trial
from normcheck.toolkit.binding import STRIDES, Argument, Binding, Role
from normcheck.toolkit.signature import MOST_AXES


class InputForm(NamedTuple):
    binding: Binding
    serial: int
    """The binding's index, among those that the program was built for."""
    rank: int | None
    """The rank of the input to one call. None if each case keeps its own rank."""
    flat: bool = False
    """Whether the rows of a call lie end to end in one buffer."""
    empty_out: bool = False
    """Whether the port appends to its output, which must then start empty."""
    fill: float = math.nan
    """What an output buffer holds before the call."""
    tells_each_axis: bool = False
    """Whether the shape beside a flat buffer is the case's own, and not (rows, d)."""
    is_padded: bool = True
    """Whether an array that has an offset parameter starts after some padding."""
    only_ranks: tuple[int, ...] = ()
    """The ranks that the port takes, if it refuses others. If there is one, it is `rank`."""
    may_overwrite: bool = False
    """Whether the port's name, or the user, says that it works in place."""
    keeps_input: bool = False
    """Whether x must stay unchanged, because the port was seen to return a new array at times."""
    width_axis: int = -1
    """Where the normalised axis stands: 0 for tokens in columns, 1 for channels first."""
    weight_rank: int = 1
    """The rank to pass a weight in, where its type leaves that open."""
    keeps_axis: bool = True
    """Whether a saved value for each row has a last axis of length 1, where its type is open."""
    conventions: tuple[str, ...] = ()
    """The conventions that a run has shown the port's further outputs to follow."""
    tuning: int = 0
    """The index of the configuration that Triton's autotuners are to choose."""

    def conditions(self, spec: Spec, options: Options) -> Conditions:
        binding = self.binding
        epsilon = binding.find(Role.EPSILON)
        present = {value.array for value in binding.values()}
        # A weight that the op does not use may still go into an output that it is given.
        if not (spec.base and spec.base.primary_output in present):
            present.update(spec.calling.unused)
        return Conditions(
            binding.precision,
            options.epsilon or spec.default_epsilon,
            "never" if not epsilon else "optionally" if epsilon.optional else "always",
            epsilon.type.element if epsilon else "float64",
            tuple(
                name
                for name, variant in spec.variants.items()
                if name in options.variant or (variant.omits and variant.omits not in present)
            ),
            options.tolerance,
            options.max_width,
            options.width_multiple,
            width_power_of_two=options.width_power_of_two,
            takes_views=binding.x.type.depth is None,
            one_row=self.rank == 1,
            optional_outputs=binding.further_outputs,
            conventions=self.conventions,
            layouts=self._layouts(spec, options),
            takes_row_stride=len(spec.inputs) == 1 and self._takes_row_stride(),
            optional_weights=self._optional_weights(spec),
        )

    def _optional_weights(self, spec: Spec) -> tuple[str, ...]:
        """The weights that a case may omit. Not the first, if only its length gives the width."""
        tells_width = self.flat and not self.binding.find(Role.WIDTH)
        optional = {value.array for value in self.binding.values() if value.optional}
        return tuple(name for name in spec.weight_names[int(tells_width) :] if name in optional)

    def _layouts(self, spec: Spec, options: Options) -> tuple[str, ...]:
        binding = self.binding
        has_offset = binding.find(Role.OFFSET)
        applies = {
            STRIDED: self.takes_increments,
            "row-sliced": binding.x.type.depth is None,
            # A port that takes only multiples of a width may count on their alignment too.
            "unaligned": not options.width_multiple,
            "reused": True,
            SECOND_CALL: spec.calling.gradient_of and not binding.trains,
            THROUGH_SUM: takes_a_gradient_of_the_sum(binding),
            "aliased": options.aliased and binding.find(Role.OUT) and not has_offset,
        }
        return tuple(layout for layout, holds in applies.items() if holds)

    def _takes_row_stride(self) -> bool:
        """Whether to pad rows. Not with an element count, which may or may not include padding."""
        binding = self.binding
        return self.flat and any(map(binding.find, STRIDES)) and not binding.find(Role.COUNT)

    @property
    def takes_increments(self) -> bool:
        """Whether to space elements. Among several rows, each array must have a row stride too."""
        binding = self.binding
        spaced, strided = (
            {array for each in binding.values() if each.role is role for array in spaced_by(each)}
            for role in (Role.INCREMENT, Role.STRIDE)
        )
        is_told = binding.x.type.depth == 1 and not binding.find(Role.COUNT)
        is_told = is_told and bool(spaced and binding.find(Role.WIDTH))
        return is_told and (spaced <= strided if self.flat else self.rank == 1)

    def shape_of(self, trial: Trial) -> tuple[int, ...]:
        """The shape of one call's input, before any flattening, and with the width last."""
        if self.rank == 1:
            return (*[1] * ((self.binding.x.type.depth or 1) - 1), trial.width)
        if room := self._room_for_rows():
            return (*_within(room, trial.row_count), trial.width)
        rank = self.rank
        if not rank and self.only_ranks and trial.x.ndim not in self.only_ranks:
            rank = min(set(self.only_ranks) - {1})
        if not rank and trial.x.ndim > MOST_AXES and self.binding.x.type.tensor:
            return (math.prod(trial.x.shape[: 1 - MOST_AXES]), *trial.x.shape[1 - MOST_AXES :])
        if not rank or rank == trial.x.ndim:
            return tuple(trial.x.shape)
        leading = (trial.row_count,) if rank == 2 else two_axes(trial)
        return (*[1] * (rank - len(leading) - 1), *leading, trial.width)

    def _room_for_rows(self) -> list[int]:
        """The lengths of x's leading axes, if its type fixes them, as `x[32][768]` does."""
        leading = self.binding.x.type.extents[:-1]
        is_fixed = leading and all(map(str.isdecimal, leading))
        is_fixed = is_fixed and not self.binding.find(Role.BATCH)
        return list(map(int, leading)) if is_fixed else []


def spaced_by(stride: Argument) -> tuple[str, ...]:
    """The arrays that a stride or an increment is for."""
    return stride.shifts or ("x", "out")


def _within(room: list[int], rows: int) -> list[int]:
    """The longest axes that fit `room`, and that take the rows in several equal calls."""
    lengths: list[int] = []
    for most in reversed(room):
        lengths.insert(0, next(n for n in range(min(most, rows), 0, -1) if rows % n == 0))
        rows //= lengths[0]
    return lengths


def two_axes(trial: Trial) -> tuple[int, int]:
    """Split the count of rows into (batch, steps), both above 1 where possible."""
    rows = trial.row_count
    if trial.x.ndim > 2:
        return trial.x.shape[0], rows // trial.x.shape[0]
    batch = next((n for n in range(2, math.isqrt(rows) + 1) if rows % n == 0), 1)
    return batch, rows // batch
