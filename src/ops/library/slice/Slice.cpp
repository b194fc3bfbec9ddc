// ttnn.slice and its opposite, and ttnn.split and ttnn.chunk, which are several slices.

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"

namespace tw::ops {
namespace {

using Ints = std::vector<int64_t>;

/// Bounds count as Python's do: from the end if negative, and cut to the axis. `names` are those of
/// the three lists.
Piece boxOf(const Shape& shape, const Ints& starts, const Ints& ends, const Ints& steps,
            std::array<const char*, 3> names) {
  for (size_t i = 0; const Ints* list : {&starts, &ends, &steps})
    if (++i; list->size() != shape.size())
      refuse(names[i - 1],
             concat(counted(shape.size(), "number"), " for a tensor of ", shapeText(shape)),
             shapeText(*list));
  if (std::ranges::any_of(steps, [](int64_t step) { return step < 1; }))
    refuse(names[2], "positive", shapeText(steps));

  Piece piece = Piece::whole(shape);
  for (AxisMap& map : piece.axes) {
    const int64_t extent = shape[map.from];
    const auto bound = [&](int64_t index) {
      return std::clamp<int64_t>(index < 0 ? index + extent : index, 0, extent);
    };
    map.start = bound(starts[map.from]);
    const int64_t span = bound(ends[map.from]) - map.start;
    if (ends[map.from] > extent || span < 0)
      warnCard(concat("in dimension ", map.from, ", the end must be from the start to ", extent));
    map.length = map.period = span <= 0 ? 0 : (span - 1) / steps[map.from] + 1;
    map.step = map.length <= 1 ? 1 : steps[map.from];
  }
  return piece;
}

Tensor slice(const Tensor& input, const Ints& starts, const Ints& ends,
             const std::optional<Ints>& steps, std::optional<double> padValue,
             const std::optional<Cores>&, const Output& output) {
  const Piece box =
      boxOf(input.shape(), starts, ends, steps.value_or(Ints(input.shape().size(), 1)),
            {"slice_start", "slice_end", "slice_step"});
  return gatherOrAlias(input, box, output,
                       fillBits("pad_value", padValue.value_or(0), input.dtype()));
}

Tensor sliceWrite(const Tensor& input, const Ints& starts, const Ints& ends, const Ints& steps,
                  const Output& output) {
  if (!output.output_tensor)
    refuse("output_tensor", "a ttnn.Tensor", "None");
  const Tensor& target = *output.output_tensor;
  const Piece box = boxOf(target.shape(), starts, ends, steps, {"start", "end", "step"});
  const Shape shape = box.end();
  // The rows may come as one matrix.
  if (input.spec().elements() != TensorSpec{shape}.elements() ||
      withRank(input.shape(), 1).back() != withRank(shape, 1).back())
    refuse("input_tensor", "of the slice's shape " + shapeText(shape), shapeText(input.shape()));
  writeInto(target, box, reshape(input, shape));
  return target;
}

std::vector<Tensor> split(const Tensor& input, const std::variant<int64_t, Ints>& splitSize,
                          int64_t dim, const Output& output) {
  requireRank("input_tensor", input, 1);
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

  const MemoryConfig& own = input.memoryConfig();
  const Output placed = {output.dtype,
                         output.memory_config.value_or(own.isSharded() ? MemoryConfig{} : own)};
  std::vector<Tensor> parts;
  Piece piece = Piece::whole(input.shape());
  AxisMap& map = piece.axes[axis];
  for (const int64_t size : sizes) {
    map.length = map.period = size;
    parts.push_back(gatherOrAlias(input, piece, placed));
    map.start += size;
  }
  return parts;
}

std::vector<Tensor> chunk(const Tensor& input, int64_t chunks, int64_t dim, const Output& output) {
  requireRank("input_tensor", input, 1);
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
                                       {"pad_value", std::nullopt},
                                       {"sub_core_grids", std::nullopt}})},
                     kMovesData);
  register_operation(
      "ttnn.experimental.slice_write",
      "Writes the input over a slice of `output_tensor`, which is the result.",
      {overload(sliceWrite, {"input_tensor", "output_tensor", "start", "end", "step"})},
      kMovesData);
  register_operation("ttnn.split", "Cuts an axis into parts of one size, or of the sizes listed.",
                     {overload(split, {"input_tensor", "split_size", {"dim", 0}})});
  register_operation("ttnn.chunk", "Cuts an axis into at most `chunks` parts of one size.",
                     {overload(chunk, {"input_tensor", "chunks", {"dim", 0}})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
