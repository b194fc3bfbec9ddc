"""A transformer's feed-forward layer on 8 chips, whose all-gather overlaps its first matmul.

Each chip starts with some rows of x, and holds some columns of the first weight and the matching
rows of the second. So it needs all of x before it can compute its columns of gelu(x @ up). The
plain way is `all_gather` and then a matmul, and the links and the FPUs take turns at being idle.

In the fused operation, one node of each chip passes blocks of x round a ring, and multicasts each
block to the other nodes as it goes by. Those keep their columns of the weight in L1, and multiply
one block while the next is on its way.
"""

import torch

import tilewright
import ttl
import ttnn

CHIPS = 8
WORKERS = 4  # The nodes of a chip that multiply.
# In tiles:
ROWS = 2  # Of x on each chip. A block is one of them.
DEPTH = 32  # The width of x.
COLUMNS = 2  # Of the first weight on each worker.

chips = ttl.DeviceDomain((1, CHIPS))


@ttl.operation(grid=(1 + WORKERS, 1), device_domain=chips)
def project(x, weight, y, gathers):
    """y = gelu(x @ weight). If it `gathers`, x is only this chip's rows."""
    ring = ttl.PipeNet(
        graph=ttl.TransferGraph.axis_neighbor(chips, axis=1, wrap=True),
        pipes=[ttl.Pipe(src=(0, 0), dst=(0, 0))],
    )
    spread = ttl.PipeNet([ttl.Pipe(src=(0, 0), dst=(slice(1, 1 + WORKERS), 0))])
    # Every chip sends its own blocks first, so each needs room for those and one more.
    passing = ttl.make_dataflow_buffer_like(x, shape=(1, DEPTH), block_count=ROWS + 1)
    x_dfb = ttl.make_dataflow_buffer_like(x, shape=(1, DEPTH), block_count=2)
    weight_dfb = ttl.make_dataflow_buffer_like(weight, shape=(DEPTH, COLUMNS), block_count=1)
    y_dfb = ttl.make_dataflow_buffer_like(y, shape=(1, COLUMNS), block_count=2)

    @ttl.datamovement()
    def receive():
        node = ttl.node(dims=1)
        if node == 0:
            for step in range(CHIPS * ROWS):
                with passing.reserve() as block:
                    if gathers and step >= ROWS:
                        ring.if_dst(lambda pipe: ttl.copy(pipe, block).wait())
                    else:
                        ttl.copy(x[step : step + 1, 0:DEPTH], block).wait()
        else:
            column = (node - 1) * COLUMNS
            with weight_dfb.reserve() as block:
                ttl.copy(weight[0:DEPTH, column : column + COLUMNS], block).wait()
            for _ in range(CHIPS * ROWS):
                with x_dfb.reserve() as block:
                    spread.if_dst(lambda pipe: ttl.copy(pipe, block).wait())

    @ttl.compute()
    def multiply():
        if ttl.node(dims=1) != 0:
            with weight_dfb.wait() as columns:
                for _ in range(CHIPS * ROWS):
                    with x_dfb.wait() as row, y_dfb.reserve() as result:
                        result.store(ttl.math.gelu(row @ columns))

    @ttl.datamovement()
    def send():
        node = ttl.node(dims=1)
        for step in range(CHIPS * ROWS):
            if node == 0:
                with passing.wait() as block:
                    if gathers and step < (CHIPS - 1) * ROWS:
                        ring.if_src(lambda pipe: ttl.copy(block, pipe).wait())
                    spread.if_src(lambda pipe: ttl.copy(block, pipe).wait())
            else:
                # The blocks that have made `hops` hops come from the chip so far behind.
                hops = step // ROWS
                source = (chips.current_index() - hops) % CHIPS if gathers else hops
                row, column = source * ROWS + step % ROWS, (node - 1) * COLUMNS
                with y_dfb.wait() as block:
                    ttl.copy(block, y[row : row + 1, column : column + COLUMNS]).wait()


def layer(x, up, down, hidden, overlaps):
    if not overlaps:
        x = ttnn.all_gather(x, dim=0, num_links=1)  # As many as the ring above uses.
    project(x, up, hidden, overlaps)
    return ttnn.reduce_scatter(hidden @ down, dim=0)


def main():
    ttnn.set_fabric_config(ttnn.FabricConfig.FABRIC_1D_RING)
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(1, CHIPS))
    tokens, width, inner = 32 * CHIPS * ROWS, 32 * DEPTH, 32 * CHIPS * WORKERS * COLUMNS
    torch.manual_seed(0)
    x = torch.randn(tokens, width).bfloat16()
    up = (torch.randn(width, inner) / width**0.5).bfloat16()
    down = (torch.randn(inner, width) / inner**0.5).bfloat16()
    expected = torch.nn.functional.gelu(x.float() @ up.float()) @ down.float()

    def sharded(values, dim):
        mapper = ttnn.ShardTensorToMesh(mesh, dim)
        return ttnn.from_torch(values, layout=ttnn.TILE_LAYOUT, device=mesh, mesh_mapper=mapper)

    hidden = torch.zeros(tokens, inner).bfloat16()
    tensors = sharded(x, 0), sharded(up, 1), sharded(down, 0), sharded(hidden, 1)
    cycles = {}
    for overlaps in (False, True):
        with tilewright.profile() as profile:
            y = layer(*tensors, overlaps)
        y = ttnn.to_torch(y, mesh_composer=ttnn.ConcatMeshToTensor(mesh, 0)).float()
        # Both products and the sum over the chips round to bfloat16 at every step.
        error = float((y - expected).norm() / expected.norm())
        assert error < 0.03, error
        print("with" if overlaps else "without", f"the overlap; {error:.1%} from PyTorch")
        for rows in profile.launches:  # One row for each chip.
            print(f"  {rows[0].operation:24}{max(row.cycles for row in rows):9,} cycles")
        cycles[overlaps] = profile.cycles
    saved = cycles[False] - cycles[True]
    print(f"the overlap saves {saved:,} cycles, {saved / cycles[False]:.0%} of the layer")
    ttnn.close_mesh_device(mesh)


if __name__ == "__main__":
    main()
