// The vector unit's instructions by name, with what they need: registers' numbers, address modes,
// and the replay of recorded instructions.
#pragma once

#include "tilewright/host.h"

/// Tenstorrent's functions have a second form for those who lack this instruction.
#ifndef DISABLE_SFPLOADMACRO
#define DISABLE_SFPLOADMACRO 1
#endif

namespace tw {

ALWI void issue(abi::VectorInstruction instruction, uint32_t f0, uint32_t f1 = 0, uint32_t f2 = 0,
                uint32_t f3 = 0, uint32_t f4 = 0, uint32_t f5 = 0) {
  host::vectorIssue(static_cast<uint32_t>(instruction), f0, f1, f2, f3, f4, f5);
}

ALWI void issueFields(abi::VectorInstruction instruction, auto... fields) {
  issue(instruction, static_cast<uint32_t>(fields)...);
}

} // namespace tw

#define TW_ISSUE(name, ...) ::tw::issueFields(::tw::abi::VectorInstruction::name, __VA_ARGS__)
#define TTI_INCRWC(...) TW_ISSUE(INCRWC, __VA_ARGS__)
#define TTI_REPLAY(...) TW_ISSUE(REPLAY, __VA_ARGS__)
#define TTI_SETRWC(...) TW_ISSUE(SETRWC, __VA_ARGS__)
#define TTI_SFPABS(...) TW_ISSUE(SFPABS, __VA_ARGS__)
#define TTI_SFPADD(...) TW_ISSUE(SFPADD, __VA_ARGS__)
#define TTI_SFPADDI(...) TW_ISSUE(SFPADDI, __VA_ARGS__)
#define TTI_SFPAND(...) TW_ISSUE(SFPAND, __VA_ARGS__)
#define TTI_SFPARECIP(...) TW_ISSUE(SFPARECIP, __VA_ARGS__)
#define TTI_SFPCAST(...) TW_ISSUE(SFPCAST, __VA_ARGS__)
#define TTI_SFPCOMPC(...) TW_ISSUE(SFPCOMPC, __VA_ARGS__)
#define TTI_SFPCONFIG(...) TW_ISSUE(SFPCONFIG, __VA_ARGS__)
#define TTI_SFPDIVP2(...) TW_ISSUE(SFPDIVP2, __VA_ARGS__)
#define TTI_SFPENCC(...) TW_ISSUE(SFPENCC, __VA_ARGS__)
#define TTI_SFPEXEXP(...) TW_ISSUE(SFPEXEXP, __VA_ARGS__)
#define TTI_SFPEXMAN(...) TW_ISSUE(SFPEXMAN, __VA_ARGS__)
#define TTI_SFPGT(...) TW_ISSUE(SFPGT, __VA_ARGS__)
#define TTI_SFPIADD(...) TW_ISSUE(SFPIADD, __VA_ARGS__)
#define TTI_SFPLE(...) TW_ISSUE(SFPLE, __VA_ARGS__)
#define TTI_SFPLOAD(...) TW_ISSUE(SFPLOAD, __VA_ARGS__)
#define TTI_SFPLOADI(...) TW_ISSUE(SFPLOADI, __VA_ARGS__)
#define TTI_SFPLOADMACRO(...) TW_ISSUE(SFPLOADMACRO, __VA_ARGS__)
#define TTI_SFPLUT(...) TW_ISSUE(SFPLUT, __VA_ARGS__)
#define TTI_SFPLUTFP32(...) TW_ISSUE(SFPLUTFP32, __VA_ARGS__)
#define TTI_SFPLZ(...) TW_ISSUE(SFPLZ, __VA_ARGS__)
#define TTI_SFPMAD(...) TW_ISSUE(SFPMAD, __VA_ARGS__)
#define TTI_SFPMOV(...) TW_ISSUE(SFPMOV, __VA_ARGS__)
#define TTI_SFPMUL(...) TW_ISSUE(SFPMUL, __VA_ARGS__)
#define TTI_SFPMUL24(...) TW_ISSUE(SFPMUL24, __VA_ARGS__)
#define TTI_SFPMULI(...) TW_ISSUE(SFPMULI, __VA_ARGS__)
#define TTI_SFPNOP TW_ISSUE(SFPNOP, 0)
#define TTI_NOP TTI_SFPNOP
#define TTI_SFPNOT(...) TW_ISSUE(SFPNOT, __VA_ARGS__)
#define TTI_SFPOR(...) TW_ISSUE(SFPOR, __VA_ARGS__)
#define TTI_SFPPOPC(...) TW_ISSUE(SFPPOPC, __VA_ARGS__)
#define TTI_SFPPUSHC(...) TW_ISSUE(SFPPUSHC, __VA_ARGS__)
#define TTI_SFPSETCC(...) TW_ISSUE(SFPSETCC, __VA_ARGS__)
#define TTI_SFPSETEXP(...) TW_ISSUE(SFPSETEXP, __VA_ARGS__)
#define TTI_SFPSETMAN(...) TW_ISSUE(SFPSETMAN, __VA_ARGS__)
#define TTI_SFPSETSGN(...) TW_ISSUE(SFPSETSGN, __VA_ARGS__)
#define TTI_SFPSHFT(...) TW_ISSUE(SFPSHFT, __VA_ARGS__)
#define TTI_SFPSHFT2(...) TW_ISSUE(SFPSHFT2, __VA_ARGS__)
#define TTI_SFPSTORE(...) TW_ISSUE(SFPSTORE, __VA_ARGS__)
#define TTI_SFPSWAP(...) TW_ISSUE(SFPSWAP, __VA_ARGS__)
#define TTI_SFPTRANSP(...) TW_ISSUE(SFPTRANSP, __VA_ARGS__)
#define TTI_SFPXOR(...) TW_ISSUE(SFPXOR, __VA_ARGS__)
#define TTI_SFP_STOCH_RND(...) TW_ISSUE(SFP_STOCH_RND, __VA_ARGS__)
#define TTI_STALLWAIT(...) TW_ISSUE(STALLWAIT, __VA_ARGS__)

