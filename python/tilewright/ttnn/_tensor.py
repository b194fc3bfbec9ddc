"""The tensor class."""

from __future__ import annotations

from typing import Any

from tilewright import _runtime
from tilewright._errors import Error
from tilewright.ttnn._checks import require
from tilewright.ttnn._device import Device
from tilewright.ttnn._memory import MemoryConfig

TILE_SIZE = 32


class Shape(tuple[int, ...]):
    """Equal to a tuple or a list of the same extents."""

    @property
    def rank(self) -> int:
        return len(self)

    def __eq__(self, other: object) -> bool:
        return tuple(self) == (tuple(other) if isinstance(other, tuple | list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    __hash__ = tuple.__hash__

    def __repr__(self) -> str:
        return f"Shape({list(self)})"


class Tensor:
    """Made by `from_torch`, `from_numpy` and operations."""

    def __init__(self, storage: _runtime.Tensor, device: Device | None) -> None:
        self._storage: _runtime.Tensor | None = storage
        self._device = device
        self._memory_config = MemoryConfig(buffer_type=storage.space)
        self.shape = Shape(storage.shape)
        self.padded_shape = Shape(storage.padded_shape)
        self.dtype = storage.dtype
        self.layout = storage.layout

    @property
    def _native(self) -> _runtime.Tensor:
        if self._storage is None:
            raise Error.here("the tensor has been deallocated")
        return self._storage

    def device(self) -> Device | None:
        return self._device

    def memory_config(self) -> MemoryConfig:
        return self._memory_config

    def is_allocated(self) -> bool:
        return self._storage is not None

    def to_torch(self) -> Any:
        from tilewright.ttnn._convert import to_torch

        return to_torch(self)

    def __repr__(self) -> str:
        place = self._memory_config.buffer_type.name if self._device else "host"
        return f"ttnn.Tensor({self.shape}, {self.dtype}, {self.layout}, {place})"


def deallocate(tensor: Tensor, force: bool = True) -> None:
    """Frees the tensor's memory now, rather than when Python drops the tensor."""
    require("deallocate", "tensor", tensor, Tensor)._storage = None
