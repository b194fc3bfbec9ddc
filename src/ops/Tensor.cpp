#include "ops/Tensor.h"

#include <cstring>
#include <numeric>

namespace tw::ops {
namespace {

uint64_t product(std::span<const uint32_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), uint64_t{1}, std::multiplies());
}

/// The extent of the n-th dimension from the end, where missing ones count as 1.
uint32_t fromEnd(const std::vector<uint32_t>& shape, size_t n) {
  return n < shape.size() ? shape[shape.size() - 1 - n] : 1;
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

Tensor::Tensor(TensorSpec spec, const Placement& placement) : description(std::move(spec)) {
  if (description.elements() == 0)
    throw Error(ErrorKind::Value,
                concat("a tensor of shape ", shapeText(description.shape), " has no elements"));
  if (placement.device)
    onDevice = std::make_shared<tensix::Buffer>(placement.device, placement.space,
                                                description.pageBytes(), description.pages());
  else
    onHost = std::make_shared<tensix::HostMemory>(description.pageBytes() * description.pages());
}

Placement Tensor::placement() const {
  return onDevice ? Placement{onDevice->device(), onDevice->space()} : Placement{};
}

std::byte* Tensor::page(uint64_t index) const {
  return onDevice ? onDevice->page(index) : onHost->data() + index * description.pageBytes();
}

/// Calls `move(offset in row-major order, place in a page, length)` for each run of bytes that is
/// contiguous in both.
template <typename Move>
void Tensor::forEachRun(size_t bytes, Move move) const {
  const size_t size = info(description.format).elementBytes;
  if (bytes != description.elements() * size)
    throw Error(ErrorKind::Value, concat(bytes, " bytes are not the elements of a tensor of shape ",
                                         shapeText(description.shape)));
  const uint64_t pages = description.pages();
  const size_t width = fromEnd(description.shape, 0);
  if (description.layout == Layout::RowMajor) {
    for (uint64_t row = 0; row < pages; ++row)
      move(row * width * size, page(row), width * size);
    return;
  }
  const size_t height = fromEnd(description.shape, 1);
  uint64_t index = 0;
  for (size_t matrix = 0; index < pages; ++matrix) {
    for (size_t top = 0; top < height; top += kTileSide) {
      for (size_t left = 0; left < width; left += kTileSide) {
        std::byte* tile = page(index++);
        for (size_t row = 0; row < std::min<size_t>(kTileSide, height - top); ++row)
          for (size_t column = 0; column < kTileSide && left + column < width; column += kFaceSide)
            move(((matrix * height + top + row) * width + left + column) * size,
                 tile + tileOffset(row, column) * size,
                 std::min<size_t>(kFaceSide, width - left - column) * size);
      }
    }
  }
}

void Tensor::write(std::span<const std::byte> elements) {
  const uint64_t pages = description.pages();
  if (elements.size() != pages * description.pageBytes())
    for (uint64_t index = 0; index < pages; ++index)
      std::memset(page(index), 0, description.pageBytes());
  forEachRun(elements.size(), [&](size_t offset, std::byte* place, size_t length) {
    std::memcpy(place, elements.data() + offset, length);
  });
}

void Tensor::read(std::span<std::byte> elements) const {
  forEachRun(elements.size(), [&](size_t offset, const std::byte* place, size_t length) {
    std::memcpy(elements.data() + offset, place, length);
  });
}

} // namespace tw::ops
