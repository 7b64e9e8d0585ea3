"""Exports a timm model for one 224-pixel image: export_timm.py NAME FILE."""

import sys

import timm
import torch

model = timm.create_model(f"hf_hub:timm/{sys.argv[1]}", pretrained=True).eval()
torch.onnx.export(model, (torch.zeros(1, 3, 224, 224),), sys.argv[2], input_names=["input"], output_names=["logits"])
