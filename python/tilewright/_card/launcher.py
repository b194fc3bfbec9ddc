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


def _scratch(ttnn: Any, size: int, cores: Any, device: Any) -> Any:
    """Zeroed L1 at one address on every core."""
    words = (size + 63) // 64 * 16
    shards = ttnn.ShardSpec(cores, (1, words), ttnn.ShardOrientation.ROW_MAJOR)
    return ttnn.zeros(
        (cores.num_cores(), words),
        dtype=ttnn.uint32,
        layout=ttnn.ROW_MAJOR_LAYOUT,
        device=device,
        memory_config=ttnn.MemoryConfig(
            ttnn.TensorMemoryLayout.HEIGHT_SHARDED, ttnn.BufferType.L1, shards
        ),
    )


def _buffer(ttnn: Any, buffer: dict[str, Any], cores: Any, tensors: Sequence[Any]) -> Any:
    page = ttnn.CBFormatDescriptor(
        buffer_index=buffer["index"],
        data_format=getattr(ttnn, buffer["dtype"]),
        page_size=buffer["page_size"],
    )
    if buffer["tensor"] is None:
        return ttnn.CBDescriptor(
            total_size=buffer["total_size"], core_ranges=cores, format_descriptors=[page]
        )
    descriptor = ttnn.cb_descriptor_from_sharded_tensor(
        buffer["index"], tensors[buffer["tensor"]], buffer["offset"], buffer["total_size"], cores
    )
    descriptor.format_descriptors = [page]
    return descriptor


def _config(ttnn: Any, program: dict[str, Any], role: str) -> Any:
    if role != "compute":
        return ttnn.ReaderConfigDescriptor() if role == "reader" else ttnn.WriterConfigDescriptor()
    config = ttnn.ComputeConfigDescriptor(
        math_fidelity=getattr(ttnn.MathFidelity, program["math_fidelity"]),
        fp32_dest_acc_en=program["fp32_dest_acc_en"],
        dst_full_sync_en=program["dst_full_sync_en"],
    )
    if direct := {buffer["index"] for buffer in program["buffers"] if buffer["unpack_to_dest"]}:
        modes = ttnn.UnpackToDestMode
        for index in range(_MOST_BUFFERS):
            config.unpack_to_dest_mode.append(
                modes.UnpackToDestFp32 if index in direct else modes.Default
            )
    return config


def launch(
    ttnn: Any, program: dict[str, Any], paths: Sequence[str], tensors: Sequence[Any], device: Any
) -> Any:
    """`paths` are the files of the program's kernels. Returns the last tensor."""
    _check_tensors(program, tensors)
    columns, rows = program["grid"]
    cores = _cores(ttnn, [((0, 0), (columns - 1, rows - 1))])
    scratch = []
    if size := program["scratch_bytes"]:
        scratch.append(_scratch(ttnn, size, cores, device or tensors[0].device()))

    kernels = []
    for kernel, path in zip(program["kernels"], paths, strict=True):
        used = [tensors[index] for index in kernel["tensors"]]
        accessors = [ttnn.TensorAccessorArgs(tensor).get_compile_time_args() for tensor in used]
        kernels.append(
            ttnn.KernelDescriptor(
                kernel_source=path,
                core_ranges=cores,
                compile_time_args=[
                    word for words in (kernel["compile_time_args"], *accessors) for word in words
                ],
                defines=list(kernel["defines"].items()),
                runtime_args=[
                    (ttnn.CoreCoord(node % columns, node // columns), words)
                    for node, words in enumerate(kernel["runtime_args"])
                ],
                common_runtime_args=[tensor.buffer_address() for tensor in used + scratch],
                config=_config(ttnn, program, kernel["role"]),
                compiler_include_paths=kernel["include_paths"],
            )
        )
    descriptor = ttnn.ProgramDescriptor(
        kernels=kernels,
        semaphores=[
            ttnn.SemaphoreDescriptor(id=id, core_ranges=_cores(ttnn, ranges), initial_value=initial)
            for id, initial, ranges in program["semaphores"]
        ],
        cbs=[_buffer(ttnn, buffer, cores, tensors) for buffer in program["buffers"]],
    )
    operands = [*scratch, *tensors]
    return ttnn.generic_op(operands if len(operands) > 1 else operands * 2, descriptor)
