"""The `sylvite` command: what it prints, what it writes, and what it leaves alone."""

import json
import re

import numpy as np
import onnx
import pytest

X = np.array([[1, 2], [3, 4], [5, 6]], np.float32)
Y = X * np.float32([2, 3]) + 1


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def inputs(tmp_path):
    np.savez(tmp_path / "in.npz", x=X, shift=np.float32(1))
    return "in.npz"


@pytest.fixture
def external(save):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> m (float[2] x) => (float[2] y) { y = Mul(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([2, 3]), "w"))
    return save(model, "inner/model.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)


def test_compiles_and_runs_a_folder(command, affine, inputs, target, tmp_path):
    assert "weights.bin" in command("compile", affine, "-o", "mes modèles/out", "--target", target.upper())
    manifest = json.loads((tmp_path / "mes modèles/out/model.json").read_text())
    assert (manifest["version"], manifest["target"]) == (1, target)
    assert manifest["inputs"][0] == {"name": "x", "type": "float32", "shape": ["batch", 2]}
    assert '"y": float32[3, 2] {3, 7, 7' in command(
        "run", "mes modèles/out/", "--inputs", inputs, "--outputs", "out.npz"
    )
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["y"], Y, strict=True)


@pytest.mark.parametrize("target", ["web", "native", "reference"])
def test_runs_a_file_with_arrays_as_numpy_saves_them(command, affine, target, tmp_path):
    np.savez_compressed(tmp_path / "in.npz", x=np.asfortranarray(X.astype(">f4")))
    command("run", "--const", "shift = 1", affine, "--inputs", "in.npz", "--outputs", "out.npz", "--target", target)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["y"], Y, strict=True)


@pytest.mark.parametrize(
    "option", [("--shape", "x=3x2"), ("--shape", "x=3X2"), ("--shape", "x=[3, 2]"), ("--dim", "batch=3")]
)
def test_fixes_sizes(command, affine, option):
    assert command("show", affine, *option).splitlines()[-1] == 'output "y": float32[3, 2]'


def test_shows_a_graph_that_compiles_again(command, affine, inputs, tmp_path):
    text = command("show", affine, "--after", "simplify", "--full")
    (tmp_path / "graph.sylvite").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert "{3, 7, 7" in command("run", "graph.sylvite", "--inputs", inputs)
    assert re.fullmatch(r'kernel 0: map \[batchv?, 2v?\]  # Mul "scaled", Add "y"\n', command("show", affine, "--plan"))


def test_bench_reports_the_call_and_each_kernel(command, affine, target):
    report = command("bench", affine, "--target", target, "--dim", "batch=50000", "--seconds", "0.01")
    assert f"ms a call on {target}" in report
    assert "kernel 0: map" in report


def test_the_same_model_gives_the_same_bytes(command, save, target, tmp_path, monkeypatch):
    path = save(
        "m (float[n, 40] x, float[40, 24] w) => (float[n, 24] y) { p = MatMul(x, w) t = Tanh(p) y = Softmax(t) }"
    )
    command("compile", path, "-o", "a/out", "--target", target)
    monkeypatch.setenv("SYLVITE_CACHE", str(tmp_path / "another cache"))
    command("compile", path, "-o", "b/out", "--target", target)
    assert contents(tmp_path / "a/out") == contents(tmp_path / "b/out")


def test_a_native_run_compiles_no_more_than_it_needs(affine, command, tmp_path, monkeypatch):
    monkeypatch.setenv("SYLVITE_CACHE", str(cache := tmp_path / "cache"))
    np.savez(tmp_path / "in.npz", x=np.ones((3, 2), np.float32), shift=np.float32(1))
    command("run", affine, "--inputs", "in.npz")
    assert len(list(cache.glob("kernels/*.o"))) == 1
    assert not list(cache.rglob("libcompiler_rt.a"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda whole: whole[: len(whole) // 2], "truncated"),
        (lambda _: b"", "the file is empty"),
        (lambda _: b"<!DOCTYPE html><title>404</title>", "not an ONNX model"),
        (lambda _: b"PK\x03\x04" + bytes(60), "not an ONNX model"),
        (lambda _: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
    ],
)
def test_a_bad_file_is_named_and_the_earlier_output_stays(command, affine, damage, message, tmp_path):
    command("compile", affine, "-o", "out")
    before = contents(tmp_path / "out")
    (tmp_path / "bad.onnx").write_bytes(damage(affine.read_bytes()))
    assert re.fullmatch(f"error: bad.onnx: .*{message}.*\n", command("compile", "bad.onnx", "-o", "out", status=1))
    assert contents(tmp_path / "out") == before


def test_a_failed_link_leaves_the_earlier_output(command, affine, tmp_path):
    command("compile", affine, "-o", "out")
    before = contents(tmp_path / "out")
    zig = tmp_path / "broken/ziglang/zig"
    zig.parent.mkdir(parents=True)
    zig.write_text("#!/bin/sh\necho disk full >&2\nexit 1\n")
    zig.chmod(0o755)
    assert "disk full" in command(
        "compile", affine, "-o", "out", "--target", "native", "--packages", "broken", status=1
    )
    assert contents(tmp_path / "out") == before


def test_external_data_must_be_whole_and_beside_the_model(command, external, tmp_path):
    data = external.with_name("w.bin")
    command("show", external)
    data.rename(tmp_path / "secret.bin")
    assert 'data file "w.bin" is missing' in command("show", external, status=1)
    data.symlink_to(tmp_path / "secret.bin")
    assert "outside the model's folder" in command("show", external, status=1)
    data.unlink()
    data.write_bytes(b"short")
    assert "truncated" in command("show", external, status=1)

    model = onnx.load(external, load_external_data=False)
    for location in ("../secret.bin", str(tmp_path / "secret.bin"), "..\\secret.bin"):
        model.graph.initializer[0].external_data[0].value = location
        external.write_bytes(model.SerializeToString())
        assert "outside the model's folder" in command("show", external, status=1)


def test_a_model_and_its_data_may_both_be_links(command, external, tmp_path):
    for file in external.parent.iterdir():
        (tmp_path / "snapshot").mkdir(exist_ok=True)
        (tmp_path / "snapshot" / file.name).symlink_to(file)
    assert 'output "y"' in command("show", "snapshot/model.onnx")


def test_never_touches_files_that_it_did_not_write(command, affine, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    for name in ("package.json", "model.json"):
        (out / name).write_text("{}")
        assert f"{name} was not written by Sylvite" in command("compile", affine, "-o", out, status=1)
        assert contents(out) == {name: b"{}"}
        (out / name).unlink()
    (out / "notes.txt").write_text("mine")
    command("compile", affine, "-o", out)
    command("compile", affine, "-o", out, "--target", "native")
    assert set(contents(out)) == {"notes.txt", "model.json", "weights.bin", "libmodel.so", "model.h"}


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--shape", "y=1x2"], 1, 'no input "y"; its inputs are "x", "shift"'),
        (["--shape", "x=1x3"], 1, "the model needs [batch, 2]"),
        (["--shape", "x=1.5x2"], 1, "write it like --shape input=1x576"),
        (["--const", "shift=1,2"], 1, "the model needs []"),
        (["--target", "gpu"], 2, "gpu not in {web,native,aarch64,hexagon,emscripten}"),
    ],
)
def test_wrong_options(command, affine, arguments, status, message, tmp_path):
    assert message in command("compile", affine, "-o", "out", *arguments, status=status)
    assert not (tmp_path / "out").exists()
