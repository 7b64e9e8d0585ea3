"""The models that the server's tests share. Each is compiled once."""

import onnx
import pytest
import sylvite
from support import served
from support.onnx_models import parsed
from support.server import Server
from support.workloads import MINILM, SILERO, MissingModelError


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Gives the compiled folder of a model, by its name."""
    root = tmp_path_factory.mktemp("served")

    def compiled(name):
        if (root / name).exists():
            return root / name
        if name == "total":
            model = sylvite.compile(served.Total(), *served.Total.example_inputs)
        elif name in served.TEXTS:
            onnx.save(parsed(served.TEXTS[name]), root / f"{name}.onnx")
            model = sylvite.compile(root / f"{name}.onnx")
        else:
            try:
                model = sylvite.compile({"vad": SILERO, "minilm": MINILM}[name].path())
            except MissingModelError as error:
                pytest.skip(str(error))
        model.save(root / name)
        return root / name

    return compiled


@pytest.fixture(scope="session")
def server(folder):
    """With the small models and the default limits."""
    with Server(*map(folder, ["lookup", "echo", "total", "history"]), "--state", "longer=past") as started:
        yield started
