"""Simulated devices. As in ttnn, every device is a mesh, if only of one card."""

from __future__ import annotations

import enum
import itertools
import weakref
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tilewright import _launch, _program, _runtime
from tilewright._errors import BadValueError
from tilewright._overrides import overrides
from tilewright.ttnn._checks import optional, require, require_queue
from tilewright.ttnn._cores import CoreCoord as CoreCoord
from tilewright.ttnn._cores import CoreGrid
from tilewright.ttnn._fabric import FabricNodeId, MeshId, note_reshaped
from tilewright.ttnn._mesh_shape import MeshCoordinate, MeshShape
from tilewright.ttnn._namespaces import lacking
from tilewright.ttnn._sub_devices import SubDeviceManagers


class Arch(enum.Enum):
    WORMHOLE_B0 = 2
    BLACKHOLE = 3


def arch_of(chip: _runtime.Chip) -> Arch:
    return next(arch for arch in Arch if arch.name.lower().startswith(chip.name))


def rows_and_columns(function: str, shape: MeshShape) -> tuple[int, int]:
    """A mesh of one dimension is a row."""
    if len(shape) > 2:
        raise BadValueError.here(
            f"ttnn.{function}: Tilewright lacks meshes of more than two dimensions, as {shape}"
        )
    return (1, *shape)[-2], shape[-1]


class Device(SubDeviceManagers):
    """Simulated cards, numbered row by row. TILEWRIGHT_CHIP chooses the chip when it is opened."""

    def __init__(self, device_id: int) -> None:
        self._bind(_runtime.Device(_launch.default_chip()), MeshShape(1, 1), [device_id])

    def _bind(self, native: _runtime.Device, shape: MeshShape, ids: Sequence[int]) -> None:
        self._native, self.shape, self._ids = native, shape, list(ids)
        native.has_one_axis = len(shape) == 1
        self._whole: Device | None = None  # If it is a part of that.
        self._parts: weakref.WeakValueDictionary[int, Device] = weakref.WeakValueDictionary()
        self._submeshes: list[Device] = []

    @staticmethod
    def _of(native: _runtime.Device, shape: MeshShape, ids: Sequence[int]) -> Device:
        device = Device.__new__(Device)
        device._bind(native, shape, ids)
        return device

    @staticmethod
    def _of_chip(chip: _runtime.Chip) -> Device:
        return Device._of(_runtime.Device(chip), MeshShape(1, 1), [0])

    def _relative(self, native: _runtime.Device) -> Device:
        """The mesh that it belongs to, or a part of that: where some of a tensor's shards lie."""
        whole = self._whole or self
        if native is whole._native:
            return whole
        part = whole._parts.get(id(native))
        if part is None:
            ids = [whole._ids[index] for index in native.indices_in(whole._native)]
            part = whole._parts[id(native)] = Device._of(native, MeshShape(len(ids)), ids)
            part._whole = whole
        return part

    def id(self) -> int:
        return self._ids[0]

    def arch(self) -> Arch:
        return arch_of(self._native.chip)

    @property
    def core_grid(self) -> CoreGrid:
        x, y = self.compute_with_storage_grid_size()
        return CoreGrid(x=x, y=y)

    def compute_with_storage_grid_size(self) -> CoreCoord:
        return CoreCoord(*(overrides.grid or self._native.chip.grid))

    def dram_grid_size(self) -> CoreCoord:
        """x is the number of banks."""
        return CoreCoord(_program.dram_banks(self._native.chip), 1)

    def worker_core_from_logical_core(self, logical_core: CoreCoord) -> CoreCoord:
        """The coordinates that a kernel puts into a NoC address."""
        name = "Device.worker_core_from_logical_core"
        x, y = require(name, "logical_core", logical_core, CoreCoord)
        width, height = self._native.chip.grid
        if x not in range(width) or y not in range(height):
            raise BadValueError.here(
                f"ttnn.{name}: there is no core ({x}, {y}) in a grid of {width} x {height}"
            )
        return CoreCoord(*_program.translated(self._native.chip, x, y))

    def _reserve_small_l1(self, size: int) -> None:
        if not isinstance(size, int) or not 0 <= size < 2**32:
            raise BadValueError.here(f"'l1_small_size' must be a number of bytes, not {size!r}")
        self._native.reserve_small_l1(size)

    def num_program_cache_entries(self) -> int:
        return _runtime.cached_programs(self._native)

    def enable_program_cache(self) -> None:
        """It is on from the start."""
        _runtime.enable_cache(self._native, True)

    def clear_program_cache(self) -> None:
        _runtime.clear_cache(self._native)

    def disable_and_clear_program_cache(self) -> None:
        _runtime.enable_cache(self._native, False)
        self.clear_program_cache()

    def set_program_cache_misses_allowed(self, allowed: bool) -> None:
        _runtime.allow_misses(self._native, bool(allowed))

    def get_num_devices(self) -> int:
        return len(self._ids)

    def get_device_ids(self) -> list[int]:
        return list(self._ids)

    def _index_of(self, function: str, coord: MeshCoordinate) -> int:
        return self.shape._index_of(function, require(function, "coord", coord, MeshCoordinate))

    def get_device_id(self, coord: MeshCoordinate) -> int:
        return self._ids[self._index_of("MeshDevice.get_device_id", coord)]

    def get_fabric_node_id(self, coord: MeshCoordinate) -> FabricNodeId:
        """A submesh's chips keep the names that they have in the whole fabric."""
        node = self._native.node_of(self._index_of("MeshDevice.get_fabric_node_id", coord))
        return FabricNodeId(MeshId(0), node)

    def create_submesh(
        self, submesh_shape: MeshShape, offset: MeshCoordinate | None = None
    ) -> Device:
        """A rectangle of its chips, as a device with tensors and a program cache of its own."""
        name = "MeshDevice.create_submesh"
        shape = require(name, "submesh_shape", submesh_shape, MeshShape)
        top, left = (0, 0, *(optional(name, "offset", offset, MeshCoordinate) or ()))[-2:]
        native = self._native.submesh(*rows_and_columns(name, shape), top, left)
        ids = [self._ids[index] for index in native.indices_in(self._native)]
        self._submeshes.append(Device._of(native, shape, ids))
        return self._submeshes[-1]

    def create_submeshes(self, submesh_shape: MeshShape) -> list[Device]:
        """As many as cover the mesh, row by row."""
        name = "MeshDevice.create_submeshes"
        shape = require(name, "submesh_shape", submesh_shape, MeshShape)
        axes = [
            *zip(rows_and_columns(name, self.shape), rows_and_columns(name, shape), strict=True)
        ]
        if any(extent % step for extent, step in axes):
            raise BadValueError.here(f"ttnn.{name}: {shape} does not divide {self.shape}")
        corners = itertools.product(*(range(0, extent, step) for extent, step in axes))
        return [self.create_submesh(shape, MeshCoordinate(corner)) for corner in corners]

    def get_submeshes(self) -> list[Device]:
        return [each for each in self._submeshes if each._native.is_open]

    def reshape(self, new_shape: MeshShape) -> None:
        """The chips keep their order, and are linked as the new shape has them."""
        name = "MeshDevice.reshape"
        extents = rows_and_columns(name, require(name, "new_shape", new_shape, MeshShape))
        if extents != rows_and_columns(name, self.shape):
            self._native.reshape(*extents)
            note_reshaped(self._native.topology)
        self.shape = new_shape
        self._native.has_one_axis = len(new_shape) == 1

    def quiesce_devices(self) -> None:
        """A launch has ended when it returns, so there is nothing to wait for."""

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise lacking("ttnn.Device", name)

    def __repr__(self) -> str:
        which = self.id() if len(self._ids) == 1 else self.shape
        return f"{'Mesh' * (len(self._ids) > 1)}Device({which}, simulated {self._native.chip.name})"


