"""A stand-in for Tenstorrent's `ttnn` whose devices are simulated."""

from typing import Any as _Any

from tilewright._boundary import guard_all as _guard_all
from tilewright._errors import MissingNameError as _MissingNameError
from tilewright._runtime import DataType, Layout
from tilewright.ttnn import cluster, core, device, dot_access, model_preprocessing, tracer, types
from tilewright.ttnn._activations import EmbeddingsType, UnaryOpType, UnaryWithParam
from tilewright.ttnn._collectives import Topology
from tilewright.ttnn._comparison import (
    attach_golden_function,
    get_fallback_function,
    get_golden_function,
)
from tilewright.ttnn._config import CONFIG, manage_config
from tilewright.ttnn._configs import (
    NOC,
    NOC_MODE,
    ComputeConfigDescriptor,
    DataMovementConfigDescriptor,
    DataMovementProcessor,
    MathFidelity,
    ReaderConfigDescriptor,
    ThrottleLevel,
    UnpackToDestMode,
    WriterConfigDescriptor,
    init_device_compute_kernel_config,
)
from tilewright.ttnn._configs import ComputeKernelConfig as WormholeComputeKernelConfig
from tilewright.ttnn._convert import (
    from_buffer,
    from_numpy,
    from_torch,
    to_numpy,
    to_torch,
)
from tilewright.ttnn._cores import (
    CoreGrid,
    CoreRange,
    CoreRangeSet,
    corerange_to_cores,
    num_cores_to_corerangeset,
    num_cores_to_corerangeset_in_subcoregrids,
    split_work_to_cores,
)
from tilewright.ttnn._creation import (
    allocate_tensor_on_device,
    allocate_tensor_on_host,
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
from tilewright.ttnn._fabric import (
    FabricConfig,
    FabricManagerMode,
    FabricNodeId,
    FabricRouterConfig,
    FabricUDMMode,
    MeshId,
    compute_fabric_connection_rt_args,
    fabric_connection_rt_args,
    fabric_connection_rt_args_size,
    get_eth_forwarding_direction,
    get_fabric_config,
    get_fabric_kernel_defines,
    get_forwarding_link_indices,
    get_tt_fabric_max_payload_size_bytes,
    get_tt_fabric_packet_header_size_bytes,
    set_fabric_config,
    setup_fabric_connection,
    setup_routing_plane_connection,
)
from tilewright.ttnn._files import as_tensor, dump_tensor, load_tensor
from tilewright.ttnn._generic_op import generic_op
from tilewright.ttnn._global_semaphores import (
    GlobalSemaphore,
    create_global_semaphore,
    get_global_semaphore_address,
    reset_global_semaphore_value,
)
from tilewright.ttnn._library import install_library as _install_library
from tilewright.ttnn._mappers import (
    ConcatMesh2dToTensor,
    ConcatMeshToTensor,
    MeshToTensor,
    ReplicateTensorToMesh,
    ShardTensor2dMesh,
    ShardTensorToMesh,
    TensorToMesh,
    concat_mesh_to_tensor_composer,
    replicate_tensor_to_mesh_mapper,
    shard_tensor_to_mesh_mapper,
)
from tilewright.ttnn._members import set_printoptions
from tilewright.ttnn._memory import (
    DRAM_MEMORY_CONFIG,
    L1_BLOCK_SHARDED_MEMORY_CONFIG,
    L1_HEIGHT_SHARDED_MEMORY_CONFIG,
    L1_MEMORY_CONFIG,
    L1_WIDTH_SHARDED_MEMORY_CONFIG,
    BufferType,
    MemoryConfig,
    NdShardSpec,
    ShardDistributionStrategy,
    ShardOrientation,
    ShardSpec,
    TensorMemoryLayout,
)
from tilewright.ttnn._mesh import (
    MeshDevice,
    MeshShape,
    SystemMeshDescriptor,
    get_device_tensors,
    open_mesh_device,
)
from tilewright.ttnn._namespaces import define as _define
from tilewright.ttnn._namespaces import name_what_is_missing as _name_what_is_missing
from tilewright.ttnn._normalization import (
    create_group_norm_input_mask,
    create_group_norm_input_negative_mask,
    create_group_norm_weight_bias_rm,
    create_layer_norm_reciprocals,
    create_layernorm_program_config,
    determine_expected_group_norm_dram_grid_size,
    determine_expected_group_norm_sharded_config_and_grid_size,
    dram_group_norm_params_from_torch,
    get_group_norm_cores_across_channel,
    layernorm_default_compute_config,
    rmsnorm_default_compute_config,
)
from tilewright.ttnn._operation import operations as _operations
from tilewright.ttnn._operation import query_registered_operations
from tilewright.ttnn._python_operations import register_python_operation
from tilewright.ttnn._runtime_args import RuntimeArgs
from tilewright.ttnn._runtime_settings import FabricReliabilityMode, FabricTensixConfig
from tilewright.ttnn._sharded_configs import (
    ShardStrategy,
    create_sharded_memory_config,
    create_sharded_memory_config_,
)
from tilewright.ttnn._tensor import (
    TILE_SIZE,
    Shape,
    StorageType,
    Tensor,
    TensorSpec,
    Tile,
    deallocate,
    get_memory_config,
    is_sharded,
    tile_size,
)
from tilewright.ttnn._traces import (
    MeshEvent,
    MeshTraceId,
    begin_trace_capture,
    end_trace_capture,
    event_synchronize,
    execute_trace,
    record_event,
    release_trace,
    wait_for_event,
)
from tilewright.ttnn._transfers import (
    copy_device_to_host_tensor,
    copy_host_to_device_tensor,
    from_device,
    to_device,
    to_dtype,
)
from tilewright.ttnn.core import has_storage_type_of, has_tile_padding, is_tensor_storage_on_device
from tilewright.ttnn.device import (
    Arch,
    CloseDevice,
    CreateDevice,
    DispatchCoreAxis,
    DispatchCoreConfig,
    DispatchCoreType,
    GetDefaultDevice,
    GetNumAvailableDevices,
    GetNumPCIeDevices,
    GetPCIeDeviceID,
    ReadDeviceProfiler,
    SetDefaultDevice,
    get_arch_name,
    get_device_ids,
    get_dram_alignment,
    get_l1_alignment,
    get_max_worker_l1_unreserved_size,
    get_memory_view,
    get_num_devices,
    get_pcie_device_ids,
    manage_device,
    using_distributed_env,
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
BlackholeComputeKernelConfig = DeviceComputeKernelConfig = WormholeComputeKernelConfig
close_mesh_device = close_device
DEVICE_STORAGE_TYPE = StorageType.DEVICE
Size = Shape

__all__ = [
    "CONFIG",
    "DEVICE_STORAGE_TYPE",
    "DRAM_MEMORY_CONFIG",
    "L1_BLOCK_SHARDED_MEMORY_CONFIG",
    "L1_HEIGHT_SHARDED_MEMORY_CONFIG",
    "L1_MEMORY_CONFIG",
    "L1_WIDTH_SHARDED_MEMORY_CONFIG",
    "NOC",
    "NOC_MODE",
    "ROW_MAJOR_LAYOUT",
    "TILE_LAYOUT",
    "TILE_SIZE",
    "Arch",
    "BlackholeComputeKernelConfig",
    "BufferType",
    "CBDescriptor",
    "CBFormatDescriptor",
    "CloseDevice",
    "ComputeConfigDescriptor",
    "ConcatMesh2dToTensor",
    "ConcatMeshToTensor",
    "CoreCoord",
    "CoreGrid",
    "CoreRange",
    "CoreRangeSet",
    "CoreType",
    "CreateDevice",
    "DataMovementConfigDescriptor",
    "DataMovementProcessor",
    "DataType",
    "Device",
    "DeviceComputeKernelConfig",
    "DispatchCoreAxis",
    "DispatchCoreConfig",
    "DispatchCoreType",
    "EmbeddingsType",
    "FabricConfig",
    "FabricManagerMode",
    "FabricNodeId",
    "FabricReliabilityMode",
    "FabricRouterConfig",
    "FabricTensixConfig",
    "FabricUDMMode",
    "GetDefaultDevice",
    "GetNumAvailableDevices",
    "GetNumPCIeDevices",
    "GetPCIeDeviceID",
    "GlobalSemaphore",
    "KernelDescriptor",
    "Layout",
    "MathFidelity",
    "MemoryConfig",
    "MeshDevice",
    "MeshEvent",
    "MeshId",
    "MeshShape",
    "MeshToTensor",
    "MeshTraceId",
    "NdShardSpec",
    "ProgramDescriptor",
    "ReadDeviceProfiler",
    "ReaderConfigDescriptor",
    "ReplicateTensorToMesh",
    "RuntimeArgs",
    "SemaphoreDescriptor",
    "SetDefaultDevice",
    "Shape",
    "ShardDistributionStrategy",
    "ShardOrientation",
    "ShardSpec",
    "ShardStrategy",
    "ShardTensor2dMesh",
    "ShardTensorToMesh",
    "Size",
    "StorageType",
    "SystemMeshDescriptor",
    "Tensor",
    "TensorAccessorArgs",
    "TensorMemoryLayout",
    "TensorSpec",
    "TensorToMesh",
    "ThrottleLevel",
    "Tile",
    "TileDescriptor",
    "Topology",
    "UnaryOpType",
    "UnaryWithParam",
    "UnpackToDestMode",
    "WormholeComputeKernelConfig",
    "WriterConfigDescriptor",
    "allocate_tensor_on_device",
    "allocate_tensor_on_host",
    "as_tensor",
    "attach_golden_function",
    "begin_trace_capture",
    "bfloat4_b",
    "bfloat8_b",
    "bfloat16",
    "cb_descriptor_from_sharded_tensor",
    "close_device",
    "close_mesh_device",
    "cluster",
    "compute_fabric_connection_rt_args",
    "compute_program_descriptor_hash",
    "concat_mesh_to_tensor_composer",
    "copy_device_to_host_tensor",
    "copy_host_to_device_tensor",
    "core",
    "corerange_to_cores",
    "create_global_semaphore",
    "create_group_norm_input_mask",
    "create_group_norm_input_negative_mask",
    "create_group_norm_weight_bias_rm",
    "create_layer_norm_reciprocals",
    "create_layernorm_program_config",
    "create_sharded_memory_config",
    "create_sharded_memory_config_",
    "deallocate",
    "determine_expected_group_norm_dram_grid_size",
    "determine_expected_group_norm_sharded_config_and_grid_size",
    "device",
    "dot_access",
    "dram_group_norm_params_from_torch",
    "dump_tensor",
    "empty",
    "empty_like",
    "end_trace_capture",
    "event_synchronize",
    "execute_trace",
    "fabric_connection_rt_args",
    "fabric_connection_rt_args_size",
    "float32",
    "from_buffer",
    "from_device",
    "from_numpy",
    "from_torch",
    "generic_op",
    "get_arch_name",
    "get_cb_address",
    "get_device_ids",
    "get_device_tensors",
    "get_dram_alignment",
    "get_eth_forwarding_direction",
    "get_fabric_config",
    "get_fabric_kernel_defines",
    "get_fallback_function",
    "get_forwarding_link_indices",
    "get_global_semaphore_address",
    "get_golden_function",
    "get_group_norm_cores_across_channel",
    "get_l1_alignment",
    "get_max_worker_l1_unreserved_size",
    "get_memory_config",
    "get_memory_view",
    "get_num_devices",
    "get_pcie_device_ids",
    "get_tt_fabric_max_payload_size_bytes",
    "get_tt_fabric_packet_header_size_bytes",
    "has_storage_type_of",
    "has_tile_padding",
    "init_device_compute_kernel_config",
    "int32",
    "is_sharded",
    "is_tensor_storage_on_device",
    "layernorm_default_compute_config",
    "load_tensor",
    "manage_config",
    "manage_device",
    "merge_program_descriptors",
    "model_preprocessing",
    "num_cores_to_corerangeset",
    "num_cores_to_corerangeset_in_subcoregrids",
    "open_device",
    "open_mesh_device",
    "query_registered_operations",
    "rand",
    "record_event",
    "register_python_operation",
    "release_trace",
    "replicate_tensor_to_mesh_mapper",
    "reset_global_semaphore_value",
    "rmsnorm_default_compute_config",
    "set_fabric_config",
    "set_printoptions",
    "setup_fabric_connection",
    "setup_routing_plane_connection",
    "shard_tensor_to_mesh_mapper",
    "split_work_to_cores",
    "synchronize_device",
    "tile_size",
    "to_device",
    "to_dtype",
    "to_numpy",
    "to_torch",
    "tracer",
    "types",
    "uint8",
    "uint16",
    "uint32",
    "using_distributed_env",
    "wait_for_event",
    "zeros",
    "zeros_like",
]

for _class in (MeshDevice, SystemMeshDescriptor):
    _define(f"ttnn._ttnn.multi_device.{_class.__name__}", _class)
for _module in (cluster, core, device, dot_access, model_preprocessing, tracer):
    _name_what_is_missing(_module)
_install_library(globals())
_guard_all(globals(), __all__, "ttnn.")
__all__ += [name.removeprefix("ttnn.") for name in _operations if name.count(".") == 1]


def __getattr__(name: str) -> _Any:
    raise _MissingNameError.here(f"Tilewright's ttnn does not have 'ttnn.{name}'")
