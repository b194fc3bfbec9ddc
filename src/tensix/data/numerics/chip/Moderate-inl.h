// The same rules in the host's floats, several times as fast, for values of moderate size. Nothing
// can then overflow or underflow, here or on the chip. docs/internals/arithmetic.md has the proof.
//
// A float whose last place is `q` rounds whatever is added to it to a multiple of `q`. It breaks
// ties to even, so each addend is first nudged, by less than its own last place, in the direction
// in which the chip breaks them. That takes a fused multiply-add.

#if defined(TW_SIMD_CHIP_MODERATE) == defined(HWY_TARGET_TOGGLE) // Once for each instruction set.
#ifdef TW_SIMD_CHIP_MODERATE
#undef TW_SIMD_CHIP_MODERATE
#else
#define TW_SIMD_CHIP_MODERATE
#endif

#include "tensix/data/numerics/chip/Rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::chip::HWY_NAMESPACE {

inline constexpr bool kHasFloatRoute = HWY_NATIVE_FMA != 0;

/// The exponents, without bias, that are moderate. Zero is moderate too.
struct Window {
  int32_t lowest;
  int32_t highest;
};
inline constexpr Window kOperandWindow = {-32, 44};
inline constexpr Window kDstWindow = {-76, 100};
/// Stands in for the power of terms that are all zero. It is below that of any other term.
inline constexpr float kLeastPower = 0x1p-100F;

/// Finds whether all the values that it is shown are moderate.
class Extremes {
public:
  HWY_INLINE Extremes() : greatest(word(0)), belowLeast(word(kAllBits)) {}

  HWY_INLINE void include(Floats value) {
    const Words magnitude = hn::ShiftLeft<1>(bitsOf(value));
    greatest = hn::Max(greatest, magnitude);
    belowLeast = hn::Min(belowLeast, magnitude - word(1)); // Zero wraps, and so does not count.
  }

  HWY_INLINE bool within(Window window) const {
    const auto bitsAt = [](int32_t exponent) { return uint32_t(exponent + 127) << 24; };
    return kHasFloatRoute &&
           hn::AllTrue(WordTag(),
                       hn::And(greatest<word(bitsAt(window.highest + 1)), belowLeast> word(
                           bitsAt(window.lowest) - 2)));
  }

private:
  Words greatest;
  Words belowLeast;
};

inline bool isModerateSlot(const float* slot) {
  Extremes extremes;
  forEachVector([&](size_t i) HWY_ATTR { extremes.include(load(slot + i)); });
  return extremes.within(kDstWindow);
}

HWY_INLINE Floats powerOf(Floats value) { return keepBits(value, 0x7F800000); }

/// A float around which sums of up to 2^12 * `power` keep 10 bits below `power`.
HWY_INLINE Floats anchorFor(Floats power) { return power * splat(0x1.8p13F); }
/// As a factor, it sends the ties of a value of up to 12 bits away from zero.
inline constexpr float kAway = 1 + 0x1p-14F;

/// The two parts of a factor. The low one is scaled up by the phase's shift.
HWY_INLINE Floats highOfSrcA(Floats value) { return keepBits(value, 0xFFF80000); }
HWY_INLINE Floats lowOfSrcA(Floats value) {
  return (keepBits(value, 0xFFFFC000) - highOfSrcA(value)) * splat(1 << kPhaseShifts[1]);
}
HWY_INLINE Floats highOfSrcB(Floats value) { return keepBits(value, 0xFFFE0000); }
HWY_INLINE Floats lowOfSrcB(Floats value) {
  return (value - highOfSrcB(value)) * splat(1 << kPhaseShifts[2]);
}

/// Toward zero. Highway's conversion also guards against overflow, which cannot happen here.
HWY_INLINE Ints truncated(Floats value) {
  using FloatVector = float __attribute__((vector_size(sizeof(Floats))));
  using IntVector = int32_t __attribute__((vector_size(sizeof(Ints))));
  return __builtin_bit_cast(
      Ints, __builtin_convertvector(__builtin_bit_cast(FloatVector, value), IntVector));
}

/// As `Term`, before the phase's shift. `value` is a multiple of `power` * 2^-10.
struct FloatTerm {
  Floats value;
  Floats power;
};

template <bool Wide>
class FloatAccumulator {
public:
  FloatAccumulator(const Command& command, uint32_t phase)
      : weight(1.0F / static_cast<float>(1 << kPhaseShifts[phase])), lostHalf(0x1p-24F / weight),
        minusOne(minusOneOn(command.arithmetic)) {}

  /// `greatest` is the greatest power of the terms.
  template <typename... Terms>
  HWY_INLINE Floats add(Floats held, Floats greatest, Terms... terms) const {
    const Floats top =
        hn::Max(powerOf(held), hn::MulAdd(greatest, splat(weight), splat(kLeastPower)));
    if constexpr (Wide) {
      const Floats scale = floatsOf(word((127U + 127 + 23) << 23) - bitsOf(top)); // 2^23 / top
      const Floats weighted = scale * splat(weight);
      Ints total =
          truncated(hn::MulAdd(held, scale, hn::CopySignToAbs(splat(0x1.FFFFFEp-2F), held)));
      ((total = total + truncated(hn::Floor(hn::MulAdd(terms.value, weighted, splat(0.5F))))), ...);
      total = hn::IfThenElse(total == integer(-1), integer(minusOne), total);
      return convertedAway(total) * (top * splat(0x1p-23F));
    } else {
      // The chip rounds a term twice, upward each time. That is one rounding, after adding half the
      // unit of the first.
      const auto nudged = [&](FloatTerm term) HWY_ATTR {
        return hn::MulAdd(top, splat(lostHalf),
                          hn::MulAdd(term.power, splat(0x1p-13F), term.value));
      };
      const Floats anchor = anchorFor(top);
      Floats total = hn::MulAdd(held, splat(kAway), anchor);
      ((total = hn::MulAdd(nudged(terms), splat(weight), total)), ...);
      return awayToBFloat16(total - anchor);
    }
  }

private:
  float weight;
  float lostHalf;
  int32_t minusOne;
};

} // namespace tw::tensix::chip::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
