// The glue of dequantize.c: what a Gaudi's runtime, or Tilewright, asks of a kernel library.
#include <cstring>
#include <tpc_kernel_lib_interface.h>

using namespace tpc_lib_api;

// The kernel's object, which CMakeLists.txt compiles first.
asm(".pushsection .rodata\n"
    "kernelBegin: .incbin \"dequantize.o\"\n"
    "kernelEnd:\n"
    ".popsection");
extern "C" __attribute__((visibility("hidden"))) const char kernelBegin[], kernelEnd[];

namespace {

constexpr char kGuid[] = "dequantize_u4_bf16";
constexpr uint64_t kBlock = 256;

struct Params {
  int32_t zeroPoint;
};

bool isMatrix(const TensorGeometry& tensor, uint64_t columns, uint64_t rows) {
  return tensor.dims == 2 && tensor.maxSizes[0] == columns && tensor.maxSizes[1] == rows;
}

/// Member (i, j) of the index space touches the i-th run of `width` elements in row j.
void declare(TensorAccessPattern& pattern, float width) {
  pattern.mapping[0] = {0, width, 0, width - 1, false};
  pattern.mapping[1] = {1, 1, 0, 0, false};
}

} // namespace

extern "C" GlueCodeReturn GetKernelGuids(DeviceId device, uint32_t* count, GuidInfo* guids) {
  *count = device == DEVICE_ID_GAUDI2 ? 1 : 0;
  if (guids && *count != 0)
    std::memcpy(guids[0].name, kGuid, sizeof kGuid);
  return GLUE_SUCCESS;
}

extern "C" GlueCodeReturn InstantiateTpcKernel(const HabanaKernelParams* node,
                                               HabanaKernelInstantiation* answer) {
  if (std::strcmp(node->guid.name, kGuid) != 0)
    return GLUE_NODE_NOT_FOUND;
  if (node->inputTensorNr != 2)
    return GLUE_INCOMPATIBLE_INPUT_COUNT;
  if (node->outputTensorNr != 1)
    return GLUE_INCOMPATIBLE_OUTPUT_COUNT;
  if (node->nodeParams.nodeParamsSize != sizeof(Params))
    return GLUE_MISSING_PRIVATE_STRUCTURE;

  const TensorGeometry& codes = node->inputTensors[0].geometry;
  const TensorGeometry& scales = node->inputTensors[1].geometry;
  const TensorGeometry& weights = node->outputTensors[0].geometry;
  if (codes.dataType != DATA_U8 || scales.dataType != DATA_BF16 || weights.dataType != DATA_BF16)
    return GLUE_INCOMPATIBLE_DATA_TYPE;
  const uint64_t blocks = scales.maxSizes[0], rows = scales.maxSizes[1];
  if (scales.dims != 2 || !isMatrix(codes, blocks * kBlock / 2, rows))
    return GLUE_INCOMPATIBLE_INPUT_SIZE;
  if (!isMatrix(weights, blocks * kBlock, rows))
    return GLUE_INCOMPATIBLE_OUTPUT_SIZE;

  answer->indexSpaceRank = 2;
  answer->indexSpaceGeometry[0] = blocks;
  answer->indexSpaceGeometry[1] = rows;
  declare(answer->inputTensorAccessPattern[0], kBlock / 2.0F);
  declare(answer->inputTensorAccessPattern[1], 1);
  declare(answer->outputTensorAccessPattern[0], kBlock);
  answer->auxiliaryTensorNr = 0;

  DeviceKernel& kernel = answer->kernel;
  kernel.scalarParams[0] = static_cast<const Params*>(node->nodeParams.nodeParams)->zeroPoint;
  kernel.paramsNr = 1;
  const uint32_t room = kernel.elfSize;
  kernel.elfSize = kernelEnd - kernelBegin;
  if (room < kernel.elfSize)
    return GLUE_INSUFFICIENT_ELF_BUFFER;
  std::memcpy(kernel.kernelElf, kernelBegin, kernel.elfSize);
  return GLUE_SUCCESS;
}

/// A card's runtime wants this symbol, and calls it only for kernels with dynamic shapes.
extern "C" GlueCodeReturn GetShapeInference(DeviceId, const ShapeInferenceParams*,
                                            ShapeInferenceOutput*) {
  return GLUE_UNSUPPORTED_DYNAMIC_SHAPE;
}
