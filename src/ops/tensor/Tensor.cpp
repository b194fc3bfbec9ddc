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

} // namespace

std::vector<uint32_t> TensorSpec::paddedShape() const {
  std::vector<uint32_t> padded = shape;
  if (layout == Layout::RowMajor)
    return padded;
  padded.insert(padded.begin(), 2 - std::min<size_t>(shape.size(), 2), 1);
  padded.end()[-2] = tensix::alignUp(padded.end()[-2], tile.height);
  padded.back() = tensix::alignUp(padded.back(), tile.width);
  return padded;
}

uint64_t TensorSpec::elements() const { return product(shape); }

uint64_t TensorSpec::pages() const {
  return layout == Layout::Tile ? product(paddedShape()) / tile.elements()
                                : elements() / std::max(fromEnd(shape, 0), 1U);
}

uint64_t TensorSpec::pageBytes() const {
  return layout == Layout::Tile ? tile.bytes(format)
                                : uint64_t{fromEnd(shape, 0)} * info(format).elementBytes;
}

bool TensorSpec::keepsPagesAs(const Shape& other) const {
  const bool wholeTiles =
      fromEnd(shape, 1) % tile.height == 0 && fromEnd(other, 1) % tile.height == 0;
  const bool sameRows =
      layout == Layout::RowMajor || wholeTiles || fromEnd(shape, 1) == fromEnd(other, 1);
  return product(shape) == product(other) && fromEnd(shape, 0) == fromEnd(other, 0) && sameRows;
}

Tensor::Tensor(TensorSpec spec, DevicePtr device, MemoryConfig config)
    : description(std::move(spec)), owner(std::move(device)), memory(std::move(config)) {
  if (isBlockFloat(description.format) && description.layout != Layout::Tile)
    throw Error(ErrorKind::Value,
                concat("a tensor of ", info(description.format).name, " must be tiled"));
  if (description.layout == Layout::RowMajor)
    description.tile = {};
  // In floating point, because the integers below could wrap around.
  const double elements =
      std::accumulate(description.shape.begin(), description.shape.end(), 1.0, std::multiplies());
  if (elements > kMostElements || (elements > 0 && fromEnd(description.shape, 0) > kLongestRow) ||
      fromEnd(description.shape, 1) > UINT32_MAX - kTileSide)
    throw Error(ErrorKind::Value, concat("a tensor of shape ", shapeText(description.shape),
                                         " is larger than any device's memory"));
  // A tensor on the host only remembers where it is meant to lie.
  if (owner)
    memory = resolved(memory, description);
  columnsOfPage = pageColumnsOf(owner ? memory : MemoryConfig{}, description);
  if (columnsOfPage > kLongestRow)
    throw Error(ErrorKind::Value, concat(memory.text(), " is larger than any device's memory"));
  if (!owner) {
    addPagesOnHost();
    return;
  }
  storage->device = owner;
  owner->requireOpen();
  std::vector<std::shared_ptr<tensix::Device>> cards(owner->size());
  for (uint32_t chip = 0; chip < cards.size(); ++chip)
    cards[chip] = owner->card(chip);
  for (auto& buffer : tensix::Buffer::inLockstep(cards, memory.space, pageBytes(), pages(),
                                                 shardingOf(memory, description), memory.small)) {
    buffer->contents = {description.format, description.layout == Layout::Tile, description.shape,
                        columnsOfPage, description.tile};
    storage->chips.push_back({.buffer = std::move(buffer)});
  }
}

void Tensor::requireAllocated(std::string_view name) const {
  if (isAllocated())
    return;
  Diagnostic fault = {.kind = ErrorKind::Value,
                      .message = concat(name, " must be allocated, not a deallocated tensor")};
  if (storage->freedAt.known())
    fault.notes.push_back({storage->freedAt, "its memory is freed here"});
  fault.hint = "a view, or a result that needed no move, shares the memory of its source";
  throw Error(std::move(fault));
}

