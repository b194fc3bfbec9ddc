"""Opens meshes, and takes their tensors apart and puts them together."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

from tilewright import _launch, _runtime
from tilewright._errors import BadValueError
from tilewright.ttnn import _fabric
from tilewright.ttnn._checks import require
from tilewright.ttnn._device import Device, close_device, get_num_devices, rows_and_columns
from tilewright.ttnn._fields import list_of, one_of
from tilewright.ttnn._mesh_shape import MeshCoordinate, MeshShape
from tilewright.ttnn._tensor import Tensor

MeshDevice = Device

_MOST_DEVICES = 256


class SystemMeshDescriptor:
    """All the devices that there are."""

    def __init__(self) -> None:
        """It takes no arguments."""

    def shape(self) -> MeshShape:
        return MeshShape(get_num_devices())

    def local_shape(self) -> MeshShape:
        """All are on this host."""
        return self.shape()

    def all_local(self) -> bool:
        return True

    def is_local(self, coord: MeshCoordinate) -> bool:
        return self.get_device_id(coord) >= 0

    def get_device_id(self, coord: MeshCoordinate) -> int:
        return self.shape()._index_of("SystemMeshDescriptor.get_device_id", coord)


def open_mesh_device(
    mesh_shape: MeshShape | None = None,
    l1_small_size: int = 0,
    trace_region_size: int = 0,
    num_command_queues: int = 1,
    dispatch_core_config: object = None,
    offset: MeshCoordinate | None = None,
    physical_device_ids: Sequence[int] = (),
    worker_l1_size: int = 0,
) -> Device:
    """Opens new devices, by default a row of `get_num_devices()`, on the fabric that is set.

    `physical_device_ids` are what `get_device_ids` gives. See `open_device` for the others.
    """
    name = "open_mesh_device"
    shape = MeshShape(get_num_devices() if mesh_shape is None else mesh_shape)
    ids = list(physical_device_ids) or range(shape.mesh_size())
    if shape.mesh_size() > _MOST_DEVICES:
        raise BadValueError.here(
            f"ttnn.{name}: 'mesh_shape' must have at most {_MOST_DEVICES} devices, "
            f"not {shape.mesh_size()}"
        )
    if len(set(ids)) != len(ids) or len(ids) != shape.mesh_size():
        raise BadValueError.here(
            f"ttnn.{name}: 'physical_device_ids' must name {shape.mesh_size()} devices, not {ids}"
        )
    topology = _fabric.topology_for(*rows_and_columns(name, shape))
    mesh = Device._of(_runtime.Device(_launch.default_chip(), topology), shape, ids)
    mesh._reserve_small_l1(l1_small_size)
    return mesh


@contextlib.contextmanager
def create_mesh_device(*arguments: Any, **keywords: Any) -> Iterator[Device]:
    """`open_mesh_device` for a `with` block, which closes it."""
    mesh = open_mesh_device(*arguments, **keywords)
    try:
        yield mesh
    finally:
        close_device(mesh)


def get_device_tensors(tensor: Tensor) -> list[Tensor]:
    """The shards themselves, not copies."""
    return require("get_device_tensors", "tensor", tensor, Tensor)._shards()


def _tensors(function: str, tensors: object) -> list[Tensor]:
    listed: list[Tensor] = list_of(one_of(Tensor))(f"ttnn.{function}: tensors", tensors)
    if not listed:
        raise BadValueError.here(f"ttnn.{function}: 'tensors' is empty")
    return listed


def from_host_shards(tensors: Sequence[Tensor], mesh_shape: MeshShape) -> Tensor:
    """A tensor on the host that has a copy of each as a shard."""
    name = "from_host_shards"
    shards = _tensors(name, tensors)
    count = require(name, "mesh_shape", mesh_shape, MeshShape).mesh_size()
    if len(shards) != count:
        raise BadValueError.here(f"ttnn.{name}: 'tensors' must be {count}, not {len(shards)}")
    kinds = [(each.shape, each.dtype, each.layout, each.tile) for each in shards]
    for index, each in enumerate(shards):
        if each._device or each._native.chips != 1 or kinds[index] != kinds[0]:
            raise BadValueError.here(
                f"ttnn.{name}: tensors[{index}] must be one shard on the host, with the shape, "
                "type and layout of the others"
            )
    return Tensor._gathered(shards, range(count), None, shards[0]._memory_config)


def combine_device_tensors(tensors: Sequence[Tensor]) -> Tensor:
    """Undoes `get_device_tensors`, also for only some of the shards. Nothing is copied."""
    name = "combine_device_tensors"
    first, *others = shards = _tensors(name, tensors)
    chips = sorted(chip for each in shards for chip in each._native.chosen_chips)
    alike = all(x._native.shares_storage(first._native) and x.shape == first.shape for x in others)
    if first._device is None or not alike or len(set(chips)) != len(chips):
        raise BadValueError.here(
            f"ttnn.{name}: 'tensors' must be different shards of one tensor on a mesh",
            "for tensors on the host, call ttnn.from_host_shards",
        )
    return first._view(first._native.on_all_chips().on_chips(chips))
