"""Offers MiniLM twice what the server can take, among bad requests and bad clients, and checks every reply."""

import asyncio
import http.client
import io
import json
import resource
import socket
import struct
import time
from collections import Counter

import numpy as np
import sylvite
from support.gallery import speech
from support.server import JSON_LENGTH, PATIENCE, Reply, assert_same_bits, encode, packet
from support.workloads import tokens

IDLE_CONNECTIONS = 1000
READ_TIMEOUT = 2
OPTIONS = ["--state=stateN=state", f"--read-timeout={READ_TIMEOUT}"]
TICK = 0.01
VOCABULARY = 30522


def sentence(seed):
    inputs = tokens(1, 16)
    inputs["input_ids"][0, 1:-1] = np.random.default_rng(seed).integers(2000, 20000, 14)
    return inputs


def bad_requests():
    """For each kind: its bytes, its status, and what its error must say."""
    good = sentence(0)
    text, _ = encode(good)
    binary, headers = encode(good, binary=True)
    short = good | {"attention_mask": good["attention_mask"][:, 1:]}
    stray = good | {"input_ids": np.where(np.arange(16) == 7, VOCABULARY, good["input_ids"])}
    return {
        "malformed JSON": (packet("minilm", text[:-7], {}), 400, "not valid JSON"),
        "wrong shape": (packet("minilm", *encode(short)), 400, '"attention_mask" has shape [1, 15]'),
        "false tensor length": (packet("minilm", binary[:-8], headers), 400, "binary_data_size is 128"),
        "false JSON length": (packet("minilm", binary, {JSON_LENGTH: 10**6}), 400, JSON_LENGTH),
        "huge Content-Length": (packet("minilm", text, {"Content-Length": 2**40}), 413, "--max-body"),
        "long Content-Length": (packet("minilm", text, {"Content-Length": 9999}), 408, "Content-Length is 9999"),
        "token out of range": (packet("minilm", *encode(stray)), 400, "out of range"),
    }


async def read_reply(reader):
    status, _, fields = (await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), PATIENCE)).partition(b"\r\n")
    headers = http.client.parse_headers(io.BytesIO(fields))
    return Reply(int(status.split()[1]), headers, await reader.readexactly(int(headers["Content-Length"])))


class Storm:
    """`counts` tallies the replies by kind and status. A wrong reply raises."""

    def __init__(self, server, minilm, vad):
        self.server, self.counts, self.memory, self.health_seconds = server, Counter(), [], []
        self._free, self._bad, self._vad = [], bad_requests(), sylvite.load(vad)
        alone = sylvite.load(minilm)
        self._good = [
            (packet("minilm", *encode(inputs, binary=i % 16 != 0)), alone.run(inputs))
            for i, inputs in enumerate(map(sentence, range(256)))
        ]

    async def connect(self):
        return await asyncio.open_connection("127.0.0.1", self.server.port)

    async def exchange(self, kind, data, *, is_new=False):
        reader, writer = self._free.pop() if self._free and not is_new else await self.connect()
        writer.write(data)
        reply = await read_reply(reader)
        self.counts[kind, reply.status] += 1
        if is_new or reply.headers["Connection"] == "close":
            writer.close()
        else:
            self._free.append((reader, writer))
        return reply

    async def good(self, turn):
        data, expected = self._good[turn % len(self._good)]
        reply = await self.exchange("good", data)
        if reply.status == 503:
            reply.check_refusal(503, "the queue is full")
        else:
            assert_same_bits(reply.outputs, expected)

    async def bad(self, turn):
        kind, (data, status, cause) = list(self._bad.items())[turn % len(self._bad)]
        reply = await self.exchange(kind, data)
        # Only the model can tell that a token is wrong, and the request may find no room to reach it.
        is_unseen = kind == "token out of range" and reply.status == 503
        reply.check_refusal(*((503, "the queue is full") if is_unseen else (status, cause)))

    async def slow(self, turn):
        reader, writer = await self.connect()
        reply = asyncio.ensure_future(read_reply(reader))
        for byte in self._good[turn % len(self._good)][0]:
            writer.write(bytes([byte]))
            if (await asyncio.wait([reply], timeout=0.1))[0]:
                break
        (await reply).check_refusal(408, "was not complete")
        self.counts["slow client", 408] += 1
        writer.close()

    async def vanishing(self, turn):
        """With a whole request or half of one, by closing or by a reset."""
        _, writer = await self.connect()
        data, _ = self._good[turn % len(self._good)]
        writer.write(data[: len(data) // (1 + turn % 2)])
        writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", turn & 2, 0))
        await asyncio.sleep(TICK)
        writer.close()
        self.counts["vanishing client", 0] += 1

    async def sequence(self, turn):
        inputs = speech(1, 576, 16000)
        state = 0 * inputs.pop("state")
        for step in range(4):
            inputs["input"] = np.roll(inputs["input"], turn + 1)
            expected = self._vad.run(inputs | {"state": state})
            state = expected.pop("stateN")
            request = encode(
                inputs, binary=True, sequence_id=turn + 1, sequence_start=step == 0, sequence_end=step == 3
            )
            assert_same_bits((await self.exchange("Silero sequence", packet("vad", *request))).outputs, expected)

    async def health(self, turn):
        start = time.monotonic()
        route = ("live", "ready")[turn % 2]
        reply = await self.exchange("health", f"GET /v2/health/{route} HTTP/1.1\r\n\r\n".encode(), is_new=True)
        assert (reply.status, json.loads(reply.body)[route]) == (200, True)
        self.health_seconds.append(time.monotonic() - start)
        self.memory.append(self.server.memory())

    async def measure_capacity(self, seconds):
        async def repeat():
            while time.monotonic() < start + seconds:
                await self.good(1)

        start = time.monotonic()
        await asyncio.gather(*(repeat() for _ in range(128)))
        return self.counts.pop(("good", 200)) / (time.monotonic() - start)

    async def blow(self, seconds):
        self.capacity = await self.measure_capacity(min(seconds / 4, 10))
        idle = [await self.connect() for _ in range(IDLE_CONNECTIONS)]
        rates = {self.bad: 70, self.slow: 10, self.vanishing: 20, self.sequence: 10, self.health: 10}
        turns, start = Counter(), time.monotonic()
        async with asyncio.TaskGroup() as clients:
            while (spent := time.monotonic() - start) < seconds:
                due = {client: rate * spent for client, rate in rates.items()}
                # On a shared machine, the capacity may turn out higher than it was measured.
                due[self.good] = 2 * max(self.capacity * spent, self.counts["good", 200])
                for client, count in due.items():
                    for turn in range(turns[client], int(count)):
                        clients.create_task(client(turn))
                        turns[client] += 1
                await asyncio.sleep(TICK)
        self._free, used = idle, self._free
        for _ in range(IDLE_CONNECTIONS):
            await self.exchange("idle connection", b"GET /v2 HTTP/1.1\r\nConnection: close\r\n\r\n")
        for _, writer in used:
            writer.close()

    def run(self, seconds):
        _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
        asyncio.run(self.blow(seconds))
        return self
