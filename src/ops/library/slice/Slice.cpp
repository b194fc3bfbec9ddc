// ttnn.slice, and ttnn.split and ttnn.chunk, which are several slices.

#include "ops/Operation.h"
#include "ops/kits/gather/Gather.h"

namespace tw::ops {
namespace {

using Ints = std::vector<int64_t>;

/// Bounds count as Python's do: from the end if negative, and cut to the axis.
Tensor slice(const Tensor& input, const Ints& starts, const Ints& ends,
             const std::optional<Ints>& givenSteps, std::optional<double> padValue,
             const Output& output) {
  const Shape& shape = input.shape();
  const Ints steps = givenSteps.value_or(Ints(shape.size(), 1));
  for (const auto& [name, list] : {std::pair{"slice_start", &starts}, std::pair{"slice_end", &ends},
                                   std::pair{"slice_step", &steps}})
    if (list->size() != shape.size())
      refuse(name, concat(counted(shape.size(), "number"), " for a tensor of ", shapeText(shape)),
             shapeText(*list));
  if (std::ranges::any_of(steps, [](int64_t step) { return step < 1; }))
    refuse("slice_step", "positive", shapeText(steps));

  Piece piece = Piece::whole(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t extent = shape[axis];
    const auto bound = [&](int64_t index) {
      return std::clamp<int64_t>(index < 0 ? index + extent : index, 0, extent);
    };
    const int64_t start = bound(starts[axis]);
    const int64_t span = bound(ends[axis]) - start;
    constexpr const char* kHint = "a tensor cannot be empty";
    if (start == extent)
      refuse("slice_start", concat("below ", extent, " in dimension ", axis), concat(starts[axis]),
             kHint);
    if (span <= 0)
      refuse("slice_end", concat("after the start, ", start, ", in dimension ", axis),
             concat(ends[axis]), kHint);
    AxisMap& map = piece.axes[axis];
    map.start = start;
    map.length = map.period = (span - 1) / steps[axis] + 1;
    map.step = map.length == 1 ? 1 : steps[axis];
  }
  return gather(input, piece, output, fillBits("pad_value", padValue.value_or(0), input.dtype()));
}

std::vector<Tensor> split(const Tensor& input, const std::variant<int64_t, Ints>& splitSize,
                          int64_t dim, const Output& output) {
  const uint32_t axis = normalizeDim("dim", dim, input.shape().size());
  const int64_t extent = input.shape()[axis];
  Ints sizes;
  if (const auto* size = std::get_if<int64_t>(&splitSize)) {
    if (*size < 1)
      refuse("split_size", "positive", concat(*size));
    for (int64_t rest = extent; rest > 0; rest -= *size)
      sizes.push_back(std::min(rest, *size));
  } else {
    sizes = std::get<Ints>(splitSize);
    int64_t rest = extent;
    for (const int64_t size : sizes)
      rest = size < 1 || size > rest ? -1 : rest - size;
    if (rest != 0)
      refuse("split_size", concat("positive sizes that add up to ", extent), shapeText(sizes));
  }

  std::vector<Tensor> parts;
  Piece piece = Piece::whole(input.shape());
  AxisMap& map = piece.axes[axis];
  for (const int64_t size : sizes) {
    map.length = map.period = size;
    parts.push_back(gather(input, piece, {output.dtype, output.memory_config}));
    map.start += size;
  }
  return parts;
}

std::vector<Tensor> chunk(const Tensor& input, int64_t chunks, int64_t dim, const Output& output) {
  const int64_t extent = input.shape()[normalizeDim("dim", dim, input.shape().size())];
  if (chunks < 1)
    refuse("chunks", "positive", concat(chunks));
  return split(input, dividedUp(extent, std::min(chunks, extent)), dim, output);
}

void registerAll() {
  register_operation("ttnn.slice",
                     "The elements from a start up to an end, in steps, along every axis.",
                     {overload(slice, {"input_tensor",
                                       "slice_start|starts",
                                       "slice_end|ends",
                                       {"slice_step|steps", std::nullopt},
                                       kKeywordsOnly,
                                       {"pad_value", std::nullopt}})});
  register_operation("ttnn.split", "Cuts an axis into parts of one size, or of the sizes listed.",
                     {overload(split, {"input_tensor", "split_size", {"dim", 0}})});
  register_operation("ttnn.chunk", "Cuts an axis into at most `chunks` parts of one size.",
                     {overload(chunk, {"input_tensor", "chunks", {"dim", 0}})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
