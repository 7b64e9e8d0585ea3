"""Triton's own client and curl, on real models. Expected values are onnxruntime's."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
import tritonclient.http as triton
from support.manual import example
from support.server import Server
from support.workloads import MINILM, SILERO, check_agreement, normal, onnxruntime_session, run_session, tokens
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

both_formats = pytest.mark.parametrize("binary", [False, True], ids=["json", "binary"])


@pytest.fixture(scope="module")
def real(folder):
    with Server(*map(folder, ["vad", "minilm", "total"]), "--state", "stateN=state") as server:
        yield server


@pytest.fixture
def client(real):
    with triton.InferenceServerClient(real.address) as opened:
        yield opened


def arguments(inputs, output, binary):
    tensors = [
        triton.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)).set_data_from_numpy(array, binary)
        for name, array in inputs.items()
    ]
    return {"inputs": tensors, "outputs": [triton.InferRequestedOutput(output, binary)]}


def expected(source, inputs):
    return run_session(onnxruntime_session(source.path(), optimize=False), inputs)


def heard(frames):
    """Silero's answers to each of the frames in turn, with its state carried along."""
    session = onnxruntime_session(SILERO.path(), optimize=False)
    outputs, answers = {"stateN": np.zeros((2, frames.shape[1], 128), np.float32)}, []
    for frame in frames:
        outputs = run_session(session, {"input": frame, "state": outputs["stateN"], "sr": np.array(16000)})
        answers.append(outputs["output"])
    return {"output": np.array(answers)}


def test_health_and_metadata(client):
    assert [client.is_server_live(), client.is_server_ready(), client.is_model_ready("vad", "1")] == [True] * 3
    assert not client.is_model_ready("absent")
    assert client.get_server_metadata()["name"] == "sylvite"
    assert [port["name"] for port in client.get_model_metadata("vad")["inputs"]] == ["input", "sr"]


@both_formats
def test_silero_in_a_hundred_interleaved_sequences(real, binary):
    steps, count = 8, 100
    pitches = np.linspace(0.02, 0.2, count)[:, None] * np.arange(steps * 576)
    sound = 0.3 * np.sin(pitches) ** 9 + normal(0.01, noise=pitches.shape)["noise"]
    frames = sound.astype(np.float32).reshape(count, steps, 576).swapaxes(0, 1)
    random, answers = np.random.default_rng(0), np.zeros((steps, count, 1), np.float32)

    def send(step, sequences):
        with triton.InferenceServerClient(real.address) as client:
            for i in sequences.tolist():
                result = client.infer(
                    "vad",
                    **arguments({"input": frames[step, [i]], "sr": np.array(16000)}, "output", binary),
                    sequence_id=i + 1 if i % 2 else f"call {i}",
                    sequence_start=step == 0,
                    sequence_end=step == steps - 1,
                )
                answers[step, i] = result.as_numpy("output")[0]

    with ThreadPoolExecutor(4) as pool:
        for step in range(steps):
            list(pool.map(partial(send, step), np.split(random.permutation(count), 4)))
    check_agreement(SILERO, {"output": answers}, heard(frames))


@both_formats
def test_minilm(client, binary):
    for inputs in (tokens(1, 16), tokens(3, 23)):
        result = client.infer("minilm", **arguments(inputs, "last_hidden_state", binary), request_id="mine")
        assert result.get_response()["id"] == "mine"
        check_agreement(MINILM, {"last_hidden_state": result.as_numpy("last_hidden_state")}, expected(MINILM, inputs))
    inputs["input_ids"][1, 1] = 30522
    with pytest.raises(InferenceServerException, match=r"\[400\].*out of range"):
        client.infer("minilm", **arguments(inputs, "last_hidden_state", binary))


@both_formats
def test_a_cell_with_state(client, binary):
    def add(sequence, amount, **flags):
        request = arguments({"x": np.float32([amount, -amount])}, "output", binary)
        return client.infer("total", **request, sequence_id=sequence, **flags).as_numpy("output").tolist()

    assert [add(1, 1, sequence_start=True), add(2, 10, sequence_start=True)] == [[101, 99], [110, 90]]
    assert [add(1, 2, sequence_end=True), add(2, 20, sequence_end=True)] == [[103, 97], [130, 70]]
    with pytest.raises(InferenceServerException, match="sequence 1 is unknown"):
        add(1, 1)


def printed(program, word, server):
    code = example(word).replace("127.0.0.1:8000", server.address)
    return subprocess.run([program, "-c", code], capture_output=True, text=True, check=True).stdout


def test_the_manuals_curl(real):
    [output] = json.loads(printed("sh", "curl", real))["outputs"]
    ids = np.array([[101, 7592, 102]])
    reference = expected(MINILM, {"input_ids": ids, "attention_mask": ids**0, "token_type_ids": 0 * ids})
    check_agreement(MINILM, {output["name"]: np.float32(output["data"]).reshape(output["shape"])}, reference)


def test_the_manuals_client(real):
    answers = np.float32(printed(sys.executable, "tritonclient", real).split()).reshape(10, 1, 1)
    check_agreement(SILERO, {"output": answers}, heard(np.zeros((10, 1, 576), np.float32)))
