"""Moves tensors between NumPy or PyTorch, the host and devices. None of it takes device time."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tilewright import _checks as checks
from tilewright._errors import BadTypeError, BadValueError, Location
from tilewright._runtime import DataType, Layout
from tilewright.ttnn._checks import optional, require
from tilewright.ttnn._device import Device
from tilewright.ttnn._mappers import MeshToTensor, ReplicateTensorToMesh, TensorToMesh
from tilewright.ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig
from tilewright.ttnn._mesh import MeshDevice, MeshTensor, get_device_tensors, spmd
from tilewright.ttnn._tensor import Tensor

# Importing ml_dtypes can take most of a second, so only arrays that users get are of its type.
_BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

_NUMPY_TYPES: dict[DataType, Any] = {
    DataType.BFLOAT16: _BFLOAT16,
    DataType.FLOAT32: np.float32,
    DataType.BFLOAT8_B: np.float32,
    DataType.BFLOAT4_B: np.float32,
    DataType.INT32: np.int32,
    DataType.UINT32: np.uint32,
    DataType.UINT16: np.uint16,
    DataType.UINT8: np.uint8,
}


def _for_users(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype != _BFLOAT16:
        return array
    import ml_dtypes

    return np.asarray(array.view(ml_dtypes.bfloat16))


def _widened(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype != _BFLOAT16:
        return array
    bits = array.view(np.uint16).astype(np.uint32)
    bits <<= 16
    return bits.view(np.float32)


def _default_dtype(array: NDArray[Any]) -> DataType:
    if array.dtype in (_BFLOAT16, np.float16):
        return DataType.BFLOAT16
    if array.dtype.name.startswith("float"):
        return DataType.FLOAT32
    exact = [dtype for dtype, host in _NUMPY_TYPES.items() if host == array.dtype]
    return exact[0] if exact else DataType.INT32


def _require_fit(function: str, array: NDArray[Any], wanted: np.dtype[Any]) -> None:
    """Rounding is no loss, but wrapping is, and so is a finite number that becomes infinite."""
    if np.can_cast(array.dtype, wanted) or array.size == 0:
        return
    if wanted.kind in "iu":
        extremes = array.min().item(), array.max().item()
        outside = [x for x in extremes if not np.iinfo(wanted).min <= x <= np.iinfo(wanted).max]
    elif wanted.kind == "f":
        with np.errstate(over="ignore"):
            outside = array[np.isinf(array.astype(wanted)) & np.isfinite(array)][:1].tolist()
    else:
        return
    if outside:
        raise BadValueError.here(
            f"ttnn.{function}: the values do not fit {wanted}: one is {outside[0]}",
            "to keep the bits of integers, view the array as that type first",
        )


def _from_array(
    function: str,
    array: NDArray[Any],
    dtype: object,
    layout: object,
    device: object,
    memory_config: object,
    mesh_mapper: object = None,
) -> Tensor:
    mapper = optional(function, "mesh_mapper", mesh_mapper, TensorToMesh)
    mesh = device if isinstance(device, MeshDevice) else None
    mapper = mapper or (ReplicateTensorToMesh(mesh) if mesh else None)
    pieces = mapper._split(array) if mapper else [array]
    places = device._members() if isinstance(device, Device) else [device] * len(pieces)
    if len(places) != len(pieces):
        raise BadValueError.here(
            f"ttnn.{function}: 'mesh_mapper' must be for the {len(places)} of 'device', "
            f"not for {len(pieces)} devices"
        )
    shards = [
        _upload(function, piece, dtype, layout, place, memory_config)
        for piece, place in zip(pieces, places, strict=True)
    ]
    return MeshTensor(shards, mesh) if mesh or len(shards) > 1 else shards[0]


def _upload(
    function: str,
    array: NDArray[Any],
    dtype: object,
    layout: object,
    device: object,
    memory_config: object,
) -> Tensor:
    if array.dtype != _BFLOAT16 and not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise BadTypeError.here(f"ttnn.{function}: {array.dtype} is not a type of real numbers")
    chosen = optional(function, "dtype", dtype, DataType) or _default_dtype(array)
    owner = optional(function, "device", device, Device)
    config = optional(function, "memory_config", memory_config, MemoryConfig) or DRAM_MEMORY_CONFIG
    chosen_layout = optional(function, "layout", layout, Layout) or Layout.TILE
    tensor = Tensor._allocate(array.shape, chosen, chosen_layout, owner, config)
    host_type, write = np.dtype(_NUMPY_TYPES[chosen]), tensor._native.write
    if host_type != _BFLOAT16:
        array = _widened(array)
    elif array.dtype != _BFLOAT16:
        host_type, write = np.dtype(np.float32), tensor._native.write_rounded
    _require_fit(function, array, host_type)
    if host_type.kind in "iu" and array.dtype.kind not in "biu" and (array % 1 != 0).any():
        raise BadValueError.here(
            f"ttnn.{function}: {array[array % 1 != 0][0]} is not a whole number of {host_type}",
            "round the values first",
        )
    elements = np.ascontiguousarray(array, dtype=host_type)
    write(elements.reshape(-1).view(np.uint8))
    return tensor


def _report_unwritten(function: str, tensor: Tensor) -> None:
    unwritten, pages = tensor._native.unwritten_pages
    if unwritten:
        made = Location(*tensor._native.allocated_at)
        checks.report(
            "unwritten-output",
            f"ttnn.{function} reads a tensor of which nothing has written {unwritten} of {pages} "
            "pages; on a card they hold whatever the memory held before",
            notes=[(made, "it is allocated here")] if made.line else [],
        )


def _to_array(function: str, tensor: object, mesh_composer: object = None) -> NDArray[Any]:
    shards = get_device_tensors(require(function, "tensor", tensor, Tensor))
    if composer := optional(function, "mesh_composer", mesh_composer, MeshToTensor):
        return composer._join([_to_array(function, shard) for shard in shards])
    if len(shards) > 1:
        raise BadValueError.here(
            f"ttnn.{function}: 'mesh_composer' must be given for a tensor of {len(shards)} shards",
            "or take one of them from ttnn.get_device_tensors",
        )
    source = shards[0]
    if source._device is not None:
        source._device._native.require_open()
    array = np.empty(source.shape, _NUMPY_TYPES[source.dtype])
    source._native.read(array.reshape(-1).view(np.uint8))
    _report_unwritten(function, source)
    return array


def from_numpy(
    tensor: NDArray[Any],
    dtype: DataType | None = None,
    *,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
    mesh_mapper: TensorToMesh | None = None,
) -> Tensor:
    """Copies an array, rounding to nearest even. By default it is tiled and in DRAM."""
    if not isinstance(tensor, np.ndarray):
        raise BadTypeError.here(f"ttnn.from_numpy needs a NumPy array, not {type(tensor).__name__}")
    array = tensor.view(_BFLOAT16) if tensor.dtype.name == "bfloat16" else tensor
    return _from_array("from_numpy", array, dtype, layout, device, memory_config, mesh_mapper)


def from_buffer(
    buffer: Sequence[float],
    shape: Sequence[int],
    dtype: DataType,
    device: Device,
    layout: Layout | None = None,
    memory_config: MemoryConfig | None = None,
) -> Tensor:
    """Makes a tensor of a flat list of numbers. By default it is row-major and in DRAM."""
    array = np.asarray(buffer)
    if array.size != math.prod(shape):
        raise BadValueError.here(
            f"ttnn.from_buffer: {array.size} numbers do not fill the shape {tuple(shape)}"
        )
    layout = layout or Layout.ROW_MAJOR
    return _from_array("from_buffer", array.reshape(shape), dtype, layout, device, memory_config)


def to_numpy(
    tensor: Tensor, dtype: Any = None, *, mesh_composer: MeshToTensor | None = None
) -> NDArray[Any]:
    """Copies a tensor to an array; bfloat16 is that of `ml_dtypes`."""
    array = _to_array("to_numpy", tensor, mesh_composer)
    if dtype is None:
        return _for_users(array)
    array = _widened(array)
    _require_fit("to_numpy", array, np.dtype(dtype))
    with np.errstate(invalid="ignore"):  # Wormhole's NaNs are signalling ones.
        return array.astype(dtype, copy=False)


def only_element(tensor: Tensor) -> Any:
    return _widened(_to_array("Tensor.item", tensor)).item()


def _elements_of(tensor: Any) -> NDArray[Any]:
    torch = sys.modules["torch"]
    if tensor.dtype != torch.bfloat16:
        return np.asarray(tensor.numpy(force=True))
    return np.asarray(tensor.detach().view(torch.int16).numpy(force=True)).view(_BFLOAT16)


def array_of(tensor: Any) -> NDArray[Any]:
    """A PyTorch tensor's elements, without a copy."""
    return _for_users(_elements_of(tensor))


