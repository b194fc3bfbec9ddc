"""Makes new tensors from a shape. They are filled on the host, which takes no device time."""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright._checks import checks
from tilewright._errors import BadTypeError, BadValueError, user_location
from tilewright._overrides import overrides
from tilewright._runtime import DataType, Layout
from tilewright.ttnn._checks import optional, require, warn_of_form
from tilewright.ttnn._convert import placement_of, upload_by_default
from tilewright.ttnn._device import Device
from tilewright.ttnn._memory import MemoryConfig
from tilewright.ttnn._tensor import Tensor, TensorSpec, Tile
from tilewright.ttnn._torch_types import datatype_of, is_torch_dtype

_Fill = Callable[[tuple[int, ...], DataType], NDArray[np.float32]]

# Every multiple of 2**-bits in [0, 1) is exact in the type, so none is rounded up to 1.
_EXACT_BITS = {"FLOAT32": 24, "BFLOAT16": 8, "BFLOAT8_B": 7, "BFLOAT4_B": 3}


def _zeros(shape: tuple[int, ...], dtype: DataType) -> NDArray[np.float32]:
    return np.zeros(shape, np.float32)


def _uniform(seed: int, shape: tuple[int, ...], dtype: DataType) -> NDArray[np.float32]:
    if dtype.name not in _EXACT_BITS:
        raise BadTypeError.here(f"ttnn.rand: tensors of {dtype.name} are not supported")
    steps = 1 << _EXACT_BITS[dtype.name]
    if seed:
        draws = np.random.default_rng(seed).integers(steps, size=shape, dtype=np.int32)
    elif torch := sys.modules.get("torch"):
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
    tile: Tile | None = None,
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
    usual = DataType.FLOAT32 if overrides.promotes_to_float32 else DataType.BFLOAT16
    chosen = optional(function, "dtype", dtype, DataType) or usual
    given = optional(function, "layout", layout, Layout)
    return upload_by_default(
        function, fill(extents, chosen), chosen, given, device, memory_config, tile=tile
    )


def _zeros_like(
    function: str, tensor: Tensor, dtype: Any, layout: Any, device: Any, memory_config: Any
) -> Tensor:
    require(function, "tensor", tensor, Tensor)
    left_out = tensor._layout_left_out and tensor.layout == Layout.ROW_MAJOR
    return _create(
        function,
        _zeros,
        tensor.shape,
        dtype or tensor.dtype,
        layout or (None if left_out else tensor.layout),
        device or tensor.device(),
        memory_config or tensor.memory_config(),
        None if layout == Layout.ROW_MAJOR else tensor.tile,
    )


def _want_device(function: str, device: Device | None) -> None:
    if device is None:
        warn_of_form(f"ttnn.{function}", "it needs 'device'")


def _unwritten(make: Callable[..., Tensor], *arguments: Any) -> Tensor:
    with checks("card=off"):  # It only seems to write, so a trace has nothing against it.
        tensor = make(*arguments)
    tensor._native.mark_unwritten(user_location())
    return tensor


def rand(
    shape: Sequence[int],
    dtype: DataType | Device | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
    *,
    low: float = 0.0,
    high: float = 1.0,
    seed: int = 0,
) -> Tensor:
    """Uniform from `low` up to `high`, and tiled by default, as in ttnn.

    Without a seed it draws from PyTorch's generator if PyTorch is imported, else from NumPy's.
    The device may also come second, as in `ttnn.rand(shape, device)`.
    """
    if isinstance(dtype, Device) and device is None:
        dtype, device = None, dtype
    if not low <= high:
        raise BadValueError.here(f"ttnn.rand: 'high' must be at least {low}, not {high}")

    def fill(extents: tuple[int, ...], chosen: DataType) -> NDArray[np.float32]:
        return np.float32(low) + np.float32(high - low) * _uniform(seed, extents, chosen)

    tensor = _create("rand", fill, shape, dtype, layout or Layout.TILE, device, memory_config)
    _want_device("rand", device)
    return tensor


def zeros(
    shape: Sequence[int],
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    tensor = _create("zeros", _zeros, shape, dtype, layout, device, memory_config)
    tensor._dtype_left_out = dtype is None
    return tensor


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
    tensor = _unwritten(_create, "empty", _zeros, shape, dtype, layout, device, memory_config)
    _want_device("empty", device)
    return tensor


def empty_like(
    tensor: Tensor,
    dtype: DataType | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    return _unwritten(_zeros_like, "empty_like", tensor, dtype, layout, device, memory_config)


def _arguments_of(
    function: str, shape: Any, dtype: Any, layout: Any, device: Any, memory_config: Any
) -> tuple[Any, Any, Any, Device, Any, Tile | None]:
    """Those of `_create`. After a `TensorSpec`, a device by position arrives as `dtype`."""
    tile = None
    if isinstance(shape, TensorSpec):
        spec, device = shape, dtype or device
        shape, dtype, layout = spec.shape, spec.dtype, spec.layout
        memory_config, tile = placement_of(spec), spec.tile
    return (
        shape,
        dtype,
        layout,
        require(function, "mesh_device", device, Device),
        memory_config,
        tile,
    )


def allocate_tensor_on_device(
    shape: Sequence[int] | TensorSpec,
    dtype: DataType | Device | None = None,
    layout: Layout | None = None,
    mesh_device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """`empty`. A `TensorSpec` may stand for all but the device."""
    given = shape, dtype, layout, mesh_device, memory_config
    return _unwritten(_create, "empty", _zeros, *_arguments_of("allocate_tensor_on_device", *given))


def allocate_tensor_on_host(
    shape: Sequence[int] | TensorSpec,
    dtype: DataType | Device | None = None,
    layout: Layout | None = None,
    mesh_device: Device | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """Room for what `copy_device_to_host_tensor` reads from such a tensor."""
    given = shape, dtype, layout, mesh_device, memory_config
    arguments = _arguments_of("allocate_tensor_on_host", *given)
    one = _unwritten(_create, "empty", _zeros, *arguments[:3], None, None, arguments[-1])
    count = arguments[3].get_num_devices()
    if count == 1:
        return one
    return Tensor._gathered([one] * count, range(count), None, one._memory_config)
