"""Keeps libraries that compile for each shape doing so, through more shapes than they expect."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

# PyTorch renamed the first pair to the second in 2.7.
TORCH_LIMITS = (
    "cache_size_limit",
    "accumulated_cache_size_limit",
    "recompile_limit",
    "accumulated_recompile_limit",
)
NO_LIMIT = 2**20
SHAPES_KEPT_BY_JAX = 32


class Compilers:
    def __init__(self, owns_process: bool) -> None:
        self._owns_process, self._has_lifted_limits = owns_process, False
        self._shapes: set[tuple[int, ...]] = set()

    def ready_for(self, shape: tuple[int, ...]) -> contextlib.AbstractContextManager[Any]:
        """The context of one call."""
        if "jax" in sys.modules and shape not in self._shapes:
            if len(self._shapes) == SHAPES_KEPT_BY_JAX:
                sys.modules["jax"].clear_caches()  # They would grow past the limit on memory.
                self._shapes.clear()
            self._shapes.add(shape)
        if "torch._dynamo" not in sys.modules or self._has_lifted_limits:
            return contextlib.nullcontext()
        # Past its limit, torch.compile would run the function uncompiled, and not say so.
        config = sys.modules["torch._dynamo"].config
        limits = {name: NO_LIMIT for name in TORCH_LIMITS if hasattr(config, name)}
        context: contextlib.AbstractContextManager[Any] = config.patch(limits)
        if not self._owns_process:
            return context
        context.__enter__()  # For good: to do so for each call costs as much as the call.
        self._has_lifted_limits = True
        return contextlib.nullcontext()
