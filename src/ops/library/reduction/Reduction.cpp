// ttnn.sum, mean, max, min and prod.
//
// A line is the tiles that go into one tile of the result. With too few lines to occupy the chip,
// a first launch reduces parts of lines, and a second one those.

#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/walk/Walk.h"

namespace tw::ops {
namespace {

using walk::Fold;

struct Reduce {
  struct operation_attributes_t {
    Fold how;
    std::vector<uint32_t> dims; ///< Ascending. The input has at least two.
    float scalar = 1;
    float divisor = 1;
    uint32_t parts = 1; ///< If more than one, the result has a new first axis for them.
  };
  struct tensor_args_t {
    Tensor input_tensor;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A attributes, T tensors, Tensor& output) {
      const Tensor& input = tensors.input_tensor;
      const Shape& shape = input.shape();
      const Shape tiles = tilesOf(shape);
      const uint32_t parts = attributes.parts;
      const WorkSplit split = split_work_to_cores(*input.device(), output.spec().pages());
      const uint32_t length = input.spec().pages() / (split.units / parts);
      const bool overRows = std::ranges::count(attributes.dims, shape.size() - 2) != 0;
      const bool overColumns = std::ranges::count(attributes.dims, shape.size() - 1) != 0;

      Walk walk = {.grid = split.grid,
                   .operands = {{"input", input}},
                   .reading = {tiles, attributes.dims, split.ranges()},
                   .writing = Route{tilesOf(output.shape()), {}, split.ranges()},
                   .folds = static_cast<uint32_t>(overRows + overColumns)};
      for (std::vector<uint32_t>& run : walk.reading.runs)
        for (uint32_t& unit : run)
          unit = unit / parts * length + walk::startOfPart(unit % parts, parts, length);
      if (parts > 1)
        walk.writing->fastest = {0};
      if (walk.folds != 0)
        walk.guides = shape;

      const uint32_t rowTiles = overColumns ? tiles.back() : 1;
      Kernel compute = loadKernel(KernelRole::Compute, "reduction/compute.cpp");
      compute.defines["NUMBER_FORMAT"] = info(formatInDst(input.dtype())).metaliumName;
      compute.compileTimeArgs = {static_cast<uint32_t>(attributes.how), overRows, overColumns};
      compute.runtimeArgs = split.ranges();
      compute.commonRuntimeArgs = {shape.back() % kTileSide ? tiles.back() : 0,
                                   shape.end()[-2] % kTileSide ? tiles.end()[-2] * rowTiles : 0,
                                   rowTiles,
                                   std::bit_cast<uint32_t>(attributes.scalar),
                                   std::bit_cast<uint32_t>(attributes.divisor),
                                   length,
                                   parts};
      Program program = walk.program(std::move(compute), output);
      addFoldBuffers(program, formatInDst(input.dtype()));
      return program;
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T tensors) {
    requireLayout("input_tensor", tensors.input_tensor, Layout::Tile);
  }

  static TensorSpec compute_output_specs(A attributes, T tensors) {
    Shape shape = tensors.input_tensor.shape();
    for (const uint32_t axis : attributes.dims)
      shape[axis] = 1;
    if (attributes.parts > 1)
      shape.insert(shape.begin(), attributes.parts);
    return {shape, formatInDst(tensors.input_tensor.dtype())};
  }

  static bool supports_output_dtype(A attributes, T tensors, DataFormat format) {
    return !paddingSpoils(compute_output_specs(attributes, tensors).shape, format);
  }

