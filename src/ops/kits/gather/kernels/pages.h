#pragma once

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"
#include "records.h"

#include <algorithm>

using namespace gather_arguments;

/// An accessor that is described at run time, so that one binary serves every shape and placement.
class Pages {
public:
  Pages() = default;
  explicit Pages(uint32_t index)
      : place(recordAt<Place>(index)), axes(index + kWordsOf<Place> + kWordsOf<Dealing>) {
    if (place.rank != 0)
      dealing = recordAt<Dealing>(index + kWordsOf<Place>);
    for (uint32_t i = 0; i < std::min(place.rank, kInnerAxes); ++i)
      inner[i] = axisAt(i);
  }

  FORCE_INLINE uint64_t address(uint32_t page, uint32_t offset = 0) const {
    if (place.rank != 0)
      return inShards(page, offset);
    if (place.inDram)
      return InterleavedAddrGen<true>{place.address, place.pageStride}.get_noc_addr(page, offset);
    return InterleavedAddrGen<false>{place.address, place.pageStride}.get_noc_addr(page, offset);
  }

  /// An element of a row-major tensor, and how many lie in its page from there on.
  struct Element {
    uint64_t address;
    uint32_t following;
  };
  FORCE_INLINE Element element(uint32_t row, uint32_t column, uint32_t size) const {
    if (place.pagesPerRow != 1) {
      const uint32_t part = column / place.pageColumns;
      column -= part * place.pageColumns;
      row = row * place.pagesPerRow + part;
    }
    return {address(row, column * size), place.pageColumns - column};
  }

  /// Moves the same `count` elements of `rows` rows, which are `step` apart or else `named`, and
  /// here lie `pitch` bytes apart. This is the tight loop of most gathers. It returns false, and
  /// does nothing, unless each run lies in one page and is aligned.
  template <bool Reads>
  FORCE_INLINE bool moveRows(uint32_t row, uint32_t step, const uint32_t* named, uint32_t rows,
                             uint32_t column, uint32_t count, uint32_t size, uint32_t here,
                             uint32_t pitch) const {
    const uint32_t offset = column * size;
    const uint32_t mask = Reads ? alignmentMask() : L1_ALIGNMENT - 1;
    if (place.pagesPerRow != 1 || (((offset ^ here) | pitch) & mask) != 0)
      return false;
    const uint32_t bytes = count * size;
    const auto loop = [&](auto addressOf) {
      if (named) {
        for (const uint32_t* end = named + rows; named != end; ++named, here += pitch)
          noc_async_read(addressOf(row + *named), here, bytes);
        return;
      }
      for (const uint32_t end = here + rows * pitch; here != end; here += pitch, row += step)
        Reads ? noc_async_read(addressOf(row), here, bytes)
              : noc_async_write(here, addressOf(row), bytes);
    };
    const InterleavedAddrGen<true> dram = {place.address + offset, place.pageStride};
    const InterleavedAddrGen<false> l1 = {place.address + offset, place.pageStride};
    if (place.rank != 0)
      loop([&](uint32_t page) { return inShards(page, offset); });
    else if (place.inDram)
      loop([dram](uint32_t page) { return dram.get_noc_addr(page); });
    else
      loop([l1](uint32_t page) { return l1.get_noc_addr(page); });
    return true;
  }

  uint32_t pagesPerRow() const { return place.pagesPerRow; }

  /// The two addresses of a read must agree in these bits.
  uint32_t alignmentMask() const { return (place.inDram ? DRAM_ALIGNMENT : L1_ALIGNMENT) - 1; }

private:
  static constexpr uint32_t kInnerAxes = 2;

  ShardAxis axisAt(uint32_t i) const { return recordAt<ShardAxis>(axes + i * kWordsOf<ShardAxis>); }

  __attribute__((noinline)) uint64_t inShards(uint32_t page, uint32_t offset) const {
    uint32_t shard = 0;
    uint32_t row = 0;
    for (uint32_t i = 0; i < place.rank; ++i) {
      const ShardAxis axis = i < kInnerAxes ? inner[i] : axisAt(i);
      uint32_t coordinate = page;
      if (i + 1 != place.rank) {
        page /= axis.extent;
        coordinate -= page * axis.extent;
      }
      const uint32_t box = coordinate / axis.size;
      shard += box * axis.shardStride;
      row += (coordinate - box * axis.size) * axis.pageStride;
    }
    if (dealing.shardRun != 1) {
      row += shard % dealing.shardRun * dealing.pagesPerShard;
      shard /= dealing.shardRun;
    } else if (shard >= dealing.banks) {
      row += shard / dealing.banks * dealing.pagesPerShard;
      shard %= dealing.banks;
    }
    const uint32_t banks = axes + place.rank * kWordsOf<ShardAxis>;
    const uint16_t bank = get_common_arg_val<uint32_t>(banks + shard / 2) >> shard % 2 * 16;
    const uint32_t address = place.address + row * place.pageStride + offset;
    return place.inDram ? get_noc_addr_from_bank_id<true>(bank >> 8, address)
                        : get_noc_addr(bank >> 8, bank & 0xFF, address);
  }

  Place place;
  Dealing dealing;
  uint32_t axes;
  ShardAxis inner[kInnerAxes];
};
