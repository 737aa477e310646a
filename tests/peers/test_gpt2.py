"""PyTorch on what reaches each norm of GPT-2, whose sizes the model-scale cases copy."""

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoTokenizer

from normcheck.config.options import PRECISIONS
from normcheck.execution.answers import Answer
from normcheck.execution.judge import judge
from normcheck.suite.case import Staging
from normcheck.suite.preparation import prepare
from normcheck.suite.specs import load_specs
from normcheck.suite.trials import Conditions, ad_hoc

MODEL = "openai-community/gpt2"
TEXT = "A norm divides each row by its size, so one massive value makes all the others small."
SPECS = load_specs()


@pytest.fixture(scope="module")
def calls():
    """The input, gamma and beta of each norm, by its name."""
    model, seen = AutoModel.from_pretrained(MODEL).requires_grad_(False), {}
    names = {module: name for name, module in model.named_modules()}

    def record(module, inputs):
        tensors = (inputs[0][0], module.weight, module.bias)
        seen[names[module]] = [tensor.double().numpy() for tensor in tensors]

    for module in names:
        if isinstance(module, torch.nn.LayerNorm):
            module.register_forward_pre_hook(record)
    model(**AutoTokenizer.from_pretrained(MODEL)(TEXT, return_tensors="pt"))
    return seen


def test_the_specs_have_its_sizes(calls):
    largest = [max(np.abs(call[slot]).max() for call in calls.values()) for slot in range(3)]
    assert largest == pytest.approx([3010, 17.4, 7.4], rel=0.05)


@pytest.mark.parametrize("precision", PRECISIONS)
@pytest.mark.parametrize("op", ["layer_norm", "rms_norm"])
def test_pytorch_passes_on_its_activations(calls, op, precision):
    spec, function = SPECS[op], getattr(torch.nn.functional, op)
    most = 0
    for name, (x, *weights) in calls.items():
        case = ad_hoc(name, "", {"x": x}, tuple(weights[: len(spec.weights)]), 1e-5)
        case = case._replace(staging=Staging(rounded=True))
        trial = prepare(spec, case, Conditions(precision, 1e-5))
        x, *weights = (
            torch.tensor(array, dtype=getattr(torch, precision))
            for array in (trial.x, *trial.weights)
        )
        y = function(x, x.shape[-1:], *weights, eps=trial.epsilon)
        outcome = judge(trial, Answer({"y": y.double().numpy()}))
        assert not outcome.problem, (name, outcome.used)
        most = max(most, outcome.used)
    print(f"{op} at {precision}: {len(calls)} norms, at most {most:.0%} of the tolerance")
