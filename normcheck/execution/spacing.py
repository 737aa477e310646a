"""Where a flat array starts, and how far apart its rows and elements lie, if a port is told."""

from collections.abc import Iterator

import numpy as np

from normcheck.execution.input_form import InputForm, spaced_by, two_axes
from normcheck.suite.case import STRIDED
from normcheck.suite.trials import Trial
from normcheck.toolkit.binding import STRIDES, Role
from normcheck.toolkit.operation import Array

# A multiple of any vector's length, so that an offset leaves the data aligned.
_OFFSET_STEP = 32

Positions = np.ndarray[tuple[int, ...], np.dtype[np.intp]]


class Spacing:
    """A port with a stride between sequences gets its gaps there, and none between rows."""

    def __init__(self, form: InputForm) -> None:
        values = form.binding.values()
        offsets = [value for value in values if value.role is Role.OFFSET and form.is_padded]
        self._offsets = {name: at for at, value in enumerate(offsets) for name in value.shifts}
        strides = [value for value in values if value.role in STRIDES]
        self._strided = list(map(spaced_by, strides))
        self._by_sequence = any(value.role is Role.BATCH_STRIDE for value in strides)
        self._is_one_row = not form.flat
        increments = [value for value in values if value.role is Role.INCREMENT]
        self._increments = {
            name: at
            for at, value in enumerate(increments if form.takes_increments else (), 2)
            for name in spaced_by(value)
        }
        # If none names its array, it may be for x alone.
        self._has_one_stride = not any(value.shifts for value in strides)
        self._has_one_increment = not any(value.shifts for value in increments)

    def offset(self, label: str, trial: Trial) -> int:
        """How many NaNs stand before the array. It is an odd number in the unaligned layout."""
        if label not in self._offsets:
            return 0
        at, is_odd = self._offsets[label], trial.case.staging.layout == "unaligned"
        return _OFFSET_STEP * (at + 1) + is_odd * (2 * at + 1)

    def has_gaps(self, trial: Trial) -> bool:
        return bool(trial.row_gap or (self._increments and trial.case.staging.layout == STRIDED))

    def increment(self, label: str, trial: Trial) -> int:
        """The distance between neighbours in a row. If x and out each have one, the two differ."""
        return self._increments.get(label, 1) if trial.case.staging.layout == STRIDED else 1

    def stride(self, label: str, trial: Trial) -> int:
        """The stride of "x" or "out". If each has its own parameter, the two differ."""
        length, only = self._runs(trial)[1], trial.case.staging.shifted
        if not any(label in arrays for arrays in self._strided):
            return length * self.increment(label, trial)
        gaps = (
            at + 1
            for at, arrays in enumerate(self._strided)
            if label in arrays and only in ("", *arrays)
        )
        gap = trial.row_gap * (length // trial.width)  # A sequence has the gaps of all its rows.
        return length * self._widest_increment(trial) + next(gaps, 0) * gap

    def shape(self, label: str, trial: Trial) -> tuple[int, int]:
        """The shape of an array in one call, with its gaps."""
        return self._runs(trial)[0], self.stride(label, trial)

    def spaced(self, x: Array, trial: Trial) -> Array:
        """One call's x, with NaNs in its gaps."""
        spaced = np.full(self.shape("x", trial), np.nan).ravel()
        spaced[next(self.placings("x", trial))] = x.ravel()
        return spaced

    def placings(self, label: str, trial: Trial) -> Iterator[Positions]:
        """The positions of the array's values. For out, the parameters may allow several."""
        count, length = self._runs(trial)
        strides, increments = [self.stride(label, trial)], [self.increment(label, trial)]
        if label != "x":
            strides += [length] * self._has_one_stride
            increments += [1] * self._has_one_increment
        for stride in strides:
            for increment in (each for each in increments if each * length <= stride):
                yield np.add.outer(np.arange(count) * stride, np.arange(length) * increment).ravel()

    def _runs(self, trial: Trial) -> tuple[int, int]:
        """The count and the length of the runs of values between which a stride leaves gaps."""
        if self._is_one_row:
            return 1, trial.width
        count = two_axes(trial)[0] if self._by_sequence else trial.row_count
        return count, trial.x.size // count

    def _widest_increment(self, trial: Trial) -> int:
        return max((self.increment(label, trial) for label in self._increments), default=1)