def from_torch(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
    mesh_mapper: TensorToMesh | None = None,
) -> Tensor:
    """`from_numpy` for a PyTorch tensor."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(tensor, torch.Tensor):
        raise BadTypeError.here(
            f"ttnn.from_torch needs a torch.Tensor, not {type(tensor).__name__}",
            "for a NumPy array, call ttnn.from_numpy",
        )
    array = _elements_of(tensor)
    return _from_array("from_torch", array, dtype, layout, device, memory_config, mesh_mapper)


def to_torch(
    tensor: Tensor, dtype: Any = None, *, mesh_composer: MeshToTensor | None = None
) -> Any:
    """`to_numpy` for a PyTorch tensor."""
    import torch

    array = _to_array("to_torch", tensor, mesh_composer)
    if array.dtype == _BFLOAT16:
        result = torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    else:
        result = torch.from_numpy(array)
    if numpy_type := np.sctypeDict.get(str(dtype).removeprefix("torch.")):
        _require_fit("to_torch", _widened(array), np.dtype(numpy_type))
    return result if dtype is None else result.to(dtype)


def _copy(function: str, tensor: Tensor, device: Device | None, memory_config: object) -> Tensor:
    config = optional(function, "memory_config", memory_config, MemoryConfig) or DRAM_MEMORY_CONFIG
    return require(function, "tensor", tensor, Tensor)._moved(device, config)


@spmd
def to_device(tensor: Tensor, device: Device, memory_config: MemoryConfig | None = None) -> Tensor:
    """A tensor that is on the device already stays as it is, and is the result."""
    require("to_device", "device", device, Device)
    if require("to_device", "tensor", tensor, Tensor).device() is device:
        return Tensor(tensor._native.alias(), device, tensor._memory_config)
    return _copy("to_device", tensor, device, memory_config)


@spmd
def from_device(tensor: Tensor) -> Tensor:
    return _copy("from_device", tensor, None, None)
