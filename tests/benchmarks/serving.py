"""Races `sylvite serve` against FastAPI with onnxruntime, on loopback, under wrk."""

import argparse
import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import sylvite
from support.server import Client, Server, encode, packet, wait_until
from support.workloads import WORKLOADS, check_agreement, onnxruntime_session, run_session

HERE = Path(__file__).parent
RACED = [WORKLOADS["silero"], WORKLOADS["minilm 16"]]
# FastAPI reads JSON with Python's own module, unless a wrapper takes the trouble to use a faster one.
FORMS = ["JSON", "JSON with orjson", "binary"]
TURNS = 3


@contextmanager
def fastapi(scratch):
    """With a process for each processor."""
    workers, log = len(os.sched_getaffinity(0)), scratch / "uvicorn.log"
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    options = [f"--app-dir={HERE}", f"--port={port}", f"--workers={workers}", "--no-access-log"]
    command = [sys.executable, "-m", "uvicorn", "fastapi_server:app", "--loop=uvloop", "--http=httptools", *options]
    with log.open("w") as messages, subprocess.Popen(command, stderr=messages) as process:
        try:
            wait_until(lambda: log.read_text().count("startup complete") == workers)
            yield Client(port)
        finally:
            process.terminate()


def load(server, request, connections, seconds):
    options = ["--threads=1", f"--connections={connections}", f"--duration={seconds}", f"--script={HERE / 'wrk.lua'}"]
    printed = subprocess.check_output(["wrk", *options, f"http://{server.address}", "--", request], text=True)
    result = json.loads(printed.splitlines()[-1])
    assert result["failures"] == 0, printed
    return result["rate"], result["p99"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--connections", type=int, nargs="+", default=[64, 1])
    parser.add_argument("--seconds", type=int, default=2, help="for each turn")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for source, _ in RACED:
            sylvite.compile(source.path()).save(scratch / source.name)
        with Server(*(scratch / source.name for source, _ in RACED), "--no-log") as ours, fastapi(scratch) as theirs:
            print("| model | tensors | connections | Sylvite | FastAPI | ratio | Sylvite's p99 | FastAPI's p99 |")
            print("|---" * 8 + "|")
            for connections in arguments.connections:
                for source, inputs in RACED:
                    expected = run_session(onnxruntime_session(source.path(), optimize=False), inputs)
                    for form in FORMS:
                        request = scratch / "request"
                        body, headers = encode(inputs, binary=form == "binary")
                        request.write_bytes(packet(source.name, body, headers | {"Form": form}))
                        for server in (ours, theirs):
                            check_agreement(source, server.exchange(request.read_bytes()).outputs, expected)
                        turns = [
                            [load(server, request, connections, arguments.seconds) for server in (ours, theirs)]
                            for _ in range(TURNS)
                        ]
                        (rate, p99), (their_rate, their_p99) = np.median(turns, axis=0)
                        print(
                            f"| {source.name} | {form} | {connections} | {rate:.0f} | {their_rate:.0f} "
                            f"| {rate / their_rate:.2f}x | {p99:.3g} | {their_p99:.3g} |",
                            flush=True,
                        )


if __name__ == "__main__":
    main()
