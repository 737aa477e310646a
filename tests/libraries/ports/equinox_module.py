import equinox as eqx
import jax
import jax.numpy as jnp


class RMSNorm(eqx.Module):
    weight: jax.Array
    eps: float = eqx.field(static=True)

    def __init__(self, dim: int, eps: float = 1e-6):
        self.weight, self.eps = jnp.ones(dim), eps

    def __call__(self, x: jax.Array) -> jax.Array:
        return self.weight * x / jnp.sqrt(jnp.mean(x * x) + self.eps)
