import mlx.core as mx
import mlx.nn as nn


class RMSNorm(nn.Module):
    def __init__(self, dims: int, eps: float = 1e-6):
        super().__init__()
        self.weight, self.eps = mx.ones((dims,)), eps

    def __call__(self, x: mx.array) -> mx.array:
        return self.weight * x * mx.rsqrt(x.square().mean(-1, keepdims=True) + self.eps)
