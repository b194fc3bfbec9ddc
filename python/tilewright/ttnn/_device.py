"""Simulated devices."""

from __future__ import annotations

import enum
from typing import TYPE_CHECKING, Any

from tilewright import _launch, _program, _runtime
from tilewright._errors import BadValueError
from tilewright._overrides import overrides
from tilewright.ttnn._checks import require, require_queue
from tilewright.ttnn._cores import CoreCoord as CoreCoord
from tilewright.ttnn._cores import CoreGrid
from tilewright.ttnn._mesh_shape import MeshShape
from tilewright.ttnn._namespaces import lacking


class Arch(enum.Enum):
    WORMHOLE_B0 = 2
    BLACKHOLE = 3


def arch_of(chip: _runtime.Chip) -> Arch:
    return next(arch for arch in Arch if arch.name.lower().startswith(chip.name))


class Device:
    """A simulated card; TILEWRIGHT_CHIP chooses its chip when it is opened."""

    shape = MeshShape(1, 1)  # In ttnn, every device is a mesh.

    def __init__(self, device_id: int) -> None:
        self._id = device_id
        self._native = _runtime.Device(_launch.default_chip())

    @staticmethod
    def _of_chip(chip: _runtime.Chip) -> Device:
        device = Device.__new__(Device)
        device._id, device._native = 0, _runtime.Device(chip)
        return device

    def id(self) -> int:
        return self._id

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

    def _members(self) -> list[Device]:
        return [self]

    def _reserve_small_l1(self, size: int) -> None:
        if not isinstance(size, int) or not 0 <= size < 2**32:
            raise BadValueError.here(f"'l1_small_size' must be a number of bytes, not {size!r}")
        for each in self._members():
            each._native.reserve_small_l1(size)

    def get_num_devices(self) -> int:
        return len(self._members())

    def get_device_ids(self) -> list[int]:
        return [each._id for each in self._members()]

    def num_program_cache_entries(self) -> int:
        return _runtime.cached_programs(self._native)

    def enable_program_cache(self) -> None:
        """It is on from the start."""
        for each in self._members():
            _runtime.enable_cache(each._native, True)

    def clear_program_cache(self) -> None:
        for each in self._members():
            _runtime.clear_cache(each._native)

    def disable_and_clear_program_cache(self) -> None:
        for each in self._members():
            _runtime.enable_cache(each._native, False)
        self.clear_program_cache()

    def set_program_cache_misses_allowed(self, allowed: bool) -> None:
        for each in self._members():
            _runtime.allow_misses(each._native, bool(allowed))

    def get_submeshes(self) -> list[Device]:
        """Tilewright lacks `create_submesh`, so there are none."""
        return []

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise lacking("ttnn.Device", name)

    def __repr__(self) -> str:
        return f"Device({self._id}, simulated {self._native.chip.name})"


_implicit: dict[str, Device] = {}


def implicit_device() -> Device:
    """Where a launch runs if its tensors are all on the host."""
    chip = _launch.default_chip().name
    if chip not in _implicit:
        _implicit[chip] = Device(0)
    return _implicit[chip]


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
    for each in require("close_device", "device", device, Device)._members():
        each._native.close()


def synchronize_device(
    device: Device, cq_id: int | None = None, sub_device_ids: object = ()
) -> None:
    """A launch has ended when it returns, so there is never anything to wait for."""
    require_queue("synchronize_device", cq_id)
    require("synchronize_device", "device", device, Device)._native.require_open()
