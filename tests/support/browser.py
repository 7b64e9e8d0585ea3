"""Runs compiled folders in headless Chromium, and onnxruntime-web beside them."""

import json
import subprocess
from pathlib import Path

import numpy as np


def run_in_chromium(folder, jobs):
    """Each job names a compiled "module" under `folder` and has "inputs"; with "onnx" and "seconds" it is a race.

    Gives for each job the "outputs" and the "times" of each turn, for "sylvite" and for the "peer".
    """
    described = []
    for number, job in enumerate(jobs):
        inputs = {}
        for position, (name, array) in enumerate(job["inputs"].items()):
            file = f"input{number}_{position}.bin"
            array.tofile(folder / file)
            inputs[name] = {"type": array.dtype.name, "dims": array.shape, "file": file}
        described.append(job | {"inputs": inputs})
    (folder / "jobs.json").write_text(json.dumps(described))
    subprocess.run(["node", Path(__file__).with_name("chromium.mjs"), folder], check=True)
    results = json.loads((folder / "results.json").read_text())
    for side in (side for result in results for side in result.values()):
        side["outputs"] = {
            name: np.array(tensor["data"], tensor["type"]).reshape(tensor["dims"])
            for name, tensor in side["outputs"].items()
        }
    return results
