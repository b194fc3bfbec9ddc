"""Makes tensors of NumPy's and PyTorch's, and reads them back. None of it takes device time."""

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
from tilewright.ttnn import tracer
from tilewright.ttnn._checks import optional, require, require_queue
from tilewright.ttnn._device import Device
from tilewright.ttnn._mappers import MeshToTensor, TensorToMesh
from tilewright.ttnn._memory import DRAM_MEMORY_CONFIG, MemoryConfig
from tilewright.ttnn._tensor import Tensor, TensorSpec, Tile, is_block_float
from tilewright.ttnn._tile import FULL_TILE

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


def widened(array: NDArray[Any]) -> NDArray[Any]:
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


# ttnn has no type for these, and takes the nearest that is unsigned.
_UNSIGNED = {"int64": DataType.UINT32, "int16": DataType.UINT16, "bool": DataType.UINT8}


def _ttnn_dtype(function: str, array: NDArray[Any]) -> DataType:
    dtype = _UNSIGNED.get(array.dtype.name)
    if dtype and array.size and array.min() < 0:
        checks.report(
            "card",
            f"ttnn.{function}: on a card, {array.dtype} becomes {dtype.name.lower()}, in which "
            f"{array.min()} wraps around; here it becomes int32",
            "give dtype=ttnn.int32",
        )
        dtype = None
    return dtype or _default_dtype(array)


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


def from_array(
    function: str,
    array: NDArray[Any],
    dtype: object,
    layout: object,
    device: object,
    memory_config: object,
    mesh_mapper: object = None,
    pad_value: float | None = None,
    tile: Tile | None = None,
) -> Tensor:
    mapper = optional(function, "mesh_mapper", mesh_mapper, TensorToMesh)
    owner = optional(function, "device", device, Device)
    if mapper and owner and mapper._mesh_size != owner.get_num_devices():
        raise BadValueError.here(
            f"ttnn.{function}: 'mesh_mapper' must be for the {owner.get_num_devices()} of "
            f"'device', not for {mapper._mesh_size} devices"
        )

    def uploaded(piece: NDArray[Any], place: Device | None) -> Tensor:
        return upload(function, piece, dtype, layout, place, memory_config, pad_value, tile)

    if mapper is None or (owner and mapper._replicates):
        return uploaded(array, owner)
    pieces, places = mapper._split(array)
    note_write(function, owner)
    config = optional(function, "memory_config", memory_config, MemoryConfig) or DRAM_MEMORY_CONFIG
    result = Tensor._gathered((uploaded(piece, None) for piece in pieces), places, owner, config)
    if mapper._mesh_size == 1:
        result._meant_for = None
    return result


def upload(
    function: str,
    array: NDArray[Any],
    dtype: object,
    layout: object,
    device: object,
    memory_config: object,
    pad_value: float | None = None,
    tile: Tile | None = None,
) -> Tensor:
    if array.dtype != _BFLOAT16 and not np.can_cast(array.dtype, np.float64, "same_kind"):
        raise BadTypeError.here(f"ttnn.{function}: {array.dtype} is not a type of real numbers")
    chosen = optional(function, "dtype", dtype, DataType) or _default_dtype(array)
    owner = optional(function, "device", device, Device)
    config = optional(function, "memory_config", memory_config, MemoryConfig) or DRAM_MEMORY_CONFIG
    chosen_layout = optional(function, "layout", layout, Layout) or Layout.TILE
    tile = optional(function, "tile", tile, Tile) or FULL_TILE
    if tile != FULL_TILE and chosen_layout != Layout.TILE:
        raise BadValueError.here(
            f"ttnn.{function}: a row-major tensor cannot have a 'tile' of {tile.tile_shape}",
            "give layout=ttnn.TILE_LAYOUT",
        )
    tensor = Tensor._allocate(array.shape, chosen, chosen_layout, owner, config, tile)
    note_write(function, owner)
    if pad_value and chosen_layout == Layout.TILE:
        rows = np.atleast_2d(widened(array))
        margins = [
            (0, padded - real) for padded, real in zip(tensor.padded_shape, rows.shape, strict=True)
        ]
        filled = np.pad(rows.astype(np.float64), margins, constant_values=pad_value)
        whole = upload(function, filled, chosen, chosen_layout, None, None, tile=tile)._native
        tensor._native.copy_pages(0, whole, 0, whole.unwritten_pages[1])
        return tensor
    host_type, write = np.dtype(_NUMPY_TYPES[chosen]), tensor._native.write
    if host_type != _BFLOAT16:
        array = widened(array)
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


