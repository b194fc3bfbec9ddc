"""The tensor class."""

from __future__ import annotations

import enum
import math
import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tilewright import _program, _runtime
from tilewright._errors import BadValueError, Error, user_location
from tilewright.ttnn._checks import require
from tilewright.ttnn._device import Device
from tilewright.ttnn._memory import BufferType, MemoryConfig, config_of
from tilewright.ttnn._namespaces import lacking
from tilewright.ttnn._shape import Shape as Shape
from tilewright.ttnn._tile import FULL_TILE
from tilewright.ttnn._tile import TILE_SIZE as TILE_SIZE
from tilewright.ttnn._tile import Tile as Tile


def is_block_float(dtype: _runtime.DataType) -> bool:
    return dtype in (_runtime.DataType.BFLOAT8_B, _runtime.DataType.BFLOAT4_B)


def tile_size(dtype: _runtime.DataType) -> int:
    """The bytes of one tile."""
    return _runtime.tile_bytes(require("tile_size", "dtype", dtype, _runtime.DataType))


class Relatives:
    """The tensors that share one storage. A tensor's `==` launches, so they go by identity."""

    def __init__(self, tensors: Iterable[Tensor]) -> None:
        self._all = weakref.WeakValueDictionary({id(tensor): tensor for tensor in tensors})

    def add(self, tensor: Tensor) -> None:
        self._all[id(tensor)] = tensor

    def __iter__(self) -> Iterator[Tensor]:
        return iter(list(self._all.values()))


class StorageType(enum.Enum):
    HOST = 0
    DEVICE = 1


class TensorSpec(NamedTuple):
    """All that is needed to allocate a tensor."""

    shape: Sequence[int]
    dtype: _runtime.DataType
    layout: _runtime.Layout
    buffer_type: BufferType = BufferType.DRAM
    memory_config: MemoryConfig | None = None  # If it is given, it stands for `buffer_type`.
    tile: Tile | None = None


