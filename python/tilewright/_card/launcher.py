"""Launches an exported program with `generic_op`, using only what Tenstorrent's ttnn has.

Everything below this text is copied into each emitted launcher, so it imports nothing of ours.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

_MOST_BUFFERS = 64


def describe_tensor(tensor: Any) -> dict[str, Any]:
    """What a compiled program takes for granted about an argument."""
    shards = tensor.memory_config().shard_spec
    return {
        "shape": list(tensor.shape),
        "dtype": tensor.dtype.name,
        "layout": tensor.layout.name,
        "tile": list(tensor.tile.tile_shape),
        "shard_shape": None if shards is None else list(shards.shape),
    }


def _check_tensors(program: dict[str, Any], tensors: Sequence[Any]) -> None:
    name, expected = program["name"], program["tensors"]
    if len(tensors) != len(expected):
        names = ", ".join(argument for argument, _ in expected)
        raise ValueError(f"'{name}' takes {len(expected)} tensors ({names}), not {len(tensors)}")
    for (argument, wanted), tensor in zip(expected, tensors, strict=True):
        if tensor.device() is None:
            raise ValueError(f"the argument '{argument}' of '{name}' is not on a device")
        for key, value in describe_tensor(tensor).items():
            if value != wanted[key]:
                raise ValueError(
                    f"'{name}' was compiled for '{argument}' with {key} {wanted[key]}, not {value}"
                )


def _cores(ttnn: Any, ranges: Sequence[Any]) -> Any:
    return ttnn.CoreRangeSet(
        [ttnn.CoreRange(ttnn.CoreCoord(*first), ttnn.CoreCoord(*last)) for first, last in ranges]
    )


def _points(ranges: Sequence[Any]) -> set[tuple[int, int]]:
    return {
        (x, y)
        for (left, top), (right, bottom) in ranges
        for x in range(left, right + 1)
        for y in range(top, bottom + 1)
    }


def _in_l1(ttnn: Any, words: list[int], grid: Sequence[int], device: Any) -> Any:
    """A tensor with these words at one address on every core."""
    cores = _cores(ttnn, [((0, 0), (grid[0] - 1, grid[1] - 1))])
    words = words + [0] * (-len(words) % 16)
    shards = ttnn.ShardSpec(cores, (1, len(words)), ttnn.ShardOrientation.ROW_MAJOR)
    return ttnn.from_buffer(
        buffer=words * cores.num_cores(),
        shape=(cores.num_cores(), len(words)),
        dtype=ttnn.uint32,
        device=device,
        layout=ttnn.ROW_MAJOR_LAYOUT,
        memory_config=ttnn.MemoryConfig(
            ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1, shards
        ),
    )


def _scratch(ttnn: Any, program: dict[str, Any], device: Any) -> list[Any]:
    """One tensor, if the program needs it: zeros, and then the program's tables."""
    tables = program["scratch_tables"]
    words = [0] * (program["scratch_bytes"] // 4 - len(tables)) + tables
    return [_in_l1(ttnn, words, program["grid"], device)] if words else []


def _buffer(ttnn: Any, views: Sequence[dict[str, Any]], tensors: Sequence[Any]) -> Any:
    """`views` are a buffer and any others that share its memory."""
    pages = [
        ttnn.CBFormatDescriptor(
            buffer_index=view["index"],
            data_format=getattr(ttnn, view["dtype"]),
            page_size=view["page_size"],
            tile=ttnn.TileDescriptor(ttnn.Tile(view.get("tile", (32, 32)))),
        )
        for view in views
    ]
    buffer = views[0]
    cores = _cores(ttnn, buffer["nodes"])
    if buffer["tensor"] is None:
        return ttnn.CBDescriptor(
            total_size=buffer["total_size"], core_ranges=cores, format_descriptors=pages
        )
    descriptor = ttnn.cb_descriptor_from_sharded_tensor(
        buffer["index"], tensors[buffer["tensor"]], buffer["offset"], buffer["total_size"], cores
    )
    descriptor.format_descriptors = pages
    return descriptor


def _config(ttnn: Any, program: dict[str, Any], kernel: dict[str, Any]) -> Any:
    if kernel["role"] != "compute":
        processors, modes = ttnn.DataMovementProcessor, ttnn.NOC_MODE
        return ttnn.DataMovementConfigDescriptor(
            processors.RISCV_1 if kernel["role"] == "reader" else processors.RISCV_0,
            ttnn.NOC.NOC_1 if kernel["noc"] else ttnn.NOC.NOC_0,
            modes.DM_DYNAMIC_NOC if kernel["dynamic_noc"] else modes.DM_DEDICATED_NOC,
        )
    chosen = program | kernel
    config = ttnn.ComputeConfigDescriptor(
        math_fidelity=getattr(ttnn.MathFidelity, chosen["math_fidelity"]),
        math_approx_mode=chosen["math_approx_mode"],
        fp32_dest_acc_en=chosen["fp32_dest_acc_en"],
        dst_full_sync_en=chosen["dst_full_sync_en"],
        bfp8_pack_precise=chosen.get("bfp8_pack_precise", False),
    )
    direct = {
        buffer["index"]
        for buffer in program["buffers"]
        if buffer["unpack_to_dest"] and _points(buffer["nodes"]) & _points(kernel["nodes"])
    }
    if direct:
        modes = ttnn.UnpackToDestMode
        for index in range(_MOST_BUFFERS):
            config.unpack_to_dest_mode.append(
                modes.UnpackToDestFp32 if index in direct else modes.Default
            )
    return config


def _descriptor(
    ttnn: Any,
    program: dict[str, Any],
    paths: Sequence[str],
    tensors: Sequence[Any],
    scratch: list[Any],
) -> Any:
    columns = program["grid"][0]
    kernels = []
    for kernel, path in zip(program["kernels"], paths, strict=True):
        used = [tensors[index] for index in kernel["tensors"]]
        accessors = [ttnn.TensorAccessorArgs(tensor).get_compile_time_args() for tensor in used]
        addresses = [tensor.buffer_address() for tensor in used + scratch]
        points = _points(kernel["nodes"])
        kernels.append(
            ttnn.KernelDescriptor(
                kernel_source=path,
                core_ranges=_cores(ttnn, kernel["nodes"]),
                compile_time_args=[
                    word for words in (kernel["compile_time_args"], *accessors) for word in words
                ],
                named_compile_time_args=list(kernel["named_compile_time_args"].items()),
                defines=list(kernel["defines"].items()),
                runtime_args=[
                    (ttnn.CoreCoord(node % columns, node // columns), words)
                    for node, words in enumerate(kernel["runtime_args"])
                    if (node % columns, node // columns) in points
                ],
                common_runtime_args=addresses + kernel["common_runtime_args"],
                config=_config(ttnn, program, kernel),
                compiler_include_paths=kernel["include_paths"],
            )
        )
    memories: dict[int, list[dict[str, Any]]] = {}
    for place, buffer in enumerate(program["buffers"]):
        owner = place if buffer["alias_of"] is None else buffer["alias_of"]
        memories.setdefault(owner, []).append(buffer)
    return ttnn.ProgramDescriptor(
        kernels=kernels,
        semaphores=[
            ttnn.SemaphoreDescriptor(id=id, core_ranges=_cores(ttnn, ranges), initial_value=initial)
            for id, initial, ranges in program["semaphores"]
        ],
        cbs=[_buffer(ttnn, views, tensors) for views in memories.values()],
    )


def submit(
    ttnn: Any, program: dict[str, Any], paths: Sequence[str], tensors: Sequence[Any], device: Any
) -> Any:
    """`paths` are the files of the program's kernels. Returns the last tensor."""
    scratch = _scratch(ttnn, program, device or tensors[0].device())
    descriptor = _descriptor(ttnn, program, paths, tensors, scratch)
    operands = [*scratch, *tensors]
    return ttnn.generic_op(operands if len(operands) > 1 else operands * 2, descriptor)


def launch(
    ttnn: Any, program: dict[str, Any], paths: Sequence[str], tensors: Sequence[Any], device: Any
) -> Any:
    """`submit`, for tensors that may not be those that the program was compiled for."""
    _check_tensors(program, tensors)
    return submit(ttnn, program, paths, tensors, device)
