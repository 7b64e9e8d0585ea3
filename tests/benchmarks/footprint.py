"""Measures each workload's compile time, and its memory beside the budget that docs/benchmarks.md defines."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnx
import sylvite
from support.workloads import WORKLOADS, onnxruntime_session, run_session

HERE = Path(__file__).parent
MEGABYTE = 1e6
TARGETS = ("web", "native")


def compile_seconds(source, target, folder):
    """With an empty cache, and again."""
    shapes = [f"--shape={name}={'x'.join(map(str, shape))}" for name, shape in source.shapes.items()]
    command = [Path(sys.executable).with_name("sylvite"), "compile", source.path(), "-o", folder / target, *shapes]
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            start = time.perf_counter()
            subprocess.run(
                [*command, "--target", target],
                env=os.environ | {"SYLVITE_CACHE": cache},
                capture_output=True,
                check=True,
            )
            yield time.perf_counter() - start


def peak_live_bytes(source, inputs):
    """Of the tensors that the ONNX file's nodes take and give, in its order. Subgraphs count only by their results."""
    model = onnx.load(source.path())
    nodes = [node for node in model.graph.node if node.op_type != "Constant"]
    kept = [output.name for output in model.graph.output]
    made = [name for node in nodes for name in node.output if name and name not in kept]
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, made))
    tensors = inputs | run_session(onnxruntime_session(model.SerializeToString(), optimize=False), inputs)
    last_use = {name: i for i, node in enumerate(nodes) for name in node.input} | dict.fromkeys(kept, len(nodes))
    live, peak = set(inputs), 0
    for i, node in enumerate(nodes):
        live |= set(filter(None, node.output))
        peak = max(peak, sum(tensors[name].nbytes for name in live))
        live = {name for name in live if last_use.get(name, 0) > i}
    return peak


def used_bytes(target, folder, inputs, calls):
    """By the model in `folder / target`: at its peak, after its first call, and after `calls` more."""
    command = ["node", HERE / "memory.mjs"] if target == "web" else [folder / "memory"]
    if target == "native":
        sources = [f"-I{folder}", HERE / "memory.c", folder / "native/libmodel.so"]
        subprocess.run(["gcc", "-O1", *sources, "-o", *command], check=True)
    command += [folder / target, calls]
    # Each input is its type's number, its rank, its sizes and its file.
    for number, port in enumerate(sylvite.load(folder / target).inputs):
        (array := inputs[port.name]).tofile(file := folder / f"input{number}")
        command += [onnx.helper.np_dtype_to_tensor_dtype(array.dtype), array.ndim, *array.shape, file]
    printed = subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout
    return [int(word) for word in printed.split()]


def main():
    columns = "compile for web, s | for native, s | weights to file | budget, MB | wasm, MB | native, MB"
    print(f"| workload | {columns} |\n|{'---|' * 7}")
    for name, (source, inputs) in WORKLOADS.items():
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            seconds = ["{:.1f}, {:.1f}".format(*compile_seconds(source, target, folder)) for target in TARGETS]
            weights = (folder / "native/weights.bin").stat().st_size
            file = sum(path.stat().st_size for path in source.path().parent.glob(f"{source.path().name}*"))
            budget = weights + 1.2 * peak_live_bytes(source, inputs) + 2 * MEGABYTE
            used = [used_bytes(target, folder, inputs, 100)[0] for target in TARGETS]
            sizes = [f"{size / MEGABYTE:.1f}" for size in (budget, *used)]
            print(f"| {name} | {' | '.join([*seconds, f'{weights / file:.2f}', *sizes])} |", flush=True)


if __name__ == "__main__":
    main()
