"""Running the server: its limits, its token, signals, reloads, metrics and log."""

import json
import os
import resource
import shutil
import signal
import subprocess

import numpy as np
import pytest
import sylvite
from support import served
from support.served import FOR_EVER, TABLE, lookup
from support.server import Reply, Server, encode, packet, under_load, wait_until


def first_value(server, model, **options):
    """1 from the model `lookup`, and -1 from `negated`."""
    return server.infer(model, lookup(0), **options).outputs["y"][0, 0]


def test_a_full_queue_refuses_and_a_second_signal_stops_at_once(folder):
    with Server(folder("lookup"), "--workers=1", "--max-queue=3", "--timeout=1000", status=-signal.SIGTERM) as server:
        connections = [server.hold("lookup", lookup(0, trips=FOR_EVER))]
        connections += [server.begin("lookup", lookup(0)) for _ in range(3)]
        wait_until(lambda: server.metric("queued_requests") == 3)
        refused = server.infer("lookup", lookup(0))
        refused.check_refusal(503, "the queue is full")
        assert refused.headers["Retry-After"] == "1"
        assert server.get("/v2/health/ready").status == 200
        server.process.terminate()
        server.await_message("draining")
    for connection in connections:
        connection.close()


def test_a_deadline_stops_an_endless_loop(folder):
    with Server(folder("lookup"), "--workers=1", "--timeout=1") as server:
        loop = server.hold("lookup", lookup(0, trips=FOR_EVER), timeout=10**12)
        server.infer("lookup", lookup(0), timeout=1000).check_refusal(504, "of 0.001 s passed in the queue")
        Reply.read_all([loop])[0].check_refusal(504, "of 1 s passed while the model ran")
        assert server.infer("lookup", lookup(0, trips=5)).outputs["y"].tolist() == [[6, 7]]


def test_a_request_that_could_not_finish_makes_way_for_one_that_can(folder):
    with Server(folder("lookup"), "--workers=1") as server:
        assert server.infer("lookup", lookup(0, trips=10**8)).status == 200
        with server.paused():
            requests = [(FOR_EVER, 400_000), (0, 450_000), (0, 0)]
            connections = [server.begin("lookup", lookup(0, trips=trips), timeout=time) for trips, time in requests]
        _, late, answered = Reply.read_all(connections)
    late.check_refusal(504, "in the queue")
    assert answered.status == 200


def test_a_body_has_a_limit(folder):
    body, _ = encode(lookup(0))
    with Server(folder("lookup"), "--max-body=1MiB") as server:
        assert server.exchange(packet("lookup", body.ljust(2**20), {})).status == 200
        for size in (2**20 + 1, 2**24):
            server.exchange(packet("lookup", body.ljust(size), {})).check_refusal(413, "limit of 1048576 bytes")
        chunked = b"POST /v2/models/lookup/infer HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
        server.exchange(chunked + (b"10000\r\n" + b" " * 2**16 + b"\r\n") * 17).check_refusal(413, "--max-body")


def test_a_slow_client_is_cut_off(folder):
    with Server(folder("lookup"), "--read-timeout=0.2") as server:
        server.exchange(b"GET /v2 HT").check_refusal(408, "its header has no end")
        server.exchange(packet("lookup", b"{", {"Content-Length": 2})).check_refusal(408, "Content-Length is 2")


def test_idle_connections_cannot_lock_out_a_health_check(folder):
    with Server(folder("lookup")) as server:
        resource.prlimit(server.process.pid, resource.RLIMIT_NOFILE, (64, 64))
        idle = [server.connect() for _ in range(70)]
        assert server.get("/v2/health/live").status == 200
        for connection in idle:
            connection.close()


def test_draining_answers_what_has_begun(folder):
    with Server(folder("lookup"), "--workers=1") as server, server.connect() as idle:
        whole = packet("lookup", *encode(lookup(1)))
        half_sent = server.send(whole[:-5])
        loop = server.hold("lookup", lookup(0, trips=FOR_EVER), timeout=500_000)
        queued = server.send(whole)
        server.process.terminate()
        assert idle.recv(1) == b""
        with pytest.raises(ConnectionRefusedError):
            server.connect()
        half_sent.sendall(whole[-5:])
        replies = Reply.read_all([loop, queued, half_sent])
        assert [reply.status for reply in replies] == [504, 200, 200]
        assert replies[2].headers["Connection"] == "close"
        server.process.wait()


def test_another_address_needs_a_token(command, folder):
    for host in ("0.0.0.0", "0"):
        message = command("serve", folder("lookup"), "--port=0", "--host", host, status=1)
        assert ("needs a token" if host == "0.0.0.0" else "takes an IP address") in message


@pytest.mark.parametrize("source", ["file", "variable"])
def test_a_token_guards_all_but_health(folder, tmp_path, source):
    (tmp_path / "token").write_bytes("s3cret\r\n".encode("utf-8-sig"))
    arguments = ["--token-file", tmp_path / "token"] if source == "file" else []
    variables = {} if source == "file" else {"SYLVITE_TOKEN": "s3cret"}
    with Server(folder("lookup"), *arguments, "--log", tmp_path / "log", env=os.environ | variables) as server:
        for path in ("/v2/health/live", "/v2/health/ready", "/v2/models/lookup/ready"):
            assert server.get(path).status == 200
        for path in ("/v2", "/v2/models/lookup", "/metrics", "/v2/health/live/../../../metrics"):
            server.get(path).check_refusal(401, "Authorization: Bearer")
        for wrong in ("Bearer s3cre", "Bearer s3crets3cret", "Bearer S3CRET", "Basic s3cret", "Bearer"):
            server.infer("lookup", lookup(0), headers={"Authorization": wrong}).check_refusal(401, "token is wrong")
        assert first_value(server, "lookup", headers={"authorization": "bearer s3cret"}) == 1
    assert "s3cre" not in (tmp_path / "log").read_text()


