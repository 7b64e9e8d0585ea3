import subprocess
import sys
from collections import Counter
from pathlib import Path

import onnx
import pytest
from support.workloads import MissingModelError
from sylvite import context


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="also the slow cases, which need PyTorch or many compiles")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--long"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("long")])
        items[:] = [item for item in items if not item.get_closest_marker("long")]


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.stats.get("passed", [])
    for text, count in sorted(Counter(text for report in reports for _, text in report.user_properties).items()):
        terminalreporter.write_line(f"{count} {text}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except MissingModelError as error:
        pytest.skip(str(error))


@pytest.fixture(params=["web", "native"])
def target(request):
    return request.param


@pytest.fixture(autouse=True)
def _default_context():
    yield
    context.set_context(mode=context.GRAPH_MODE, device_target="native", exact=False, save_graphs=False)


@pytest.fixture(params=["reference", "native", "web"])
def device(request):
    context.set_context(device_target=request.param)
    return request.param


@pytest.fixture
def evaluated():
    """For tests of the front end, which need not wait for a compile."""
    context.set_context(device_target="reference")


@pytest.fixture
def command(tmp_path):
    """Runs the installed `sylvite` in a scratch folder, and checks its exit status."""

    def run(*arguments, status=0):
        program = Path(sys.executable).with_name("sylvite")
        done = subprocess.run([program, *arguments], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stdout if status == 0 else done.stderr

    return run


@pytest.fixture
def save(tmp_path):
    """Writes a model, given as such or in ONNX's text syntax."""

    def write(model, name="model.onnx", opset=17, **options):
        if isinstance(model, str):
            model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}]>\n{model}')
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        onnx.save(model, path, **options)
        return path

    return write


@pytest.fixture
def affine(save):
    """y = x * [2, 3] + shift, for any batch."""
    return save("""affine (float[batch, 2] x, float shift) => (float[batch, 2] y) <float[2] w = {2, 3}> {
        scaled = Mul(x, w)
        y = Add(scaled, shift)
    }""")
