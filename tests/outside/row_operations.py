"""Launches the kernels that work on rows, in teams and in shards: `row_operations.py NAME...`.

It is for `tilewright run --cross-check`. Without names it takes all of them.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))
sys.path.insert(0, str(Path(__file__).parents[1] / "ops"))

from shard_configs import cores, shards

import ttnn
from operands import Maker

device = ttnn.open_device(device_id=0)
tiles, floats = Maker(device), Maker(device, ttnn.float32)
rows = Maker(device, layout=ttnn.ROW_MAJOR_LAYOUT)
blocks = Maker(device, memory_config=shards("BLOCK", cores(2, 2), (32, 64)))


def indices():
    return rows(2, 70, high=90, dtype=ttnn.uint32)


CALLS = {
    "softmax": lambda: ttnn.scale_mask_softmax(tiles(3, 300), 0.5, tiles(1, 300)),
    "rms_norm": lambda: ttnn.rms_norm(tiles(3, 512), weight=rows(16, 32)),
    "shards": lambda: ttnn.layer_norm(blocks(64, 100), residual_input_tensor=blocks(64, 100)),
    "after_gather": lambda: ttnn.layer_norm_post_all_gather(tiles(3, 40), tiles(3, 128, low=2)),
    "group_norm": lambda: ttnn.group_norm(tiles(1, 1, 40, 32), num_groups=1),
    "groups": lambda: ttnn.group_norm(
        tiles(2, 1, 8, 72), num_groups=6, weight=tiles(1, 72), bias=floats(1, 72)
    ),
    "relays": lambda: ttnn.sum(tiles(3, 20_000), -1),
    "argmax_of_many_rows": lambda: ttnn.argmax(rows(2, 3, 1100), -1),
    "var": lambda: ttnn.std(floats(3, 300), -1),
    "min": lambda: ttnn.min(tiles(40, 40, low=-1e9, high=1e9, dtype=ttnn.int32)),
    "prod": lambda: ttnn.prod(floats(30, 2, 3, low=0.5), 0),
    "argmax": lambda: ttnn.argmax(floats(5, 900), -1),
    "argmax_of_rows": lambda: ttnn.argmax(rows(1, 3001), -1),
    "cumsum": lambda: ttnn.cumsum(floats(3, 200), -1, reverse_order=True),
    "sort": lambda: ttnn.sort(rows(1, 250)),
    "gather": lambda: ttnn.gather(rows(2, 90), -1, indices()),
    "scatter": lambda: ttnn.scatter(rows(2, 90), -1, indices(), rows(2, 70)),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or CALLS:
        CALLS[name]()
