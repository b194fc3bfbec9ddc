"""A stand-in for Tenstorrent's `ttnn` whose devices are simulated."""

from typing import NoReturn

from tilewright._errors import MissingNameError as _MissingNameError
from tilewright._runtime import BufferType, DataType, Layout
from tilewright.ttnn import device
from tilewright.ttnn._configs import (
    NOC,
    NOC_MODE,
    ComputeConfigDescriptor,
    DataMovementConfigDescriptor,
    DataMovementProcessor,
    MathFidelity,
    ReaderConfigDescriptor,
    UnpackToDestMode,
    WriterConfigDescriptor,
)
from tilewright.ttnn._convert import (
    from_device,
    from_numpy,
    from_torch,
    to_device,
    to_memory_config,
    to_numpy,
    to_torch,
)
from tilewright.ttnn._cores import (
    CoreGrid,
    CoreRange,
    CoreRangeSet,
    corerange_to_cores,
    num_cores_to_corerangeset,
    split_work_to_cores,
)
from tilewright.ttnn._creation import (
    allocate_tensor_on_device,
    empty,
    empty_like,
    rand,
    zeros,
    zeros_like,
)
from tilewright.ttnn._descriptors import (
    CBDescriptor,
    CBFormatDescriptor,
    CoreType,
    KernelDescriptor,
    ProgramDescriptor,
    SemaphoreDescriptor,
    TensorAccessorArgs,
    TileDescriptor,
    cb_descriptor_from_sharded_tensor,
    compute_program_descriptor_hash,
    get_cb_address,
    merge_program_descriptors,
)
from tilewright.ttnn._device import CoreCoord, Device, close_device, open_device, synchronize_device
from tilewright.ttnn._generic_op import generic_op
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
from tilewright.ttnn._runtime_args import RuntimeArgs
from tilewright.ttnn._tensor import TILE_SIZE, Shape, Tensor, Tile, deallocate, tile_size
from tilewright.ttnn.device import (
    GetNumAvailableDevices,
    ReadDeviceProfiler,
    get_dram_alignment,
    get_l1_alignment,
    get_num_devices,
)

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
    "NOC",
    "NOC_MODE",
    "ROW_MAJOR_LAYOUT",
    "TILE_LAYOUT",
    "TILE_SIZE",
    "BufferType",
    "CBDescriptor",
    "CBFormatDescriptor",
    "ComputeConfigDescriptor",
    "CoreCoord",
    "CoreGrid",
    "CoreRange",
    "CoreRangeSet",
    "CoreType",
    "DataMovementConfigDescriptor",
    "DataMovementProcessor",
    "DataType",
    "Device",
    "GetNumAvailableDevices",
    "KernelDescriptor",
    "Layout",
    "MathFidelity",
    "MemoryConfig",
    "ProgramDescriptor",
    "ReadDeviceProfiler",
    "ReaderConfigDescriptor",
    "RuntimeArgs",
    "SemaphoreDescriptor",
    "Shape",
    "ShardOrientation",
    "ShardSpec",
    "ShardStrategy",
    "Tensor",
    "TensorAccessorArgs",
    "TensorMemoryLayout",
    "Tile",
    "TileDescriptor",
    "UnpackToDestMode",
    "WriterConfigDescriptor",
    "add",
    "allocate_tensor_on_device",
    "bfloat4_b",
    "bfloat8_b",
    "bfloat16",
    "cb_descriptor_from_sharded_tensor",
    "close_device",
    "compute_program_descriptor_hash",
    "corerange_to_cores",
    "create_sharded_memory_config",
    "deallocate",
    "device",
    "empty",
    "empty_like",
    "float32",
    "from_device",
    "from_numpy",
    "from_torch",
    "generic_op",
    "get_cb_address",
    "get_dram_alignment",
    "get_l1_alignment",
    "get_num_devices",
    "int32",
    "merge_program_descriptors",
    "mul",
    "multiply",
    "num_cores_to_corerangeset",
    "open_device",
    "rand",
    "split_work_to_cores",
    "sub",
    "subtract",
    "synchronize_device",
    "tile_size",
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
