"""y = a @ b, with each input read from DRAM once.

Every node owns one block of y. A row of nodes needs the same blocks of a, so its first node reads
them and multicasts them along the row. The top node of each column does the same with b.
"""

import numpy as np

import tilewright
import ttl
import ttnn

COLUMNS, ROWS = 4, 3  # In nodes.
BLOCK = 2  # Tiles on each side of a block.
M, K, N = 32 * BLOCK * ROWS, 320, 32 * BLOCK * COLUMNS


@ttl.operation(grid=(COLUMNS, ROWS))
def multicast_matmul(a, b, y):
    a_net = ttl.PipeNet([ttl.Pipe(src=(0, r), dst=(slice(1, COLUMNS), r)) for r in range(ROWS)])
    b_net = ttl.PipeNet([ttl.Pipe(src=(c, 0), dst=(c, slice(1, ROWS))) for c in range(COLUMNS)])
    shape = (BLOCK, BLOCK)
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=shape, block_count=2)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=shape, block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=shape, block_count=1)

    # Each input has a kernel, and so a NoC, to itself.
    @ttl.datamovement()
    def share_a():
        row = ttl.node(dims=2)[1] * BLOCK
        for k in range(0, K // 32, BLOCK):
            with a_dfb.reserve() as a_blk:
                if a_net.is_src():
                    ttl.copy(a[row : row + BLOCK, k : k + BLOCK], a_blk).wait()
                    a_net.if_src(lambda pipe: ttl.copy(a_blk, pipe).wait())
                else:
                    a_net.if_dst(lambda pipe: ttl.copy(pipe, a_blk).wait())

    @ttl.compute()
    def compute():
        total = ttl.block.fill(0.0, shape=shape)
        for _ in range(K // 32 // BLOCK):
            with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk:
                total += a_blk @ b_blk
        with y_dfb.reserve() as y_blk:
            y_blk.store(total)

    @ttl.datamovement()
    def share_b_and_write():
        node_x, node_y = ttl.node(dims=2)
        row, col = node_y * BLOCK, node_x * BLOCK
        for k in range(0, K // 32, BLOCK):
            with b_dfb.reserve() as b_blk:
                if b_net.is_src():
                    ttl.copy(b[k : k + BLOCK, col : col + BLOCK], b_blk).wait()
                    b_net.if_src(lambda pipe: ttl.copy(b_blk, pipe).wait())
                else:
                    b_net.if_dst(lambda pipe: ttl.copy(pipe, b_blk).wait())
        with y_dfb.wait() as y_blk:
            ttl.copy(y_blk, y[row : row + BLOCK, col : col + BLOCK]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    rng = np.random.default_rng(0)
    a, b, y = (
        ttnn.from_numpy(rng.standard_normal(shape), dtype=ttnn.bfloat16, device=device)
        for shape in [(M, K), (K, N), (M, N)]
    )

    multicast_matmul(a, b, y)

    run = tilewright.last_run()
    a, b, y = (ttnn.to_numpy(tensor, np.float64) for tensor in (a, b, y))
    expected = a @ b
    # The chip keeps about 11 bits of each product, and the last rounding is to bfloat16's 8.
    np.testing.assert_allclose(y, expected, rtol=2**-8, atol=2**-9 * K**0.5)
    print(f"matches NumPy; the largest error is {np.abs(y - expected).max():.3f}")
    # Without pipes, every column of nodes reads all of a and every row all of b, at 2 bytes each.
    unshared = 2 * (COLUMNS * a.size + ROWS * b.size)
    print(f"read {run.dram_bytes_read:,} bytes of DRAM; per-node reads would take {unshared:,}")
    print(run)
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
