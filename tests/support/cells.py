"""Cells that both tests and benchmarks use, and helpers for writing more."""

import numpy as np
import sylvite
from sylvite import Tensor, context, nn, ops


def cell_of(function):
    """A cell whose construct is the function."""
    return type(function.__name__, (nn.Cell,), {"construct": staticmethod(function)})()


def eagerly(cell, *arguments, **named):
    context.set_context(mode=context.PYNATIVE_MODE)
    try:
        return cell(*arguments, **named)
    finally:
        context.set_context(mode=context.GRAPH_MODE)


def assert_same(result, expected, tolerance=1e-5):
    """In structure, in type and in value. An array stands for a tensor."""
    if isinstance(expected, Tensor | np.ndarray | np.generic):
        assert isinstance(result, Tensor)
        np.testing.assert_allclose(result.asnumpy(), np.asarray(expected), rtol=tolerance, atol=tolerance, strict=True)
    elif isinstance(expected, tuple | list | dict):
        assert (type(result), len(result)) == (type(expected), len(expected))
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_same(result[key], expected[key], tolerance)
    else:
        assert (type(result), result) == (type(expected), expected)


def plan_of(cell, *inputs):
    """The steps of the native model, one to a line, without their comments."""
    build = sylvite._core.build(sylvite.trace(cell, *inputs).trace.graph, "native", [], True)
    return [line.partition("  #")[0].strip() for line in build.plan().splitlines()]


class SumOfScaled(nn.Cell):
    def construct(self, x):
        positive = nn.ReLU()(x)
        return ops.ReduceSum(keep_dims=True)(positive + ops.Mul()(positive, 2.0), (0,))

    @staticmethod
    def in_numpy(x):
        positive = np.maximum(x, 0)
        return (positive + positive * 2).sum(axis=0, keepdims=True)


class ShiftedByTotal(nn.Cell):
    def construct(self, x):
        positive = nn.ReLU()(x)
        total = ops.ReduceSum(keep_dims=True)(positive, (0,))
        return positive + (total + 1.0 / total)

    @staticmethod
    def in_numpy(x):
        positive = np.maximum(x, 0)
        total = positive.sum(axis=0, keepdims=True)
        with np.errstate(divide="ignore"):
            return positive + (total + 1 / total)


def pretrained_resnet18():
    from huggingface_hub import hf_hub_download

    from demos.photo.resnet import ResNet18

    return ResNet18().load_weights(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
