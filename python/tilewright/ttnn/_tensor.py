"""The tensor class."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from tilewright import _program, _runtime
from tilewright._errors import BadValueError, Error, user_location
from tilewright.ttnn._checks import require
from tilewright.ttnn._device import Device
from tilewright.ttnn._memory import MemoryConfig, config_of
from tilewright.ttnn._shape import Shape as Shape

TILE_SIZE = 32


class Tile(NamedTuple):
    tile_shape: tuple[int, int] = (TILE_SIZE, TILE_SIZE)

    def get_tile_size(self, dtype: _runtime.DataType) -> int:
        if tuple(self.tile_shape) != (TILE_SIZE, TILE_SIZE):
            raise BadValueError.here(f"Tilewright does not implement tiles of {self.tile_shape}")
        return tile_size(dtype)


def tile_size(dtype: _runtime.DataType) -> int:
    """The bytes of one tile."""
    return _runtime.tile_bytes(require("tile_size", "dtype", dtype, _runtime.DataType))


class Tensor:
    """Made by `from_torch`, `from_numpy` and operations. Its operators are in _operators.py."""

    tile = Tile()

    def __init__(
        self, storage: _runtime.Tensor, device: Device | None, memory_config: MemoryConfig
    ) -> None:
        self._storage: _runtime.Tensor | None = storage
        self._device = device
        self._memory_config = memory_config
        self.shape = Shape(storage.shape)
        self.padded_shape = Shape(storage.padded_shape)
        self.dtype = storage.dtype
        self.layout = storage.layout

    @staticmethod
    def _allocate(
        shape: Sequence[int],
        dtype: _runtime.DataType,
        layout: _runtime.Layout,
        device: Device | None,
        config: MemoryConfig,
    ) -> Tensor:
        native = device._native if device else None
        storage = _runtime.Tensor(shape, dtype, layout, native, config._native())
        return Tensor(storage, device, config_of(storage.memory))

    def _moved(self, device: Device | None, config: MemoryConfig) -> Tensor:
        if self._device is not None:
            self._device._native.require_open()
        result = Tensor._allocate(self.shape, self.dtype, self.layout, device, config)
        result._native.copy_from(self._native)
        return result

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

    def __repr__(self) -> str:
        place = self._memory_config.buffer_type.name if self._device else "host"
        return f"ttnn.Tensor({self.shape}, {self.dtype}, {self.layout}, {place})"


def deallocate(tensor: Tensor, force: bool = True) -> None:
    """Frees a tensor's memory on the device now, also for every tensor that shares it."""
    require("deallocate", "tensor", tensor, Tensor).deallocate(force)


def get_memory_config(tensor: Tensor) -> MemoryConfig:
    return require("get_memory_config", "tensor", tensor, Tensor).memory_config()


def is_sharded(tensor: Tensor) -> bool:
    return require("is_sharded", "tensor", tensor, Tensor).is_sharded()
