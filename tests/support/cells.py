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
    build = sylvite._core.build(sylvite.trace(cell, *inputs).trace.graph, "native", [])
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


def convolution(inputs, outputs, kernel, stride):
    return nn.Conv2d(inputs, outputs, kernel, stride, pad_mode="pad", padding=kernel // 2)


class Block(nn.Cell):
    def __init__(self, inputs, outputs, stride):
        super().__init__()
        self.conv1, self.bn1 = convolution(inputs, outputs, 3, stride), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = convolution(outputs, outputs, 3, 1), nn.BatchNorm2d(outputs)
        self.downsample = None
        if stride > 1:
            self.downsample = nn.SequentialCell(convolution(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs))

    def construct(self, x):
        y = self.bn2(self.conv2(ops.relu(self.bn1(self.conv1(x)))))
        return ops.relu(y + (x if self.downsample is None else self.downsample(x)))


class ResNet18(nn.Cell):
    """With timm's names."""

    def __init__(self):
        super().__init__()
        self.conv1, self.bn1 = convolution(3, 64, 7, 2), nn.BatchNorm2d(64)
        self.pool = nn.MaxPool2d(3, 2, pad_mode="pad", padding=1)
        self.layer1, self.layer2, self.layer3, self.layer4 = (
            nn.SequentialCell(Block(max(width // 2, 64), width, 2 if width > 64 else 1), Block(width, width, 1))
            for width in (64, 128, 256, 512)
        )
        self.fc = nn.Dense(512, 1000)

    def construct(self, input):
        x = self.pool(ops.relu(self.bn1(self.conv1(input))))
        for layer in (self.layer1, self.layer2, self.layer3, self.layer4):
            x = layer(x)
        return self.fc(x.mean((2, 3)))


def pretrained_resnet18():
    from huggingface_hub import hf_hub_download

    return ResNet18().load_weights(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
