"""Runs compiled folders in a headless browser, and onnxruntime-web beside them."""

import json
import subprocess
from pathlib import Path

import numpy as np


def report_of(folder, browser, page=""):
    """Opens a page, under which the folder is at /work/, and gives what it posts."""
    subprocess.run(["node", Path(__file__).with_name("browser.mjs"), folder, browser, page], check=True, timeout=600)
    return json.loads((folder / "results.json").read_text())


def run_in_browser(folder, jobs, browser="chromium"):
    """Each job names a compiled "module" under `folder` and has "inputs"; with "onnx" and "seconds" it is a race.
    One that "isTimed" waits for the machine to be quiet.

    Gives for each job the "outputs", the "times" of each turn, the time to the "first" result, the "files" that were
    fetched and the longest "download", for "sylvite", for the "peer" and, in a race with "threads", for Sylvite
    "alone" on one.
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
    results = report_of(folder, browser)
    assert isinstance(results, list), results["error"]
    for side in (side for result in results for side in result.values()):
        side["outputs"] = {
            name: np.fromfile(folder / tensor["file"], tensor["type"]).reshape(tensor["dims"])
            for name, tensor in side["outputs"].items()
        }
    return results
