"""Real models against onnxruntime."""

import gzip
import wave
from functools import cache

import numpy as np
import onnx
import onnxruntime
import pytest
import sylvite
from support import workloads
from support.browser import run_in_browser
from support.gallery import EXPORTED, PUBLISHED
from support.workloads import MINILM, MINILM_INT8, SILERO, WORKLOADS, check_agreement, onnxruntime_session, run_session

NEED_PYTORCH = ("mobilenetv3", "resnet18")


@cache
def compiled(path, target, shapes=()):
    return sylvite.compile(path, target=target, shapes=dict(shapes))


def model_of(source, target):
    return compiled(source.path(), target, tuple(source.shapes.items()))


def expected_of(source, inputs):
    return run_session(onnxruntime_session(source.path(), optimize=False), inputs)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.long if name in NEED_PYTORCH else ()) for name in WORKLOADS]
)
def test_workload(name, target):
    source, inputs = WORKLOADS[name]
    check_agreement(source, model_of(source, target).run(inputs), expected_of(source, inputs))


@pytest.mark.parametrize(
    ("source", "make", "sizes"),
    [
        pytest.param(*row, id=row[0].name, marks=() if "silero" in row[0].name else pytest.mark.long)
        for row in PUBLISHED + EXPORTED
    ],
)
def test_gallery(source, make, sizes, target):
    model, session = sylvite.compile(source.path(), target=target), onnxruntime_session(source.path(), optimize=False)
    for size in sizes:
        inputs = make(*size)
        check_agreement(source, model.run(inputs), run_session(session, inputs))


@pytest.mark.parametrize("name", ["minilm 16", "minilm int8 16", "ultraface"])
def test_a_model_that_onnxruntime_has_optimized(name, target, tmp_path):
    source, inputs = WORKLOADS[name]
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath, options.log_severity_level = str(path := tmp_path / "fused.onnx"), 4
    onnxruntime.InferenceSession(source.path(), options)
    assert "com.microsoft" in {node.domain for node in onnx.load(path).graph.node}
    check_agreement(source, sylvite.compile(path, target=target).run(inputs), expected_of(source, inputs))


@pytest.mark.parametrize("source", [MINILM, MINILM_INT8], ids=lambda source: source.name)
def test_one_minilm_module_serves_any_batch_and_length(source, target):
    model = model_of(source, target)
    with pytest.raises(sylvite.Error, match="sequence_length = 513"):
        model.run(workloads.tokens(1, 513))
    with pytest.raises(sylvite.Error, match=r"word_embeddings.*out of range for an axis of size 30522"):
        model.run(workloads.tokens(1, 4) | {"input_ids": np.array([[1, 2, 30522, 3]])})
    for batch, length in [(1, 1), (1, 3), (5, 17), (2, 77), (1, 512), (1, 8)]:
        inputs = workloads.tokens(batch, length)
        check_agreement(source, model.run(inputs), expected_of(source, inputs))


def test_each_integer_matmul_is_exact_on_onnxruntimes_operands(target, save):
    model = onnx.load(MINILM_INT8.path())
    products = [node for node in model.graph.node if node.op_type == "MatMulInteger"]
    operands = sorted({name for node in products for name in (node.input[0], node.input[2])})
    results = [node.output[0] for node in products]
    del model.graph.output[:]
    model.graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, operands + results))
    seen = run_session(onnxruntime_session(model.SerializeToString(), optimize=False), workloads.tokens(2, 19))

    inputs = [
        onnx.helper.make_tensor_value_info(
            name, onnx.TensorProto.UINT8, ["batch", "length", seen[name].shape[-1]] if seen[name].ndim else []
        )
        for name in operands
    ]
    graph = onnx.helper.make_graph(
        products, "products", inputs, model.graph.output[len(operands) :], model.graph.initializer
    )
    path = save(onnx.helper.make_model(graph, opset_imports=model.opset_import))
    sums = sylvite.compile(path, target=target).run({name: seen[name] for name in operands})
    assert len(sums) == 36
    weights = {tensor.name: onnx.numpy_helper.to_array(tensor).astype(np.int64) for tensor in model.graph.initializer}
    for node in products:
        a, b, a_zero, b_zero = (seen[name].astype(np.int64) if name in seen else weights[name] for name in node.input)
        # The definition, since onnxruntime's own sums saturate on processors without VNNI.
        np.testing.assert_array_equal(sums[node.output[0]], (a - a_zero) @ (b - b_zero))


def test_streamed_voice_detection_agrees_on_every_frame(target):
    with wave.open(str(workloads.shared_file("models/silero-vad/speech.wav"))) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16).astype(np.float32) / 32768
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, (64, 0)), 576)[::512]
    session = onnxruntime_session(SILERO.path(), optimize=False)

    def stream(run):
        state = np.zeros((2, 1, 128), np.float32)
        for frame in frames:
            results = run({"input": frame[None], "state": state, "sr": np.array(16000)})
            state = results["stateN"]
            yield results["output"].item()

    expected = np.array(list(stream(lambda inputs: run_session(session, inputs))))
    assert 0.2 < (expected > 0.5).mean() < 0.95
    np.testing.assert_allclose(list(stream(model_of(SILERO, target).run)), expected, atol=1e-4, rtol=0)


def test_silero_is_a_hundredth_of_onnxruntime_web(tmp_path):
    model_of(SILERO, "web").save(tmp_path)
    assert sum(len(gzip.compress((tmp_path / name).read_bytes())) for name in ("model.wasm", "index.js")) < 38_000


def test_a_module_runs_in_chromium(tmp_path):
    source, inputs = WORKLOADS["minilm int8 16"]
    model_of(source, "web").save(tmp_path / "minilm")
    [result] = run_in_browser(tmp_path, [{"module": "minilm", "inputs": inputs}])
    check_agreement(source, result["sylvite"]["outputs"], expected_of(source, inputs))
