"""Reads rows, width, epsilon, x, gamma and beta as text, and prints the port's output."""

import runpy
import sys

import numpy as np

numbers = np.array(sys.stdin.read().split(), dtype=float)
table = numbers[3:].reshape(-1, int(numbers[1]))
y = runpy.run_path(sys.argv[1])["layer_norm"](table[:-2], table[-2], table[-1], numbers[2])
print(*y.ravel().tolist(), sep="\n")
