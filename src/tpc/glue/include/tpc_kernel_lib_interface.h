// The interface between a library of TPC kernels and the runtime that loads it.
//
// The library's glue code is told a node's tensors. It answers with the kernel's object, its scalar
// arguments, the index space, and the elements that each member of that space touches. Names and
// layout are those of Intel Gaudi's SDK, so a library built with either header loads in both
// runtimes. This header is C++11.
#pragma once

#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier, performance-enum-size): the interface fixes both.

// Glue code marks the direction of its parameters with these.
#define _IN_
#define _OUT_
#define _INOUT_

// What a library exports, with C linkage. The last two are optional.
#define KERNEL_GUIDS_ENTRY_POINT_NAME "GetKernelGuids"
#define KERNEL_INSTANTIATION_ENTRY_POINT_NAME "InstantiateTpcKernel"
#define GET_SHAPE_INFERENCE_ENTRY_POINT_NAME "GetShapeInference"
#define GET_SUPPORTED_DATA_LAYOUTS_ENTRY_POINT_NAME "GetSupportedDataLayouts"
#define GET_LIB_VERSION_ENTRY_POINT_NAME "GetLibVersion"

namespace tpc_lib_api {

constexpr uint32_t MAX_NODE_NAME = 64, MAX_SCALAR_PARAMS = 32;
constexpr uint32_t MAX_INDEX_SPACE_DIM_SIZE = 5;
constexpr uint32_t MAX_TENSOR_DIM = 25; ///< The length of the arrays. A TPC addresses five.

enum DeviceId {
  DEVICE_ID_GAUDI = 1,
  DEVICE_ID_GRECO,
  DEVICE_ID_GAUDI2,
  DEVICE_ID_GAUDI3,
  DEVICE_ID_MAX
};

enum GlueCodeReturn {
  GLUE_SUCCESS,
  GLUE_NODE_NOT_FOUND,
  GLUE_INSUFFICIENT_ISA_BUFFER,
  GLUE_INCOMPATIBLE_INPUT_COUNT,
  GLUE_INCOMPATIBLE_INPUT_SIZE,
  GLUE_INCOMPATIBLE_OUTPUT_COUNT,
  GLUE_INCOMPATIBLE_OUTPUT_SIZE,
  GLUE_INCOMPATIBLE_DATA_TYPE,
  GLUE_UNSUPPORTED_LAYER_CONFIGURATION,
  GLUE_INSUFFICIENT_AUX_BUFFER_SIZE, ///< Set `bufferSize` first; the runtime then calls again.
  GLUE_UNSUPPORTED_QUANT_PARAMS,
  GLUE_UNSUPPORTED_BROADCAST_MODE,
  GLUE_UNSUPPORTED_API_VERSION,
  GLUE_NON_STATIC_INPUT_TENSOR,
  GLUE_KERNEL_REQUIRE_REDUCIBLE_TENSOR,
  GLUE_INVALID_SHAPE_INFERENCE_ID,
  GLUE_KERNEL_INVALID_SCALAR_ARGUMENT,
  GLUE_UNSUPPORTED_LOW_FCD_INPUT,
  GLUE_INSUFFICIENT_ELF_BUFFER, ///< Set `elfSize` first; the runtime then calls again.
  GLUE_MISSING_PRIVATE_STRUCTURE,
  GLUE_UNSUPPORTED_5D_TENSORS,
  GLUE_CGUID_GRAPH_UNCHANGED,
  GLUE_SIF_NULL_PTR,
  GLUE_UNSUPPORTED_DYNAMIC_SHAPE,
  GLUE_UNSUPPORTED_HUGE_TENSORS,
  GLUE_FAILED = 400
};

/// One bit each, so that a set of types is a mask.
enum TensorDataType {
  DATA_I4 = 0x1,
  DATA_U4 = 0x2,
  DATA_I8 = 0x4,
  DATA_U8 = 0x8,
  DATA_F8_152 = 0x10,
  DATA_F8_143 = 0x20,
  DATA_I16 = 0x40,
  DATA_U16 = 0x80,
  DATA_BF16 = 0x100,
  DATA_F16 = 0x200,
  DATA_I32 = 0x400,
  DATA_U32 = 0x800,
  DATA_F32 = 0x1000,
  DATA_I64 = 0x2000,
  DATA_U64 = 0x4000,
  NUM_DATATYPES = 15
};

// What the runtime tells the glue.

struct UniqueShapeInferenceHash {
  union {
    struct {
      uint64_t hashValue : 56, sharedObjectId : 8;
    };
    uint64_t Value;
  };
};

/// A GUID is the name by which a graph asks for a kernel.
struct GuidInfo {
  char name[MAX_NODE_NAME];
  UniqueShapeInferenceHash nameHash; ///< The library's to choose. It comes back with each node.
  union {
    struct {
      uint32_t supportsDynamicShapes : 1, supports64bit : 1;
    };
    uint32_t kernelProperties;
  };
};

/// The bytes of a structure on which the operator and the glue agree.
struct UserParams {
  void* nodeParams;
  uint32_t nodeParamsSize;
};

/// Dimension 0 is the contiguous one. The two arrays differ only for a dynamic shape.
struct TensorGeometry {
  uint32_t dims;
  uint64_t maxSizes[MAX_TENSOR_DIM], minSizes[MAX_TENSOR_DIM];
  TensorDataType dataType;
};

struct TensorQuantizationParam {
  union {
    int8_t zeroPoint, fp8bias;
    uint8_t zeroPointU8;
  };
  double scale;
};

struct TensorDataLayout {
  char layout[MAX_TENSOR_DIM]; ///< A letter for each dimension, or 'x' for any.
};

struct Tensor {
  TensorGeometry geometry;
  TensorQuantizationParam quantizationParam;
  TensorDataLayout layout;
  union {
    struct {
      uint32_t Reducible : 1; ///< Its memory takes read-modify-write stores.
      uint32_t Null : 1;      ///< An optional tensor that was left out.
    };
    uint32_t flags;
  };
  const void* pData; ///< Null unless the elements are known when the graph is compiled.
  uint32_t permutation[MAX_TENSOR_DIM]; ///< How the graph compiler has reordered the dimensions.
  uint32_t reserved[6];
};

struct HabanaKernelParams {
  int apiVersion;
  DeviceId deviceId;
  GuidInfo guid;
  UserParams nodeParams;
  Tensor* inputTensors;
  uint32_t inputTensorNr;
  Tensor* outputTensors;
  uint32_t outputTensorNr;
  uint32_t maxAvailableTpc; ///< The node runs on this many cores, or on fewer.
  uint32_t useDeterministic;
  uint64_t uniqueNodeId;
  uint32_t debugFlags;
  uint16_t validInputTensors, validOutputTensors; ///< A bit for each tensor.
  uint32_t reserved[24];
};

// What the glue answers.

union ElementValue {
  float fValue;
  int8_t i8Value;
  int16_t i16Value;
  int32_t i32Value;
  int64_t i64Value;
  uint8_t u8Value;
  uint16_t u16Value;
  uint32_t u32Value;
  uint64_t u64Value;
};

/// Along one dimension of a tensor, the member whose coordinate in `indexSpaceDim` is i touches the
/// elements from `a * i + start_b` to `a * i + end_b`, or any if `allRequired` is set.
struct DimIndexSpaceMapping {
  uint32_t indexSpaceDim;
  float a, start_b, end_b;
  bool allRequired;
};

struct TensorAccessPattern {
  union {
    struct {
      uint32_t allRequired : 1;           ///< Every member may touch every element.
      uint32_t memsetBeforeExecution : 1; ///< The runtime first fills it with `memsetValue`.
      uint32_t inputsReusability : 16; ///< A bit for each input whose memory this output may share.
      uint32_t inputReusabilityBinding : 1; ///< It must share it.
      // Hints for the placement of the tensor.
      uint32_t sparseAccess : 1, noRmwAccess : 1, fullyAccessedOnce : 1, fullyWritten : 1;
    };
    uint32_t Value;
  };
  DimIndexSpaceMapping mapping[MAX_TENSOR_DIM];
  ElementValue memsetValue;
  uint32_t reserved[6];
};

/// A tensor of the glue's own, such as a lookup table. The kernel gets these after the outputs.
struct AuxTensor {
  TensorGeometry geometry;
  void* pData;         ///< The runtime's buffer, for the glue to fill.
  uint64_t bufferSize; ///< In bytes.
  union {
    struct {
      uint32_t sramAlloc : 1;
      uint32_t noInit : 1; ///< Scratch memory, which needs no buffer.
    };
    uint32_t flags;
  };
  uint32_t reserved[6];
};

struct DeviceKernel {
  void* kernelElf;  ///< The runtime's buffer, for the kernel's object.
  uint32_t elfSize; ///< It comes as the buffer's size, and returns as the object's.
  uint32_t scalarParams[MAX_SCALAR_PARAMS];
  uint32_t paramsNr;
};

/// The runtime owns the arrays that this points to.
struct HabanaKernelInstantiation {
  uint32_t indexSpaceRank;
  uint64_t indexSpaceGeometry[MAX_INDEX_SPACE_DIM_SIZE];
  TensorAccessPattern *inputTensorAccessPattern, *outputTensorAccessPattern;
  AuxTensor* auxiliaryTensors;
  uint32_t auxiliaryTensorNr;
  DeviceKernel kernel;
  uint32_t preferredSplitDim; ///< If not 0, each box is one member thick in this dimension minus 1.
  uint32_t reserved[15];
};

// Shapes and layouts, which only a graph compiler asks about.

struct TensorShapeInfo {
  TensorGeometry geometry;
  uint32_t* hostAddress;
  uint32_t reserved[8];
};

struct NodeTensorPermutation {
  uint32_t permutation[MAX_TENSOR_DIM];
};

struct ShapeInferenceParams {
  int apiVersion;
  uint64_t uniqueNodeId;
  GuidInfo guid;
  TensorShapeInfo** inputTensors;
  uint32_t inputTensorsNr;
  UserParams nodeParams;
  uint32_t outputTensorsNr;
  NodeTensorPermutation *inputPermutations, *outputPermutations;
  GuidInfo* pGuid;
  uint32_t maxAvailableTpc;
  uint32_t reserved[3];
};

struct ShapeInferenceOutput {
  TensorShapeInfo** outputTensors;
  uint32_t* invalidMask; ///< A bit for each output whose shape cannot be told.
  uint32_t reserved[6];
};

struct NodeDataLayouts {
  TensorDataLayout* inputs;
  uint32_t inputTensorNr;
  TensorDataLayout* outputs;
  uint32_t outputTensorNr;
  TensorDataLayout* shapeTensors;
  uint32_t shapeTensorNr;
};

/// With a null array, it only sets the count.
using pfnGetKernelGuids = GlueCodeReturn (*)(DeviceId, uint32_t* count, GuidInfo*);
using pfnInstantiateTpcKernel = GlueCodeReturn (*)(const HabanaKernelParams*,
                                                   HabanaKernelInstantiation*);
using pfnGetShapeInference = GlueCodeReturn (*)(DeviceId, const ShapeInferenceParams*,
                                                ShapeInferenceOutput*);
using pfnGetSupportedDataLayout = GlueCodeReturn (*)(const HabanaKernelParams*, NodeDataLayouts*,
                                                     uint32_t* count);
using pfnGetLibVersion = uint64_t (*)();

} // namespace tpc_lib_api

// NOLINTEND(bugprone-reserved-identifier, performance-enum-size)
