"""The examples of the README and the manual run as they are written."""

import re
import shutil
import sys

import emscripten
import numpy as np
import pytest
import sylvite
from support.site import chromium, run, served, visit
from support.workloads import REPOSITORY, silero_wheel_file


def examples(page, language):
    text = (REPOSITORY / page).read_text()
    found = [
        code for named, code in re.findall(r"^```(\w*)\n(.*?)^```", text, re.DOTALL | re.MULTILINE) if named == language
    ]
    assert found, f"{page} has no example in {language}"
    return found


@pytest.fixture
def write(tmp_path):
    """Writes a file beside silero_vad.onnx."""
    shutil.copy(silero_wheel_file("silero_vad.onnx"), tmp_path)
    return lambda name, *parts: (tmp_path / name).write_text("\n".join(parts))


@pytest.fixture
def shell(tmp_path):
    return lambda script: run("bash", "-ec", script, folder=tmp_path)


@pytest.fixture
def vad(write, shell):
    """The README's folder. The tests' own command has installed Sylvite."""
    shell(examples("README.md", "sh")[0].removeprefix("pip install .\n"))


@pytest.mark.parametrize("page", ["cells.md", "passes.md", "python.md"])
def test_python(page, write, shell):
    write("example.py", *examples(f"docs/{page}", "python"))
    shell("python example.py")


def test_a_cell_from_the_command(write, shell):
    write("smoother.py", *examples("docs/cells.md", "python"))
    assert "wrote smoother" in shell(*examples("docs/cells.md", "sh"))


def test_javascript(vad, write, shell):
    in_node = examples("docs/javascript.md", "js")[:-2]
    write("manual.mjs", *in_node)
    assert shell("node manual.mjs").split() == ["silence", "1"]
    inputs = re.findall(r"const (?:input|state|sr) = .*", in_node[0])
    write("readme.mjs", *inputs, *examples("README.md", "js"), "console.log(output.data[0] < 0.5, stateN.dims)")
    assert shell("node readme.mjs") == "true [ 2, 1, 128 ]\n"


def test_an_audio_worklet(vad, write, tmp_path):
    for name, code in zip(["page.js", "processor.js"], examples("docs/javascript.md", "js")[-2:], strict=True):
        write(name, code)
    write("index.html", '<link rel="icon" href="data:,">')
    with chromium() as browser, served(tmp_path, {}) as address, visit(browser, address) as page:
        with page.expect_console_message(lambda message: message.type == "log") as logged:
            page.evaluate("import('./page.js').then(() => {})")
        assert logged.value.text == "ready"


def test_the_engine_in_javascript(write, shell, tmp_path):
    shutil.copytree(emscripten.build_engine(), tmp_path / "engine")
    write("example.mjs", *examples("docs/emscripten.md", "js"))
    assert shell("node example.mjs") == "2 6\n"


def test_a_model_in_a_cmake_project(write, tmp_path):
    shutil.copy(REPOSITORY / "examples/voice/main.cpp", tmp_path)
    write(
        "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.25)\nproject(App CXX)",
        *examples("docs/emscripten.md", "cmake"),
    )
    printed = run(
        "bash", "-ec", examples("docs/emscripten.md", "sh")[0], folder=tmp_path, **emscripten.install_emscripten()
    )
    chances = [float(line) for line in re.findall(r"^0\.\d+$", printed, re.MULTILINE)]
    assert len(chances) == 8
    assert chances[:4] == pytest.approx(chances[4:], rel=1e-4)


def in_main(example, before, after):
    """A fragment as a program. Its leading lines up to a blank one stay outside."""
    head, body = example.split("\n\n", 1)
    return "#include <stdio.h>", head, "int main(void) {", before, body, after, "}"


def test_c(write, shell):
    shell("sylvite compile silero_vad.onnx -o vad --target native")
    data = "float samples[576] = {0}, state[256] = {0}; int64_t rate = 16000;"
    write("main.c", *in_main(*examples("docs/c.md", "c"), data, 'puts(failure ? "failed" : "ran");'))
    assert shell(examples("docs/c.md", "sh")[0] + "./a.out") == "ran\n"


def test_cpp(write, shell):
    start = "cmake_minimum_required(VERSION 3.25)\nproject(App CXX)\nadd_executable(app main.cpp)"
    write("CMakeLists.txt", start, *examples("docs/cpp.md", "cmake"))
    write("main.cpp", *in_main(*examples("docs/cpp.md", "cpp"), "", 'printf("%g", outputs.at("y").at(0).as_real());'))
    shell(examples("docs/cpp.md", "sh")[0] + "cmake --build build")
    assert shell("build/app") == "0.5"


def test_the_text_form(write, tmp_path):
    write("example.txt", *examples("docs/ir.md", ""))
    model = sylvite.compile(tmp_path / "example.txt", target="reference")
    for keep, rows in [(True, [[1, 2], [3, 4]]), (False, [[9, 9]])]:
        assert model.run({"rows": np.float32(rows), "keep": np.array(keep)})["total"].tolist() == [4, 6]


def test_the_page_of_operators_is_current():
    assert (
        run(sys.executable, "scripts/operators.py", folder=REPOSITORY) == (REPOSITORY / "docs/operators.md").read_text()
    )
