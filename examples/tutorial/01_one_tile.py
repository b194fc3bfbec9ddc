"""Step 1: y = a - b for one 32 x 32 tile, on one node."""

import numpy as np

import tilewright
import ttl
import ttnn


# An operation takes tensors in DRAM. It returns nothing: the output is an argument too.
@ttl.operation(grid=(1, 1))
def subtract(a, b, y):
    # Arithmetic cannot reach DRAM, so data passes through dataflow buffers: queues in the node's
    # own memory. Their shapes count tiles.
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(1, 1), block_count=1)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(1, 1), block_count=1)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, 1), block_count=1)

    # The three kernels run at the same time. Only the buffers put them in order.
    @ttl.datamovement()
    def read():
        # reserve() gives an empty block, and the end of the `with` hands it to the consumer.
        with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
            ttl.copy(a[0, 0], a_blk).wait()  # Indices count tiles too.
            ttl.copy(b[0, 0], b_blk).wait()

    @ttl.compute()
    def compute():
        # wait() gives a filled block, and the end of the `with` frees it.
        with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
            y_blk.store(a_blk - b_blk)

    @ttl.datamovement()
    def write():
        with y_dfb.wait() as y_blk:
            ttl.copy(y_blk, y[0, 0]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    rng = np.random.default_rng(0)
    a, b, y = (
        ttnn.from_numpy(rng.standard_normal((32, 32)), dtype=ttnn.bfloat16, device=device)
        for _ in range(3)
    )

    subtract(a, b, y)  # The first call compiles.

    a, b, y = (ttnn.to_numpy(tensor, np.float64) for tensor in (a, b, y))
    # bfloat16 has 8 significant bits, so the result may be off by one step: 2**-7 of itself.
    np.testing.assert_allclose(y, a - b, rtol=2**-7)
    print("matches NumPy")
    print(tilewright.last_run())
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