def note_write(function: str, device: Device | None) -> None:
    if device and device._native.is_capturing:
        checks.report(
            "card",
            f"ttnn.{function}: on a card, ttnn refuses writes while a trace is captured; here it "
            "happens now, and a replay does not repeat it",
            "write before ttnn.begin_trace_capture",
        )


def upload_by_default(
    function: str,
    array: NDArray[Any],
    dtype: DataType | None,
    layout: Layout | None,
    device: object,
    memory_config: object,
    mesh_mapper: object = None,
    pad_value: float | None = None,
    tile: Tile | None = None,
) -> Tensor:
    """With ttnn's defaults: rows, unless the type exists only in tiles."""
    dtype = optional(function, "dtype", dtype, DataType) or _ttnn_dtype(function, array)
    chosen = layout or (Layout.TILE if is_block_float(dtype) else Layout.ROW_MAJOR)
    tensor = from_array(
        function, array, dtype, chosen, device, memory_config, mesh_mapper, pad_value, tile
    )
    tensor._layout_left_out = layout is None
    return tensor


def _report_unwritten(function: str, tensor: Tensor) -> None:
    unwritten, pages = tensor._native.unwritten_pages
    if unwritten:
        made = Location(*tensor._native.allocated_at)
        reason = (
            f"nothing has written {unwritten} of {pages} pages; on a card they hold whatever the "
            "memory held before"
        )
        hint = ""
        if tensor._native.is_lost_to_trace:
            reason = f"a trace's replay has overwritten {unwritten} of {pages} pages"
            hint = "allocate it before ttnn.begin_trace_capture"
        checks.report(
            "unwritten-output",
            f"ttnn.{function} reads a tensor of which {reason}",
            hint,
            notes=[(made, "it is allocated here")] if made.line else [],
        )


def read(tensor: Tensor) -> NDArray[Any]:
    tensor._require_readable()
    array = np.empty(tensor.shape, _NUMPY_TYPES[tensor.dtype])
    tensor._native.read(array.reshape(-1).view(np.uint8))
    return array


def to_array(function: str, tensor: object, mesh_composer: object = None) -> NDArray[Any]:
    whole = require(function, "tensor", tensor, Tensor)
    shards = whole._shards()
    if composer := optional(function, "mesh_composer", mesh_composer, MeshToTensor):
        chosen = composer._choose(whole._places() or [0]) if len(shards) > 1 else [0]
        return composer._join([to_array(function, shards[index]) for index in chosen])
    if len(shards) > 1:
        raise BadValueError.here(
            f"ttnn.{function}: 'mesh_composer' must be given for a tensor of {len(shards)} shards",
            "or take one of them from ttnn.get_device_tensors",
        )
    array = read(shards[0])
    _report_unwritten(function, shards[0])
    return array


def from_numpy(
    tensor: NDArray[Any],
    dtype: DataType | None = None,
    *,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
    mesh_mapper: TensorToMesh | None = None,
    tile: Tile | None = None,
) -> Tensor:
    """Copies an array, rounding to nearest even. By default it is tiled and in DRAM."""
    if not isinstance(tensor, np.ndarray):
        raise BadTypeError.here(f"ttnn.from_numpy needs a NumPy array, not {type(tensor).__name__}")
    array = elements_of("from_numpy", tensor)
    return from_array(
        "from_numpy", array, dtype, layout, device, memory_config, mesh_mapper, tile=tile
    )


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
    return from_array("from_buffer", array.reshape(shape), dtype, layout, device, memory_config)


