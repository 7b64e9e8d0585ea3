"""Installs Sylvite, compiles Silero VAD for the web, and runs it on a made-up voice."""

import zipfile

from environment import BUILD, PYTHON, install_python_groups, install_sylvite, run, step


def main() -> None:
    install_python_groups()
    install_sylvite(with_tests=False)
    step("Getting Silero VAD from its makers' wheel")
    folder = BUILD / "demo"
    run(PYTHON, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", folder, "silero-vad")
    model = folder / "silero_vad.onnx"
    with zipfile.ZipFile(max(folder.glob("silero_vad-*.whl"))) as wheel:
        model.write_bytes(wheel.read("silero_vad/data/silero_vad.onnx"))
    step("sylvite compile silero_vad.onnx -o vad --shape input=1x576 --shape state=2x1x128")
    run("sylvite", "compile", model, "-o", folder / "vad", "--shape", "input=1x576", "--shape", "state=2x1x128")
    step("Running vad/index.js in Node")
    run("node", "demos/vad.mjs", folder / "vad")


if __name__ == "__main__":
    main()
