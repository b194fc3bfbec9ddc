"""y = (x - mean) / sqrt(variance + epsilon) * gain + bias, over each row of x.

A block is 32 whole rows, so x is read from DRAM once. The variance is taken after centring, which
keeps it accurate when the mean is large.
"""

import numpy as np

import tilewright
import ttl
import ttnn

ROWS, FEATURES = 384, 256
NODES = 4
EPSILON = 1e-5
WIDTH = FEATURES // 32  # In tiles.
SHAPE = (1, WIDTH)


def row_mean(block):
    """The mean of each row, in column 0 of one tile."""
    return ttl.math.reduce_sum(block, dims=[-1], shape=(1, 1)) * (1 / FEATURES)


@ttl.operation(grid=(NODES, 1))
def layer_norm(x, gain, bias, y):
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=SHAPE, block_count=2)
    gain_dfb = ttl.make_dataflow_buffer_like(gain, shape=SHAPE, block_count=1)
    bias_dfb = ttl.make_dataflow_buffer_like(bias, shape=SHAPE, block_count=1)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=SHAPE, block_count=2)

    @ttl.datamovement()
    def read():
        with gain_dfb.reserve() as gain_blk, bias_dfb.reserve() as bias_blk:
            ttl.copy(gain[0:1, 0:WIDTH], gain_blk).wait()
            ttl.copy(bias[0:1, 0:WIDTH], bias_blk).wait()
        for row in range(ttl.node(dims=1), ROWS // 32, NODES):
            with x_dfb.reserve() as x_blk:
                ttl.copy(x[row : row + 1, 0:WIDTH], x_blk).wait()

    @ttl.compute()
    def compute():
        # The gain and the bias stay in L1 throughout. Each fills only row 0 of its tiles.
        with gain_dfb.wait() as gain_blk, bias_dfb.wait() as bias_blk:
            for _ in range(ttl.node(dims=1), ROWS // 32, NODES):
                with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
                    centred = x_blk - ttl.block.broadcast(row_mean(x_blk), dims=[-1], shape=SHAPE)
                    scale = ttl.math.rsqrt(row_mean(centred * centred) + EPSILON)
                    normal = centred * ttl.block.broadcast(scale, dims=[-1], shape=SHAPE)
                    gains = ttl.block.broadcast(gain_blk, dims=[-2], shape=SHAPE)
                    biases = ttl.block.broadcast(bias_blk, dims=[-2], shape=SHAPE)
                    y_blk.store(normal * gains + biases)

    @ttl.datamovement()
    def write():
        for row in range(ttl.node(dims=1), ROWS // 32, NODES):
            with y_dfb.wait() as y_blk:
                ttl.copy(y_blk, y[row : row + 1, 0:WIDTH]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    rng = np.random.default_rng(0)
    # Every row has a mean and a deviation of its own.
    x = rng.normal(rng.uniform(-2, 2, (ROWS, 1)), rng.uniform(1, 3, (ROWS, 1)), (ROWS, FEATURES))
    gain, bias = rng.uniform(0.5, 1.5, (1, FEATURES)), rng.uniform(-1, 1, (1, FEATURES))
    x, gain, bias, y = (
        ttnn.from_numpy(array, dtype=ttnn.float32, device=device)
        for array in (x, gain, bias, np.zeros_like(x))
    )

    layer_norm(x, gain, bias, y)

    x, gain, bias, y = (ttnn.to_numpy(tensor, np.float64) for tensor in (x, gain, bias, y))
    centred = x - x.mean(axis=1, keepdims=True)
    expected = centred / np.sqrt(x.var(axis=1, keepdims=True) + EPSILON) * gain + bias
    # The FPU reads float32 with 10 bits of mantissa, and about four such reads reach each result:
    # those of the scale and the gain in proportion, those of the mean and the bias as an offset.
    np.testing.assert_allclose(y, expected, rtol=2**-8, atol=2**-8)
    print(f"matches NumPy; the largest error is {np.abs(y - expected).max():.4f}")
    print(tilewright.last_run())
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
