"""Calls each workload 100,000 times on each target, and fails if its memory grows. It takes four hours of one core."""

import argparse
import itertools
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import sylvite
from footprint import TARGETS, used_bytes
from support.workloads import WORKLOADS

CALLS = 100_000


def grows(name, target):
    source, inputs = WORKLOADS[name]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        sylvite.compile(source.path(), target=target, shapes=source.shapes).save(folder / target)
        _, first, last = used_bytes(target, folder, inputs, CALLS)
    print(f"{name}, {target}: {first} bytes after the first call, {last} after {CALLS} more", flush=True)
    return last > first


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workload", choices=WORKLOADS, action="append", help="default: all")
    parser.add_argument("--target", choices=TARGETS, action="append", help="default: both")
    arguments = parser.parse_args()
    runs = itertools.product(arguments.workload or WORKLOADS, arguments.target or TARGETS)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if any(list(pool.map(lambda run: grows(*run), runs))):
            sys.exit("memory grew")


if __name__ == "__main__":
    main()
