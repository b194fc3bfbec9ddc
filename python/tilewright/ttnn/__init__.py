"""A stand-in for Tenstorrent's `ttnn` whose devices are simulated."""

from typing import NoReturn

from tilewright._errors import MissingNameError as _MissingNameError
from tilewright._runtime import BufferType, DataType, Layout
from tilewright.ttnn import device
from tilewright.ttnn._convert import (
    from_device,
    from_numpy,
    from_torch,
    to_device,
    to_memory_config,
    to_numpy,
    to_torch,
)
from tilewright.ttnn._cores import CoreGrid, CoreRange, CoreRangeSet, split_work_to_cores
from tilewright.ttnn._creation import empty, empty_like, rand, zeros, zeros_like
from tilewright.ttnn._device import CoreCoord, Device, close_device, open_device, synchronize_device
from tilewright.ttnn._memory import (
    DRAM_MEMORY_CONFIG,
    L1_MEMORY_CONFIG,
    MemoryConfig,
    ShardOrientation,
    ShardSpec,
    ShardStrategy,
    TensorMemoryLayout,
    create_sharded_memory_config,
)
from tilewright.ttnn._operations import add, multiply, subtract
from tilewright.ttnn._tensor import TILE_SIZE, Shape, Tensor, deallocate
from tilewright.ttnn.device import GetNumAvailableDevices, get_num_devices

bfloat16 = DataType.BFLOAT16
float32 = DataType.FLOAT32
bfloat8_b = DataType.BFLOAT8_B
bfloat4_b = DataType.BFLOAT4_B
int32 = DataType.INT32
uint32 = DataType.UINT32
uint16 = DataType.UINT16
uint8 = DataType.UINT8
TILE_LAYOUT = Layout.TILE
ROW_MAJOR_LAYOUT = Layout.ROW_MAJOR
mul = multiply
sub = subtract

__all__ = [
    "DRAM_MEMORY_CONFIG",
    "L1_MEMORY_CONFIG",
    "ROW_MAJOR_LAYOUT",
    "TILE_LAYOUT",
    "TILE_SIZE",
    "BufferType",
    "CoreCoord",
    "CoreGrid",
    "CoreRange",
    "CoreRangeSet",
    "DataType",
    "Device",
    "GetNumAvailableDevices",
    "Layout",
    "MemoryConfig",
    "Shape",
    "ShardOrientation",
    "ShardSpec",
    "ShardStrategy",
    "Tensor",
    "TensorMemoryLayout",
    "add",
    "bfloat4_b",
    "bfloat8_b",
    "bfloat16",
    "close_device",
    "create_sharded_memory_config",
    "deallocate",
    "device",
    "empty",
    "empty_like",
    "float32",
    "from_device",
    "from_numpy",
    "from_torch",
    "get_num_devices",
    "int32",
    "mul",
    "multiply",
    "open_device",
    "rand",
    "split_work_to_cores",
    "sub",
    "subtract",
    "synchronize_device",
    "to_device",
    "to_memory_config",
    "to_numpy",
    "to_torch",
    "uint8",
    "uint16",
    "uint32",
    "zeros",
    "zeros_like",
]


def __getattr__(name: str) -> NoReturn:
    raise _MissingNameError.here(f"Tilewright's ttnn does not have 'ttnn.{name}'")
