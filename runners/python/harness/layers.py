"""How each library's layers are made ready, given their weights, and called."""

from __future__ import annotations

import functools
from importlib import import_module
from typing import Any, Callable

from .calls import Configuration, Record
from .fields import set_field
from .inspection import LINEN_WEIGHT

Call = Callable[[Any], Any]
"""Calls a function with the arguments of the present request."""


class Layer:
    """An object of a plain class. MLX and tinygrad need no more than this."""

    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan = plan
        self.made: Any = None

    def construct(self, maker: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Call the constructor, with any arguments that only serve to draw its first weights."""
        return maker(*arguments, **keywords, **{name: self.seed() for name in self.plan["seeds"]})

    def seed(self) -> Any:
        library = self.plan["slots"][self.plan["x"]]["container"]
        if library == "jax":
            return import_module("jax").random.key(0)
        if library == "torch":
            return import_module("torch").Generator()
        if library == "list":
            return import_module("random").Random(0)
        return import_module("numpy").random.default_rng(0)

    def prepare(self, made: Any, x: Any, call: Call) -> None:
        self.made = made

    def set_weight(self, name: str, values: Any) -> None:
        set_field(self.made, name, values, must_exist=name in self.plan["held"])

    def method(self) -> Any:
        return getattr(self.made, self.plan["name"])

    def hand_over(self, earlier: Any) -> None:
        """Go on with an `earlier` object, if its library has a way to give it the new weights."""


class TorchLayer(Layer):
    def prepare(self, made: Any, x: Any, call: Call) -> None:
        self.made = made
        if isinstance(x, import_module("torch").Tensor):
            made.to(x.dtype).eval()

    def hand_over(self, earlier: Any) -> None:
        state = self.made.state_dict()
        is_saved = state.keys() >= self.plan["assignments"].keys()
        if self.plan["assignments"] and is_saved and state.keys() == earlier.state_dict().keys():
            earlier.load_state_dict(state)
            self.made = earlier


class NnxLayer(Layer):
    def seed(self) -> Any:
        return import_module("flax.nnx").Rngs(0)

    def set_weight(self, name: str, values: Any) -> None:
        old = getattr(self.made, name, None)
        if isinstance(old, import_module("flax.nnx").Variable):
            values = old.replace(values.reshape(old.shape))
        setattr(self.made, name, values)


class EquinoxLayer(Layer):
    def set_weight(self, name: str, values: Any) -> None:
        shaped = values.reshape(getattr(self.made, name).shape)
        self.made = import_module("equinox").tree_at(
            lambda layer: getattr(layer, name), self.made, shaped
        )


class LinenLayer(Layer):
    """Its weights live outside it, and are handed to `apply`."""

    def construct(self, maker: Any, /, *arguments: Any, **keywords: Any) -> Any:
        for name, value in keywords.items():
            keywords[name] = Configuration(**value) if isinstance(value, Record) else value
        return super().construct(maker, *arguments, **keywords)

    def prepare(self, made: Any, x: Any, call: Call) -> None:
        self.made = made
        start = functools.partial(
            made.init, import_module("jax").random.key(0), method=self.plan["name"]
        )
        # Only the shapes are wanted, and finding them compiles nothing.
        shapes = import_module("jax").eval_shape(lambda: call(start))
        self.variables = import_module("flax.linen").meta.unbox(shapes)

    def set_weight(self, name: str, values: Any) -> None:
        weights = self.variables["params"]
        name = name if name in weights else LINEN_WEIGHT
        weights[name] = values.reshape(weights[name].shape)

    def method(self) -> Any:
        return functools.partial(self.made.apply, self.variables, method=self.plan["name"])


class KerasLayer(Layer):
    def prepare(self, made: Any, x: Any, call: Call) -> None:
        self.made = made
        made.dtype_policy = import_module("keras").backend.standardize_dtype(x.dtype)
        if not made.built:
            made.build(tuple(x.shape))

    def set_weight(self, name: str, values: Any) -> None:
        variable = getattr(self.made, name)
        variable.assign(import_module("keras").ops.reshape(values, variable.shape))

    def method(self) -> Any:
        return self.made if self.plan["name"] == "call" else super().method()


LAYERS: dict[str, type[Layer]] = {
    "torch.nn": TorchLayer,
    "flax.nnx": NnxLayer,
    "flax.linen": LinenLayer,
    "equinox.": EquinoxLayer,
    "keras.": KerasLayer,
}
"""The kind of layer, by the start of its base class's module name."""


def layer_for(target: Any, plan: dict[str, Any]) -> Layer:
    homes = [base.__module__ for base in getattr(target, "__mro__", ())[1:]]
    kinds = (kind for home in homes for start, kind in LAYERS.items() if home.startswith(start))
    return next(kinds, Layer)(plan)
