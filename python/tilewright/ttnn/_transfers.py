"""Copies tensors between the host and a device, and converts them on the host, in no time."""

from __future__ import annotations

import numpy as np

from tilewright._errors import BadValueError
from tilewright._runtime import DataType, Layout
from tilewright.ttnn import tracer
from tilewright.ttnn._checks import optional, require, require_queue
from tilewright.ttnn._convert import note_write, to_array, upload, widened
from tilewright.ttnn._device import Device
from tilewright.ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig
from tilewright.ttnn._tensor import Tensor, is_block_float


def converted_on_host(
    tensor: Tensor, function: str, dtype: DataType | None = None, layout: Layout | None = None
) -> Tensor:
    if require(function, "tensor", tensor, Tensor).device() is not None:
        raise BadValueError.here(
            f"ttnn.{function}: the tensor must be on the host",
            f"on a device, call ttnn.{'to_layout' if layout else 'typecast'}",
        )
    if len(shards := tensor._shards()) > 1:
        converted = (converted_on_host(shard, function, dtype, layout) for shard in shards)
        return Tensor._gathered(converted, tensor._places() or (), None, DRAM_MEMORY_CONFIG)
    array, dtype = to_array(function, tensor), dtype or tensor.dtype
    if is_block_float(dtype):
        dtype, layout = (
            (DataType.BFLOAT16, layout) if layout == Layout.ROW_MAJOR else (dtype, Layout.TILE)
        )
    if "INT" in dtype.name and "INT" not in tensor.dtype.name:
        array = np.trunc(widened(array))
    tile = None if layout == Layout.ROW_MAJOR else tensor.tile
    result = upload(function, array, dtype, layout or tensor.layout, None, None, tile=tile)
    result._layout_left_out = tensor._layout_left_out and layout is None
    result._meant_for = tensor._meant_for
    return result


def to_dtype(tensor: Tensor, dtype: DataType) -> Tensor:
    """Converts a tensor on the host. Floats are cut toward zero to become integers."""
    return converted_on_host(tensor, "to_dtype", require("to_dtype", "dtype", dtype, DataType))


def _copy_into(function: str, source: Tensor, target: Tensor) -> None:
    if source.layout != target.layout and source._layout_left_out and source._device is None:
        source = converted_on_host(source, function, layout=target.layout)
    for name in ("shape", "dtype", "layout", "tile"):
        if getattr(source, name) != getattr(target, name):
            raise BadValueError.here(
                f"ttnn.{function}: the two tensors must have the same {name}, not "
                f"{getattr(source, name)} and {getattr(target, name)}"
            )
    places, room = source._places(), target._places()
    if places and room and {*places} < {*room}:  # It has shards for only some of the devices.
        target = target._view(target._native.on_chips([room.index(place) for place in places]))
    target._native.copy_from(source._native)


def _require_sides(function: str, host_tensor: Tensor, device_tensor: Tensor) -> Device:
    if require(function, "host_tensor", host_tensor, Tensor).device() is not None:
        raise BadValueError.here(f"ttnn.{function}: 'host_tensor' must be on the host")
    device = require(function, "device_tensor", device_tensor, Tensor).device()
    if device is None:
        raise BadValueError.here(f"ttnn.{function}: 'device_tensor' must be on a device")
    device._native.require_open()
    return device


def copy_host_to_device_tensor(
    host_tensor: Tensor, device_tensor: Tensor, cq_id: int | None = None
) -> None:
    """Overwrites a tensor where it lies, as the input of a trace needs."""
    name = "copy_host_to_device_tensor"
    require_queue(name, cq_id)
    note_write(name, _require_sides(name, host_tensor, device_tensor))
    _copy_into(name, host_tensor, device_tensor)


def copy_device_to_host_tensor(
    device_tensor: Tensor, host_tensor: Tensor, blocking: bool = True, cq_id: int | None = None
) -> None:
    name = "copy_device_to_host_tensor"
    require_queue(name, cq_id)
    _require_sides(name, host_tensor, device_tensor)
    device_tensor._require_readable()
    _copy_into(name, device_tensor, host_tensor)


def _copy(function: str, tensor: Tensor, device: Device | None, memory_config: object) -> Tensor:
    config = optional(function, "memory_config", memory_config, MemoryConfig) or DRAM_MEMORY_CONFIG
    result = require(function, "tensor", tensor, Tensor)._moved(device, config)
    tracer.note_call(f"ttnn.{function}", [tensor], {}, result)
    return result


def to_device(
    tensor: Tensor,
    device: Device,
    memory_config: MemoryConfig | None = None,
    *,
    queue_id: int | None = None,
    cq_id: int | None = None,
) -> Tensor:
    """A tensor that is on the device already stays as it is, and is the result."""
    require("to_device", "device", device, Device)
    present = require("to_device", "tensor", tensor, Tensor).device()
    if present and device in (present, present._whole):
        return tensor._view(tensor._native.alias())
    require_queue("to_device", queue_id or cq_id)
    note_write("to_device", device)
    return _copy("to_device", tensor, device, memory_config)


def from_device(
    tensor: Tensor, blocking: bool = True, *, queue_id: int | None = None, cq_id: int | None = None
) -> Tensor:
    require_queue("from_device", queue_id or cq_id)
    return _copy("from_device", tensor, None, None)
