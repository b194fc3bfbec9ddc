// ttnn.repeat, ttnn.expand and ttnn.repeat_interleave.

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"

namespace tw::ops {
namespace {

using Ints = std::vector<int64_t>;

/// `counts` belong to the last axes, and may be more than the tensor has.
Tensor repeatAxes(const char* argument, const Tensor& input, Ints counts, Output output) {
  Piece piece = Piece::whole(withRank(input.shape(), counts.size()));
  counts.insert(counts.begin(), piece.view.size() - counts.size(), 1);
  std::vector<double> extents;
  extents.reserve(piece.axes.size());
  for (const AxisMap& map : piece.axes)
    extents.push_back(static_cast<double>(counts[map.from]) * map.length);
  const Shape shape = checkedShape(argument, extents);
  for (AxisMap& map : piece.axes)
    map.length = shape[map.from];
  if (piece.isWhole())
    return reshape(input, shape, output);
  const MemoryConfig& own = input.memoryConfig();
  if (!output.memory_config && own.shardSpec) // As in ttnn, it spreads over more cores.
    output.memory_config = completed(
        {own.space, own.layout}, {shape, input.dtype(), input.layout()}, input.device()->chip());
  return gather(input, piece, output);
}

Tensor repeat(const Tensor& input, const Ints& counts, const Output& output) {
  if (std::ranges::any_of(counts, [](int64_t count) { return count < 0; }))
    refuse("repeat_dims", "0 or more", shapeText(counts));
  return repeatAxes("repeat_dims", input, counts, output);
}

Tensor expand(const Tensor& input, const Ints& wanted, const Output& output) {
  const Shape shape = withRank(input.shape(), wanted.size());
  Ints counts;
  for (size_t axis = 0; axis < wanted.size(); ++axis) {
    if (wanted[axis] == -1 || wanted[axis] == shape[axis])
      counts.push_back(1);
    else if (shape[axis] == 1 && wanted[axis] > 0)
      counts.push_back(wanted[axis]);
  }
  if (counts.size() != shape.size())
    refuse("output_shape", concat("one to which ", shapeText(input.shape()), " broadcasts"),
           shapeText(wanted));
  return repeatAxes("output_shape", input, counts, output);
}

Tensor repeatInterleave(const Tensor& input, int64_t repeats, int64_t dim, const Output& output) {
  requireRank("input_tensor", input, 1);
  const uint32_t axis = normalizeDim("dim", dim, input.shape().size());
  if (repeats < 1)
    refuse("repeats", "positive", concat(repeats));
  std::vector<double> extents(input.shape().begin(), input.shape().end());
  extents[axis] *= static_cast<double>(repeats);
  Piece piece = Piece::whole(input.shape());
  piece.axes[axis].length = checkedShape("repeats", extents)[axis];
  piece.axes[axis].divisor = repeats;
  return gatherOrAlias(input, piece, output);
}

void registerAll() {
  register_operation("ttnn.repeat", "Repeats the whole tensor, so many times along each axis.",
                     {overload(repeat, {"input_tensor", "repeat_dims|repeats"})}, kMovesData);
  register_operation("ttnn.expand", "Repeats the axes of extent 1 to a shape; -1 keeps an extent.",
                     {overload(expand, {"input_tensor", "output_shape"})}, kMovesData);
  register_operation("ttnn.repeat_interleave",
                     "Repeats each element where it stands along an axis.",
                     {overload(repeatInterleave, {"input_tensor", "repeats", "dim"})}, kMovesData);
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
