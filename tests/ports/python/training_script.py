# expect: pass layer_norm rms_norm float64
"""A whole program, which trains a little and saves its weights as it loads."""

import json
import math
import random

SETTINGS = {"epsilon": 0.1, "width": 8}


def configure(**changes):
    SETTINGS.update(changes)


def mean(values):
    return math.fsum(values) / len(values)


def layer_norm(x: list[float], gamma, beta):
    centre = mean(x)
    root = math.sqrt(mean([(value - centre) ** 2 for value in x]) + SETTINGS["epsilon"])
    return [g * (value - centre) / root + b for value, g, b in zip(x, gamma, beta, strict=True)]


def rms_norm(x: list[float], weight, eps=1e-6):
    root = math.sqrt(mean([value * value for value in x]) + eps)
    return [w * value / root for value, w in zip(x, weight, strict=True)]


configure(epsilon=1e-5)
weights = [1.0] * SETTINGS["width"]
for _ in range(20):
    outputs = rms_norm([random.gauss(0, 1) for _ in weights], weights)
    weights = [w - 0.01 * y for w, y in zip(weights, outputs, strict=True)]
with open("weights.json", "w") as file:
    json.dump(weights, file)

if __name__ == "__main__":
    configure(epsilon=float(input()))
