// Steps that the compute kernels of walks share. DST is 32 bits wide. A step works on slot 0 unless
// it is told another, and may use slots 2 and 3 for itself.
#pragma once

#include "api/compute/add_int_sfpu.h"
#include "api/compute/bcast.h"
#include "api/compute/common.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/binop_with_scalar.h"
#include "api/compute/eltwise_unary/fill.h"
#include "api/compute/eltwise_unary/typecast.h"
#include "api/compute/eltwise_unary/where.h"
#include "api/compute/mul_int_sfpu.h"
#include "api/compute/tile_move_copy.h"
#include "protocol.h"
#include "rows.h"
#include "store.h"

/// An SFPU call, after its init.
#define SFPU(call, ...) (call##_init(), call(__VA_ARGS__))

namespace walk {

constexpr uint32_t bitsOf(float value) { return __builtin_bit_cast(uint32_t, value); }

// Masks with a bit for each operand's buffer.
constexpr uint32_t kAddedToZeros = ROWS_ADDED_TO_ZEROS;
constexpr uint32_t kUInt16Operands = UINT16_OPERANDS;

template <DataFormat From, DataFormat To>
inline void convert(uint32_t slot) {
  typecast_tile_init<uint32_t(From), uint32_t(To)>();
  typecast_tile<uint32_t(From), uint32_t(To)>(slot);
}

/// The kernel's first call.
inline void start(uint32_t first, uint32_t second) {
  compute_kernel_hw_startup(first, second, kResult);
  if constexpr (kAddedToZeros != 0)
    makeZeros(kZeros);
}

template <BroadcastType Spread = BroadcastType::NONE>
inline void load(uint32_t buffer, uint32_t index, uint32_t slot) {
  if constexpr (Spread == BroadcastType::NONE) {
    reconfig_data_format_srca(buffer);
    copy_init(buffer);
    copy_tile(buffer, index, slot);
    if (kUInt16Operands >> buffer & 1) // The upper half of each element is undefined.
      convert<DataFormat::UInt16, DataFormat::UInt32>(slot);
  } else if constexpr (Spread == BroadcastType::ROW) {
    const uint32_t zeros = kAddedToZeros >> buffer & 1 ? uint32_t{kZeros} : buffer;
    spreadRowInit(zeros, buffer);
    spreadRow(zeros, buffer, index, slot);
  } else {
    reconfig_data_format(buffer, buffer);
    unary_bcast_init<Spread>(buffer);
    unary_bcast<Spread>(buffer, index, slot);
  }
}

/// Converts to the result's format. The packer alone would not round to nearest even.
template <DataFormat From>
inline void storeResult() {
  if constexpr (From != DataFormat::RESULT_FORMAT)
    convert<From, DataFormat::RESULT_FORMAT>(0);
  store(kResult);
}

inline void fillBits(uint32_t slot, uint32_t bits) {
  fill_tile_init();
  fill_tile_int<DataFormat::Int32>(slot, bits);
}

/// Puts `bits` wherever the guide is zero. It selects, and does not multiply, so that NaNs and
/// infinities go too.
template <Guide Kept>
inline void keepOnly(uint32_t slot, uint32_t bits) {
  load<Kept == kRealColumns ? BroadcastType::ROW : BroadcastType::COL>(kGuides, Kept, 2);
  fillBits(3, bits);
  where_tile_init();
  where_tile<DataFormat::Int32>(2, slot, 3, slot);
}

} // namespace walk
