"""Moves tensors between NumPy or PyTorch, the host and devices. None of it takes device time."""

from __future__ import annotations

import sys
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from tilewright._errors import BadTypeError, BadValueError
from tilewright._runtime import DataType, Layout
from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._device import Device
from tilewright.ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig
from tilewright.ttnn._tensor import Tensor

_NUMPY_TYPES: dict[DataType, Any] = {
    DataType.BFLOAT16: ml_dtypes.bfloat16,
    DataType.FLOAT32: np.float32,
    DataType.BFLOAT8_B: np.float32,
    DataType.BFLOAT4_B: np.float32,
    DataType.INT32: np.int32,
    DataType.UINT32: np.uint32,
    DataType.UINT16: np.uint16,
    DataType.UINT8: np.uint8,
}


def _default_dtype(array: NDArray[Any]) -> DataType:
    if array.dtype in (ml_dtypes.bfloat16, np.float16):
        return DataType.BFLOAT16
    if array.dtype.kind == "f":
        return DataType.FLOAT32
    exact = [dtype for dtype, host in _NUMPY_TYPES.items() if host == array.dtype]
    return exact[0] if exact else DataType.INT32


def _from_array(
    function: str,
    array: NDArray[Any],
    dtype: object,
    layout: object,
    device: object,
    memory_config: object,
) -> Tensor:
    if not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise BadTypeError.here(f"ttnn.{function}: {array.dtype} is not a type of real numbers")
    chosen = optional(function, "dtype", dtype, DataType) or _default_dtype(array)
    owner = optional(function, "device", device, Device)
    config = optional(function, "memory_config", memory_config, MemoryConfig) or DRAM_MEMORY_CONFIG
    chosen_layout = optional(function, "layout", layout, Layout) or Layout.TILE
    tensor = Tensor._allocate(array.shape, chosen, chosen_layout, owner, config)
    host_type = np.dtype(_NUMPY_TYPES[chosen])
    if host_type.kind in "iu" and not (
        array.dtype.kind in "iu" and array.itemsize == host_type.itemsize
    ):
        limits = np.iinfo(host_type)
        if not limits.min <= float(array.min()) <= float(array.max()) <= limits.max:
            raise BadValueError.here(f"ttnn.{function}: the values do not fit {host_type}")
    elements = np.ascontiguousarray(array, dtype=host_type)
    tensor._native.write(elements.reshape(-1).view(np.uint8))
    return tensor


def _to_array(function: str, tensor: object) -> NDArray[Any]:
    source = require(function, "tensor", tensor, Tensor)
    if source._device is not None:
        source._device._native.require_open()
    array = np.empty(source.shape, _NUMPY_TYPES[source.dtype])
    source._native.read(array.reshape(-1).view(np.uint8))
    return array


def from_numpy(
    tensor: NDArray[Any],
    dtype: DataType | None = None,
    *,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """Copies an array, rounding to nearest even. By default it is tiled and in DRAM."""
    if not isinstance(tensor, np.ndarray):
        raise BadTypeError.here(f"ttnn.from_numpy needs a NumPy array, not {type(tensor).__name__}")
    return _from_array("from_numpy", tensor, dtype, layout, device, memory_config)


def to_numpy(tensor: Tensor, dtype: Any = None) -> NDArray[Any]:
    """Copies a tensor to an array; bfloat16 is that of `ml_dtypes`."""
    array = _to_array("to_numpy", tensor)
    return array if dtype is None else array.astype(dtype)


def from_torch(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """`from_numpy` for a PyTorch tensor."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(tensor, torch.Tensor):
        raise BadTypeError.here(
            f"ttnn.from_torch needs a torch.Tensor, not {type(tensor).__name__}",
            "for a NumPy array, call ttnn.from_numpy",
        )
    if tensor.dtype == torch.bfloat16:
        array = tensor.detach().view(torch.int16).numpy(force=True).view(ml_dtypes.bfloat16)
    else:
        array = tensor.numpy(force=True)
    return _from_array("from_torch", array, dtype, layout, device, memory_config)


def to_torch(tensor: Tensor, dtype: Any = None) -> Any:
    """`to_numpy` for a PyTorch tensor."""
    import torch

    array = _to_array("to_torch", tensor)
    if array.dtype == ml_dtypes.bfloat16:
        result = torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    else:
        result = torch.from_numpy(array)
    return result if dtype is None else result.to(dtype)


def _copy(function: str, tensor: Tensor, device: Device | None, memory_config: object) -> Tensor:
    config = optional(function, "memory_config", memory_config, MemoryConfig) or DRAM_MEMORY_CONFIG
    return require(function, "tensor", tensor, Tensor)._moved(device, config)


def to_device(tensor: Tensor, device: Device, memory_config: MemoryConfig | None = None) -> Tensor:
    return _copy("to_device", tensor, require("to_device", "device", device, Device), memory_config)


def from_device(tensor: Tensor) -> Tensor:
    return _copy("from_device", tensor, None, None)


def to_memory_config(tensor: Tensor, memory_config: MemoryConfig) -> Tensor:
    device = require("to_memory_config", "tensor", tensor, Tensor).device()
    return _copy("to_memory_config", tensor, device, memory_config)
