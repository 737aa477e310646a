import numpy as np


def rms_norm(x, weight, eps=1e-6):
    scale = 1 / np.sqrt(np.square(x).mean(-1, keepdims=True) + eps)
    x *= scale * weight
    rstd = 1.0 * scale
    return rstd
