"""Each demo, driven in Chromium as a visitor would. `visit` fails on any error in the console."""

import fnmatch
import io
import re
import wave
from contextlib import contextmanager

import demo
import numpy as np
import onnx
import pytest
import sylvite
from PIL import Image
from playwright.sync_api import expect
from support.site import chromium, served, visit
from support.workloads import onnxruntime_session, run_session, shared_file

from demos import assets
from demos.photo.model import CROP, SIZE, resize
from demos.site import DEMOS

MARKUP = '<img src=x onerror="alert(1)"><b>&amp;</b>'
FRAME_SECONDS = 0.032

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def site():
    demo.build_site()
    with served(demo.SITE, {}, "application/wasm") as address:
        yield address


@contextmanager
def opened(site, name, *flags):
    with chromium(*flags) as browser, visit(browser, f"{site}{name}/") as page:
        yield page
        assert page.locator("main b, main img[src=x]").count() == 0


def drop(page, files):
    script = """(files) => {
        const dataTransfer = new DataTransfer();
        for (const [name, bytes] of files) dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }"""
    page.evaluate(script, [[name, list(content)] for name, content in files.items()])


def expect_refusal(page, content, words):
    drop(page, {f"{MARKUP}.bin": content})
    expect(page.locator("#status.error")).to_contain_text(re.compile(f"{re.escape(MARKUP)}.*{words}"))


def test_every_page_fits_a_phone_and_is_reached_by_keyboard(site):
    with chromium() as browser, visit(browser, site, viewport={"width": 320, "height": 640}) as page:
        for position, name in enumerate(DEMOS):
            assert page.evaluate("document.documentElement.scrollWidth") == 320
            # The link past the header and the one to the home page come first.
            for _ in range(position + 3):
                page.keyboard.press("Tab")
            page.keyboard.press("Enter")
            page.wait_for_url(f"{site}{name}/")
            page.locator(".row, #stretches button, #drawing svg").first.wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") == 320


def write_wave(path, samples, rate=16000, channels=1):
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(np.repeat(samples, channels).astype("<i2").tobytes())
    return path


def talk():
    """Noise, a phrase, noise and another phrase, and the times at which onnxruntime hears speech in it."""
    with wave.open(str(shared_file("models/silero-vad/speech.wav"))) as file:
        speech = np.frombuffer(file.readframes(16000 * 5), "<i2")
    noise = np.random.default_rng(0).normal(0, 300, 24000)
    samples = np.concatenate([noise, speech[:33000], noise, speech[43000:75000], noise, noise]).astype(np.int16)
    session, state = onnxruntime_session(assets.silero(), optimize=False), np.zeros((2, 1, 128), np.float32)
    padded, chances = np.pad(samples / np.float32(32768), (64, 0)), []
    for start in range(0, len(samples) - 512, 512):
        results = run_session(
            session, {"input": padded[None, start : start + 576], "state": state, "sr": np.array(16000)}
        )
        state = results["stateN"]
        chances.append(results["output"].item())
    times = np.flatnonzero(np.array(chances) > 0.5) * FRAME_SECONDS
    phrases = np.split(times, np.flatnonzero(np.diff(times) > 1) + 1)
    return samples, np.array([(phrase[0], phrase[-1] + FRAME_SECONDS) for phrase in phrases])


def stretches_on(page):
    texts = page.locator("#stretches button").all_text_contents()
    return np.array([[float(seconds) for seconds in re.findall(r"0:([\d.]+)", text)] for text in texts])


def test_voice_in_a_file(site, tmp_path):
    samples, expected = talk()
    with opened(site, "voice") as page:
        page.set_input_files("#file", write_wave(tmp_path / "é talk.WAV", np.repeat(samples, 3), 48000, channels=2))
        expect(page.locator("#status")).to_contain_text(re.compile("é talk.WAV: .* of speech"))
        np.testing.assert_allclose(stretches_on(page), expected, atol=0.12)
        page.locator("#stretches button").last.press("Enter")
        expect(page.locator("#play")).to_have_text("Stop")


def test_voice_from_the_microphone(site, tmp_path):
    samples, expected = talk()
    recording = f"--use-file-for-fake-audio-capture={write_wave(tmp_path / 'talk.wav', samples)}%noloop"
    with opened(
        site, "voice", "--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream", recording
    ) as page:
        expect(page.locator("#status")).to_contain_text("of speech")
        page.click("#microphone")
        expect(page.locator("#speaking")).to_be_visible()
        page.locator("#stretches button").nth(1).wait_for()
        expect(page.locator("#speaking")).to_be_hidden()
        page.click("#microphone")
        heard = stretches_on(page)
    # The recording starts at no fixed time.
    np.testing.assert_allclose(heard - heard[0, 0], expected - expected[0, 0], atol=0.4)


