// FPU arithmetic on two circular buffers, or on one and a slot of DST. A product of two buffers is
// added to what its slot holds; a sum or a difference only if its init asks for that.
#pragma once

#include "api/compute/common.h"

namespace ckernel {

/// Which operand is the slot that also takes the result.
enum class EltwiseBinaryReuseDestType : uint8_t {
  NONE = static_cast<uint8_t>(tw::Route::Plain),
  DEST_TO_SRCA = static_cast<uint8_t>(tw::Route::DstToSrcA),
  DEST_TO_SRCB = static_cast<uint8_t>(tw::Route::DstToSrcB),
};

template <EltwiseBinaryType Op, EltwiseBinaryReuseDestType Reuse = EltwiseBinaryReuseDestType::NONE>
inline constexpr uint32_t kBinaryOperation =
    tw::abi::operation(static_cast<tw::FpuOp>(Op), tw::Part::Whole, static_cast<tw::Route>(Reuse));

/// A start-up; each operation still needs its own init.
TW_REMOVED("compute_kernel_hw_startup")
ALWI void binary_op_init_common(uint32_t a, uint32_t b, uint32_t out = 16, uint32_t = 0) {
  tw::fullInit(a, b, out);
}

template <bool AlsoUnpack, EltwiseBinaryType Op>
ALWI void binary_tiles_init(uint32_t a, uint32_t b, bool accumulate = false, uint32_t = 0) {
  tw::fpuInitFor(a, b, kBinaryOperation<Op>, accumulate ? tw::abi::kAccumulate : 0);
}

template <EltwiseBinaryType Op, EltwiseBinaryReuseDestType Reuse>
TW_REMOVED("add_reuse_dest_init, or that of sub or mul")
ALWI void binary_dest_reuse_tiles_init(uint32_t cb, uint32_t = 0) {
  static_assert(Reuse != EltwiseBinaryReuseDestType::NONE, "say which operand comes from DST");
  tw::fpuInitFor(cb, cb, kBinaryOperation<Op, Reuse>);
}

template <EltwiseBinaryType Op, EltwiseBinaryReuseDestType Reuse, auto...>
TW_REMOVED("add_reuse_dest_tiles, or that of sub or mul")
ALWI void binary_dest_reuse_tiles(uint32_t cb, uint32_t index, uint32_t dst) {
  static_assert(Reuse != EltwiseBinaryReuseDestType::NONE, "say which operand comes from DST");
  tw::fpuTile(kBinaryOperation<Op, Reuse>, cb, index, dst);
}

#define TW_BINARY(name, op)                                                                        \
  ALWI void name##_init(uint32_t a, uint32_t b, bool accumulate = false, uint32_t = 0) {           \
    binary_tiles_init<true, op>(a, b, accumulate);                                                 \
  }                                                                                                \
  TW_REMOVED(#name "_init")                                                                        \
  ALWI void name##_tiles_init(uint32_t a = 0, uint32_t b = 1, bool accumulate = false,             \
                              uint32_t = 0) {                                                      \
    name##_init(a, b, accumulate);                                                                 \
  }                                                                                                \
  template <auto...>                                                                               \
  ALWI void name##_tiles(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst) {           \
    tw::fpuTile(kBinaryOperation<op>, a, b, i, j, dst);                                            \
  }                                                                                                \
  template <auto...>                                                                               \
  ALWI void name##_block(uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst,             \
                         uint32_t tiles) {                                                         \
    for (uint32_t n = 0; n < tiles; ++n)                                                           \
      name##_tiles(a, b, i + n, j + n, dst + n);                                                   \
  }                                                                                                \
  template <EltwiseBinaryReuseDestType Reuse>                                                      \
  ALWI void name##_reuse_dest_init(uint32_t cb, uint32_t = 0) {                                    \
    binary_dest_reuse_tiles_init<op, Reuse>(cb);                                                   \
  }                                                                                                \
  template <EltwiseBinaryReuseDestType Reuse, auto...>                                             \
  ALWI void name##_reuse_dest_tiles(uint32_t cb, uint32_t index, uint32_t dst) {                   \
    binary_dest_reuse_tiles<op, Reuse>(cb, index, dst);                                            \
  }
TW_BINARY(add, ELWADD)
TW_BINARY(sub, ELWSUB)
TW_BINARY(mul, ELWMUL)
#undef TW_BINARY

} // namespace ckernel
