"""A compiled folder works as it is in real projects, under a sub-path and a strict policy where they allow one."""

import json
import shutil
import tempfile
import urllib.request
from pathlib import Path

import numpy as np
import onnx
import psutil
import pytest
from support.browser import report_of
from support.site import ISOLATED, STRICT, chromium, run, served, started, visit
from support.workloads import REPOSITORY

WEIGHTS = np.random.default_rng(0).integers(-128, 128, (256, 96), np.int8)
ROWS = (np.arange(32 * 256) % 251).reshape(32, 256)
RESULTS = {"affine": [3, 7], "product": (ROWS @ WEIGHTS).ravel().tolist()}
EVERY_WAY = dict.fromkeys(["page", "threads", "worker"], RESULTS)
BUNDLED = EVERY_WAY | {"ownWorker": RESULTS}
PLAIN = BUNDLED | {
    "worklet": RESULTS,
    "inlineWorklet": RESULTS,
    "refusal": "Error: the model cannot find its files here; give load its wasm, or compile with --inline",
}
MODELS = {
    # So small that Vite puts its weights into their address.
    "affine": "m (float[n, 2] x, float shift) => (float[n, 2] y) <float[2] w = {2, 3}> { s = Mul(x, w) y = Add(s, shift) }",  # noqa: E501
    # It has a relaxed module, and work for threads.
    "product": "m (uint8[n, 256] x) => (int32[n, 96] y) { y = MatMulInteger(x, weights) }",
}


@pytest.fixture(scope="module")
def project():
    """Inside the checkout, where it finds the bundlers."""
    (REPOSITORY / "build").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=REPOSITORY / "build") as name:
        folder = Path(shutil.copytree(REPOSITORY / "tests/consumers/web", Path(name) / "my project"))
        for name, text in MODELS.items():
            model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]>\n{text}')
            model.graph.initializer.append(onnx.numpy_helper.from_array(WEIGHTS, "weights"))
            onnx.save(model, folder / f"{name}.onnx")
            run("sylvite", "compile", f"{name}.onnx", "-o", name, folder=folder)
        run("sylvite", "compile", "product.onnx", "-o", "inline", "--inline", folder=folder)
        for file in (folder / "inline").iterdir():
            if file.name != "index.js":
                file.unlink()
        (folder / "package.json").write_text('{ "type": "module" }')
        run("npm", "install", "--offline", "--no-package-lock", "--install-links", "./product", folder=folder)
        shutil.rmtree(folder / "product")
        yield folder


@pytest.fixture(scope="module")
def browser():
    with chromium("--js-flags=--expose-gc") as launched:
        yield launched


def shown_at(browser, address):
    workers = []
    with visit(browser, address, on_worker=workers.append) as page:
        report = json.loads(page.locator("output").first.text_content())
        has_threads = page.evaluate("crossOriginIsolated && navigator.hardwareConcurrency > 1")
    # A thread that cannot start is no error, so only a count shows it. The product has one on the page, and one in its
    # worker.
    assert len(workers) >= 2 + ("ownWorker" in report) + 2 * has_threads, report
    return report


def write_page(folder):
    (folder / "index.html").write_text(
        '<!doctype html><link rel="icon" href="data:,"><body><script src="main.js"></script>'
    )


@pytest.mark.parametrize("headers", [STRICT, STRICT | ISOLATED], ids=["strict", "isolated"])
def test_a_plain_page(project, browser, headers):
    with served(project, headers) as address:
        assert shown_at(browser, f"{address}plain.html") == PLAIN


@pytest.mark.parametrize("name", ["firefox", "webkit"])
def test_a_plain_page_in_other_browsers(project, name):
    assert report_of(project, name, "work/plain.html?post") == PLAIN


def test_from_another_origin(project, browser):
    script = """async (files) => {
        const [affine, product] = await Promise.all(["affine", "node_modules/product"].map((name) => import(`${files}${name}/index.js`)));
        return (await import("./check.js")).runEveryWay({ affine, product });
    }"""  # noqa: E501
    with (
        served(project, {"Access-Control-Allow-Origin": "*"}) as files,
        served(project, ISOLATED) as address,
        visit(browser, f"{address}plain.html") as page,
    ):
        assert page.evaluate(script, files) == EVERY_WAY


@pytest.fixture(params=["vite", "vite7"])
def vite(request):
    return "node", REPOSITORY / "node_modules" / request.param / "bin/vite.js"


def test_vite_in_development(project, browser, vite):
    with started(*vite, "--force", "--host", "127.0.0.1", "--port", "0", folder=project) as address:
        assert shown_at(browser, address) == BUNDLED


@pytest.mark.parametrize("base", ["./", "/sub/path/"])
def test_vite(project, browser, vite, base):
    run(*vite, "build", "--base", base, folder=project)
    with served(project / "dist", STRICT | ISOLATED) as address:
        assert shown_at(browser, address) == BUNDLED


def test_webpack(project, browser):
    build = """require("webpack")({ entry: "./main.js", output: { clean: true }, mode: "production" }, (error, stats) =>
        console.log(error ?? stats.toString("errors-warnings")))"""
    assert run("node", "--eval", build, folder=project) == "webpack compiled successfully\n"
    write_page(project / "dist")
    with served(project / "dist", STRICT | ISOLATED) as address:
        assert shown_at(browser, address) == BUNDLED


def test_esbuild(project, browser):
    loaders = ["--loader:.wasm=file", "--loader:.bin=binary"]
    run("esbuild", "esbuild.js", "--bundle", "--outfile=bundle/main.js", *loaders, folder=project)
    write_page(project / "bundle")
    policy = {name: f"{value}; worker-src 'self' blob:" for name, value in STRICT.items()}
    with served(project, policy | ISOLATED) as address:
        assert shown_at(browser, f"{address}bundle/") == EVERY_WAY


def test_next(project, browser):
    run("next", "build", folder=project)
    with started("next", "start", "--hostname", "127.0.0.1", "--port", "0", folder=project) as address:
        assert shown_at(browser, address) == BUNDLED
        with urllib.request.urlopen(f"{address}/results") as response:
            assert json.load(response) == RESULTS


def test_loading_and_disposing_200_times_does_not_grow_memory(project, browser):
    # Each model touches 4 MB, and stays reachable.
    script = """async (count) => {
        const { load } = await import("./affine/index.js");
        const x = { data: new Float32Array(500_000), dims: [250_000, 2] };
        for (let i = 0; i < count; i++) {
            const model = await load();
            model.run({ x, shift: { data: Float32Array.of(1), dims: [] } });
            model.dispose();
            (globalThis.kept ??= []).push(model);
        }
        for (let i = 0; i < 3; i++) await new Promise((resolve) => setTimeout(resolve, 100, gc()));
    }"""
    with served(project, {}) as address, visit(browser, f"{address}plain.html") as page:
        page.locator("output").wait_for()
        megabytes = []
        for count in (20, 200):
            page.evaluate(script, count)
            processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
            renderers = [psutil.Process(each["id"]) for each in processes if each["type"] == "renderer"]
            megabytes.append(sum(each.memory_info().rss for each in renderers) / 1e6)
    assert megabytes[1] - megabytes[0] < 40, megabytes
