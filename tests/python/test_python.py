"""`sylvite.compile`, `sylvite.load` and their errors."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sylvite

X = np.arange(8, dtype=np.float32).reshape(4, 2)
GOOD = {"x": X, "shift": np.float32(1)}
Y = X * np.float32([2, 3]) + 1


def test_saves_and_loads(affine, target, tmp_path):
    sylvite.compile(affine, target=target).save(tmp_path / "first")
    sylvite.load(tmp_path / "first").save(tmp_path / "second")
    model = sylvite.load(str(tmp_path / "second"), threads=1)
    assert model.inputs == [("x", "float32", ("batch", 2)), ("shift", "float32", ())]
    np.testing.assert_array_equal(model.run(GOOD)["y"], Y, strict=True)


def test_after_each_bad_call_the_next_is_right(affine, target):
    model = sylvite.compile(affine, target=target)
    for inputs, message in [
        ({"x": X}, 'input "shift" is missing'),
        (GOOD | {"X": X}, 'no input "X"; its inputs are "x", "shift"'),
        (GOOD | {"x": X.astype(np.float64)}, 'input "x" is .*loat64.*; the model needs float32'),
        (GOOD | {"x": X.astype(np.complex64)}, 'input "x" is complex64'),
        (GOOD | {"x": "text"}, 'input "x" is <U4'),
        (GOOD | {"x": X.T}, r'input "x" has shape \[2, 4\]; the model needs \[batch, 2\]'),
        (GOOD | {"x": X[:3], "shift": X[0]}, r'input "shift" has shape \[2\]; the model needs \[\]'),
        ([X], "takes a dict"),
    ]:
        with pytest.raises(sylvite.Error, match=message):
            model.run(inputs)
        np.testing.assert_array_equal(model.run(GOOD)["y"], Y)


def test_takes_any_layout_and_results_are_the_callers(affine, target):
    model = sylvite.compile(affine, target=target, consts={"shift": 1})
    unaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(4, 2)
    kept = [model.run({"x": x})["y"] for x in (np.asfortranarray(X), X.astype(">f4"), unaligned, X[::-1].copy()[::-1])]
    assert model.run({"x": X[:0]})["y"].shape == (0, 2)
    model.run({"x": np.zeros((100_000, 2), np.float32)})["y"][:] = 0
    np.testing.assert_array_equal(kept, [Y] * 4)


def test_threads_can_share_a_model(affine, target):
    model = sylvite.compile(affine, target=target)

    def shifted(count):
        return model.run({"x": np.zeros((count, 2), np.float32), "shift": np.float32(count)})["y"].sum()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shifted, range(200))) == [2 * count * count for count in range(200)]


def test_a_folder_compiled_again_loads_afresh(affine, target, tmp_path):
    models = []
    for shift in (1, 2):
        sylvite.compile(affine, target=target, consts={"shift": shift}).save(tmp_path / "out")
        models.append(sylvite.load(tmp_path / "out"))
    assert [model.run({"x": X})["y"][0, 0] for model in models] == [1, 2]


def test_a_damaged_folder_says_how(affine, target, tmp_path):
    out = tmp_path / "out"
    sylvite.compile(affine, target=target).save(out)
    weights = (out / "weights.bin").read_bytes()
    for damaged, message in [
        (weights[:-1], "truncated"),
        (weights[:30] + b"?" + weights[31:], "not the file that was compiled"),
    ]:
        (out / "weights.bin").write_bytes(damaged)
        with pytest.raises(sylvite.Error, match=message):
            sylvite.load(out)
    (out / "model.json").write_text(json.dumps(json.loads((out / "model.json").read_text()) | {"version": 99}))
    with pytest.raises(sylvite.Error, match=r"format 99.*upgrade Sylvite"):
        sylvite.load(out)
    with pytest.raises(sylvite.Error, match="not a compiled model"):
        sylvite.load(tmp_path)


def test_wrong_arguments(affine):
    with pytest.raises(sylvite.Error, match='no target "gpu"'):
        sylvite.compile(affine, target="gpu")
    with pytest.raises(sylvite.Error, match="No such file"):
        sylvite.compile("absent.onnx")
    with pytest.raises(sylvite.Error, match="tuples of integers"):
        sylvite.compile(affine, shapes={"x": "1x2"})
