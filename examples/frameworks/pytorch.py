"""PyTorch's own kernels. Choose the precision with --dtype."""

import torch
from torch.nn import functional


def layer_norm(x: torch.Tensor, gamma: torch.Tensor, beta: torch.Tensor, epsilon: float):
    return functional.layer_norm(x, gamma.shape, gamma, beta, epsilon)


def rms_norm(x: torch.Tensor, weight: torch.Tensor, epsilon: float):
    return functional.rms_norm(x, weight.shape, weight, epsilon)
