"""Times cells in graph mode, from Python, beside the same steps in NumPy or the same model from ONNX."""

import runpy
from functools import partial

import numpy as np
import sylvite
from support.cells import ShiftedByTotal, SumOfScaled, assert_same, eagerly, plan_of, pretrained_resnet18
from support.timing import race
from support.workloads import WORKLOADS, MissingModelError, shared_file
from sylvite import Tensor

SECONDS = 2
RANDOM = np.random.default_rng(0)


def report(name, cell, inputs, expected, peer_name="", peer=None):
    tensors = [Tensor(each) for each in inputs]
    assert_same(cell(*tensors), expected, 1e-4)
    steps = [step.split() for step in plan_of(cell, *tensors)]
    kernels = sum(step[0] == "kernel" and step[2] != "scalar" for step in steps)
    own, other = race([partial(cell, *tensors), peer], SECONDS)
    compared = f"{peer_name} {other:.3g} | {other / own:.2f}x" if peer else " | "
    print(f"| {name} | {kernels} | {own:.3g} | {compared} |", flush=True)


def simple_if_in_numpy(x, y, z, first, second):
    tripled = [each + each + each for each in (first, second)]
    ninefold = [each + each + each for each in tripled]
    chosen = ninefold[0] if x > y and y > z else ninefold[1]
    return chosen + chosen + first


def control_flow():
    runpy.run_path(str(shared_file("mindspore-tests/conftest.py")))
    cells = runpy.run_path(str(shared_file("mindspore-tests/tests/st/control/test_ascend_control_sink.py")))
    inputs = [*np.float32([3, 2, 3]), *RANDOM.standard_normal((2, 127, 7, 53, 31), np.float32)]
    peer = partial(simple_if_in_numpy, *inputs)
    report("ControlSimpleIf", cells["ControlSimpleIf"](), inputs, peer(), "NumPy", peer)
    inputs, cell = [*np.int32([2, 14, 1]), *np.int32([[14], [0]])], cells["ControlMixedWhileIf"]()
    report("ControlMixedWhileIf", cell, inputs, eagerly(cell, *inputs))


def main():
    print("| cell | kernels | ms a call | beside | ratio |\n|---|---|---|---|---|")
    x = RANDOM.standard_normal((64, 256, 56, 56), np.float32)
    for program in (SumOfScaled, ShiftedByTotal):
        report(
            f"{program.__name__}, 64x256x56x56",
            program(),
            [x],
            program.in_numpy(x),
            "NumPy",
            partial(program.in_numpy, x),
        )
    try:
        control_flow()
    except MissingModelError as error:
        print(f"leaving out MindSpore's cells: {error}")
    source, inputs = WORKLOADS["resnet18"]
    peer = partial(sylvite.compile(source.path()).run, inputs)
    report("ResNet-18", pretrained_resnet18(), inputs.values(), peer()["logits"], "its ONNX export", peer)


if __name__ == "__main__":
    main()