uint32_t Tensor::pagesPerRow() const {
  return dividedUp(fromEnd(description.shape, 0), columnsOfPage);
}

uint64_t Tensor::pages() const {
  return description.pages() * (description.layout == Layout::Tile ? 1 : pagesPerRow());
}

uint64_t Tensor::pageBytes() const {
  return description.layout == Layout::Tile
             ? description.pageBytes()
             : uint64_t{columnsOfPage} * info(description.format).elementBytes;
}

bool Tensor::hasSplitRows() const {
  return pageBytes() != description.pageBytes() && description.elements() != 0;
}

Shape Tensor::paddedShape() const {
  Shape padded = description.paddedShape();
  if (!padded.empty())
    padded.back() = pagesPerRow() * columnsOfPage;
  return padded;
}

bool Tensor::liesIn(const MemoryConfig& wanted) const {
  if (wanted.lacksShardSpec())
    return wanted.layout == memory.layout && wanted.space == memory.space;
  return wanted == memory || (wanted.ndShardSpec && canHold(wanted, description) &&
                              resolved(wanted, description) == memory);
}

std::byte* Tensor::page(uint64_t index) const {
  const Pages& first = pagesOn(0);
  return owner ? first.buffer->page(index) : first.onHost.data() + index * pageBytes();
}

/// Calls `move(offset in row-major order, place in a page, length)` for each run of bytes that is
/// contiguous in both.
template <typename Move>
void Tensor::forEachRun(size_t bytes, bool writes, Move move) const {
  const size_t size = info(description.format).elementBytes;
  if (bytes != description.elements() * size)
    throw Error(ErrorKind::Value, concat(bytes, " bytes are not the elements of a tensor of shape ",
                                         shapeText(description.shape)));
  requireAllocated();
  if (writes)
    unwritten().setAll(false);
  const uint64_t pages = this->pages();
  const size_t width = fromEnd(description.shape, 0);
  if (description.layout == Layout::RowMajor) {
    for (uint64_t index = 0, offset = 0; index < pages;) {
      for (size_t left = 0; left < width; left += columnsOfPage) {
        const size_t length = std::min<size_t>(columnsOfPage, width - left) * size;
        std::byte* stored = page(index++);
        if (writes)
          std::memset(stored + length, 0, columnsOfPage * size - length);
        move(offset, stored, length);
        offset += length;
      }
    }
    return;
  }
  const size_t height = fromEnd(description.shape, 1);
  const bool encoded = isBlockFloat(description.format);
  const TileShape shape = description.tile;
  const int widthBits = std::countr_zero(shape.width);
  std::array<float, kTileElements> plain = {};
  // Several tiles side by side, so that the host's rows are streamed.
  std::array<std::byte*, 16> tiles = {};
  const size_t stride = encoded ? shape.width : tiles.size() * shape.width;
  uint64_t index = 0;
  for (size_t matrix = 0; index < pages; ++matrix) {
    for (size_t top = 0; top < height; top += shape.height) {
      for (size_t left = 0; left < width; left += stride) {
        const size_t rows = std::min<size_t>(shape.height, height - top);
        const size_t columns = std::min(stride, width - left);
        std::byte* stored = nullptr;
        for (size_t column = 0; column < columns; column += shape.width) {
          stored = page(index++);
          std::byte* tile = encoded ? reinterpret_cast<std::byte*>(plain.data()) : stored;
          if (writes && (rows < shape.height || column + shape.width > columns))
            std::memset(tile, 0, shape.elements() * size);
          tiles[column >> widthBits] = tile;
        }
        if (encoded && !writes)
          decodeBlockFloat(stored, description.format, plain.data(), shape.elements());
        for (size_t row = 0; row < rows; ++row)
          for (size_t column = 0; column < columns; column += kFaceSide)
            move(((matrix * height + top + row) * width + left + column) * size,
                 tiles[column >> widthBits] +
                     shape.offsetOf(row, column & (shape.width - 1)) * size,
                 std::min<size_t>(kFaceSide, columns - column) * size);
        if (encoded && writes)
          encodeBlockFloat(plain.data(), description.format, BlockFloatRounding::Host, stored,
                           shape.elements());
      }
    }
  }
}

