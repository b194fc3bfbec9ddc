"""The product kit's paths that the table of operations does not reach, for `--cross-check`."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "common"))
sys.path.insert(0, str(Path(__file__).parents[1] / "ops"))

from shard_configs import cores, shards

import ttnn
from operands import Maker

device = ttnn.open_device(device_id=0)
make = Maker(device)


def sharded(place, *shape):
    return Maker(device, memory_config=place)(*shape)


def turns():
    """Shards of A are multicast in turn, and the sums share the result's shards."""
    config = ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
        (3, 2), 2, 1, 2, per_core_M=2, per_core_N=2, transpose_mcast=False
    )
    a = sharded(shards("BLOCK", cores(3, 2), (64, 64)), 128, 192)
    place = ttnn.L1_BLOCK_SHARDED_MEMORY_CONFIG
    ttnn.linear(a, make(192, 128), bias=make(128), program_config=config, memory_config=place)


def spills():
    """DST loads block-float sums again, and some cores of the rectangle only listen."""
    config = ttnn.MatmulMultiCoreReuseMultiCast1DProgramConfig(
        (2, 2), 1, 1, 1, per_core_M=1, per_core_N=1, fuse_batch=True, mcast_in0=True
    )
    config.fused_activation = ttnn.UnaryOpType.RELU
    compute = ttnn.init_device_compute_kernel_config(device.arch())
    a, b = make(32, 96), make(96, 96)
    ttnn.matmul(a, b, program_config=config, compute_kernel_config=compute, dtype=ttnn.bfloat8_b)


def in_place():
    config = ttnn.MatmulMultiCoreReuseProgramConfig((2, 1), 1, 1, 1, 2, 1)
    a, b = (sharded(shards("HEIGHT", cores(2, 1), (64, 32)), 4, 32, 32) for _ in "ab")
    ttnn.matmul(a, b, program_config=config, memory_config=ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG)


def windows():
    rows = Maker(device, layout=ttnn.ROW_MAJOR_LAYOUT)
    x = rows(1, 1, 2 * 6 * 8, 16)
    ttnn.conv2d(
        input_tensor=x,
        weight_tensor=make(1, 1, 9 * 16, 32),
        bias_tensor=make(1, 1, 1, 32),
        device=device,
        in_channels=16,
        out_channels=32,
        batch_size=2,
        input_height=6,
        input_width=8,
        kernel_size=(3, 3),
        padding=(1, 1),
    )
    window = x, 2, 6, 8, 16, (3, 3), (2, 2), (1, 1)
    ttnn.max_pool2d(*window, (1, 1), memory_config=ttnn.DRAM_MEMORY_CONFIG)
    ttnn.avg_pool2d(*window, count_include_pad=False, memory_config=ttnn.DRAM_MEMORY_CONFIG)


def runs():
    """A pooling that has enough pixels for each core to read several at once."""
    x = Maker(device, layout=ttnn.ROW_MAJOR_LAYOUT)(1, 1, 16 * 61, 16, whole=True)
    window = x, 1, 16, 61, 16, (1, 3), (1, 4), (0, 1)
    ttnn.avg_pool2d(*window, count_include_pad=False, memory_config=ttnn.DRAM_MEMORY_CONFIG)


for each in (turns, spills, in_place, windows, runs):
    each()
