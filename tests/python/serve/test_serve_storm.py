"""A few seconds of the overload that tests/benchmarks/overload.py keeps up for minutes."""

import os

from support import storm
from support.server import Server, wait_until


def test_every_reply_is_right_under_overload(folder):
    models = folder("minilm"), folder("vad")
    with Server(*models, *storm.OPTIONS, "--max-queue=256") as server:
        counts = storm.Storm(server, *models).run(float(os.environ.get("SYLVITE_STORM_SECONDS", "4"))).counts
        wait_until(lambda: server.metric("connections") == 1)
        assert server.metric("queued_requests") == server.metric("sequences") == 0
    assert counts["good", 200] > 0
    assert counts["token out of range", 400] > 0
    assert counts["idle connection", 200] == storm.IDLE_CONNECTIONS
