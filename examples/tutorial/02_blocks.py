"""Step 2: y = a - b for a larger tensor, a block at a time, with and without double buffering."""

import numpy as np

import tilewright
import ttl
import ttnn

ROWS, COLUMNS = 8, 12  # In tiles.


# Arguments that are not tensors are constants: each new value compiles the operation again.
@ttl.operation(grid=(1, 1))
def subtract(a, b, y, side, block_count):
    # A block of several tiles shares the cost of one wait for DRAM among all of them. With two
    # blocks in a buffer, the producer fills one while the consumer works on the other.
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(side, side), block_count=block_count)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(side, side), block_count=block_count)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(side, side), block_count=block_count)

    @ttl.datamovement()
    def read():
        for row in range(0, ROWS, side):
            for col in range(0, COLUMNS, side):
                with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                    # Both copies start before either is awaited, so they overlap.
                    a_copy = ttl.copy(a[row : row + side, col : col + side], a_blk)
                    b_copy = ttl.copy(b[row : row + side, col : col + side], b_blk)
                    a_copy.wait()
                    b_copy.wait()

    @ttl.compute()
    def compute():
        # Blocks arrive in order, so this kernel needs only their number.
        for _ in range((ROWS // side) * (COLUMNS // side)):
            with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
                y_blk.store(a_blk - b_blk)

    @ttl.datamovement()
    def write():
        for row in range(0, ROWS, side):
            for col in range(0, COLUMNS, side):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row : row + side, col : col + side]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    rng = np.random.default_rng(0)
    shape = (32 * ROWS, 32 * COLUMNS)
    for side, block_count in [(1, 1), (2, 1), (2, 2)]:
        a, b, y = (
            ttnn.from_numpy(rng.standard_normal(shape), dtype=ttnn.bfloat16, device=device)
            for _ in range(3)
        )

        subtract(a, b, y, side, block_count)

        run = tilewright.last_run()
        a, b, y = (ttnn.to_numpy(tensor, np.float64) for tensor in (a, b, y))
        # The chip's difference is within one step of bfloat16, which has 8 significant bits.
        np.testing.assert_allclose(y, a - b, rtol=2**-7)
        print(f"{side} x {side} tiles, block_count={block_count}: {run.cycles:,} cycles")
    print("all match NumPy")
    print(tilewright.last_run())
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
