// What the readers and the writer share: the units of the output, and the tensors' pages.
#pragma once

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"
#include "records.h"

#include <algorithm>
#include <tt-metalium/constants.hpp>

using namespace gather_arguments;

inline constexpr uint32_t kSide = tt::constants::TILE_WIDTH;

constexpr uint32_t tilesIn(uint32_t elements) { return (elements + kSide - 1) / kSide; }

constexpr uint32_t tileBytes(const Walk& walk) {
  constexpr uint32_t kElements = tt::constants::TILE_HW;
  return kElements * walk.elementBits / 8 +
         (walk.isBlockFloat ? kElements / tt::constants::FACE_WIDTH : 0);
}

/// An accessor that is described at run time, so that one binary serves every shape and placement.
class Pages {
public:
  Pages() = default;
  explicit Pages(uint32_t index) : place(recordAt<Place>(index)), axes(index + kWordsOf<Place>) {
    for (uint32_t i = 0; i < std::min(place.rank, kInnerAxes); ++i)
      inner[i] = axisAt(i);
  }

  uint64_t address(uint32_t page, uint32_t offset = 0) const {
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
  Element element(uint32_t row, uint32_t column, uint32_t size) const {
    if (place.pagesPerRow != 1) {
      const uint32_t part = column / place.pageColumns;
      column -= part * place.pageColumns;
      row = row * place.pagesPerRow + part;
    }
    return {address(row, column * size), place.pageColumns - column};
  }

  /// The two addresses of a read must agree in these bits.
  uint32_t alignmentMask() const { return (place.inDram ? DRAM_ALIGNMENT : L1_ALIGNMENT) - 1; }

private:
  static constexpr uint32_t kInnerAxes = 2;

  ShardAxis axisAt(uint32_t i) const { return recordAt<ShardAxis>(axes + i * kWordsOf<ShardAxis>); }

  uint64_t inShards(uint32_t page, uint32_t offset) const {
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
    if (place.shardRun != 1) {
      row += shard % place.shardRun * place.pagesPerShard;
      shard /= place.shardRun;
    } else if (shard >= place.banks) {
      row += shard / place.banks * place.pagesPerShard;
      shard %= place.banks;
    }
    const uint32_t banks = axes + place.rank * kWordsOf<ShardAxis>;
    const uint16_t bank = get_common_arg_val<uint32_t>(banks + shard / 2) >> shard % 2 * 16;
    const uint32_t address = place.address + row * place.pageStride + offset;
    return place.inDram ? get_noc_addr_from_bank_id<true>(bank >> 8, address)
                        : get_noc_addr(bank >> 8, bank & 0xFF, address);
  }

  Place place;
  uint32_t axes;
  ShardAxis inner[kInnerAxes];
};

struct Unit {
  uint32_t band;     ///< Counted through all matrices, as is the next.
  uint32_t firstRow; ///< Without padding.
  uint32_t left;
  uint32_t rows;
  uint32_t columns;
};

template <typename Visit>
void forEachUnit(const Walk& walk, Visit visit) {
  const uint32_t across = (walk.width - 1) / walk.unitColumns + 1;
  const uint32_t bands = (walk.height - 1) / walk.unitRows + 1;
  const auto end = get_arg_val<uint32_t>(1);
  for (auto unit = get_arg_val<uint32_t>(0); unit < end; ++unit) {
    const uint32_t band = unit / across;
    const uint32_t top = band % bands * walk.unitRows;
    const uint32_t left = unit % across * walk.unitColumns;
    visit(Unit{band, band / bands * walk.height + top, left,
               std::min(walk.unitRows, walk.height - top),
               std::min(walk.unitColumns, walk.width - left)});
  }
}

/// A piece, loaded from the arguments.
class Source {
public:
  static constexpr uint32_t kOutside = -1;

  /// Loads each piece in turn; a single piece stays loaded.
  template <typename Visit>
  void forEachPiece(const Walk& walk, Visit visit) {
    for (uint32_t i = 0, index = walk.firstPiece; i < walk.pieces; ++i) {
      if (index != loaded)
        load(index);
      visit();
      index += kWordsOf<Piece> + piece.rank * kWordsOf<Axis>;
    }
  }

  const Axis& columns() const { return inner[0]; }

  /// The cell of the source from which a row of the output's cells counts, or `kOutside`.
  uint32_t originOf(uint32_t row) const {
    uint32_t cell = piece.origin;
    const auto enters = [&](const Axis& axis, bool isOutermost) {
      uint32_t coordinate = row;
      if (!isOutermost) {
        row /= axis.extent;
        coordinate -= row * axis.extent;
      }
      if (coordinate < axis.begin || coordinate >= axis.end)
        return false;
      cell += axis.steps(coordinate) * axis.stride;
      return true;
    };
    for (uint32_t i = 1; i < piece.rank; ++i) {
      const bool isOutermost = i + 1 == piece.rank;
      if (!(i < kInnerAxes ? enters(inner[i], isOutermost) : enters(axisAt(i), isOutermost)))
        return kOutside;
    }
    return cell;
  }

  Piece piece;
  Pages pages;

private:
  void load(uint32_t index) {
    loaded = index;
    piece = recordAt<Piece>(index);
    pages = Pages(piece.tensor);
    for (uint32_t i = 0; i < std::min(piece.rank, kInnerAxes); ++i)
      inner[i] = axisAt(i);
  }

  /// It counts from the innermost.
  Axis axisAt(uint32_t i) const {
    return recordAt<Axis>(loaded + kWordsOf<Piece> + (piece.rank - 1 - i) * kWordsOf<Axis>);
  }

  /// A processor's stack has no room for all axes, so any others stay among the arguments.
  static constexpr uint32_t kInnerAxes = 6;

  Axis inner[kInnerAxes];
  uint32_t loaded = 0;
};
