// What this family's code for the SFPU shares. It names the registers itself, since it needs all
// eight, and since SFPTRANSP changes all of them.
//
// bfloat16 arrives as uint16, which no engine flushes or rounds, in the lower half of a word.
#pragma once

#include "api/compute/common.h"
#include "api/compute/reconfig_data_format.h"
#include "api/compute/topk.h"
#include "api/compute/transpose.h"
#include "arguments.h"

/// Calls a function with the cursor at the start of DST.
#define ON_SFPU(...)                                                                               \
  MATH((SFPU_UNARY_INIT(unused),                                                                   \
        _llk_math_eltwise_unary_sfpu_params_([&] { __VA_ARGS__; }, 0, VectorMode::None)))

namespace choosing {

inline void loadTransposed(uint32_t buffer, uint32_t slot) {
  reconfig_data_format_srca(buffer);
  transpose_init(buffer);
  cb_wait_front(buffer, 1);
  transpose_tile(buffer, 0, slot);
}

inline void push(uint32_t slot, uint32_t buffer) {
  pack_reconfig_data_format(buffer);
  cb_reserve_back(buffer, 1);
  pack_tile(slot, buffer);
  cb_push_back(buffer, 1);
}

template <typename Compute, typename Pack>
void section(Compute compute, Pack pack) {
  tile_regs_acquire();
  compute();
  tile_regs_commit();
  tile_regs_wait();
  pack();
  tile_regs_release();
}

} // namespace choosing

#ifdef TRISC_MATH
#include "llk_math_eltwise_unary_sfpu_macros.h"
#include "sfpi.h"

namespace choosing::sfpu {

/// The distances between vectors in DST.
constexpr uint32_t kOddColumns = 2;
constexpr uint32_t kFourRows = 4;
constexpr uint32_t kRightFace = 16;
constexpr uint32_t kLowerFace = 32;
constexpr uint32_t kSlot = 64;

#ifdef ARCH_BLACKHOLE
constexpr uint32_t kCursorStays = ADDR_MOD_7;
#else
constexpr uint32_t kCursorStays = ADDR_MOD_3;
#endif
constexpr uint32_t kWords = 4; ///< The format of a load or a store.
constexpr uint32_t kConstant = p_sfpu::LREG12;
constexpr uint32_t kLaneNumbers = p_sfpu::LTILEID; ///< Twice the number of each.

/// The modes of SFPSETCC.
enum Test : uint8_t { kNegative = 0, kNotNegative = 4, kZero = 6 };

template <uint32_t To>
sfpi_inline void load(uint32_t place) {
  TT_SFPLOAD(To, kWords, kCursorStays, place);
}
template <uint32_t From>
sfpi_inline void store(uint32_t place) {
  TT_SFPSTORE(From, kWords, kCursorStays, place);
}
template <uint32_t To, uint32_t From>
sfpi_inline void copy() {
  TTI_SFPMOV(0, From, To, 0);
}
/// Left, or right with zeros if `By` is negative.
template <uint32_t Register, int By>
sfpi_inline void shift() {
  TTI_SFPSHFT(By & 0xFFF, 0, Register, 1);
}
template <uint32_t To, uint32_t Half>
sfpi_inline void setUpperHalf() {
  TTI_SFPLOADI(To, 0, Half);
}
template <uint32_t To, uint32_t Half>
sfpi_inline void setLowerHalf() {
  TTI_SFPLOADI(To, 2, Half);
}
template <uint32_t To, uint32_t With>
sfpi_inline void flipBits() {
  TTI_SFPXOR(0, With, To, 0);
}
template <uint32_t Register, Test Holds>
sfpi_inline void onlyWhere() {
  TTI_SFPSETCC(0, Register, 0, Holds);
}
sfpi_inline void everywhere() { TTI_SFPENCC(3, 0, 0, 10); }
/// Exchanges the four rows of lanes with the four registers, among 0 to 3 and among 4 to 7.
sfpi_inline void transposeRegisters() { TTI_SFPTRANSP(0, 0, 0, 0); }

/// `kConstant` gets what the first row of lanes has in register 0.
sfpi_inline void keepAsConstant() {
  TTI_SFPCONFIG(0, kConstant, 0);
  TTI_SFPNOP;
}

/// `First` gets what comes first by sign and magnitude, in the rows of lanes that `Rows` names. In
/// the others it gets what comes second.
template <bool Descending, uint32_t First, uint32_t Second, uint32_t Rows = p_sfpswap::ALL_ROWS_MAX>
sfpi_inline void order() {
  TTI_SFPSWAP(0, (Descending ? First : Second), (Descending ? Second : First), Rows);
}

sfpi_inline void prepareForValues() {
  everywhere();
  setUpperHalf<0, 0x7F80>(); // Infinity.
  keepAsConstant();
}

/// Loads bfloat16 into the upper half of a register, and uses register 1. Every NaN becomes the
/// same positive one, and with `JoinsZeros`, -0 becomes 0.
template <uint32_t To, bool JoinsZeros>
sfpi_inline void loadValue(uint32_t place) {
  load<To>(place);
  shift<To, 16>();
  TTI_SFPSETSGN(0, To, 1, 1);
  if constexpr (JoinsZeros) {
    onlyWhere<1, kZero>();
    copy<To, 1>();
    everywhere();
  }
  TTI_SFPIADD(0, kConstant, 1, 2); // Only where infinity less the magnitude is negative.
  setUpperHalf<To, 0x7FFF>();
  everywhere();
}

} // namespace choosing::sfpu
#endif
