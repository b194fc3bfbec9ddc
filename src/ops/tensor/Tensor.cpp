#include "ops/tensor/Tensor.h"

#include "support/BlockFloat.h"
#include "support/CopyRun.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace tw::ops {
namespace {

constexpr double kMostElements = 0x1p40;
constexpr uint32_t kLongestRow = (1U << 30) - 64; ///< Its bytes fit 32 bits.

uint64_t product(std::span<const uint32_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), uint64_t{1}, std::multiplies());
}

/// The extent of the n-th dimension from the end, where missing ones count as 1.
uint32_t fromEnd(const std::vector<uint32_t>& shape, size_t n) {
  return n < shape.size() ? shape[shape.size() - 1 - n] : 1;
}

std::optional<tensix::Sharding> shardingOf(const TensorSpec& spec, const MemoryConfig& memory) {
  if (!memory.isSharded())
    return std::nullopt;
  const auto [height, width] = memory.shardShape;
  const bool tiled = spec.layout == Layout::Tile;
  const uint32_t tensorWidth = fromEnd(spec.paddedShape(), 0);
  if (height == 0 || width == 0 ||
      (tiled ? height % kTileSide != 0 || width % kTileSide != 0 : width != tensorWidth))
    throw Error(ErrorKind::Value, concat("a shard of shape ", shapeText(memory.shardShape),
                                         " is not made of whole ", tiled ? "tiles" : "rows"));
  if (!tiled)
    return tensix::Sharding{.cores = memory.shardCores, .shardRows = height};
  return tensix::Sharding{memory.shardCores, tensorWidth / kTileSide, height / kTileSide,
                          width / kTileSide};
}

} // namespace

std::vector<uint32_t> TensorSpec::paddedShape() const {
  std::vector<uint32_t> padded = shape;
  if (layout == Layout::RowMajor)
    return padded;
  padded.insert(padded.begin(), 2 - std::min<size_t>(shape.size(), 2), 1);
  for (uint32_t& extent : std::span(padded).last(2))
    extent = tensix::alignUp(extent, kTileSide);
  return padded;
}

uint64_t TensorSpec::elements() const { return product(shape); }

uint64_t TensorSpec::pages() const {
  return layout == Layout::Tile ? product(paddedShape()) / kTileElements
                                : elements() / fromEnd(shape, 0);
}

uint64_t TensorSpec::pageBytes() const {
  return layout == Layout::Tile ? info(format).tileBytes
                                : uint64_t{fromEnd(shape, 0)} * info(format).elementBytes;
}

Tensor::Tensor(TensorSpec spec, DevicePtr device, MemoryConfig config)
    : description(std::move(spec)), owner(std::move(device)), memory(std::move(config)) {
  if (isBlockFloat(description.format) && description.layout != Layout::Tile)
    throw Error(ErrorKind::Value,
                concat("a tensor of ", info(description.format).name, " must be tiled"));
  // In floating point, because the integers below could wrap around.
  const double elements =
      std::accumulate(description.shape.begin(), description.shape.end(), 1.0, std::multiplies());
  if (elements > kMostElements || (elements > 0 && fromEnd(description.shape, 0) > kLongestRow) ||
      fromEnd(description.shape, 1) > UINT32_MAX - kTileSide)
    throw Error(ErrorKind::Value, concat("a tensor of shape ", shapeText(description.shape),
                                         " is larger than any device's memory"));
  if (description.elements() == 0)
    throw Error(ErrorKind::Value,
                concat("a tensor of shape ", shapeText(description.shape), " has no elements"));
  if (owner)
    onDevice =
        std::make_shared<tensix::Buffer>(owner, memory.space, description.pageBytes(),
                                         description.pages(), shardingOf(description, memory));
  else
    onHost =
        std::make_shared<HostPages>(host::Memory(description.pageBytes() * description.pages()),
                                    tensix::UnwrittenPages(description.pages()));
  if (onDevice)
    onDevice->contents = {description.format, description.layout == Layout::Tile,
                          description.shape};
}

std::byte* Tensor::page(uint64_t index) const {
  return onDevice ? onDevice->page(index) : onHost->memory.data() + index * description.pageBytes();
}

