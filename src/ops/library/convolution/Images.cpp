#include "ops/library/convolution/Images.h"

#include "ops/kits/gather/Rearrange.h"

namespace tw::ops::convolution {

using enum TensorMemoryLayout;

product_arguments::Windows Geometry::windows() const {
  for (const auto& [name, pair] :
       {std::pair{"kernel_size", kernel}, {"stride", stride}, {"dilation", dilation}})
    if (pair[0] == 0 || pair[1] == 0)
      refuse(name, "at least 1", shapeText(Shape{pair[0], pair[1]}));
  product_arguments::Windows windows = {};
  std::vector<double> padded = {static_cast<double>(images)};
  for (const size_t axis : {0, 1}) {
    const auto* both = std::get_if<Pair>(&padding);
    const uint64_t before = both ? (*both)[axis] : std::get<1>(padding)[2 * axis];
    const uint64_t after = both ? before : std::get<1>(padding)[2 * axis + 1];
    const uint64_t length = before + image[axis] + after;
    const uint64_t reach = uint64_t{kernel[axis] - 1} * dilation[axis] + 1;
    const uint64_t slack = roundsUp ? stride[axis] - 1 : 0;
    if (reach > length + slack || image[axis] == 0 || images == 0)
      refuse("kernel_size",
             concat("within the padded ", axis == 0 ? "height" : "width", ", which is ", length),
             concat(reach, dilation[axis] == 1 ? "" : " when dilated"));
    uint64_t count = (length + slack - reach) / stride[axis] + 1;
    count -= roundsUp && (count - 1) * stride[axis] >= before + image[axis];
    padded.push_back(static_cast<double>(length));
    windows.image[axis] = image[axis];
    windows.before[axis] = before;
    windows.padded[axis] = length;
    windows.kernel[axis] = kernel[axis];
    windows.stride[axis] = stride[axis];
    windows.dilation[axis] = dilation[axis];
    windows.result[axis] = count;
  }
  checkedShape("padding", padded);
  windows.pixels = images * windows.result[0] * windows.result[1];
  return windows;
}

void requireImage(const Tensor& input, const Geometry& geometry, uint32_t channels) {
  requireRank("input_tensor", input, 2);
  requireFloat("input_tensor", input);
  const auto [height, width] = geometry.image;
  if (channels == 0 || input.shape().back() < channels ||
      input.spec().elements() / input.shape().back() != uint64_t{geometry.images} * height * width)
    refuse("input_tensor",
           concat("of ", geometry.images, " x ", height, " x ", width, " pixels, with ",
                  counted(channels, "channel"), " as its last axis"),
           concat("of shape ", shapeText(input.shape())));
}

Tensor pixelsOf(const Tensor& input, uint32_t channels, uint32_t width) {
  constexpr uint32_t kShareOfL1 = 8;
  const uint32_t given = input.shape().back();
  const auto pixels = static_cast<uint32_t>(input.spec().elements() / given);
  const TensorSpec spec = {{1, 1, pixels, width}, rowFormat(input.dtype()), Layout::RowMajor};
  if (input.layout() == Layout::RowMajor && given == width && channels == width &&
      !input.hasSplitRows())
    if (const std::optional<Tensor> view = input.viewAs(spec.shape))
      return *view;
  Piece piece = Piece::whole({1, 1, pixels, given});
  piece.axes.back().length = channels;
  const Device& device = *input.device();
  const bool isSmall = spec.pages() * spec.pageBytes() / device.chip().workers.size() <=
                       freeL1Bytes(device) / kShareOfL1;
  const MemoryConfig memory =
      isSmall ? completed({tensix::MemorySpace::L1, HeightSharded}, spec, device.chip())
              : MemoryConfig{};
  return gather({input}, {spec.shape, {piece}, spec.layout, spec.format},
                {.memory_config = memory});
}

void requireShards(std::string_view argument, TensorMemoryLayout layout) {
  if (layout == Interleaved || layout == NdSharded)
    refuse(argument, "HEIGHT_SHARDED, WIDTH_SHARDED or BLOCK_SHARDED",
           reflection::describe(layout));
}

TensorMemoryLayout widestLayout(Pair extent, Grid grid) {
  const auto used = [](uint32_t tiles, uint32_t cores) {
    return dividedUp(tiles, dividedUp(tiles, cores));
  };
  const uint32_t byRows = used(extent[0], grid.size());
  const uint32_t byColumns = used(extent[1], grid.size());
  const uint32_t byBlocks = used(extent[0], grid.y) * used(extent[1], grid.x);
  // Where cores share A, one of them makes the windows for all.
  if (2 * byRows >= std::max(byBlocks, byColumns))
    return HeightSharded;
  return byBlocks >= byColumns ? BlockSharded : WidthSharded;
}

} // namespace tw::ops::convolution
