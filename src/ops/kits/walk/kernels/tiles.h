// Steps that the compute kernels of walks share. DST is 32 bits wide. A step works on slot 0 unless
// it is told another, and may use slots 2 and 3 for itself.
#pragma once

#include "api/compute/add_int_sfpu.h"
#include "api/compute/bcast.h"
#include "api/compute/binary_bitwise_sfpu.h"
#include "api/compute/binary_max_min.h"
#include "api/compute/common.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/binop_with_scalar.h"
#include "api/compute/eltwise_unary/fill.h"
#include "api/compute/eltwise_unary/typecast.h"
#include "api/compute/eltwise_unary/where.h"
#include "api/compute/mul_int_sfpu.h"
#include "api/compute/tile_move_copy.h"
#include "api/compute/transpose.h"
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

inline void transposeSlot() {
  store(kStaged);
  tile_regs_acquire();
  cb_wait_front(kStaged, 1);
  reconfig_data_format_srca(kStaged);
  transpose_init(kStaged);
  transpose_tile(kStaged, 0, 0);
  cb_pop_front(kStaged, 1);
}

/// The bits of the value that changes nothing. `Format` is Float32, Int32 or UInt32.
template <Fold How, DataFormat Format>
constexpr uint32_t identity() {
  constexpr bool kFloat = Format == DataFormat::Float32;
  constexpr uint32_t kLeast = Format == DataFormat::Int32 ? 0x80000000 : 0;
  if (How == Fold::Max)
    return kFloat ? bitsOf(-__builtin_inff()) : kLeast;
  if (How == Fold::Min)
    return kFloat ? bitsOf(__builtin_inff()) : ~kLeast;
  return How == Fold::Sum ? 0 : (kFloat ? bitsOf(1) : 1);
}

/// Folds slot 1 into slot 0.
template <Fold How, DataFormat Format, bool KeepsNans = true>
inline void combine() {
  constexpr bool kFloat = Format == DataFormat::Float32;
  if constexpr (How == Fold::Sum && kFloat) {
    SFPU(add_binary_tile, 0, 1, 0);
  } else if constexpr (How == Fold::Sum) {
    add_int_tile_init();
    add_int_tile<DataFormat::Int32>(0, 1, 0);
  } else if constexpr (How == Fold::Product && kFloat) {
    SFPU(mul_binary_tile, 0, 1, 0);
  } else if constexpr (How == Fold::Product) {
    mul_int_tile_init<DataFormat::Int32>();
    mul_int_tile<DataFormat::Int32>(0, 1, 0);
  } else if constexpr (kFloat) {
    // The chip orders a NaN by its sign, so it may lose either comparison.
    const auto spreadNans = [](uint32_t from, uint32_t to) {
      if constexpr (KeepsNans) {
        SFPU(ne_binary_tile, from, from, 2);
        where_tile_init();
        where_tile<DataFormat::Int32>(2, from, to, to);
      }
    };
    spreadNans(0, 1);
    How == Fold::Max ? SFPU(binary_max_tile, 0, 1, 0) : SFPU(binary_min_tile, 0, 1, 0);
    spreadNans(1, 0);
  } else {
    // With its top bit flipped, an unsigned number has its order as a signed one.
    const auto flip = [](uint32_t slot) {
      if constexpr (Format == DataFormat::UInt32) {
        fillBits(2, 0x80000000);
        binary_bitwise_tile_init();
        bitwise_xor_binary_tile<DataFormat::Int32>(slot, 2, slot);
      }
    };
    flip(0);
    flip(1);
    How == Fold::Max ? SFPU(binary_max_int32_tile, 0, 1, 0) : SFPU(binary_min_int32_tile, 0, 1, 0);
    flip(0);
  }
}

/// Folds the 32 rows into the first, with the writer's help. The others are left undefined.
template <Fold How, DataFormat Format, bool KeepsNans = true>
inline void foldRows() {
  for (const Round& round : kRounds) {
    store(kUnfolded);
    tile_regs_acquire();
    cb_wait_front(kShifted, round.copies);
    load(kShifted, 0, 0);
    for (uint32_t copy = 1; copy < round.copies; ++copy) {
      copy_tile(kShifted, copy, 1);
      combine<How, Format, KeepsNans>();
    }
    cb_pop_front(kShifted, round.copies);
  }
}

} // namespace walk
