// ttnn.upsample, of images whose axes are (batch, height, width, channels).

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"

#include <cmath>

namespace tw::ops {
namespace {

Tensor nearest(const Tensor& input, const std::vector<double>& scales, const Shape& shape,
               const Output& output) {
  Piece piece = Piece::whole(input.shape());
  for (const size_t axis : {1, 2}) {
    const double scale = scales[axis - 1];
    AxisMap& map = piece.axes[axis];
    map.length = shape[axis];
    if (scale == std::trunc(scale))
      map.divisor = static_cast<uint32_t>(scale);
    else
      map.ratio = static_cast<float>(1 / scale);
  }
  return gather({input}, {shape, {piece}, Layout::RowMajor}, output);
}

/// Along one axis, in float32. A pixel of the result lies between two of the input, with the
/// centres of the pixels as their positions, and beyond the outermost takes that one.
Tensor interpolate(const Tensor& input, uint32_t axis, double scale, uint32_t length) {
  if (scale == 1)
    return input;
  const Shape& shape = input.shape();
  const uint32_t extent = shape[axis];
  const uint32_t outer = axis == 1 ? shape[0] : shape[0] * shape[1];
  const uint32_t inner = axis == 1 ? shape[2] : 1;
  Shape rows(shape.begin(), shape.end() - 1);
  rows[axis] = length;

  // The host works out only which rows to blend, and by how much.
  std::array<std::vector<uint32_t>, 2> neighbours;
  std::array<std::vector<float>, 2> weights;
  for (uint32_t row = 0; row < outer * length * inner; ++row) {
    const uint32_t pixel = row / inner % length;
    const double position = std::clamp((pixel + 0.5) / scale - 0.5, 0.0, extent - 1.0);
    const auto before = static_cast<uint32_t>(position);
    for (const uint32_t side : {0, 1}) {
      const uint32_t source = std::min(before + side, extent - 1);
      neighbours[side].push_back((row / inner / length * extent + source) * inner + row % inner);
      if (row < length * inner && row % inner == 0)
        weights[side].push_back(static_cast<float>(std::abs(before + 1 - side - position)));
    }
  }

  const Tensor table =
      call("ttnn.view", {toLayout(input, Layout::RowMajor, inDram()), Value::List{-1, shape[3]}});
  const auto weighted = [&](size_t side) {
    Tensor indices({rows, DataFormat::UInt32, Layout::RowMajor}, input.device());
    indices.write(std::as_bytes(std::span(neighbours[side])));
    Shape along(4, 1);
    along[axis] = length;
    Tensor factors({along, DataFormat::Float32}, input.device());
    factors.write(std::as_bytes(std::span(weights[side])));
    const Tensor picked =
        call("ttnn.embedding", {indices, table}, inDram(), {{"layout", Layout::Tile}});
    return call("ttnn.multiply", {picked, factors}, {.dtype = DataFormat::Float32});
  };
  const Tensor first = weighted(0);
  return call("ttnn.add", {first, weighted(1)});
}

Tensor upsample(const Tensor& input, const std::variant<double, std::vector<double>>& factor,
                const std::string& mode, const std::optional<ComputeKernelConfig>&,
                const Output& output) {
  requireRank("input_tensor", input, 4, 4);
  const std::vector<double> scales =
      factor.index() == 0 ? std::vector<double>(2, std::get<0>(factor)) : std::get<1>(factor);
  std::vector<double> extents(input.shape().begin(), input.shape().end());
  const std::string given = factor.index() == 0 ? concat(scales[0]) : shapeText(scales);
  if (scales.size() != 2)
    refuse("scale_factor", "one number, or two for the height and the width", given);
  for (const size_t axis : {1, 2}) {
    extents[axis] = std::floor(extents[axis] * scales[axis - 1]);
    if (std::isnan(extents[axis]) || extents[axis] < 1)
      refuse("scale_factor",
             concat("large enough to leave a pixel of a tensor of ", shapeText(input.shape())),
             given);
  }
  const Shape shape = checkedShape("scale_factor", extents);
  if (input.spec().paddedShape() != input.shape())
    warnCard("a tiled input must have no padding", "convert it to ROW_MAJOR_LAYOUT");
  if (mode == "nearest")
    return nearest(input, scales, shape, output);
  if (mode != "bilinear")
    refuse("mode", "'nearest' or 'bilinear'", Value(mode).text());
  requireFloat("input_tensor", input);
  if (input.device()->usage(tensix::MemorySpace::L1, true).total == 0)
    warnCard("bilinear upsampling needs L1_SMALL", "give ttnn.open_device an l1_small_size");
  const Tensor blended =
      interpolate(interpolate(input, 2, scales[1], shape[2]), 1, scales[0], shape[1]);
  Output placed = placedLike(input, shape, Layout::RowMajor, output);
  placed.dtype = output.dtype.value_or(rowFormat(input.dtype()));
  return deliver(toLayout(blended, Layout::RowMajor, placed), placed);
}

void registerAll() {
  register_operation("ttnn.upsample",
                     "Scales the height and the width of a tensor of (batch, height, width, "
                     "channels), into rows. `mode` is \"nearest\" or \"bilinear\".",
                     {overload(upsample, {"input_tensor",
                                          "scale_factor",
                                          kKeywordsOnly,
                                          {"mode", "nearest"},
                                          {"compute_kernel_config", std::nullopt}})});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
