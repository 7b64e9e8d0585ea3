"""Layers against the same computation in NumPy or onnxruntime, and loading their weights."""

import numpy as np
import pytest
import safetensors.numpy
import sylvite
from support import workloads
from support.cells import assert_same, cell_of, pretrained_resnet18
from sylvite import nn, ops

RANDOM = np.random.default_rng(6)


def normal(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def randomized(cell):
    weights = {
        name: abs(normal(*parameter.shape)) - 0.6 * ("variance" not in name)
        for name, parameter in cell.parameters_dict().items()
    }
    return cell.load_weights(weights), weights


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def test_dense_embedding_and_norms():
    net, w = randomized(
        nn.SequentialCell(nn.Embedding(9, 6), nn.Dense(6, 5, activation="tanh"), nn.LayerNorm((5,)), nn.BatchNorm1d(4))
    )
    ids = RANDOM.integers(0, 9, (3, 4))
    y = np.tanh(w["0.embedding_table"][ids] @ w["1.weight"].T + w["1.bias"])
    y = (y - y.mean(-1, keepdims=True)) / np.sqrt(y.var(-1, keepdims=True) + 1e-7) * w["2.gamma"] + w["2.beta"]
    y = (y.swapaxes(1, 2) - w["3.moving_mean"]) / np.sqrt(w["3.moving_variance"] + 1e-5) * w["3.gamma"] + w["3.beta"]
    assert_same(net(ids), y.swapaxes(1, 2), 1e-4)


def test_conv1d_and_pooling():
    conv, w = randomized(nn.Conv1d(2, 3, 4, stride=2, has_bias=True))
    x = normal(1, 2, 11)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0, 0), (0, 0), (1, 2)]), 4, axis=2)[:, :, ::2]
    assert_same(conv(x), np.einsum("ncxk,mck->nmx", windows, w["weight"]) + w["bias"][:, None])
    image = normal(1, 2, 4, 6)
    blocks = image.reshape(1, 2, 2, 2, 3, 2)
    pools = cell_of(lambda x: (nn.MaxPool2d(2, 2)(x), nn.AvgPool2d(2, 2)(x), nn.AdaptiveAvgPool2d((2, 3))(x)))
    assert_same(pools(image), (blocks.max((3, 5)), blocks.mean((3, 5)), blocks.mean((3, 5))))


def lstm_step(from_input, from_hidden, state):
    i, f, g, o = np.split(from_input + from_hidden, 4, -1)
    cell = sigmoid(f) * state[1] + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(cell), cell


def gru_step(from_input, from_hidden, state):
    (r, z, n), (hr, hz, hn) = np.split(from_input, 3, -1), np.split(from_hidden, 3, -1)
    return ((1 - sigmoid(z + hz)) * np.tanh(n + sigmoid(r + hr) * hn) + sigmoid(z + hz) * state[0],)


@pytest.mark.parametrize(("kind", "step", "count"), [(nn.LSTM, lstm_step, 2), (nn.GRU, gru_step, 1)])
def test_recurrent_layers(kind, step, count):
    net, w = randomized(kind(3, 5, num_layers=2, batch_first=True, bidirectional=True))
    x, initial = normal(2, 6, 3), normal(count, 4, 2, 5)
    y, last = x, []
    for layer in (0, 1):
        outputs = np.zeros((2, 6, 2, 5), np.float32)
        for way, suffix in enumerate([f"l{layer}", f"l{layer}_reverse"]):
            state = initial[:, len(last)]
            for time in range(6)[:: 1 - 2 * way]:
                sources = {"ih": y[:, time], "hh": state[0]}
                state = step(
                    *(v @ w[f"weight_{k}_{suffix}"].T + w[f"bias_{k}_{suffix}"] for k, v in sources.items()), state
                )
                outputs[:, time, way] = state[0]
            last.append(state)
        y = outputs.reshape(2, 6, 10)
    states = tuple(np.swapaxes(last, 0, 1))
    assert_same(net(x, tuple(initial) if count == 2 else initial[0]), (y, states if count == 2 else states[0]), 1e-4)


def test_multihead_attention():
    net, w = randomized(nn.MultiheadAttention(6, 2))
    query, memory = normal(4, 2, 6), normal(5, 2, 6)
    padding, bias = np.arange(5) >= np.array([[5], [3]]), normal(4, 5)
    projections = zip(
        (query, memory, memory), np.split(w["in_proj_weight"], 3), np.split(w["in_proj_bias"], 3), strict=True
    )
    q, k, v = ((x @ weight.T + shift).reshape(-1, 2, 2, 3) for x, weight, shift in projections)
    scores = np.exp(np.einsum("lbhd,sbhd->bhls", q, k) / 3**0.5 + bias) * ~padding[:, None, None]
    scores /= scores.sum(-1, keepdims=True)
    y = np.einsum("bhls,sbhd->lbhd", scores, v).reshape(4, 2, 6) @ w["out_proj.weight"].T + w["out_proj.bias"]
    assert_same(net(query, memory, memory, key_padding_mask=padding, attn_mask=bias), (y, scores.mean(1)), 1e-4)


def test_weights_load_whole_or_not_at_all(tmp_path):
    norm, path = nn.LayerNorm(2), tmp_path / "poids é.safetensors"
    for weights, message in [
        ({"weight": normal(2)}, "parameters without a weight: beta"),
        ({"weight": normal(2), "bias": normal(3)}, r"bias has shape \(3,\)"),
    ]:
        safetensors.numpy.save_file(weights, path)
        with pytest.raises(sylvite.Error, match=message):
            norm.load_weights(path)
        assert norm.gamma.tolist() == [1, 1]
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(sylvite.Error, match=r"cannot read .* as safetensors"):
        norm.load_weights(path)


@pytest.mark.long
def test_resnet18_as_cells_matches_its_onnx_export(target):
    source, inputs = workloads.WORKLOADS["resnet18"]
    expected = workloads.run_session(workloads.onnxruntime_session(source.path(), optimize=False), inputs)
    results = sylvite.compile(pretrained_resnet18(), inputs["input"], target=target).run(inputs)
    workloads.check_agreement(source, {"logits": results["output"]}, expected)


def test_an_onnx_file_in_a_loop(target):
    vad = nn.ONNX(workloads.SILERO.path())

    def stream(frames):
        state, chances = ops.zeros((2, 1, 128)), ops.zeros(len(frames))
        for i in range(len(frames)):
            chance, state = vad(frames[i][None], state, sr=16000)
            chances[i] = chance[0, 0]
        return chances

    frames = normal(7, 576) * np.sin(np.arange(576) / 9, dtype=np.float32)
    model = sylvite.compile(stream, frames, target=target, shapes={"frames": ("count", 576)})
    session, state, expected = (
        workloads.onnxruntime_session(workloads.SILERO.path(), optimize=False),
        np.zeros((2, 1, 128), "f"),
        [],
    )
    for frame in frames:
        chance, state = session.run(None, {"input": frame[None], "state": state, "sr": np.array(16000)})
        expected.append(chance.item())
    for count in (7, 2, 0):
        np.testing.assert_allclose(model.run({"frames": frames[:count]})["output"], expected[:count], atol=1e-5)
