"""The makers of input values that recipes name. Each gives the same bits on every machine."""

import hashlib
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from normcheck.toolkit.operation import Array

from . import reference

Recipe = Mapping[str, Any]


def values(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    maker = MAKERS.get(recipe.get("make", ""))
    if maker is None:
        raise ValueError(f"make must be one of {', '.join(MAKERS)}. Choose one.")
    try:
        made = np.ldexp(maker(recipe, rows, width, seed), recipe.get("exponent", 0))
    except KeyError as missing:
        raise ValueError(f"{recipe['make']} needs the key {missing}. Add it.") from None
    for column, value in recipe.get("set", {}).items():
        if not (isinstance(column, int) and -width <= column < width):
            raise ValueError(f"there is no column {column} to set. Count from 0, or back from -1.")
        made[:, column] = value
    return made


def _random(seed: str, count: int) -> Array:
    stream = hashlib.shake_128(seed.encode()).digest(8 * count)
    return np.asarray(np.frombuffer(stream, "<u8") >> np.uint64(1), np.int64)


def _grid(recipe: Recipe) -> tuple[int, int, Callable[[Array], Array]]:
    """The first multiple of `step`, how many there are, and how to turn multiples into values."""
    top, bottom = Decimal(str(recipe["step"])).as_integer_ratio()
    first, last = (round(recipe[end] * bottom / top) for end in ("low", "high"))
    if not 0 <= last - first < 2**53:
        raise ValueError("low must not be above high, nor 2^53 steps below it. Correct the range.")
    # Dividing last rounds once, so a step of 0.1 gives 0.3 and not 0.30000000000000004.
    return first, last - first + 1, lambda multiples: multiples * float(top) / float(bottom)


def uniform(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    """Multiples of `step` from `low` to `high`."""
    first, count, scaled = _grid(recipe)
    return scaled(first + _random(seed, rows * width) % count).reshape(rows, width)


def distinct(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    """As `uniform`, but never 0, and no value comes again before all have come."""
    first, count, scaled = _grid(recipe)
    if not 1 < count <= 65_536:
        raise ValueError("distinct takes 2 to 65,536 steps from low to high. Change the step.")
    multiples = first + np.argsort(_random(seed, count), kind="stable")
    multiples = multiples[multiples != 0]
    # Each round starts further on, so that the columns have no period for a fault to hide in.
    index = np.arange(rows * width)
    index += (index // len(multiples)) * (index // len(multiples))
    return scaled(multiples[index % len(multiples)]).reshape(rows, width)


def cycle(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    """Each row repeats `values`."""
    row = np.resize(np.array(recipe["values"], dtype=np.float64), width)
    return np.tile(row, (rows, 1))


def standardised(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    """Uniform rows, brought to a mean of 0 and a variance of 1."""
    centred = reference.centre(uniform(recipe, rows, width, seed))
    return reference.rms_norm(centred, np.ones(width), 0.0)


MAKERS = {maker.__name__: maker for maker in (uniform, distinct, cycle, standardised)}
