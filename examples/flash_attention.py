"""y = softmax(q @ k.T / sqrt(d)) @ v, one block of queries on each node.

Keys and values stream past a block at a time, so the whole matrix of scores never exists. Each
query keeps its largest score so far, and the sums of its weights and of its weighted values, both
relative to that maximum. When the maximum grows, the two sums shrink to match.
"""

import numpy as np

import tilewright
import ttl
import ttnn

NODES = 4
Q_BLOCK, KV_BLOCK, HEAD = 2, 2, 2  # In tiles.
QUERIES, KEYS, D = 32 * Q_BLOCK * NODES, 384, 32 * HEAD


def spread(column, width):
    """Repeats one number for each query across `width` tiles."""
    return ttl.block.broadcast(column, dims=[-1], shape=(Q_BLOCK, width))


@ttl.operation(grid=(NODES, 1))
def flash_attention(q, k, v, y):
    column = (Q_BLOCK, 1)
    q_dfb = ttl.make_dataflow_buffer_like(q, shape=(Q_BLOCK, HEAD), block_count=1)
    k_dfb = ttl.make_dataflow_buffer_like(k, shape=(KV_BLOCK, HEAD), block_count=2)
    v_dfb = ttl.make_dataflow_buffer_like(v, shape=(KV_BLOCK, HEAD), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(Q_BLOCK, HEAD), block_count=1)

    @ttl.datamovement()
    def read():
        row = ttl.node(dims=1) * Q_BLOCK
        with q_dfb.reserve() as q_blk:
            ttl.copy(q[row : row + Q_BLOCK, 0:HEAD], q_blk).wait()
        for key in range(0, KEYS // 32, KV_BLOCK):
            with k_dfb.reserve() as k_blk, v_dfb.reserve() as v_blk:
                k_copy = ttl.copy(k[key : key + KV_BLOCK, 0:HEAD], k_blk)
                v_copy = ttl.copy(v[key : key + KV_BLOCK, 0:HEAD], v_blk)
                k_copy.wait()
                v_copy.wait()

    @ttl.compute()
    def compute():
        peak = ttl.block.fill(-1e30, shape=column)  # Below any score.
        mass = ttl.block.fill(0.0, shape=column)
        total = ttl.block.fill(0.0, shape=(Q_BLOCK, HEAD))
        with q_dfb.wait() as q_blk:
            for _ in range(KEYS // 32 // KV_BLOCK):
                with k_dfb.wait() as k_blk, v_dfb.wait() as v_blk:
                    scores = ttl.matmul(q_blk, k_blk, transpose_rhs=True) * D**-0.5
                    block_peak = ttl.math.reduce_max(scores, dims=[-1], shape=column)
                    new_peak = ttl.math.max(peak, block_peak)
                    shrink = ttl.math.exp(peak - new_peak)
                    weights = ttl.math.exp(scores - spread(new_peak, KV_BLOCK))
                    mass = mass * shrink + ttl.math.reduce_sum(weights, dims=[-1], shape=column)
                    total = total * spread(shrink, HEAD) + weights @ v_blk
                    peak = new_peak
        with y_dfb.reserve() as y_blk:
            y_blk.store(total / spread(mass, HEAD))

    @ttl.datamovement()
    def write():
        row = ttl.node(dims=1) * Q_BLOCK
        with y_dfb.wait() as y_blk:
            ttl.copy(y_blk, y[row : row + Q_BLOCK, 0:HEAD]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    rng = np.random.default_rng(0)
    q, k, v, y = (
        ttnn.from_numpy(rng.standard_normal((rows, D)), dtype=ttnn.float32, device=device)
        for rows in [QUERIES, KEYS, KEYS, QUERIES]
    )

    flash_attention(q, k, v, y)

    q, k, v, y = (ttnn.to_numpy(tensor, np.float64) for tensor in (q, k, v, y))
    scores = q @ k.T / np.sqrt(D)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    expected = weights / weights.sum(axis=1, keepdims=True) @ v
    # The FPU reads float32 with 10 bits of mantissa. That moves a score near 4 by about 2**-8,
    # its weight by that fraction, and a weighted mean of values near 1 by as much.
    np.testing.assert_allclose(y, expected, rtol=0, atol=2**-8)
    print(f"matches NumPy; the largest error is {np.abs(y - expected).max():.4f}")
    print(tilewright.last_run())
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
