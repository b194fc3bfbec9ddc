"""Where on a device a tensor lies. C++ gives these classes their meaning: see ops/tensor."""

from __future__ import annotations

import copy
import enum
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from tilewright import _runtime
from tilewright._errors import BadTypeError, BadValueError
from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._cores import CoreCoord, CoreRange, CoreRangeSet, as_core_range_set
from tilewright.ttnn._shape import Shape


class BufferType(enum.Enum):
    DRAM = 0
    L1 = 1
    L1_SMALL = 3


class TensorMemoryLayout(enum.Enum):
    INTERLEAVED = 0
    HEIGHT_SHARDED = 2
    WIDTH_SHARDED = 3
    BLOCK_SHARDED = 4
    ND_SHARDED = 5


class ShardOrientation(enum.Enum):
    ROW_MAJOR = 0
    COL_MAJOR = 1


class ShardDistributionStrategy(enum.Enum):
    ROUND_ROBIN_1D = 0
    GRID_2D = 1
    CONTIGUOUS_1D = 2


def _extents(name: str, shape: Any, rank: int | None = None) -> Shape:
    fits = isinstance(shape, Sequence) and len(shape) > 0 and rank in (None, len(shape))
    if not fits or not all(isinstance(n, Integral) and 0 < int(n) < 2**32 for n in shape):
        wanted = "(height, width)" if rank else "a list of positive integers"
        raise BadValueError.here(f"ttnn.{name}: a shard's shape is {wanted}, not {shape}")
    return Shape(map(int, shape))


class _Shards:
    """Its members can be set, as in ttnn, and are checked when they are."""

    grid: CoreRangeSet

    def __setattr__(self, member: str, value: Any) -> None:
        name = type(self).__name__
        if member == "grid":
            value = as_core_range_set(name, value)
        elif member in ("shape", "shard_shape"):
            value = _extents(name, value, 2 if member == "shape" else None)
        else:
            kind = ShardOrientation if member == "orientation" else ShardDistributionStrategy
            require(name, member, value, kind)
        super().__setattr__(member, value)

    def num_cores(self) -> int:
        return self.grid.num_cores()


@dataclass(unsafe_hash=True, init=False)
class ShardSpec(_Shards):
    """Shards of `shape` elements, numbered row by row, each on its own core of `grid`."""

    grid: CoreRangeSet
    shape: Sequence[int]
    orientation: ShardOrientation

    def __init__(
        self,
        grid: CoreRangeSet,
        shape: Sequence[int] = (),
        orientation: ShardOrientation = ShardOrientation.ROW_MAJOR,
        *,
        shard_shape: Sequence[int] | None = None,
        shard_orientation: ShardOrientation | None = None,
    ) -> None:
        self.grid = grid
        self.shape = shape if shard_shape is None else shard_shape
        self.orientation = shard_orientation or orientation

    def _width(self) -> int:
        return self.shape[1]

    def _parts(self) -> _runtime._Shards:
        return _corners(self.grid), self.shape, self.orientation.value, 0


@dataclass(unsafe_hash=True)
class NdShardSpec(_Shards):
    """Shards of any rank. A core of `grid` may have several."""

    shard_shape: Sequence[int]
    grid: CoreRangeSet
    orientation: ShardOrientation = ShardOrientation.ROW_MAJOR
    shard_distribution_strategy: ShardDistributionStrategy = (
        ShardDistributionStrategy.ROUND_ROBIN_1D
    )

    def _width(self) -> int:
        return self.shard_shape[-1]

    def _parts(self) -> _runtime._Shards:
        strategy = self.shard_distribution_strategy.value
        return _corners(self.grid), self.shard_shape, self.orientation.value, strategy


