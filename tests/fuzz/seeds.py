"""Writes the fuzzers' first inputs, from ONNX's node cases and the tests' own models: seeds.py FOLDER."""

import subprocess
import sys
from pathlib import Path

import onnx
from support.node_cases import CASES
from support.onnx_models import MODELS, parsed

LARGEST = 3000

folder = Path(sys.argv[1])
models = {name: case.model for name, case in CASES.items()} | {name: parsed(text) for name, (text, _) in MODELS.items()}
for kind in ("onnx", "text"):
    (folder / kind).mkdir(parents=True, exist_ok=True)
for number, (name, model) in enumerate(models.items()):
    if model.ByteSize() > LARGEST:
        continue
    onnx.save(model, path := folder / "onnx" / f"{number}.onnx")
    if number % 8 == 0 or name in MODELS:
        show = [Path(sys.executable).with_name("sylvite"), "show", path, "--after", "import", "--full"]
        (folder / "text" / str(number)).write_bytes(subprocess.run(show, capture_output=True, check=False).stdout)
