"""Meshes with a fabric, and tensors with a shard for each of their devices."""

import contextlib

import numpy as np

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
