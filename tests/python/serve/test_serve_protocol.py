"""The Open Inference Protocol and HTTP: what is right is answered, and what is wrong is told why."""

import http.client
import json
import socket

import ml_dtypes
import numpy as np
import pytest
from support.served import TABLE, TYPES, lookup
from support.server import JSON_LENGTH, Reply, assert_same_bits, encode, packet

IDS = {"name": "ids", "datatype": "INT64", "shape": [2], "data": [2, 0]}
TRIPS = {"name": "trips", "datatype": "INT64", "shape": [], "data": [0]}
GOOD = packet("lookup", *encode(lookup(2, 0)))
ANSWER = {"y": TABLE[[2, 0]]}


def post(server, request, model="lookup", data=b"", **headers):
    text = request if isinstance(request, bytes) else json.dumps(request).encode()
    return server.exchange(packet(model, text + data, {JSON_LENGTH: len(text), **headers} if data else headers))


def extremes(kind):
    if kind == "bool":
        return np.array([True, False])
    if "int" in kind:
        return np.array([np.iinfo(kind).min, np.iinfo(kind).max, 1], kind)
    dtype = {"float": np.float32, "bfloat16": ml_dtypes.bfloat16}.get(kind, kind)
    limits = ml_dtypes.finfo(dtype)
    return np.array([limits.min, limits.max, limits.smallest_subnormal, -0.0, 0.1, np.inf, -np.inf, np.nan], dtype)


def test_health_and_metadata(server):
    assert server.get("/v2/health/live").json == {"live": True}
    assert server.get("/v2/health/ready").json["ready"]
    assert server.get("/v2/models/lookup/versions/1/ready").json == {"name": "lookup", "ready": True}
    assert {"binary_tensor_data", "sequence"} < set(server.get("/v2").json["extensions"])
    assert server.get("/v2/models/lookup?unused=1").json == {
        "name": "lookup",
        "versions": ["1"],
        "platform": "sylvite",
        "inputs": [
            {"name": "ids", "datatype": "INT64", "shape": [-1]},
            {"name": "trips", "datatype": "INT64", "shape": []},
        ],
        "outputs": [{"name": "y", "datatype": "FP32", "shape": [-1, 2]}],
    }


@pytest.mark.parametrize("binary", [False, True])
def test_every_type_keeps_its_bits(server, binary):
    results = server.infer("echo", {f"in_{kind}": extremes(kind) for kind in TYPES}, binary=binary).outputs
    assert_same_bits(results, {f"out_{kind}": extremes(kind) for kind in TYPES})


def test_json_floats_keep_their_bits_in_a_client_that_reads_doubles(server):
    floats = np.random.default_rng(0).integers(0, 0x7F800000, 100_000, np.uint32)
    floats[0] = 0x15AE43FD  # Its shortest text, 7.038531e-26, rounds to a double that rounds to its neighbour.
    inputs = {f"in_{kind}": extremes(kind)[:0] for kind in TYPES} | {"in_float": floats.view(np.float32)}
    assert_same_bits(server.infer("echo", inputs, outputs=["out_float"]).outputs, {"out_float": inputs["in_float"]})


def test_a_request_may_mix_binary_and_json(server):
    inputs = [{"name": "ids", "datatype": "INT64", "shape": [2], "parameters": {"binary_data_size": 16}}, TRIPS]
    request = {"id": 'é"\n', "inputs": inputs, "parameters": {"binary_data_output": True}}
    reply = post(server, request, data=np.int64([2, 0]).tobytes())
    assert (reply.json["id"], reply.json["model_name"], reply.body[-16:]) == ('é"\n', "lookup", ANSWER["y"].tobytes())
    request["outputs"] = [{"name": "y", "parameters": {"binary_data": False}}]
    reply = post(server, request, data=np.int64([2, 0]).tobytes())
    assert (JSON_LENGTH in reply.headers, reply.json["outputs"][0]["data"]) == (False, [-500, 600, 1, 2])


def test_json_as_people_save_it(server):
    request = {"inputs": [TRIPS | {"shape": [1]}, IDS | {"data": [2.0, 0]}], "outputs": None}
    text = json.dumps(request, indent=2).replace("\n", "\r\n").encode("utf-8-sig")
    assert_same_bits(post(server, text).outputs, ANSWER)
    assert server.infer("lookup", lookup()).outputs["y"].shape == (0, 2)


