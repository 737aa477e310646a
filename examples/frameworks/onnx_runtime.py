"""ONNX Runtime's CPU kernels, in float32. RMSNormalization needs a release with opset 23."""

import functools

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper

Floats = NDArray[np.float32]


@functools.cache
def session(operator, opset, inputs, epsilon):
    def tensor(name):
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)

    node = helper.make_node(operator, inputs, ["y"], axis=-1, epsilon=epsilon)
    graph = helper.make_graph([node], operator, list(map(tensor, inputs)), [tensor("y")])
    opsets = [helper.make_opsetid("", opset)]
    version = helper.find_min_ir_version_for(opsets)
    model = helper.make_model(graph, opset_imports=opsets, ir_version=version)
    return onnxruntime.InferenceSession(model.SerializeToString())


def run(operator, opset, epsilon, **inputs):
    return session(operator, opset, tuple(inputs), epsilon).run(None, inputs)[0]


def layer_norm(x: Floats, gamma: Floats, beta: Floats, epsilon: float):
    return run("LayerNormalization", 17, epsilon, x=x, gamma=gamma, beta=beta)


def rms_norm(x: Floats, weight: Floats, epsilon: float):
    return run("RMSNormalization", 23, epsilon, x=x, weight=weight)
