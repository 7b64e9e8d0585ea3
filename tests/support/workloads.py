"""The benchmark set: where each model comes from, its inputs, and how close to onnxruntime a result must be."""

import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

# onnxruntime would otherwise report its use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

REPOSITORY = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("SYLVITE_SHARED", REPOSITORY.parent / "shared"))
EXPORTS = REPOSITORY / "build" / "models"

FLOAT_TOLERANCE = 1e-4
FLOAT16_TOLERANCE = 5e-3
LEAST_INT8_COSINE = 0.985


class MissingModelError(Exception):
    pass


def shared_file(name):
    path = SHARED / name
    if not path.exists():
        raise MissingModelError(f"{name} is not in {SHARED}; set SYLVITE_SHARED to the folder that has it")
    return path


def hub_file(repository, name):
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(repository, name))


def silero_wheel_file(name):
    """One of the models in its makers' wheel."""
    folder = EXPORTS / "silero"
    if not folder.exists():
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder]
        subprocess.run([*install, "silero-vad==6.3"], check=True)
    return folder / "silero_vad" / "data" / name


def export(script, *arguments, name=None):
    path = EXPORTS / f"{name or '_'.join(arguments)}.onnx"
    if not path.exists():
        EXPORTS.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, Path(__file__).with_name(script), *arguments, path]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return path


def normal(scale=1.0, **shapes):
    random = np.random.default_rng(0)
    return {name: (scale * random.standard_normal(shape)).astype(np.float32) for name, shape in shapes.items()}


def tokens(batch, length):
    """Random words between [CLS] and [SEP]. Each later row has two more positions of padding."""
    ids = np.random.default_rng(length).integers(2000, 20000, (batch, length))
    mask = np.arange(length) < np.maximum(length - 2 * np.arange(batch), 1)[:, None]
    ids[:, 0], ids[np.arange(batch), mask.sum(axis=1) - 1] = 101, 102
    return {"input_ids": ids * mask, "attention_mask": mask.astype(np.int64), "token_type_ids": np.zeros_like(ids)}


@dataclass(frozen=True)
class Source:
    name: str
    path: Callable[[], Path]
    shapes: dict = field(default_factory=dict)
    quantized: bool = False
    tolerance: float = FLOAT_TOLERANCE
    saturates: bool = False  # Whether onnxruntime's results go wrong on processors without VNNI, by default.

    def variant(self, kind):
        """As export_variant.py converts it."""
        name = f"{self.name}_{kind.replace(' ', '_')}"
        tolerance = FLOAT16_TOLERANCE if kind == "float16" else self.tolerance
        return replace(
            self,
            name=name,
            path=lambda: export("export_variant.py", kind, self.path(), name=name),
            quantized=kind.endswith("int8"),
            tolerance=tolerance,
        )


SILERO = Source(
    "silero", partial(shared_file, "models/silero-vad/silero_vad.onnx"), {"input": (1, 576), "state": (2, 1, 128)}
)
GTCRN = Source("gtcrn", partial(shared_file, "models/gtcrn/gtcrn_simple.onnx"))
ULTRAFACE = Source("ultraface", partial(shared_file, "models/ultraface/version-RFB-320.onnx"))
MOBILENET = Source("mobilenetv3", partial(export, "export_timm.py", "mobilenetv3_small_100.lamb_in1k"))
RESNET = Source("resnet18", partial(export, "export_timm.py", "resnet18.a1_in1k"))
MINILM = Source("minilm", partial(hub_file, "Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
MINILM_INT8 = Source(
    "minilm_int8", partial(hub_file, "Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"), quantized=True
)

WORKLOADS = {
    "silero": (SILERO, normal(0.1, **SILERO.shapes) | {"sr": np.array(16000)}),
    "gtcrn": (
        GTCRN,
        normal(
            mix=(1, 257, 1, 2), conv_cache=(2, 1, 16, 16, 33), tra_cache=(2, 3, 1, 1, 16), inter_cache=(2, 1, 33, 16)
        ),
    ),
    "ultraface": (ULTRAFACE, normal(input=(1, 3, 240, 320))),
    "mobilenetv3": (MOBILENET, normal(input=(1, 3, 224, 224))),
    "resnet18": (RESNET, normal(input=(1, 3, 224, 224))),
    "minilm 16": (MINILM, tokens(1, 16)),
    "minilm 128": (MINILM, tokens(1, 128)),
    "minilm int8 16": (MINILM_INT8, tokens(1, 16)),
    "minilm int8 128": (MINILM_INT8, tokens(1, 128)),
}


def onnxruntime_session(model, *, optimize, threads=1, saturates=False):
    """Expected values come from a session that does not optimise, and times from one that does."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    if saturates:
        # One of its optimisations mends that.
        options.add_session_config_entry("session.x64quantprecision", "1")
    elif not optimize:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def run_session(session, inputs):
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))


def check_agreement(source, results, expected):
    """Gives the worst error as a share of the largest output or, for int8, the worst mean cosine over an input."""
    assert {name: (array.shape, array.dtype) for name, array in results.items()} == {
        name: (array.shape, array.dtype) for name, array in expected.items()
    }
    pairs = [(results[name], array) for name, array in expected.items()]
    if source.quantized:
        norm = partial(np.linalg.norm, axis=-1)
        cosine = np.min([((a * b).sum(axis=-1) / (norm(a) * norm(b))).mean(axis=-1).min() for a, b in pairs])
        assert cosine >= LEAST_INT8_COSINE, f"{source.name}: the mean cosine is {cosine}"
        return cosine
    error = np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in pairs])
    assert error <= source.tolerance, f"{source.name}: off by {error} of the largest output"
    return error