// On the chip these may have fields that are not constants.
#define TT_INCRWC TTI_INCRWC
#define TT_REPLAY TTI_REPLAY
#define TT_SETRWC TTI_SETRWC
#define TT_SFPABS TTI_SFPABS
#define TT_SFPADD TTI_SFPADD
#define TT_SFPADDI TTI_SFPADDI
#define TT_SFPAND TTI_SFPAND
#define TT_SFPARECIP TTI_SFPARECIP
#define TT_SFPCAST TTI_SFPCAST
#define TT_SFPCOMPC TTI_SFPCOMPC
#define TT_SFPCONFIG TTI_SFPCONFIG
#define TT_SFPDIVP2 TTI_SFPDIVP2
#define TT_SFPENCC TTI_SFPENCC
#define TT_SFPEXEXP TTI_SFPEXEXP
#define TT_SFPEXMAN TTI_SFPEXMAN
#define TT_SFPGT TTI_SFPGT
#define TT_SFPIADD TTI_SFPIADD
#define TT_SFPLE TTI_SFPLE
#define TT_SFPLOAD TTI_SFPLOAD
#define TT_SFPLOADI TTI_SFPLOADI
#define TT_SFPLOADMACRO TTI_SFPLOADMACRO
#define TT_SFPLUT TTI_SFPLUT
#define TT_SFPLUTFP32 TTI_SFPLUTFP32
#define TT_SFPLZ TTI_SFPLZ
#define TT_SFPMAD TTI_SFPMAD
#define TT_SFPMOV TTI_SFPMOV
#define TT_SFPMUL TTI_SFPMUL
#define TT_SFPMUL24 TTI_SFPMUL24
#define TT_SFPMULI TTI_SFPMULI
#define TT_SFPNOP TTI_SFPNOP
#define TT_SFPNOT TTI_SFPNOT
#define TT_SFPOR TTI_SFPOR
#define TT_SFPPOPC TTI_SFPPOPC
#define TT_SFPPUSHC TTI_SFPPUSHC
#define TT_SFPSETCC TTI_SFPSETCC
#define TT_SFPSETEXP TTI_SFPSETEXP
#define TT_SFPSETMAN TTI_SFPSETMAN
#define TT_SFPSETSGN TTI_SFPSETSGN
#define TT_SFPSHFT TTI_SFPSHFT
#define TT_SFPSHFT2 TTI_SFPSHFT2
#define TT_SFPSTORE TTI_SFPSTORE
#define TT_SFPSWAP TTI_SFPSWAP
#define TT_SFPTRANSP TTI_SFPTRANSP
#define TT_SFPXOR TTI_SFPXOR
#define TT_SFP_STOCH_RND TTI_SFP_STOCH_RND
#define TT_STALLWAIT TTI_STALLWAIT

namespace lltt {

enum ExecBool : bool { NoExec, Exec };

/// The next so many instructions go into the replay buffer, and with `Exec` they also run.
template <ExecBool Runs = NoExec>
ALWI void record(uint32_t first, uint32_t count) {
  TTI_REPLAY(first, count, Runs, true);
}
ALWI void replay(uint32_t first, uint32_t count) { TTI_REPLAY(first, count, false, false); }

} // namespace lltt

