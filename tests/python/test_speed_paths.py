"""Threads, loops over heads, spare rows, relaxed instructions and recycled outputs give the right results."""

import json
import os
import re
import subprocess
import sys
import time
from functools import partial

import numpy as np
import onnx
import pytest
import sylvite
from support.browser import report_of, run_in_browser
from support.workloads import normal, onnxruntime_session

LAYERS = """m (float[n, 32, h, w] x) => (float[n, 40, h, w] y) {
    a = Conv <pads = [1, 1, 1, 1]> (x, k)
    b = Tanh(a)
    y = Softmax <axis = 1> (b)
}"""
IMAGES = [normal(x=shape) for shape in [(1, 32, 61, 45), (3, 32, 7, 90), (1, 32, 1, 1)]]


def with_weights(text, **weights):
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]>\n{text}')
    model.graph.initializer.extend(onnx.numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


@pytest.fixture
def layers(save):
    return save(with_weights(LAYERS, **normal(0.1, k=(40, 32, 3, 3))))


def test_threads_give_the_same_bits(target, layers, tmp_path):
    sylvite.compile(layers, target=target).save(tmp_path / "m")
    alone, shared = (sylvite.load(tmp_path / "m", threads=threads) for threads in (1, 99))
    session = onnxruntime_session(layers, optimize=False)
    for inputs in IMAGES * 20:
        np.testing.assert_array_equal(shared.run(inputs)["y"], alone.run(inputs)["y"])
    for inputs in IMAGES:
        time.sleep(0.02)  # So that the workers must be woken.
        np.testing.assert_allclose(shared.run(inputs)["y"], session.run(None, inputs)[0], atol=1e-6)


@pytest.mark.parametrize("rows", ["n", 49])
@pytest.mark.parametrize("columns", [160, 150], ids=["unrolled", "staged"])
def test_a_last_tile_that_skips_rows_leaves_none_out(save, rows, columns, tmp_path):
    draw = partial(np.random.default_rng(3).integers, 1, 9)
    w = draw((256, columns)).astype(np.float32)
    text = f"m (float[{rows}, 256] x) => (float[{rows}, {columns}] y) {{ y = MatMul(x, w) }}"
    sylvite.compile(save(with_weights(text, w=w))).save(tmp_path / "m")
    model = sylvite.load(tmp_path / "m", threads=2)
    for length in [*range(1, 30), *range(126, 140), *range(260, 270)] if rows == "n" else [rows]:
        x = draw((length, 256)).astype(np.float32)
        np.testing.assert_array_equal(model.run({"x": x})["y"], x @ w)


@pytest.mark.parametrize(("more", "loops"), [("", True), (", float[n, 3, 1201, 1200] p", False)])
def test_long_attention_runs_a_head_at_a_time_unless_its_scores_are_wanted(target, save, command, more, loops):
    path = save(f"""m (
        float[n, 3, 1201, 4] q, float[n, 3, 4, 1200] k, float[1, 3, 1200, 5] v, float[n, 1, 1, 1200] mask
    ) => (float[n, 3, 1201, 5] y {more}) {{ s = MatMul(q, k) t = Add(s, mask) p = Softmax(t) y = MatMul(p, v) }}""")
    assert ("repeat 3*n times" in command("show", path, "--plan")) == loops
    model, session = sylvite.compile(path, target=target), onnxruntime_session(path, optimize=False)
    for n in (2, 1):
        inputs = normal(q=(n, 3, 1201, 4), k=(n, 3, 4, 1200), v=(1, 3, 1200, 5), mask=(n, 1, 1, 1200))
        np.testing.assert_allclose(model.run(inputs)["y"], session.run(["y"], inputs)[0], atol=1e-5)


def test_every_count_of_rows_gives_the_same_bits_from_weights_in_main_memory(target, save):
    weights, rows = normal(w=(2050, 3101), b=(3101,)), normal(x=(19, 2050))["x"]
    text = "m (float[n, 2050] x) => (float[n, 3101] y) { y = Gemm(x, w, b) }"
    model = sylvite.compile(save(with_weights(text, **weights)), target=target)
    whole = model.run({"x": rows})["y"]
    np.testing.assert_allclose(whole, rows.astype(float) @ weights["w"] + weights["b"], atol=1e-3)
    for count in range(len(rows)):
        np.testing.assert_array_equal(model.run({"x": rows[:count]})["y"], whole[:count])


def test_an_image_gives_the_same_bits_in_any_batch(target, layers):
    model, images = sylvite.compile(layers, target=target), normal(x=(9, 32, 7, 6))["x"]
    whole = model.run({"x": images})["y"]
    for count in range(1, len(images)):
        np.testing.assert_array_equal(model.run({"x": images[:count]})["y"], whole[:count])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_native_threads_end_with_their_model_and_survive_a_fork(layers, tmp_path):
    def count_threads():
        return len(list(os.scandir("/proc/self/task")))

    sylvite.compile(layers).save(tmp_path / "m")
    before = count_threads()
    model = sylvite.load(tmp_path / "m", threads=2)
    assert count_threads() - before == min(len(os.sched_getaffinity(0)), 2) - 1
    expected = model.run(IMAGES[0])["y"]
    if (child := os.fork()) == 0:
        is_same = np.array_equal(model.run(IMAGES[0])["y"], expected)
        del model
        os._exit(0 if is_same else 1)
    assert os.waitpid(child, 0)[1] == 0
    left = count_threads()
    del model
    assert left - count_threads() == min(len(os.sched_getaffinity(0)), 2) - 1


def test_a_result_is_never_recycled_while_it_is_held(save):
    model = sylvite.compile(save("m (float[n] x) => (float[n] y) { y = Neg(x) }"))
    held = [model.run({"x": np.full(100_000 + i, i, np.float32)})["y"][5:] for i in range(6)]
    del held[::2]
    more = [model.run({"x": np.full(100_000, 9, np.float32)})["y"] for _ in range(3)]
    del model
    assert [set(array) for array in held + more] == [{-1}, {-3}, {-5}, {-9}, {-9}, {-9}]


def machine_code(folder):
    flags = ["-d", "--symbolize-operands", "--no-leading-addr", "--no-show-raw-insn"]
    listing = subprocess.check_output(["llvm-objdump", *flags, folder / "libmodel.so"], text=True)
    return re.sub(r"(?m)^ +", "", listing)


@pytest.fixture
def byte_product(save, tmp_path):
    text = "m (uint8[n, 512] x) => (int32[n, 512] y) { y = MatMulInteger(x, w) }"
    sylvite.compile(save(with_weights(text, w=-3 * np.eye(512, dtype=np.int8)))).save(tmp_path / "m")
    return tmp_path / "m"


def test_large_products_of_bytes_use_the_matrix_unit_and_keep_what_they_prefetch(byte_product):
    code = machine_code(byte_product)
    assert [name in code for name in ("tdpbusd", "prefetcht1", "prefetchnta")] == [True, True, False]


def test_a_signal_stack_too_small_for_the_matrix_unit_leaves_a_model_working(byte_product):
    program = """
import ctypes, sys, numpy, sylvite
stack = ctypes.create_string_buffer(6000)
assert ctypes.CDLL(None).sigaltstack((ctypes.c_size_t * 3)(ctypes.addressof(stack), 0, len(stack)), None) == 0
print(set(sylvite.load(sys.argv[1]).run({"x": numpy.full((16, 512), 2, "uint8")})["y"].ravel().tolist()))
"""
    assert subprocess.check_output([sys.executable, "-c", program, byte_product], text=True) == "{-6}\n"


def outputs_in_chromium(folder, *jobs):
    return [result["sylvite"]["outputs"] for result in run_in_browser(folder, jobs)]


def byte_products(limit):
    """A model, its inputs and its outputs. Two products of 255 and a weight fit 16 bits up to a limit of 64."""
    random = np.random.default_rng(1)
    rows = np.concatenate([np.full((2, 64), 255), random.integers(0, 256, (7, 64))]).astype(np.uint8)
    ends = [-limit, min(limit, 127)]
    wide = np.concatenate([np.full((64, 2), ends), random.integers(*ends, (64, 17))], 1).astype(np.int8)
    weights = {"wide": wide, "narrow": wide[:, :4].copy(), "unsigned": wide.view(np.uint8)}
    nodes = " ".join(f"{name}_sums = MatMulInteger(x, {name})" for name in weights)
    outputs = ", ".join(f"int32[n, ?] {name}_sums" for name in weights)
    model = with_weights(f"m (uint8[n, 64] x) => ({outputs}) {{ {nodes} }}", **weights)
    return model, {"x": rows}, {f"{name}_sums": rows.astype(np.int32) @ array for name, array in weights.items()}


@pytest.mark.parametrize("limit", [64, 65, 128])
def test_every_byte_product_in_chromium(save, tmp_path, limit):
    model, inputs, expected = byte_products(limit)
    sylvite.compile(save(model), target="web").save(tmp_path / "m")
    assert (tmp_path / "m/model.relaxed.wasm").exists()
    np.testing.assert_equal(outputs_in_chromium(tmp_path, {"module": "m", "inputs": inputs}), [expected])


@pytest.mark.parametrize("limit", [64, 65, 128])
def test_every_byte_product_in_each_instruction_set(save, tmp_path, monkeypatch, limit):
    model, inputs, expected = byte_products(limit)
    compiled = sylvite.compile(save(model))
    for isa in ("avx2", "avx512", "vnni", "amx"):
        monkeypatch.setenv("SYLVITE_MAX_ISA", isa)
        compiled.save(tmp_path / isa)
        np.testing.assert_equal(sylvite.load(tmp_path / isa).run(inputs), expected)
    assert ("vpmaddubsw" in machine_code(tmp_path / "avx2")) == (limit == 64)


@pytest.mark.parametrize(("name", "dtype"), [("float", np.float32), ("double", np.float64)])
def test_a_selection_between_equal_zeros_keeps_their_signs(target, save, name, dtype):
    text = """m (T[16] a, T[16] b) => (T[16] lower, T[16] upper, T[16] nested) {
        le = LessOrEqual(a, b) lower = Where(le, a, b)
        ge = GreaterOrEqual(a, b) upper = Where(ge, a, b)
        lt = Less(a, b) eq = Equal(a, b) tie = Where(eq, a, b) nested = Where(lt, a, tie)
    }"""
    zeros = np.array([0.0, -0.0] * 8, dtype)
    results = sylvite.compile(save(text.replace("T[", f"{name}[")), target=target).run({"a": zeros, "b": -zeros})
    assert [result.tobytes() for result in results.values()] == [zeros.tobytes()] * 3


def test_totals_stay_in_sixteen_registers(save, tmp_path):
    text = """m (float[n, 384] x, float[1, 3, 60, 60] image) => (float[n, 1536] y, float[1, 64, 54, 54] z) {
        product = MatMul(x, w) y = Erf(product) z = Conv(image, k)
    }"""
    sylvite.compile(save(with_weights(text, **normal(w=(384, 1536), k=(64, 3, 7, 7))))).save(tmp_path / "m")
    loops = re.findall(r"(?m)^(<L\d+>):\n((?:\t[^j].*\n)+)\tj\w+\s+\1", machine_code(tmp_path / "m"))
    tiles = [body for _, body in loops if len(re.findall(r"vfmadd231ps.*ymm", body)) == 12 and "vmulps" not in body]
    assert len(tiles) >= 2
    assert [tile for tile in tiles if re.search(r"vmov.*\(%rsp\)", tile)] == []


def test_chromium_gives_the_same_bits_with_workers_and_in_any_batch(layers, tmp_path):
    sylvite.compile(layers, target="web").save(tmp_path / "m")
    images = normal(x=(3, 32, 7, 5))["x"]
    jobs = [
        {"inputs": IMAGES[0]},
        {"inputs": IMAGES[0], "threads": 2},
        {"inputs": {"x": images}},
        {"inputs": {"x": images[2:]}},
    ]
    alone, shared, whole, last = (
        each["y"] for each in outputs_in_chromium(tmp_path, *({"module": "m"} | job for job in jobs))
    )
    np.testing.assert_allclose(alone, onnxruntime_session(layers, optimize=False).run(None, IMAGES[0])[0], atol=1e-6)
    np.testing.assert_array_equal(shared, alone)
    np.testing.assert_array_equal(last, whole[2:])


@pytest.mark.parametrize(("element", "dtype", "step"), [("float", np.float32, 2**-13), ("double", np.float64, 2**-27)])
def test_chromium_fuses_multiply_adds_unless_the_model_is_exact(save, tmp_path, element, dtype, step):
    # Each result is (1 + step)(1 - step) - 1, which is 0 once the product is rounded.
    x, w = np.zeros((5, 64), dtype), np.zeros((64, 37), dtype)
    x[:, :2], w[0], w[1] = [1, 1 + step], -1, 1 - step
    path = save(with_weights(f"m ({element}[n, 64] x) => ({element}[n, 37] y) {{ y = MatMul(x, w) }}", w=w))
    for name in ("fused", "exact"):
        sylvite.compile(path, target="web", exact=name == "exact").save(tmp_path / name)
    fused, exact = outputs_in_chromium(tmp_path, *({"module": name, "inputs": {"x": x}} for name in ("fused", "exact")))
    np.testing.assert_array_equal(fused["y"], np.full((5, 37), -step * step))
    np.testing.assert_array_equal(exact["y"], np.zeros((5, 37)))


@pytest.mark.parametrize(("element", "dtype"), [("float", np.float32), ("double", np.float64), ("int32", np.int32)])
def test_chromium_takes_each_step_of_an_unrolled_sum_once(save, tmp_path, element, dtype):
    text = """m (T[n, k] x, T[k, 24] v, T[n, 7] short, T[n, 29] odd, uint8[n, 44] codes)
        => (T[n, 24] y, T[n, 48] z, T[n, 48] u, int32[n, 48] sums) {
        y = MatMul(x, v) z = MatMul(short, a) u = MatMul(odd, b) sums = MatMulInteger(codes, c)
    }"""
    draw = partial(np.random.default_rng(2).integers, 1, 9)
    a, b, c = draw((7, 48)).astype(dtype), draw((29, 48)).astype(dtype), draw((44, 48)).astype(np.int8)
    model = with_weights(text.replace("T[", f"{element}["), a=a, b=b, c=c)
    sylvite.compile(save(model), target="web").save(tmp_path / "m")
    jobs, expected = [], []
    for k in range(10):
        x, v, short, odd = (draw(shape).astype(dtype) for shape in [(13, k), (k, 24), (13, 7), (13, 29)])
        codes = draw((13, 44)).astype(np.uint8)
        jobs.append({"module": "m", "inputs": {"x": x, "v": v, "short": short, "odd": odd, "codes": codes}})
        expected.append({"y": x @ v, "z": short @ a, "u": odd @ b, "sums": codes.astype(np.int32) @ c})
    results = [result["sylvite"] for result in run_in_browser(tmp_path, jobs)]
    assert "/work/m/model.relaxed.wasm" in results[0]["files"]
    np.testing.assert_equal([result["outputs"] for result in results], expected)


def test_an_old_v8_gets_the_plain_module(layers, tmp_path):
    sylvite.compile(layers, target="web").save(tmp_path / "m")
    (tmp_path / "page.html").write_text("""<script type="module">
        import { fetchFiles } from "./m/index.js";
        const current = await fetchFiles();
        delete Atomics.pause;
        const old = await fetchFiles();
        fetch("/", { method: "POST", body: JSON.stringify([old.wasm.length, current.wasm.length]) });
    </script>""")
    plain, relaxed = ((tmp_path / "m" / name).stat().st_size for name in ("model.wasm", "model.relaxed.wasm"))
    assert report_of(tmp_path, "chromium", "work/page.html") == [plain, relaxed] != [plain, plain]


def test_loading_makes_v8_optimise_each_large_kernel(layers, command, tmp_path):
    kernels = set(re.findall(r"kernel \d+:", command("show", layers, "--plan", "--target", "web")))
    command("compile", layers, "-o", "m")
    script = 'await (await import("./m/index.js")).load(); setTimeout(() => {}, 1);'
    node = ["node", "--single-threaded", "--trace-wasm-compilation-times", "--input-type=module", "--eval", script]
    assert subprocess.check_output(node, cwd=tmp_path, text=True).count("TurboFan") == len(kernels) > 0


def test_a_folder_whose_manifest_lists_no_extra_files_opens_and_is_replaced(affine, tmp_path):
    """As those of 0.1.0 are."""
    (model := sylvite.compile(affine, target="web")).save(folder := tmp_path / "m")
    manifest = json.loads((folder / "model.json").read_text())
    for name in manifest.pop("extra_files"):
        (folder / name).unlink()
    (folder / "model.json").write_text(json.dumps(manifest))
    sylvite.load(folder).save(tmp_path / "copy")
    inputs = {"x": np.ones((1, 2), np.float32), "shift": np.ones((), np.float32)}
    np.testing.assert_array_equal(sylvite.load(tmp_path / "copy").run(inputs)["y"], [[3, 4]])
    model.save(folder)
    assert (folder / "worker.js").exists()
