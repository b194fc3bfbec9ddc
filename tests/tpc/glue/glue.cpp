// The glue of shifted.c, in the current interface.
#include "shifted.h"

#include <tpc_kernel_lib_interface.h>

using namespace tpc_lib_api;

// The sizes that the vendor's header gives on a 64-bit host.
static_assert(sizeof(GuidInfo) == 80 && sizeof(Tensor) == 600, "");
static_assert(sizeof(HabanaKernelParams) == 256 && sizeof(TensorAccessPattern) == 536, "");
static_assert(sizeof(AuxTensor) == 464 && sizeof(HabanaKernelInstantiation) == 288, "");

extern "C" GlueCodeReturn GetKernelGuids(DeviceId device, uint32_t* count, GuidInfo* guids) {
  *count = device == DEVICE_ID_GAUDI;
  if (guids && *count != 0)
    std::strcpy(guids[0].name, "shifted");
  return GLUE_SUCCESS;
}

extern "C" GlueCodeReturn InstantiateTpcKernel(HabanaKernelParams* node,
                                               HabanaKernelInstantiation* answer) {
  const Params params = *static_cast<Params*>(node->nodeParams.nodeParams);
  if (node->inputTensorNr != 1) {
    node->inputTensorNr = 1;
    return GLUE_INCOMPATIBLE_INPUT_COUNT;
  }
  const TensorGeometry& in = node->inputTensors[0].geometry;
  if (in.dataType != DATA_F32)
    return GLUE_INCOMPATIBLE_DATA_TYPE;

  answer->indexSpaceRank = params.twist == Twist::SixDimensions ? 6 : 2;
  answer->indexSpaceGeometry[0] = (in.maxSizes[0] + 63) / 64;
  answer->indexSpaceGeometry[1] = params.twist == Twist::OnlyFirstRow ? 1 : in.maxSizes[1];
  answer->indexSpaceGeometry[2] = 77; // Beyond the rank.
  answer->preferredSplitDim = params.twist == Twist::RowByRow ? 2 : 0;
  TensorAccessPattern& output = answer->outputTensorAccessPattern[0];
  output.mapping[0] = {0, 64, 0, 63, false};
  output.mapping[1] = {1, 1, 0, 0, false};
  if (params.twist != Twist::BlankPattern)
    answer->inputTensorAccessPattern[0] = output;
  if (params.twist == Twist::NarrowPattern)
    answer->inputTensorAccessPattern[0].mapping[0].end_b = 31;
  output.memsetBeforeExecution = params.twist == Twist::OnlyFirstRow;
  output.memsetValue.fValue = -5;
  output.inputsReusability = 1;
  output.inputReusabilityBinding = params.twist == Twist::InPlace;

  AuxTensor& table = answer->auxiliaryTensors[0];
  answer->auxiliaryTensorNr = params.twist != Twist::NoAuxiliary;
  table.geometry.dims = 1;
  table.geometry.maxSizes[0] = 64;
  table.geometry.dataType = DATA_F32;
  if (!fillTable(table))
    return GLUE_INSUFFICIENT_AUX_BUFFER_SIZE;
  std::memcpy(answer->kernel.scalarParams, &params.gain, sizeof params.gain);
  answer->kernel.paramsNr = params.twist != Twist::NoScalarCount;
  return copyObject(answer->kernel.kernelElf, answer->kernel.elfSize)
             ? GLUE_SUCCESS
             : GLUE_INSUFFICIENT_ELF_BUFFER;
}
