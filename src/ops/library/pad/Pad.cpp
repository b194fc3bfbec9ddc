// ttnn.pad and ttnn.roll, which move a whole tensor along its axes.

#include "ops/Operation.h"
#include "ops/kits/gather/Gather.h"

namespace tw::ops {
namespace {

using Ints = std::vector<int64_t>;
using IntOrInts = std::variant<int64_t, Ints>;

Ints listOf(const IntOrInts& given) {
  return given.index() == 0 ? Ints{std::get<0>(given)} : std::get<1>(given);
}

Tensor pad(const Tensor& input, const std::vector<Ints>& padding, double value, bool,
           const std::optional<Cores>&, Output output) {
  const size_t rank = input.shape().size();
  if (padding.size() > rank)
    refuse("padding",
           concat("at most ", counted(rank, "pair"), " for a tensor of ", shapeText(input.shape())),
           concat(padding.size()));
  Piece piece = Piece::whole(input.shape());
  std::vector<double> extents(input.shape().begin(), input.shape().end());
  size_t axis = rank - padding.size();
  for (const Ints& pair : padding) {
    if (pair.size() != 2 || pair[0] < 0 || pair[1] < 0)
      refuse("padding", "pairs (before, after) that are not negative", shapeText(pair));
    extents[axis] += static_cast<double>(pair[0]) + static_cast<double>(pair[1]);
    piece.axes[axis++].begin = pair[0];
  }
  const TensorSpec spec = {checkedShape("padding", extents), input.dtype(), input.layout()};
  const uint32_t fill = fillBits("value", value, input.dtype());
  if (spec.shape == input.shape())
    return input;
  if (input.layout() == Layout::Tile && std::ranges::any_of(piece.axes, &AxisMap::begin))
    warnCard("it cannot pad a tiled tensor at the front", "pad it in ROW_MAJOR_LAYOUT");
  if (!output.memory_config)
    output.memory_config = fitted(input.memoryConfig(), spec);
  if (input.spec().elements() == 0)
    lacks("the padding of a tensor with no elements", "use ttnn.full");
  return gather({input}, {.shape = spec.shape, .pieces = {piece}, .fill = fill}, output);
}

Tensor padToShape(const Tensor& input, const Shape& shape, const Shape& starts, double value,
                  bool multicore, const std::optional<Cores>& cores, const Output& output) {
  const Shape& own = input.shape();
  if (shape.size() != own.size() || starts.size() != own.size())
    refuse("output_padded_shape", concat("like 'input_tensor_start', of rank ", own.size()),
           shapeText(shape));
  std::vector<Ints> padding;
  for (size_t axis = 0; axis < own.size(); ++axis) {
    padding.push_back({starts[axis], int64_t{shape[axis]} - starts[axis] - own[axis]});
    if (padding.back().back() < 0)
      refuse("output_padded_shape",
             concat("large enough for ", shapeText(own), " from ", shapeText(starts)),
             shapeText(shape));
  }
  return pad(input, padding, value, multicore, cores, output);
}

Tensor roll(const Tensor& input, const IntOrInts& givenShifts, const std::optional<IntOrInts>& dim,
            const Output& output) {
  const Ints shifts = listOf(givenShifts);
  const Ints dims = listOf(dim.value_or(0));
  if (shifts.size() != dims.size())
    refuse("shifts", concat(counted(dims.size(), "number"), ", one for each of 'dim'"),
           shapeText(shifts));
  if (input.spec().elements() == 0 || input.shape().empty())
    return input;
  const auto elements = static_cast<double>(input.spec().elements());
  Piece piece = Piece::whole(dim ? input.shape() : checkedShape("input_tensor", {elements}));
  for (size_t i = 0; i < dims.size(); ++i) {
    AxisMap& map = piece.axes[normalizeDim("dim", dims[i], piece.axes.size())];
    const int64_t period = map.period;
    map.shift = (map.shift + period - shifts[i] % period) % period;
  }
  if (dim)
    return gatherOrAlias(input, piece, output);
  const Tensor flat = gather(
      {input}, {.shape = piece.view, .pieces = {piece}, .layout = Layout::RowMajor}, inDram());
  return gather({flat},
                {input.shape(), {Piece::whole(input.shape())}, input.layout(), input.dtype()},
                placedLike(input, input.shape(), input.layout(), output));
}

void registerAll() {
  const Parameter multicore = {"use_multicore", true};
  const Parameter cores = {"sub_core_grids", std::nullopt};
  register_operation(
      "ttnn.pad", "Surrounds a tensor with `value`: a pair (before, after) for each last axis.",
      {overload(pad, {"input_tensor", "padding", {"value", 0.0}, kKeywordsOnly, multicore, cores}),
       overload(padToShape, {"input_tensor", "output_padded_shape", "input_tensor_start", "value",
                             kKeywordsOnly, multicore, cores})},
      kMovesData);
  register_operation(
      "ttnn.roll", "Shifts elements round along axes, or without `dim` through the whole tensor.",
      {overload(roll, {"input_tensor", "shifts", {"dim", std::nullopt}})}, kMovesData);
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
