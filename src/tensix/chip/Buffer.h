// A tensor's storage on a device: pages dealt in turn to the banks of DRAM or of L1, or cut into
// shards that are dealt to chosen ones.
#pragma once

#include "support/DataFormat.h"
#include "support/Text.h"
#include "support/host/Memory.h"
#include "tensix/chip/Chip.h"
#include "tensix/chip/PageUse.h"
#include "tensix/chip/Sharding.h"
#include "tensix/chip/UnwrittenPages.h"

#include <memory>
#include <optional>
#include <vector>

namespace tw::tensix {

class Device;

enum class MemorySpace : uint8_t { Dram, L1 };

constexpr std::string_view nameOf(MemorySpace space) {
  return space == MemorySpace::Dram ? "DRAM" : "L1";
}

class Buffer : public std::enable_shared_from_this<Buffer> {
public:
  /// Throws `Error` if the memory has no room. `small` asks for the part of L1 that
  /// `Device::reserveSmallL1` set aside. A buffer without pages has the address 0.
  Buffer(std::shared_ptr<Device> device, MemorySpace space, uint32_t pageBytes, uint64_t pages,
         std::optional<Sharding> sharding = std::nullopt, bool small = false);
  /// A buffer on each device, all at one address, whatever each device has allocated alone.
  static std::vector<std::shared_ptr<Buffer>>
  inLockstep(const std::vector<std::shared_ptr<Device>>& devices, MemorySpace space,
             uint32_t pageBytes, uint64_t pages,
             const std::optional<Sharding>& sharding = std::nullopt, bool small = false);
  /// It lies where another lay, without owning the address; see Rewind.h.
  struct Place;
  Buffer(std::shared_ptr<Device> device, const Place& place);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  const std::shared_ptr<Device>& device() const { return owner; }
  MemorySpace space() const { return memory; }
  uint32_t address() const { return base; }  ///< The same in every bank.
  uint64_t serial() const { return number; } ///< Counts the device's allocations, from 1.
  Place place() const;
  uint32_t pageStride() const { return stride; }
  uint32_t pageBytes() const { return pageSize; } ///< Without what aligns the next.
  uint32_t pages() const { return pageCount; }
  const std::optional<Sharding>& sharding() const { return shards; }
  /// What TensorAccessorArgs decodes.
  std::vector<uint32_t> accessorWords() const;
  uint32_t banks() const { return bankCount; }
  uint32_t bankBytes() const { return bankSize; }

  /// `offset` counts from `address()`.
  std::byte* bytes(uint32_t bank, uint32_t offset) const {
    return first + bank * bankStride + offset;
  }
  std::byte* page(uint32_t index) const;
  /// The page at the `row`-th place in a bank, if there is one.
  std::optional<uint32_t> pageAt(uint32_t bank, uint32_t row) const {
    if (shards)
      return pageInShards(bank, row);
    const uint64_t index = uint64_t{row} * bankCount + bank;
    return index < pageCount ? std::optional<uint32_t>(index) : std::nullopt;
  }
  /// Null if the `row`-th place in that bank holds no page.
  PageUse* use(uint32_t bank, uint32_t row) {
    const size_t index = size_t{row} * bankCount + bank;
    return index < uses.size() ? &uses[index] : nullptr;
  }

  /// What the pages hold, so that a check of values can leave padding out.
  struct Contents {
    DataFormat format = DataFormat::BFloat16;
    bool tiled = true;
    std::vector<uint32_t> shape;
    uint32_t pageColumns = kTileSide; ///< A row may take several pages, or not fill its last.
    TileShape tile;
  } contents;
  UnwrittenPages unwritten{0};

  /// The last two extents.
  std::array<uint32_t, 2> matrixShape() const {
    const std::vector<uint32_t>& shape = contents.shape;
    return {shape.size() < 2 ? 1 : shape.end()[-2], shape.empty() ? 1 : shape.back()};
  }
  bool hasPadding() const {
    const auto [height, width] = matrixShape();
    return contents.tiled &&
           ((height & (contents.tile.height - 1)) | (width & (contents.tile.width - 1))) != 0;
  }
  /// How many of a page's last rows and columns are padding.
  std::array<uint8_t, 2> paddingOf(uint32_t page) const;

private:
  struct Unplaced {};
  Buffer(Unplaced, std::shared_ptr<Device> device, MemorySpace space, uint32_t pageBytes,
         uint64_t pages, std::optional<Sharding> sharding, bool small);
  static void allocate(std::vector<Buffer*> buffers, uint64_t pages);

  uint32_t bankOf(Coord core) const;
  void checkShards() const;
  uint64_t rows() const;
  void attachMemory();
  std::optional<uint32_t> pageInShards(uint32_t bank, uint32_t row) const;

  std::shared_ptr<Device> owner;
  MemorySpace memory;
  uint32_t pageSize;
  uint32_t stride;
  uint32_t bankCount;
  uint32_t pageCount;
  std::optional<Sharding> shards;
  bool isSmall;
  uint32_t bankSize = 0;
  uint32_t base = 0;
  uint64_t number = 0;
  bool ownsAddress = false;
  host::Memory dram; ///< Empty for L1, which belongs to the device.
  std::byte* first = nullptr;
  size_t bankStride = 0;
  std::vector<PageUse> uses;
};

struct Buffer::Place {
  uint64_t serial;
  MemorySpace space;
  uint32_t address;
  uint32_t pageBytes;
  uint32_t pages;
  std::optional<Sharding> sharding;
  Contents contents;
};

} // namespace tw::tensix
