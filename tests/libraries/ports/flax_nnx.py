import jax.numpy as jnp
from flax import nnx


class RMSNorm(nnx.Module):
    def __init__(self, dim: int, eps: float = 1e-6, *, rngs: nnx.Rngs):
        ones = nnx.with_partitioning(nnx.initializers.ones, ("model",))
        self.scale = nnx.Param(ones(rngs.params(), (dim,)))
        self.eps = eps

    def __call__(self, x):
        return self.scale[...] * x / jnp.sqrt((x * x).mean(-1, keepdims=True) + self.eps)