def to_numpy(
    tensor: Tensor, dtype: Any = None, *, mesh_composer: MeshToTensor | None = None
) -> NDArray[Any]:
    """Copies a tensor to an array; bfloat16 is that of `ml_dtypes`."""
    array = to_array("to_numpy", tensor, mesh_composer)
    if dtype is None:
        return _for_users(array)
    array = widened(array)
    _require_fit("to_numpy", array, np.dtype(dtype))
    with np.errstate(invalid="ignore"):  # Wormhole's NaNs are signalling ones.
        return array.astype(dtype, copy=False)


def only_element(tensor: Tensor) -> Any:
    return widened(to_array("Tensor.item", tensor)).item()


def _elements_of(tensor: Any) -> NDArray[Any]:
    torch = sys.modules["torch"]
    if tensor.dtype != torch.bfloat16:
        return np.asarray(tensor.numpy(force=True))
    return np.asarray(tensor.detach().view(torch.int16).numpy(force=True)).view(_BFLOAT16)


def array_of(tensor: Any) -> NDArray[Any]:
    """A PyTorch tensor's elements, without a copy."""
    return _for_users(_elements_of(tensor))


def _is_torch_tensor(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ()))


def elements_of(function: str, source: Any) -> NDArray[Any]:
    """Of a NumPy array or a PyTorch tensor."""
    if isinstance(source, np.ndarray):
        return source.view(_BFLOAT16) if source.dtype.name == "bfloat16" else source
    if _is_torch_tensor(source):
        return _elements_of(source)
    raise BadTypeError.here(
        f"ttnn.{function} needs a NumPy array or a torch.Tensor, not {type(source).__name__}"
    )


def from_torch(
    tensor: Any,
    dtype: DataType | None = None,
    *,
    spec: TensorSpec | None = None,
    tile: Tile | None = None,
    pad_value: float | None = None,
    layout: Layout | None = None,
    device: Device | None = None,
    memory_config: MemoryConfig | None = None,
    mesh_mapper: TensorToMesh | None = None,
    cq_id: int | None = None,
    preserve_nan_values: bool = False,
) -> Tensor:
    """Copies a PyTorch tensor, rounding to nearest even. By default it is row-major.

    `pad_value` fills the padding of its tiles. NaNs are always preserved, and None gives None.
    """
    if tensor is None:
        return tensor  # type: ignore[return-value]
    require_queue("from_torch", cq_id)
    if not _is_torch_tensor(tensor):
        raise BadTypeError.here(
            f"ttnn.from_torch needs a torch.Tensor, not {type(tensor).__name__}",
            "for a NumPy array, call ttnn.from_numpy",
        )
    if spec is not None:
        if dtype or layout or memory_config or tuple(spec.shape) != tuple(tensor.shape):
            raise BadValueError.here(
                "ttnn.from_torch: 'spec' must have the tensor's shape, and stands for 'dtype', "
                "'layout' and 'memory_config'"
            )
        dtype, layout, memory_config = spec.dtype, spec.layout, placement_of(spec)
        tile = spec.tile or tile
    place = device, memory_config, mesh_mapper
    result = upload_by_default(
        "from_torch", _elements_of(tensor), dtype, layout, *place, pad_value, tile
    )
    tracer.note_call("ttnn.from_torch", [tensor], {}, result)
    return result


def placement_of(spec: TensorSpec) -> MemoryConfig:
    return spec.memory_config or MemoryConfig(buffer_type=spec.buffer_type)


def to_torch(
    tensor: Tensor,
    dtype: Any = None,
    *,
    torch_rank: int | None = None,
    mesh_composer: MeshToTensor | None = None,
    device: Device | None = None,
    cq_id: int | None = None,
) -> Any:
    """`to_numpy` for a PyTorch tensor. `torch_rank` drops leading extents of 1."""
    require_queue("to_torch", cq_id)
    import torch

    array = to_array("to_torch", tensor, mesh_composer)
    if torch_rank is not None:
        array = array.squeeze(tuple(range(array.ndim - torch_rank)))
    if array.dtype == _BFLOAT16:
        result = torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    else:
        result = torch.from_numpy(array)
    if numpy_type := np.sctypeDict.get(str(dtype).removeprefix("torch.")):
        _require_fit("to_torch", widened(array), np.dtype(numpy_type))
    result = result if dtype is None else result.to(dtype)
    tracer.note_call("ttnn.to_torch", [tensor], {}, result)
    return result
