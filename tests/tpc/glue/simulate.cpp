// simulate new|old TWIST [ignore|null]: calls the glue and RunSimulation, as a library's test does.
// It prints the cycles, the bundles and the output.
#include "shifted.h"

#include <cstdio>
#include <cstdlib>
#include <tpc_test_core_api.h>

extern "C" int InstantiateTpcKernel(tpc_lib_api::HabanaKernelParams*,
                                    tpc_lib_api::HabanaKernelInstantiation*);
extern "C" int HabanaKernel(gcapi::HabanaKernelParams_t*, gcapi::HabanaKernelInstantiation_t*);

namespace {

constexpr unsigned kRows = 3, kColumns = 100, kInputStride = 130;
float in[kRows * kInputStride], out[kRows * kColumns], table[64];
char object[1 << 16];

tpc_tests::TensorDesc2 descriptorOf(float* data, unsigned columns, unsigned stride) {
  tpc_tests::TensorDesc2 descriptor;
  std::memset(&descriptor, 0xAB, sizeof descriptor); // Rubbish, for the dimensions that it lacks.
  descriptor.baseAddrUnion.baseAddr = reinterpret_cast<uint64_t>(data);
  descriptor.configuration = 2 | (stride != 0 ? 3 : 1) << 8;
  descriptor.dimDescriptors[0] = {columns, 1};
  if (stride != 0)
    descriptor.dimDescriptors[1] = {kRows, stride};
  return descriptor;
}

using Descriptors = std::vector<tpc_tests::TensorDesc2>;

unsigned runNew(Params params, Descriptors& descriptors, VPEStats& statistics,
                tpc_tests::TestMode mode) {
  using namespace tpc_lib_api;
  Tensor tensor = {};
  tensor.geometry = {2, {kColumns, kRows}, {}, DATA_F32};
  HabanaKernelParams node = {};
  node.nodeParams.nodeParams = &params;
  node.inputTensors = node.outputTensors = &tensor;
  node.inputTensorNr = node.outputTensorNr = 1;
  TensorAccessPattern patterns[2] = {};
  AuxTensor auxiliary = {};
  auxiliary.pData = table;
  auxiliary.bufferSize = sizeof table;
  HabanaKernelInstantiation answer = {};
  answer.inputTensorAccessPattern = &patterns[0];
  answer.outputTensorAccessPattern = &patterns[1];
  answer.auxiliaryTensors = &auxiliary;
  answer.kernel.kernelElf = object;
  answer.kernel.elfSize = sizeof object;
  InstantiateTpcKernel(&node, &answer);
  return tpc_tests::RunSimulation(node, answer, descriptors, statistics, mode);
}

unsigned runOld(Params params, Descriptors& descriptors) {
  gcapi::HabanaKernelParams_t node = {};
  node.NodeParams = &params;
  node.inputTensors[0].geometry = node.outputTensors[0].geometry = {2, {kColumns, kRows}, {}};
  node.inputTensorNr = node.outputTensorNr = 1;
  gcapi::HabanaKernelInstantiation_t answer = {};
  answer.auxiliaryTensors[0].pData = table;
  answer.auxiliaryTensors[0].bufferSize = sizeof table;
  answer.kernelElf = object;
  answer.elfSize = sizeof object;
  HabanaKernel(&node, &answer);
  return tpc_tests::RunSimulation(node, answer, descriptors);
}

} // namespace

int main(int argc, char** argv) {
  const auto has = [&](const char* word) { return std::strcmp(argv[argc - 1], word) == 0; };
  for (unsigned i = 0; i < kRows * kInputStride; ++i)
    in[i] = i;
  Descriptors descriptors = {descriptorOf(has("null") ? nullptr : in, kColumns, kInputStride),
                             descriptorOf(out, kColumns, kColumns), descriptorOf(table, 64, 0)};
  const Params params = {0.5F, static_cast<Twist>(std::strtol(argv[2], nullptr, 10))};
  const auto mode = has("ignore") ? tpc_tests::e_accessPatternIgnoreMode : tpc_tests::e_defaultMode;
  VPEStats statistics;
  const unsigned cycles = std::strcmp(argv[1], "old") == 0
                              ? runOld(params, descriptors)
                              : runNew(params, descriptors, statistics, mode);
  std::printf("%u %.0f", cycles, static_cast<double>(statistics.instructionsExecuted));
  for (const float element : out)
    std::printf(" %.1f", element);
}
