"""Tensors in files. A file is a NumPy archive of a header in JSON and the bytes of each shard."""

from __future__ import annotations

import json
import os
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from tilewright._errors import BadValueError, Error
from tilewright._runtime import DataType, Layout
from tilewright.ttnn._checks import optional, require, warn_of_form
from tilewright.ttnn._convert import from_torch, to_array
from tilewright.ttnn._device import Device
from tilewright.ttnn._mappers import TensorToMesh
from tilewright.ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig
from tilewright.ttnn._tensor import Tensor
from tilewright.ttnn._tile import FULL_TILE, Tile
from tilewright.ttnn._transfers import to_device

_FORMAT = "tilewright-tensor"
_VERSION = 2  # It adds small tiles. Other tensors are still written as version 1.
_SUFFIX = ".tensorbin"

PathLike = str | os.PathLike[str]


def _path_of(function: str, name: PathLike) -> Path:
    path = Path(name)
    if path.suffix != _SUFFIX:
        warn_of_form(f"ttnn.{function}", f"the file's name must end in {_SUFFIX}")
    return path


def dump_tensor(file_name: PathLike, tensor: Tensor) -> None:
    """Keeps the elements and their spec. The file is replaced whole, or not at all."""
    path = _path_of("dump_tensor", file_name)
    shards = require("dump_tensor", "tensor", tensor, Tensor)._shards()
    header = {
        "format": _FORMAT,
        "version": 1 if tensor.tile == FULL_TILE else _VERSION,
        "shape": list(tensor.shape),
        "dtype": tensor.dtype.name,
        "layout": tensor.layout.name,
        "tile": tensor.tile.tile_shape,
    }
    if places := tensor._places():
        header["devices"] = list(places)
    elements = [to_array("dump_tensor", shard).reshape(-1).view(np.uint8) for shard in shards]
    try:
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, "tensor.npz")
            np.savez(draft, header=json.dumps(header), shards=elements)
            draft.replace(path)
    except OSError as problem:
        raise Error.here(f"ttnn.dump_tensor cannot write {path}: {problem.strerror}") from None


def _read(path: Path) -> Tensor:
    try:
        with zipfile.ZipFile(path) as archive:
            header = json.loads(str(np.load(archive.open("header.npy"))))
            if header["format"] != _FORMAT or header["version"] > _VERSION:
                raise BadValueError.here(
                    f"{path} is of version {header['version']} of '{header['format']}', and this "
                    f"Tilewright reads up to version {_VERSION} of '{_FORMAT}'"
                )
            elements = np.load(archive.open("shards.npy"))
        spec = header["shape"], DataType[header["dtype"]], Layout[header["layout"]]
        tile = Tile(header.get("tile", FULL_TILE.tile_shape))
    except Error:
        raise
    except OSError as problem:
        raise Error.here(f"ttnn.load_tensor cannot read {path}: {problem.strerror}") from None
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError) as problem:
        raise BadValueError.here(
            f"{path} is not a tensor that Tilewright has written: {problem}",
            "Tilewright lacks a reader for the files of Tenstorrent's ttnn",
        ) from None
    shards = [Tensor._allocate(*spec, None, DRAM_MEMORY_CONFIG, tile) for _ in elements]
    for shard, stored in zip(shards, elements, strict=True):
        shard._native.write(stored)
    if len(shards) == 1 and "devices" not in header:
        return shards[0]
    places = header.get("devices", range(len(shards)))
    return Tensor._gathered(shards, places, None, DRAM_MEMORY_CONFIG)


def load_tensor(file_name: PathLike, *, device: Device | None = None) -> Tensor:
    """On the host, or interleaved in the device's DRAM."""
    tensor = _read(_path_of("load_tensor", file_name))
    owner = optional("load_tensor", "device", device, Device)
    return to_device(tensor, owner) if owner else tensor


def as_tensor(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
    cache_file_name: PathLike | None = None,
    preprocess: Callable[[Any], Any] | None = None,
    mesh_mapper: TensorToMesh | None = None,
) -> Tensor:
    """`from_torch`, after `preprocess`. As in ttnn, a cached file wins over `tensor`."""
    if device is not None and memory_config is None:
        warn_of_form("ttnn.as_tensor", "'memory_config' must be given with 'device'")

    def converted() -> Tensor:
        source = preprocess(tensor) if preprocess else tensor
        return from_torch(source, dtype, layout=layout, mesh_mapper=mesh_mapper)

    kind = f"dtype_{getattr(dtype, 'name', None)}_layout_{(layout or Layout.ROW_MAJOR).name}"
    path = Path(f"{cache_file_name}_{kind}{_SUFFIX}")
    if cache_file_name is None or (path.exists() and not zipfile.is_zipfile(path)):
        result = converted()  # A file of Tenstorrent's ttnn is left as it is.
    elif path.exists():
        result = _read(path)
        result._layout_left_out = layout is None
    else:
        result = converted()
        path.parent.mkdir(parents=True, exist_ok=True)
        dump_tensor(path, result)
    return result if device is None else to_device(result, device, memory_config)
