"""Where on a device a tensor lies."""

from __future__ import annotations

import enum
from dataclasses import dataclass

from tilewright._runtime import BufferType


class TensorMemoryLayout(enum.Enum):
    INTERLEAVED = enum.auto()


@dataclass(frozen=True)
class MemoryConfig:
    memory_layout: TensorMemoryLayout = TensorMemoryLayout.INTERLEAVED
    buffer_type: BufferType = BufferType.DRAM


DRAM_MEMORY_CONFIG = MemoryConfig(buffer_type=BufferType.DRAM)
L1_MEMORY_CONFIG = MemoryConfig(buffer_type=BufferType.L1)
