"""Fetches each demo's model and files from their makers, and compiles the model into the demo's folder."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import sylvite
from huggingface_hub import hf_hub_download

from .photo.model import Classifier
from .search.model import Embedder
from .voice.model import Voice

ROOT = Path(__file__).resolve().parents[1]
MINILM = "Xenova/all-MiniLM-L6-v2"
PEER_FILES = ("ort.wasm.min.mjs", "ort-wasm-simd-threaded.mjs", "ort-wasm-simd-threaded.wasm")


def wheel_file(requirement: str, path: str) -> str:
    folder = ROOT / "build" / "wheels" / requirement
    if not (folder / path).exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-compile", "--upgrade"]
        subprocess.run([*install, "--target", folder, requirement], check=True)
    return str(folder / path)


def silero() -> str:
    return wheel_file("silero-vad==6.3", "silero_vad/data/silero_vad.onnx")


def minilm() -> str:
    return hf_hub_download(MINILM, "onnx/model_quantized.onnx")


def add_voice(folder: Path) -> None:
    sylvite.compile(Voice(silero()), np.zeros(512, np.float32), target="web").save(folder / "model")


def add_search(folder: Path) -> None:
    model = sylvite.compile(Embedder(minilm()), np.zeros(8, np.int64), target="web", shapes={"tokens": ("length",)})
    model.save(folder / "model")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copyfile(hf_hub_download(MINILM, name), folder / name)


def add_photo(folder: Path) -> None:
    cell = Classifier(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    example = np.zeros((480, 640, 4), np.uint8)
    sylvite.compile(cell, example, target="web", shapes={"pixels": ("height", "width", 4)}).save(folder / "model")
    # timm's folder has no names for ImageNet's classes.
    names = json.loads(Path(hf_hub_download("microsoft/resnet-18", "config.json")).read_text())["id2label"]
    (folder / "classes.json").write_text(json.dumps([names[str(number)] for number in range(len(names))]))
    for name in ("chelsea.png", "coffee.png"):
        shutil.copyfile(wheel_file("scikit-image==0.26.0", f"skimage/data/{name}"), folder / name)


def add_race(folder: Path) -> None:
    for name, path in {"silero": silero(), "minilm": minilm()}.items():
        sylvite.compile(path, target="web").save(folder / name)
        shutil.copyfile(path, folder / f"{name}.onnx")
    for name in PEER_FILES:
        shutil.copyfile(ROOT / "node_modules/onnxruntime-web/dist" / name, folder / name)
