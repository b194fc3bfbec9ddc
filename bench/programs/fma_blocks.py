"""Speed benchmark: y = a * b + c on 2048x2048 bfloat16, 8x8 nodes, blocks of 4x4 tiles."""

import torch
from _timing import measure

import ttl
import ttnn

SIZE = 2048
GRID = 8
BLOCK = 4  # Tiles per side of a block.
SPAN = SIZE // 32 // GRID  # Tiles per side of a node's share.


@ttl.operation(grid=(GRID, GRID))
def fma(a, b, c, y):
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(BLOCK, BLOCK), block_count=2)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(BLOCK, BLOCK), block_count=2)
    c_dfb = ttl.make_dataflow_buffer_like(c, shape=(BLOCK, BLOCK), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(BLOCK, BLOCK), block_count=2)

    @ttl.compute()
    def compute():
        for _ in range((SPAN // BLOCK) * (SPAN // BLOCK)):
            with (
                a_dfb.wait() as a_blk,
                b_dfb.wait() as b_blk,
                c_dfb.wait() as c_blk,
                y_dfb.reserve() as y_blk,
            ):
                y_blk.store(a_blk * b_blk + c_blk)

    @ttl.datamovement()
    def read():
        node_x, node_y = ttl.node(dims=2)
        for row in range(node_y * SPAN, (node_y + 1) * SPAN, BLOCK):
            for col in range(node_x * SPAN, (node_x + 1) * SPAN, BLOCK):
                with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk, c_dfb.reserve() as c_blk:
                    a_copy = ttl.copy(a[row : row + BLOCK, col : col + BLOCK], a_blk)
                    b_copy = ttl.copy(b[row : row + BLOCK, col : col + BLOCK], b_blk)
                    c_copy = ttl.copy(c[row : row + BLOCK, col : col + BLOCK], c_blk)
                    a_copy.wait()
                    b_copy.wait()
                    c_copy.wait()

    @ttl.datamovement()
    def write():
        node_x, node_y = ttl.node(dims=2)
        for row in range(node_y * SPAN, (node_y + 1) * SPAN, BLOCK):
            for col in range(node_x * SPAN, (node_x + 1) * SPAN, BLOCK):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row : row + BLOCK, col : col + BLOCK]).wait()


def main(device) -> None:
    torch.manual_seed(0)
    a, b, c = ((2 * torch.rand(SIZE, SIZE) - 1).bfloat16().float() for _ in range(3))
    tensors = [
        ttnn.from_torch(t, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        for t in (a, b, c, torch.zeros(SIZE, SIZE))
    ]

    def call() -> None:
        fma(*tensors)
        ttnn.synchronize_device(device)

    # Allocated once, so that page faults stay out of the reference time.
    result = torch.empty_like(a)

    def reference() -> torch.Tensor:
        return torch.mul(a, b, out=result).add_(c)

    times = measure("fma_blocks", call, reference)

    got, want = ttnn.to_torch(tensors[-1]).float(), reference()
    # The chip rounds the product, which is below 1, by half a step in each of four phases. The sum
    # is within one step.
    torch.testing.assert_close(got, want, rtol=2**-7, atol=2**-7)
    print(times)


if __name__ == "__main__":
    device = ttnn.open_device(device_id=0)
    try:
        main(device)
    finally:
        ttnn.close_device(device)
