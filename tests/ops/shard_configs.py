"""Short ways to write grids and sharded memory configs."""

import ttnn


def cores(x, y, left=0, top=0):
    """A rectangle of x columns and y rows."""
    first, last = ttnn.CoreCoord(left, top), ttnn.CoreCoord(left + x - 1, top + y - 1)
    return ttnn.CoreRangeSet([ttnn.CoreRange(first, last)])


def shards(kind, grid, shape, order="ROW_MAJOR", space="L1"):
    spec = ttnn.ShardSpec(grid, shape, ttnn.ShardOrientation[order])
    layout = ttnn.TensorMemoryLayout[f"{kind}_SHARDED"]
    return ttnn.MemoryConfig(layout, ttnn.BufferType[space], spec)


def nd_shards(grid, shape, strategy="ROUND_ROBIN_1D", order="ROW_MAJOR", space="L1"):
    strategy = ttnn.ShardDistributionStrategy[strategy]
    spec = ttnn.NdShardSpec(shape, grid, ttnn.ShardOrientation[order], strategy)
    return ttnn.MemoryConfig(ttnn.BufferType[space], spec)
