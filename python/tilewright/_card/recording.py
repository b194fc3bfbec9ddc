"""A launch, all that it needs, and what another stack made of it.

docs/reference/card.md has the format.
"""

from __future__ import annotations

import hashlib
import json
import math
import os
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._card.worker import tile_of
from tilewright._errors import Error

FORMAT_VERSION = 1


@dataclass
class Recording:
    launch: dict[str, Any]
    files: dict[str, bytes]  # Kernels and headers, by relative path.
    before: list[NDArray[Any]]  # Two-dimensional, with padding; all floats are float32.
    after: list[NDArray[Any]] = field(default_factory=list)
    stack: str = ""  # The software that computed `after`.

    def write_files(self, parent: Path) -> Path:
        """ttnn's cache knows a kernel by its path, so the folder's name changes with any text."""
        folder = parent / hashlib.sha256(repr(self.files).encode()).hexdigest()[:16]
        if not folder.exists():
            for name, text in self.files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(text)
        return folder

    def save(self, path: Path) -> None:
        index = {"version": FORMAT_VERSION, "stack": self.stack, "launch": self.launch}
        with zipfile.ZipFile(path, "x", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("launch.json", json.dumps(index))
            for name, text in self.files.items():
                archive.writestr(f"files/{name}", text)
            for number, (before, after) in enumerate(zip(self.before, self.after, strict=True)):
                changed = before.tobytes() != after.tobytes()
                for name, array in [("before", before), ("after", after)][: 1 + changed]:
                    with archive.open(f"{name}/{number}.npy", "w", force_zip64=True) as member:
                        np.save(member, array)

    @staticmethod
    def load(path: Path) -> Recording:
        try:
            with zipfile.ZipFile(path) as archive:
                return _read(archive)
        except (OSError, zipfile.BadZipFile, zlib.error, KeyError, TypeError, ValueError) as error:
            raise Error.at(None, f"cannot read the recording '{path}': {error}") from None


def _read(archive: zipfile.ZipFile) -> Recording:
    index = json.loads(archive.read("launch.json"))
    if index["version"] != FORMAT_VERSION:
        raise ValueError(f"it has version {index['version']}, and this is {FORMAT_VERSION}")
    names = archive.namelist()
    files = {
        name.removeprefix("files/"): archive.read(name)
        for name in names
        if name.startswith("files/")
    }
    for name in map(PurePosixPath, files):
        if name.is_absolute() or ".." in name.parts:
            raise ValueError(f"its file '{name}' lies outside it")
    result = Recording(index["launch"], files, [], stack=index["stack"])
    for number in range(len(result.launch["tensors"])):
        result.before.append(np.load(archive.open(f"before/{number}.npy")))
        after = f"after/{number}.npy"
        result.after.append(np.load(archive.open(after)) if after in names else result.before[-1])
    return result


def _extents(tensor: dict[str, Any]) -> tuple[int, int, int]:
    """Matrices, and the rows and columns of each."""
    shape = [1, 1, *tensor["shape"]]
    return math.prod(shape[:-2]), shape[-2], shape[-1]


def without_padding(tensor: dict[str, Any], array: NDArray[Any]) -> NDArray[Any]:
    matrices, rows, columns = _extents(tensor)
    return array.reshape(matrices, -1, array.shape[1])[:, :rows, :columns].reshape(tensor["shape"])


def _array(tensor: dict[str, Any], data: bytes) -> NDArray[Any]:
    dtype = tensor["dtype"]
    if dtype == "bfloat16":
        array = (np.frombuffer(data, np.uint16).astype(np.uint32) << 16).view(np.float32)
    else:
        array = np.frombuffer(data, "float32" if dtype.startswith("bfloat") else dtype)
    columns = _extents(tensor)[2]
    return array.reshape(-1, columns + -columns % tile_of(tensor)[1] * tensor["tiled"])


def _gather_files(snapshot: dict[str, Any]) -> tuple[dict[str, bytes], list[dict[str, Any]]]:
    """Moves the kernels and their headers into one tree. Returns it, and the kernels in it."""
    kernels = snapshot["program"]["kernels"]
    headers = {
        os.path.abspath(os.fsdecode(path)): text for path, text in snapshot["headers"].items()
    }
    folders = {os.path.dirname(path) for path in headers}
    climbs = any(b"../" in text for _, text in [*snapshot["sources"], *headers.items()])
    # Folders that no include starts from would only lengthen the paths in the tree.
    searched = {
        path
        for kernel in kernels
        for path in map(os.path.abspath, kernel["include_paths"])
        if any(climbs or Path(folder).is_relative_to(path) for folder in folders)
    }
    root = os.path.commonpath(folders | searched) if headers else ""

    def moved(path: str) -> str:
        return os.path.normpath(os.path.join("include", os.path.relpath(path, root)))

    def relocated(text: bytes) -> bytes:
        for path in headers:
            text = text.replace(os.fsencode(f'"{path}"'), os.fsencode(f'"{moved(path)}"'))
        return text

    files = {moved(path): relocated(text) for path, text in headers.items()}
    placed = []
    for number, (kernel, (_, source)) in enumerate(zip(kernels, snapshot["sources"], strict=True)):
        path = f"{kernel['role']}_{number}.cpp"
        files[path] = relocated(source)
        includes = [
            moved(each) for each in kernel["include_paths"] if os.path.abspath(each) in searched
        ]
        files |= {f"{each}/.keep": b"" for each in includes}
        placed.append(kernel | {"path": path, "include_paths": [*includes, "."]})
    return files, placed


def from_snapshot(snapshot: dict[str, Any]) -> Recording:
    """`after` is what the simulator gave."""
    files, kernels = _gather_files(snapshot)
    words = {
        word
        for kernel in kernels
        for listed in (
            kernel["compile_time_args"],
            kernel["common_runtime_args"],
            kernel["named_compile_time_args"].values(),
            *kernel["runtime_args"],
        )
        for word in listed
    }
    symbolic = {snapshot["arguments"][index] for each in kernels for index in each["tensors"]}
    tensors = snapshot["tensors"]
    launch = {
        "chip": snapshot["chip"],
        "program": snapshot["program"] | {"kernels": kernels},
        "arguments": snapshot["arguments"],
        "bit_for_bit": snapshot["bit_for_bit"],
        "tensors": [
            {key: value for key, value in tensor.items() if key not in ("before", "after")}
            | {"pinned": number not in symbolic or tensor["address"] in words}
            for number, tensor in enumerate(tensors)
        ],
    }
    before, after = ([_array(each, each[key]) for each in tensors] for key in ("before", "after"))
    return Recording(launch, files, before, after, "Tilewright")
