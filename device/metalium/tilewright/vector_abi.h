// The calls by which SFPI code reaches the simulator; see abi.h.
//
// A kernel never holds a vector's lanes. It holds a number for the vector, which it gets from the
// call that computes it, and the simulator writes the calls down to run them later.
#pragma once

#include <stdint.h>

namespace tw::abi {

/// The number of a vector that has no value yet. 0 is an operand that is left out.
inline constexpr uint32_t kUnsetVector = 0xFFFFFFFF;

/// What can be done to vectors `a`, `b` and `c`, lane by lane unless it says otherwise. A *mode*
/// chooses among variants. A *mask* has all bits set in the lanes where something holds.
enum class VectorOp : uint8_t {
  Copy,
  Add, ///< Bit 0 of the mode negates `a`, and bit 1 the addend; also in the next two.
  Multiply,
  MultiplyAdd,
  Negate,
  FloatAbs,
  IntAbs,
  IntAdd,
  IntSubtract,
  And,
  AndNot, ///< `a & ~b`.
  Or,
  Xor,
  Not,
  Shift,        ///< Left by `b`, or right if that is negative. Mode 1 repeats the sign.
  LeadingZeros, ///< Mode 1 takes the sign for a zero.
  Exponent,     ///< Mode 1 leaves the bias in.
  Mantissa,     ///< Mode 1 leaves the hidden one out.
  SetExponent,  ///< To the low bits of `b`, or in mode 1 to its exponent.
  SetMantissa,
  SetSign,
  AddExponent,
  /// The smaller by sign and magnitude, but the larger in the rows whose bits the mode has.
  Extreme,
  UnsignedExtreme, ///< The smaller, or in mode 1 the larger.
  Recode,  ///< Between two's complement and sign and magnitude. Mode 1 never changes the sign bit.
  ToFloat, ///< From sign and magnitude: to nearest even, or in mode 1 by the noise `b`.
  /// As the `Narrowing` in the mode says; up if the 23 bits after the last that is kept reach `b`.
  Narrow,
  Multiply23, ///< The lower half of the product of 23 bits of each, or in mode 1 the upper.
  EstimateReciprocal,
  Shuffle, ///< Across lanes, as the `Shuffling` in the mode says.
  MoveRow, ///< `a`, with row `mode / 4` replaced by row `mode % 4` of `b`.
  Noise,   ///< 32 random bits, or in mode 1 only 23.
  Idle,    ///< Takes as many cycles as the mode says, and nothing else.

