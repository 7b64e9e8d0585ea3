"""What users install, in an empty virtual environment outside the checkout."""

import subprocess
import sys
import venv

import pytest
from support.workloads import REPOSITORY


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_fresh_install_compiles_without_a_system_compiler(source, affine, tmp_path):
    venv.create(tmp_path / "venv", with_pip=True)
    programs = tmp_path / "venv" / "bin"
    package = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, REPOSITORY], check=True
        )
        [package] = tmp_path.glob("sylvite-*.whl")
    subprocess.run([programs / "pip", "install", "-q", package], check=True)
    bare = {"PATH": str(programs), "HOME": str(tmp_path)}
    for target, code in [("web", "model.wasm"), ("native", "libmodel.so")]:
        command = [programs / "sylvite", "compile", affine, "-o", target, "--target", target]
        subprocess.run(command, cwd=tmp_path, env=bare, check=True)
        assert (tmp_path / target / code).stat().st_size > 0
    call = "print(sylvite.load('native').run({'x': numpy.ones((1, 2), 'f'), 'shift': numpy.float32(1)})['y'])"
    command = [programs / "python", "-c", f"import numpy, sylvite; {call}"]
    assert subprocess.check_output(command, cwd=tmp_path, env=bare, text=True) == "[[3. 4.]]\n"
