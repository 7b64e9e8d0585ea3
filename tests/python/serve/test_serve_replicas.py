"""Two replicas behind nginx, with the configuration that is shipped."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from support.served import TABLE, lookup
from support.server import PATIENCE, Client, Server, under_load, wait_until
from support.workloads import REPOSITORY


def nginx():
    folder = REPOSITORY / "build" / "nginx"
    if not (folder / "sbin/nginx").exists():
        subprocess.run([sys.executable, REPOSITORY / "cmake/conda.py", folder, "nginx=1.31"], check=True)
    return folder / "sbin/nginx"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def proxy_for(first, second, scratch):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        proxy = Client(unused.getsockname()[1])
    site = (REPOSITORY / "deploy/nginx.conf").read_text()
    for port, client in enumerate([proxy, first, second], 8000):
        site = site.replace(f"127.0.0.1:{port}", client.address)
    paths = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    user = "user root;" if os.geteuid() == 0 else ""
    (scratch / "nginx.conf").write_text(
        f"{user} daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths}\n{site} }}"
    )
    with subprocess.Popen([nginx(), "-p", scratch, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until(lambda: process.poll() is not None or is_listening(proxy.port))
            assert process.poll() is None
            yield proxy
        finally:
            process.terminate()


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)])
def test_stopping_a_replica_loses_no_stateless_request(folder, tmp_path, stop, status):
    with (
        Server(folder("lookup"), status=status) as first,
        Server(folder("lookup")) as second,
        proxy_for(first, second, tmp_path) as proxy,
        under_load(lambda: proxy.infer("lookup", lookup(1, 2, trips=100_000)).outputs["y"], clients=16) as answers,
    ):
        wait_until(lambda: min(replica.metric("requests_total", status="200") for replica in (first, second)) > 200)
        first.process.send_signal(stop)
        first.process.wait(PATIENCE)
        before = len(answers)
        wait_until(lambda: len(answers) > before + 400)
    assert (np.array(answers) == TABLE[[1, 2]] + 100_000).all()


def test_a_header_pins_a_sequence(folder, tmp_path):
    with (
        Server(folder("total")) as first,
        Server(folder("total")) as second,
        proxy_for(first, second, tmp_path) as proxy,
    ):

        def add(i, **flags):
            return proxy.infer("total", {"x": np.float32([i, 0])}, headers={"X-Sequence-Id": i}, sequence_id=i, **flags)

        ids = range(1, 41)
        for step in (1, 2, 3):
            totals = [add(i, sequence_start=step == 1).outputs["output"][0] for i in ids]
            assert totals == [100 + step * i for i in ids]
        lost = int(first.metric("sequences"))
        assert 0 < lost < len(ids)
        first.process.terminate()
        first.process.wait(PATIENCE)
        replies = {i: add(i) for i in ids}
    assert sum(reply.status == 502 for reply in replies.values()) == lost
    assert all(reply.outputs["output"][0] == 100 + 4 * i for i, reply in replies.items() if reply.status != 502)
