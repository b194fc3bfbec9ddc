// ttnn.sort and topk. See kernels/sort.cpp, and for the first stage on bfloat16, TileSort.h.

#include "ops/framework/Records.h"
#include "ops/library/choosing/TileSort.h"

namespace tw::ops::choosing {
namespace {

constexpr uint32_t kMostEntries = 4096; ///< In one of a worker's arrays.

struct SortStage {
  struct operation_attributes_t {
    Shape shape; ///< Of the rows that are sorted.
    DataFormat dtype;
    DataFormat index_dtype;
    uint32_t span;
    uint32_t k;
    bool descending;
    bool first;
    uint32_t positions; ///< More than a row has, if only some of its groups are sorted.
  };
  struct tensor_args_t {
    Tensor input_tensor;
  };
  using spec_return_value_t = std::vector<TensorSpec>;
  using tensor_return_value_t = std::vector<Tensor>;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  static uint32_t rowCount(A attributes) {
    return TensorSpec{attributes.shape}.elements() / attributes.shape.back();
  }
  static uint32_t wordsPerEntry(A attributes) {
    return info(attributes.dtype).elementBytes <= 2 && attributes.positions <= kNarrowPositions ? 1
                                                                                                : 2;
  }

  /// A merge is cut into pieces for all workers, unless finding a piece would take longer than
  /// making it.
  static Runs runsOf(A attributes, T tensors) {
    Runs runs = {attributes.shape.back(), attributes.span, attributes.k, attributes.descending};
    const uint32_t pieces =
        std::max(workersOf(tensors.input_tensor) / (rowCount(attributes) * runs.count()), 1U);
    const uint32_t share = dividedUp(runs.lengthOf(0), pieces * kGrain) * kGrain;
    runs.piece = attributes.first ? runs.lengthOf(0) : std::clamp(share, 2 * kGrain, kMostEntries);
    return runs;
  }

  struct MultiCore {
    static Program create(A attributes, T tensors, std::vector<Tensor>& outputs) {
      const Runs runs = runsOf(attributes, tensors);
      const bool first = attributes.first;
      const bool last = runs.count() == 1;
      const uint32_t elementBytes = info(attributes.dtype).elementBytes;
      const uint32_t indexBytes = last ? info(attributes.index_dtype).elementBytes : 0;
      std::vector<Tensor> all = outputs;
      all.insert(all.begin(), tensors.input_tensor);
      Kernel kernel = loadKernel(KernelRole::Reader, "choosing/sort.cpp", all);
      kernel.compileTimeArgs = {static_cast<uint32_t>(numberOf(attributes.dtype)), elementBytes,
                                wordsPerEntry(attributes) == 1, first, indexBytes};
      appendRecord(kernel.commonRuntimeArgs, runs);
      const uint64_t entries =
          (first ? runs.room() : runs.piece) * wordsPerEntry(attributes) * sizeof(uint32_t);
      return onWorkers(
          kernel, *tensors.input_tensor.device(),
          uint64_t{rowCount(attributes)} * runs.count() * runs.pieces(),
          roomFor({entries, entries, first ? 0 : entries, first ? kChunk * elementBytes : 0,
                   last ? runs.piece * elementBytes : 0, runs.piece * indexBytes}));
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T tensors) {
    requireLayout("input_tensor", tensors.input_tensor, Layout::RowMajor);
  }

  /// A row of entries for each run, or at last the values and their indices.
  static std::vector<TensorSpec> compute_output_specs(A attributes, T tensors) {
    const Runs runs = runsOf(attributes, tensors);
    if (runs.count() != 1)
      return {{{rowCount(attributes) * runs.count(), runs.lengthOf(0) * wordsPerEntry(attributes)},
               DataFormat::UInt32,
               Layout::RowMajor}};
    Shape shape = attributes.shape;
    shape.back() = attributes.k;
    return {{shape, attributes.dtype, Layout::RowMajor},
            {shape, attributes.index_dtype, Layout::RowMajor}};
  }

