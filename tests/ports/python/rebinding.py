# expect: pass rms_norm float64 with --function rms_norm
# expect: pass layer_norm float64 with --function LayerNorm
"""What each name holds at the end is right, and what it holds at first is not."""

import numpy as np


def reciprocal_root(values):
    return 1 / values


def rms_norm(x: np.ndarray, weight: np.ndarray, eps=1e-6):
    return weight * x * reciprocal_root((x * x).mean(-1, keepdims=True) + eps)


class LayerNorm:
    correction = 1

    def __init__(self, dim, eps=1e-5):
        self.gamma, self.beta, self.eps = np.ones(dim), np.zeros(dim), eps

    def forward(self, x: np.ndarray):
        variance = x.var(-1, ddof=self.correction, keepdims=True)
        centred = x - x.mean(-1, keepdims=True)
        return self.gamma * centred * reciprocal_root(variance + self.eps) + self.beta


globals().update(reciprocal_root=lambda values: 1 / np.sqrt(values))
for layer in [LayerNorm]:
    layer.correction = 0
