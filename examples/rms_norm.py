import math


def rms_norm(row: list[float], weight: list[float], epsilon: float = 1e-6) -> list[float]:
    root = math.sqrt(sum(value * value for value in row) / len(row) + epsilon)
    return [scale * value / root for scale, value in zip(weight, row, strict=True)]