def with_ids(**changes):
    return {"inputs": [IDS | changes, TRIPS]}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "not valid JSON"),
        (b'{"inputs": [', "not valid JSON"),
        (b'{"id": "\xff"}', "UTF-8"),
        (b'{"inputs": [NaN]}', 'write "NaN"'),
        pytest.param(b"[" * 100_000 + b"]" * 100_000, "too deep", id="deep"),
        ([], "the request must be an object"),
        ({}, '"inputs" is missing'),
        ({"inputs": [IDS]}, 'input "trips" is missing'),
        ({"inputs": [IDS, IDS, TRIPS]}, "given twice"),
        (with_ids(name="../ids"), 'no input "../ids"; its inputs are ["ids", "trips"]'),
        (with_ids(datatype="BYTES"), 'the datatype "BYTES" is none of'),
        (with_ids(datatype="INT32"), 'input "ids" is INT32; the model needs INT64'),
        (with_ids(shape=[2, 1], data=[[2], [0]]), 'input "ids" has shape [2, 1]; the model needs [batch]'),
        (with_ids(shape=[2, 1], data=[[2], [0, 1]]), "has 2 items, where the shape [2, 1] needs 1"),
        (with_ids(shape=[3]), "has 2 items, where the shape [3] needs 3"),
        (with_ids(shape=[-2]), "a size must be a whole number"),
        (with_ids(shape=[2**40]), "over the limit"),
        (with_ids(shape=[2**30] * 3), "limit"),
        (with_ids(data=[2, 0.5]), "element 1 is 0.5, which INT64 cannot hold"),
        (with_ids(data=[2, 2**63]), "which INT64 cannot hold"),
        (with_ids(datatype="UINT8", data=[256, 0]), "element 0 is 256, which UINT8 cannot hold"),
        (with_ids(datatype="FP32", data=[1e39, 0]), "which FP32 cannot hold"),
        (with_ids(data=[2, None]), "element 1 is null"),
        (with_ids(data=[2, 4]), "out of range"),
        (with_ids() | {"outputs": [{"name": "z"}]}, 'no output "z"'),
        (with_ids() | {"outputs": [{"name": "y"}] * 2}, "asked for twice"),
        (with_ids() | {"outputs": [{"name": "y", "parameters": {"classification": 2}}]}, "not supported"),
        (with_ids() | {"parameters": {"sequence_start": True}}, "need a sequence_id"),
        (with_ids() | {"parameters": {"sequence_id": -1}}, "sequence_id must be a string or a uint64"),
    ],
)
def test_a_wrong_body_gets_its_cause(server, body, cause):
    post(server, body).check_refusal(400, cause)
    assert_same_bits(server.exchange(GOOD).outputs, ANSWER)


@pytest.mark.parametrize(
    ("stated", "sent", "headers", "cause"),
    [
        (16, 8, {}, "binary_data_size is 16, but the body has 8 bytes left"),
        (16, 17, {}, "1 byte that no binary_data_size claims"),
        (8, 8, {}, "takes 16 bytes, but 8 were given"),
        (2**64 - 1, 16, {}, "the body has 16 bytes left"),
        (16, 16, {JSON_LENGTH: 10_000}, f'{JSON_LENGTH} is "10000", but the body has'),
        (16, 16, {JSON_LENGTH: -1}, f'{JSON_LENGTH} is "-1"'),
        (16, 16, {JSON_LENGTH: 10}, "not valid JSON"),
    ],
)
def test_a_false_length_gets_its_cause(server, stated, sent, headers, cause):
    request = with_ids(data=None, parameters={"binary_data_size": stated})
    post(server, request, data=bytes(sent), **headers).check_refusal(400, cause)


@pytest.mark.parametrize(
    ("data", "status", "cause"),
    [
        (b"GET /v1 HTTP/1.1\r\n\r\n", 404, 'no route "/v1"'),
        (b"GET /v2/models/absent/ready HTTP/1.1\r\n\r\n", 404, 'no model "absent"'),
        (b"GET /v2/models/..%2Flookup HTTP/1.1\r\n\r\n", 404, 'no model "../lookup"'),
        (b"GET /v2/models/lookup/versions/2 HTTP/1.1\r\n\r\n", 404, 'no version "2"'),
        (b"POST /v2/repository/models/lookup/load HTTP/1.1\r\n\r\n", 404, "no route"),
        (b"GET /v2/models/lookup/infer HTTP/1.1\r\n\r\n", 405, 'does not take "GET"'),
        (b"GET /v2/models/%f HTTP/1.1\r\n\r\n", 400, "hexadecimal"),
        (b"\x16\x03\x01\x02\x00\r\n\r\n", 400, "not HTTP/1.1"),
        pytest.param(b"GET /v2 HTTP/1.1\r\nA: " + b"a" * 20_000 + b"\r\n\r\n", 431, "header is over", id="long"),
        (packet("lookup", b"{}", {"Content-Length": "two"}), 400, "Content-Length"),
        (packet("lookup", b"{}", {"Transfer-Encoding": "chunked"}), 400, "Transfer-Encoding"),
        (packet("lookup", b"{}", {"Content-Length": 2**40}), 413, "--max-body"),
        (packet("lookup", b"{}", {"Content-Encoding": "gzip"}), 415, "send it uncompressed"),
    ],
)
def test_wrong_http_gets_its_cause(server, data, status, cause):
    server.exchange(data).check_refusal(status, cause)


def test_a_body_that_ends_early(server):
    with server.send(packet("lookup", b"{}", {"Content-Length": 9})) as connection:
        connection.shutdown(socket.SHUT_WR)
        Reply.read(connection).check_refusal(400, "Content-Length is 9, and 2 bytes came")


def test_chunks_and_kept_connections(server):
    body, _ = encode(lookup(2, 0))
    connection = http.client.HTTPConnection(server.address)
    for pieces, status in [([body[:9], body[9:]], 200), ([b"{"], 400), ([body], 200)]:
        connection.request("POST", "/v2/models/lookup/infer", iter(pieces))
        response = connection.getresponse()
        assert (response.status, response.will_close, response.read()[:1]) == (status, False, b"{")
    connection.close()


def test_pipelined_requests_are_answered_in_order(server):
    last = b"HEAD /v2 HTTP/1.1\r\nConnection: close\r\n\r\n"
    with server.send(GOOD + packet("lookup", b"{", {}) + last) as connection, connection.makefile("rb") as stream:
        replies = stream.read().split(b"HTTP/1.1 ")[1:]
    assert [reply[:3] for reply in replies] == [b"200", b"400", b"200"]
    assert replies[2].endswith(b"\r\n\r\n")


def test_a_client_that_expects_100_is_told_to_continue(server):
    body, _ = encode(lookup(2, 0))
    with server.send(packet("lookup", b"", {"Content-Length": len(body), "Expect": "100-continue"})) as connection:
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        connection.sendall(body)
        assert_same_bits(Reply.read(connection).outputs, ANSWER)