/// Calls `move(offset in row-major order, place in a page, length)` for each run of bytes that is
/// contiguous in both.
template <typename Move>
void Tensor::forEachRun(size_t bytes, bool writes, Move move) const {
  const size_t size = info(description.format).elementBytes;
  if (bytes != description.elements() * size)
    throw Error(ErrorKind::Value, concat(bytes, " bytes are not the elements of a tensor of shape ",
                                         shapeText(description.shape)));
  if (writes)
    unwritten().setAll(false);
  const uint64_t pages = description.pages();
  const size_t width = fromEnd(description.shape, 0);
  if (description.layout == Layout::RowMajor) {
    for (uint64_t row = 0; row < pages; ++row)
      move(row * width * size, page(row), width * size);
    return;
  }
  const size_t height = fromEnd(description.shape, 1);
  const bool encoded = isBlockFloat(description.format);
  std::array<float, kTileElements> plain = {};
  // Several tiles side by side, so that the host's rows are streamed.
  std::array<std::byte*, 16> tiles = {};
  const size_t stride = encoded ? kTileSide : tiles.size() * kTileSide;
  uint64_t index = 0;
  for (size_t matrix = 0; index < pages; ++matrix) {
    for (size_t top = 0; top < height; top += kTileSide) {
      for (size_t left = 0; left < width; left += stride) {
        const size_t rows = std::min<size_t>(kTileSide, height - top);
        const size_t columns = std::min(stride, width - left);
        std::byte* stored = nullptr;
        for (size_t column = 0; column < columns; column += kTileSide) {
          stored = page(index++);
          std::byte* tile = encoded ? reinterpret_cast<std::byte*>(plain.data()) : stored;
          if (writes && (rows < kTileSide || column + kTileSide > columns))
            std::memset(tile, 0, kTileElements * size);
          tiles[column / kTileSide] = tile;
        }
        if (encoded && !writes)
          decodeBlockFloat(stored, description.format, plain.data());
        for (size_t row = 0; row < rows; ++row)
          for (size_t column = 0; column < columns; column += kFaceSide)
            move(((matrix * height + top + row) * width + left + column) * size,
                 tiles[column / kTileSide] + tileOffset(row, column % kTileSide) * size,
                 std::min<size_t>(kFaceSide, columns - column) * size);
        if (encoded && writes)
          encodeBlockFloat(plain.data(), description.format, BlockFloatRounding::Host, stored);
      }
    }
  }
}

void Tensor::write(std::span<const std::byte> elements) {
  forEachRun(elements.size(), true, [&](size_t offset, std::byte* to, size_t length) {
    copyRun(to, elements.data() + offset, length);
  });
}

void Tensor::writeRounded(std::span<const std::byte> elements) {
  if (description.format != DataFormat::BFloat16)
    throw Error(ErrorKind::Value, "only a tensor of bfloat16 takes elements to round");
  forEachRun(elements.size() / 2, true, [&](size_t offset, std::byte* to, size_t length) {
    const std::byte* from = elements.data() + 2 * offset;
    for (size_t i = 0; i < length / sizeof(uint16_t); ++i) {
      float value = 0;
      std::memcpy(&value, from + i * sizeof(value), sizeof(value));
      const uint16_t bits = toBFloat16(value);
      std::memcpy(to + i * sizeof(bits), &bits, sizeof(bits));
    }
  });
}

void Tensor::read(std::span<std::byte> elements) const {
  forEachRun(elements.size(), false, [&](size_t offset, const std::byte* from, size_t length) {
    copyRun(elements.data() + offset, from, length);
  });
}

void Tensor::copyFrom(const Tensor& other) {
  if (other.description != description)
    throw Error(ErrorKind::Value,
                "a tensor can take the bits only of one with its shape, format and layout");
  copyPages(0, other, 0, description.pages());
}

void Tensor::copyPages(uint64_t to, const Tensor& other, uint64_t from, uint64_t count) {
  const uint64_t bytes = description.pageBytes();
  if (other.description.pageBytes() != bytes || to + count > description.pages() ||
      from + count > other.description.pages())
    throw Error(ErrorKind::Value, "the pages of a copy do not fit its tensors");
  for (uint64_t index = 0; index < count; ++index) {
    std::memmove(page(to + index), other.page(from + index), bytes);
    unwritten().set(to + index, other.unwritten().contains(from + index));
  }
  if (other.unwritten().count() != 0)
    unwritten().allocatedAt = other.unwritten().allocatedAt;
}

std::optional<Tensor> Tensor::viewAs(Shape shape) const {
  Tensor view = *this;
  view.description.shape = std::move(shape);
  const Shape &from = description.shape, &to = view.description.shape;
  const bool wholeTiles = fromEnd(from, 1) % kTileSide == 0 && fromEnd(to, 1) % kTileSide == 0;
  const bool sameRows =
      description.layout == Layout::RowMajor || wholeTiles || fromEnd(from, 1) == fromEnd(to, 1);
  if (product(from) != product(to) || fromEnd(from, 0) != fromEnd(to, 0) || !sameRows)
    return std::nullopt;
  return view;
}

} // namespace tw::ops
