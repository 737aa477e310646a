import jax
import jax.numpy as jnp


@jax.jit
def rms_norm(x, weight, eps=1e-6):
    return weight * x * jax.lax.rsqrt(jnp.square(x).mean(-1, keepdims=True) + eps)
