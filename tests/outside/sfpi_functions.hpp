// SFPI functions for sfpi_operations.py, which between them use all that ttsim can judge. Each is
// given the vectors a, b and c of one face, and gives r. Blackhole's own come last.
#pragma once

#include "api/compute/eltwise_unary/eltwise_unary.h"
#include "api/compute/tile_move_copy.h"

#ifdef TRISC_MATH
#include "llk_math_eltwise_unary_sfpu_macros.h"
#include "lltt.h"
#include "sfpi.h"

namespace cases {

using namespace sfpi;

constexpr auto kNearest = RoundMode::Nearest;

sfpi_inline vInt bits(vFloat x) { return as<vInt>(x); }
sfpi_inline vUInt word(vFloat x) { return as<vUInt>(x); }

/// A 32-bit DST keeps every bit, and a 16-bit one is given floats.
sfpi_inline vFloat load(int index) {
  if constexpr (DST_ACCUM_MODE)
    return as<vFloat>(vUInt(dst_reg[index]));
  else
    return dst_reg[index];
}

/// Face `face` of slot 3, from the same face of slots 0 to 2.
template <typename Function>
[[gnu::noinline]] void onFace(uint32_t face, Function function) {
  _llk_math_eltwise_unary_sfpu_params_(
      [&] {
        for (uint32_t i = 0; i < 4 * face; ++i)
          dst_reg += 2;
#pragma GCC unroll 0
        for (int i = 0; i < 8; ++i) {
          function();
          dst_reg++;
        }
      },
      0, VectorMode::None);
}

} // namespace cases

#define TRY(face, ...)                                                                             \
  cases::onFace(face, [=]() __attribute__((always_inline)) {                                       \
    using namespace cases;                                                                         \
    [[maybe_unused]] vFloat a = load(0), b = load(32), c = load(64), r = c;                        \
    __VA_ARGS__;                                                                                   \
    if constexpr (DST_ACCUM_MODE)                                                                  \
      dst_reg[96] = word(r);                                                                       \
    else                                                                                           \
      dst_reg[96] = r;                                                                             \
  })
/// Sets a bit of the result where a condition holds.
#define FLAG(bit, ...)                                                                             \
  v_if(__VA_ARGS__) { flags |= 1 << (bit); }                                                       \
  v_endif
#define FLAGS(face, ...) TRY(face, vUInt flags = 0; __VA_ARGS__; r = as<vFloat>(flags))
#else
#define TRY(...)
#define FLAGS(...)
#endif

