"""`ttnn.device`: devices, and what can be asked without opening one."""

from tilewright import _launch, _program
from tilewright.ttnn._checks import require
from tilewright.ttnn._device import (
    Device,
    close_device,
    get_num_devices,
    open_device,
    synchronize_device,
)

__all__ = [
    "Device",
    "GetNumAvailableDevices",
    "ReadDeviceProfiler",
    "close_device",
    "get_dram_alignment",
    "get_l1_alignment",
    "get_max_worker_l1_unreserved_size",
    "get_num_devices",
    "open_device",
    "synchronize_device",
]


GetNumAvailableDevices = get_num_devices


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
