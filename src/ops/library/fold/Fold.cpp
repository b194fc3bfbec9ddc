// ttnn.fold: each patch of an image becomes one pixel, with the channels of all the patch's pixels.

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"

namespace tw::ops {
namespace {

using Padding =
    std::array<uint32_t, 6>; ///< Before and after the height, the width and the channels.

Padding paddingOf(const Shape& given) {
  if (given.size() != 2 && given.size() != 4 && given.size() != 6)
    refuse("padding", "2, 4 or 6 numbers", shapeText(given));
  if (given.size() == 2)
    return {given[0], given[0], given[1], given[1]};
  Padding padding = {};
  std::ranges::copy(given, padding.begin());
  return padding;
}

/// In rows, as (batch, height, width, channels). `axes` are the input's for those four.
Tensor paddedImages(const Tensor& input, const Shape& axes, const Padding& padding) {
  Tensor images = std::ranges::is_sorted(axes) ? input : permute(input, axes, inDram());
  if (padding == Padding{})
    return toLayout(images, Layout::RowMajor, inDram());
  Piece piece = Piece::whole(images.shape());
  std::vector<double> extents(piece.view.begin(), piece.view.end());
  for (const size_t axis : {1, 2, 3}) {
    piece.axes[axis].begin = padding[2 * axis - 2];
    extents[axis] += static_cast<double>(padding[2 * axis - 2]) + padding[2 * axis - 1];
  }
  return gather({images}, {checkedShape("padding", extents), {piece}, Layout::RowMajor}, inDram());
}

/// The i-th row of every patch is one piece of the result's rows.
Tensor patchesOf(const Tensor& images, uint32_t down, uint32_t across, const Output& output) {
  const Shape& shape = images.shape();
  const Shape view = {shape[0] * shape[1] / down, down, shape[2] / across, across * shape[3]};
  const Shape result = {1, view[0], view[2], down * view[3]};
  Piece piece = Piece::whole(view);
  if (down > mostSources({images}, view.size())) {
    std::swap(piece.axes[1], piece.axes[2]);
    return reshape(gather(images, piece, inDram()), result, output);
  }
  std::swap(piece.axes[0], piece.axes[1]);
  piece.axes[0].length = piece.axes[0].period = 1;
  Arrangement arrangement = {result};
  for (uint32_t row = 0; row < down; ++row) {
    piece.axes[0].start = row;
    piece.axes[3].begin = row * view[3];
    arrangement.pieces.push_back(piece);
  }
  return gather(std::vector(down, images), arrangement, output);
}

/// With `channelsFirst` the input is (batch, channels, height, width).
Tensor fold(const Tensor& input, uint32_t down, uint32_t across, bool channelsFirst,
            const std::optional<Shape>& corner, const Shape& givenPadding,
            const std::optional<Cores>&, bool collapses, const Output& output) {
  requireRank("input", input, 4, 4);
  if (channelsFirst && !input.memoryConfig().isSharded())
    lacks("'use_transpose_as_fold' for an interleaved tensor",
          "permute it to (batch, height, width, channels)");
  const Tensor images = paddedImages(input, channelsFirst ? Shape{0, 2, 3, 1} : Shape{0, 1, 2, 3},
                                     paddingOf(givenPadding));
  const Shape& from = images.shape();
  if (down == 0 || from[1] % down != 0)
    refuse("stride_h", concat("a divisor of the padded height ", from[1]), concat(down));
  if (across == 0 || from[2] % across != 0)
    refuse("stride_w", concat("a divisor of the padded width ", from[2]), concat(across));
  Shape shape = {from[0], from[1] / down, from[2] / across, from[3] * down * across};
  const bool cuts = channelsFirst && corner && corner != shape;
  if (collapses && !channelsFirst)
    shape = {1, 1, shape[0] * shape[1] * shape[2], shape[3]};
  const Output placed = placedLike(input, cuts ? *corner : shape, Layout::RowMajor,
                                   {output.dtype, output.memory_config});
  const Tensor patches = reshape(patchesOf(images, down, across, cuts ? inDram() : placed), shape);
  return cuts ? call("ttnn.slice", {patches, Shape(4), *corner}, placed) : patches;
}

void registerAll() {
  register_operation("ttnn.fold",
                     "From (batch, height, width, channels) to a pixel for each patch of "
                     "`stride_h` x `stride_w`, in rows.",
                     {overload(fold, {"input|input_tensor",
                                      "stride_h",
                                      "stride_w",
                                      {"use_transpose_as_fold", false},
                                      {"output_shape", std::nullopt},
                                      {"padding", Shape{0, 0}},
                                      {"grid_size", std::nullopt},
                                      "memory_config|override_memory_config",
                                      {"collapse_output", false}})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
