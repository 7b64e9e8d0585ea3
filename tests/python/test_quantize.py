"""The `quantize` command, and its models on Hexagon's vector unit."""

import re
import subprocess

import numpy as np
import pytest
import sylvite
from support import photos
from support.workloads import MOBILENET, RESNET, ULTRAFACE

RANDOM = np.random.default_rng(5)
NETWORK = """
import numpy as np
from sylvite import Tensor, nn, ops

random = np.random.default_rng(1)


def conv(*sizes, **options):
    layer = nn.Conv2d(*sizes, has_bias=True, **options)
    for parameter in (layer.weight, layer.bias):
        parameter.set_data(Tensor(random.standard_normal(parameter.shape, np.float32) / 4))
    return layer


class Net(nn.Cell):
    example_inputs = (np.zeros((1, 3, 12, 12), np.float32),)

    def __init__(self):
        super().__init__()
        self.first = nn.SequentialCell([conv(3, 16, 3), nn.ReLU(), conv(16, 16, 3, group=16), nn.ReLU6()])
        self.second = nn.SequentialCell(
            [conv(16, 24, 1), nn.Tanh(), conv(24, 24, 3, group=24), conv(24, 8, 3, group=2)]
        )
        self.unused = conv(16, 16, 1)

    def construct(self, x):
        y = self.first(x)
        if x.max() > 100:
            y = self.unused(y)
        return self.second(y)
"""


def only_output(model, **inputs):
    [output] = model.run(inputs).values()
    return output


def share_in_disassembly(command, path, folder):
    """Of the multiply-adds: those of the steps whose kernels multiply on HVX."""
    command("compile", path, "-o", folder, "--target", "hexagon")
    dump = ["llvm-objdump", "--disassemble", "--mattr=+hvxv66,+hvx-length128b", folder / "libmodel.a"]
    listing = subprocess.run(dump, capture_output=True, text=True, check=True).stdout
    objects = re.split(r"\(kernel_\w+\.o\):", listing)[1:]
    steps = re.findall(r"kernel (\d+): (\w+) (.*)", command("show", path, "--plan", "--target", "hexagon"))
    numbers = sorted({int(number) for number, family, _ in steps if family != "scalar"})
    on_hvx = {n: bool(re.search(r"= v(r|d|t)?mpy\w*\(", code)) for n, code in zip(numbers, objects, strict=True)}
    counts = [(int(number), re.search(r"(\d+) multiply-adds", text)) for number, _, text in steps]
    products = [(on_hvx[number], int(count[1])) for number, count in counts if count]
    return sum(count for is_vector, count in products if is_vector) / sum(count for _, count in products)


def test_a_network_keeps_its_results_and_every_target_its_bits(command, tmp_path):
    (tmp_path / "net.py").write_text(NETWORK)
    np.savez(tmp_path / "data.npz", x=RANDOM.standard_normal((40, 3, 12, 12), np.float32))
    report = command("quantize", "net.py:Net", "--calibrate", "data.npz", "-o", "net int8.syl")
    assert "5 products in int8, calibrated on 40 calls" in report
    assert report.count("left as floats") == 1
    command("compile", "net.py:Net", "-o", "float", "--target", "native")
    x = RANDOM.standard_normal((1, 3, 12, 12), np.float32)
    expected = only_output(sylvite.load(tmp_path / "float"), x=x)
    result = only_output(sylvite.compile(tmp_path / "net int8.syl", target="reference"), x=x)
    error = np.linalg.norm(result - expected) / np.linalg.norm(expected)
    assert 0 < error < 0.05
    assert float(re.search(r"RMS error ([\d.]+)%", report)[1]) / 100 == pytest.approx(error, rel=0.5)
    assert command("check", "net int8.syl", "--exact").count("identical bits") == 4
    # Between two convolutions with a ReLU, all stays in integers.
    assert re.search(
        r"kernel \d+: tile [^#]*multiply-adds  #", command("show", "net int8.syl", "--plan", "--target", "hexagon")
    )


