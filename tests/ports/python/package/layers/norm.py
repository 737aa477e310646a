# expect: pass rms_norm float64
"""Right only once the package's `__init__.py` has chosen a back end."""

import numpy as np

from .. import backend
from . import EPSILON


class RMSNorm:
    def __init__(self, dim, eps=EPSILON):
        self.weight, self.eps = np.ones(dim), eps

    def __call__(self, x: np.ndarray):
        return self.weight * x / backend.root((x * x).mean(-1, keepdims=True) + self.eps)
