"""Other people's kernels, through the wrappers in `examples/frameworks`."""

import os

import pytest
from support import EXAMPLES, check_one, said

from normcheck.config.options import PRECISIONS

OPS = ["layer_norm", "rms_norm"]
ONNX_RUNTIME = EXAMPLES / "frameworks" / "onnx_runtime.py"


@pytest.mark.parametrize("dtype", PRECISIONS)
@pytest.mark.parametrize("op", OPS)
def test_pytorch_passes(op, dtype):
    entry = check_one(EXAMPLES / "frameworks" / "pytorch.py", op=op, dtype=dtype, fuzz=2000, seed=1)
    assert entry.verdict == "pass", said(entry)


@pytest.mark.parametrize("op", OPS)
def test_onnx_runtime_passes(op):
    entry = check_one(ONNX_RUNTIME, op=op, fuzz=2000, seed=1)
    assert (entry.verdict, entry.dtype) == ("pass", "float32"), said(entry)


def test_onnx_runtime_1_20_computes_the_variance_in_one_pass():
    entry = check_one(ONNX_RUNTIME, op="layer_norm", python=os.environ["OLD_ONNX_RUNTIME"])
    assert (entry.verdict, entry.diagnosis.kind) == ("fail", "one-pass-variance")


def test_a_module_gets_its_weights_at_each_precision(tmp_path):
    path = tmp_path / "model.py"
    path.write_text(
        """import torch
class RMSNorm(torch.nn.Module):
    def __init__(self, dim, eps=1e-6):
        super().__init__()
        self.eps, self.weight = eps, torch.nn.Parameter(torch.ones(dim))
    def forward(self, x):
        wide = x.float()
        scale = torch.rsqrt(wide.square().mean(-1, True) + self.eps)
        return self.weight * (wide * scale).to(x.dtype)
"""
    )
    for dtype in (None, "float16", "bfloat16"):
        entry = check_one(path, dtype=dtype)
        assert (entry.verdict, entry.dtype) == ("pass", dtype or "float32"), said(entry)
    assert check_one(path, dtype="float64").diagnosis.kind == "low-precision"


@pytest.mark.parametrize(
    "source",
    [
        """class LayerNorm(nn.LayerNorm):
    def forward(self, x): return super().forward(x.float()).to(x.dtype)""",
        """class LayerNorm(nn.Module):
    def __init__(self, dim):
        super().__init__()
        self.inner = nn.LayerNorm(dim)
    def forward(self, x): return self.inner(x)""",
        """class RMSNormFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, weight, eps):
        ctx.save_for_backward(x)
        return weight * x / (x.square().mean(-1, True) + eps).sqrt()""",
    ],
)
def test_what_builds_on_pytorchs_classes_passes(tmp_path, source):
    path = tmp_path / "model.py"
    path.write_text(f"import torch\nfrom torch import nn\n{source}")
    assert check_one(path).verdict == "pass"
