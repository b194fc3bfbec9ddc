#include "tpc/glue/Instance.h"

#include "support/Diagnostic.h"
#include "support/Text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace tw::tpc::glue {
namespace {

namespace api = tpc_lib_api;

constexpr std::array<Device, 4> kDevices{{
    {"gaudi2", api::DEVICE_ID_GAUDI2, gcapi::DEVICE_ID_GAUDI2},
    {"gaudi3", api::DEVICE_ID_GAUDI3, gcapi::DEVICE_ID_GAUDI3},
    {"gaudi", api::DEVICE_ID_GAUDI, gcapi::DEVICE_ID_GAUDI},
    {"goya", std::nullopt, gcapi::DEVICE_ID_GOYA},
}};

constexpr DataType kDataTypes[]{
    {Type::F32, api::DATA_F32, gcapi::DATA_F32},
    {Type::BF16, api::DATA_BF16, gcapi::DATA_BF16},
    {Type::I32, api::DATA_I32, gcapi::DATA_I32},
    {Type::U32, api::DATA_U32, gcapi::DATA_U32},
    {Type::I16, api::DATA_I16, gcapi::DATA_I16},
    {Type::U16, api::DATA_U16, gcapi::DATA_U16},
    {Type::I8, api::DATA_I8, gcapi::DATA_I8},
    {Type::U8, api::DATA_U8, gcapi::DATA_U8},
    {Type::F16, api::DATA_F16, gcapi::DATA_F16},
    {Type::F8_143, api::DATA_F8_143, gcapi::DATA_F8_143},
    {Type::F8_152, api::DATA_F8_152, gcapi::DATA_F8_152},
};

template <typename Code>
Type typeOf(Code code, Code DataType::* column) {
  const DataType* row = std::ranges::find(kDataTypes, code, column);
  return row == std::end(kDataTypes) ? Type::None : row->type;
}

/// The parts that the two interfaces share.
class Reader {
public:
  explicit Reader(const char* guid) {
    instance.guid.assign(guid, strnlen(guid, api::MAX_NODE_NAME));
  }

  void checkCounts(uint32_t inputs, uint32_t outputs, uint32_t auxiliaries) const {
    if (uint64_t{inputs} + outputs + auxiliaries > gcapi::MAX_TENSOR_NR)
      instance.refuse(concat("has ", counted(inputs, "input"), ", ", counted(outputs, "output"),
                             " and ", counted(auxiliaries, "auxiliary tensor"), ", and a TPC has ",
                             gcapi::MAX_TENSOR_NR, " tensors"));
  }

  template <typename Size>
  void readIndexSpace(uint32_t rank, const Size* sizes) {
    if (rank > kDims)
      instance.refuse(concat("gives the index space ", rank, " dimensions, and it has up to 5"));
    for (uint32_t dim = 0; dim < rank; ++dim) {
      if (sizes[dim] > INT32_MAX)
        instance.refuse(concat("gives dimension ", dim, " of the index space the size ", sizes[dim],
                               ", and the most is ", INT32_MAX));
      instance.indexSpace[dim] = sizes[dim];
    }
  }

  template <typename Kernel>
  void readKernel(const Kernel& kernel, const void* object, uint32_t bytes) {
    if (!object || bytes == 0)
      instance.refuse("gives no object", "copy it to kernelElf, and set elfSize");
    instance.object.assign(static_cast<const char*>(object), bytes);
    std::ranges::copy(kernel.scalarParams, instance.scalars.begin());
    instance.scalarCount = kernel.paramsNr;
  }

  void declare(Declaration& tensor, uint32_t dim, const sim::DimensionPattern& pattern) const {
    const std::array terms{pattern.startA, pattern.startB, pattern.endA, pattern.endB};
    const auto isFinite = [](double term) { return std::isfinite(term); };
    if (pattern.indexDim >= kDims)
      instance.refuse(concat("maps dimension ", dim, " of ", nextName(), " to dimension ",
                             pattern.indexDim, " of the index space, which has up to 5"));
    if (!std::ranges::all_of(terms, isFinite))
      instance.refuse(concat("gives dimension ", dim, " of ", nextName(),
                             " an access pattern that is not finite"));
    if (pattern.indexDim == 0 && terms == std::array<double, 4>{})
      tensor.blankDims |= 1U << dim;
    else
      tensor.pattern[dim] = pattern;
  }

  template <typename Pattern>
  void add(Declaration tensor, const Pattern& pattern, uint32_t fill) {
    if (isOutput && pattern.memsetBeforeExecution)
      tensor.fill = fill;
    if (isOutput && pattern.inputReusabilityBinding && pattern.inputsReusability != 0) {
      tensor.sharedInput = std::countr_zero(uint32_t{pattern.inputsReusability});
      if (tensor.sharedInput >= instance.inputs.size())
        instance.refuse(concat("binds ", nextName(), " to input ", *tensor.sharedInput,
                               ", which there is not"));
    }
    (isOutput ? instance.outputs : instance.inputs).push_back(tensor);
  }

