"""Starts `sylvite serve`, and speaks its protocol plainly enough to get it wrong on purpose."""

import http.client
import json
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import numpy as np
from prometheus_client.parser import text_string_to_metric_families
from tritonclient.utils import np_to_triton_dtype, triton_to_np_dtype

JSON_LENGTH = "Inference-Header-Content-Length"
PATIENCE = 60


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


@contextmanager
def under_load(request, clients=4):
    """Repeats the request from several threads, and gives the growing list of results. None of them may raise."""
    results, is_over = [], threading.Event()

    def repeat():
        while not is_over.is_set():
            results.append(request())

    with ThreadPoolExecutor(clients) as pool:
        futures = [pool.submit(repeat) for _ in range(clients)]
        try:
            yield results
        finally:
            is_over.set()
            for future in futures:
                future.result()


def listed(array):
    """JSON has no numbers that are not finite."""
    return [item if np.isfinite(item) else json.dumps(item) for item in array.ravel().tolist()]


def encode(inputs, *, binary=False, outputs=(), **parameters):
    """The body and the headers of a request."""
    tensors, data = [], b""
    for name, array in ((name, np.asarray(value)) for name, value in inputs.items()):
        contents = {"parameters": {"binary_data_size": array.nbytes}} if binary else {"data": listed(array)}
        tensors.append({"name": name, "datatype": np_to_triton_dtype(array.dtype), "shape": array.shape, **contents})
        data += array.tobytes() if binary else b""
    parameters["binary_data_output"] = binary
    text = json.dumps({"inputs": tensors, "outputs": [{"name": name} for name in outputs], "parameters": parameters})
    return text.encode() + data, {JSON_LENGTH: len(text)} if binary else {}


def packet(model, body, headers):
    """All the bytes of an inference request."""
    fields = {"Host": "localhost", "Content-Length": len(body), **headers}
    lines = [f"POST /v2/models/{quote(model)}/infer HTTP/1.1", *(f"{name}: {value}" for name, value in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @staticmethod
    def read(connection):
        response = http.client.HTTPResponse(connection)
        response.begin()
        return Reply(response.status, response.headers, response.read())

    @staticmethod
    def read_all(connections):
        replies = [Reply.read(connection) for connection in connections]
        for connection in connections:
            connection.close()
        return replies

    @property
    def json(self):
        text = self.body[: int(self.headers.get(JSON_LENGTH, len(self.body)))]
        return json.loads(text, parse_constant=lambda word: {}[f"{word} is not JSON"])

    @property
    def outputs(self):
        assert self.status == 200, self.body
        arrays, data = {}, self.body[int(self.headers.get(JSON_LENGTH, 0)) :]
        for tensor in self.json["outputs"]:
            dtype = triton_to_np_dtype(tensor["datatype"])
            if "data" in tensor:
                array = np.array([float(item) if isinstance(item, str) else item for item in tensor["data"]], dtype)
            else:
                size = tensor["parameters"]["binary_data_size"]
                array, data = np.frombuffer(data[:size], dtype), data[size:]
            arrays[tensor["name"]] = array.reshape(tensor["shape"])
        return arrays

    def check_refusal(self, status, cause):
        assert (self.status, list(self.json)) == (status, ["error"]), self.body[:300]
        assert cause in self.json["error"], self.body


def assert_same_bits(results, expected):
    def bits(arrays):
        return {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}

    if bits(results) != bits(expected):
        raise AssertionError(f"{results} is not {expected}")


class Client:
    def __init__(self, port):
        self.port = port
        self.address = f"127.0.0.1:{port}"

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), PATIENCE)

    def send(self, data):
        """Gives the connection, from which `Reply.read` takes the answer."""
        connection = self.connect()
        connection.sendall(data)
        return connection

    def exchange(self, data):
        with self.send(data) as connection:
            return Reply.read(connection)

    def get(self, path, *headers):
        return self.exchange("\r\n".join([f"GET {path} HTTP/1.1", "Host: localhost", *headers, "", ""]).encode())

    def begin(self, model, inputs, headers=(), **options):
        body, own = encode(inputs, **options)
        return self.send(packet(model, body, own | dict(headers)))

    def infer(self, model, inputs, **options):
        with self.begin(model, inputs, **options) as connection:
            return Reply.read(connection)

    def hold(self, model, inputs, **options):
        """Begins a request, and waits until a worker has it."""
        taken = self.metric("queue_seconds_count", model=model)
        connection = self.begin(model, inputs, **options)
        wait_until(lambda: self.metric("queue_seconds_count", model=model) > taken)
        return connection

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").body.decode())
        samples = [sample for family in families for sample in family.samples if sample.name == f"sylvite_{name}"]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


class Server(Client):
    """On leaving a `with`, it gets SIGTERM and must exit with `status`."""

    INSTALLED = Path(sys.executable).with_name("sylvite")
    # scripts/serve.py names a build with ThreadSanitizer.
    PROGRAM = os.environ.get("SYLVITE_SERVER", INSTALLED)

    def __init__(self, *arguments, program=PROGRAM, status=0, stdout=subprocess.DEVNULL, **options):
        self._status = status
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115
        command = [program, "serve", *map(str, arguments), "--port", "0"]
        self.process = subprocess.Popen(command, stdout=stdout, stderr=self._messages, **options)
        super().__init__(int(self.await_message(r"listening on http://.*:(\d+)\n")[1]))

    @property
    def messages(self):
        return os.pread(self._messages.fileno(), 1 << 20, 0).decode()

    def await_message(self, pattern):
        def found():
            is_running = self.process.poll() is None
            match = re.search(pattern, self.messages)
            assert match or is_running, self.messages
            return match

        return wait_until(found)

    @contextmanager
    def paused(self):
        """What is sent meanwhile arrives all at once."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)

    def status_file(self, name):
        return Path(f"/proc/{self.process.pid}/{name}").read_text()

    def memory(self):
        """Resident megabytes."""
        return int(re.search(r"VmRSS:\s*(\d+)", self.status_file("status"))[1]) / 1e3

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) == self._status, self.messages
            assert "ThreadSanitizer" not in self.messages, self.messages
        finally:
            self.process.kill()
            self._messages.close()
