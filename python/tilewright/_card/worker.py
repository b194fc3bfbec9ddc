"""Repeats launches with whichever `ttnn` its interpreter has.

The cross-check runs this file in another Python, which may be 3.10 and has only NumPy and ttnn. It
reads the folder of a launch from each line of its input, and answers with a line of JSON.
"""

from __future__ import annotations

import importlib
import itertools
import json
import math
import os
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

CHIPS = {"WORMHOLE_B0": "wormhole", "BLACKHOLE": "blackhole"}


def tile_of(tensor: dict[str, Any]) -> tuple[int, int]:
    height, width = tensor.get("tile", (32, 32))
    return height, width


def _has_nd_shards(tensor: dict[str, Any]) -> bool:
    """Whether they are more than height, width or block shards can describe."""
    if "tensor_pages" not in tensor:
        return False
    pairs = zip(tensor["tensor_pages"], tensor["shard_pages"], strict=True)
    counts = [math.ceil(extent / size) for extent, size in pairs]
    cores = tensor["shard_cores"]
    if len(counts) != 2 or tensor["contiguous_shards"] or math.prod(counts) > len(cores):
        return True
    sides = [len(set(axis)) for axis in zip(*cores, strict=True)]
    fits = sides == (counts[::-1] if len(cores) < 2 or cores[0][1] == cores[1][1] else counts)
    return min(counts) > 1 and not fits


def _nd_memory_config(ttnn: Any, tensor: dict[str, Any], space: Any, page: Sequence[int]) -> Any:
    cores = [ttnn.CoreCoord(*core) for core in tensor["shard_cores"]]
    grid = ttnn.CoreRangeSet([ttnn.CoreRange(core, core) for core in cores])
    strategy = "CONTIGUOUS_1D" if tensor["contiguous_shards"] else "ROUND_ROBIN_1D"
    spec = ttnn.NdShardSpec(
        ttnn.Shape(_in_elements(tensor["shard_pages"], page)),
        grid,
        ttnn.ShardOrientation.ROW_MAJOR,
        getattr(ttnn.ShardDistributionStrategy, strategy),
    )
    return ttnn.MemoryConfig(space, spec)


def _in_elements(pages: Sequence[int], page: Sequence[int]) -> list[int]:
    units = [*[1] * len(pages), *page][-len(pages) :]
    return [count * unit for count, unit in zip(pages, units, strict=True)]


def _memory_config(ttnn: Any, tensor: dict[str, Any], shape: Sequence[int]) -> Any:
    layouts, space = ttnn.TensorMemoryLayout, getattr(ttnn.BufferType, tensor["memory"])
    if tensor["shard_cores"] is None:
        return ttnn.MemoryConfig(layouts.INTERLEAVED, space)
    cores = [tuple(core) for core in tensor["shard_cores"]]
    page = tile_of(tensor) if tensor["tiled"] else (1, tensor.get("page_columns", shape[1]))
    if _has_nd_shards(tensor):
        return _nd_memory_config(ttnn, tensor, space, page)
    shard = [pages * extent for pages, extent in zip(tensor["shard_pages"], page, strict=True)]
    layout = layouts.BLOCK_SHARDED
    if shard[1] >= shape[1]:
        layout = layouts.HEIGHT_SHARDED
    elif shard[0] >= shape[0]:
        layout = layouts.WIDTH_SHARDED
    (left, top), (right, bottom) = cores[0], cores[-1]
    by_column = list(itertools.product(range(left, right + 1), range(top, bottom + 1)))
    by_row = sorted(by_column, key=lambda core: core[::-1])
    ranges = [(cores[0], cores[-1])] if cores in (by_row, by_column) else [(c, c) for c in cores]
    grid = ttnn.CoreRangeSet(
        [ttnn.CoreRange(ttnn.CoreCoord(*first), ttnn.CoreCoord(*last)) for first, last in ranges]
    )
    orientations = ttnn.ShardOrientation
    order = orientations.COL_MAJOR if by_row != cores == by_column else orientations.ROW_MAJOR
    return ttnn.MemoryConfig(layout, space, ttnn.ShardSpec(grid, shard, order))


def _upload(ttnn: Any, device: Any, tensor: dict[str, Any], array: NDArray[Any]) -> Any:
    dtype = getattr(ttnn, tensor["dtype"])
    layout = ttnn.TILE_LAYOUT if tensor["tiled"] else ttnn.ROW_MAJOR_LAYOUT
    if spare := -array.shape[1] % tensor.get("page_columns", 1):  # Rows fill their last page.
        array = np.pad(array, ((0, 0), (0, spare)))
    config = _memory_config(ttnn, tensor, array.shape)
    if len(pages := tensor.get("tensor_pages", ())) > 2:
        array = array.reshape(*pages[:-2], -1, array.shape[1])
    tile = {"tile": ttnn.Tile(tile_of(tensor))} if "tile" in tensor else {}
    if hasattr(ttnn, "from_numpy"):
        host = ttnn.from_numpy(array, dtype, layout=layout, **tile)
    else:
        host = ttnn.Tensor(tensor=array, data_type=dtype, layout=layout, **tile)
    return ttnn.to_device(host, device, memory_config=config)


