"""Where this package's own files, and the wheels that it compiles with, are."""

from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).parent


def cmake_dir() -> Path:
    """The folder to give CMake as `Sylvite_DIR`, for `find_package(Sylvite)`."""
    return ROOT / "lib" / "cmake" / "Sylvite"


def package_folders() -> list[Path]:
    specs = (find_spec(name) for name in ("halide", "ziglang"))
    return [Path(spec.origin).parents[1] for spec in specs if spec and spec.origin]
