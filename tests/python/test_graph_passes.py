"""Rewrite passes written in Python, saved graphs, and exporting cells."""

import numpy as np
import pytest
import sylvite
from support.cells import assert_same, cell_of
from sylvite import context, nn, ops

X = np.float32([[1, -2, 3], [-4, 5, -6]])


@pytest.fixture
def register(evaluated):
    added = []

    def add(*parts, **options):
        def named_pass():
            return parts

        added.append(sylvite.register_pass(**options)(named_pass))
        return added[-1]

    yield add
    for rule in added:
        if rule in sylvite._graph.passes._registered:
            sylvite.unregister_pass(rule)


def test_a_pass_applies_inside_regions_until_it_is_unregistered(register):
    cell = cell_of(lambda x: ops.relu(x) if x[0, 0] > 0 else x)
    assert_same(cell(X), np.maximum(X, 0))
    rule = register(lambda x: ops.relu(x), lambda x: abs(x))
    assert_same(cell(X), abs(X))
    sylvite.unregister_pass(rule)
    assert_same(cell(X), np.maximum(X, 0))
    with pytest.raises(sylvite.Error, match="not a registered pass"):
        sylvite.unregister_pass(rule)


def test_settings_and_constants_must_agree(register):
    register(lambda x: ops.softmax(x, -1) * 2, lambda x: -x)
    graph = sylvite.trace(lambda x: (2 * ops.softmax(x, 1), ops.softmax(x, 0) * 2, ops.softmax(x) * 3), X)
    assert [line.partition("(")[0] for line in graph.describe(1).splitlines()] == ["negate", "multiply", "multiply"]


def test_a_guard_sees_the_matched_tensors(register):
    register(lambda x, w, b: x @ w + b, lambda x, w, b: x @ w - b, lambda x, w, b: w.shape[1] == 2)
    cell = cell_of(lambda x: (x @ x.T + 1, x.T @ x + 1))
    assert_same(cell(X), (X @ X.T - 1, X.T @ X + 1))


def test_once_is_one_sweep_and_otherwise_it_must_end(register):
    cell = cell_of(lambda x: ops.exp(x))
    rule = register(lambda x: ops.exp(x), lambda x: ops.exp(x / 2), run_only_once=True)
    assert_same(cell(X), np.exp(X / 2))
    assert_same(cell(X[0]), np.exp(X[0] / 2))
    sylvite.unregister_pass(rule)
    register(lambda x: ops.exp(x), lambda x: ops.exp(x / 2))
    with pytest.raises(sylvite.Error, match='rule "named_pass" never reaches a fixed point'):
        cell(X)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ((lambda x: ops.exp(x), lambda x: x.sum()), r"it changes float32\[2, 3\] to float32\[\]"),
        ((lambda x: ops.exp(x), lambda x: x @ x), "cannot multiply"),
        ((lambda x: x.reshape(7, 7), lambda x: x), "give register_pass some example_inputs"),
        ((lambda x: x,), "must return the functions"),
    ],
)
def test_a_bad_pass_is_named(register, parts, message):
    register(*parts)
    with pytest.raises(sylvite.Error, match=f'rule "named_pass": .*{message}'):
        cell_of(lambda x: ops.exp(x))(X)


def test_a_pass_applies_to_onnx_models(register, save):
    path = save("m (float[n, 3] x) => (float[n, 3] y) { y = Softmax(x) }")
    register(lambda x: nn.Softmax()(x), lambda x: ops.relu(x))
    np.testing.assert_array_equal(sylvite.compile(path).run({"x": X})["y"], np.maximum(X, 0))
    assert_same(nn.ONNX(path)(X), np.maximum(X, 0))


def test_saves_the_graph_after_each_pass(evaluated, tmp_path):
    context.set_context(save_graphs=True, save_graphs_path=tmp_path)
    nn.ReLU()(X)
    [folder] = tmp_path.glob("*_ReLU")
    texts = {path.stem: path.read_text() for path in sorted(folder.iterdir())}
    assert list(texts) == [
        "0_parse",
        "1_rules",
        "2_inline",
        "3_simplify",
        "4_integers",
        "5_widen",
        "6_winograd",
        "7_append",
        "8_sink",
        "9_heads",
    ]
    assert ['"ReLU"' in text for text in texts.values()] == [True] * 2 + [False] * 8


def test_exports_nested_signatures_with_symbolic_sizes(target):
    def pool(batch, scale):
        rows = batch["rows"]
        return {"mean": rows.sum(0) / rows.shape[0] * scale + batch["extra"][0], "count": len(rows), "note": "text"}

    model = sylvite.compile(pool, {"rows": X, "extra": [X[0]]}, 2.0, target=target, shapes={"batch.rows": ("n", 3)})
    assert model.inputs == [
        ("batch.rows", "float32", ("n", 3)),
        ("batch.extra.0", "float32", (3,)),
        ("scale", "float64", ()),
    ]
    rows = np.tile(X, (4, 1))
    results = model.run({"batch.rows": rows, "batch.extra.0": X[1], "scale": 4.0})
    assert {name: array.tolist() for name, array in results.items()} == {
        "mean": (4 * X.mean(0) + X[1]).tolist(),
        "count": 8,
    }


def test_the_command_compiles_a_cell(command, tmp_path):
    source = """from sylvite import nn

class Net(nn.Cell):
    def construct(self, x, ids, scale=1):
        return x[ids] * scale  # größe
"""
    (tmp_path / "my net.py").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    options = ["--shape", "x=batchx3", "--shape", "ids=2", "--type", "ids=int64", "--const", "scale=10"]
    command("compile", "my net.py:Net", "-o", "out", *options)
    result = sylvite.load(tmp_path / "out").run({"x": np.tile(X, (3, 1)), "ids": np.array([5, 0])})
    np.testing.assert_array_equal(result["output"], X[::-1] * 10)
    assert "give input x a shape" in command("show", "my net.py:Net", status=1)
    assert "does not define Other" in command("show", "my net.py:Other", status=1)
    assert "name the cell in the file" in command("show", "my net.py", status=1)
