"""Calls operations with the tensors of whichever `ttnn` plain `python` imports, and checks them.

It is for an environment with Tenstorrent's ttnn, where the launches go to its device or to ttsim.
"""

import runpy
from pathlib import Path

import torch

import ttl
import ttnn

EXAMPLES = Path(__file__).parents[2] / "examples"


def example(path, name):
    return runpy.run_path(str(EXAMPLES / path))[name]


def check(operation, reference, shapes, memory=ttnn.DRAM_MEMORY_CONFIG, sums=0):
    """The last shape is the result's, and `sums` is the number of products in one element."""
    hosts = [torch.randn(shape).bfloat16() for shape in shapes]
    place = {"layout": ttnn.TILE_LAYOUT, "device": device, "memory_config": memory}
    tensors = [ttnn.from_torch(each, dtype=ttnn.bfloat16, **place) for each in hosts]
    operation(*tensors)
    result = ttnn.to_torch(tensors[-1]).double()
    expected = reference(*(each.double() for each in hosts[:-1]))
    # The FPU aligns operands to 11 bits, and the result is rounded to bfloat16's 8.
    torch.testing.assert_close(result, expected, rtol=2**-7, atol=2**-9 * (2 + sums**0.5))
    print(f"{operation.__name__}: the largest error is {(result - expected).abs().max():.4f}")


@ttl.operation(grid=(2, 1))
def scale_rows(x, y):
    factor = 3.0 if x.dtype == ttnn.bfloat16 else 0.0
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, 2), block_count=1)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, 2), block_count=1)

    @ttl.datamovement()
    def read():
        row = 1 - ttl.node(dims=1)
        with x_dfb.reserve() as block:
            ttl.copy(x[row : row + 1, 0:2], block).wait()

    @ttl.compute()
    def compute():
        with x_dfb.wait() as block, y_dfb.reserve() as result:
            result.store(block * factor)

    @ttl.datamovement()
    def write():
        row = 1 - ttl.node(dims=1)
        with y_dfb.wait() as block:
            ttl.copy(block, y[row : row + 1, 0:2]).wait()


torch.manual_seed(0)
device = ttnn.open_device(device_id=0)
print("ttnn is", Path(ttnn.__file__).parent)
subtract = example("tutorial/01_one_tile.py", "subtract")
check(subtract, torch.sub, [(32, 32)] * 3)
check(subtract, torch.sub, [(32, 32)] * 3)  # Cached, with other addresses.
check(subtract, torch.sub, [(32, 32)] * 3, ttnn.L1_MEMORY_CONFIG)
shards = ttnn.create_sharded_memory_config(
    (64, 64), ttnn.CoreGrid(x=2, y=1), ttnn.ShardStrategy.HEIGHT
)
check(scale_rows, lambda x: 3 * x, [(64, 64)] * 2, shards)
check(
    example("tutorial/04_pipe.py", "subtract_shared"),
    lambda a, b: a - b.repeat(1, 4),
    [(64, 256), (64, 64), (64, 256)],
)
check(
    example("demo.py", "dense_relu"),
    lambda a, b, bias: (a @ b + bias).relu(),
    [(512, 256), (256, 512), (512, 512), (512, 512)],
    sums=256,
)
check(
    example("multicast_matmul.py", "multicast_matmul"),
    torch.matmul,
    [(192, 320), (320, 256), (192, 256)],
    sums=320,
)
ttnn.close_device(device)
