"""The makers of input values that recipes name. Each gives the same bits on every machine."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from normcheck.toolkit.operation import Array, Operands

from . import reference

Recipe = Mapping[str, Any]


def values(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    maker = MAKERS.get(recipe.get("make", ""))
    if maker is None:
        raise ValueError(f"make must be one of {', '.join(MAKERS)}. Choose one.")
    try:
        made = maker(recipe, rows, width, seed)
    except KeyError as missing:
        raise ValueError(f"{recipe['make']} needs the key {missing}. Add it.") from None
    if "exponent" in recipe:
        made = np.ldexp(made, recipe["exponent"])
    for period, factor in recipe.get("scale_every", {}).items():
        if not (isinstance(period, int) and period > 0):
            raise ValueError(f"scale_every cannot take {period} columns. Give a count above 0.")
        made[:, period // 2 :: period] *= factor
    for column, value in recipe.get("set", {}).items():
        if not (isinstance(column, int) and -width <= column < width):
            raise ValueError(f"there is no column {column} to set. Count from 0, or back from -1.")
        made[:, column] = value
    return made


def _random(seed: str, count: int) -> Array:
    stream = hashlib.shake_128(seed.encode()).digest(8 * count)
    return np.asarray(np.frombuffer(stream, "<u8") >> np.uint64(1), np.int64)


def fractions_of(seed: str, count: int) -> Array:
    """Seeded values from 0 to 1, by SplitMix64, several times as quick as SHAKE on long rows."""
    state = np.arange(count, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    state += np.uint64(_random(seed, 1)[0])
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)
    state >>= np.uint64(11)
    fractions: Array = state.view(np.int64) * 2.0**-53
    return fractions


def _grid(recipe: Recipe) -> tuple[int, int, Callable[[Array], Array]]:
    """The first multiple of `step`, how many there are, and how to turn multiples into values."""
    from decimal import Decimal  # It is slow to import, and a check seldom needs it.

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
    """As `uniform`, but never 0, and no value repeats until all have been used."""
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
    plain = Operands({"x": uniform(recipe, rows, width, seed)}, (np.ones(1), np.zeros(1)), 0.0)
    return reference.norm(plain, True, ["y"], reference.exact_mean)["y"]


def dense(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    """Uniform from `low` to `high`, with all the digits of a float64."""
    values = fractions_of(seed, rows * width)
    values *= recipe["high"] - recipe["low"]
    values += recipe["low"]
    return values.reshape(rows, width)


def signed(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    """As `dense`, each with a random sign. With `low` above 0, no square is lost in a sum."""
    reach = recipe["high"] - recipe["low"]
    values = dense({"low": -reach, "high": reach}, rows, width, seed)
    values += np.copysign(recipe["low"], values)
    return values


def balanced(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    """As `dense`, but each value comes with its negative, so that the mean is exactly 0."""
    half = dense(recipe, rows, width // 2, seed)
    return np.hstack([half, np.zeros((rows, width % 2)), -half[:, ::-1]])


def scattered(recipe: Recipe, rows: int, width: int, seed: str) -> Array:
    """As `distinct`, but 0 except in one column of each row, which moves on from row to row."""
    made = np.zeros((rows, width))
    made[np.arange(rows), np.arange(rows) % width] = distinct(recipe, 1, rows, seed)
    return made


MAKERS = {
    maker.__name__: maker
    for maker in (uniform, distinct, cycle, standardised, dense, signed, balanced, scattered)
}
