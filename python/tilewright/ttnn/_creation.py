"""Makes new tensors from a shape. They are filled on the host, which takes no device time."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._errors import BadTypeError, BadValueError, user_location
from tilewright._runtime import DataType, Layout
from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._convert import from_numpy
from tilewright.ttnn._device import Device
from tilewright.ttnn._memory import MemoryConfig
from tilewright.ttnn._mesh import get_device_tensors
from tilewright.ttnn._tensor import Tensor
from tilewright.ttnn._torch_types import datatype_of, is_torch_dtype

_Fill = Callable[[tuple[int, ...], DataType], NDArray[np.float32]]

# Every multiple of 2**-bits in [0, 1) is exact in the type, so none is rounded up to 1.
_EXACT_BITS = {"FLOAT32": 24, "BFLOAT16": 8, "BFLOAT8_B": 7, "BFLOAT4_B": 3}


def _zeros(shape: tuple[int, ...], dtype: DataType) -> NDArray[np.float32]:
    return np.zeros(shape, np.float32)


def _uniform(shape: tuple[int, ...], dtype: DataType) -> NDArray[np.float32]:
    if dtype.name not in _EXACT_BITS:
        raise BadTypeError.here(f"ttnn.rand: tensors of {dtype.name} are not supported")
    steps = 1 << _EXACT_BITS[dtype.name]
    if torch := sys.modules.get("torch"):
        draws = torch.randint(steps, shape, dtype=torch.int32, device="cpu").numpy()
    else:
        draws = np.random.randint(steps, size=shape, dtype=np.int32)
    return np.asarray(np.divide(draws, steps, dtype=np.float32))


def _create(
    function: str,
    fill: _Fill,
    shape: Sequence[int],
    dtype: object,
    layout: object,
    device: object,
    memory_config: object,
) -> Tensor:
    try:
        extents = tuple(map(operator.index, shape))
    except TypeError:
        raise BadTypeError.here(
            f"ttnn.{function}: 'shape' must be a sequence of integers, not {shape!r}"
        ) from None
    if any(extent < 0 for extent in extents):
        raise BadValueError.here(f"ttnn.{function}: the shape {extents} has a negative extent")
    if is_torch_dtype(dtype):
        dtype = datatype_of(dtype)
    chosen = optional(function, "dtype", dtype, DataType) or DataType.BFLOAT16
    return from_numpy(
        fill(extents, chosen),
        chosen,
        layout=optional(function, "layout", layout, Layout),
        device=optional(function, "device", device, Device),
        memory_config=optional(function, "memory_config", memory_config, MemoryConfig),
    )


def _zeros_like(
    function: str, tensor: Tensor, dtype: Any, layout: Any, device: Any, memory_config: Any
) -> Tensor:
    require(function, "tensor", tensor, Tensor)
    return _create(
        function,
        _zeros,
        tensor.shape,
        dtype or tensor.dtype,
        layout or tensor.layout,
        device or tensor.device(),
        memory_config or tensor.memory_config(),
    )


def _unwritten(tensor: Tensor) -> Tensor:
    for shard in get_device_tensors(tensor):
        shard._native.mark_unwritten(user_location())
    return tensor


def rand(
    shape: Sequence[int],
    dtype: DataType | Device | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """Uniform in [0, 1), from PyTorch's generator if PyTorch is imported, else from NumPy's.

    The device may also come second, as in `ttnn.rand(shape, device)`.
    """
    if isinstance(dtype, Device) and device is None:
        dtype, device = None, dtype
    return _create("rand", _uniform, shape, dtype, layout, device, memory_config)


def zeros(
    shape: Sequence[int],
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return _create("zeros", _zeros, shape, dtype, layout, device, memory_config)


def zeros_like(
    tensor: Tensor,
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return _zeros_like("zeros_like", tensor, dtype, layout, device, memory_config)


def empty(
    shape: Sequence[int],
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """On a card it holds whatever the memory held, so it must be written before it is used."""
    return _unwritten(_create("empty", _zeros, shape, dtype, layout, device, memory_config))


def empty_like(
    tensor: Tensor,
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return _unwritten(_zeros_like("empty_like", tensor, dtype, layout, device, memory_config))


def allocate_tensor_on_device(
    shape: Sequence[int],
    dtype: DataType,
    layout: Layout,
    mesh_device: Device,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    device = require("allocate_tensor_on_device", "mesh_device", mesh_device, Device)
    return empty(shape, dtype, layout, device, memory_config)
