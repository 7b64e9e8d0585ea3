"""Keeps the server at twice its capacity, among bad requests and bad clients. A wrong reply or growing memory fails."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import sylvite
from support import storm
from support.server import Server
from support.workloads import MINILM, SILERO

# From the second fifth of the run to the last.
MOST_GROWTH = 1.05


def main(seconds):
    with tempfile.TemporaryDirectory() as scratch:
        models = Path(scratch, "minilm"), Path(scratch, "vad")
        for source, folder in zip((MINILM, SILERO), models, strict=True):
            sylvite.compile(source.path()).save(folder)
        with Server(*models, *storm.OPTIONS) as server:
            result = storm.Storm(server, *models).run(seconds)
    print("| request | status | count |\n|---|---|---|")
    for (kind, status), count in sorted(result.counts.items()):
        print(f"| {kind} | {status or ''} | {count} |")
    served, refused = (result.counts["good", status] / seconds for status in (200, 503))
    print(f"\nRequests a second: capacity {result.capacity:.0f}, offered {served + refused:.0f}, served {served:.0f}")
    print(f"Health checks, in ms: median {1e3 * np.median(result.health_seconds):.1f}, ", end="")
    print(f"slowest {1e3 * max(result.health_seconds):.0f}")
    memory = [part.max() for part in np.array_split(result.memory, 5)]
    print("Most resident MB in each fifth:", *(f"{megabytes:.1f}" for megabytes in memory))
    assert refused > 0, "the server was not overloaded"
    assert memory[-1] <= MOST_GROWTH * memory[1], "memory grows"


if __name__ == "__main__":
    main(float(sys.argv[1]))
