// The matrix unit's arithmetic on any operands, in integer lanes. docs/internals/arithmetic.md
// states the rules.
//
// Exponent 0 means zero, and 255 is an exponent like any other.

#if defined(TW_SIMD_CHIP_RULES) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_CHIP_RULES
#undef TW_SIMD_CHIP_RULES
#else
#define TW_SIMD_CHIP_RULES
#endif

#include "tensix/data/numerics/Lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::chip::HWY_NAMESPACE {

using namespace tensix::HWY_NAMESPACE;

using Ints = hn::Vec<IntTag>;

HWY_INLINE Ints integer(int32_t value) { return hn::Set(IntTag(), value); }
HWY_INLINE Ints signedBits(Floats value) { return hn::BitCast(IntTag(), value); }
HWY_INLINE Floats floatsWith(Ints bits) { return hn::BitCast(FloatTag(), bits); }
HWY_INLINE Floats converted(Ints value) { return hn::ConvertTo(FloatTag(), value); }
HWY_INLINE Ints exponentOf(Floats value) {
  return hn::ShiftRight<23>(signedBits(value)) & integer(0xFF);
}
/// -1 where the sign bit is set, and 0 elsewhere.
HWY_INLINE Ints signOf(Floats value) { return hn::BroadcastSignBit(signedBits(value)); }
HWY_INLINE Ints withSign(Ints magnitude, Ints sign) { return (magnitude ^ sign) - sign; }

inline constexpr uint32_t kBFloat16Bits = 0xFFFF0000;
inline constexpr uint32_t kGroup = 8; ///< Products that are aligned to each other.
inline constexpr uint32_t kMostPhases = 4;
/// By how many bits a phase's products are smaller than those of the first.
inline constexpr int32_t kPhaseShifts[kMostPhases] = {0, 5, 7, 12};

inline uint32_t phasesOf(const Command& command) { return static_cast<uint32_t>(command.fidelity); }
inline uint32_t dstBits(const Command& command) {
  return command.wideDst ? kAllBits : kBFloat16Bits;
}

/// What the accumulator makes of a total of minus one unit.
inline int32_t minusOneOn(Arithmetic chip) {
  return chip == Arithmetic::Wormhole ? -(1 << 27) : -1;
}

/// To the nearest float, with ties away from zero. The integer is split into two that convert
/// exactly, and a trace of the larger is added to the smaller to decide a tie.
HWY_INLINE Floats convertedAway(Ints value) {
  const Floats high = converted(value & integer(~0xFF));
  return high + hn::MulAdd(high, splat(0x1p-31F), converted(value & integer(0xFF)));
}

HWY_INLINE Floats awayToBFloat16(Floats value) {
  return floatsWith((signedBits(value) + integer(0x8000)) & integer(~0xFFFF));
}

/// `value` / 2^`bits`, to nearest with ties upward.
HWY_INLINE Ints shiftRounding(Ints value, Ints bits) {
  return hn::ShiftRight<1>(hn::Shr(value + value, hn::Min(bits, integer(31))) + integer(1));
}

/// The 24 bits of a significand, or 0 for zero.
HWY_INLINE Ints significandOf(Floats value) {
  return hn::IfThenZeroElse(exponentOf(value) == integer(0),
                            (signedBits(value) & integer(0x7FFFFF)) | integer(0x800000));
}

/// An input of the accumulator: `value` * 2^(`exponent` - 127 - 10). It is not normalised.
struct Term {
  Ints value;
  Ints exponent;
};

/// Adds one or two terms to a value of DST.
template <typename... Terms>
HWY_INLINE Floats accumulate(const Command& command, Floats held, Terms... terms) {
  Ints top = exponentOf(held);
  ((top = hn::Max(top, terms.exponent)), ...);
  const auto aligned = [&](Ints significand, Ints exponent) HWY_ATTR {
    const Ints fine = shiftRounding(significand, top - exponent);
    return command.wideDst ? fine : (fine + integer(1 << 12)) & integer(-(1 << 13));
  };
  Ints total = withSign(aligned(significandOf(held), exponentOf(held)), signOf(held));
  ((total = total + aligned(hn::ShiftLeft<13>(terms.value), terms.exponent)), ...);
  total = hn::IfThenElse(total == integer(-1), integer(minusOneOn(command.arithmetic)), total);

  const Floats rounded = command.wideDst ? convertedAway(total) : awayToBFloat16(converted(total));
  const Ints exponent = exponentOf(rounded) + top - integer(127 + 23);
  const Ints magnitude =
      hn::IfThenElse(exponent > integer(254), integer(0x7F800000),
                     hn::ShiftLeft<23>(exponent) | (signedBits(rounded) & integer(0x7FFFFF)));
  return floatsWith(hn::IfThenZeroElse(hn::Or(total == integer(0), exponent < integer(1)),
                                       magnitude | (total & integer(INT32_MIN))));
}