_implicit: dict[tuple[str, int], Device] = {}


def implicit_device(chips: int = 1) -> Device:
    """Where a launch runs if its tensors are all on the host, and have so many shards."""
    chip = _launch.default_chip()
    if (chip.name, chips) not in _implicit:
        row = _runtime.Topology(1, chips, _runtime.FabricConfig.DISABLED)
        native = _runtime.Device(chip, row)
        _implicit[chip.name, chips] = Device._of(native, MeshShape(chips), range(chips))
    return _implicit[chip.name, chips]


def get_num_devices() -> int:
    """Four, unless the launcher's `--num-devices` says otherwise."""
    return overrides.num_devices or 4


def open_device(
    device_id: int = 0,
    *,
    l1_small_size: int = 0,
    trace_region_size: int = 0,
    num_command_queues: int = 1,
    worker_l1_size: int = 0,
    dispatch_core_config: object = None,
) -> Device:
    """Opens a new device. `l1_small_size` sets the top of L1 aside; the others have no effect."""
    device = Device(device_id)
    device._reserve_small_l1(l1_small_size)
    return device


def close_device(device: Device) -> None:
    require("close_device", "device", device, Device)._native.close()


def synchronize_device(
    device: Device, cq_id: int | None = None, sub_device_ids: object = ()
) -> None:
    """A launch has ended when it returns, so there is never anything to wait for."""
    require_queue("synchronize_device", cq_id)
    require("synchronize_device", "device", device, Device)._native.require_open()
