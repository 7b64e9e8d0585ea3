"""Compiled models."""

from __future__ import annotations

import mmap
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

from _sylvite_command import package_folders

from sylvite import _core

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

StrPath = str | os.PathLike[str]
WEIGHTS = "weights.bin"


class Port(NamedTuple):
    """An input or an output. A size is a number, a name, or a formula in the inputs' names."""

    name: str
    type: str
    shape: tuple[int | str, ...]


class Model:
    """A model that is ready to run. `compile` and `load` make one. It pickles with its code, weights and state."""

    def __init__(self, loaded: _core.Model, save: Callable[[Path], None] | None, threads: int = 1) -> None:
        self._loaded = loaded
        self._save = save
        self._threads = threads
        self.target = loaded.target()
        self.inputs = [Port(*port) for port in loaded.inputs()]
        self.outputs = [Port(*port) for port in loaded.outputs()]

    def run(self, inputs: Mapping[str, ArrayLike]) -> dict[str, NDArray[Any]]:
        """Runs the model once. Inputs must have the model's types; the results are the caller's to keep."""
        if not isinstance(inputs, dict):
            if not isinstance(inputs, Mapping):
                raise _core.Error(f"run takes a dict from input names to arrays, not {type(inputs).__name__}")
            inputs = dict(inputs)
        return self._loaded.run(inputs)

    def get_state(self) -> dict[str, NDArray[Any]]:
        """A copy of the parameters that last from call to call, by name."""
        return self._loaded.get_state()

    def set_state(self, state: Mapping[str, ArrayLike]) -> None:
        """Sets the parameters that are given. If one is wrong, it sets none."""
        self._loaded.set_state(dict(state))

    def reset_state(self) -> None:
        """Goes back to the state that the model was compiled with."""
        self._loaded.reset_state()

    def save(self, folder: StrPath) -> None:
        """Writes the folder that `sylvite compile` would."""
        if self._save is None:
            raise _core.Error("a reference model cannot be saved or pickled; compile it for web or native")
        self._save(Path(folder))

    def __reduce__(self) -> tuple[Any, ...]:
        with TemporaryDirectory() as scratch:
            self.save(folder := Path(scratch, "model"))
            files = {path.name: path.read_bytes() for path in folder.iterdir()}
        return _unpickle, (files, self._threads, self.get_state())

    def __repr__(self) -> str:
        return f"<sylvite.Model for {self.target}: {self.inputs} -> {self.outputs}>"


def build_model(graph: _core.Graph, target: str, *, runs_only_here: bool = False) -> Model:
    if target == "reference":
        return Model(_core.load_reference(graph), None)
    build = _core.build(graph, target, package_folders(), runs_only_here)
    return Model(build.load(), build.save)


def load(folder: StrPath, *, threads: int = 1) -> Model:
    """Loads a compiled folder. A web model runs in Node. `threads` is the most that a call may use."""
    if threads < 1:
        raise _core.Error(f"threads must be 1 or more, not {threads}")
    loaded = _core.load(Path(folder), min(threads, 2**16))
    files = _hold_files(Path(folder))

    def save(destination: Path) -> None:
        with _folder_of(files) as source:
            _core.copy_folder(source, destination)

    return Model(loaded, save, threads)


def _hold_files(folder: Path) -> dict[str, bytes | mmap.mmap]:
    """The folder as it is now, whatever replaces it later. The weights stay on disk."""
    paths = [folder / name for name in _core.files_of(folder) if name != WEIGHTS]
    with (folder / WEIGHTS).open("rb") as file:
        weights = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    return {WEIGHTS: weights, **{path.name: path.read_bytes() for path in paths if path.exists()}}


@contextmanager
def _folder_of(files: Mapping[str, bytes | mmap.mmap]) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        for name, contents in files.items():
            Path(folder, name).write_bytes(contents)
        yield Path(folder)


def _unpickle(files: Mapping[str, bytes], threads: int, state: Mapping[str, ArrayLike]) -> Model:
    """Stored pickles name this function, so its name and arguments must stay."""
    with _folder_of(files) as folder:
        model = load(folder, threads=threads)
    model.set_state(state)
    return model
