"""Step 4: subtract one block b from every block of a. One node reads b and pipes it to all."""

import numpy as np

import tilewright
import ttl
import ttnn

NODES = 4
SIDE = 2  # Tiles on each side of a block.


@ttl.operation(grid=(NODES, 1))
def subtract_shared(a, b, y):
    # A pipe leads from one node's memory to another's. A slice in `dst` makes it a multicast,
    # here to the whole row, the sender included.
    net = ttl.PipeNet([ttl.Pipe(src=(0, 0), dst=(slice(0, NODES), 0))])
    outbox = ttl.make_dataflow_buffer_like(b, shape=(SIDE, SIDE), block_count=1)
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(SIDE, SIDE), block_count=1)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(SIDE, SIDE), block_count=1)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(SIDE, SIDE), block_count=1)

    @ttl.datamovement()
    def read():
        col = ttl.node(dims=2)[0] * SIDE
        with a_dfb.reserve() as a_blk:
            ttl.copy(a[0:SIDE, col : col + SIDE], a_blk).wait()
        # A pipe stores nothing: the sender writes straight into the block reserved here.
        # if_dst calls its function once for each pipe that ends at this node.
        with b_dfb.reserve() as b_blk:
            net.if_dst(lambda pipe: ttl.copy(pipe, b_blk).wait())

    @ttl.compute()
    def compute():
        # A block from a pipe is like any other.
        with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk, y_dfb.reserve() as y_blk:
            y_blk.store(a_blk - b_blk)

    @ttl.datamovement()
    def send_and_write():
        # A send waits until every receiver is ready. Node 0 is a receiver too, so it sends from
        # this kernel while it receives in the other.
        if net.is_src():
            with outbox.reserve() as b_blk:
                ttl.copy(b[0:SIDE, 0:SIDE], b_blk).wait()
            with outbox.wait() as b_blk:
                net.if_src(lambda pipe: ttl.copy(b_blk, pipe).wait())
        col = ttl.node(dims=2)[0] * SIDE
        with y_dfb.wait() as y_blk:
            ttl.copy(y_blk, y[0:SIDE, col : col + SIDE]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    rng = np.random.default_rng(0)
    size = 32 * SIDE
    a, b, y = (
        ttnn.from_numpy(rng.standard_normal(shape), dtype=ttnn.bfloat16, device=device)
        for shape in [(size, NODES * size), (size, size), (size, NODES * size)]
    )

    subtract_shared(a, b, y)

    a, b, y = (ttnn.to_numpy(tensor, np.float64) for tensor in (a, b, y))
    # The chip's difference is within one step of bfloat16, which has 8 significant bits.
    np.testing.assert_allclose(y, a - np.tile(b, NODES), rtol=2**-7)
    print("matches NumPy")
    print(tilewright.last_run())
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