@dataclass(frozen=True, init=False)
class MemoryConfig:
    """`MemoryConfig(memory_layout, buffer_type, shard_spec)`, or with ND shards
    `MemoryConfig(buffer_type, nd_shard_spec)`."""

    memory_layout: TensorMemoryLayout
    buffer_type: BufferType
    shard_spec: ShardSpec | None
    nd_shard_spec: NdShardSpec | None

    def __init__(
        self,
        memory_layout: TensorMemoryLayout | BufferType = TensorMemoryLayout.INTERLEAVED,
        buffer_type: BufferType | NdShardSpec = BufferType.DRAM,
        shard_spec: ShardSpec | None = None,
        *,
        nd_shard_spec: NdShardSpec | None = None,
    ) -> None:
        name = "MemoryConfig"
        if isinstance(buffer_type, NdShardSpec):
            nd_shard_spec = buffer_type
            buffer_type = BufferType.DRAM
        if nd_shard_spec is not None:
            if shard_spec is not None:
                raise BadTypeError.here(f"ttnn.{name} takes 'shard_spec' or 'nd_shard_spec'")
            if isinstance(memory_layout, BufferType):
                buffer_type = memory_layout
            memory_layout = TensorMemoryLayout.ND_SHARDED
        elif memory_layout == TensorMemoryLayout.ND_SHARDED:
            raise BadValueError.here(f"ttnn.{name}: ND shards need 'nd_shard_spec'")
        vars(self).update(
            memory_layout=require(name, "memory_layout", memory_layout, TensorMemoryLayout),
            buffer_type=require(name, "buffer_type", buffer_type, BufferType),
            shard_spec=copy.copy(optional(name, "shard_spec", shard_spec, ShardSpec)),
            nd_shard_spec=copy.copy(optional(name, "nd_shard_spec", nd_shard_spec, NdShardSpec)),
        )

    @property
    def interleaved(self) -> bool:
        return self.memory_layout is TensorMemoryLayout.INTERLEAVED

    def is_sharded(self) -> bool:
        return not self.interleaved

    def _copy(self) -> MemoryConfig:
        """One whose specs can be changed without changing this one."""
        if self.interleaved:
            return self
        result = copy.copy(self)
        specs = ("shard_spec", "nd_shard_spec")
        vars(result).update({name: copy.copy(getattr(self, name)) for name in specs})
        return result

    def _native(self) -> _runtime.MemoryConfig:
        specs: tuple[ShardSpec | NdShardSpec | None, ...]
        specs = (None, None) if self.interleaved else (self.shard_spec, self.nd_shard_spec)
        flat, nd = (None if each is None else each._parts() for each in specs)
        return _runtime.MemoryConfig(self.memory_layout.name, self.buffer_type.name, flat, nd)


def _corners(grid: CoreRangeSet) -> list[tuple[int, int, int, int]]:
    return [(*each.start, *each.end) for each in grid.ranges()]


def config_of(native: _runtime.MemoryConfig) -> MemoryConfig:
    """It is shared, so hand users its `_copy()`."""
    return _config_of(*native.parts)


@functools.lru_cache(maxsize=1024)
def _config_of(layout: str, space: str, flat: Any, nd: Any) -> MemoryConfig:
    def grid(corners: Sequence[Sequence[int]]) -> CoreRangeSet:
        return CoreRangeSet([CoreRange(CoreCoord(*r[:2]), CoreCoord(*r[2:])) for r in corners])

    config = MemoryConfig(buffer_type=BufferType[space])
    vars(config).update(
        memory_layout=TensorMemoryLayout[layout],
        shard_spec=flat and ShardSpec(grid(flat[0]), flat[1], ShardOrientation(flat[2])),
        nd_shard_spec=nd
        and NdShardSpec(
            nd[1], grid(nd[0]), ShardOrientation(nd[2]), ShardDistributionStrategy(nd[3])
        ),
    )
    return config


DRAM_MEMORY_CONFIG = MemoryConfig(buffer_type=BufferType.DRAM)
L1_MEMORY_CONFIG = MemoryConfig(buffer_type=BufferType.L1)
# The operation that is given one of these chooses the shards.
L1_HEIGHT_SHARDED_MEMORY_CONFIG = MemoryConfig(TensorMemoryLayout.HEIGHT_SHARDED, BufferType.L1)
L1_WIDTH_SHARDED_MEMORY_CONFIG = MemoryConfig(TensorMemoryLayout.WIDTH_SHARDED, BufferType.L1)
L1_BLOCK_SHARDED_MEMORY_CONFIG = MemoryConfig(TensorMemoryLayout.BLOCK_SHARDED, BufferType.L1)