def test_mistakes_at_the_start(command, folder, server, tmp_path):
    (tmp_path / "empty").write_text("\n")
    web = shutil.copytree(folder("lookup"), tmp_path / "web")
    (web / "model.json").write_text((web / "model.json").read_text().replace('"native"', '"web"'))
    for arguments, cause in [
        ([folder("lookup"), "--token-file=empty"], "empty must hold the token"),
        ([folder("lookup"), folder("lookup")], 'two models are called "lookup"'),
        ([folder("lookup"), "--dim=batch=1"], "compiled already"),
        ([folder("lookup"), "--log=absent/log"], "cannot write absent/log"),
        (["absent"], "absent"),
        ([tmp_path], "has no model.json"),
        ([web], "compile it with --target native"),
    ]:
        assert cause in command("serve", *arguments, "--port=0", status=1)
    assert "already in use" in command("serve", folder("lookup"), f"--port={server.port}", status=1)


@pytest.mark.parametrize("way", ["compile", "copy", "link"])
def test_a_reload_fails_no_request(folder, tmp_path, way):
    def deploy(name):
        if way == "compile":
            sylvite.load(folder(name)).save(tmp_path / "live")
        elif way == "copy":
            shutil.copytree(folder(name), tmp_path / "live", dirs_exist_ok=True)
        else:
            (tmp_path / "next").symlink_to(folder(name))
            (tmp_path / "next").replace(tmp_path / "live")

    deploy("lookup")
    with Server(tmp_path / "live") as server, under_load(lambda: first_value(server, "live")) as answers:
        assert first_value(server, "live", sequence_id=1, sequence_start=True) == 1
        wait_until(lambda: 1 in answers)
        deploy("negated")
        wait_until(lambda: -1 in answers)
        assert first_value(server, "live", sequence_id=1) == 1
        assert first_value(server, "live", sequence_id=1, sequence_start=True) == -1
    assert set(answers) == {1, -1}


def test_a_damaged_model_does_not_replace_a_good_one(folder, tmp_path):
    live = shutil.copytree(folder("lookup"), tmp_path / "live")
    with Server(live) as server:
        for count, name in enumerate(["libmodel.so", "weights.bin", "model.json"], 1):
            shutil.copytree(folder("negated"), live, dirs_exist_ok=True)
            os.truncate(live / name, (live / name).stat().st_size // 2)
            wait_until(lambda count=count: server.metric("reloads_total", result="failed") == count)
            assert first_value(server, "live") == 1
        assert "libmodel.so is truncated" in server.messages
        shutil.copytree(folder("negated"), live, dirs_exist_ok=True)
        wait_until(lambda: first_value(server, "live") == -1)


def test_files_and_cells_are_compiled_at_the_start_and_files_when_they_change(folder, tmp_path):
    path = shutil.copy(folder("lookup").with_suffix(".onnx"), tmp_path / "mon modèle.ONNX")
    with Server(path, f"sum={served.__file__}:Total", program=Server.INSTALLED) as server:
        reply = server.infer("sum", {"x": np.float32([1, 2])}, sequence_id=1, sequence_start=True)
        assert reply.outputs["output"].tolist() == [101, 102]
        assert first_value(server, "mon modèle") == 1
        shutil.copy(folder("negated").with_suffix(".onnx"), path)
        wait_until(lambda: first_value(server, "mon modèle") == -1)


def test_serving_a_folder_needs_no_python_halide_or_zig(folder, tmp_path):
    package = sylvite.cmake_dir().parents[2]
    shutil.copytree(package / "lib", tmp_path / "lib")
    (tmp_path / "bin").mkdir()
    with Server(folder("lookup"), program=shutil.copy(package / "bin/sylvite", tmp_path / "bin"), env={}) as server:
        assert first_value(server, "lookup") == 1
        mapped = server.status_file("maps")
    assert str(tmp_path / "lib") in mapped
    assert not any(word in mapped for word in ("site-packages", "Halide", "libpython", "/libraries/"))


def test_metrics_and_the_log_keep_text_as_text(folder, tmp_path):
    name, awkward = 'a "b"\\\n{c}', '"}\n{"forged": 1'
    with (tmp_path / "log").open("w") as log, Server(f"{name}={folder('lookup')}", stdout=log) as server:
        assert server.infer(name, lookup(1), sequence_id=awkward, sequence_start=True).status == 200
        assert [server.infer(name, lookup(9)).status, server.infer(awkward, lookup(0)).status] == [400, 404]
        for model, status in [(name, "200"), (name, "400"), ("", "404")]:
            assert server.metric("requests_total", model=model, status=status) == 1
        assert server.metric("request_seconds_count", model=name) == server.metric("sequences", model=name) == 1
    good, bad, absent, *_ = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert (good["status"], good["method"], good["client"], good["sequence_id"]) == (200, "POST", "127.0.0.1", awkward)
    assert ("out of range" in bad["error"], absent["status"]) == (True, 404)


def test_a_log_that_nobody_reads_holds_up_nothing(folder):
    with Server(folder("lookup"), stdout=subprocess.PIPE) as server:
        for _ in range(300):
            assert server.get("/" + "a" * 300).status == 404
        np.testing.assert_array_equal(server.infer("lookup", lookup(0, 1, 2, 3)).outputs["y"], TABLE)
    server.process.stdout.close()