def test_voice_without_a_microphone_or_a_good_file(site):
    with opened(site, "voice", "--deny-permission-prompts") as page:
        expect(page.locator("#status")).to_contain_text("of speech in")
        np.testing.assert_allclose(stretches_on(page), [[1, 2]], atol=0.2)
        page.click("#microphone")
        expect(page.locator("#status.error")).to_contain_text("The microphone is not available")
        expect_refusal(page, b"RIFF....", "is not audio")


def test_search(site):
    with opened(site, "search") as page:
        best = page.locator("#results li span").first
        expect(best).to_contain_text("Dogs are welcome")
        for query, answer in {
            "where can I buy groceries?": "supermarket",
            "is there wifi?": "wireless",
            "doing laundry": "washing",
        }.items():
            page.get_by_role("button", name=query).press("Enter")
            expect(best).to_contain_text(answer)
        hostile = f"Volcanoes {MARKUP} spew\nlava."
        page.fill("#text", f"The cat sleeps. {hostile} Taxes are due.\n\n{'Word ' * 900}")
        page.fill("#query", "")
        page.type("#query", "an eruption")
        expect(best).to_have_text(hostile)
        best.click()
        assert (
            page.eval_on_selector("#text", "text => text.value.slice(text.selectionStart, text.selectionEnd)")
            == hostile
        )
        drop(page, {"notes.TXT": "Le café est prêt.\r\nAn eruption.\r\n".encode("utf-16")})
        expect(page.locator("#results li > button > span:first-child")).to_have_text(
            ["An eruption.", "Le café est prêt."]
        )
        page.fill("#query", "An eruption.")
        expect(page.locator("#results small").first).to_have_text("1.00")
        expect_refusal(page, b"%PDF\0\0", "is not plain text")


@pytest.mark.parametrize("shape", [(300, 451), (700, 333), (40, 60)])
def test_the_photo_cell_resizes_as_pillow_does(shape):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 1), np.uint8)
    model = sylvite.compile(resize, pixels, target="web", shapes={"pixels": ("height", "width", 1)})
    top, left = (np.array(shape) - (side := CROP * min(shape))) / 2
    image = Image.fromarray(pixels[..., 0].astype(np.float32))
    expected = image.resize((SIZE, SIZE), Image.Resampling.BILINEAR, (left, top, left + side, top + side))
    np.testing.assert_allclose(model.run({"pixels": pixels})["output"][..., 0], expected, atol=0.05)


def test_photo(site):
    # As a phone saves it: large, on its side, and with a tag that says so.
    photo, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    coffee = Image.open(demo.SITE / "photo/coffee.png").resize((1800, 1200)).rotate(90, expand=True)
    coffee.save(photo, "JPEG", exif=exif)
    with opened(site, "photo") as page:
        rows = page.locator("#results li")
        expect(rows).to_contain_text(["Egyptian cat9", "tabby", "tiger cat", "lynx", "%"])
        drop(page, {f"{MARKUP}.JPG": photo.getvalue()})
        expect(page.locator("#status")).to_contain_text(f"{MARKUP}.JPG: 1024 \N{MULTIPLICATION SIGN} 683 pixels")
        expect(rows.first).to_contain_text("espresso")
        expect_refusal(page, photo.getvalue()[:50], "is not an image")


@pytest.mark.parametrize(("workload", "model", "tolerance"), [("silero", "silero", 1e-4), ("sentence", "minilm", 0.1)])
def test_race(site, workload, model, tolerance):
    def size_of(*names):
        return pytest.approx(sum((demo.SITE / "race" / name).stat().st_size for name in names), rel=0.01)

    def figures(measure):
        cells = [text.replace(",", "").split() for text in page.locator(f"#{measure} small").all_text_contents()]
        return [float(number) * {"KB": 1e3, "MB": 1e6, "ms": 1}[unit] for number, unit in cells]

    with opened(site, "race") as page:
        fetched = set()
        page.on("request", lambda request: fetched.add(request.url.removeprefix(f"{site}race/")))
        page.select_option("#workload", workload)
        page.click("#start")
        expect(page.locator("#status")).to_contain_text("largest difference")
        difference, largest = map(float, re.findall(r"\d[\d.e-]*\d", page.text_content("#status")))
        assert difference < tolerance * largest
        [module] = fnmatch.filter(fetched, f"{model}/*.wasm")
        assert figures("code") == [size_of(f"{model}/index.js", module), size_of(*assets.PEER_FILES)]
        assert figures("weights") == [size_of(f"{model}/weights.bin"), size_of(f"{model}.onnx")]
        assert min(figures("first") + figures("call")) > 0


def evaluated_on(page):
    page.get_by_role("button", name="Evaluate").click()
    return [float(word) for word in page.locator("#outputs output").first.text_content().split(", ")]