class Tensor:
    """Its constructor and conversions are in _members.py, and its operators in _operators.py."""

    tile = FULL_TILE
    _layout_left_out = False  # See _default_layout.py.
    _dtype_left_out = False  # See _default_type.py.
    _relatives: Relatives
    _meant_for: Sequence[int] | None = None  # On the host: the devices of its shards.

    @staticmethod
    def _of(storage: _runtime.Tensor, device: Device | None, config: MemoryConfig) -> Tensor:
        tensor = object.__new__(Tensor)
        tensor._bind(storage, device, config)
        tensor._relatives = Relatives([tensor])
        return tensor

    def _view(self, storage: _runtime.Tensor) -> Tensor:
        device = self._device._relative(storage.device) if self._device and storage.device else None
        view = Tensor._of(storage, device, self._memory_config)
        if storage.chips == self._native.chips:
            view._meant_for = self._meant_for
        view._relate_to(self)
        return view

    def _relate_to(self, source: Tensor) -> None:
        """For a tensor that shares the storage of `source`."""
        self._layout_left_out, self._relatives = source._layout_left_out, source._relatives
        self._relatives.add(self)

    def _bind(
        self, storage: _runtime.Tensor, device: Device | None, memory_config: MemoryConfig
    ) -> None:
        self._storage: _runtime.Tensor | None = storage
        self._device = device
        self._memory_config = memory_config
        self.shape = Shape(storage.shape)
        self.padded_shape = Shape(storage.padded_shape or [1])
        self.dtype = storage.dtype
        self.layout = storage.layout
        if storage.tile != self.tile.tile_shape:
            self.tile = Tile(storage.tile)

    @staticmethod
    def _allocate(
        shape: Sequence[int],
        dtype: _runtime.DataType,
        layout: _runtime.Layout,
        device: Device | None,
        config: MemoryConfig,
        tile: Tile = FULL_TILE,
    ) -> Tensor:
        native = device._native if device else None
        storage = _runtime.Tensor(shape, dtype, layout, native, config._native(), tile.tile_shape)
        return Tensor._of(storage, device, config_of(storage.memory))

    @staticmethod
    def _gathered(
        shards: Iterable[Tensor], places: Sequence[int], device: Device | None, config: MemoryConfig
    ) -> Tensor:
        """Of copies of like tensors, for the devices of a mesh that have these indices."""
        for index, shard in enumerate(shards):
            if index == 0:
                result = shard._like(device, config, places)
            result._native.on_chips([index]).copy_from(shard._native)
        return result

    def _like(
        self, device: Device | None, config: MemoryConfig, places: Sequence[int] | None
    ) -> Tensor:
        """With room on those devices of the mesh; without `places`, on all."""
        if device and places is not None:
            if max(places) >= device.get_num_devices():
                raise BadValueError.here(
                    f"a tensor with shards for {max(places) + 1} devices does not fit {device}"
                )
            device = device._relative(device._native.part(places))
        chips = 1 if places is None else len(places)
        storage = self._native.like(device._native if device else None, config._native(), chips)
        result = Tensor._of(storage, device, config_of(storage.memory))
        result._layout_left_out = self._layout_left_out
        result._meant_for = None if device else places
        return result

    def _places(self) -> Sequence[int] | None:
        """The indices in their mesh of its shards' devices. None if it is a lone tensor."""
        if self._native.chips == 1:
            return self._meant_for
        if self._device and self._device._whole:
            return self._device._native.indices_in(self._device._whole._native)
        return self._meant_for or range(self._native.chips)

    def _shards(self) -> list[Tensor]:
        count = self._native.chips
        return (
            [self._view(self._native.on_chips([i])) for i in range(count)] if count > 1 else [self]
        )

    def _moved(self, device: Device | None, config: MemoryConfig) -> Tensor:
        self._require_readable()
        result = self._like(device, config, None if device and device._whole else self._places())
        result._native.copy_from(self._native)
        return result

    def _require_readable(self) -> None:
        if self._device is None:
            return
        self._device._native.require_open()
        if self._device._native.is_capturing:
            raise BadValueError.here(
                "a tensor cannot be read while its device captures a trace, since nothing runs",
                "read it after ttnn.execute_trace",
            )

    def _on(self, device: Device) -> Tensor:
        """Itself, or a copy on the device if it is on the host."""
        return self if self._device else self._moved(device, self._memory_config)

    @property
    def _native(self) -> _runtime.Tensor:
        if self._storage is None:
            raise Error.here("the tensor has no memory here")
        return self._storage

    def _buffer(self) -> _program.Buffer:
        if self._device is None:
            raise BadValueError.here(
                "the tensor is on the host, where it has no address", "use ttnn.to_device"
            )
        return _program.buffer_of(self._native)

    def buffer_address(self) -> int:
        """The same in every bank, and on every core that has a shard."""
        return self._buffer().address

    def buffer_num_pages(self) -> int:
        return self._buffer().pages

    def buffer_page_size(self) -> int:
        return _program.page_bytes(self._native)

    def buffer_aligned_page_size(self) -> int:
        return self._buffer().page_stride

    def volume(self) -> int:
        """With the padding."""
        return math.prod(self.padded_shape)

    def logical_volume(self) -> int:
        return math.prod(self.shape)

    def is_sharded(self) -> bool:
        return self._memory_config.is_sharded()

    def device(self) -> Device | None:
        return self._device

    def memory_config(self) -> MemoryConfig:
        return self._memory_config._copy()

    def is_allocated(self) -> bool:
        return self._storage is None or self._storage.is_allocated

    def get_tile(self) -> Tile:
        return self.tile

    def deallocate(self, force: bool = False) -> None:
        """Frees the memory if no other tensor shares it, or with `force` in any case."""
        self._native.deallocate(bool(force), user_location())

    def storage_type(self) -> StorageType:
        return StorageType.DEVICE if self._device else StorageType.HOST

    def get_dtype(self) -> _runtime.DataType:
        return self.dtype

    def get_layout(self) -> _runtime.Layout:
        return self.layout

    def element_size(self) -> int:
        """A block float counts one byte, as in ttnn."""
        return 1 if is_block_float(self.dtype) else _runtime.element_bytes(self.dtype)

    @property
    def spec(self) -> TensorSpec:
        config = self.memory_config()
        return TensorSpec(
            self.shape, self.dtype, self.layout, config.buffer_type, config, self.tile
        )

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise lacking("ttnn.Tensor", name)


def deallocate(tensor: Tensor, force: bool = True) -> None:
    """Frees a tensor's memory on the device now, also for every tensor that shares it."""
    require("deallocate", "tensor", tensor, Tensor).deallocate(force)


def get_memory_config(tensor: Tensor) -> MemoryConfig:
    return require("get_memory_config", "tensor", tensor, Tensor).memory_config()


def is_sharded(tensor: Tensor) -> bool:
    return require("is_sharded", "tensor", tensor, Tensor).is_sharded()
