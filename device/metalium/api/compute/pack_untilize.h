// The packer writes tiles as rows. `Width` tiles of DST lie side by side, and are the `block`-th
// such group in rows that are `FullWidth` tiles long.
#pragma once

#include "api/compute/tile_move_copy.h"

namespace ckernel {

template <uint32_t Width = 8, uint32_t FullWidth = Width, bool Narrow = false,
          uint32_t RowElements = 32, bool Dense = false, auto...>
ALWI void pack_untilize_dest_init(uint32_t out, uint32_t faceRows = 16, uint32_t faces = 4) {
  static_assert(!Narrow && RowElements == 32 && !Dense, "only whole 32 x 32 tiles are supported");
  static_assert(Width != 0 && FullWidth % Width == 0, "the block's width must divide the row's");
  PACK(tw::host::packFaces(faceRows, faces));
  PACK(tw::host::packFormat(out));
  PACK(tw::host::packRowWidth(FullWidth));
}

template <uint32_t Width = 8, uint32_t FullWidth = Width, auto...>
ALWI void pack_untilize_init(uint32_t in, uint32_t out, uint32_t = 0) {
  copy_init(in);
  pack_untilize_dest_init<Width, FullWidth>(out);
}

/// Packs `height` such groups from slot `FirstSlot + slot` on, one below the other.
template <uint32_t Width = 8, uint32_t FullWidth = Width, bool Diagonal = false,
          bool Narrow = false, uint32_t RowElements = 32, uint32_t FirstSlot = 0>
ALWI void pack_untilize_dest(uint32_t out, uint32_t height = 1, uint32_t block = 0,
                             uint32_t slot = 0) {
  static_assert(!Diagonal && !Narrow && RowElements == 32,
                "only whole 32 x 32 tiles are supported");
  for (uint32_t row = 0; row < height; ++row)
    for (uint32_t i = 0; i < Width; ++i) {
      PACK(tw::host::packRows(FirstSlot + slot + row * Width + i, out, row, FullWidth,
                              block * Width + i));
    }
}

/// The older form also names the tile's shape.
template <auto... Options>
ALWI void pack_untilize_dest(uint32_t out, uint32_t height, uint32_t block, uint32_t faceRows,
                             uint32_t faces, uint32_t slot = 0) {
  PACK(tw::host::packFaces(faceRows, faces));
  pack_untilize_dest<Options...>(out, height, block, slot);
}

/// The same from the front of a circular buffer, with its own handshake. As on the chip, `height`
/// only repeats the work: neither pointer moves between the rounds.
template <uint32_t Width = 8, uint32_t FullWidth = Width, auto...>
ALWI void pack_untilize_block(uint32_t in, uint32_t height, uint32_t out, uint32_t block = 0) {
  for (uint32_t row = 0; row < height; ++row) {
    acquire_dst();
    for (uint32_t i = 0; i < Width; ++i) {
      copy_tile(in, i, i);
      PACK(tw::host::packRows(i, out, 0, FullWidth, block * Width + i));
    }
    release_dst();
  }
}

template <auto...>
ALWI void pack_untilize_uninit(uint32_t out) {
  PACK(tw::host::packFormat(out));
  PACK(tw::host::packRowWidth(0));
}

} // namespace ckernel
