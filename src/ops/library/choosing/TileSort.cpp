// See kernels/sort_tiles.cpp and kernels/groups.cpp.

#include "ops/library/choosing/TileSort.h"

#include "ops/framework/Records.h"

namespace tw::ops::choosing {
namespace {

constexpr uint32_t kFewStrips = 512;

bool isInDram(const Tensor& tensor) {
  return tensor.memoryConfig().space == tensix::MemorySpace::Dram;
}

struct BestOfGroups {
  struct operation_attributes_t {
    bool descending;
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
      const GroupSearch plan = {tiledOf(input)};
      Kernel kernel = loadKernel(KernelRole::Reader, "choosing/groups.cpp", {input, output});
      Kernel compute = loadKernel(KernelRole::Compute, "choosing/groups_compute.cpp");
      kernel.compileTimeArgs = compute.compileTimeArgs = {attributes.descending};
      appendRecord(kernel.commonRuntimeArgs, plan);
      compute.commonRuntimeArgs = {plan.input.width};
      return withSfpu(kernel, std::move(compute), *input.device(),
                      input.pages() / plan.input.tileColumns() * plan.jobsInRow(), roomFor({}),
                      DataFormat::UInt16);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T tensors) {
    requireLayout("input_tensor", tensors.input_tensor, Layout::Tile);
  }

  static TensorSpec compute_output_specs(A, T tensors) {
    Shape shape = tensors.input_tensor.shape();
    shape.back() = dividedUp(shape.back(), kGroup);
    return {shape, DataFormat::BFloat16, Layout::Tile};
  }
};

struct SortRuns {
  struct operation_attributes_t {
    uint32_t k;
    bool descending;
    DataFormat index_dtype;
  };
  struct tensor_args_t {
    Tensor input_tensor;
    std::optional<Tensor> groups;
  };
  using spec_return_value_t = std::vector<TensorSpec>;
  using tensor_return_value_t = std::vector<Tensor>;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  static Runs runsOf(A attributes, T tensors) {
    const uint32_t width =
        tensors.groups ? attributes.k * kGroup : tensors.input_tensor.shape().back();
    return {width, std::clamp(std::bit_ceil(width), kGroup, kTileRun), attributes.k,
            attributes.descending};
  }

  static bool hasNarrowEntries(T tensors) {
    return tensors.input_tensor.shape().back() <= kNarrowPositions;
  }

  static Finish finishOf(A attributes, T tensors) {
    const Runs runs = runsOf(attributes, tensors);
    if (runs.count() != 1)
      return Finish::Entries;
    // The workers take about as long over a kept element as the SFPU over four.
    const bool keepsFew = runs.most <= kGroup && 4 * runs.most <= runs.span;
    return tensors.groups || keepsFew || attributes.index_dtype != DataFormat::UInt16
               ? Finish::ByRow
               : Finish::InPairs;
  }

  struct MultiCore {
    static Program create(A attributes, T tensors, std::vector<Tensor>& outputs) {
      const Tensor& input = tensors.input_tensor;
      const Finish finish = finishOf(attributes, tensors);
      const bool inPairs = finish == Finish::InPairs;
      const TileSort plan = {runsOf(attributes, tensors), tiledOf(input), pairsOf(input),
                             inPairs ? 1 : std::min(tiledOf(input).height, 2U)};
      const uint32_t phases = std::countr_zero(plan.runs.span) - kLeastPhases;
      const bool selects = !inPairs && attributes.k <= kGroup;
      const uint32_t wordBytes = finish == Finish::Entries
                                     ? (hasNarrowEntries(tensors) ? 2 : 4)
                                     : info(attributes.index_dtype).elementBytes;

      Kernel kernel =
          loadKernel(KernelRole::Reader, "choosing/sort_tiles.cpp",
                     {input, tensors.groups.value_or(input), outputs.front(), outputs.back()});
      kernel.compileTimeArgs = {
          phases,          static_cast<uint32_t>(finish), wordBytes,
          selects,         tensors.groups.has_value(),    attributes.descending,
          isInDram(input), isInDram(outputs.front())};
      appendRecord(kernel.commonRuntimeArgs, plan);
      Kernel compute = loadKernel(KernelRole::Compute, "choosing/sort_compute.cpp");
      compute.compileTimeArgs = {phases, attributes.descending, inPairs, selects};
      compute.commonRuntimeArgs = {plan.sides};
      const uint64_t tiles = dividedUp(plan.pairs, kTileRun / plan.runs.span);
      return withSfpu(kernel, std::move(compute), *input.device(),
                      tiles * plan.runs.count() * plan.sides,
                      roomFor({kTileRun * 2 * wordBytes, sizeof(uint16_t) * 2 * kTileRun}),
                      inPairs ? DataFormat::UInt16 : DataFormat::UInt32);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T tensors) {
    requireLayout("input_tensor", tensors.input_tensor, Layout::Tile);
  }

  static std::vector<TensorSpec> compute_output_specs(A attributes, T tensors) {
    const Runs runs = runsOf(attributes, tensors);
    if (runs.count() != 1)
      return {{{rowsOf(tensors.input_tensor) * runs.count(),
                runs.lengthOf(0) * (hasNarrowEntries(tensors) ? 1 : 2)},
               DataFormat::UInt32,
               Layout::RowMajor}};
    Shape shape = tensors.input_tensor.shape();
    shape.back() = attributes.k;
    return {{shape, DataFormat::BFloat16, Layout::Tile},
            {shape, attributes.index_dtype, Layout::Tile}};
  }

  static OpPerformanceModel create_op_performance_model(A attributes, T tensors,
                                                        std::vector<Tensor>&) {
    return {leastCyclesOfSort(tensors.input_tensor, attributes.k)};
  }
};

} // namespace

uint64_t leastCyclesOfSort(const Tensor& rows, uint32_t k) {
  const double perRow = rows.shape().back() + k * std::log2(k);
  return sharedOut(rows, perRow * rowsOf(rows) / kTileElements * cyclesOf({"max"}));
}

Tensor bestOfGroups(const Tensor& tiles, bool descending) {
  const TensorSpec result = BestOfGroups::compute_output_specs({descending}, {tiles});
  return launch<BestOfGroups>({descending}, {tiles}, nearby(result, *tiles.device()));
}

/// Strips are small packets, which crowd one another on the few links of DRAM. So it is quicker to
/// move whole tiles between DRAM and the L1 of all cores, unless few strips are needed.
std::vector<Tensor> sortRuns(const Tensor& tiles, const std::optional<Tensor>& groups, uint32_t k,
                             bool descending, DataFormat indexFormat,
                             const std::optional<Output>& place) {
  const Device& device = *tiles.device();
  const Output near = nearby(tiles.spec(), device);
  const bool moves = !groups &&
                     pairsOf(tiles) * tiledOf(tiles).width > kFewStrips * kStripColumns &&
                     isInDram(tiles) && near.memory_config->space != tensix::MemorySpace::Dram;
  const SortRuns::operation_attributes_t attributes = {k, descending, indexFormat};
  const SortRuns::tensor_args_t tensors = {moves ? toMemoryConfig(tiles, near) : tiles, groups};
  const bool writesFew = SortRuns::finishOf(attributes, tensors) == Finish::ByRow &&
                         uint64_t{rowsOf(tiles)} * k <= kFewStrips * kStripColumns;
  const TensorSpec result = SortRuns::compute_output_specs(attributes, tensors).back();
  return launch<SortRuns>(attributes, tensors,
                          place && writesFew ? *place : nearby(result, device));
}

} // namespace tw::ops::choosing
