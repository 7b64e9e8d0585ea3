"""Models as their makers publish them, compiled with no flags. The first inputs of each are the timed ones."""

from dataclasses import replace
from functools import partial

import numpy as np
from support.workloads import (
    MINILM,
    MINILM_INT8,
    SILERO,
    WORKLOADS,
    Source,
    export,
    hub_file,
    normal,
    silero_wheel_file,
    tokens,
)

EXPORTERS = ("torchscript", "dynamo")
SENTENCE = [20, 59, 24, 120, 27, 100, 3, 35, 120, 62, 122, 24, 17, 8, 3]  # Hello world,
SENTENCE += [41, 74, 31, 3, 74, 38, 3, 50, 3, 32, 120, 61, 31, 32, 10]  # this is a test.


def words(batch, length):
    return np.random.default_rng(length).integers(1, 150, (batch, length))


def caches(stem, count, *shape):
    return normal(0.5, **{f"{stem}{i}": (*shape, 64) for i in range(count)})


def speech(batch, samples, rate):
    return normal(0.1, input=(batch, samples), state=(2, batch, 128)) | {"sr": np.array(rate)}


def frames(count):
    return normal(0.1, input=(count, 576), h=(1, 1, 128), c=(1, 1, 128))


def phonemes(*lengths):
    """As Piper writes a sentence: between 1 and 2, with a blank after each phoneme."""
    ids = np.zeros((len(lengths), 2 * max(lengths) + 3), np.int64)
    for row, length in zip(ids, lengths, strict=True):
        row[: 2 * length + 3 : 2] = [1, *SENTENCE[:length], 2]
    scales = np.float32([0, 1, 0])  # Noise, duration, and noise in the durations.
    return {"input": ids, "input_lengths": 2 * np.array(lengths) + 3, "scales": scales}


def whisper_step(batch, length, past, encoded=1500):
    cached = caches("past", 8, batch, 6, past) | caches("encoded", 8, batch, 6, encoded)
    return {"input_ids": words(batch, length)} | cached


def gpt_step(batch, length, past):
    mask = (np.arange(past + length) >= np.minimum(np.arange(batch), past)[:, None]).astype(np.int64)
    return {"input_ids": words(batch, length), "attention_mask": mask} | caches("past", 12, batch, 12, past)


def images(batch, height, width):
    return normal(pixel_values=(batch, 3, height, width))


def spectra(batch):
    return normal(input_features=(batch, 80, 3000))


def from_wheel(name):
    return Source(name, partial(silero_wheel_file, f"{name}.onnx"))


PIPER = partial(hub_file, "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx")
BOTH_RATES = [(1, 576, 16000), (3, 288, 8000), (2, 576, 16000)]

# For each source, what makes its inputs, and the arguments for each size.
PUBLISHED = [
    (Source("silero_shared", SILERO.path), speech, BOTH_RATES),
    (from_wheel("silero_vad"), speech, BOTH_RATES),
    (from_wheel("silero_vad_16k_op15"), speech, BOTH_RATES[::2]),
    (from_wheel("silero_vad_16k_sequence"), frames, [(32,), (1,), (101,)]),
    (Source("piper", PIPER), phonemes, [(30,), (6,), (13, 6)]),
]
EXPORTED = [
    (Source(f"{name}_{exporter}", partial(export, "export_transformers.py", name, exporter)), make, sizes)
    for name, make, sizes in [
        ("whisper_encoder", spectra, [(1,), (2,)]),
        ("whisper_decoder", whisper_step, [(1, 1, 20), (1, 4, 0), (3, 2, 7, 61)]),
        ("distilgpt2", gpt_step, [(1, 1, 64), (1, 19, 0), (3, 2, 5)]),
        ("dinov2", images, [(1, 224, 224), (2, 70, 126), (1, 185, 99)]),
        ("detr", images, [(1, 320, 416), (2, 97, 130), (1, 64, 33)]),
    ]
    for exporter in EXPORTERS
]
GALLERY = {source.name: (source, make(*sizes[0])) for source, make, sizes in PUBLISHED + EXPORTED}
OTHER_SIZES = {
    "silero, batch 8": (GALLERY["silero_shared"][0], speech(8, 576, 16000)),
    "minilm, batch 8 of 23": (MINILM, tokens(8, 23)),
    "minilm, 3 tokens": (MINILM, tokens(1, 3)),
    "minilm, 512 tokens": (MINILM, tokens(1, 512)),
    "minilm int8, 512 tokens": (MINILM_INT8, tokens(1, 512)),
    "distilgpt2, 61 tokens": (GALLERY["distilgpt2_dynamo"][0], gpt_step(1, 61, 0)),
    "distilgpt2, batch 8 after 512": (GALLERY["distilgpt2_dynamo"][0], gpt_step(8, 1, 512)),
    "dinov2, 185x99": (GALLERY["dinov2_dynamo"][0], images(1, 185, 99)),
    "detr, batch 8 of 97x130": (GALLERY["detr_dynamo"][0], images(8, 97, 130)),
}
OTHER_TYPES = {
    f"{name}, {kind}": (replace(source.variant(kind), saturates=name == "mobilenetv3"), inputs)
    for kind, names in [
        ("float16", ["resnet18", "minilm 16", "minilm 128", "distilgpt2_torchscript"]),
        ("4-bit", ["minilm 16", "minilm 128"]),
        ("static int8", ["resnet18", "mobilenetv3"]),
        ("QOperator int8", ["resnet18", "mobilenetv3"]),
        ("dynamic int8", ["resnet18"]),
    ]
    for name in names
    for source, inputs in [(WORKLOADS | GALLERY)[name]]
}
