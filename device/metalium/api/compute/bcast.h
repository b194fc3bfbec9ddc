// Repeats a tile's first row, column or element, alone or as the second operand of the FPU.
#pragma once

#include "tilewright/compute.h"

namespace ckernel {

enum class BroadcastType : uint8_t {
  NONE = static_cast<uint8_t>(tw::Part::Whole),
  ROW = static_cast<uint8_t>(tw::Part::Row),
  COL = static_cast<uint8_t>(tw::Part::Column),
  SCALAR = static_cast<uint8_t>(tw::Part::Element),
};

/// A full init: it also sets the formats of the unpacker and the packer.
template <BroadcastType Type>
ALWI void unary_bcast_init(uint32_t in, uint32_t out) {
  UNPACK(tw::host::sourceFormats(in, in));
  PACK(tw::host::packFormat(out));
  tw::fpuInit(tw::FpuOp::Broadcast, static_cast<tw::Part>(Type));
}

template <BroadcastType Type>
ALWI void unary_bcast(uint32_t in, uint32_t index, uint32_t dst) {
  tw::fpuTile(tw::FpuOp::Broadcast, static_cast<tw::Part>(Type), in, tw::abi::kNoBuffer, index, 0,
              dst);
}

#define TW_BROADCAST(call, init, op, part)                                                         \
  ALWI void init(uint32_t a, uint32_t b) { tw::fpuInit(tw::FpuOp::op, tw::Part::part); }           \
  ALWI void call(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst) {                   \
    tw::fpuTile(tw::FpuOp::op, tw::Part::part, a, b, i, j, dst);                                   \
  }
TW_BROADCAST(add_tiles_bcast_rows, add_bcast_rows_init_short, Add, Row)
TW_BROADCAST(add_tiles_bcast_cols, add_bcast_cols_init_short, Add, Column)
TW_BROADCAST(add_tiles_bcast_scalar, add_bcast_scalar_init_short, Add, Element)
TW_BROADCAST(sub_tiles_bcast_rows, sub_bcast_rows_init_short, Sub, Row)
TW_BROADCAST(sub_tiles_bcast_cols, sub_bcast_cols_init_short, Sub, Column)
TW_BROADCAST(sub_tiles_bcast_scalar, sub_tiles_bcast_scalar_init_short, Sub, Element)
TW_BROADCAST(mul_tiles_bcast_rows, mul_bcast_rows_init_short, Mul, Row)
TW_BROADCAST(mul_tiles_bcast_cols, mul_bcast_cols_init_short, Mul, Column)
TW_BROADCAST(mul_tiles_bcast_scalar, mul_tiles_bcast_scalar_init_short, Mul, Element)
#undef TW_BROADCAST

} // namespace ckernel
