// Prints of buffers and blocks.
#pragma once

#include "base.h"
#include "l1.h"

#include "api/debug/dprint_pages.h"

// Tilewright's dprint.h defines these so that a print takes no cycles. On a chip they are:
#ifndef TW_PRINTING
#ifdef DEBUG_PRINT_ENABLED
#define TW_PRINTING(...) if constexpr (true)
#else
#define TW_PRINTING(...) if constexpr (false)
#endif
#define TW_PRINT_FETCH(source, address, bytes)                                                     \
  (noc_async_read(source, address, bytes), noc_async_read_barrier())
#endif

namespace ttlang {

/// `side` is what a data-movement kernel must tell `TileSlice` about the buffer.
template <typename... Side>
inline void print_tile(uint32_t cb, int32_t tile, uint8_t height, uint8_t width, Side... side) {
  DPRINT("======\n");
  for (uint8_t row = 0; row < height; ++row) {
    const SliceRange range = {row, uint8_t(row + 1), 1, 0, width, 1};
    DPRINT("{} : {}\n", row, TileSlice<128>(cb, tile, range, side..., false, true));
  }
  DPRINT("++++++\n");
}

#ifdef COMPILE_FOR_TRISC
// A compute kernel runs on three processors. `reader` is the one that knows the buffer's pointer,
// and `speaker` the one among whose lines the print appears.
inline constexpr uint32_t unpack_thread = 0, math_thread = 1, pack_thread = 2;

FORCE_INLINE void print_buffer_on(uint32_t cb, uint32_t reader, uint32_t speaker) {
  TW_PRINTING(reader, speaker) {
#if COMPILE_FOR_TRISC != 1
    if (COMPILE_FOR_TRISC == reader) {
      print_cb_details(cb);
    }
#endif
  }
}

FORCE_INLINE void print_tiles_on(uint32_t cb, uint32_t count, uint32_t reader, uint32_t speaker,
                                 uint8_t height = 32, uint8_t width = 32) {
  TW_PRINTING(reader, speaker) {
    for (uint32_t tile = 0; COMPILE_FOR_TRISC == reader && tile < count; ++tile) {
      print_tile(cb, tile, height, width);
    }
  }
}
#else
FORCE_INLINE void print_buffer(uint32_t cb) { print_cb_details(cb); }

/// `pointer` says whether the block at `address` counts from the write or the read pointer.
FORCE_INLINE void print_tiles_at(uint32_t cb, uint32_t address, uint32_t count, int32_t bytes,
                                 bool pointer, uint8_t height = 32, uint8_t width = 32) {
  TW_PRINTING() {
    const int32_t offset =
        address - (pointer == TSLICE_WR_PTR ? get_write_ptr(cb) : get_read_ptr(cb));
    for (uint32_t tile = 0; tile < count; ++tile) {
      print_tile(cb, offset / bytes + tile, height, width, TSLICE_INPUT_CB, pointer);
    }
  }
}

/// Block floats are shown as their bytes.
inline void print_elements(uint32_t address, uint32_t bytes, DataFormat format) {
  for (const uint32_t end = address + bytes; address < end;) {
    switch (format) {
    case DataFormat::Float32:
      DPRINT("{} ", *l1<float>(address));
      address += 4;
      break;
    case DataFormat::Int32:
      DPRINT("{} ", *l1<int32_t>(address));
      address += 4;
      break;
    case DataFormat::UInt32:
      DPRINT("{} ", *l1<uint32_t>(address));
      address += 4;
      break;
    case DataFormat::Float16_b:
      DPRINT("{} ", bf16_t(*l1<uint16_t>(address)));
      address += 2;
      break;
    case DataFormat::UInt16:
      DPRINT("{} ", *l1<uint16_t>(address));
      address += 2;
      break;
    default:
      DPRINT("{} ", *l1<uint8_t>(address));
      address += 1;
    }
  }
}

/// The last `padding` bytes of each page are left out.
FORCE_INLINE void print_pages(uint32_t address, uint32_t count, uint32_t bytes, DataFormat format,
                              uint32_t padding = 0) {
  TW_PRINTING() {
    for (uint32_t page = 0; page < count; ++page) {
      DPRINT("{}: ", page);
      print_elements(address + page * bytes, bytes - padding, format);
      DPRINT("\n");
    }
  }
}
#endif

} // namespace ttlang
