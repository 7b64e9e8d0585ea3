"""State for each client, from parameters or from an output that is fed back."""

import numpy as np
import pytest
from support.served import FOR_EVER, lookup
from support.server import Reply, Server, wait_until


def add(server, amount, sequence, **flags):
    return server.infer("total", {"x": np.float32([amount, 0])}, sequence_id=sequence, **flags)


def total(*arguments, **flags):
    return add(*arguments, **flags).outputs["output"][0]


def test_ids_never_share_state(server):
    ids = [7, "7", '"7"', 2**64 - 1, "é\n", "a" * 256]
    assert [total(server, i, id_, sequence_start=True) - 100 for i, id_ in enumerate(ids)] == [0, 1, 2, 3, 4, 5]
    assert [total(server, i, id_, sequence_end=True) - 100 for i, id_ in enumerate(ids)] == [0, 2, 4, 6, 8, 10]


def test_a_sequence_must_be_open(server):
    add(server, 1, "late").check_refusal(400, 'sequence "late" is unknown')
    add(server, 1, 0).check_refusal(400, "needs the parameter sequence_id")
    assert total(server, 1, "late", sequence_start=True) == 101
    assert total(server, 2, "late", sequence_start=True, sequence_end=True) == 102
    add(server, 1, "late").check_refusal(400, "is unknown")


def test_a_refused_request_changes_no_state(server):
    assert total(server, 1, "kept", sequence_start=True) == 101
    for flags in ({}, {"sequence_start": True}, {"sequence_end": True}):
        server.infer("total", {"x": np.float32([1])}, sequence_id="kept", **flags).check_refusal(400, "has shape [1]")
    assert total(server, 1, "kept", sequence_end=True) == 102


def test_requests_of_one_sequence_take_turns(server):
    assert total(server, 0, "busy", sequence_start=True) == 100
    with server.paused():
        connections = [server.begin("total", {"x": np.float32([1, 0])}, sequence_id="busy") for _ in range(100)]
    assert sorted(reply.outputs["output"][0] for reply in Reply.read_all(connections)) == list(range(101, 201))


def test_an_output_is_fed_back_and_may_grow(server):
    def say(word, past=None, **parameters):
        return server.infer("history", {"word": [word]} | ({"past": past} if past else {}), **parameters)

    def lists(reply):
        return {name: array.tolist() for name, array in reply.outputs.items()}

    assert [port["name"] for port in server.get("/v2/models/history").json["inputs"]] == ["word"]
    assert lists(say(1, sequence_id=1, sequence_start=True)) == {"words": [1]}
    assert lists(say(2, [8, 9], sequence_id=2, sequence_start=True)) == {"words": [8, 9, 2]}
    assert lists(say(3, sequence_id=1, outputs=["longer"])) == {"longer": [1, 3]}
    say(4, [5], sequence_id=2).check_refusal(400, "only a sequence's first request may give it")
    assert lists(say(4, sequence_id=2)) == {"words": [8, 9, 2, 4]}
    assert lists(say(4, [5])) == {"words": [5, 4], "longer": [5, 4]}
    say(4).check_refusal(400, 'input "past" is missing; give it, or the parameter sequence_id')


def test_idle_sequences_expire(folder):
    with Server(folder("total"), "--sequence-timeout", 0.05) as server:
        assert total(server, 1, 1, sequence_start=True) == 101
        wait_until(lambda: server.metric("sequences") == 0)
        add(server, 1, 1).check_refusal(400, "has expired after 0.05 s idle")


def test_open_sequences_have_a_limit(folder):
    with Server(folder("total"), "--max-sequences", 2) as server:
        assert [total(server, 1, id_, sequence_start=True) for id_ in (1, 2)] == [101, 101]
        add(server, 1, 3, sequence_start=True).check_refusal(503, "--max-sequences")
        assert total(server, 1, 1, sequence_end=True) == 102
        assert total(server, 1, 3, sequence_start=True) == 101


def test_a_sequence_outlives_a_deadline(server):
    assert server.infer("lookup", lookup(0), sequence_id=1, sequence_start=True).status == 200
    loop = server.hold("lookup", lookup(0, trips=FOR_EVER), sequence_id=1, timeout=500_000)
    behind = server.begin("lookup", lookup(1), sequence_id=1, sequence_end=True)
    late, answered = Reply.read_all([loop, behind])
    late.check_refusal(504, "while the model ran")
    assert answered.outputs["y"].tolist() == [[30, 40]]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("past=longer", 'no model has both an output "past" and an input "longer"'),
        ("longer", "write it like --state stateN=state"),
        ("y=ids", 'cannot feed output "y", which is float32[batch, 2], to input "ids"'),
    ],
)
def test_a_wrong_state_option(command, folder, setting, cause):
    assert cause in command("serve", folder("history"), folder("lookup"), "--port=0", "--state", setting, status=1)
