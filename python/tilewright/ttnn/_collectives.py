"""`all_reduce` and `all_gather`: pages cross the links, and kernels add or join them."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any

from tilewright._errors import BadValueError
from tilewright._runtime import DataType, Layout
from tilewright.ttnn._checks import require
from tilewright.ttnn._links import Exchange
from tilewright.ttnn._memory import DRAM_MEMORY_CONFIG
from tilewright.ttnn._mesh import MeshDevice
from tilewright.ttnn._operation import call
from tilewright.ttnn._tensor import TILE_SIZE, Tensor


class Topology(enum.Enum):
    Linear = enum.auto()
    Ring = enum.auto()
    Mesh = enum.auto()
    Torus = enum.auto()


def _groups(function: str, tensor: Tensor, axis: object) -> tuple[MeshDevice, list[list[int]]]:
    """For each device, those that it works with, in order."""
    mesh = require(function, "input_tensor", tensor, Tensor).device()
    if mesh is None or mesh.get_num_devices() == 1:
        raise BadValueError.here(
            f"ttnn.{function}: 'input_tensor' must be on a mesh, not on {mesh or 'the host'}"
        )
    mesh._native.require_open()
    if mesh._native.is_capturing:
        raise BadValueError.here(f"ttnn.{function}: Tilewright lacks collectives within a trace")
    if axis not in (None, 0, 1):
        raise BadValueError.here(
            f"ttnn.{function}: 'cluster_axis' must be 0, 1 or None, not {axis!r}"
        )
    places = [divmod(index, mesh.shape[-1]) for index in range(mesh.get_num_devices())]
    fixed = [None if axis is None else place[axis == 0] for place in places]
    return mesh, [[index for index, other in enumerate(fixed) if other == own] for own in fixed]


def _like(tensor: Tensor, shape: tuple[int, ...] | None = None) -> Tensor:
    return Tensor._allocate(
        shape or tensor.shape, tensor.dtype, tensor.layout, tensor._device, DRAM_MEMORY_CONFIG
    )


def all_gather(
    input_tensor: Tensor,
    dim: int,
    *,
    cluster_axis: int | None = None,
    num_links: int | None = None,
    topology: Topology | None = None,
) -> Tensor:
    """Gives every device all the shards, joined along `dim`.

    With `cluster_axis`, those of its column (0) or its row (1) of the mesh.
    """
    mesh, groups = _groups("all_gather", input_tensor, cluster_axis)
    rank = len(input_tensor.shape)
    if not isinstance(dim, int) or not -rank <= dim < rank:
        raise BadValueError.here(
            f"ttnn.all_gather: 'dim' must be from {-rank} to {rank - 1}, not {dim!r}"
        )
    copies = [_like(input_tensor) for _ in groups[0]]
    exchange = Exchange(mesh)
    for index, own in enumerate(input_tensor._shards()):
        rooms = copies[groups[index].index(index)]._shards()
        targets = [(rooms[other], 0) for other in groups[index]]
        exchange.send(own, range(own.buffer_num_pages()), targets)
    exchange.finish("ttnn.all_gather")
    place = DRAM_MEMORY_CONFIG if input_tensor.is_sharded() else input_tensor.memory_config()
    return call("ttnn.concat", copies, dim, memory_config=place)


def all_reduce(
    input_tensor: Tensor,
    *,
    cluster_axis: int | None = None,
    num_links: int | None = None,
    topology: Topology | None = None,
    dtype: DataType | None = None,
    output_tensor: Tensor | None = None,
) -> Tensor:
    """Gives every device the sum of the shards, which is added in 32 bits and rounded once.

    With `cluster_axis`, of those in its column (0) or its row (1) of the mesh.
    """
    mesh, groups = _groups("all_reduce", input_tensor, cluster_axis)
    dtype = dtype or (input_tensor if output_tensor is None else output_tensor).dtype
    if input_tensor.layout != Layout.TILE:
        tiled = call("ttnn.to_layout", input_tensor, Layout.TILE, memory_config=DRAM_MEMORY_CONFIG)
        total = all_reduce(tiled, cluster_axis=cluster_axis, dtype=dtype)
        place = input_tensor.memory_config()
        return call("ttnn.to_layout", total, input_tensor.layout, memory_config=place)
    shards = input_tensor._shards()
    result = Tensor._allocate(
        input_tensor.shape, dtype, Layout.TILE, mesh, input_tensor.memory_config()
    )

    # Each device collects and adds one share of the pages, and sends that to all the others.
    pages, size = shards[0].buffer_num_pages(), len(groups[0])
    ranks = [group.index(index) for index, group in enumerate(groups)]
    shares = [range(rank * pages // size, (rank + 1) * pages // size) for rank in ranks]
    most = max(map(len, shares))
    terms = _like(input_tensor, (size, most * TILE_SIZE, TILE_SIZE))
    scatter = Exchange(mesh)
    for index, room in enumerate(terms._shards()):
        for other in groups[index]:
            scatter.send(shards[other], shares[index], [(room, ranks[other] * most)])
    scatter.finish("ttnn.all_reduce")

    gather, results = Exchange(mesh), result._shards()
    for index, part in enumerate(call("ttnn.sum", terms, 0, True, dtype=dtype)._shards()):
        targets = [(results[other], shares[index].start) for other in groups[index]]
        gather.send(part, range(len(shares[index])), targets)
    gather.finish("ttnn.all_reduce")
    return result


def _golden_all_reduce(input_tensor: Any, cluster_axis: int | None = None) -> Any:
    """The first two axes are the mesh's."""
    axes = (0, 1) if cluster_axis is None else cluster_axis
    return input_tensor.sum(axes, keepdim=True).expand_as(input_tensor)


def _golden_all_gather(input_tensor: Any, dim: int, cluster_axis: int | None = None) -> Any:
    import torch

    x, axis = input_tensor, dim % (input_tensor.ndim - 2) + 2
    for mesh_axis in (1, 0) if cluster_axis is None else (cluster_axis,):
        x = torch.cat(x.split(1, mesh_axis), axis)
    return x.expand(*input_tensor.shape[:2], *x.shape[2:])


GOLDEN: dict[Callable[..., Any], Callable[..., Any]] = {
    all_gather: _golden_all_gather,
    all_reduce: _golden_all_reduce,
}
