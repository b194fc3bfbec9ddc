"""What models call on the host to prepare the operands and the configs of norms."""

from __future__ import annotations

from typing import Any

import numpy as np

from tilewright._errors import BadValueError
from tilewright._runtime import DataType, Layout
from tilewright.ttnn._configs import ComputeKernelConfig, MathFidelity
from tilewright.ttnn._convert import from_numpy, from_torch
from tilewright.ttnn._cores import CoreGrid, CoreRange, CoreRangeSet
from tilewright.ttnn._device import CoreCoord
from tilewright.ttnn._mappers import ShardTensor2dMesh
from tilewright.ttnn._memory import (
    BufferType,
    MemoryConfig,
    ShardOrientation,
    ShardSpec,
    TensorMemoryLayout,
)
from tilewright.ttnn._reflected import classes
from tilewright.ttnn._transfers import to_device

_TILE = 32


def _whole_tiles(count: int) -> int:
    return -(-count // _TILE)


def _group_size(num_channels: int, num_groups: int) -> int:
    if num_groups < 1 or num_channels % num_groups:
        raise BadValueError.here(f"{num_channels} channels do not make {num_groups} equal groups")
    return num_channels // num_groups


def _largest_divisor(number: int, most: int) -> int:
    return max(each for each in range(1, most + 1) if number % each == 0)


def _group_mask(num_channel: int, num_groups: int, cores: int, rows_in_last_tile: int) -> Any:
    """For each group, its columns in the tiles that it touches among those of its core."""
    size = _group_size(num_channel, num_groups)
    if cores < 1 or num_groups % cores:
        raise BadValueError.here(f"{num_groups} groups cannot be shared equally by {cores} cores")
    starts = np.arange(num_groups) * size % _TILE
    columns = np.arange(_whole_tiles(starts.max() + size) * _TILE)
    begins = np.tile(starts[: num_groups // cores], cores)[:, None, None]
    mask = ((begins <= columns) & (columns < begins + size)).repeat(_TILE, axis=1)
    if rows_in_last_tile:
        mask = np.concatenate([mask, mask & (np.arange(_TILE) < rows_in_last_tile)[:, None]])
    return mask[None]


def create_group_norm_input_mask(
    num_channel: int,
    num_groups: int,
    num_cores_across_channel: int,
    data_type: DataType = DataType.BFLOAT16,
    *,
    rows_in_last_tile: int = 0,
) -> Any:
    """The `input_mask` of `group_norm`, on the host."""
    mask = _group_mask(num_channel, num_groups, num_cores_across_channel, rows_in_last_tile)
    return from_numpy(mask.astype(np.float32), data_type, layout=Layout.TILE)


def create_group_norm_input_negative_mask(
    num_channel: int,
    num_groups: int,
    num_cores_across_channel: int,
    data_type: DataType = DataType.BFLOAT16,
) -> Any:
    """The `negative_mask` of `group_norm`, on the host."""
    mask = ~_group_mask(num_channel, num_groups, num_cores_across_channel, 0)
    return from_numpy(mask.astype(np.float32), data_type, layout=Layout.TILE)


def create_group_norm_weight_bias_rm(input_tensor: Any, num_channels: int, num_cores_x: int) -> Any:
    """A PyTorch vector in rows of 32, with the channels of each core padded to whole rows."""
    each = _group_size(num_channels, num_cores_x)
    padded = input_tensor.new_zeros(num_cores_x, _whole_tiles(each) * _TILE)
    padded[:, :each] = input_tensor.reshape(-1)[:num_channels].reshape(num_cores_x, each)
    return padded.reshape(1, 1, -1, _TILE)


def get_group_norm_cores_across_channel(
    memory_layout: Any, core_grid: Any, shard_orientation: Any = None
) -> int:
    """How many cores share the channels of a pixel."""
    if memory_layout == TensorMemoryLayout.HEIGHT_SHARDED:
        return 1
    if memory_layout != TensorMemoryLayout.BLOCK_SHARDED:
        return int(core_grid.x * core_grid.y)
    return int(core_grid.x if shard_orientation == ShardOrientation.ROW_MAJOR else core_grid.y)


def determine_expected_group_norm_sharded_config_and_grid_size(
    *,
    device: Any,
    num_channels: int,
    num_groups: int,
    input_nhw: int,
    is_height_sharded: bool,
    is_row_major: bool = False,
) -> tuple[Any, Any]:
    """A memory config whose shards hold whole groups and equally many pixels, and its grid."""
    _group_size(num_channels, num_groups)
    chip = device.compute_with_storage_grid_size()
    tiles = _whole_tiles(input_nhw)
    layouts, orientations = TensorMemoryLayout, ShardOrientation
    if is_height_sharded:
        down, across = _largest_divisor(tiles, chip.x * chip.y), 1
        x, y = min(down, chip.x), -(-down // chip.x)
    else:
        for_pixels, for_channels = (chip.y, chip.x) if is_row_major else (chip.x, chip.y)
        down = _largest_divisor(tiles, for_pixels)
        across = _largest_divisor(np.gcd(num_groups, num_channels // 8), for_channels)
        x, y = (across, down) if is_row_major else (down, across)
    shards = ShardSpec(
        CoreRangeSet([CoreRange(CoreCoord(0, 0), CoreCoord(x - 1, y - 1))]),
        (tiles // down * _TILE, num_channels // across),
        orientations.ROW_MAJOR if is_height_sharded or is_row_major else orientations.COL_MAJOR,
    )
    layout = layouts.HEIGHT_SHARDED if is_height_sharded else layouts.BLOCK_SHARDED
    return MemoryConfig(layout, BufferType.L1, shards), CoreGrid(x=x, y=y)


def _channel_columns(columns: int, num_channels: int, num_groups: int) -> int:
    """Of so many columns of cores, how many can each have whole tiles and whole groups."""
    return _largest_divisor(np.gcd(_whole_tiles(num_channels), num_groups), columns)


def determine_expected_group_norm_dram_grid_size(
    *, device: Any, num_channels: int, num_groups: int, input_nhw: int, num_batches: int = 1
) -> Any:
    """The widest, and then tallest, grid that shares an interleaved input equally."""
    _group_size(num_channels, num_groups)
    chip = device.compute_with_storage_grid_size()

    def suits(x: int, y: int) -> bool:
        repeats, spare = divmod(x, _channel_columns(x, num_channels, num_groups))
        rows = repeats * y
        by_batch = rows < num_batches or rows % num_batches == 0
        return spare == 0 and _whole_tiles(input_nhw) % rows == 0 and by_batch

    sizes = [(x, y) for x in range(1, chip.x + 1) for y in range(1, chip.y + 1)]
    x, y = max(size for size in sizes if suits(*size))
    return CoreGrid(x=x, y=y)


def dram_group_norm_params_from_torch(
    torch_params: Any,
    channels_per_device: int,
    groups_per_device: int,
    device: Any,
    mesh_axis: int | None = None,
    core_grid: Any = None,
    return_mask: bool = True,
    dtype: DataType = DataType.BFLOAT16,
) -> Any:
    """One PyTorch vector or a list of them as `group_norm` takes them, and its mask."""
    grid = core_grid or device.compute_with_storage_grid_size()
    columns = _channel_columns(grid.x, channels_per_device, groups_per_device)
    mapper = None
    if mesh_axis is not None:
        dims = [0 if axis == mesh_axis else None for axis in range(2)]
        mapper = ShardTensor2dMesh(device, mesh_shape=tuple(device.shape), dims=dims)

    def upload(vector: Any) -> Any:
        rows = vector.reshape(-1, 1, channels_per_device // _TILE, _TILE)
        layout = Layout.ROW_MAJOR
        return from_torch(rows, dtype, layout=layout, device=device, mesh_mapper=mapper)

    several = isinstance(torch_params, list | tuple)
    uploaded = [*map(upload, torch_params)] if several else upload(torch_params)
    if not return_mask:
        return uploaded
    mask = create_group_norm_input_mask(channels_per_device, groups_per_device, columns, dtype)
    return uploaded, to_device(mask, device)


def create_layer_norm_reciprocals(device: Any, core_range_set: Any, width: int) -> Any:
    """The `recip_tensor` of `layer_norm`: 1, 1/2, 1/3 and so on, in a shard on each core."""
    rows = np.tile(1 / np.arange(1, width + 1), (core_range_set.num_cores(), 1))
    shards = ShardSpec(core_range_set, (1, width), ShardOrientation.ROW_MAJOR)
    memory = MemoryConfig(TensorMemoryLayout.HEIGHT_SHARDED, BufferType.L1, shards)
    return from_numpy(
        rows, DataType.FLOAT32, layout=Layout.ROW_MAJOR, device=device, memory_config=memory
    )


def create_layernorm_program_config(shard_spec: Any = None) -> Any:
    """The program config that a norm has for an input with these shards, or with none."""
    if shard_spec is None:
        return classes["ttnn.LayerNormDefaultProgramConfig"]()
    height, width = shard_spec.shape
    return classes["ttnn.LayerNormShardedMultiCoreProgramConfig"](
        compute_with_storage_grid_size=shard_spec.grid.bounding_box().grid_size(),
        subblock_w=1,
        block_h=height // _TILE,
        block_w=width // _TILE,
        inplace=False,
    )


def _compute_config(wide: bool) -> Any:
    return ComputeKernelConfig(
        math_fidelity=MathFidelity.HiFi4, math_approx_mode=not wide, fp32_dest_acc_en=wide
    )


def layernorm_default_compute_config(arch: object) -> Any:
    """Both chips have the same."""
    return _compute_config(wide=True)


def rmsnorm_default_compute_config(arch: object) -> Any:
    """Both chips have the same."""
    return _compute_config(wide=False)
