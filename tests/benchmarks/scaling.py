"""Times `sylvite compile` with an empty cache, on models of 1,000 and of 10,000 nodes."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

WIDTH = 32


class Builder:
    def __init__(self):
        self.nodes, self.weights, self.random = [], [], np.random.default_rng(0)

    def __call__(self, op, *inputs, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [name := f"v{len(self.nodes)}"], **attributes))
        return name

    def constant(self, array):
        self.weights.append(onnx.numpy_helper.from_array(np.asarray(array), name := f"w{len(self.weights)}"))
        return name

    def weight(self, *shape):
        return self.constant(self.random.standard_normal(shape, np.float32))


def transformer(add, x):
    normal = add("LayerNormalization", x, add.weight(WIDTH))
    q, k, v = (add("MatMul", normal, add.weight(WIDTH, WIDTH)) for _ in range(3))
    x = add("Add", x, add("MatMul", add("Softmax", add("MatMul", q, add("Transpose", k))), v))
    return add("Add", x, add("Relu", add("Gemm", x, add.weight(WIDTH, WIDTH), add.weight(WIDTH))))


def elementwise(add, x):
    return add("Tanh", add("Add", add("Mul", x, add.weight(WIDTH)), add.weight(WIDTH)))


def views(add, x):
    turned = add("Transpose", add("Reshape", x, add.constant([0, 4, 8])), perm=[0, 2, 1])
    return add("Reshape", turned, add.constant([0, WIDTH]))


def selections(add, x):
    kept = add("Compress", x, add("Less", add("ReduceMin", x, axes=[1], keepdims=0), add.weight()), axis=0)
    return add("Add", kept, add.weight(WIDTH))


def write_model(block, size, path):
    add, x = Builder(), "x"
    while len(add.nodes) < size:
        x = block(add, x)
    ports = [[helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["length", WIDTH])] for name in ("x", x)]
    graph = helper.make_graph(add.nodes, "scaling", *ports, add.weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)


def measure(path, target, cache):
    """Seconds, and the megabytes of the largest process."""
    command = [Path(sys.executable).with_name("sylvite"), "compile", path, "-o", cache / "out", "--target", target]
    start = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, env=os.environ | {"SYLVITE_CACHE": str(cache)}, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def main():
    print("| model | target | 1,000 nodes | 10,000 nodes |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        folder, numbers = Path(name), count()
        for block in (transformer, elementwise, views, selections):
            paths = {size: folder / f"{size}.onnx" for size in (1000, 10000)}
            for size, path in paths.items():
                write_model(block, size, path)
            for target in ("web", "native"):
                cells = [measure(path, target, folder / str(next(numbers))) for path in paths.values()]
                print(f"| {block.__name__} | {target} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