void Tensor::write(std::span<const std::byte> elements) {
  forEachRun(elements.size(), true, [&](size_t offset, std::byte* to, size_t length) {
    copyRun(to, elements.data() + offset, length);
  });
  repeatFirstChip();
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
  repeatFirstChip();
}

void Tensor::read(std::span<std::byte> elements) const {
  if (chips() != 1)
    throw Error(ErrorKind::Value,
                concat("the tensor has ", chips(), " shards, and only one can be read at a time"));
  forEachRun(elements.size(), false, [&](size_t offset, const std::byte* from, size_t length) {
    copyRun(elements.data() + offset, from, length);
  });
}

void Tensor::copyFrom(const Tensor& other) {
  if (other.description != description)
    throw Error(ErrorKind::Value,
                "a tensor can take the bits only of one with its shape, format, layout and tiles");
  if (copiedByChip(other, &Tensor::copyFrom))
    return;
  if (other.pageBytes() == pageBytes()) {
    copyPages(0, other, 0, pages());
    return;
  }
  std::vector<std::byte> elements(description.elements() * info(description.format).elementBytes);
  other.read(elements);
  write(elements);
  const uint32_t across = other.pagesPerRow();
  for (uint64_t index = 0; index < other.pages() && other.unwritten().count() != 0; ++index) {
    if (!other.unwritten().contains(index))
      continue;
    const uint64_t column = index % across * other.columnsOfPage;
    unwritten().set(index / across * pagesPerRow() + column / columnsOfPage, true);
    unwritten().allocatedAt = other.unwritten().allocatedAt;
  }
}

void Tensor::copyPages(uint64_t to, const Tensor& other, uint64_t from, uint64_t count) {
  requireAllocated();
  other.requireAllocated();
  if (copiedByChip(other, [&](Tensor& target, const Tensor& source) {
        target.copyPages(to, source, from, count);
      }))
    return;
  const uint64_t bytes = pageBytes();
  if (other.pageBytes() != bytes || to + count > pages() || from + count > other.pages())
    throw Error(ErrorKind::Value, "the pages of a copy do not fit its tensors");
  for (uint64_t index = 0; index < count; ++index) {
    std::memmove(page(to + index), other.page(from + index), bytes);
    unwritten().set(to + index, other.unwritten().contains(from + index));
  }
  if (other.unwritten().count() != 0)
    unwritten().allocatedAt = other.unwritten().allocatedAt;
  unwritten().isLostToTrace = other.unwritten().isLostToTrace;
}

std::optional<Tensor> Tensor::viewAs(Shape shape) const {
  return description.keepsPagesAs(shape) ? withSamePages(std::move(shape)) : std::nullopt;
}

std::optional<Tensor> Tensor::reinterpretedAs(Shape shape) const {
  std::optional<Tensor> view = withSamePages(std::move(shape));
  if (view && owner && !description.keepsPagesAs(view->shape()))
    for (uint32_t chip = 0; chip < chips(); ++chip) // No check can tell padding any more.
      sharedBuffer(chip)->contents.shape = description.paddedShape();
  return view;
}

std::optional<Tensor> Tensor::withSamePages(Shape shape) const {
  Tensor view = *this;
  view.description.shape = std::move(shape);
  if (view.description.pages() != description.pages() ||
      view.description.pageBytes() != description.pageBytes())
    return std::nullopt;
  if (!owner || !memory.isSharded())
    return view;
  if (memory.shardSpec && view.shape() != description.shape)
    view.memory.ndShardSpec.reset();
  if (!canHold(view.memory, view.description) ||
      shardingOf(view.memory, view.description)->squeezed() !=
          shardingOf(memory, description)->squeezed())
    return std::nullopt;
  return view;
}

} // namespace tw::ops
