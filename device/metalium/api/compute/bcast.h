// Repeats a tile's first row, column or element, alone or as the second operand of the FPU.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

enum class BroadcastType : uint8_t {
  NONE = static_cast<uint8_t>(tw::Part::Whole),
  ROW = static_cast<uint8_t>(tw::Part::Row),
  COL = static_cast<uint8_t>(tw::Part::Column),
  SCALAR = static_cast<uint8_t>(tw::Part::Element),
};

template <auto Op, BroadcastType Type>
inline constexpr uint32_t kBroadcastOperation =
    tw::abi::operation(static_cast<tw::FpuOp>(Op), static_cast<tw::Part>(Type));

template <BroadcastType Type, auto...>
ALWI void unary_bcast_init(uint32_t in) {
  tw::fpuInitFor(in, in, kBroadcastOperation<tw::FpuOp::Broadcast, Type>);
}

/// The older form also sets the formats of the unpacker and the packer.
template <BroadcastType Type, auto...>
TW_REMOVED("the form that takes only the input buffer")
ALWI void unary_bcast_init(uint32_t in, uint32_t out, uint32_t = 0) {
  tw::host::computeStartup(in, in, out, tw::abi::Startup::Repeatable);
  unary_bcast_init<Type>(in);
}

template <BroadcastType Type, auto...>
ALWI void unary_bcast(uint32_t in, uint32_t index, uint32_t dst) {
  tw::fpuTile(kBroadcastOperation<tw::FpuOp::Broadcast, Type>, in, index, dst);
}

template <BroadcastType Old, BroadcastType Type>
TW_REMOVED("reconfig_data_format, then unary_bcast_init")
ALWI void reconfigure_unary_bcast(uint32_t oldIn, uint32_t in, uint32_t oldOut, uint32_t out) {
  reconfig_data_format(oldIn, in, oldIn, in);
  pack_reconfig_data_format(oldOut, out);
  unary_bcast_init<Type>(in);
}

template <BroadcastType Type>
ALWI void unary_bcast_uninit(uint32_t in) {
  tw::fpuInit(tw::abi::operation(tw::FpuOp::None));
}

template <EltwiseBinaryType Op, BroadcastType Type>
ALWI void bcast_init(uint32_t a, uint32_t b, uint32_t = 0) {
  tw::fpuInitFor(a, b, kBroadcastOperation<Op, Type>);
}

template <EltwiseBinaryType Op, BroadcastType Type>
TW_REMOVED("compute_kernel_hw_startup, then bcast_init")
ALWI void init_bcast(uint32_t a, uint32_t b, uint32_t out = 16, uint32_t = 0) {
  tw::fullInit(a, b, out);
  bcast_init<Op, Type>(a, b);
}

/// `row` is the row that `BroadcastType::ROW` repeats.
template <EltwiseBinaryType Op, BroadcastType Type, auto...>
ALWI void any_tiles_bcast(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst,
                          uint32_t row = 0) {
  tw::fpuTile(kBroadcastOperation<Op, Type>, a, b, i, j, dst, row);
}

#define TW_BROADCAST_OF(name, op, suffix, type, olderInit)                                         \
  ALWI void name##_bcast_##suffix##_init(uint32_t a, uint32_t b, uint32_t = 0) {                   \
    bcast_init<op, BroadcastType::type>(a, b);                                                     \
  }                                                                                                \
  TW_REMOVED(#name "_bcast_" #suffix "_init")                                                      \
  ALWI void olderInit(uint32_t a = 0, uint32_t b = 1, uint32_t = 0) {                              \
    bcast_init<op, BroadcastType::type>(a, b);                                                     \
  }                                                                                                \
  template <auto...>                                                                               \
  ALWI void name##_tiles_bcast_##suffix(uint32_t a, uint32_t b, uint32_t i, uint32_t j,            \
                                        uint32_t dst, uint32_t row = 0) {                          \
    any_tiles_bcast<op, BroadcastType::type>(a, b, i, j, dst, row);                                \
  }

#define TW_BROADCAST(name, op, olderScalarInit)                                                    \
  TW_BROADCAST_OF(name, op, rows, ROW, name##_bcast_rows_init_short)                               \
  TW_BROADCAST_OF(name, op, cols, COL, name##_bcast_cols_init_short)                               \
  TW_BROADCAST_OF(name, op, scalar, SCALAR, olderScalarInit)                                       \
  template <BroadcastType Type, auto...>                                                           \
  ALWI void name##_tiles_bcast(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst,       \
                               uint32_t row = 0) {                                                 \
    any_tiles_bcast<op, Type>(a, b, i, j, dst, row);                                               \
  }
TW_BROADCAST(add, ELWADD, add_bcast_scalar_init_short)
TW_BROADCAST(sub, ELWSUB, sub_tiles_bcast_scalar_init_short)
TW_BROADCAST(mul, ELWMUL, mul_tiles_bcast_scalar_init_short)
#undef TW_BROADCAST
#undef TW_BROADCAST_OF

} // namespace ckernel
