"""Where this package's own files are."""

from pathlib import Path

ROOT = Path(__file__).parent


def cmake_dir() -> Path:
    """The folder to give CMake as `Sylvite_DIR`, for `find_package(Sylvite)`."""
    return ROOT / "lib" / "cmake" / "Sylvite"
