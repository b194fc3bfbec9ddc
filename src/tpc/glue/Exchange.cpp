#include "tpc/glue/Exchange.h"

#include "support/Text.h"
#include "tpc/isa/Clock.h"

#include <algorithm>
#include <numeric>

namespace tw::tpc::glue {
namespace {

namespace api = tpc_lib_api;

constexpr uint32_t kTensors = gcapi::MAX_TENSOR_NR;
constexpr size_t kFirstObjectBytes = 1 << 20;
constexpr uint64_t kMostBufferBytes = uint64_t{1} << 30;

/// By their numbers, which the interfaces share up to 21, apart from 15.
constexpr std::array<std::string_view, 25> kRefusals{"SUCCESS",
                                                     "NODE_NOT_FOUND",
                                                     "INSUFFICIENT_ISA_BUFFER",
                                                     "INCOMPATIBLE_INPUT_COUNT",
                                                     "INCOMPATIBLE_INPUT_SIZE",
                                                     "INCOMPATIBLE_OUTPUT_COUNT",
                                                     "INCOMPATIBLE_OUTPUT_SIZE",
                                                     "INCOMPATIBLE_DATA_TYPE",
                                                     "UNSUPPORTED_LAYER_CONFIGURATION",
                                                     "INSUFFICIENT_AUX_BUFFER_SIZE",
                                                     "UNSUPPORTED_QUANT_PARAMS",
                                                     "UNSUPPORTED_BROADCAST_MODE",
                                                     "UNSUPPORTED_API_VERSION",
                                                     "NON_STATIC_INPUT_TENSOR",
                                                     "KERNEL_REQUIRE_REDUCIBLE_TENSOR",
                                                     "INVALID_SHAPE_INFERENCE_ID",
                                                     "KERNEL_INVALID_SCALAR_ARGUMENT",
                                                     "UNSUPPORTED_LOW_FCD_INPUT",
                                                     "INSUFFICIENT_ELF_BUFFER",
                                                     "MISSING_PRIVATE_STRUCTURE",
                                                     "UNSUPPORTED_5D_TENSORS",
                                                     "CGUID_GRAPH_UNCHANGED",
                                                     "SIF_NULL_PTR",
                                                     "UNSUPPORTED_DYNAMIC_SHAPE",
                                                     "UNSUPPORTED_HUGE_TENSORS"};

std::string nameOf(uint32_t code) {
  if (code < kRefusals.size())
    return concat("GLUE_", kRefusals[code]);
  return code == api::GLUE_FAILED ? "GLUE_FAILED" : concat("the code ", code);
}

std::string nameOf(gcapi::GlueCodeReturn_t code) {
  return code == gcapi::GLUE_KERNEL_REQUIRE_CONTIGUOUS_TENSOR
             ? "GLUE_KERNEL_REQUIRE_CONTIGUOUS_TENSOR"
             : nameOf(static_cast<uint32_t>(code));
}

const DataType& dataTypeOf(const sim::Array& array) {
  return *std::ranges::find(dataTypes(), array.type, &DataType::type);
}

void describe(api::Tensor& tensor, const Operand& operand) {
  tensor.geometry.dims = std::max(operand.rank, 1U);
  tensor.geometry.dataType = dataTypeOf(operand.array).code;
  for (uint64_t* sizes : {tensor.geometry.maxSizes, tensor.geometry.minSizes}) {
    std::fill_n(sizes, api::MAX_TENSOR_DIM, 1);
    std::ranges::copy(operand.array.sizes, sizes);
  }
  std::iota(std::begin(tensor.permutation), std::end(tensor.permutation), 0);
  tensor.quantizationParam.scale = 1;
  tensor.Reducible = 1;
}

void describe(gcapi::Tensor_t& tensor, const Operand& operand) {
  tensor.geometry.dims = std::max(operand.rank, 1U);
  tensor.dataType = dataTypeOf(operand.array).oldCode;
  std::ranges::copy(operand.array.sizes, tensor.geometry.sizes);
  std::iota(std::begin(tensor.geometry.permutation), std::end(tensor.geometry.permutation), 0);
  tensor.quantizationParam.scale = 1;
  tensor.Reducible = 1;
}

/// The structures of one call, made afresh for each, since glue writes into both.
struct Call {
  Call(const Request& request, const Device& device, void* given) {
    params.deviceId = *device.id;
    request.guid.copy(params.guid.name, api::MAX_NODE_NAME);
    params.nodeParams = {given, static_cast<uint32_t>(request.params.size())};
    params.inputTensors = inputs.data();
    params.outputTensors = outputs.data();
    params.validInputTensors = (1U << request.inputs.size()) - 1;
    params.validOutputTensors = (1U << request.outputs.size()) - 1;
    answer.inputTensorAccessPattern = inputPatterns.data();
    answer.outputTensorAccessPattern = outputPatterns.data();
    answer.auxiliaryTensors = auxiliaries.data();
  }
  void*& object() { return answer.kernel.kernelElf; }
  uint32_t& objectBytes() { return answer.kernel.elfSize; }

