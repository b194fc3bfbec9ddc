#include "ops/library/reduction/Reduce.h"

#include "ops/kits/walk/Walk.h"

namespace tw::ops::reduction {
namespace {

using lines::Delivery, lines::Finish, lines::Fold;

/// How the tile that a line gives becomes part of the result.
struct Way {
  Delivery delivery;
  bool leavesRow; ///< The results of a line along the last axis stay in a row, and not a column.
  Shape matrix = {1, 1};
};

Shape keptShape(const LineSpace& space) {
  Shape kept = space.shape;
  for (const uint32_t axis : space.axes)
    kept[axis] = 1;
  return kept;
}

Shape matrixOf(const Shape& shape) {
  const Shape whole = withRank(shape, 2);
  return {whole.end() - 2, whole.end()};
}

/// Empty if the writer has none. The shape that keeps the reduced axes always has one.
std::optional<Way> wayTo(const LineSpace& space, const Shape& result, Layout layout) {
  const Shape kept = space.flat ? Shape{1, 1} : matrixOf(keptShape(space));
  const Shape matrix = matrixOf(result);
  const uint32_t inRow = kept[0] * kept[1];
  const bool givesRow = space.overRows() != space.overColumns() && matrix[1] == inRow;
  if (layout == Layout::Tile && matrix == kept)
    return Way{Delivery::PerLine, false};
  if (givesRow)
    return layout == Layout::Tile ? Way{Delivery::FirstRows, true, matrix}
                                  : Way{Delivery::Rows, true, {1, inRow}};
  if (layout == Layout::RowMajor && matrix[1] == kept[1])
    return Way{Delivery::Rows, false, kept};
  if (layout == Layout::RowMajor && space.flat)
    return Way{Delivery::Elements, false, matrix};
  return std::nullopt;
}

struct Reduce {
  struct operation_attributes_t {
    Settings settings;
    LineSpace lines;
    Shape shape;
    Layout layout;
  };
  struct tensor_args_t {
    Tensor input_tensor;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  static bool isOfDeviations(const Settings& settings) {
    return settings.statistic == Statistic::Variance || settings.statistic == Statistic::Deviation;
  }

  static Way wayOf(A attributes) {
    return wayTo(attributes.lines, attributes.shape, attributes.layout).value();
  }

  static LineProgram linesOf(A attributes, T tensors, LineCosts costs,
                             std::vector<CircularBufferSpec> buffers) {
    const Way way = wayOf(attributes);
    return {.space = attributes.lines,
            .operands = {{"input", tensors.input_tensor}},
            .costs = costs,
            .area = attributes.settings.area,
            .compute = {.fp32Dst = attributes.settings.fp32_dest_acc_en},
            .delivery = way.delivery,
            .matrix = way.matrix,
            .buffers = [buffers = std::move(buffers)](uint32_t) { return buffers; }};
  }

  static Fold foldOf(const Settings& settings) {
    if (settings.statistic == Statistic::Max || settings.statistic == Statistic::Min)
      return (settings.statistic == Statistic::Max) == (settings.scalar >= 0) ? Fold::Max
                                                                              : Fold::Min;
    return settings.statistic == Statistic::Product ? Fold::Product : Fold::Sum;
  }

  struct Folding {
    static Program create(A attributes, T tensors, Tensor& output) {
      const auto& [statistic, scalar, correction, wide, area] = attributes.settings;
      const bool twice = isOfDeviations(attributes.settings);
      double count = 1;
      for (const uint32_t axis : attributes.lines.axes)
        count *= attributes.lines.shape[axis];
      const double divisor =
          twice ? count - correction : (statistic == Statistic::Mean ? count : 1);
      double factor = statistic == Statistic::Variance ? double{scalar} * scalar : scalar;
      Finish finish = divisor != 1 || factor != 1 ? Finish::Mean : Finish::None;
      if (statistic == Statistic::Deviation) {
        finish = Finish::Root;
        factor = std::abs(factor);
      }

      Kernel kernel = loadKernel(KernelRole::Compute, "reduction/compute.cpp");
      kernel.compileTimeArgs = {static_cast<uint32_t>(foldOf(attributes.settings)),
                                static_cast<uint32_t>(finish), twice, wayOf(attributes).leavesRow,
                                false};
      appendFinishing(kernel.commonRuntimeArgs, divisor, factor);
      appendFinishing(kernel.commonRuntimeArgs, count, 1);
      if (!twice)
        return linesOf(attributes, tensors, {220, 1}, {}).program(kernel, output);
      LineProgram lines = linesOf(attributes, tensors, {550, 2},
                                  {exactBuffer(lines::kOwn, "mean", DataFormat::Float32, 1)});
      lines.passes = 2;
      return lines.program(kernel, output);
    }
  };

