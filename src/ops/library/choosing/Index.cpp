// ttnn.gather, scatter and scatter_add. See kernels/index.cpp.

#include "ops/framework/Records.h"
#include "ops/library/choosing/Workers.h"

namespace tw::ops::choosing {
namespace {

constexpr uint32_t kLongestPiece = 8192;

struct Index {
  struct operation_attributes_t {
    Meeting meeting = Meeting::Replace;
  };
  struct tensor_args_t {
    Tensor input;
    Tensor index;
    std::optional<Tensor> src; ///< Empty for a gather.
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  /// A row is worth reading if the piece takes enough of it.
  static Task taskOf(T tensors, uint32_t piece) {
    constexpr uint64_t kBytesForOneRead = 1024;
    constexpr uint64_t kLongestRow = 128 << 10;
    if (tensors.src)
      return Task::Scatter;
    const uint64_t bytes = tensors.input.spec().pageBytes();
    const uint64_t room = std::min<uint64_t>(kLongestRow, freeL1Bytes(*tensors.input.device()) / 4);
    return bytes <= std::min(room, piece * kBytesForOneRead) ? Task::GatherFromRow
                                                             : Task::GatherOneByOne;
  }

  /// Gives the kernel's one check its words.
  static void explainAssertion(Kernel& kernel, uint32_t width) {
    const auto before = std::string_view(kernel.source).substr(0, kernel.source.find("ASSERT("));
    kernel.origins[1 + std::ranges::count(before, '\n')].failure =
        concat("'index' holds {}, and must be from 0 to ", width - 1);
  }

  struct MultiCore {
    static Program create(A attributes, T tensors, Tensor& output) {
      const Tensor& source = tensors.src ? *tensors.src : tensors.input;
      const uint32_t length = output.shape().back();
      const uint32_t width = tensors.input.shape().back();
      const uint32_t wanted = std::max(workersOf(output) / rowsOf(output), 1U);
      const uint32_t piece = std::min(dividedUp(length, wanted * kGrain) * kGrain, kLongestPiece);
      const Task task = taskOf(tensors, piece);
      const uint32_t elementBytes = info(output.dtype()).elementBytes;
      const uint32_t indexBytes = info(tensors.index.dtype()).elementBytes;
      const auto axes = static_cast<uint32_t>(output.shape().size() - 1);

      Kernel kernel = loadKernel(KernelRole::Reader, "choosing/index.cpp",
                                 {tensors.input, tensors.index, source, output});
      kernel.compileTimeArgs = {elementBytes, indexBytes, static_cast<uint32_t>(attributes.meeting),
                                static_cast<uint32_t>(numberOf(output.dtype())),
                                static_cast<uint32_t>(task)};
      const Indexing plan = {width, tensors.index.shape().back(), piece, dividedUp(length, piece),
                             axes};
      appendRecord(kernel.commonRuntimeArgs, plan);
      for (uint32_t axis = axes; axis-- > 0;)
        for (const Tensor& each : {output, tensors.index, source})
          kernel.commonRuntimeArgs.push_back(each.shape()[axis]);
      explainAssertion(kernel, width);

      const uint32_t held = task == Task::GatherFromRow ? width * elementBytes : 4 * kChunk;
      return onWorkers(
          kernel, *output.device(), uint64_t{rowsOf(output)} * plan.pieces,
          roomFor({piece * elementBytes, (tensors.src ? kChunk : piece) * indexBytes, held}));
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T tensors) {
    requireLayout("input", tensors.input, Layout::RowMajor);
    requireLayout("index", tensors.index, Layout::RowMajor);
  }

  static TensorSpec compute_output_specs(A, T tensors) {
    return {(tensors.src ? tensors.input : tensors.index).shape(), tensors.input.dtype(),
            Layout::RowMajor};
  }