  // Only the simulator uses the rest. They have an *immediate* number.
  Constant,
  LaneNumbers,
  Recall, ///< The register of that number, as an earlier call left it.
  Keep,   ///< Leaves `a` in it.
  Load,   ///< The vector of that number in the section of DST.
  Store,  ///< `a`, in the lanes of the mask `b` if there is one.
  Select, ///< `b` in the lanes of the mask `a`, and `c` elsewhere.
  IsNegative,
  IsEqual,
  IsBelow, ///< By sign and magnitude.
  Decode,  ///< An entry of a table, which has as many bits as the mode says.
};

/// The first two keep floats. The two from integers shift right by `c` first.
enum class Narrowing : uint8_t {
  FloatTo10Bits,
  FloatTo7Bits,
  FloatToUInt8,
  FloatToInt8,
  IntToUInt8,
  IntToInt8,
  FloatToUInt16,
  FloatToInt16
};
/// As the `b` of `Narrow`.
inline constexpr uint32_t kRoundsToNearest = 1U << 22;
inline constexpr uint32_t kRoundsToZero = 1U << 23;

/// Within each row of eight lanes: one lane to the right, with or without wrapping round.
enum class Shuffling : uint8_t { Rotate, Shift, RepeatFirstRow };

/// An operation that is only a part of one of the chip's instructions may take no time, and its
/// result no register.
inline constexpr uint32_t kTakesNoTime = 1U << 16;
inline constexpr uint32_t kTakesNoRegister = 1U << 17;

constexpr uint32_t vectorOperation(VectorOp op, uint32_t mode = 0, uint32_t flags = 0) {
  return static_cast<uint32_t>(op) | (mode & 0xFF) << 8 | flags;
}

/// What a compiler knows of a scalar that becomes a vector.
enum class ScalarForm : uint8_t {
  Variable,
  Half,      ///< It is a variable, but its lower half is zero.
  Literal,   ///< Its value.
  Immediate, ///< It is a field of the instruction that uses it.
};

enum class Comparison : uint8_t { Equal, FloatLess, IntLess };
enum class ConditionStep : uint8_t { Push, Narrow, Invert, Pop };
/// What keeps a compiler from fusing: the border of a loop that it does not unroll, or the wish to
/// spare registers, from `Spare` to `Spend`.
enum class CompilerHint : uint8_t { Border, Spare, Spend };

/// The shapes of piecewise linear tables, by the bits of a coefficient and the number of pieces.
/// The two of six pieces begin their last at 3 and at 4.
enum class TableShape : uint8_t { Bits8x3, Bits16x3, Bits32x3, Bits16x6To3, Bits16x6To4 };

/// The chip's codes for the formats of elements in DST. `Usual` is floats as wide as DST.
enum DstFormat : uint8_t {
  Usual = 0,
  Float16 = 1,
  BFloat16 = 2,
  Float32 = 3,
  Bits32 = 4,
  SignMagnitude8 = 5,
  Bits16 = 6,
  UpperHalf = 7,
  SignMagnitude16 = 8,
  LowerHalf = 9,
  SignMagnitude32 = 12,
};

/// As the address mode of a load or a store that leaves the cursor where it is.
inline constexpr uint32_t kCursorStays = 0xFFFFFFFF;

/// What an address mode does with its increment. A *mark* is kept beside the cursor in DST.
enum class CursorMove : uint8_t { Add, AddToMark, AddAndMark, Clear };

// The instructions that a kernel may issue by name. With each go the modes that are simulated on
// Wormhole and on Blackhole, a bit for each, and the place of the mode among its fields.
// clang-format off
#define TW_VECTOR_INSTRUCTIONS(X)                                                                  \
  X(SFPABS, 0x3, 0x3, 3)        X(SFPADD, 0x1, 0xF, 4)        X(SFPADDI, 0x1, 0x1, 2)              \
  X(SFPAND, 0x1, 0x3, 3)        X(SFPARECIP, 0x0, 0x1, 3)     X(SFPCAST, 0x3, 0xB, 2)              \
  X(SFPCOMPC, 0x1, 0x1, 3)      X(SFPCONFIG, 0x3, 0x3, 2)     X(SFPDIVP2, 0x3, 0x3, 3)             \
  X(SFPENCC, 0x405, 0x405, 3)   X(SFPEXEXP, 0xC0F, 0xC0F, 3)  X(SFPEXMAN, 0x3, 0x3, 3)             \
  X(SFPGT, 0x0, 0x102, 3)       X(SFPIADD, 0x777, 0x777, 3)   X(SFPLE, 0x0, 0x102, 3)              \
  X(SFPLOAD, 0xFFFF, 0xFFFF, 1) X(SFPLOADI, 0x517, 0x517, 1)  X(SFPLOADMACRO, 0x0, 0x0, 1)         \
  X(SFPLUT, 0x11, 0x11, 1)      X(SFPLUTFP32, 0xDD, 0xDD, 1)  X(SFPLZ, 0x4455, 0x4455, 3)          \
  X(SFPMAD, 0x1, 0xF, 4)        X(SFPMOV, 0x107, 0x107, 3)    X(SFPMUL, 0x1, 0xF, 4)               \
  X(SFPMUL24, 0x0, 0x3, 4)      X(SFPMULI, 0x1, 0x1, 2)       X(SFPNOP, 0x1, 0x1, 0)               \
  X(SFPNOT, 0x1, 0x1, 3)        X(SFPOR, 0x1, 0x3, 3)         X(SFPPOPC, 0x1, 0x1, 3)              \
  X(SFPPUSHC, 0x1, 0x1, 3)      X(SFPSETCC, 0x55, 0x55, 3)    X(SFPSETEXP, 0x7, 0x7, 3)            \
  X(SFPSETMAN, 0x3, 0x3, 3)     X(SFPSETSGN, 0x3, 0x3, 3)     X(SFPSHFT, 0x3, 0xAF, 3)             \
  X(SFPSHFT2, 0x28, 0x38, 3)    X(SFPSTORE, 0xFFFF, 0xFFFF, 1) X(SFPSWAP, 0x3FF, 0x3FF, 3)         \
  X(SFPTRANSP, 0x1, 0x1, 3)     X(SFPXOR, 0x1, 0x1, 3)        X(SFP_STOCH_RND, 0x30FF, 0x30FF, 5)  \
  X(INCRWC, 0xFF, 0xFF, 0)      X(SETRWC, 0x1, 0x1, 0)        X(REPLAY, 0x3, 0x3, 3)               \
  X(STALLWAIT, 0x1, 0x1, 2)
// clang-format on

#define TW_ENUMERATOR(name, ...) name,
enum class VectorInstruction : uint8_t { TW_VECTOR_INSTRUCTIONS(TW_ENUMERATOR) };
#undef TW_ENUMERATOR

} // namespace tw::abi

// clang-format off
#define TW_VECTOR_CALLS(X)                                                                         \
  X(void, vectorInit)                                                                              \
  X(void, vectorBegin, uint32_t slot)                                                              \
  X(void, vectorEnd)                                                                               \
  X(uint32_t, vectorOfScalar, uint32_t bits, uint32_t form)                                        \
  X(uint32_t, vectorCompute, uint32_t operation, uint32_t a, uint32_t b, uint32_t c)               \
  X(uint32_t, vectorAssign, uint32_t old, uint32_t value)                                          \
  X(uint32_t, vectorCompare, uint32_t comparison, uint32_t a, uint32_t b)                          \
  X(void, vectorCondition, uint32_t step, uint32_t maskOrCount)                                    \
  X(void, vectorHint, uint32_t hint)                                                               \
  X(uint32_t, vectorLookUp, uint32_t shape, uint32_t keepsSign, uint32_t x, uint32_t t0,           \
    uint32_t t1, uint32_t t2, uint32_t t3, uint32_t t4, uint32_t t5)                               \
  X(uint32_t, vectorLoad, uint32_t index, uint32_t format, uint32_t addressMode)                   \
  X(void, vectorStore, uint32_t index, uint32_t format, uint32_t addressMode, uint32_t value)      \
  X(uint32_t, vectorRead, uint32_t number)                                                         \
  X(void, vectorWrite, uint32_t number, uint32_t value)                                            \
  X(void, vectorAddressMode, uint32_t number, uint32_t move, uint32_t rows)                        \
  X(void, vectorSort, uint32_t call, uint32_t options, uint32_t slot, uint32_t p, uint32_t q,      \
    uint32_t r, uint32_t s, uint32_t t)                                                            \
  X(void, vectorIssue, uint32_t instruction, uint32_t f0, uint32_t f1, uint32_t f2, uint32_t f3,   \
    uint32_t f4, uint32_t f5)
// clang-format on