// clang-format off
/// Fills slot 3 with the n-th four cases. `one` is 1, which the compiler cannot know.
inline void fourCases(uint32_t n, [[maybe_unused]] float one) {
  switch (n) {
  case 0:
    TRY(0, r = a * b + c);
    TRY(1, r = convert<vFloat16b>(c - a * b, kNearest));
    TRY(2, v_if(a < b) { r = a * a; r += b; } v_elseif(c >= 0.5f) { r = -r; } v_else { r = 2.5f; } v_endif);
    TRY(3, r = a; v_if(b > 0.0f) { dst_reg[0] = c; } v_endif; r = load(0) - r);
    break;
  case 1:
    TRY(0, r = polynomial(a, 0.0f, 1.0f, 2.5f, -0.3f, 1.0f));
    TRY(1, r = lut(a, vLut8si(0.9f, 0.0f), vLut8si(0.27f, -0.61f), vLut8si(0.001f, 3.0f)));
    TRY(2, r = lut(a, vLut16ss(0.19f, 0.49f), vLut16ii(-1e-6f, -0.16f), vLut16ss(0.62f, 1e6f),
                   vLut16ii(-0.28f, 0.26f), vLut16ss(0.54f, 0.5f), vLut16ii(-0.12f, 0.0f), LutSign::Update));
    TRY(3, vConstFloatPrgm1 = 0.3f; r = a * vConstFloatPrgm1 + convert<vFloat>(as<vSMag>(vInt(vConstTileId)), kNearest));
    break;
#ifdef WIDE_DST
  case 2: // Which products are fused.
    TRY(0, r = a * b + c * a);
    TRY(1, r = a * b - c * 2.0f);
    TRY(2, r -= a * b);
    TRY(3, vFloat p = a * b; r = (p + c) * p);
    break;
  case 3:
    TRY(0, vFloat p = a * b; v_if(a < 2.0f) { r = p + c; } v_endif);
    TRY(1, r = (a * b) * 1.0f + c);
    TRY(2, r = (a * b) * one + c);
    TRY(3, for (int i = 0; i < 3; ++i) { r = r + a; r = r * b; });
    break;
  case 4: // Signs of zeros and NaNs.
    TRY(0, r = -(a * b));
    TRY(1, r = -(a * b + c));
    TRY(2, r = -a - b);
    TRY(3, r = 3.0f - 2.0f * a);
    break;
  case 5:
    TRY(0, r = a + b);
    TRY(1, r = a * -1.0f);
    TRY(2, r = 1.1f + a; r += std::numeric_limits<float>::infinity());
    TRY(3, r = a * sFloat16b(0.7f) + sFloat16a(0x3C02));
    break;
  case 6:
    FLAGS(0, FLAG(0, a < b); FLAG(1, a <= b); FLAG(2, a > b); FLAG(3, a >= b); FLAG(4, a == b); FLAG(5, a != b);
             FLAG(6, a < 0.0f); FLAG(7, a <= 0.0f); FLAG(8, a > 0.0f); FLAG(9, a == 0.0f); FLAG(10, 1.5f < a));
    FLAGS(1, FLAG(0, bits(a) < bits(b)); FLAG(1, bits(a) > 0); FLAG(2, word(a) >= word(b)); FLAG(3, bits(a) <= 70000);
             FLAG(4, a < b && !(b < c)); FLAG(5, a < b || bits(c) == 0); FLAG(6, word(a) << 9));
    FLAGS(2, FLAG(0, is_nan(a)); FLAG(1, is_inf(a)); FLAG(2, is_finite(a)); FLAG(3, is_normal(a));
             FLAG(4, is_subnormal(a)); FLAG(5, is_zero(a)); FLAG(6, is_pos(a)); FLAG(7, is_neg(a)));
    TRY(3, v_block for (int i = 0; i < 3; ++i) { v_and(a > r); r += 1.0f; } v_endblock;
           v_if(a < 0.0f) { vFloat t = b; v_if(b < 0.0f) { t = a; } v_else { t *= c; } v_endif; r += t; } v_endif);
    break;
  case 7:
    TRY(0, r = setexp(a, exexp(b) + exexp(c, ExponentMode::Biased)));
    TRY(1, r = setman(copyexp(addexp(a, -3), b), exman(c, MantissaMode::WithUnitBit) >> 2));
    TRY(2, r = copysgn(copyman(abs(a), b), c); r = as<vFloat>(word(r) ^ word(setsgn(setman(b, 0x12345U), 1))));
    TRY(3, r = ldexp(a, exexp(b)));
    break;
  case 8:
    TRY(0, r = as<vFloat>((bits(a) + bits(b) - 5000) ^ (~bits(c) & 0xFF00FF) ^ -bits(b)));
    TRY(1, r = as<vFloat>((word(a) << word(b)) | (word(c) >> 7) | shft(word(b), exexp(c))));
    TRY(2, r = as<vFloat>(lz(word(a) >> exman(b)) + (lz(bits(b)) << 8) + abs(bits(c))));
    TRY(3, vInt i = dst_reg[0]; dst_reg[32] = i - 7; r = load(32));
    break;
  case 9:
    TRY(0, r = as<vFloat>((convert<vUInt16>(a, kNearest) << 16) | convert<vUInt8>(b, kNearest)));
    TRY(1, r = as<vFloat>(as<vUInt>(convert<vSMag16>(a, kNearest)) ^ (as<vUInt>(convert<vSMag8>(b, kNearest)) >> 1)));
    TRY(2, r = a * b + convert<vFloat>(bits(c), kNearest));
    TRY(3, r = as<vFloat>(convert<vInt>(as<vSMag>(a)) ^ as<vInt>(convert<vSMag>(bits(b)))));
    break;
  case 10:
    TRY(0, r = min(a, max(b, c)));
    TRY(1, auto [low, high] = min_max(a, b, 0xC); r = as<vFloat>(bits(low) - bits(clamp(high, -1.5f, 2.0f))));
    TRY(2, r = as<vFloat>(clamp(word(a), 1000U, 0xC0000000U)); v_if(a < b) { swap(r, b); } v_endif);
    TRY(3, vFloat d = subvec_shflror1(a); subvec_transp(a, b, c, d); r = as<vFloat>(bits(a) + bits(b) - (bits(c) ^ bits(d))));
    break;
  case 11: // Instructions by name, which are given their operands in registers.
    TRY(0, l_reg[LRegs::LReg0] = a; l_reg[LRegs::LReg1] = b; l_reg[LRegs::LReg2] = c;
           lltt::record<lltt::Exec>(0, 3); TTI_SFPMAD(0, 1, 2, 2, 0); TTI_SFPNOP; TTI_SFPSWAP(0, 1, 2, 3);
           lltt::replay(0, 3); r = l_reg[LRegs::LReg2]);
    TRY(1, l_reg[LRegs::LReg0] = a; l_reg[LRegs::LReg1] = b; TTI_SFPSETCC(0, 0, 0, 0); TTI_SFPPUSHC(0, 0, 0, 0);
           TTI_SFPEXEXP(0, 1, 2, 10); TTI_SFPLOADI(1, 8, 0x1234); TTI_SFPCOMPC(0, 0, 0, 0); TTI_SFPSHFT(0xFFD, 0, 1, 1);
           TTI_SFPPOPC(0, 0, 0, 0); TTI_SFPIADD(0, 0, 1, 10); TTI_SFPNOT(0, 1, 1, 0); TTI_SFPENCC(0, 0, 0, 0);
           r = l_reg[LRegs::LReg1]);
    TRY(2, l_reg[LRegs::LReg0] = a; l_reg[LRegs::LReg1] = b; l_reg[LRegs::LReg2] = c; l_reg[LRegs::LReg3] = -c;
           TTI_SFPTRANSP(0, 0, 0, 0); TTI_SFPSETSGN(0, 0, 1, 0); TTI_SFPDIVP2(5, 2, 2, 1); TTI_SFPXOR(0, 2, 1, 0);
           TTI_SFPSHFT2(0, 3, 0, 3); TTI_SFPNOP; TTI_SFPSETEXP(0, 1, 0, 2); r = l_reg[LRegs::LReg0]);
    TRY(3, for (int i = 0; i < 3 * static_cast<int>(one); ++i) { r = r + a; r = r * b; });
    break;
  default:
    TRY(0, dst_reg[0] = a; lreg_pressure sparing; r = (load(0) * b - 1.5f) * 0.625f + c);
#ifdef ARCH_BLACKHOLE
    TRY(1, r = approx_recip(a));
    TRY(2, r = as<vFloat>(fractional_mul(a, b) ^ (fractional_mul(b, c, FractionalHalf::High) << 9)));
    TRY(3, r = as<vFloat>((bits(a) >> word(b)) + as<vInt>(subvec_shflshr1(c))));
#endif
#endif
  }
}
// clang-format on