  // NOLINTBEGIN(bugprone-invalid-enum-default-initialization): glue expects zeros in what is unset.
  api::HabanaKernelParams params{};
  api::HabanaKernelInstantiation answer{};
  std::array<api::Tensor, kTensors> inputs{}, outputs{};
  std::array<api::TensorAccessPattern, kTensors> inputPatterns{}, outputPatterns{};
  std::array<api::AuxTensor, kTensors> auxiliaries{};
  // NOLINTEND(bugprone-invalid-enum-default-initialization)
};

struct OldCall {
  OldCall(const Request& request, const Device& device, void* given) {
    params.deviceId = device.oldId;
    request.guid.copy(params.nodeName, gcapi::MAX_NODE_NAME);
    params.NodeParams = given;
    params.NodeParamsSize = request.params.size();
  }
  void*& object() { return answer.kernelElf; }
  uint32_t& objectBytes() { return answer.elfSize; }

  gcapi::HabanaKernelParams_t params{};
  gcapi::HabanaKernelInstantiation_t answer{};
};

template <typename Params>
void describeTensors(Params& params, const Request& request) {
  params.inputTensorNr = request.inputs.size();
  params.outputTensorNr = request.outputs.size();
  for (size_t i = 0; i < request.inputs.size(); ++i)
    describe(params.inputTensors[i], request.inputs[i]);
  for (size_t i = 0; i < request.outputs.size(); ++i)
    describe(params.outputTensors[i], request.outputs[i]);
}

Note noteOf(std::string_view role, const std::vector<Operand>& operands) {
  std::vector<std::string> texts;
  texts.reserve(operands.size());
  for (const auto& [array, rank] : operands)
    texts.push_back(concat(name(array.type), ' ', shapeText(std::span(array.sizes).first(rank))));
  return {{},
          concat("it is given ", counted(texts.size(), role),
                 texts.empty() ? "" : ", with dimension 0 first: ", joined(texts, ", "))};
}

/// Glue that refuses the number of tensors sets the number that it wants.
template <typename Params>
[[noreturn]] void refuse(const Request& request, const Params& params, const std::string& code) {
  Diagnostic refusal{.kind = ErrorKind::Value,
                     .message = concat("the glue of '", request.guid, "' returns ", code),
                     .notes = {noteOf("input", request.inputs), noteOf("output", request.outputs)}};
  if (params.inputTensorNr != request.inputs.size())
    refusal.hint = "it takes " + counted(params.inputTensorNr, "input");
  else if (params.outputTensorNr != request.outputs.size())
    refusal.hint = "it takes " + counted(params.outputTensorNr, "output");
  throw Error(std::move(refusal));
}

/// Returns whether the buffer has grown.
bool grow(std::vector<std::byte>& buffer, uint64_t wanted) {
  if (wanted <= buffer.size() || wanted > kMostBufferBytes)
    return false;
  buffer.resize(wanted);
  return true;
}

template <typename Structures, typename Glue>
Node negotiate(Glue glue, const Request& request, const Device& device, void* given) {
  std::vector<std::byte> object(kFirstObjectBytes);
  std::vector<std::vector<std::byte>> buffers(kTensors);
  // Glue may ask for one buffer at a time.
  for (uint32_t round = 0;; ++round) {
    const auto call = std::make_unique<Structures>(request, device, given);
    auto& params = call->params;
    auto& answer = call->answer;
    params.apiVersion = 1;
    params.maxAvailableTpc = clockOf(parseArch(device.march)).cores;
    describeTensors(params, request);
    call->object() = object.data();
    call->objectBytes() = object.size();
    for (uint32_t i = 0; i < kTensors; ++i) {
      answer.auxiliaryTensors[i].pData = buffers[i].data();
      answer.auxiliaryTensors[i].bufferSize = buffers[i].size();
    }

    const auto code = glue(&params, &answer);
    const auto number = static_cast<uint32_t>(code);
    if (number == api::GLUE_SUCCESS && call->objectBytes() <= object.size()) {
      describeTensors(params, request);
      return {.instance = instanceOf(params, answer), .storage = std::move(buffers)};
    }
    bool hasGrown = grow(object, call->objectBytes());
    for (uint32_t i = 0; i < kTensors; ++i)
      hasGrown |= grow(buffers[i], answer.auxiliaryTensors[i].bufferSize);
    const bool wantsRoom = number == api::GLUE_INSUFFICIENT_ELF_BUFFER ||
                           number == api::GLUE_INSUFFICIENT_AUX_BUFFER_SIZE;
    if (!wantsRoom || !hasGrown || round > kTensors)
      refuse(request, params,
             number != api::GLUE_SUCCESS ? nameOf(code) : "an elfSize beyond its buffer");
  }
}

} // namespace

Node exchange(api::pfnInstantiateTpcKernel glue, const Request& request, const Device& device,
              void* params) {
  return negotiate<Call>(glue, request, device, params);
}

Node exchange(gcapi::pfnHabanaKernel glue, const Request& request, const Device& device,
              void* params) {
  return negotiate<OldCall>(glue, request, device, params);
}

} // namespace tw::tpc::glue
