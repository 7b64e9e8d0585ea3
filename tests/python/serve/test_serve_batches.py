"""Requests are joined only where that changes nothing."""

import json
import shutil

import numpy as np
import pytest
import sylvite
from support.gallery import speech
from support.served import FOR_EVER, TABLE, lookup
from support.server import Reply, Server, assert_same_bits
from support.workloads import normal, tokens


def behind_a_loop(server, model, requests):
    """The replies to requests that have gathered while the one worker was busy."""
    assert server.infer(model, lookup(0)).status == 200
    loop = server.hold(model, lookup(0, trips=FOR_EVER), timeout=500_000)
    replies = Reply.read_all([server.begin(model, inputs) for inputs in requests])
    Reply.read_all([loop])[0].check_refusal(504, "while the model ran")
    return replies


def joined_calls(server, model, over=1):
    return server.metric("batch_requests_count", model=model) - server.metric(
        "batch_requests_bucket", model=model, le=str(over)
    )


@pytest.mark.parametrize(("name", "is_joined"), [("lookup", True), ("centred", False), ("quantised", False)])
def test_clients_never_see_each_others_data(folder, name, is_joined):
    requests = [lookup(*np.arange(i, i + 1 + i % 3) % 4, trips=i % 2) for i in range(24)]
    with Server(folder(name), "--workers", 1) as server:
        replies = behind_a_loop(server, name, requests)
        assert (joined_calls(server, name) > 0) == is_joined
    alone = sylvite.load(folder(name))
    for inputs, reply in zip(requests, replies, strict=True):
        assert_same_bits(reply.outputs, alone.run(inputs))


def test_a_bad_request_fails_alone(folder):
    ids = [0, 1, 9, 2, 3, 0, -9, 9, 1, 2, 3, 9]
    with Server(folder("lookup"), "--workers", 1) as server:
        replies = behind_a_loop(server, "lookup", [lookup(i) for i in ids])
        assert joined_calls(server, "lookup", over=4) > 0
    for i, reply in zip(ids, replies, strict=True):
        if abs(i) == 9:
            reply.check_refusal(400, "out of range")
        else:
            assert_same_bits(reply.outputs, {"y": TABLE[[i]]})


def test_a_batch_has_a_limit(folder):
    with Server(folder("lookup"), "--workers", 1, "--max-batch", 4) as server:
        replies = behind_a_loop(server, "lookup", [lookup(0, 1)] * 12 + [lookup(*[2] * 9)])
        assert (joined_calls(server, "lookup") > 0, joined_calls(server, "lookup", over=2)) == (True, 0)
    assert [len(reply.outputs["y"]) for reply in replies] == [2] * 12 + [9]


def test_a_folder_without_the_proof_is_served_unjoined(folder, tmp_path):
    old = shutil.copytree(folder("lookup"), tmp_path / "old")
    manifest = json.loads((old / "model.json").read_text())
    del manifest["input_sample_axes"], manifest["output_sample_axes"]
    (old / "model.json").write_text(json.dumps(manifest))
    with Server(old, "--workers", 1) as server:
        replies = behind_a_loop(server, "old", [lookup(i) for i in range(4)])
        assert joined_calls(server, "old") == 0
    np.testing.assert_array_equal([reply.outputs["y"][0] for reply in replies], TABLE)


def rows(inputs, axes):
    """Each of a batch's samples as a request."""
    count = len(next(iter(inputs.values())))
    return [inputs | {name: inputs[name].take([i], axis) for name, axis in axes.items()} for i in range(count)]


@pytest.mark.parametrize("length", [3, 41])
def test_a_samples_bits_do_not_depend_on_the_size_of_its_batch(folder, length):
    model, manifest = sylvite.load(folder("kernels")), json.loads((folder("kernels") / "model.json").read_text())
    assert manifest["output_sample_axes"] == [0, 0, 1, 0, 1, 0, 0]
    for batch in [*range(2, 20), 32, 33, 67]:
        inputs = normal(x=(batch, 67), columns=(67, batch), signal=(3, batch, length))
        inputs |= normal(narrow=(67, 1), wide=(67, 70), filters=(5, 3, 3))
        alone = [model.run(row) for row in rows(inputs, {"x": 0, "columns": 1, "signal": 1})]
        axes = zip(alone[0], manifest["output_sample_axes"], strict=True)
        assert_same_bits(
            model.run(inputs), {name: np.concat([row[name] for row in alone], axis) for name, axis in axes}
        )


@pytest.mark.parametrize(
    ("name", "batches", "axes"),
    [
        ("vad", [speech(200, 576, 16000), speech(100, 288, 8000)], {"input": 0, "state": 1}),
        ("minilm", [tokens(37, 16), tokens(11, 3), tokens(7, 23)], dict.fromkeys(tokens(1, 1), 0)),
    ],
)
def test_a_batched_reply_has_the_bits_of_a_lone_one(folder, name, batches, axes):
    requests = [inputs for batch in batches for inputs in rows(batch, axes)]
    with Server(folder(name), "--workers", 1) as server:
        alone = [server.infer(name, inputs, binary=True).outputs for inputs in requests]
        assert joined_calls(server, name) == 0
        while joined_calls(server, name, over=2) < 3:
            assert server.metric("requests_total") < 30 * len(requests), "they are not joined"
            with server.paused():
                connections = [server.begin(name, inputs, binary=True) for inputs in requests]
            for reply, expected in zip(Reply.read_all(connections), alone, strict=True):
                assert_same_bits(reply.outputs, expected)
