"""Small models in ONNX's text syntax, by name, each with the inputs that it is run on."""

import onnx
from support import control_models, operator_models

MODELS = control_models.MODELS | operator_models.MODELS


def parsed(text):
    """A model that states no opsets gets the usual ones."""
    header = "" if text.startswith("<") else '<ir_version: 9, opset_import: ["": 17, "local": 1, "com.microsoft": 1]>\n'
    return onnx.parser.parse_model(header + text)
