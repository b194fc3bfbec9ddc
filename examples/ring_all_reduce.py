"""Every node starts with one band of x, and ends with the sum of all the bands.

A band is cut into one chunk for each node, and chunks travel round a ring. In the reduce-scatter,
a node adds its own part to each chunk that passes, until it holds one finished sum. In the
all-gather, the finished sums go round unchanged. At step s, node n holds chunk (n - s) % NODES.
"""

import numpy as np

import tilewright
import ttl
import ttnn

NODES = 5
CHUNK = 2  # A chunk's width in tiles. A band is one tile high.
STEPS = 2 * NODES - 1  # A chunk starts at one node and makes NODES - 1 hops in each phase.


# The option keeps the additions off the FPU, which reads only 10 bits of a float32 mantissa.
@ttl.operation(grid=(NODES, 1), options="--no-ttl-fpu-binary-ops")
def ring_all_reduce(x, y):
    ring = ttl.PipeNet([ttl.Pipe(src=(n, 0), dst=((n + 1) % NODES, 0)) for n in range(NODES)])
    own_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, CHUNK), block_count=2)
    inbox = ttl.make_dataflow_buffer_like(x, shape=(1, CHUNK), block_count=2)
    outbox = ttl.make_dataflow_buffer_like(y, shape=(1, CHUNK), block_count=2)

    # A send waits for its receiver. Receiving has its own kernel, so the ring cannot lock up with
    # every node sending.
    @ttl.datamovement()
    def receive():
        node = ttl.node(dims=1)
        for step in range(STEPS):
            if step < NODES:
                col = (node - step) % NODES * CHUNK
                with own_dfb.reserve() as own:
                    ttl.copy(x[node : node + 1, col : col + CHUNK], own).wait()
            if step > 0:
                with inbox.reserve() as arrived:
                    ring.if_dst(lambda pipe: ttl.copy(pipe, arrived).wait())

    @ttl.compute()
    def compute():
        with own_dfb.wait() as own, outbox.reserve() as held:
            held.store(own)
        for _ in range(NODES - 1):  # Reduce-scatter.
            with inbox.wait() as arrived, own_dfb.wait() as own, outbox.reserve() as held:
                held.store(arrived + own)
        for _ in range(NODES - 1):  # All-gather.
            with inbox.wait() as arrived, outbox.reserve() as held:
                held.store(arrived)

    @ttl.datamovement()
    def send():
        node = ttl.node(dims=1)
        for step in range(STEPS):
            with outbox.wait() as held:
                if step < STEPS - 1:
                    ring.if_src(lambda pipe: ttl.copy(held, pipe).wait())
                if step >= NODES - 1:  # The sum is finished.
                    col = (node - step) % NODES * CHUNK
                    ttl.copy(held, y[node : node + 1, col : col + CHUNK]).wait()


def main():
    device = ttnn.open_device(device_id=0)
    rng = np.random.default_rng(0)
    shape = (32 * NODES, 32 * CHUNK * NODES)
    x, y = (
        ttnn.from_numpy(rng.standard_normal(shape), dtype=ttnn.float32, device=device)
        for _ in range(2)
    )

    ring_all_reduce(x, y)

    x, y = (ttnn.to_numpy(tensor, np.float64).reshape(NODES, 32, -1) for tensor in (x, y))
    expected = np.broadcast_to(x.sum(axis=0), y.shape)
    # Each addition rounds a sum below 16 to float32, whose last place there is at most 2**-20.
    np.testing.assert_allclose(y, expected, rtol=0, atol=(NODES - 1) * 2**-20)
    # Each sum is computed once and then copied, so all the nodes agree to the bit.
    assert (y == y[0]).all()
    print(f"matches NumPy; the largest error is {np.abs(y - expected).max():.1e}")
    print(tilewright.last_run())
    ttnn.close_device(device)


if __name__ == "__main__":
    main()
