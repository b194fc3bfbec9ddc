"""Calls an activation that is written in SFPI, in activation.hpp, from TT-Lang."""

import numpy as np

import tilewright
import ttl
import ttnn

WIDTH = 1.5
NODES, BLOCKS, TILES = 4, 2, 4  # Each node takes a row of tiles, in blocks.


@ttl.operation(grid=(NODES, 1))
def smooth_relu(x, y):
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, TILES))
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, TILES))

    @ttl.datamovement()
    def read():
        for block in range(BLOCKS):
            with x_dfb.reserve() as x_blk:
                ttl.copy(x[ttl.node(dims=1), block * TILES : (block + 1) * TILES], x_blk).wait()

    @ttl.compute()
    def compute():
        for block in range(BLOCKS):
            with x_dfb.wait(), y_dfb.reserve():
                ttl.call_extern_func(
                    "activation.hpp",
                    "smooth_relu",
                    template_args=[ttl.dfb_descriptor(x_dfb), ttl.dfb_descriptor(y_dfb)],
                    func_args=[block == 0, WIDTH],
                )

    @ttl.datamovement()
    def write():
        for block in range(BLOCKS):
            with y_dfb.wait() as y_blk:
                ttl.copy(y_blk, y[ttl.node(dims=1), block * TILES : (block + 1) * TILES]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    values = 2 * np.random.default_rng(0).standard_normal((32 * NODES, 32 * BLOCKS * TILES))
    x, y = (ttnn.from_numpy(values, dtype=ttnn.bfloat16, device=device) for _ in range(2))

    smooth_relu(x, y)

    x, y = (ttnn.to_numpy(tensor, np.float64) for tensor in (x, y))
    expected = np.where(x < WIDTH, np.maximum(x + WIDTH, 0) ** 2 / (4 * WIDTH), x)
    # The arithmetic is in float32, and only the result is rounded to bfloat16's 8 bits.
    np.testing.assert_allclose(y, expected, rtol=2**-8)
    print("matches NumPy")
    print(tilewright.last_run())
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
