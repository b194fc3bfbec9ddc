// Changes the formats that the unpacker reads and the packer writes. A form that also takes the old
// buffer does nothing if the two have one format, whatever the engine is really set up for.
//
// The unpacker keeps its size of tile, except in the calls that say otherwise and in the forms with
// an old buffer of another size. The packer's loops keep theirs until its next init.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

template <auto...>
ALWI void reconfig_data_format_srca(uint32_t a) {
  UNPACK(tw::host::sourceFormats(a, tw::abi::kNoBuffer));
}

template <auto...>
ALWI void reconfig_data_format_srcb(uint32_t b) {
  UNPACK(tw::host::sourceFormats(tw::abi::kNoBuffer, b));
}

ALWI void reconfig_full_operand_srca(uint32_t a) {
  reconfig_data_format_srca(a);
  UNPACK(tw::setTiles(tw::abi::TileSetting::Registers, a));
}
ALWI void reconfig_full_operand_srca(uint32_t, uint32_t a) { reconfig_full_operand_srca(a); }

template <auto...>
ALWI void reconfig_data_format_srca(uint32_t old, uint32_t a) {
  if (tw::facesDiffer(old, a)) {
    reconfig_full_operand_srca(a);
  } else {
    UNPACK(if (tw::host::formatsDiffer(old, a)) reconfig_data_format_srca(a));
  }
}

ALWI void reconfig_full_operand_srcb(uint32_t b) {
  reconfig_data_format_srcb(b);
  UNPACK(tw::setTiles(tw::abi::TileSetting::Registers, tw::abi::kNoBuffer, b));
}
ALWI void reconfig_full_operand_srcb(uint32_t, uint32_t b) { reconfig_full_operand_srcb(b); }

template <auto...>
ALWI void reconfig_data_format_srcb(uint32_t old, uint32_t b) {
  if (tw::facesDiffer(old, b)) {
    reconfig_full_operand_srcb(b);
  } else {
    UNPACK(if (tw::host::formatsDiffer(old, b)) reconfig_data_format_srcb(b));
  }
}

/// In older generations the first option is a bool, which says nothing about the order.
template <auto Option>
inline constexpr bool kReverses = false;
template <>
inline constexpr bool kReverses<SrcOrder::Reverse> = true;

template <auto Order = SrcOrder::Regular, auto...>
ALWI void reconfig_data_format(uint32_t a, uint32_t b) {
  UNPACK(tw::host::sourceFormats(kReverses<Order> ? b : a, kReverses<Order> ? a : b));
}

template <auto Order = SrcOrder::Regular, auto...>
ALWI void reconfig_data_format(uint32_t oldA, uint32_t a, uint32_t oldB, uint32_t b) {
  constexpr bool reverse = kReverses<Order>;
  reconfig_data_format_srca(reverse ? oldB : oldA, reverse ? b : a);
  reconfig_data_format_srcb(reverse ? oldA : oldB, reverse ? a : b);
}

/// The size of the tiles, and not their format.
template <SrcOrder Order = SrcOrder::Regular>
ALWI void reconfig_tile_shape(uint32_t a, uint32_t b) {
  UNPACK(tw::setTiles(tw::abi::TileSetting::Registers, kReverses<Order> ? b : a,
                      kReverses<Order> ? a : b));
}
template <SrcOrder Order = SrcOrder::Regular>
ALWI void reconfig_tile_shape(uint32_t, uint32_t a, uint32_t, uint32_t b) {
  reconfig_tile_shape<Order>(a, b);
}
ALWI void reconfig_tile_shape_srca(uint32_t a) { reconfig_tile_shape(a, tw::abi::kNoBuffer); }
ALWI void reconfig_tile_shape_srca(uint32_t, uint32_t a) { reconfig_tile_shape_srca(a); }
ALWI void reconfig_tile_shape_srcb(uint32_t b) { reconfig_tile_shape(tw::abi::kNoBuffer, b); }
ALWI void reconfig_tile_shape_srcb(uint32_t, uint32_t b) { reconfig_tile_shape_srcb(b); }

/// Both the format and the size.
template <SrcOrder Order = SrcOrder::Regular>
ALWI void reconfig_full_operand(uint32_t a, uint32_t b) {
  reconfig_data_format<Order>(a, b);
  reconfig_tile_shape<Order>(a, b);
}
template <SrcOrder Order = SrcOrder::Regular>
ALWI void reconfig_full_operand(uint32_t, uint32_t a, uint32_t, uint32_t b) {
  reconfig_full_operand<Order>(a, b);
}

/// Programs the packer's loops for the buffer's tiles.
ALWI void pack_init(uint32_t cb, uint32_t = 0) {
  PACK(tw::setTiles(tw::abi::TileSetting::Results, cb));
}

template <bool AlsoInit = false, auto...>
ALWI void pack_reconfig_data_format(uint32_t cb) {
  PACK(tw::host::packFormat(cb));
  if constexpr (AlsoInit)
    pack_init(cb);
}

template <bool AlsoInit = false, auto...>
ALWI void pack_reconfig_data_format(uint32_t old, uint32_t cb) {
  PACK(if (tw::host::formatsDiffer(old, cb)) tw::host::packFormat(cb));
  if constexpr (AlsoInit)
    pack_init(cb);
}

} // namespace ckernel
