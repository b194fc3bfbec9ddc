"""Launches each kernel that moves data or works on shards: `shard_operations.py [NAME...]`.

It is for `tilewright run --cross-check`. Without names it takes all of them.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "ops"))

import numpy as np
from shard_configs import cores, nd_shards, shards

import ttnn

DEVICE = ttnn.open_device(device_id=0)
ROWS = ttnn.ROW_MAJOR_LAYOUT
BLOCKS = shards("BLOCK", cores(3, 3, 1, 1), (64, 64), "COL_MAJOR")
ODD_WIDTHS = shards("WIDTH", cores(3, 1), (10, 19))


def t(*shape, dtype=ttnn.bfloat16, **keywords):
    values = np.random.default_rng(len(shape)).integers(0, 40, shape)
    return ttnn.from_numpy(values, dtype, device=DEVICE, **keywords)


CASES = {
    "pages": lambda: ttnn.clone(t(2, 4500, layout=ROWS)),
    "fetch": lambda: ttnn.to_memory_config(
        t(3, 40, 64, memory_config=nd_shards(cores(3, 1), (2, 32, 32), space="DRAM")),
        nd_shards(cores(2, 2), (2, 64, 32), "CONTIGUOUS_1D"),
    ),
    "send": lambda: ttnn.sharded_to_interleaved(t(70, 90, memory_config=BLOCKS)),
    "add": lambda: ttnn.add(t(70, 90, memory_config=BLOCKS), t(70, 90, memory_config=BLOCKS)),
    "bias": lambda: ttnn.subtract(t(70, 90, memory_config=BLOCKS), t(90)),
    "rows": lambda: ttnn.neg(
        t(50, 64, layout=ROWS, memory_config=shards("BLOCK", cores(2, 2), (32, 32)))
    ),
    "split": lambda: ttnn.to_memory_config(
        t(10, 50, layout=ROWS, memory_config=shards("BLOCK", cores(2, 2), (5, 32))), ODD_WIDTHS
    ),
    "faces": lambda: ttnn.concat([t(1, 50), t(40, 50)], 0),
    "lookup": lambda: ttnn.embedding(t(1, 9, dtype=ttnn.uint32, layout=ROWS), t(40, 64)),
    "tiles": lambda: ttnn.to_layout(t(40, 96, layout=ROWS), ttnn.TILE_LAYOUT),
    "turned": lambda: ttnn.permute(t(45, 12, 70), (1, 2, 0)),
    "column": lambda: ttnn.multiply(t(40, 300), t(40, 1)),
    "box": lambda: ttnn.experimental.slice_write(
        t(3, 70), t(8, 90, layout=ROWS), (1, 5), (7, 75), (2, 1)
    ),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        CASES[name]()
