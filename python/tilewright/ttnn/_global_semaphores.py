"""Semaphores that outlive a launch: a word at the same address in the L1 of each of some cores."""

from __future__ import annotations

import numpy as np

from tilewright._runtime import Layout
from tilewright.ttnn._checks import require
from tilewright.ttnn._convert import from_numpy
from tilewright.ttnn._cores import CoreRangeSet
from tilewright.ttnn._device import Device
from tilewright.ttnn._fields import word
from tilewright.ttnn._memory import BufferType, MemoryConfig, ShardSpec, TensorMemoryLayout
from tilewright.ttnn._tensor import Tensor
from tilewright.ttnn._transfers import copy_host_to_device_tensor, to_device


class GlobalSemaphore:
    def __init__(self, words: Tensor) -> None:
        self._words = words


def _words(name: str, count: int, value: int) -> Tensor:
    return from_numpy(np.full((count, 1), word(name, value), np.uint32), layout=Layout.ROW_MAJOR)


def create_global_semaphore(
    mesh_device: Device,
    cores: CoreRangeSet,
    initial_value: int,
    buffer_type: BufferType = BufferType.L1,
) -> GlobalSemaphore:
    count = require("create_global_semaphore", "cores", cores, CoreRangeSet).num_cores()
    place = MemoryConfig(TensorMemoryLayout.HEIGHT_SHARDED, buffer_type, ShardSpec(cores, (1, 1)))
    words = _words("ttnn.create_global_semaphore: 'initial_value'", count, initial_value)
    return GlobalSemaphore(to_device(words, mesh_device, place))


def get_global_semaphore_address(global_semaphore: GlobalSemaphore) -> int:
    name = "get_global_semaphore_address"
    return require(
        name, "global_semaphore", global_semaphore, GlobalSemaphore
    )._words.buffer_address()


def reset_global_semaphore_value(global_semaphore: GlobalSemaphore, reset_value: int) -> None:
    name = "reset_global_semaphore_value"
    words = require(name, "global_semaphore", global_semaphore, GlobalSemaphore)._words
    copy_host_to_device_tensor(
        _words(f"ttnn.{name}: 'reset_value'", words.shape[0], reset_value), words
    )
