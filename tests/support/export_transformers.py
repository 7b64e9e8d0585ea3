"""Exports a Hugging Face model with symbolic sizes: export_transformers.py NAME dynamo|torchscript FILE."""

import sys

import torch
import transformers
from transformers import DynamicCache, EncoderDecoderCache


class Function(torch.nn.Module):
    def __init__(self, model, call):
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs):
        return self.call(*inputs)


def cache_of(tensors):
    cache = DynamicCache()
    for layer, (keys, values) in enumerate(zip(tensors[::2], tensors[1::2], strict=True)):
        cache.update(keys, values, layer)
    return cache


def tensors_of(cache):
    return [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]


def cache_inputs(stem, layers, heads, length, axis):
    return {f"{stem}{i}": (torch.randn(2, heads, length, 64), {0: "batch", 2: axis}) for i in range(2 * layers)}


def words():
    return {"input_ids": (torch.randint(1000, (2, 3)), {0: "batch", 1: "length"})}


def image():
    return {"pixel_values": (torch.randn(2, 3, 238, 266), {0: "batch", 2: "height", 3: "width"})}


def whisper_encoder():
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder
    inputs = {"input_features": (torch.randn(2, 80, 3000), {0: "batch"})}
    return Function(model, lambda features: model(features).last_hidden_state), inputs, ["last_hidden_state"]


def whisper_decoder():
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")

    def step(ids, *past):
        cache = EncoderDecoderCache(cache_of(past[:8]), cache_of(past[8:]))
        # With its keys and values in the cache, only the shape of the encoder's result is read.
        encoded = past[8].transpose(1, 2).flatten(2)
        hidden = model.model.decoder(ids, encoder_hidden_states=encoded, past_key_values=cache, use_cache=True)[0]
        return model.proj_out(hidden), *tensors_of(cache.self_attention_cache)

    inputs = words() | cache_inputs("past", 4, 6, 5, "past") | cache_inputs("encoded", 4, 6, 1500, "frames")
    return Function(model, step), inputs, ["logits", *(f"present{i}" for i in range(8))]


def distilgpt2():
    model = transformers.GPT2LMHeadModel.from_pretrained("distilbert/distilgpt2")

    def step(ids, mask, *past):
        result = model(ids, attention_mask=mask, past_key_values=cache_of(past), use_cache=True)
        return result.logits, *tensors_of(result.past_key_values)

    mask = {"attention_mask": (torch.ones(2, 8, dtype=torch.int64), {0: "batch", 1: "total"})}
    inputs = words() | mask | cache_inputs("past", 6, 12, 5, "past")
    return Function(model, step), inputs, ["logits", *(f"present{i}" for i in range(12))]


def dinov2():
    model = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")
    return Function(model, lambda pixels: model(pixels).last_hidden_state), image(), ["last_hidden_state"]


def detr():
    model = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")
    return Function(model, lambda pixels: model(pixels)[:2]), image(), ["logits", "boxes"]


name, exporter, file = sys.argv[1:]
function, inputs, outputs = globals()[name]()
axes = {name: named for name, (_, named) in inputs.items()}
sizes = {"dynamic_shapes": (tuple(axes.values()),)} if exporter == "dynamo" else {"dynamic_axes": axes}
examples = tuple(example for example, _ in inputs.values())
torch.onnx.export(
    function.eval(),
    examples,
    file,
    input_names=list(inputs),
    output_names=outputs,
    dynamo=exporter == "dynamo",
    **sizes,
)
