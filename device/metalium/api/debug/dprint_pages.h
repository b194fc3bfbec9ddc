// Prints of a buffer's state, of pages of L1, and of whole tiles.
#pragma once

#include "api/debug/dprint.h"

ALWI void print_cb_details(uint32_t cb) { TW_PRINTING() tw::host::printBuffer(cb); }

namespace tw {

/// A line for each page: its number, and each `Stored` element as a `Shown`.
template <typename Stored, typename Shown = Stored>
ALWI void printPages(uint32_t address, uint32_t width, uint32_t count, uint32_t first,
                     const char* format = "{} ") {
  TW_PRINTING() {
    for (uint32_t i = first * width; i < (first + count) * width; ++i) {
      if (i % width == 0)
        DPRINT("{}: ", i / width);
      DPRINT(format, Shown(reinterpret_cast<volatile Stored*>(address)[i]));
      if ((i + 1) % width == 0)
        DPRINT("\n");
    }
  }
}

} // namespace tw

namespace tt::data_movement::common {

ALWI void print_bf16_pages(uint32_t address, uint32_t width, uint32_t count, uint32_t first = 0) {
  tw::printPages<uint16_t, bf16_t>(address, width, count, first);
}
ALWI void print_f32_pages(uint32_t address, uint32_t width, uint32_t count, uint32_t first = 0) {
  tw::printPages<float>(address, width, count, first);
}
ALWI void print_u8_pages(uint32_t address, uint32_t width, uint32_t count, uint32_t first = 0) {
  tw::printPages<uint8_t>(address, width, count, first, "0x{:02X} ");
}
ALWI void print_u16_pages(uint32_t address, uint32_t width, uint32_t count, uint32_t first = 0) {
  tw::printPages<uint16_t>(address, width, count, first);
}
ALWI void print_u32_pages(uint32_t address, uint32_t width, uint32_t count, uint32_t first = 0) {
  tw::printPages<uint32_t>(address, width, count, first);
}

} // namespace tt::data_movement::common

namespace tt::compute::common {

ALWI void print_tile_rows(uint32_t cb, uint32_t tile, bool untilize = false, uint8_t first_row = 0,
                          uint8_t end_row = 32, uint8_t first_column = 0, uint8_t end_column = 32,
                          bool heading = true) {
  TW_PRINTING() {
    if (heading)
      DPRINT("cb_idx: {} tile_idx: {}\n", cb, tile);
    DPRINT("======\n");
    for (SliceRange range = {first_row, first_row, 1, first_column, end_column, 1};
         range.h1++ < end_row; ++range.h0)
      DPRINT("{}: {}", range.h0,
             tw::Slice(cb, tile, range, tw::kSlicesAtWritePointer, true, untilize));
    DPRINT("++++++\n");
  }
}

ALWI void print_full_tile(uint32_t cb, uint32_t tile = 0, bool untilize = false) {
  print_tile_rows(cb, tile, untilize, 0, 32, 0, 32, false);
}

} // namespace tt::compute::common
