// Functions of integers, conversions, and the functions that fill or copy a slot.

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/functions/Integers.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/functions/Definition-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {
namespace {

template <typename Mask>
HWY_INLINE Words truth(Mask holds) {
  return where(holds, word(1), 0);
}

HWY_INLINE Words largerSigned(Words a, Words b) { return wordsOf(hn::Max(intsOf(a), intsOf(b))); }
HWY_INLINE Words smallerSigned(Words a, Words b) { return wordsOf(hn::Min(intsOf(a), intsOf(b))); }
HWY_INLINE Words larger(Words a, Words b) { return hn::Max(a, b); }
HWY_INLINE Words smaller(Words a, Words b) { return hn::Min(a, b); }

/// In the order of the format that the call names.
HWY_INLINE auto isBelow(const Command& command, Words a, Words b) {
  const uint32_t flip = command.formatA == DataFormat::UInt32 ? kSignBit : 0;
  return intsOf(a ^ flip) < intsOf(b ^ flip);
}

/// Some of Wormhole's calls load an int32 as sign and magnitude, in which the least one is -0.
HWY_INLINE Ints loaded(const Command& command, Words x) {
  return intsOf(command.arithmetic == Arithmetic::Wormhole ? where(x == kSignBit, 0, x) : x);
}

/// Blackhole looks at the sign of the negative, which the least int32 does not have.
HWY_INLINE auto isPositive(const Command& command, Words x) {
  return command.arithmetic == Arithmetic::Blackhole ? intsOf(0 - x) < 0 : intsOf(x) > 0;
}

/// Everything is shifted out by a count of 32 or more, also a negative one.
HWY_INLINE Words shiftedOut(Words shifted, Words count) {
  return where((count & ~31U) == 0, shifted, 0);
}
HWY_INLINE Words shiftedLeft(Words x, Words count) { return shiftedOut(x << (count & 31), count); }
HWY_INLINE Words withSignShiftedIn(Words x, Words count) {
  const Words sign = wordsOf(hn::BroadcastSignBit(intsOf(x)));
  return ((x ^ sign) >> count) ^ sign;
}

/// With a scalar, the count stops at 31, and the format says whether there is a sign.
HWY_INLINE Words shiftedRightByScalar(const Command& command, Words x, Words count) {
  count = smaller(count, word(31));
  return command.formatA == DataFormat::UInt32 ? x >> count : withSignShiftedIn(x, count);
}

/// Toward zero, and lane by lane. The chip's quotient by 0 means nothing, and is 0 here.
HWY_INLINE Words truncatedQuotient(Words a, Words b) {
  std::array<int32_t, kLanes> dividends;
  std::array<int32_t, kLanes> divisors;
  hn::StoreU(intsOf(a), IntTag(), dividends.data());
  hn::StoreU(intsOf(b), IntTag(), divisors.data());
  for (size_t i = 0; i < kLanes; ++i)
    dividends[i] = divisors[i] == 0 ? 0 : static_cast<int32_t>(int64_t{dividends[i]} / divisors[i]);
  return wordsOf(hn::LoadU(IntTag(), dividends.data()));
}
HWY_INLINE Words flooredQuotient(Words a, Words b) {
  const Words whole = truncatedQuotient(a, b);
  return whole - where(Or(whole * b == a, b == 0), 0, hn::ShiftRight<31>(a ^ b));
}

HWY_INLINE Floats floatOfSigned(Words x) { return hn::ConvertTo(FloatTag(), intsOf(x)); }

/// Both halves convert exactly, so there is one rounding.
HWY_INLINE Floats floatOfUnsigned(Words x) {
  return floatOfSigned(hn::ShiftRight<16>(x)) * 0x1p16F + floatOfSigned(x & 0xFFFF);
}

/// On its way to bfloat16 the chip rounds the lower 31 bits before it adds the highest.
HWY_INLINE Floats floatOfUnsignedInTwoSteps(Words x) {
  return floatOfSigned(x & ~kSignBit) + where(intsOf(x) < 0, splat(0x1p31F), 0);
}

// `words[0]` of a conversion from integers says whether it is to bfloat16.
#define TO_FLOAT(name, value, forBFloat16OnChip)                                                   \
  {name, IN_FLOATS(command.words[0] != 0 ? roundedEven(value) : (value)),                          \
   ON_CHIP(Truncate, command.words[0] != 0 ? roundedAway(forBFloat16OnChip) : (value))}

/// Toward zero, for a float that an int32 can hold.
HWY_INLINE Words wholePart(Floats x) { return wordsOf(hn::ConvertTo(IntTag(), x)); }

// A float beyond the limits, or a NaN, becomes the limit on the side of its sign.
HWY_INLINE Words toInt32(Floats x) {
  return where(Abs(x) < 0x1p31F, wholePart(x), where(hasSign(x), word(kSignBit), INT32_MAX));
}
HWY_INLINE Words toUInt32(Floats x) {
  const Words large = where(x < 0x1p32F, wholePart(x - 0x1p31F) | kSignBit, UINT32_MAX);
  return where(hasSign(x), 0, where(x < 0x1p31F, wholePart(x), large));
}
/// To nearest, and up from a half.
HWY_INLINE Words toUInt16(Floats x) {
  const Words rounded = hn::ShiftRight<1>(wholePart(x + x) + 1);
  return where(hasSign(x), 0, where(x < UINT16_MAX, rounded, UINT16_MAX));
}
/// Modulo 256. A float of 2^31 or more is a multiple of that.
HWY_INLINE Words toUInt8(Floats x) { return where(Abs(x) < 0x1p31F, wholePart(x) & 0xFF, 0); }

/// Each bit of the result depends on every bit of `x`.
HWY_INLINE Words scrambled(Words x) {
  x = (x ^ hn::ShiftRight<16>(x)) * 0x85EBCA6B;
  x = (x ^ hn::ShiftRight<13>(x)) * 0xC2B2AE35;
  return x ^ hn::ShiftRight<16>(x);
}

/// The parameters are the least value, the width of the range, and the seed of the tile.
void fillAtRandom(const Command& command) {
  const Floats least = floatsOf(word(command.words[0]));
  const Floats width = floatsOf(word(command.words[1]));
  const Words seed = scrambled(word(command.words[2]));
  fillSlot(command, [&](size_t i) HWY_ATTR {
    const Words bits = scrambled(scrambled(hn::Iota(WordTag(), i) + seed) ^ seed);
    return least + width * (floatOfSigned(hn::ShiftRight<8>(bits)) * 0x1p-24F);
  });
  roundSlot(command);
}

constexpr Kernel kIsZero = IN_WORDS(truth(loaded(command, a) == 0));
constexpr Kernel kIsUnsignedZero = IN_WORDS(truth(a == 0));
constexpr Kernel kIsNotUnsignedZero = IN_WORDS(truth(Not(a == 0)));
constexpr Kernel kAtLeast = IN_WORDS(largerSigned(a, p));
constexpr Kernel kAtLeastUnsigned = IN_WORDS(larger(a, p));
constexpr Kernel kAtMostUnsigned = IN_WORDS(smaller(a, p));

constexpr Definition kDefinitions[] = {
    {"add_int", IN_WORDS(a + b)},
    {"sub_int", IN_WORDS(a - b)},
    {"rsub_int", IN_WORDS(b - a)},
    {"mul_int", IN_WORDS(a * b)},
    {"div_trunc_int", IN_WORDS(truncatedQuotient(a, b))},
    {"div_floor_int", IN_WORDS(flooredQuotient(a, b))},
    {"fmod_int", IN_WORDS(a - truncatedQuotient(a, b) * b)},
    {"remainder_int", IN_WORDS(a - flooredQuotient(a, b) * b)},
    {"add_scalar_int", IN_WORDS(a + p)},
    {"sub_scalar_int", IN_WORDS(a - p)},
    {"rsub_scalar_int", IN_WORDS(p - a)},
    {"neg_int", IN_WORDS(0 - a)},
    {"abs_int", IN_WORDS(largerSigned(a, 0 - a))},
    {"signbit_int", IN_WORDS(hn::ShiftRight<31>(a))},

    {"max_int", IN_WORDS(largerSigned(a, b))},
    {"min_int", IN_WORDS(smallerSigned(a, b))},
    {"max_uint", IN_WORDS(larger(a, b))},
    {"min_uint", IN_WORDS(smaller(a, b))},
    {"max_scalar_int", kAtLeast},
    {"min_scalar_int", IN_WORDS(smallerSigned(a, p))},
    {"max_scalar_uint", kAtLeastUnsigned},
    {"min_scalar_uint", kAtMostUnsigned},
    {"relu_int", IN_WORDS(largerSigned(a, word(0)))},
    {"relu_min_int", kAtLeast},
    {"relu_max_int", IN_WORDS(largerSigned(smallerSigned(a, p), word(0)))},
    {"relu_min_uint", kAtLeastUnsigned},
    {"relu_max_uint", kAtMostUnsigned},
    {"relu_min_uint16", kAtLeastUnsigned},
    {"relu_max_uint16", kAtMostUnsigned},
    {"clamp_int", IN_WORDS(smallerSigned(largerSigned(a, p), q))},

    {"eq_int", IN_WORDS(truth(a == b))},
    {"ne_int", IN_WORDS(truth(Not(a == b)))},
    {"lt_int", IN_WORDS(truth(isBelow(command, a, b)))},
    {"gt_int", IN_WORDS(truth(isBelow(command, b, a)))},
    {"le_int", IN_WORDS(truth(Not(isBelow(command, b, a))))},
    {"ge_int", IN_WORDS(truth(Not(isBelow(command, a, b))))},
    {"eq_scalar_int", IN_WORDS(truth(loaded(command, a) == intsOf(p)))},
    {"ne_scalar_int", IN_WORDS(truth(Not(loaded(command, a) == intsOf(p))))},
    {"lt_scalar_int", IN_WORDS(truth(intsOf(a) < intsOf(p)))},
    {"gt_scalar_int", IN_WORDS(truth(intsOf(a) > intsOf(p)))},
    {"le_scalar_int", IN_WORDS(truth(Not(intsOf(a) > intsOf(p))))},
    {"ge_scalar_int", IN_WORDS(truth(Not(intsOf(a) < intsOf(p))))},
    {"eqz_int", kIsZero},
    {"nez_int", IN_WORDS(truth(Not(loaded(command, a) == 0)))},
    {"ltz_int", IN_WORDS(truth(loaded(command, a) < 0))},
    {"gez_int", IN_WORDS(truth(Not(loaded(command, a) < 0)))},
    {"gtz_int", IN_WORDS(truth(isPositive(command, a)))},
    {"lez_int", IN_WORDS(truth(Not(isPositive(command, a))))},
    {"eqz_uint", kIsUnsignedZero},
    {"nez_uint", kIsNotUnsignedZero},
    {"eqz_uint16", kIsUnsignedZero},
    {"nez_uint16", kIsNotUnsignedZero},
    {"logical_not_int", kIsUnsignedZero},
    {"mask_by_int", IN_WORDS(where(loaded(command, b) == 0, 0, a))},

    {"bitwise_and", IN_WORDS(a & b)},
    {"bitwise_or", IN_WORDS(a | b)},
    {"bitwise_xor", IN_WORDS(a ^ b)},
    {"bitwise_not", IN_WORDS(Not(a))},
    {"bitwise_and_scalar", IN_WORDS(a & p)},
    {"bitwise_or_scalar", IN_WORDS(a | p)},
    {"bitwise_xor_scalar", IN_WORDS(a ^ p)},
    {"shift_left", IN_WORDS(shiftedLeft(a, b))},
    {"shift_right", IN_WORDS(shiftedOut(withSignShiftedIn(a, b & 31), b))},
    {"shift_right_logical", IN_WORDS(shiftedOut(a >> (b & 31), b))},
    {"shift_left_scalar", IN_WORDS(shiftedLeft(a, p))},
    {"shift_right_scalar", IN_WORDS(shiftedRightByScalar(command, a, p))},

    {"round_to_bfloat16", IN_FLOATS(roundToBFloat16(a)), ON_CHIP(Truncate, roundedEven(a))},
    TO_FLOAT("int32_to_float", floatOfSigned(bitsOf(a)), floatOfSigned(bitsOf(a))),
    TO_FLOAT("uint32_to_float", floatOfUnsigned(bitsOf(a)), floatOfUnsignedInTwoSteps(bitsOf(a))),
    TO_FLOAT("uint16_to_float", floatOfSigned(bitsOf(a) & 0xFFFF),
             floatOfSigned(bitsOf(a) & 0xFFFF)),
    {"float_to_int32", IN_WORDS(toInt32(floatsOf(a)))},
    {"float_to_uint32", IN_WORDS(toUInt32(floatsOf(a)))},
    {"float_to_uint16", IN_WORDS(toUInt16(floatsOf(a)))},
    {"float_to_uint8", IN_WORDS(toUInt8(floatsOf(a)))},
    {"int32_to_uint16", IN_WORDS(smaller(largerSigned(a, word(0)), word(UINT16_MAX)))},
    {"uint32_to_uint16", IN_WORDS(smaller(a, word(UINT16_MAX)))},
    {"uint16_to_uint32", IN_WORDS(a & 0xFFFF)},
    {"int_to_uint8", IN_WORDS(a & 0xFF)},

    {"copy", IN_WORDS(a)},
    {"copy_floats", IN_WORDS(a), IN_WORDS(bitsOf(flushed(floatsOf(a))))},
    {"fill", IN_FLOATS(p), ON_CHIP(Truncate, p)},
    {"fill_bits", IN_FLOATS(p), ON_CHIP(Truncate, p)},
    {"fill_int", IN_WORDS(p)},
    {"rand", fillAtRandom},
};

#undef TO_FLOAT

} // namespace

Definitions integers() { return kDefinitions; }

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