def test_a_narrow_channel_keeps_its_precision(save, command, tmp_path):
    path = save("mix (float[n, 2] x) => (float[n, 2] y) <float[2, 2] w = {0.01, 0, 0, 1}> { y = MatMul(x, w) }")
    x = (RANDOM.random((400_000, 2)) * [100, 1]).astype(np.float32)
    np.savez(tmp_path / "data.npz", x=x)
    command("quantize", path, "--calibrate", "data.npz", "-o", "int8.syl")
    # With one step for both channels, the second would be off by 0.2.
    assert np.abs(only_output(sylvite.compile(tmp_path / "int8.syl"), x=x) - x * [0.01, 1]).max() < 0.03


def test_refusals_lose_nothing(save, affine, command, tmp_path):
    path = save(
        "mix (float[1, 2] x, float z) => (float[1, 1] y) <float[2, 1] w = {1, 2}> { p = MatMul(x, w) y = Add(p, z) }",
        "mix.onnx",
    )
    (tmp_path / "out.syl").write_text("earlier")

    def refusal(model=path, output="out.syl", **arrays):
        np.savez(tmp_path / "data.npz", **{name: np.ones(shape, np.float32) for name, shape in arrays.items()})
        return command("quantize", model, "--calibrate", "data.npz", "-o", output, status=1)

    assert 'input "z" is missing' in refusal(x=(4, 2))
    assert '3 samples of input "z", but 4 of another' in refusal(x=(4, 2), z=3)
    assert 'no sample of input "x"' in refusal(x=(0, 1, 2), z=())
    assert "the model needs [1, 2]" in refusal(x=(4, 3), z=())
    assert "no product with float weights" in refusal(affine, x=(4, 2), shift=())
    assert "would lose it" in refusal(output=path, x=(4, 2), z=())
    assert (tmp_path / "out.syl").read_text() == "earlier"


def quantized(source, prepare, command, folder):
    np.savez(folder / "data.npz", input=photos.calibration(prepare))
    command("quantize", source.path(), "--calibrate", "data.npz", "-o", "int8.syl")
    return folder / "int8.syl"


@pytest.mark.parametrize(
    ("source", "prepare"),
    [(ULTRAFACE, photos.for_ultraface), pytest.param(MOBILENET, photos.for_imagenet, marks=pytest.mark.long)],
    ids=["ultraface", "mobilenetv3"],
)
def test_a_real_model_runs_on_hvx(source, prepare, command, tmp_path):
    path = quantized(source, prepare, command, tmp_path)
    assert share_in_disassembly(command, path, tmp_path / "npu") >= 0.95
    inputs = {"input": prepare(photos.TESTED["camera"]())[None]}
    expected = sylvite.compile(path, target="reference").run(inputs)
    for name, array in sylvite.load(tmp_path / "npu").run(inputs).items():
        np.testing.assert_allclose(array, expected[name], rtol=0, atol=1e-4 * np.abs(expected[name]).max())


def test_a_float_product_is_not_counted_as_hvx(save, command, tmp_path):
    path = save("dense (float[4, 64] x, float[64, 200] w) => (float[4, 200] y) { y = MatMul(x, w) }")
    assert share_in_disassembly(command, path, tmp_path / "npu") == 0
    assert "0.0% of the multiply-adds are on HVX" in command("compile", path, "-o", "npu", "--target", "hexagon")


@pytest.mark.long
@pytest.mark.parametrize("source", [RESNET, MOBILENET], ids=lambda source: source.name)
def test_a_classifier_keeps_its_top_class(source, command, tmp_path):
    models = sylvite.compile(source.path()), sylvite.compile(quantized(source, photos.for_imagenet, command, tmp_path))
    images = [photos.for_imagenet(load())[None] for load in photos.TESTED.values()]
    expected, results = ([only_output(model, input=image).argmax() for image in images] for model in models)
    assert results == expected
