"""The MindSpore test files in the shared folder, and the values of the programs that they only run."""

import os
import subprocess
import sys

import numpy as np
import pytest
from support.cells import ShiftedByTotal, SumOfScaled, assert_same, cell_of, plan_of
from support.workloads import shared_file
from sylvite import Tensor, nn, ops

RANDOM = np.random.default_rng(2)


def normal(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


@pytest.mark.parametrize("device", ["reference", "native", "web", "aarch64", "hexagon"])
def test_the_five_files(device, tmp_path):
    command = [sys.executable, "-m", "pytest", "--quiet", shared_file("mindspore-tests")]
    environment = {**os.environ, "SYLVITE_TARGET": device, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert done.stdout.splitlines()[-1].startswith("25 passed in"), done.stdout


@pytest.mark.parametrize("with_input", [False, True])
@pytest.mark.parametrize("with_depend", [False, True])
def test_nested_tuples(device, with_input, with_depend):
    add, subtract = ops.TensorAdd(), ops.Sub()

    def nested(x, y):
        half = ((add(x, x), add(y, y)), x if with_input else (subtract(x, x), subtract(y, y)))
        return ops.depend((half, half), ops.ReLU()(x)) if with_depend else (half, half)

    x, y = np.int32([1, -2]), np.int32([3, 4, 5])
    half = ((2 * x, 2 * y), x if with_input else (0 * x, 0 * y))
    assert_same(cell_of(nested)(Tensor(x), Tensor(y)), (half, half))


def cross_entropy(logits, labels):
    chances = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    return -(labels * np.log(chances)).sum(axis=1), chances - labels


def test_cross_entropy_beside_constants(device):
    entropy, constants = ops.SoftmaxCrossEntropyWithLogits(), (Tensor(normal(2, 3)), Tensor(normal(2, 3)))
    x, y, z = normal(3, 2, 2)

    def first(x, y, z):
        return (entropy(x + y, x - y), z), constants

    def second(x, y, z):
        return ops.depend(constants, (x + y) * z), entropy(x, y)

    assert_same(cell_of(first)(x, y, z), ((cross_entropy(x + y, x - y), z), constants))
    assert_same(cell_of(second)(x, y, z), (constants, cross_entropy(x, y)))


@pytest.mark.parametrize(("row", "column"), [(0, 0), (0, 1), (1, 2)])
def test_a_convolution_out_of_nested_tuples(device, row, column):
    small, large, even = (nn.Conv2d(3, 1, kernel, weight_init=normal(1, 3, kernel, kernel)) for kernel in (3, 7, 4))
    layers = ((small, large), (large, small, even))
    x, weights = normal(3, 3, 24, 24), layers[row][column].weight.asnumpy()
    kernel = weights.shape[-1]
    padded = np.pad(x, [(0, 0)] * 2 + [((kernel - 1) // 2, kernel // 2)] * 2)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (kernel, kernel), axis=(2, 3))
    expected = np.einsum("ncyxij,mcij->nmyx", windows, weights)
    assert_same(cell_of(lambda x: layers[row][column](x))(x), expected, 1e-4)


@pytest.mark.parametrize("program", [SumOfScaled, ShiftedByTotal])
def test_fused_programs(device, program):
    for shape in [(2, 3, 1, 3), (9, 5, 7, 11)]:
        x = normal(*shape)
        assert_same(program()(x), program.in_numpy(x))


@pytest.mark.parametrize("program", [SumOfScaled, ShiftedByTotal])
@pytest.mark.parametrize("shape", [(2, 3, 1, 3), (64, 256, 56, 56)])
def test_a_fused_program_is_one_kernel(program, shape):
    [step] = plan_of(program(), np.zeros(shape, np.float32))
    assert step.startswith("kernel 0")


def test_only_the_branch_taken_is_computed_and_in_one_pass():
    def choose(flag, x, y):
        first, second = ops.addn([x, x, x]) * 3, ops.addn([y, y, y]) * 3
        return (first + first if flag else second + second) + x

    steps = plan_of(choose, np.True_, *np.zeros((2, 127, 7, 53, 31), np.float32))
    assert [step.partition(": ")[2] or step for step in steps[1:]] == ["if", "map [1460627v]", "else", "map [1460627v]"]


def test_loops_over_single_numbers_launch_no_kernel():
    def count(x, limit):
        while x < limit and 2 * x != 7:
            x = x + 2 if x < 5 else x + 1
        return x

    steps = plan_of(count, np.float32([0]), np.int32(9))
    assert "while" in steps
    assert {step.split()[2] for step in steps if step.startswith("kernel")} == {"scalar"}


def test_a_loop_fills_a_tensor_in_place():
    def fill(x):
        rows = ops.zeros((100, 64))
        for i in range(100):
            rows[i] = x * i
        return rows

    x = normal(64)
    assert_same(cell_of(fill)(x), x * np.arange(100, dtype=np.float32)[:, None])
    steps = plan_of(fill, x)
    assert steps.count("copy 25600 bytes") == 1
    assert steps[-1] == "copy 25600 bytes"