  static OpPerformanceModel create_op_performance_model(A, T tensors, Tensor& output) {
    const uint64_t tiles = tensors.input_tensor.spec().pages();
    return {sharedOut(output, static_cast<double>(tiles * cyclesOf({"add"})))};
  }
};

/// `input` is tiled, and has at least two axes. The result keeps the reduced ones.
Tensor fold(const Tensor& input, Reduce::operation_attributes_t attributes, const Output& output) {
  constexpr uint64_t kShortestPart = 32; // A second launch costs about as much as that.
  const uint64_t lines = Reduce::compute_output_specs(attributes, {input}).pages();
  const uint64_t parts = std::min(input.device()->chip().workers.size() / lines,
                                  input.spec().pages() / lines / kShortestPart);
  if (parts < 2)
    return launch<Reduce>(attributes, {input}, output);
  const Tensor partial = launch<Reduce>(
      {.how = attributes.how, .dims = attributes.dims, .parts = static_cast<uint32_t>(parts)},
      {input}, inDram());
  const Shape shape(partial.shape().begin() + 1, partial.shape().end());
  attributes.dims = {0};
  const Output placed = {.dtype = output.dtype,
                         .memory_config = MemoryConfig{output.memory_config.value().space}};
  return reshape(launch<Reduce>(attributes, {partial}, placed), shape, output);
}

using Dims = std::optional<std::variant<int64_t, std::vector<int64_t>>>;

/// Which axes of the input are reduced.
std::vector<bool> chosenAxes(const Dims& dim, size_t rank) {
  std::vector<int64_t> dims;
  if (dim)
    dims = dim->index() == 0 ? std::vector{std::get<0>(*dim)} : std::get<1>(*dim);
  std::vector<bool> chosen(std::max<size_t>(rank, 1), dims.empty());
  for (const int64_t each : dims) {
    const uint32_t axis = normalizeDim("dim", each, chosen.size());
    if (chosen[axis])
      refuse("dim", "dimensions that differ", shapeText(dims));
    chosen[axis] = true;
  }
  return chosen;
}

Tensor reduce(Fold how, bool averages, const Tensor& input, const Dims& dim, bool keepdim,
              float scalar, const Output& output) {
  if (averages || scalar != 1)
    requireFloat("input_tensor", input);
  const bool selects = how == Fold::Max || how == Fold::Min;
  if (selects && scalar < 0)
    how = how == Fold::Max ? Fold::Min : Fold::Max;
  const Shape& shape = input.shape();
  const std::vector<bool> chosen = chosenAxes(dim, shape.size());
  Reduce::operation_attributes_t attributes = {.how = how, .scalar = scalar};
  Shape kept = withRank(shape, 2);
  Shape result;
  double count = 1;
  for (size_t axis = 0, place = kept.size() - shape.size(); axis < shape.size(); ++axis, ++place) {
    if (chosen[axis] && shape[axis] != 1) {
      attributes.dims.push_back(place);
      count *= std::exchange(kept[place], 1);
    }
    if (keepdim || !chosen[axis])
      result.push_back(kept[place]);
  }
  attributes.divisor = averages ? static_cast<float>(count) : 1;

  // A sum of narrow integers would not fit their own type.
  const bool widens = isInteger(input.dtype()) && !selects;
  const DataFormat format =
      output.dtype.value_or(widens ? formatInDst(input.dtype()) : input.dtype());
  return inLayoutOf(input, output, [&](const Output& target) {
    const Tensor source = reshape(tiled(input), withRank(shape, 2));
    Output placed = placedLike(input, result, Layout::Tile, target);
    placed.dtype = format;
    if (result == kept)
      return fold(source, attributes, placed);
    // Elements that move would be rounded twice as block floats.
    const Output between = {.dtype = isBlockFloat(format) ? DataFormat::Float32 : format,
                            .memory_config = MemoryConfig{placed.memory_config.value().space}};
    return reshape(fold(source, attributes, between), result, placed);
  });
}

void add(const char* name, const char* doc, Fold how, bool averages = false) {
  const auto function = [=](const Tensor& input, const Dims& dim, bool keepdim, float scalar,
                            const std::optional<ComputeKernelConfig>&, const Output& output) {
    if (how == Fold::Product && scalar != 1)
      refuse("scalar", "1 for a product", concat(scalar));
    return reduce(how, averages, input, dim, keepdim, scalar, output);
  };
  register_operation(name, concat(doc, " along `dim`: one axis, several, or all if it is None."),
                     {overload(function, {"input_tensor",
                                          {"dim", std::nullopt},
                                          {"keepdim", false},
                                          kKeywordsOnly,
                                          {"scalar", 1.0},
                                          {"compute_kernel_config", std::nullopt}})});
}

void registerAll() {
  add("ttnn.sum", "The sum of `scalar` times the elements", Fold::Sum);
  add("ttnn.mean", "The mean of `scalar` times the elements", Fold::Sum, true);
  add("ttnn.max", "The largest of `scalar` times the elements", Fold::Max);
  add("ttnn.min", "The smallest of `scalar` times the elements", Fold::Min);
  add("ttnn.prod", "The product of the elements", Fold::Product);
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
