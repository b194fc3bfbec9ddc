// The glue of shifted.c, in the older interface. It takes the size of its index space from the
// output, so a narrower input shows its padding.
#include "shifted.h"

#include <gc_interface.h>

using namespace gcapi;

// The sizes that the vendor's header gives on a 64-bit host.
static_assert(sizeof(Tensor_t) == 104 && sizeof(HabanaKernelParams_t) == 3552, "");
static_assert(sizeof(HabanaKernelInstantiation_t) == 4768, "");

extern "C" GlueCodeReturn_t GetKernelNames(char** names, unsigned* count, DeviceId_t device) {
  *count = device == DEVICE_ID_GAUDI;
  if (names && *count != 0)
    std::strcpy(names[0], "shifted");
  return GLUE_SUCCESS;
}

extern "C" GlueCodeReturn_t HabanaKernel(HabanaKernelParams_t* node,
                                         HabanaKernelInstantiation_t* answer) {
  const Params params = *static_cast<Params*>(node->NodeParams);
  if (node->inputTensors[0].dataType != DATA_F32)
    return GLUE_INCOMPATIBLE_DATA_TYPE;
  const unsigned* sizes = node->outputTensors[0].geometry.sizes;
  answer->indexSpaceGeometry = {2, {(sizes[0] + 63) / 64, sizes[1]}, {}};
  TensorAccessPattern_t& output = answer->outputTensorAccessPattern[0];
  output.dim[0] = {{0}, 64, 0, 64, 63};
  output.dim[1] = {{1}, 1, 0, 1, 0};
  answer->inputTensorAccessPattern[0] = output;
  if (params.twist == Twist::NarrowPattern)
    answer->inputTensorAccessPattern[0].dim[0].end_a = 32;
  answer->inputPadValues[0].fValue = 9;

  AuxTensor_t& table = answer->auxiliaryTensors[0];
  answer->auxiliaryTensorCount = 1;
  table.geometry = {1, {64}, {}};
  table.dataType = DATA_F32;
  if (!fillTable(table))
    return GLUE_INSUFICIENT_AUX_BUFFER_SIZE;
  std::memcpy(answer->kernel.scalarParams, &params.gain, sizeof params.gain);
  answer->kernel.paramsNr = 1;
  return copyObject(answer->kernelElf, answer->elfSize) ? GLUE_SUCCESS
                                                        : GLUE_INSUFICIENT_ELF_BUFFER;
}
