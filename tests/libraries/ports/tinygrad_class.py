from tinygrad import Tensor


class RMSNorm:
    def __init__(self, dim: int, eps=1e-6):
        self.weight, self.eps = Tensor.ones(dim), eps

    def __call__(self, x: Tensor) -> Tensor:
        return x * (x.square().mean(-1, keepdim=True) + self.eps).rsqrt() * self.weight
