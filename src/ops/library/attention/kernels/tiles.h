// What the data-movement kernels of this family share: finding their tensors, reading indices, and
// moving some rows of a tile.
#pragma once

#include "api/dataflow/dataflow_api.h"
#include "api/debug/assert.h"
#include "gather/padding.h"
#include "gather/records.h"
#include "paging.h"

namespace attention {

template <uint32_t Index, uint32_t FirstWord>
constexpr auto accessorArguments() {
  if constexpr (Index == 0)
    return TensorAccessorArgs<FirstWord>();
  else
    return accessorArguments<Index - 1,
                             TensorAccessorArgs<FirstWord>::next_compile_time_args_offset()>();
}

/// The kernel's `Index`-th tensor. `FirstWord` counts the kernel's own compile-time arguments.
template <uint32_t Index, uint32_t FirstWord>
auto tensorAt() {
  return TensorAccessor(accessorArguments<Index, FirstWord>(), get_common_arg_val<uint32_t>(Index));
}

/// One row at a time of a row-major tensor of integers, in a buffer that serves as scratch memory.
class IndexRow {
public:
  explicit IndexRow(uint32_t buffer) : buffer(buffer) {}

  template <typename Pages>
  uint32_t at(const Pages& tensor, uint32_t row, uint32_t index, bool narrow = false) {
    if (row != held) {
      address = get_write_ptr(buffer);
      noc_async_read_page(row, tensor, address);
      noc_async_read_barrier();
      held = row;
    }
    if (narrow)
      return reinterpret_cast<volatile tt_l1_ptr uint16_t*>(address)[index];
    return reinterpret_cast<volatile tt_l1_ptr uint32_t*>(address)[index];
  }

private:
  uint32_t buffer;
  uint32_t address = 0;
  uint32_t held = kNone;
};

inline constexpr uint32_t kHalf = kSide / 2;
inline constexpr uint32_t kFaceRows = 4 * kHalf; ///< A block float has an exponent for each.

/// The left face's part of a tile's row, among the rows of all faces. The right one's is `kHalf`
/// on.
constexpr uint32_t faceRowOf(uint32_t row) { return row / kHalf * kSide + row % kHalf; }

constexpr bool isBlockFloat(uint32_t tileBytes) { return tileBytes % (kSide * kSide / 2) != 0; }

/// Zeroes all but the first `rows` x `columns` elements.
inline void clearPadding(uint32_t tile, uint32_t tileBytes, uint32_t rows, uint32_t columns) {
  if (rows < kSide || columns < kSide)
    fillPadding(tile, tileBytes * 8 / (kSide * kSide), isBlockFloat(tileBytes), rows, columns);
}

/// Writes `count` rows of a tile, from row `from`, to the rows from `to` of the tile at `target`.
/// The format is not a block float.
inline void writeRows(uint32_t tile, uint32_t tileBytes, uint32_t from, uint64_t target,
                      uint32_t to, uint32_t count) {
  const uint32_t rowBytes = tileBytes / kFaceRows;
  for (uint32_t run = 0; count != 0; from += run, to += run, count -= run) {
    run = least(count, least(kHalf - from % kHalf, kHalf - to % kHalf));
    for (uint32_t right = 0; right < kSide; right += kHalf)
      noc_async_write(tile + (faceRowOf(from) + right) * rowBytes,
                      target + (faceRowOf(to) + right) * rowBytes, run * rowBytes);
  }
}

/// Reads `count` rows of the tile at `source` into the same rows of a tile, or all of a block
/// float.
inline void readRows(uint64_t source, uint32_t tile, uint32_t tileBytes, uint32_t from,
                     uint32_t count) {
  if (isBlockFloat(tileBytes))
    return noc_async_read(source, tile, tileBytes);
  const uint32_t rowBytes = tileBytes / kFaceRows;
  for (uint32_t run = 0; count != 0; from += run, count -= run) {
    run = least(count, kHalf - from % kHalf);
    for (uint32_t right = 0; right < kSide; right += kHalf) {
      const uint32_t offset = (faceRowOf(from) + right) * rowBytes;
      noc_async_read(source + offset, tile + offset, run * rowBytes);
    }
  }
}

/// Visits the rows from `first` up to `end`, beginning at one that `turn` picks. Cores that deal
/// out rows would otherwise all send to the same place at the same time.
template <typename Visit>
void inTurn(uint32_t first, uint32_t end, uint32_t turn, Visit visit) {
  uint32_t row = first < end ? first + turn % (end - first) : first;
  for (uint32_t i = first; i < end; ++i, row = row + 1 == end ? first : row + 1)
    visit(row);
}

} // namespace attention
