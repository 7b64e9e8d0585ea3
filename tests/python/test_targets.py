"""The libraries for Arm and Hexagon, and the same bits from real models on every target."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sylvite
from support.browser import run_in_browser
from support.workloads import REPOSITORY, WORKLOADS, check_agreement, onnxruntime_session, run_session
from sylvite import Tensor, context, ops

CONSUMERS = REPOSITORY / "tests" / "consumers"
ISAS = {"web": [""], "native": ["sse", "avx2", "avx512", "vnni", "amx"], "aarch64": ["neon", "dot"], "hexagon": [""]}
RANDOM = np.random.default_rng(7)


def output_of(*command, folder, given=b""):
    return subprocess.run(command, cwd=folder, input=given, stdout=subprocess.PIPE, check=True).stdout


def link(*arguments, folder):
    output_of(sys.executable, "-m", "ziglang", "cc", "-I.", *arguments, "-o", "program", folder=folder)


def bytes_of(outputs):
    return {name: array.tobytes() for name, array in outputs.items()}


@pytest.mark.parametrize(
    "name",
    [
        "silero",
        *(pytest.param(name, marks=pytest.mark.long) for name in ("gtcrn", "ultraface", "minilm 16", "minilm int8 16")),
    ],
)
def test_exact_results_have_the_same_bytes_everywhere(name, tmp_path, monkeypatch):
    source, inputs = WORKLOADS[name]
    reference = sylvite.compile(source.path(), target="reference", shapes=source.shapes, exact=True).run(inputs)
    check_agreement(source, reference, run_session(onnxruntime_session(source.path(), optimize=False), inputs))
    results = {}
    for target, isas in ISAS.items():
        sylvite.compile(source.path(), target=target, shapes=source.shapes, exact=True).save(tmp_path / target)
        for isa in isas:
            monkeypatch.setenv("SYLVITE_MAX_ISA", isa)
            for threads in (1, 2) if target in ("web", "native") else (1,):
                results[target, isa, threads] = sylvite.load(tmp_path / target, threads=threads).run(inputs)
    for browser in ("chromium", "firefox"):
        jobs = [{"module": "web", "inputs": inputs, "threads": threads} for threads in (1, 2)]
        for job, result in zip(jobs, run_in_browser(tmp_path, jobs, browser), strict=True):
            results[browser, job["threads"]] = result["sylvite"]["outputs"]
    assert [where for where, outputs in results.items() if bytes_of(outputs) != bytes_of(reference)] == []


def wide_layer():
    weights = Tensor(RANDOM.standard_normal((256, 256), np.float32))
    return lambda x: ops.softmax(x @ weights / 16, -1)


def test_a_cell_is_exact_only_when_the_context_says_so():
    cell, x = sylvite.nn.SequentialCell([sylvite.nn.Dense(256, 40), sylvite.nn.Softmax()]), RANDOM.random((3, 256))
    results = {True: set(), False: set()}
    for exact, seen in results.items():
        for target in ("reference", "aarch64", "hexagon"):
            context.set_context(device_target=target, exact=exact)
            seen.add(cell(Tensor(x, sylvite.float32)).asnumpy().tobytes())
    assert len(results[True]) == 1
    assert len(results[False]) > 1


def test_a_c_program_for_arm_gets_the_same_bytes_on_any_number_of_threads(tmp_path):
    layer, x = wide_layer(), RANDOM.standard_normal((64, 256), np.float32)
    sylvite.compile(layer, x, target="aarch64", exact=True).save(tmp_path / "wide")
    [expected] = sylvite.compile(layer, x, target="reference", exact=True).run({"x": x}).values()
    link("-target", "aarch64-linux-gnu.2.28", CONSUMERS / "threads.c", tmp_path / "wide/libmodel.so", folder=tmp_path)
    # The Cortex-A53 has no dot product.
    for processor, threads in (("max", "1"), ("max", "2"), ("cortex-a53", "2")):
        emulator = ["qemu-aarch64", "-cpu", processor, "-L", "/usr/aarch64-linux-gnu"]
        assert output_of(*emulator, "program", threads, folder=tmp_path, given=x.tobytes()) == expected.tobytes()


def test_two_hexagon_libraries_link_into_one_program(tmp_path):
    numbers = np.arange(200, dtype=np.int32)
    sylvite.compile(lambda x: x * 2, numbers, target="hexagon").save(tmp_path / "double")
    sylvite.compile(lambda x: x * 3, numbers, target="hexagon").save(tmp_path / "triple")
    flags = ["-target", "hexagon-linux-none", "-mcpu=hexagonv66", "-O1", "-ffreestanding", "-nostdlib", "-static"]
    flags += ["-rtlib=compiler-rt", "-I", REPOSITORY / "engine/runtime", "-mllvm", "-spill-func-threshold=99"]
    link(*flags, CONSUMERS / "hexagon.c", "double/libmodel.a", "triple/libmodel.a", folder=tmp_path)
    assert output_of("qemu-hexagon", "program", folder=tmp_path) == (numbers * 6).tobytes()
    symbols = output_of("nm", "--defined-only", "--extern-only", "double/libmodel.a", folder=tmp_path).decode()
    strong = [line.split()[2] for line in symbols.splitlines() if len(line.split()) == 3 and line.split()[1] != "W"]
    assert [name for name in strong if not name.startswith(("double_", "kernel_"))] == []


@pytest.mark.parametrize("emulated", ["aarch64", "hexagon"])
def test_an_emulated_model_refuses_clearly(emulated, affine, command, tmp_path, monkeypatch):
    command("compile", affine, "-o", "my modèle", "--target", emulated)
    model = sylvite.load(tmp_path / "my modèle")
    with pytest.raises(sylvite.Error, match=r'input "x" has shape \[2, 1\]; the model needs \[batch, 2\]'):
        model.run({"x": np.ones((2, 1), np.float32), "shift": np.float32(1)})
    assert model.run({"x": np.ones((1, 2), np.float32), "shift": np.float32(1)})["y"].tolist() == [[3, 4]]
    assert "times say nothing" in command("bench", "my modèle", status=1)
    monkeypatch.setenv("PATH", os.fspath(Path(sys.executable).parent))
    with pytest.raises(sylvite.Error, match="install qemu-user"):
        sylvite.load(tmp_path / "my modèle")
