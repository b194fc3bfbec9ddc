"""Launches operations that reset and reconfigure buffers: `phase_operations.py [NAME...]`.

It is for `tilewright run --cross-check`. Without names it takes all of them.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))

import numpy as np

import ttl
import ttnn
from harness import download, integers, upload

ALL = (ttl.KernelKind.COMPUTE, ttl.KernelKind.DATA_MOVEMENT, ttl.PIPE_SOURCE_KERNEL)
RESET, FIRST, SECOND = ttl.DFBReset(ALL), ttl.DFBReconfiguration(ALL), ttl.DFBReconfiguration(ALL)
HEADER = Path(__file__).parents[1] / "ttl/external/shards.hpp"


@ttl.operation(grid=(2, 1))
def phases(x, y):
    """Rings of three sizes and two formats take turns in one memory, and each ends out of step."""
    feed, drain = ttl.make_dfb("bf16", (1, 1), 3), ttl.make_dfb("bf16", (1, 1), 3)
    pairs, sums = ttl.make_dfb("bf16", (1, 2), 2), ttl.make_dfb("f32", (1, 2), 1)
    results, kept = ttl.make_dfb("bf16", (1, 2), 2), ttl.make_dfb("bf16", (1, 2), 1)

    @ttl.datamovement()
    def read():
        row = ttl.node(dims=1)
        for turn in range(2):
            for again in range(2):
                for column in range(2):
                    ttl.copy(x[row, turn + again + column], feed.reserve())
                ttl.reset_dfbs(RESET, dfbs=[feed, drain])
            with kept.reserve() as block:
                for n in range(2):
                    part = ttl.block.subview(block, offsets=(0, 1 - n), shape=(1, 1))
                    ttl.copy(x[1 - row, turn + n], part)
            ttl.reconfigure_dfbs(FIRST)
            ttl.copy(x[row, 2 - turn : 4 - turn], pairs.reserve())
            ttl.reconfigure_dfbs(SECOND)

    @ttl.compute()
    def compute():
        for _ in range(2):
            for _ in range(2):
                with feed.wait() as block:
                    drain.reserve().store(block * 3)
                    drain.reserve().store(-block)
                ttl.reset_dfbs(RESET, dfbs=[feed, drain])
            ttl.reconfigure_dfbs(FIRST)
            sums.reserve().store(pairs.wait() + kept.wait())
            results.reserve().store(sums.wait() * 2)
            ttl.reconfigure_dfbs(SECOND)

    @ttl.datamovement()
    def write():
        row = ttl.node(dims=1)
        for turn in range(2):
            for again in range(2):
                ttl.copy(drain.wait(), y[row, 4 * turn + again])
                ttl.reset_dfbs(RESET, dfbs=[feed, drain])
            ttl.reconfigure_dfbs(FIRST)
            ttl.copy(results.wait(), y[row, 4 * turn + 2 : 4 * turn + 4])
            ttl.reconfigure_dfbs(SECOND)


def overlay():
    device, x = ttnn.open_device(), integers((2, 4), bound=9)
    y = upload(np.zeros((64, 256)), device)
    phases(upload(x, device), y)
    own, other = np.hsplit(x, 4), np.hsplit(np.roll(x, 32, axis=0), 4)
    want = [
        [3 * own[n], 3 * own[n + 1], 2 * (own[2 - n] + other[n + 1]), 2 * (own[3 - n] + other[n])]
        for n in range(2)
    ]
    np.testing.assert_array_equal(download(y), np.hstack(want[0] + want[1]))


def local_shard():
    @ttl.operation(grid=(1, 1))
    def mirror(x, y):
        ttl.call_extern_func(HEADER, "reverse_bytes", func_args=[x, y, 200], kernel=ALL[0])

    shards = ttnn.create_sharded_memory_config(
        (32, 32), ttnn.CoreGrid(x=1, y=1), ttnn.ShardStrategy.HEIGHT
    )
    device, x = ttnn.open_device(), np.arange(1024).reshape(32, 32)
    mirror(*(upload(each, device, ttnn.uint32, memory_config=shards) for each in (x, 0 * x)))


CASES = {case.__name__: case for case in (overlay, local_shard)}

if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        CASES[name]()
