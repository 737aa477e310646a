"""Fresh inputs for fuzzing: ordinary rows, and rows of the sorts that break ports."""

from random import Random

import numpy as np

from normcheck.toolkit.operation import Array


def draw(random: Random, count: int) -> Array:
    """Uniform in -1 to 1. NumPy's generators do not promise the same stream in every version."""
    return np.asarray(np.frombuffer(random.randbytes(4 * count), "<i4") / 2.0**31)


def rows(random: Random, count: int, width: int, largest: float) -> Array:
    def scale() -> float:
        return min(largest, 2.0 ** random.choice((random.randint(-3, 6), random.randint(-22, 24))))

    x = draw(random, count * width).reshape(count, width) * scale()
    for _ in range(random.choice((0, 0, 1, 2, 3))):
        row = x[random.randrange(count)]
        match random.randrange(9):
            case 0:
                row[:] = random.choice((0.0, row[0]))
            case 1:
                row += random.choice((-1, 1)) * random.random() * scale()
            case 2:
                row[random.randrange(width)] = random.choice((-1, 1)) * scale()
            case 3:
                row[random.randrange(width) :] = 0
            case 4:
                row[:] = np.rint(draw(random, width) * 9)
            case 5:
                row[:] = x[random.randrange(count)]
            case 6:
                row[:] = np.abs(row) * random.choice((-1, 1))
            case 7:
                row[:] = x[random.randrange(count)]
                row[random.randrange(width)] = random.choice((-1, 1)) * scale()
            case _:
                row[:] = draw(random, width) * scale()
    return np.clip(x, -largest, largest) + 0.0


def weight(random: Random, width: int, neutral: float) -> Array:
    scale = random.choice((0, 2**-10, 0.5, 2, 2, 2, 99))
    return neutral + scale * draw(random, width)
