// Part of a tile of a circular buffer, as an argument of DPRINT.
#pragma once

#include "tilewright/base.h"

/// Rows `h0:h1:hs` and columns `w0:w1:ws`, as NumPy would slice them.
struct SliceRange {
  uint8_t h0, h1, hs, w0, w1, ws;

  static constexpr SliceRange hw0_32_16() { return {0, 32, 16, 0, 32, 16}; }
  static constexpr SliceRange hw0_32_8() { return {0, 32, 8, 0, 32, 8}; }
  static constexpr SliceRange hw0_32_4() { return {0, 32, 4, 0, 32, 4}; }
  static constexpr SliceRange h0_w0_32() { return {0, 1, 1, 0, 32, 1}; }
  static constexpr SliceRange h0_32_w0() { return {0, 32, 1, 0, 1, 1}; }
  static constexpr SliceRange h0_32_w1() { return {0, 32, 1, 1, 2, 1}; }
  static constexpr SliceRange hw041() { return {0, 4, 1, 0, 4, 1}; }
};

using dprint_tslice_ptr_t = bool;
using dprint_tslice_cb_t = bool;
#define TSLICE_RD_PTR true
#define TSLICE_WR_PTR false
#define TSLICE_INPUT_CB true
#define TSLICE_OUTPUT_CB false

namespace tw {

/// Only says where the values are; the simulator reads them when they are printed.
struct Slice {
  ALWI Slice(uint32_t cb, int tile, SliceRange range, bool written, bool endsRows, bool untilized)
      : cb(cb), tile(tile), rows(range.h0 | range.h1 << 8 | range.hs << 16),
        columns(range.w0 | range.w1 << 8 | range.ws << 16),
        flags((written ? abi::kSliceAtWritePointer : 0) | (endsRows ? abi::kSliceEndsRows : 0) |
              (untilized ? abi::kSliceUntilized : 0)) {}

  uint32_t cb, tile, rows, columns, flags;
};

#if defined(TRISC_PACK) || defined(COMPILE_FOR_NCRISC)
inline constexpr bool kSlicesAtWritePointer = true;
#else
inline constexpr bool kSlicesAtWritePointer = false;
#endif

} // namespace tw

/// The chip cuts a slice off after `MaxBytes`. Here it is always whole.
template <int MaxBytes = 64>
struct TileSlice : tw::Slice {
#ifdef COMPILE_FOR_TRISC
  ALWI TileSlice(uint8_t cb, int tile, const SliceRange& range, bool endl_rows = true,
                 bool print_untilized = true)
      : Slice(cb, tile, range, tw::kSlicesAtWritePointer, endl_rows, print_untilized) {}
#else
  ALWI TileSlice(uint8_t cb, int tile, const SliceRange& range,
                 dprint_tslice_cb_t = TSLICE_INPUT_CB,
                 dprint_tslice_ptr_t pointer = !tw::kSlicesAtWritePointer, bool endl_rows = true,
                 bool print_untilized = true)
      : Slice(cb, tile, range, pointer == TSLICE_WR_PTR, endl_rows, print_untilized) {}
#endif
};

using TSLICE = TileSlice<>;
