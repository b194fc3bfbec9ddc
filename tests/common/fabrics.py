"""Meshes with a fabric, tensors with a shard for each of their devices, and a ring of pipes."""

import contextlib

import numpy as np

import ttl
import ttnn
from harness import upload


@contextlib.contextmanager
def fabric_mesh(shape, config="FABRIC_2D", **settings):
    ttnn.set_fabric_config(ttnn.FabricConfig[config], **settings)
    mesh = ttnn.open_mesh_device(ttnn.MeshShape(*shape))
    try:
        yield mesh
    finally:
        ttnn.close_mesh_device(mesh)
        ttnn.set_fabric_config(ttnn.FabricConfig.DISABLED)


def spread(shards, mesh, dtype=ttnn.bfloat16, **keywords):
    """`shards[n]` goes to device n."""
    mapper = ttnn.ShardTensorToMesh(mesh, dim=0)
    return upload(np.concatenate(shards), mesh, dtype, mesh_mapper=mapper, **keywords)


def collect(tensor):
    """The shards, stacked."""
    return np.stack([ttnn.to_numpy(each, np.float64) for each in ttnn.get_device_tensors(tensor)])


def ring_of(count, **keywords):
    domain = ttl.DeviceDomain((1, count))
    graph = ttl.TransferGraph.axis_neighbor(domain, axis=1, wrap=True)
    return domain, ttl.PipeNet(graph=graph, **keywords)


def rotation(net, shape=(1, 1), grid=(1, 1)):
    """Node n sends row n of blocks."""
    rows, columns = shape

    @ttl.operation(grid=grid)
    def rotate(x, y):
        outgoing, incoming = (ttl.make_dataflow_buffer_like(x, shape=shape) for _ in range(2))

        def part(tensor, turn):
            top = rows * ttl.node(dims=1)
            return tensor[top : top + rows, columns * turn : columns * (turn + 1)]

        @ttl.datamovement()
        def send():
            for turn in range(x.shape[1] // 32 // columns):
                ttl.copy(part(x, turn), outgoing.reserve()).wait()
                with outgoing.wait() as block:
                    net.if_src(lambda pipe, block=block: ttl.copy(block, pipe).wait())

        @ttl.datamovement()
        def receive():
            for turn in range(x.shape[1] // 32 // columns):
                net.if_dst(lambda pipe: ttl.copy(pipe, incoming.reserve()).wait())
                ttl.copy(incoming.wait(), part(y, turn)).wait()

    return rotate
