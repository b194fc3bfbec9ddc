#pragma once

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"
#include "records.h"

#include <algorithm>

using namespace gather_arguments;

/// For `Pages::forEachPage`: a number in which neighbours differ.
inline uint32_t ownTurn() { return 5 * get_absolute_logical_x() + get_absolute_logical_y(); }

inline constexpr auto kRead = [](uint64_t there, uint32_t here, uint32_t bytes) {
  noc_async_read(there, here, bytes);
};

/// An accessor that is described at run time, so that one binary serves every shape and placement.
class Pages {
public:
  Pages() = default;
  explicit Pages(uint32_t index)
      : place(recordAt<Place>(index)), axes(index + kWordsOf<Place> + kWordsOf<Dealing>) {
    if (place.rank != 0)
      loadShards();
  }

  FORCE_INLINE uint64_t address(uint32_t page, uint32_t offset = 0) const {
    return addressIn(place, page, offset);
  }

  /// An element of a row-major tensor, and how many lie in its page from there on.
  struct Element {
    uint64_t address;
    uint32_t following;
  };
  Element element(uint32_t row, uint32_t column, uint32_t size) const {
    if (place.pagesPerRow != 1) {
      const uint32_t part = column / place.pageColumns;
      column -= part * place.pageColumns;
      row = row * place.pagesPerRow + part;
    }
    return {address(row, column * size), place.pageColumns - column};
  }

  /// Whether the same columns of each row lie in one page, and are aligned with `here`.
  template <bool Reads>
  FORCE_INLINE bool isDirect(uint32_t offset, uint32_t here, uint32_t pitch) const {
    const uint32_t mask = Reads ? alignmentMask() : L1_ALIGNMENT - 1;
    return place.pagesPerRow == 1 && (((offset ^ here) | pitch) & mask) == 0;
  }

  /// Calls `visit(there, here, bytes)` for the same bytes of `count` pages that are `step` apart.
  /// Here they are `pitch` bytes apart. This is the tight loop of most gathers, so pages that are a
  /// round of DRAM's banks apart share the search for their bank, and whole pages of a height shard
  /// travel together. Other than in shards it begins with page `turn` of the first round, so
  /// that nodes need not all queue for the same banks.
  template <typename Visit>
  FORCE_INLINE void forEachPage(uint32_t page, uint32_t step, uint32_t count, uint32_t offset,
                                uint32_t bytes, uint32_t here, uint32_t pitch, uint32_t turn,
                                Visit visit) const {
    const uint32_t stride = step * place.pageStride;
    const uint32_t end = here + count * pitch;
    const auto inRounds = [&](auto pages, uint32_t round) {
      const uint32_t firsts = std::min(round, count);
      uint32_t i = turn < firsts ? turn : turn % firsts;
      for (uint32_t left = firsts; left != 0; --left, i = i + 1 == firsts ? 0 : i + 1) {
        uint64_t there = pages.get_noc_addr(page + i * step);
        uint32_t at = here + i * pitch;
        visit(there, at, bytes);
        while (pages.is_dram && (at += round * pitch) < end)
          visit(there += stride, at, bytes);
      }
    };
    if (place.rank == 0 && place.inDram)
      return inRounds(InterleavedAddrGen<true>{place.address + offset, place.pageStride},
                      NUM_DRAM_BANKS);
    if (place.rank == 0)
      return inRounds(InterleavedAddrGen<false>{place.address + offset, place.pageStride}, count);
    const bool joins = place.rank == 1 && step == 1 && bytes == pitch && pitch == stride;
    for (uint32_t run = 1; count != 0; count -= run, page += run * step, here += run * pitch) {
      if (joins)
        run = std::min(count, inner[0].size - page % inner[0].size);
      visit(inShards(page, offset), here, run * bytes);
    }
  }

  /// Reads the same bytes of the pages that are `named[i]` after `page`.
  FORCE_INLINE void readNamed(uint32_t page, const uint32_t* named, uint32_t count, uint32_t offset,
                              uint32_t bytes, uint32_t here, uint32_t pitch) const {
    const Place own = place; // The loop would load a member anew after each call.
    for (const uint32_t* end = named + count; named != end; ++named, here += pitch)
      noc_async_read(addressIn(own, page + *named, offset), here, bytes);
  }

  bool inDram() const { return place.inDram; }
  uint32_t pagesPerRow() const { return place.pagesPerRow; }

  /// The two addresses of a read must agree in these bits.
  uint32_t alignmentMask() const { return (place.inDram ? DRAM_ALIGNMENT : L1_ALIGNMENT) - 1; }

private:
  static constexpr uint32_t kInnerAxes = 2;

  FORCE_INLINE uint64_t addressIn(const Place& own, uint32_t page, uint32_t offset) const {
    if (own.rank != 0)
      return inShards(page, offset);
    if (own.inDram)
      return InterleavedAddrGen<true>{own.address, own.pageStride}.get_noc_addr(page, offset);
    return InterleavedAddrGen<false>{own.address, own.pageStride}.get_noc_addr(page, offset);
  }

  __attribute__((noinline)) void loadShards() {
    dealing = recordAt<Dealing>(axes - kWordsOf<Dealing>);
    for (uint32_t i = 0; i < std::min<uint32_t>(place.rank, kInnerAxes); ++i)
      inner[i] = axisAt(i);
  }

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
