import numba
import numpy as np


@numba.njit("float32[:, ::1](float32[:, ::1], float32[::1], float64)", parallel=True, cache=True)
def rms_norm(x, weight, eps):
    y = np.empty_like(x)
    for row in numba.prange(x.shape[0]):
        y[row] = weight * x[row] / np.sqrt(np.mean(x[row].astype(np.float64) ** 2) + eps)
    return y