  /// Only scalar code can follow an index: a load of each, and of the element that it moves.
  static OpPerformanceModel create_op_performance_model(A, T tensors, Tensor& output) {
    const tensix::Chip& chip = output.device()->chip();
    const uint64_t cycles = 2 * tensors.index.spec().elements() * chip.timing.l1Load;
    return {dividedUp<uint64_t>(cycles, workersOf(output))};
  }
};

/// `index` has the rank of `tensor`, and is no longer along any axis but `free`.
void requireWithin(const Tensor& index, const char* name, const Tensor& tensor,
                   std::optional<uint32_t> free) {
  const Shape& shape = index.shape();
  bool fits = shape.size() == tensor.shape().size();
  for (uint32_t axis = 0; fits && axis < shape.size(); ++axis)
    fits = axis == free || shape[axis] <= tensor.shape()[axis];
  if (!fits)
    refuse("index",
           concat("of a shape within ", shapeText(tensor.shape()), ", that of '", name, "'",
                  free ? ", except along 'dim'" : ""),
           shapeText(shape));
}

uint32_t axisOf(const Tensor& input, int64_t dim, const Tensor& index) {
  const uint32_t axis = normalizeDim("dim", dim, input.shape().size());
  requireDtype("index", index,
               {DataFormat::UInt32, DataFormat::Int32, DataFormat::UInt16, DataFormat::UInt8});
  requireWithin(index, "input", input, axis);
  return axis;
}

Output ofTypeOf(const Tensor& input, Output output) {
  output.dtype = output.dtype.value_or(input.dtype());
  return output;
}

Tensor gatherElements(const Tensor& input, int64_t dim, const Tensor& index, bool,
                      const Output& output) {
  const uint32_t axis = axisOf(input, dim, index);
  const Index::tensor_args_t operands = {toRows(input, axis), toRows(index, axis)};
  const Tensor rows = launch<Index>(
      {}, operands, placeOfRows(Index::compute_output_specs({}, operands), axis, input, output));
  return fromRows(rows, axis, input, ofTypeOf(input, output));
}

Meeting meetingOf(const std::optional<std::string>& name) {
  static const std::map<std::string, Meeting> kByName = {
      {"add", Meeting::Add},       {"sum", Meeting::Add},  {"multiply", Meeting::Multiply},
      {"prod", Meeting::Multiply}, {"amax", Meeting::Max}, {"amin", Meeting::Min}};
  if (name && !kByName.contains(*name))
    refuse("reduce", "None, 'add', 'multiply', 'amax' or 'amin'", concat("'", *name, "'"));
  return name ? kByName.at(*name) : Meeting::Replace;
}

/// Elements that meet are combined in 32 bits, and rounded once.
Tensor scatter(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source,
               const std::optional<std::string>& reduce, const Output& output) {
  const uint32_t axis = axisOf(input, dim, index);
  requireWithin(index, "src", source, std::nullopt);
  requireDtype("src", source, {input.dtype()});
  const Meeting meeting = meetingOf(reduce);
  const DataFormat wide = formatInDst(input.dtype());
  const auto rowsFor = [&](const Tensor& tensor) {
    const bool widens = meeting != Meeting::Replace && wide != tensor.dtype();
    return toRows(widens ? deliver(tensor, {wide, MemoryConfig{}}) : tensor, axis);
  };
  const Tensor held = rowsFor(input);
  const Tensor rows = launch<Index>({meeting}, {held, toRows(index, axis), rowsFor(source)},
                                    placeOfRows(held.spec(), axis, input, output));
  return fromRows(rows, axis, input, ofTypeOf(input, output));
}

Tensor scatterAdd(const Tensor& input, int64_t dim, const Tensor& index, const Tensor& source,
                  const Output& output) {
  return scatter(input, dim, index, source, "add", output);
}

void registerAll() {
  constexpr const char* kInput = "input|input_tensor";
  register_operation(
      "ttnn.gather",
      "For each element of `index`, the element of `input` at that place along `dim`.",
      {overload(gatherElements, {kInput, "dim", "index", kKeywordsOnly, {"sparse_grad", false}})});
  register_operation(
      "ttnn.scatter",
      "`input`, with each element of `src` put at the place along `dim` that `index` gives it.",
      {overload(scatter,
                {kInput, "dim", "index", "src", kKeywordsOnly, {"reduce", std::nullopt}})});
  register_operation("ttnn.scatter_add", "ttnn.scatter that adds to what is there.",
                     {overload(scatterAdd, {kInput, "dim", "index", "src"})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops::choosing