  struct Locating {
    static Program create(A attributes, T tensors, Tensor& output) {
      const LineSpace& space = attributes.lines;
      const uint32_t rows = space.flat ? kTileSide : std::min(space.shape.end()[-2], kTileSide);
      const DataFormat format = formatInDst(tensors.input_tensor.dtype());
      Kernel kernel = loadKernel(KernelRole::Compute, "reduction/argmax.cpp");
      kernel.compileTimeArgs = {wayOf(attributes).leavesRow};
      kernel.commonRuntimeArgs = {dividedUp(rows, 4)};
      LineProgram lines = linesOf(attributes, tensors, {100 + 10 * rows, 2},
                                  {exactBuffer(lines::kOwn, "best", format, 1),
                                   exactBuffer(lines::kOwn + 1, "positions", DataFormat::UInt32, 1),
                                   exactBuffer(lines::kOwn + 2, "largest", format, 1)});
      lines.operands.front().firstRowOnly = rows == 1;
      return lines.program(kernel, output);
    }
  };
  using program_factory_t = std::variant<Folding, Locating>;

  static program_factory_t select_program_factory(A attributes, T) {
    if (attributes.settings.statistic == Statistic::Argmax)
      return Locating{};
    return Folding{};
  }

  static void validate_on_program_cache_miss(A attributes, T tensors) {
    requireLayout("input_tensor", tensors.input_tensor,
                  attributes.lines.flat ? Layout::RowMajor : Layout::Tile);
  }

  static TensorSpec compute_output_specs(A attributes, T tensors) {
    const bool locates = attributes.settings.statistic == Statistic::Argmax;
    return {attributes.shape,
            locates ? DataFormat::UInt32 : formatInDst(tensors.input_tensor.dtype()),
            attributes.layout};
  }

  static bool supports_output_dtype(A attributes, T, DataFormat format) {
    if (isBlockFloat(format) && wayOf(attributes).delivery != Delivery::PerLine)
      return false;
    return attributes.settings.statistic != Statistic::Argmax &&
           (attributes.settings.fp32_dest_acc_en || !isInteger(format)) &&
           !paddingSpoils(attributes.shape, format);
  }

  /// One instruction of the SFPU for each vector, and for deviations three more.
  static OpPerformanceModel create_op_performance_model(A attributes, T, Tensor& output) {
    const double tiles = static_cast<double>(attributes.lines.count()) * attributes.lines.length();
    return {sharedOut(output, tiles * kTileSide * (isOfDeviations(attributes.settings) ? 4 : 1))};
  }
};

/// Rows that are few or long are quicker to take as they lie than to tilize.
bool staysInRows(const Settings& settings, const Tensor& input, const LineSpace& space) {
  const uint32_t width = space.shape.back();
  return settings.statistic == Statistic::Argmax && input.layout() == Layout::RowMajor &&
         space.overColumns() &&
         (width >= kTileElements ||
          input.spec().elements() / width <= input.device()->chip().workers.size());
}

} // namespace

Tensor reduce(const Settings& settings, const Tensor& input, const std::vector<bool>& chosen,
              bool keepdim, Layout layout, const Output& output) {
  const Shape& shape = input.shape();
  LineSpace space = {withRank(shape, 2)};
  Shape result;
  for (size_t axis = 0; axis < chosen.size(); ++axis) {
    if (chosen[axis])
      space.axes.push_back(space.shape.size() - chosen.size() + axis);
    if (axis < shape.size() && (keepdim || !chosen[axis]))
      result.push_back(chosen[axis] ? 1 : shape[axis]);
  }
  space.flat = staysInRows(settings, input, space);
  const Tensor source = space.flat ? inWholeRows(input) : tiled(input);
  const Output placed = placedLike(input, result, layout, output);
  if (wayTo(space, result, layout))
    return launch<Reduce>({settings, space, result, layout}, {source}, placed);
  // Elements that move would be rounded twice as block floats.
  const DataFormat format = isBlockFloat(*output.dtype) ? DataFormat::Float32 : *output.dtype;
  const Tensor kept = launch<Reduce>({settings, space, keptShape(space), layout}, {source},
                                     {format, placed.memory_config->interleaved()});
  return reshape(kept, result, placed);
}

} // namespace tw::ops::reduction
