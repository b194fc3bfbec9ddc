"""Where on a device a tensor lies."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence
from dataclasses import dataclass

from tilewright import _runtime
from tilewright._errors import BadValueError
from tilewright._runtime import BufferType
from tilewright.ttnn._cores import CoreGrid, CoreRangeSet, as_core_range_set


class TensorMemoryLayout(enum.Enum):
    INTERLEAVED = enum.auto()
    HEIGHT_SHARDED = enum.auto()
    WIDTH_SHARDED = enum.auto()
    BLOCK_SHARDED = enum.auto()


class ShardStrategy(enum.Enum):
    HEIGHT = TensorMemoryLayout.HEIGHT_SHARDED
    WIDTH = TensorMemoryLayout.WIDTH_SHARDED
    BLOCK = TensorMemoryLayout.BLOCK_SHARDED


class ShardOrientation(enum.Enum):
    ROW_MAJOR = enum.auto()
    COL_MAJOR = enum.auto()


@dataclass(frozen=True)
class ShardSpec:
    """Shards of `shape` elements, numbered row by row and dealt to the cores of `grid`."""

    grid: CoreRangeSet
    shape: Sequence[int]
    orientation: ShardOrientation = ShardOrientation.ROW_MAJOR

    def __post_init__(self) -> None:
        if len(self.shape) != 2 or min(self.shape) < 1:
            raise BadValueError.here(f"a shard's shape is (height, width), not {self.shape}")
        object.__setattr__(self, "grid", as_core_range_set("ShardSpec", self.grid))
        object.__setattr__(self, "shape", tuple(self.shape))

    def _cores(self) -> list[tuple[int, int]]:
        return [
            (core.x, core.y)
            for core in self.grid.cores(self.orientation == ShardOrientation.ROW_MAJOR)
        ]


@dataclass(frozen=True)
class MemoryConfig:
    memory_layout: TensorMemoryLayout = TensorMemoryLayout.INTERLEAVED
    buffer_type: BufferType = BufferType.DRAM
    shard_spec: ShardSpec | None = None

    def __post_init__(self) -> None:
        if self.is_sharded() != (self.shard_spec is not None):
            raise BadValueError.here("a memory config needs a shard_spec exactly if it is sharded")

    def is_sharded(self) -> bool:
        return self.memory_layout != TensorMemoryLayout.INTERLEAVED

    def _native(self) -> _runtime.MemoryConfig:
        spec = self.shard_spec
        cores, shape = (spec._cores(), spec.shape) if spec else ([], (0, 0))
        return _runtime.MemoryConfig(self.buffer_type, cores, shape)


DRAM_MEMORY_CONFIG = MemoryConfig(buffer_type=BufferType.DRAM)
L1_MEMORY_CONFIG = MemoryConfig(buffer_type=BufferType.L1)


def create_sharded_memory_config(
    shape: Sequence[int],
    core_grid: CoreGrid | CoreRangeSet,
    strategy: ShardStrategy,
    orientation: ShardOrientation | None = None,
    use_height_and_width_as_shard_shape: bool = False,
) -> MemoryConfig:
    """Cuts a tensor of `shape` evenly over the cores, unless `shape` is already a shard's."""
    cores = as_core_range_set("create_sharded_memory_config", core_grid)
    orientation = orientation or ShardOrientation.ROW_MAJOR
    if use_height_and_width_as_shard_shape:
        return MemoryConfig(
            strategy.value, BufferType.L1, ShardSpec(cores, shape[-2:], orientation)
        )
    size = cores.bounding_box().grid_size()
    down, across = {
        ShardStrategy.HEIGHT: (cores.num_cores(), 1),
        ShardStrategy.WIDTH: (1, cores.num_cores()),
        ShardStrategy.BLOCK: (size.y, size.x)
        if orientation == ShardOrientation.ROW_MAJOR
        else size,
    }[strategy]
    height, width = math.prod(shape[:-1]), shape[-1]
    if height % down or width % across:
        raise BadValueError.here(
            f"a tensor of shape {tuple(shape)} cannot be cut into {down} x {across} equal shards"
        )
    spec = ShardSpec(cores, (height // down, width // across), orientation)
    return MemoryConfig(strategy.value, BufferType.L1, spec)
