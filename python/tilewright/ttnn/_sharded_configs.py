"""ttnn's two shorthands for a memory config with shards in L1."""

from __future__ import annotations

import enum
import math
from collections.abc import Sequence

from tilewright import _checks as checks
from tilewright._errors import BadTypeError, BadValueError
from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._cores import CoreGrid, CoreRange, CoreRangeSet, as_core_range_set
from tilewright.ttnn._device import CoreCoord
from tilewright.ttnn._memory import (
    BufferType,
    MemoryConfig,
    ShardOrientation,
    ShardSpec,
    TensorMemoryLayout,
)

_TILE = 32

Cores = CoreGrid | CoreRangeSet | Sequence[CoreGrid]


class ShardStrategy(enum.Enum):
    HEIGHT = TensorMemoryLayout.HEIGHT_SHARDED
    WIDTH = TensorMemoryLayout.WIDTH_SHARDED
    BLOCK = TensorMemoryLayout.BLOCK_SHARDED


class _Request:
    """The arguments that both functions have."""

    def __init__(
        self, name: str, shape: Sequence[int], cores: Cores, strategy: object, orientation: object
    ) -> None:
        if not isinstance(shape, Sequence) or not shape:
            raise BadTypeError.here(f"ttnn.{name}: 'shape' must be a list of integers")
        if not isinstance(strategy, TensorMemoryLayout):
            strategy = require(name, "strategy", strategy, ShardStrategy).value
        if strategy not in (each.value for each in ShardStrategy):
            raise BadValueError.here(f"ttnn.{name}: 'strategy' cannot be {strategy}")
        self.layout = TensorMemoryLayout(strategy)
        self.shape = (1, *shape)
        self.grid = _grid_of(name, cores)
        given = optional(name, "orientation", orientation, ShardOrientation)
        self.orientation = given or ShardOrientation.ROW_MAJOR
        self.height, self.width = math.prod(shape[:-1]), shape[-1]

    def parts(self) -> tuple[int, int]:
        """The shards down and across."""
        columns, rows = self.grid.bounding_box().grid_size()
        if self.layout == TensorMemoryLayout.HEIGHT_SHARDED:
            return self.grid.num_cores(), 1
        if self.layout == TensorMemoryLayout.WIDTH_SHARDED:
            return 1, self.grid.num_cores()
        return (rows, columns) if self._by_rows() else (columns, rows)

    def given_shard(self) -> Sequence[int]:
        """ttnn exchanges the two extents if the orientation is COL_MAJOR."""
        return self.shape[-2:] if self._by_rows() else self.shape[:-3:-1]

    def config(self, shard: Sequence[int]) -> MemoryConfig:
        spec = ShardSpec(self.grid, shard, self.orientation)
        return MemoryConfig(self.layout, BufferType.L1, spec)

    def _by_rows(self) -> bool:
        return self.orientation == ShardOrientation.ROW_MAJOR


def _grid_of(name: str, cores: Cores) -> CoreRangeSet:
    """Two grids stand for a rectangle and a shorter row below it."""
    if not isinstance(cores, list | tuple) or isinstance(cores, CoreCoord) or len(cores) != 2:
        return as_core_range_set(name, cores)
    whole, rest = (require(name, "core_grid[i]", each, CoreGrid) for each in cores)
    row = CoreRange(CoreCoord(0, whole.y), CoreCoord(rest.x - 1, whole.y))
    return CoreRangeSet([*as_core_range_set(name, whole).ranges(), row])


def create_sharded_memory_config(
    shape: Sequence[int],
    core_grid: Cores,
    strategy: ShardStrategy,
    orientation: ShardOrientation | None = None,
    use_height_and_width_as_shard_shape: bool = False,
) -> MemoryConfig:
    """Cuts a tensor of `shape` evenly over the cores, unless `shape` is already a shard's."""
    name = "create_sharded_memory_config"
    request = _Request(name, shape, core_grid, strategy, orientation)
    if use_height_and_width_as_shard_shape:
        return request.config(request.given_shard())
    down, across = request.parts()
    if request.height % down or request.width % across:
        raise BadValueError.here(
            f"a tensor of shape {tuple(shape)} cannot be cut into {down} x {across} equal shards",
            f"ttnn.{name}_ makes uneven ones",
        )
    if isinstance(core_grid, CoreRangeSet):
        checks.report(
            "card",
            f"ttnn.{name}: on a card, a CoreRangeSet needs the shape of a shard",
            "give a CoreGrid, or use_height_and_width_as_shard_shape=True",
        )
    return request.config((request.height // down, request.width // across))


def create_sharded_memory_config_(
    shape: Sequence[int],
    core_grid: Cores,
    strategy: ShardStrategy | TensorMemoryLayout,
    orientation: ShardOrientation,
    use_height_and_width_as_shard_shape: bool = False,
    tile_layout: bool = False,
) -> MemoryConfig:
    """The last shards may be smaller. With `tile_layout`, blocks are whole tiles high."""
    name = "create_sharded_memory_config_"
    request = _Request(name, shape, core_grid, strategy, orientation)
    if use_height_and_width_as_shard_shape:
        height, width = request.given_shard()
    else:
        down, across = request.parts()
        height, width = math.ceil(request.height / down), math.ceil(request.width / across)
        if tile_layout and request.layout == TensorMemoryLayout.BLOCK_SHARDED:
            height += -height % _TILE
    if tile_layout and height % _TILE and width % _TILE:
        raise BadValueError.here(f"ttnn.{name}: a shard of {(height, width)} is not made of tiles")
    return request.config((height, width))
