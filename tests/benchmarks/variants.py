"""Times models in Chromium beside their exact and their quantised forms."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import sylvite
from models import print_table
from support import photos
from support.browser import run_in_browser
from support.workloads import WORKLOADS

EXACT = ("silero", "gtcrn", "ultraface", "minilm 16", "minilm 128", "minilm int8 128")
QUANTIZED = {"ultraface": photos.for_ultraface, "mobilenetv3": photos.for_imagenet, "resnet18": photos.for_imagenet}
ROUNDS = 2


def beside_default(name, variant, folder):
    """The milliseconds of a call, as compiled by default and in the variant. The two take turns."""
    source, inputs = WORKLOADS[name]
    sylvite.compile(source.path(), target="web", shapes=source.shapes).save(folder / "default")
    variant.save(folder / "variant")
    job = {"inputs": inputs, "seconds": 0.7, "isTimed": True}
    jobs = [job | {"module": module} for module in ("default", "variant") * ROUNDS]
    turns = [result["sylvite"]["times"] for result in run_in_browser(folder, jobs)]
    return [statistics.median(np.concatenate(turns[side::2])) for side in (0, 1)]


def exact(name, _folder):
    source = WORKLOADS[name][0]
    return sylvite.compile(source.path(), target="web", shapes=source.shapes, exact=True)


def quantized(name, folder):
    np.savez(folder / "data.npz", input=photos.calibration(QUANTIZED[name]))
    command = [Path(sys.executable).with_name("sylvite"), "quantize", WORKLOADS[name][0].path()]
    subprocess.run([*command, "--calibrate", "data.npz", "-o", "int8.syl"], cwd=folder, check=True)
    return sylvite.compile(folder / "int8.syl", target="web")


def main():
    for names, make in ((EXACT, exact), (QUANTIZED, quantized)):
        rows = []
        for name in names:
            with tempfile.TemporaryDirectory() as folder:
                default, variant = beside_default(name, make(name, Path(folder)), Path(folder))
            rows.append((name, [f"{default:.3g}", f"{variant:.3g}"], variant / default))
        print_table("Chromium, 1 thread: ms a call", ["default", make.__name__], rows)


if __name__ == "__main__":
    main()
