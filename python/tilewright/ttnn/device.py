"""`ttnn.device`: devices, and what can be asked without opening one."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from tilewright import _launch, _program
from tilewright.ttnn._checks import require
from tilewright.ttnn._device import (
    Arch,
    Device,
    arch_of,
    close_device,
    get_num_devices,
    open_device,
    synchronize_device,
)
from tilewright.ttnn._memory import BufferType
from tilewright.ttnn._runtime_settings import DispatchCoreAxis, DispatchCoreConfig, DispatchCoreType

__all__ = [
    "Arch",
    "CloseDevice",
    "CreateDevice",
    "Device",
    "DisableMemoryReports",
    "DispatchCoreAxis",
    "DispatchCoreConfig",
    "DispatchCoreType",
    "EnableMemoryReports",
    "GetDefaultDevice",
    "GetNumAvailableDevices",
    "GetNumPCIeDevices",
    "GetPCIeDeviceID",
    "ReadDeviceProfiler",
    "SetDefaultDevice",
    "close_device",
    "get_arch_name",
    "get_device_ids",
    "get_dram_alignment",
    "get_l1_alignment",
    "get_max_worker_l1_unreserved_size",
    "get_memory_view",
    "get_num_devices",
    "get_pcie_device_ids",
    "is_blackhole",
    "is_wormhole_b0",
    "manage_device",
    "open_device",
    "synchronize_device",
    "using_distributed_env",
]


GetNumAvailableDevices = GetNumPCIeDevices = get_num_devices
CloseDevice = close_device
_default: Device | None = None


def CreateDevice(
    device_id: int,
    num_command_queues: int = 1,
    l1_small_size: int = 0,
    trace_region_size: int = 0,
    dispatch_core_config: object = None,
    *,
    worker_l1_size: int = 0,
) -> Device:
    """`open_device`, with its arguments in another order."""
    return open_device(device_id, l1_small_size=l1_small_size)


@contextlib.contextmanager
def manage_device(device_id: int) -> Iterator[Device]:
    device = open_device(device_id)
    try:
        yield device
    finally:
        close_device(device)


def SetDefaultDevice(device: Device | None) -> None:
    """Only `GetDefaultDevice` looks at it."""
    global _default
    _default = device


def GetDefaultDevice() -> Device | None:
    return _default


def get_device_ids() -> list[int]:
    return list(range(get_num_devices()))


get_pcie_device_ids = get_device_ids


def GetPCIeDeviceID(device_id: int) -> int:
    """Every simulated chip is on a card of its own."""
    return device_id


def using_distributed_env() -> bool:
    """All simulated devices are in one process."""
    return False


def _arch(device: Device | None) -> Arch:
    return device.arch() if device else arch_of(_launch.default_chip())


def get_arch_name() -> str:
    return _arch(None).name.lower()


def is_wormhole_b0(device: Device | None = None) -> bool:
    return _arch(device) == Arch.WORMHOLE_B0


def is_blackhole(device: Device | None = None) -> bool:
    return _arch(device) == Arch.BLACKHOLE


def EnableMemoryReports() -> None:
    """A card's runtime then writes files about its memory. Tilewright has `get_memory_view`."""


DisableMemoryReports = EnableMemoryReports


class MemoryView(NamedTuple):
    num_banks: int
    total_bytes_per_bank: int
    total_bytes_allocated_per_bank: int
    total_bytes_free_per_bank: int
    largest_contiguous_bytes_free_per_bank: int


def get_memory_view(device: Device, buffer_type: BufferType) -> MemoryView:
    """How much of that memory the tensors take now."""
    kind = require("get_memory_view", "buffer_type", buffer_type, BufferType).name
    native = require("get_memory_view", "device", device, Device)._native
    banks, total, allocated, largest = native.usage(kind == "DRAM", kind == "L1_SMALL")
    return MemoryView(banks, total, allocated, total - allocated, largest)


def get_max_worker_l1_unreserved_size() -> int:
    """The bytes of a node's L1 that firmware leaves free, on the default chip."""
    return _launch.default_chip().usable_l1


def get_dram_alignment() -> int:
    return _program.dram_alignment(_launch.default_chip())


def get_l1_alignment() -> int:
    return _program.L1_ALIGNMENT


def ReadDeviceProfiler(device: Device) -> None:
    """A profile is complete when its launch returns, so nothing is left to read."""
    require("ReadDeviceProfiler", "device", device, Device)