/// Both operands are rounded to the last of the larger one's 11 bits.
HWY_INLINE Term sumOf(Floats a, Floats b) {
  const Ints top = hn::Max(exponentOf(a), exponentOf(b));
  const auto aligned = [&](Floats x) HWY_ATTR {
    return withSign(shiftRounding(hn::ShiftRight<13>(significandOf(x)), top - exponentOf(x)),
                    signOf(x));
  };
  return {aligned(a) + aligned(b), top};
}

/// For each of the command's phases, the sum of the products `srcA(k)` * `srcB(k)` of one group.
template <uint32_t Count, typename A, typename B>
HWY_INLINE void sumProducts(const Command& command, A srcA, B srcB, Term (&terms)[kMostPhases]) {
  Ints exponents[Count];
  Ints top = integer(0);
  for (uint32_t k = 0; k < Count; ++k) {
    const Ints a = exponentOf(srcA(k));
    const Ints b = exponentOf(srcB(k));
    exponents[k] = hn::IfThenZeroElse(hn::Min(a, b) == integer(0), a + b - integer(127));
    top = hn::Max(top, exponents[k]);
  }
  Ints sums[kMostPhases] = {integer(0), integer(0), integer(0), integer(0)};
  for (uint32_t k = 0; k < Count; ++k) {
    const Ints a = significandOf(srcA(k));
    const Ints b = significandOf(srcB(k));
    const Ints partsA[] = {hn::ShiftRight<19>(a), hn::ShiftRight<14>(a) & integer(0x1F)};
    const Ints partsB[] = {hn::ShiftRight<17>(b), hn::ShiftRight<10>(b) & integer(0x78)};
    const Ints sign = signOf(srcA(k) ^ srcB(k));
#pragma unroll
    for (uint32_t phase = 0; phase < kMostPhases; ++phase) {
      using Halves = hn::Repartition<int16_t, IntTag>; // A product has 12 bits.
      Ints product = hn::BitCast(IntTag(), hn::BitCast(Halves(), partsA[phase % 2]) *
                                               hn::BitCast(Halves(), partsB[phase / 2]));
      if constexpr (Count > 1)
        product = shiftRounding(product, top - exponents[k]);
      sums[phase] = sums[phase] + withSign(product, sign);
    }
  }
  for (uint32_t phase = 0; phase < phasesOf(command); ++phase) {
    const Ints exponent = hn::Max(top - integer(kPhaseShifts[phase]), integer(0));
    terms[phase] = {hn::IfThenZeroElse(exponent == integer(0), sums[phase]), exponent};
  }
}

/// Adds the dot product of `Length` pairs to a value of DST: phase by phase, and within a phase 16
/// pairs at a time.
template <uint32_t Length, typename A, typename B>
HWY_INLINE Floats addDotProduct(const Command& command, Floats held, A srcA, B srcB) {
  Term terms[Length / kGroup][kMostPhases];
#pragma nounroll
  for (uint32_t first = 0; first < Length; first += kGroup)
    sumProducts<kGroup>(
        command, [&](uint32_t k) HWY_ATTR { return srcA(first + k); },
        [&](uint32_t k) HWY_ATTR { return srcB(first + k); }, terms[first / kGroup]);
#pragma nounroll
  for (uint32_t phase = 0; phase < phasesOf(command); ++phase)
    for (uint32_t group = 0; group < Length / kGroup; group += 2)
      held = accumulate(command, held, terms[group][phase], terms[group + 1][phase]);
  return held;
}

} // namespace tw::tensix::chip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