namespace ckernel {

using lltt::ExecBool, lltt::NoExec, lltt::Exec;

template <ExecBool Runs = NoExec>
ALWI void load_replay_buf(uint32_t first, uint32_t count, auto&& instructions,
                          auto&&... arguments) {
  lltt::record<Runs>(first, count);
  instructions(arguments...);
}

// clang-format off
struct p_sfpu {
  static constexpr uint32_t LREG0 = 0, LREG1 = 1, LREG2 = 2, LREG3 = 3, LREG4 = 4, LREG5 = 5,
      LREG6 = 6, LREG7 = 7, LCONST_0_8373 = 8, LCONST_0 = 9, LCONST_1 = 10, LCONST_neg1 = 11,
      LREG11 = 11, LREG12 = 12, LREG13 = 13, LREG14 = 14, LTILEID = 15;
  static constexpr uint32_t kCONST_0 = 0, kCONST_1_FP16A = 0x3C00, kCONST_1_FP16B = 0x3F80;
};

struct p_sfpswap {
  static constexpr uint32_t UNCONDITIONALLY = 0, ALL_ROWS_MAX = 1, ROWS_01_MAX = 2, ROWS_02_MAX = 3,
      ROWS_03_MAX = 4, ROW_0_MAX = 5, ROW_1_MAX = 6, ROW_2_MAX = 7, ROW_3_MAX = 8;
};

struct p_setrwc {
  static constexpr uint32_t CLR_NONE = 0, CR_D = 4, SET_D = 4, SET_ABD = 7, SET_ABD_F = 15;
};

/// The engines are always in step here, so these change nothing.
struct p_stall {
  static constexpr uint32_t MATH = 0x80, PACK = 0x78, WAIT_SFPU = 0x4000, STALL_MATH = 0x40,
      STALL_CFG = 0x80, STALL_SFPU = 0x100;
};

enum class InstrModLoadStore : uint8_t {
  DEFAULT, FP16A, FP16B, FP32, INT32, INT8, LO16, HI16,
  INT32_2S_COMP = 12, INT8_2S_COMP, LO16_ONLY, HI16_ONLY
};

enum class InstrModCast : uint8_t {
  INT32_TO_FP32_NEAREST_EVEN, INT32_TO_FP32_STOCHASTIC,
  INT32_2S_COMP_TO_INT_SIGN_MAGN, INT_SIGN_MAGN_TO_INT32_2S_COMP
};

inline constexpr uint8_t ADDR_MOD_0 = 0, ADDR_MOD_1 = 1, ADDR_MOD_2 = 2, ADDR_MOD_3 = 3,
    ADDR_MOD_4 = 4, ADDR_MOD_5 = 5, ADDR_MOD_6 = 6, ADDR_MOD_7 = 7;
// clang-format on

/// Whether it is one of the formats of integers.
constexpr bool is_valid_instruction_mode(InstrModLoadStore format) {
  using enum InstrModLoadStore;
  return format == LO16 || format == INT32 || format == INT32_2S_COMP;
}

/// How a load or a store moves the cursor in DST. The vector unit has no use for the other two.
struct addr_mod_t {
  struct Step {
    int32_t incr = 0;
    bool clr = false;
    bool cr = false;
    bool c_to_cr = false;
  };

  ALWI void set(uint32_t number) const {
    using enum tw::abi::CursorMove;
    const auto move = dest.c_to_cr ? AddAndMark : (dest.clr ? Clear : (dest.cr ? AddToMark : Add));
    tw::host::vectorAddressMode(number, static_cast<uint32_t>(move), dest.incr);
  }

  Step srca = {};
  Step srcb = {};
  Step dest = {};
};

namespace math {

ALWI void reset_counters(uint32_t counters) { TTI_SETRWC(0, 0, 0, 0, 0, counters); }

template <uint32_t Rows>
ALWI void inc_dst_addr() {
  TTI_SETRWC(0, p_setrwc::CR_D, Rows, 0, 0, p_setrwc::SET_D);
}

} // namespace math

namespace sfpu {

// These are templates so that Tenstorrent's own header of them may be included as well.
template <auto...>
ALWI void _init_sfpu_config_reg() { // NOLINT(bugprone-reserved-identifier)
  TTI_SFPCONFIG(0, 15, 1);
}
template <auto...>
ALWI void _sfpu_load_imm16_(uint32_t to, uint32_t bits) { // NOLINT(bugprone-reserved-identifier)
  TTI_SFPLOADI(to, 2, bits);
}
template <auto...>
ALWI void _sfpu_load_imm32_(uint32_t to, uint32_t bits) { // NOLINT(bugprone-reserved-identifier)
  _sfpu_load_imm16_<>(to, bits);
  TTI_SFPLOADI(to, 8, bits >> 16);
}

} // namespace sfpu
} // namespace ckernel
