"""Cells and layers, under MindSpore's names."""

from sylvite.nn._activations import (
    ELU,
    GELU,
    Dropout,
    Flatten,
    HSigmoid,
    HSwish,
    Identity,
    LeakyReLU,
    LogSoftmax,
    ReLU,
    ReLU6,
    Sigmoid,
    SiLU,
    Softmax,
    Softplus,
    Softsign,
    Tanh,
    get_activation,
)
from sylvite.nn._cell import Cell, CellList, SequentialCell
from sylvite.nn._layers import BatchNorm2d, Dense, Embedding, LayerNorm, MultiheadAttention
from sylvite.nn._onnx import ONNX
from sylvite.nn._recurrent import GRU, LSTM
from sylvite.nn._windows import AdaptiveAvgPool2d, AvgPool2d, Conv1d, Conv2d, MaxPool2d

# These work over any number of spatial axes.
AvgPool1d, BatchNorm1d, MaxPool1d = AvgPool2d, BatchNorm2d, MaxPool2d