def _cut_to(array: NDArray[Any], like: NDArray[Any]) -> NDArray[Any]:
    return array.reshape(len(like), -1)[:, : like.shape[1]]


def _download(ttnn: Any, tensor: Any, like: NDArray[Any]) -> NDArray[Any]:
    host = ttnn.from_device(tensor)
    if hasattr(ttnn, "from_numpy"):
        return _cut_to(np.asarray(ttnn.to_numpy(host, like.dtype)), like)
    if like.dtype == np.float32 and host.dtype != ttnn.float32:
        host = ttnn.to_dtype(host, ttnn.float32)
    return _cut_to(np.array(host.to_numpy(), like.dtype), like)


def _place(
    ttnn: Any, device: Any, tensor: dict[str, Any], array: NDArray[Any], fillers: list[Any]
) -> Any:
    """Kernels may have a tensor's address as a number, so fillers push the tensor to it."""
    placed = _upload(ttnn, device, tensor, array)
    gap = tensor["address"] - placed.buffer_address()
    gap = gap if tensor["memory"] == "DRAM" else -gap
    if gap > 0 and tensor["pinned"]:
        ttnn.deallocate(placed)
        space = _memory_config(ttnn, tensor | {"shard_cores": None}, ())
        # One page takes its size in every bank.
        fillers.append(
            ttnn.allocate_tensor_on_device(
                ttnn.Shape([1, gap // 4]), ttnn.uint32, ttnn.ROW_MAJOR_LAYOUT, device, space
            )
        )
        placed = _upload(ttnn, device, tensor, array)
    if tensor["pinned"] and placed.buffer_address() != tensor["address"]:
        raise RuntimeError(
            f"{tensor['name']} cannot be placed at {tensor['address']:#x}, where the kernels "
            "expect it: this device has other banks than the simulated one"
        )
    return placed


def repeat(
    ttnn: Any,
    submit: Callable[..., Any],
    device: Any,
    launch: dict[str, Any],
    files: Path,
    before: Sequence[NDArray[Any]],
) -> list[NDArray[Any]]:
    """Returns what the tensors hold afterwards. The launch's paths are relative to `files`."""
    arch = str(device.arch()).rpartition(".")[2].upper()
    chip = CHIPS.get(arch, arch)
    if chip != launch["chip"]:
        raise RuntimeError(f"its device is a {chip}, and the launch is for {launch['chip']}")
    described = launch["tensors"]

    def turn(index: int) -> tuple[bool, int]:
        """DRAM fills upwards and L1 downwards."""
        tensor = described[index]
        return not tensor["pinned"], tensor["address"] * (1 if tensor["memory"] == "DRAM" else -1)

    fillers: list[Any] = []
    tensors: dict[int, Any] = {}
    kernels = [
        kernel | {"include_paths": [str(files / path) for path in kernel["include_paths"]]}
        for kernel in launch["program"]["kernels"]
    ]
    try:
        for index in sorted(range(len(described)), key=turn):
            tensors[index] = _place(ttnn, device, described[index], before[index], fillers)
        submit(
            ttnn,
            launch["program"] | {"kernels": kernels},
            [str(files / kernel["path"]) for kernel in kernels],
            [tensors[index] for index in launch["arguments"]],
            device,
        )
        return [_download(ttnn, tensors[index], array) for index, array in enumerate(before)]
    finally:
        for tensor in (*tensors.values(), *fillers):
            ttnn.deallocate(tensor)


def _version(ttnn: Any) -> str:
    if hasattr(ttnn, "from_numpy"):
        return "Tilewright's own ttnn"
    metadata = importlib.import_module("importlib.metadata")
    versions = [each.version for each in metadata.distributions(name="ttnn")]
    place = "ttsim" if os.environ.get("TT_METAL_SIMULATOR") else "a card"
    return f"{' '.join(['ttnn', *versions[:1]])} on {place}"


def main() -> None:
    with open(int(sys.argv[1]), "w", buffering=1, encoding="utf-8") as answers:
        try:
            ttnn = importlib.import_module("ttnn")
            submit = importlib.import_module("launcher").submit
            device = ttnn.open_device(device_id=0)
            for line in sys.stdin:
                folder, files = map(Path, json.loads(line))
                launch = json.loads((folder / "launch.json").read_bytes())
                with np.load(folder / "before.npz") as arrays:
                    before = list(arrays.values())
                np.savez(folder / "after.npz", *repeat(ttnn, submit, device, launch, files, before))
                print(json.dumps({"stack": _version(ttnn)}), file=answers)
            ttnn.close_device(device)
        except Exception as error:
            traceback.print_exc()
            print(json.dumps({"error": f"{type(error).__name__}: {error}"}), file=answers)


if __name__ == "__main__":
    main()