  static OpPerformanceModel create_op_performance_model(A attributes, T tensors,
                                                        std::vector<Tensor>&) {
    return {attributes.first ? leastCyclesOfSort(tensors.input_tensor, attributes.k) : 0};
  }
};

/// The runs of the first stage occupy all workers, unless they would be very short.
uint32_t firstSpan(const Tensor& rows, uint32_t k) {
  const uint32_t parts = std::max(workersOf(rows) / rowsOf(rows), 1U);
  const uint32_t span = dividedUp(rows.shape().back(), parts * kGrain) * kGrain;
  return std::clamp(span, 2 * kGrain, 2 * k <= kMostEntries ? UINT32_MAX : kMostEntries);
}

struct Order {
  uint32_t k;
  bool descending;
  DataFormat indexFormat;
  Output inRows = inDram();      ///< Where the results go if they are row-major.
  std::optional<Output> inTiles; ///< Where they must end up, if they need only be tiled.
};

/// Runs `stage` and those after it, which begin with elements or with entries.
std::vector<Tensor> finish(SortStage::operation_attributes_t stage, const Tensor& from,
                           const Order& order) {
  std::vector<Tensor> made = {from};
  for (; made.size() == 1; stage.span *= 2, stage.first = false)
    made = launch<SortStage>(stage, {made.front()},
                             stage.span >= stage.shape.back() ? order.inRows : inDram());
  return made;
}

std::vector<Tensor> sortRows(const Tensor& rows, const Order& order) {
  return finish({rows.shape(), rows.dtype(), order.indexFormat, firstSpan(rows, order.k), order.k,
                 order.descending, true, rows.shape().back()},
                rows, order);
}

std::vector<Tensor> sortTiles(const Tensor& tiles, const Order& order) {
  Shape shape = tiles.shape();
  const uint32_t width = shape.back();
  std::optional<Tensor> groups;
  if (width > kTileRun && uint64_t{order.k} * kGroup <= width / 2 &&
      width <= kNarrowPositions * kGroup) {
    const Tensor best = bestOfGroups(tiles, order.descending);
    groups = tiled(sortTiles(best, {order.k, order.descending, DataFormat::UInt16}).back());
    shape.back() = order.k * kGroup;
  }
  std::vector<Tensor> made =
      sortRuns(tiles, groups, order.k, order.descending, order.indexFormat, order.inTiles);
  if (shape.back() <= kTileRun)
    return made;
  return finish({shape, tiles.dtype(), order.indexFormat, 2 * kTileRun, order.k, order.descending,
                 false, width},
                made.front(), order);
}

/// The values and the indices, with `axis` last.
std::vector<Tensor> sortAlong(const Tensor& input, uint32_t axis, const Order& order) {
  const bool isTiled = input.layout() == Layout::Tile;
  if (isTiled && input.dtype() == DataFormat::BFloat16 && !input.shape().empty())
    return sortTiles(
        axis + 1 == input.shape().size() ? input : transpose(input, axis, -1, inDram()), order);
  const Tensor rows = toRows(input, axis);
  // The tiles of a few rows would be mostly padding.
  if (rows.dtype() == DataFormat::BFloat16 && tiledOf(rows).height >= kFaceSide)
    return sortTiles(toLayout(rows, Layout::Tile, nearby({rows.shape()}, *rows.device())), order);
  return sortRows(rows, order);
}

/// The tensors that the values and the indices go to, if any.
std::array<Output, 2> targetsOf(const Value& given, const Output& output) {
  if (given.isNone() && !output.output_tensor)
    return {output, output};
  const auto pair = Argument<std::vector<Tensor>>::from(given);
  if (!pair || pair->size() != 2)
    refuse("output_tensor", "None or a pair of tensors, for the values and the indices",
           given.isNone() ? "a tensor" : given.description());
  requireDtype("output_tensor[1]", pair->back(),
               {DataFormat::UInt16, DataFormat::UInt32, DataFormat::Int32});
  const auto onto = [](const Tensor& each) {
    return Output{each.dtype(), each.memoryConfig(), each};
  };
  return {onto(pair->front()), onto(pair->back())};
}

std::vector<Tensor> firstOf(const Tensor& input, std::optional<int64_t> count, int64_t dim,
                            bool descending, const std::optional<Tensor>& labels,
                            const Value& given, const Output& output) {
  const uint32_t axis = normalizeDim("dim", dim, input.shape().size());
  const uint32_t width = withRank(input.shape(), 1)[axis];
  if (count && (*count < 1 || *count > width))
    refuse("k", concat("from 1 to ", width, ", the length of the axis"), concat(*count));
  const auto k = static_cast<uint32_t>(count.value_or(width));
  auto [forValues, forIndices] = targetsOf(given, output);
  const bool isNarrow = width <= kNarrowPositions && input.dtype() != DataFormat::Float32;
  DataFormat indexFormat = isNarrow ? DataFormat::UInt16 : DataFormat::UInt32;
  if (labels) {
    requireShape("indices_tensor", *labels, input.shape());
    requireDtype("indices_tensor", *labels,
                 {DataFormat::UInt16, DataFormat::UInt32, DataFormat::Int32});
  } else if (const std::optional<Tensor>& target = forIndices.output_tensor) {
    if (width > kNarrowPositions)
      requireDtype("output_tensor[1]", *target, {DataFormat::UInt32, DataFormat::Int32});
    indexFormat = target->dtype();
  }

  const auto rows = static_cast<uint32_t>(input.spec().elements() / width);
  const TensorSpec widest = {{rows, k}, DataFormat::UInt32, Layout::RowMajor};
  Order order = {k, descending, indexFormat, placeOfRows(widest, axis, input, output)};
  if (input.layout() == Layout::Tile && axis + 1 == input.shape().size())
    order.inTiles = {.memory_config =
                         output.memory_config.value_or(input.memoryConfig()).interleaved()};
  std::vector<Tensor> made = sortAlong(input, axis, order);
  if (labels)
    made[1] = call("ttnn.gather", {toRows(*labels, axis), -1, made[1]}, inDram());
  forValues.dtype = forValues.dtype.value_or(input.dtype());
  return {fromRows(made[0], axis, input, forValues), fromRows(made[1], axis, input, forIndices)};
}

std::vector<Tensor> sort(const Tensor& input, int64_t dim, bool descending, bool,
                         const Value& given, const Output& output) {
  return firstOf(input, std::nullopt, dim, descending, std::nullopt, given, output);
}

std::vector<Tensor> topk(const Tensor& input, int64_t k, int64_t dim, bool largest, bool,
                         const std::optional<Tensor>& labels, const Value& given, bool,
                         const Output& output) {
  if (input.layout() != Layout::Tile || isInteger(input.dtype()))
    warnCard("topk takes only tiled floats");
  return firstOf(input, k, dim, largest, labels, given, output);
}

void registerAll() {
  const Parameter targets = {"output_tensors|output_tensor|out", std::nullopt};
  const Parameter stable = {"stable", false};
  register_operation(
      "ttnn.sort", "The elements along `dim` in order, and their indices. It is always stable.",
      {overload(
          sort,
          {"input_tensor", {"dim", -1}, {"descending", false}, stable, kKeywordsOnly, targets})});
  register_operation("ttnn.topk",
                     "The k largest or smallest elements along `dim`, in order, and their indices. "
                     "Of equal elements it takes the first.",
                     {overload(topk, {"input_tensor",
                                      {"k", 32},
                                      {"dim", -1},
                                      {"largest", true},
                                      {"sorted", true},
                                      kKeywordsOnly,
                                      {"indices_tensor", std::nullopt},
                                      targets,
                                      stable})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops::choosing
