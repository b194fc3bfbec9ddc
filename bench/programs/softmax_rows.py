"""Speed benchmark: row softmax of 2048x1024 bfloat16, 8x8 nodes."""

import torch
from _timing import measure

import ttl
import ttnn

ROWS, COLS = 2048, 1024
GRID = 8  # One row of tiles per node.
WIDTH = COLS // 32


@ttl.operation(grid=(GRID, GRID))
def softmax(x, y):
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, WIDTH), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, WIDTH), block_count=2)

    @ttl.compute()
    def compute():
        with x_dfb.wait() as x_blk, y_dfb.reserve() as y_blk:
            peak = ttl.math.reduce_max(x_blk, dims=[1], shape=(1, 1))
            weights = ttl.math.exp(x_blk - ttl.block.broadcast(peak, dims=[1], shape=(1, WIDTH)))
            total = ttl.math.reduce_sum(weights, dims=[1], shape=(1, 1))
            y_blk.store(
                weights * ttl.block.broadcast(ttl.math.recip(total), dims=[1], shape=(1, WIDTH))
            )

    @ttl.datamovement()
    def read():
        node_x, node_y = ttl.node(dims=2)
        row = node_y * GRID + node_x
        with x_dfb.reserve() as x_blk:
            ttl.copy(x[row : row + 1, 0:WIDTH], x_blk).wait()

    @ttl.datamovement()
    def write():
        node_x, node_y = ttl.node(dims=2)
        row = node_y * GRID + node_x
        with y_dfb.wait() as y_blk:
            ttl.copy(y_blk, y[row : row + 1, 0:WIDTH]).wait()


def main(device) -> None:
    torch.manual_seed(0)
    x = ((torch.rand(ROWS, COLS) - 0.5) * (1 + 3 * torch.rand(ROWS, 1))).bfloat16().float()
    tensors = [
        ttnn.from_torch(t, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        for t in (x, torch.zeros(ROWS, COLS))
    ]

    def call() -> None:
        softmax(*tensors)
        ttnn.synchronize_device(device)

    # Allocated once, so that page faults stay out of the reference time.
    result = torch.empty_like(x)

    def reference() -> torch.Tensor:
        return torch.softmax(x, 1, out=result)

    times = measure("softmax_rows", call, reference)

    got, want = ttnn.to_torch(tensors[-1]).float(), reference()
    # Every intermediate, the running sum over 32 tiles included, may be rounded to bfloat16.
    torch.testing.assert_close(got, want, rtol=2**-4, atol=0.0)
    print(times)


if __name__ == "__main__":
    device = ttnn.open_device(device_id=0)
    try:
        main(device)
    finally:
        ttnn.close_device(device)
