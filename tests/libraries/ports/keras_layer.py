import keras
from keras import ops


class RMSNorm(keras.layers.Layer):
    def __init__(self, eps=1e-6, **kwargs):
        super().__init__(**kwargs)
        self.eps = eps

    def build(self, input_shape):
        self.scale = self.add_weight(shape=input_shape[-1:], initializer="ones")

    def call(self, x):
        return self.scale * x * ops.rsqrt(ops.mean(x * x, axis=-1, keepdims=True) + self.eps)
