"""Speed benchmark: 1024x1024x1024 bfloat16 matmul, 8x8 nodes, one tile at a time."""

import torch
from _timing import measure

import ttl
import ttnn

SIZE = 1024
GRID = 8
BLOCK = 1  # Tiles per side of a block.
TILES = SIZE // 32
SPAN = TILES // GRID  # Tiles per side of a node's share of the result.


@ttl.operation(grid=(GRID, GRID))
def matmul(a, b, y):
    a_dfb = ttl.make_dataflow_buffer_like(a, shape=(BLOCK, BLOCK), block_count=2)
    b_dfb = ttl.make_dataflow_buffer_like(b, shape=(BLOCK, BLOCK), block_count=2)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(BLOCK, BLOCK), block_count=2)

    @ttl.compute()
    def compute():
        for _block in range((SPAN // BLOCK) * (SPAN // BLOCK)):
            total = ttl.block.fill(0.0, shape=(BLOCK, BLOCK))
            for _ in range(TILES // BLOCK):
                with a_dfb.wait() as a_blk, b_dfb.wait() as b_blk:
                    total += a_blk @ b_blk
            with y_dfb.reserve() as y_blk:
                y_blk.store(total)

    @ttl.datamovement()
    def read():
        node_x, node_y = ttl.node(dims=2)
        for row in range(node_y * SPAN, (node_y + 1) * SPAN, BLOCK):
            for col in range(node_x * SPAN, (node_x + 1) * SPAN, BLOCK):
                for k in range(0, TILES, BLOCK):
                    with a_dfb.reserve() as a_blk, b_dfb.reserve() as b_blk:
                        a_copy = ttl.copy(a[row : row + BLOCK, k : k + BLOCK], a_blk)
                        b_copy = ttl.copy(b[k : k + BLOCK, col : col + BLOCK], b_blk)
                        a_copy.wait()
                        b_copy.wait()

    @ttl.datamovement()
    def write():
        node_x, node_y = ttl.node(dims=2)
        for row in range(node_y * SPAN, (node_y + 1) * SPAN, BLOCK):
            for col in range(node_x * SPAN, (node_x + 1) * SPAN, BLOCK):
                with y_dfb.wait() as y_blk:
                    ttl.copy(y_blk, y[row : row + BLOCK, col : col + BLOCK]).wait()


def main(device) -> None:
    torch.manual_seed(0)
    a, b = (torch.randn(SIZE, SIZE).bfloat16().float() for _ in range(2))
    tensors = [
        ttnn.from_torch(t, dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        for t in (a, b, torch.zeros(SIZE, SIZE))
    ]

    def call() -> None:
        matmul(*tensors)
        ttnn.synchronize_device(device)

    # Allocated once, so that page faults stay out of the reference time.
    result = torch.empty_like(a)

    def reference() -> torch.Tensor:
        return torch.matmul(a, b, out=result)

    times = measure("matmul_tiles", call, reference)

    got, want = ttnn.to_torch(tensors[-1]).float(), reference()
    # Partial sums may be rounded to bfloat16 after each tile of K; a lost tile errs far more.
    torch.testing.assert_close(got, want, rtol=2**-6, atol=SIZE / 256)
    print(times)


if __name__ == "__main__":
    device = ttnn.open_device(device_id=0)
    try:
        main(device)
    finally:
        ttnn.close_device(device)