  Instance instance;
  bool isOutput = false;

private:
  std::string nextName() const {
    return isOutput ? concat("output ", instance.outputs.size())
                    : concat("input ", instance.inputs.size());
  }
};

void readTensor(Reader& reader, const api::Tensor& given, const api::TensorAccessPattern& pattern) {
  Declaration tensor{.type = typeOf(given.geometry.dataType, &DataType::code)};
  for (uint32_t dim = 0; dim < std::min<uint32_t>(given.geometry.dims, kDims); ++dim)
    if (const auto& map = pattern.mapping[dim]; !pattern.allRequired && !map.allRequired)
      reader.declare(tensor, dim, {map.indexSpaceDim, map.a, map.start_b, map.a, map.end_b});
  reader.add(tensor, pattern, pattern.memsetValue.u32Value);
}

/// `value` is an input's padding, or what an output may be filled with.
void readTensor(Reader& reader, const gcapi::Tensor_t& given,
                const gcapi::TensorAccessPattern_t& pattern, gcapi::PadValue value) {
  Declaration tensor{.type = typeOf(given.dataType, &DataType::oldCode)};
  if (!reader.isOutput)
    tensor.padding = value.u32Value;
  for (uint32_t dim = 0; dim < std::min<uint32_t>(given.geometry.dims, kDims); ++dim)
    if (const auto& map = pattern.dim[dim]; !pattern.allRequired)
      reader.declare(tensor, dim, {map.dim, map.start_a, map.start_b, map.end_a, map.end_b});
  reader.add(tensor, pattern, value.u32Value);
}

template <typename Size, size_t Most>
std::vector<uint64_t> sizesOf(const Size (&sizes)[Most], uint32_t rank) {
  return {sizes, sizes + std::min<size_t>(rank, Most)};
}

} // namespace

std::span<const Device> devices() { return kDevices; }
std::span<const DataType> dataTypes() { return kDataTypes; }

void Instance::refuse(const std::string& cause, std::string hint) const {
  throw Error(ErrorKind::Value, concat("the glue of '", guid, "' ", cause), std::move(hint));
}

Instance instanceOf(const api::HabanaKernelParams& params,
                    const api::HabanaKernelInstantiation& answer) {
  Reader reader(params.guid.name);
  Instance& instance = reader.instance;
  reader.checkCounts(params.inputTensorNr, params.outputTensorNr, answer.auxiliaryTensorNr);
  if ((params.inputTensorNr != 0 && (!params.inputTensors || !answer.inputTensorAccessPattern)) ||
      (params.outputTensorNr != 0 &&
       (!params.outputTensors || !answer.outputTensorAccessPattern)) ||
      (answer.auxiliaryTensorNr != 0 && !answer.auxiliaryTensors))
    instance.refuse("counts tensors whose array, or array of access patterns, is null");
  reader.readIndexSpace(answer.indexSpaceRank, answer.indexSpaceGeometry);
  if (answer.preferredSplitDim > kDims)
    instance.refuse(concat("sets preferredSplitDim to ", answer.preferredSplitDim, ", over 5"));
  if (answer.preferredSplitDim != 0)
    instance.splitDim = answer.preferredSplitDim - 1;
  reader.readKernel(answer.kernel, answer.kernel.kernelElf, answer.kernel.elfSize);
  for (uint32_t i = 0; i < params.inputTensorNr; ++i)
    readTensor(reader, params.inputTensors[i], answer.inputTensorAccessPattern[i]);
  reader.isOutput = true;
  for (uint32_t i = 0; i < params.outputTensorNr; ++i)
    readTensor(reader, params.outputTensors[i], answer.outputTensorAccessPattern[i]);
  for (const api::AuxTensor& tensor : std::span(answer.auxiliaryTensors, answer.auxiliaryTensorNr))
    instance.auxiliaries.emplace_back(typeOf(tensor.geometry.dataType, &DataType::code),
                                      sizesOf(tensor.geometry.maxSizes, tensor.geometry.dims),
                                      tensor.noInit != 0);
  return std::move(instance);
}

Instance instanceOf(const gcapi::HabanaKernelParams_t& params,
                    const gcapi::HabanaKernelInstantiation_t& answer) {
  Reader reader(params.nodeName);
  Instance& instance = reader.instance;
  reader.checkCounts(params.inputTensorNr, params.outputTensorNr, answer.auxiliaryTensorCount);
  reader.readIndexSpace(answer.indexSpaceGeometry.dims, answer.indexSpaceGeometry.sizes);
  reader.readKernel(answer.kernel, answer.kernelElf, answer.elfSize);
  for (uint32_t i = 0; i < params.inputTensorNr; ++i)
    readTensor(reader, params.inputTensors[i], answer.inputTensorAccessPattern[i],
               answer.inputPadValues[i]);
  reader.isOutput = true;
  for (uint32_t i = 0; i < params.outputTensorNr; ++i)
    readTensor(reader, params.outputTensors[i], answer.outputTensorAccessPattern[i],
               answer.outputMemsetValues[i]);
  for (uint32_t i = 0; i < answer.auxiliaryTensorCount; ++i) {
    const gcapi::AuxTensor_t& tensor = answer.auxiliaryTensors[i];
    instance.auxiliaries.emplace_back(typeOf(tensor.dataType, &DataType::oldCode),
                                      sizesOf(tensor.geometry.sizes, tensor.geometry.dims),
                                      (answer.auxNotRequiringInit >> i & 1) != 0);
  }
  return std::move(instance);
}

} // namespace tw::tpc::glue
