// The older interface between a library of TPC kernels and its runtime, for static shapes.
//
// It does what tpc_kernel_lib_interface.h does, and that header explains the members that the two
// share. Here the arrays are inline, and devices and data types have other numbers. Names and
// layout are those of Intel Gaudi's SDK. This header is C++11.
#pragma once

#include <stdint.h>

// NOLINTBEGIN(bugprone-reserved-identifier, performance-enum-size): the interface fixes both.

#define _IN_
#define _OUT_
#define _INOUT_

// What a library exports, with C linkage. The last is optional.
#define KERNEL_NAMES_ENTRY_POINT_NAME "GetKernelNames"
#define KERNEL_QUERY_ENTRY_POINT_NAME "HabanaKernel"
#define GET_SUPPORTED_LAYOUTS_ENTRY_POINT_NAME "GetSupportedLayouts"

namespace gcapi {

constexpr unsigned MAX_TENSOR_NR = 16, MAX_TENSORS_GAUDI = 16, MAX_TENSORS_GOYA = 8;
constexpr unsigned MAX_TENSOR_DIM = 5, MAX_HABANA_DIM = 25;
constexpr unsigned MAX_NODE_NAME = 64, MAX_HABANA_NODE_NAME = 512;
constexpr unsigned MAX_TENSORS_PARAMS_NR = 32, MAX_USER_PARAMS_SIZE = 128;

enum DeviceId_t {
  DEVICE_ID_GOYA,
  DEVICE_ID_GAUDI,
  DEVICE_ID_GRECO,
  DEVICE_ID_GAUDI2,
  DEVICE_ID_GAUDI_B,
  DEVICE_ID_GAUDI3,
  DEVICE_ID_MAX,
  DEVICE_ID_DALI = DEVICE_ID_GOYA,
  DEVICE_ID_GOYA2 = DEVICE_ID_GRECO
};

/// The interface spells INSUFICIENT with one F.
enum GlueCodeReturn_t {
  GLUE_SUCCESS,
  GLUE_NODE_NOT_FOUND,
  GLUE_INSUFICIENT_ISA_BUFFER,
  GLUE_INCOMPATIBLE_INPUT_COUNT,
  GLUE_INCOMPATIBLE_INPUT_SIZE,
  GLUE_INCOMPATIBLE_OUTPUT_COUNT,
  GLUE_INCOMPATIBLE_OUTPUT_SIZE,
  GLUE_INCOMPATIBLE_DATA_TYPE,
  GLUE_UNSUPPORTED_LAYER_CONFIGURATION,
  GLUE_INSUFICIENT_AUX_BUFFER_SIZE,
  GLUE_UNSUPPORTED_QUANT_PARAMS,
  GLUE_UNSUPPORTED_BROADCAST_MODE,
  GLUE_UNSUPPORTED_API_VERSION,
  GLUE_NON_STATIC_INPUT_TENSOR,
  GLUE_KERNEL_REQUIRE_REDUCIBLE_TENSOR,
  GLUE_KERNEL_REQUIRE_CONTIGUOUS_TENSOR,
  GLUE_KERNEL_INVALID_SCALAR_ARGUMENT,
  GLUE_UNSUPPORTED_LOW_FCD_INPUT,
  GLUE_INSUFICIENT_ELF_BUFFER,
  GLUE_MISSING_PRIVATE_STRUCTURE,
  GLUE_UNSUPPORTED_5D_TENSORS,
  GLUE_CGUID_GRAPH_UNCHANGED,
  GLUE_FAILED = 400
};

enum TensorDataType_t {
  DATA_F32,
  DATA_F16,
  DATA_I32,
  DATA_I16,
  DATA_I8,
  DATA_U8,
  DATA_BF16,
  DATA_U16,
  DATA_U32,
  DATA_I4,
  DATA_U4,
  DATA_F8_152,
  DATA_F8_143,
  DATA_I64,
  DATA_U64,
  NUM_DATATYPES
};

enum KernelType_t { KERNEL_TYPE_INFERENCE, KERNEL_TYPE_TRAINING_FWD, KERNEL_TYPE_TRAINING_BWD };

// What the runtime tells the glue.

using UserParams_t = void*;

struct TensorGeometry_t {
  unsigned dims;
  unsigned sizes[MAX_TENSOR_DIM], permutation[MAX_TENSOR_DIM];
};

struct TensorQuantizationParam {
  double scale;
  union {
    int8_t zeroPoint, fp8bias;
    uint8_t zeroPointU8;
  };
};

struct Tensor_t {
  TensorGeometry_t geometry;
  TensorDataType_t dataType;
  TensorQuantizationParam quantizationParam;
  union {
    struct {
      unsigned Contiguous : 1, Reducible : 1, Sram : 1;
    };
    unsigned Value;
  };
  unsigned reserved_1;
  const void* pData;
  unsigned reserved[6];
};

struct HabanaKernelParams_t {
  int apiVersion;
  char nodeName[MAX_NODE_NAME]; ///< The GUID.
  UserParams_t NodeParams;
  DeviceId_t deviceId;
  KernelType_t kernelType;
  Tensor_t inputTensors[MAX_TENSOR_NR];
  unsigned inputTensorNr;
  Tensor_t outputTensors[MAX_TENSOR_NR];
  unsigned outputTensorNr;
  unsigned debugFlags;
  unsigned NodeParamsSize;
  unsigned maxAvailableTpc;
  unsigned reserved[28];
};

// What the glue answers.

union PadValue {
  float fValue;
  char i8Value;
  short i16Value;
  int i32Value;
  unsigned char u8Value;
  unsigned short u16Value;
  unsigned u32Value;
};

/// Along one dimension of a tensor, the member whose coordinate in `dim` is i touches the elements
/// from `start_a * i + start_b` to `end_a * i + end_b`.
struct DimTransform_t {
  union {
    unsigned dim, indexSpaceDim;
  };
  float start_a, start_b, end_a, end_b;
};

struct TensorAccessPattern_t {
  union {
    struct {
      unsigned allRequired : 1, inputReusabilityBinding : 1, dropTensor : 1;
      unsigned memsetBeforeExecution : 1, inputsReusability : 16;
      unsigned sparseAccess : 1, noRmwAccess : 1, fullyAccessed : 1;
    };
    unsigned Value;
  };
  union {
    DimTransform_t dim[MAX_TENSOR_DIM], tensorDim[MAX_TENSOR_DIM];
  };
};

struct AuxTensor_t {
  TensorGeometry_t geometry;
  TensorDataType_t dataType;
  void* pData;
  unsigned bufferSize;
};

struct DeviceKernel_t {
  void* kernelBinary; ///< For bare code. An object goes into `kernelElf`.
  unsigned binarySize;
  uint32_t scalarParams[MAX_TENSORS_PARAMS_NR];
  unsigned paramsNr;
};

struct ProgramFlags {
  union {
    struct {
      unsigned printfUsed : 1, specialFunctionsUsed : 1;
    };
    unsigned Value;
  };
};

struct HabanaKernelInstantiation_t {
  TensorGeometry_t indexSpaceGeometry;
  TensorAccessPattern_t inputTensorAccessPattern[MAX_TENSOR_NR];
  PadValue inputPadValues[MAX_TENSOR_NR]; ///< What a load outside each input reads.
  TensorAccessPattern_t outputTensorAccessPattern[MAX_TENSOR_NR];
  AuxTensor_t auxiliaryTensors[MAX_TENSOR_NR];
  unsigned auxiliaryTensorCount;
  DeviceKernel_t kernel;
  ProgramFlags flags;
  void* kernelElf;
  unsigned elfSize;
  PadValue outputMemsetValues[MAX_TENSOR_NR];
  unsigned auxNotRequiringInit; ///< A bit for each auxiliary tensor that is scratch memory.
  unsigned reserved[16];
};

// Layouts, which only a graph compiler asks about.

struct NodeName {
  char name[MAX_NODE_NAME];
};

struct TensorDataLayout {
  char layout[MAX_TENSOR_DIM];
};

struct NodeDataLayouts {
  TensorDataLayout inputs[MAX_TENSOR_NR], outputs[MAX_TENSOR_NR];
};

/// With a null array, it only sets the count. Each name has room for `MAX_NODE_NAME` bytes.
using pfnGetKernelNames = GlueCodeReturn_t (*)(char** names, unsigned* count, DeviceId_t);
using pfnHabanaKernel = GlueCodeReturn_t (*)(HabanaKernelParams_t*, HabanaKernelInstantiation_t*);
using pfnGetSupportedDataLayout = GlueCodeReturn_t (*)(DeviceId_t, NodeName*, NodeDataLayouts*,
                                                       unsigned* count);

} // namespace gcapi

// NOLINTEND(bugprone-reserved-identifier, performance-enum-size)
