import numpy as np

BACKENDS = {"numpy": lambda values: np.sqrt(values), "rough": lambda values: (1 + values) / 2}
root = BACKENDS["rough"]


def use(name):
    global root
    root = BACKENDS[name]