def test_playground_passes_and_rules(site):
    with opened(site, "playground") as page:
        titles = page.locator("#drawing .box > text:not(.note)")
        expect(page.locator("#drawing .region")).to_have_count(2)
        page.check("#as-text")
        assert (
            page.locator("#drawing .group").count()
            == len(re.findall(r"kernel \d: (?!scalar)", page.text_content("#listing")))
            == 4
        )
        page.uncheck("#as-text")
        page.get_by_text("import", exact=True).click()
        expect(titles).to_contain_text(["ReLU", "multiply 1"])
        for _ in range(3):
            page.keyboard.press("ArrowRight")
        expect(page.locator("#caption")).to_contain_text("built-in rules")
        assert not {"ReLU", "multiply 1"} & set(titles.all_text_contents())

        scores = np.array([[1, -2, 3], [0.5, 1, -1]]) @ [1, 2, 0.5]
        page.get_by_label("sharpen").fill("false")
        assert evaluated_on(page) == pytest.approx(np.tanh(np.maximum(scores, 0)), rel=1e-4)
        page.fill("#rules", "ReLU(x) = maximum(x, 0.1 * x)")
        expect(titles).to_contain_text(["multiply 0.1"])
        assert evaluated_on(page) == pytest.approx(np.tanh(np.maximum(scores, 0.1 * scores)), rel=1e-4)
        expect(page.locator("#outputs small")).to_have_text("Up to 0.15 from the import's")
        page.get_by_label("sharpen").fill("2")
        page.get_by_label("sharpen").press("Enter")
        expect(page.locator("#outputs")).to_have_text('sharpen is bool, which cannot hold "2".')

        page.fill("#rules", "exp(x) = exp(x + 1)")
        expect(page.locator("#status.error")).to_contain_text("never reaches a fixed point")
        page.fill("#source", "sylvite 1\ngraph {\n  yield(%x)\n}")
        expect(page.locator("#status.error")).to_have_text("line 3: %x is not defined here")


def test_playground_loops(site):
    with opened(site, "playground") as page:
        page.select_option("#example", "newton")
        expect(page.locator("#drawing .region")).to_have_text("loop")
        assert evaluated_on(page) == pytest.approx(np.sqrt([2, 9, 100]), rel=1e-4)
        ending = page.input_value("#source")
        page.fill("#source", ending.replace("{0.001}", "{-1}"))
        expect(page.locator("#drawing")).to_contain_text("less -1")
        page.get_by_role("button", name="Evaluate").click()
        page.click("#stop")
        page.fill("#source", ending)
        expect(page.locator("#drawing")).to_contain_text("less 0.001")
        assert evaluated_on(page) == pytest.approx(np.sqrt([2, 9, 100]), rel=1e-4)


def test_playground_draws_the_start_of_a_long_chain(site):
    layer = '%a{0} = tanh(%x{0}) %x{1} = contract(%a{0}, %a{0}, "mk,kn->mn")'
    layers = " ".join(layer.format(i, i + 1) for i in range(1000))
    with opened(site, "playground") as page:
        drop(page, {"chain.txt": f"sylvite 1 graph (%x0: float32[4, 4]) {{ {layers} yield(%x1000) }}".encode()})
        expect(page.locator("#caption")).to_contain_text("the first 600 of 2002 nodes")


def test_playground_with_onnx_files(site, save):
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> m (float[2] x) => (float[2] y) { y = Mul(x, w) }'
    )
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([2, 3]), "w"))
    [node] = model.graph.node
    node.name = node.input[0] = model.graph.input[0].name = MARKUP
    node.output[0] = model.graph.output[0].name = "__proto__"
    path = save(model, "Mödel.ONNX", format="protobuf", save_as_external_data=True, location="w.data", size_threshold=0)
    with opened(site, "playground") as page:
        page.select_option("#example", "silero")
        expect(page.locator("#status")).to_contain_text("too large to edit")
        inputs = {
            "input": np.sin(np.arange(576.0) ** 2 + 1)[None],
            "state": np.sin(np.arange(256.0) ** 2 + 1).reshape(2, 1, 128),
        }
        inputs = {name: array.astype(np.float32) for name, array in inputs.items()} | {"sr": np.array(16000)}
        expect(page.locator("#drawing .group").first).to_be_attached()
        expected = run_session(onnxruntime_session(assets.silero(), optimize=False), inputs)["output"]
        assert evaluated_on(page) == pytest.approx(expected[0], rel=1e-3)

        drop(page, {path.name: path.read_bytes()})
        expect(page.locator("#status.error")).to_contain_text(re.compile('Mödel.ONNX: .*"w.data" is missing'))
        drop(page, {"w.data": path.with_name("w.data").read_bytes(), path.name: path.read_bytes()})
        expect(page.locator("#drawing title").first).to_contain_text(MARKUP)
        page.get_by_label(MARKUP).fill("1.5 -1")
        assert evaluated_on(page) == [3, -3]
        expect(page.locator("#outputs code")).to_have_text("__proto__: float32[2]")
        expect_refusal(page, path.read_bytes()[:40], "truncated")
