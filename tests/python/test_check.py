"""The `check` command."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from support.workloads import SILERO

PROGRAM = Path(sys.executable).with_name("sylvite")


@pytest.fixture
def check(tmp_path):
    """Gives the exit status, and the table's lines with single spaces."""

    def run(*arguments, **variables):
        command = [PROGRAM, "check", *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True, check=False
        )
        return done.returncode, [" ".join(line.split()) for line in done.stdout.splitlines()[1:]]

    return run


@pytest.fixture
def branching(save):
    """Only the product rounds differently from target to target."""
    return save("""branching (float[batch, 70] x, float[70, 9] w) => (float[batch, 9] y) <float one = {1}> {
        [before] a = Abs(x)
        total = ReduceMax<keepdims = 0>(a)
        is_large = Greater(total, one)
        y = If(is_large) <
            then_branch = first () => (float[batch, 9] b) {
                n = Neg(a)
                [the_product] p = MatMul(n, w)
                [after] b = Relu(p)
            },
            else_branch = second () => (float[batch, 9] c) { c = MatMul(x, w) }>
    }""")


def test_exact_results_agree_on_every_target(check, branching):
    targets = ("web", "native", "aarch64", "hexagon")
    assert check(branching, "--exact") == (0, [f"{target} agrees identical bits" for target in targets])


def test_made_up_inputs_suit_a_model_with_a_sample_rate_and_a_fixed_frame(check):
    assert check(SILERO.path(), "--exact", "--target", "web") == (0, ["web agrees identical bits"])


def test_a_difference_names_its_first_node_inside_a_branch(check, branching):
    assert check(branching, "--target", "aarch64")[0] == 0
    status, (result, node) = check(branching, "--target", "aarch64", "--tolerance", "1e-12")
    assert status == 1
    assert result.startswith('aarch64 DIFFERS output "y" has error')
    assert node.startswith("the first node that differs:")
    assert "the_product" in node


def test_a_target_that_cannot_run_is_not_a_pass(check, affine):
    status, lines = check(affine, PATH=os.fspath(PROGRAM.parent))
    assert status == 0
    assert [line.split()[1] for line in lines] == ["NOT", "agrees", "NOT", "NOT"]
    assert "install qemu-user" in lines[3]
    assert check(affine, "--target", "hexagon", "--target", "native", PATH=os.fspath(PROGRAM.parent))[0] == 1


def test_onnx_test_data(check, save, command, tmp_path):
    save("sum (float[2, 3] x, int64[1] axes) => (float[a, b] y) { y = ReduceSum(x, axes) }", "case/model.onnx")
    x = np.arange(6, dtype=np.float32).reshape(2, 3)

    def write(number, axis, shift=0):
        folder = tmp_path / "case" / f"test_data_set_{number}"
        folder.mkdir(exist_ok=True)
        tensors = {"input_0": x, "input_1": np.array([axis]), "output_0": x.sum(axis, keepdims=True) + shift}
        for name, array in tensors.items():
            onnx.save_tensor(numpy_helper.from_array(array), folder / f"{name}.pb")

    write(0, 0)
    write(1, 1)
    chosen = ("case", "--target", "reference", "--target", "native")
    agreed = ["reference agrees identical bits", "native agrees identical bits"]
    assert check(*chosen) == (0, [*agreed, "case/test_data_set_1", *agreed])
    write(1, 1, shift=1)
    status, lines = check(*chosen)
    assert status == 1
    assert lines[-1] == "the target agrees with the evaluator, so no one node is at fault"
    (tmp_path / "case/test_data_set_0/input_0.pb").write_bytes(b"\xff\xff")
    assert "input_0.pb: this is not an ONNX tensor" in command("check", "case", status=1)
    assert "is not ONNX test data" in command("check", ".", status=1)
