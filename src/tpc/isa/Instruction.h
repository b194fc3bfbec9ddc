// One TPC instruction and one bundle, as plain data that means the same on every generation.
// The assembler and the compiler build these, and the decoder returns them. How they are spelled
// and encoded is in the table (Table.h).
#pragma once

#include "tpc/isa/Generation.h"
#include "tpc/isa/Op.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tw::tpc {

/// In the order in which a bundle is written.
enum class Slot : uint8_t { Load, Spu, Vpu, Store };
inline constexpr std::array kSlots{Slot::Load, Slot::Spu, Slot::Vpu, Slot::Store};
std::string_view name(Slot slot); ///< "LOAD", "SPU", "VPU" or "STORE".

/// The values are the codes of the type field.
enum class Type : uint8_t {
  F32,
  BF16,
  I32,
  U32,
  I8,
  U8,
  Bool,
  I16,
  U16,
  I4, ///< Two to a byte, the first in the low bits. Only conversions have it.
  U4,
  F16,
  F8_152, ///< Bits of sign, exponent and mantissa.
  F8_143,
  I64,
  None,
};
std::string_view name(Type type); ///< The suffix without its dot: "f32".

using Types = Set<Type>;
inline constexpr Types kByteFloats{Type::F8_152, Type::F8_143}, kNibbles{Type::I4, Type::U4};
inline constexpr Types kSmallFloats = kByteFloats | Types{Type::F16};

constexpr bool isFloat(Type type) {
  return type == Type::F32 || type == Type::BF16 || kSmallFloats.has(type);
}
constexpr bool isSigned(Type type) {
  return Types{Type::I32, Type::I16, Type::I8, Type::I4, Type::I64}.has(type);
}
/// 1 for a four-bit type.
constexpr unsigned laneBytes(Type type) {
  if ((Types{Type::I8, Type::U8, Type::Bool} | kByteFloats | kNibbles).has(type))
    return 1;
  return Types{Type::BF16, Type::F16, Type::I16, Type::U16}.has(type) ? 2 : 4;
}
constexpr unsigned laneBits(Type type) { return kNibbles.has(type) ? 4 : 8 * laneBytes(type); }

/// The generations that have the type.
constexpr Archs having(Type type) {
  if ((kSmallFloats | kNibbles | Types{Type::I64}).has(type))
    return having(Feature::SmallTypes);
  return type == Type::BF16 ? having(Feature::Bfloat16) : kEveryArch;
}

/// A register file, or what else an operand can be. H holds the hardware registers.
enum class Kind : uint8_t { None, Imm, V, S, I, AD, SP, VP, H, VSpecial, SSpecial };

/// Where SP0 and VP0 are ordinary registers they have this number, since 0 means "always true".
inline constexpr uint32_t kOrdinaryZero = 16;

/// How many numbers a file has on any generation; 0 for the other kinds.
constexpr unsigned fileSize(Kind kind) {
  constexpr std::array<uint8_t, 11> sizes{0, 0, 40, 64, 64, 16, 17, 17, 32, 0, 0};
  return sizes[static_cast<size_t>(kind)];
}

/// How many registers it has on this one.
constexpr unsigned fileSize(Arch arch, Kind kind) {
  const Generation& generation = generationOf(arch);
  switch (kind) {
  case Kind::S:
    return generation.scalarRegisters;
  case Kind::I:
    return generation.indexRegisters;
  case Kind::AD:
    return generation.addressRegisters;
  case Kind::SP:
  case Kind::VP:
    return kOrdinaryZero;
  default:
    return fileSize(kind);
  }
}

/// The values of a VSpecial operand; an SSpecial is one of the first two.
inline constexpr uint32_t kLfsr = 40, kLfsrNoChange = 41, kLaneId32 = 42, kLaneId16 = 43,
                          kLaneId8 = 44;

/// The hardware registers that instructions name. The squeeze counters follow them, in pairs.
enum class Control : uint8_t {
  LoadTensor = 8,
  StoreTensor,
  ReadModifyWrite,
  PartialLoad,
  PartialStore,
  ZeroPoint, ///< A vector.
  FirstSqueezeCounter = 16,
};

/// Only the encoder looks at the range of a register's number, so a compiler may keep virtual
/// registers here.
struct Operand {
  Kind kind = Kind::None;
  uint8_t count = 1;  ///< Consecutive registers: 2 for D and Z, 4 for A.
  uint32_t value = 0; ///< The first register's number, or an immediate's bits.

  static constexpr Operand imm(uint32_t bits) { return {Kind::Imm, 1, bits}; }
  static constexpr Operand reg(Kind file, uint32_t number, uint8_t count = 1) {
    return {file, count, number};
  }
  constexpr bool present() const { return kind != Kind::None; }
  constexpr bool isImm() const { return kind == Kind::Imm; }
  constexpr bool isRegister() const { return kind > Kind::Imm; }
  constexpr bool operator==(const Operand&) const = default;
};

/// A register as text or bits name it.
constexpr Operand asWritten(Arch arch, Operand reg) {
  if ((reg.kind == Kind::SP || reg.kind == Kind::VP) && reg.value == 0 &&
      has(arch, Feature::PredicateBit))
    reg.value = kOrdinaryZero;
  return reg;
}

/// The register that holds a control: on Gaudi, one of S27 to S31.
constexpr Operand controlRegister(Arch arch, Control control) {
  const auto number = static_cast<uint32_t>(control);
  return has(arch, Feature::HardwareRegisters)
             ? Operand::reg(Kind::H, number)
             : Operand::reg(Kind::S, number - static_cast<uint32_t>(Control::LoadTensor) + 27);
}

/// Gaudi's numbering, which is also that of TPC-C. The encoder translates for Goya.
enum class Rounding : uint8_t {
  NearestEven,
  Zero,
  Up,
  Down,
  Stochastic,
  Csr,
  NearestAway,
  StochasticNearest
};
constexpr bool isRandom(Rounding mode) {
  return mode == Rounding::Stochastic || mode == Rounding::StochasticNearest;
}
/// How a tensor access changes the order of lanes: from or to lanes this many bits wide.
enum class Packing : uint8_t { Bits16In32, Bits8In16, Bits8In32, Bits4In8 };
/// Which of the 256 bytes an access moves.
enum class Extent : uint8_t { Whole, Low, High };
enum class DivideMode : uint8_t { Quotient, Remainder, Both };
enum class Compare : uint8_t { Greater, GreaterEqual, Less, LessEqual, Equal, NotEqual };
enum class FpFunction : uint8_t { Recip, Rsqrt, Sqrt, Log, Exp, Tanh, Div, Pow };
enum class LutVariant : uint8_t { None, Tanh, SqrtRsqrt, SinCos, Log };

/// Everything that modifies an instruction and is not an operand. Values are 0 or 1 unless noted.
enum class Switch : uint8_t {
  Saturate,
  Carry,
  Neg,
  AccFp32,
  Upper32,
  DoubleAndRound,
  MaskEqZero,
  RoundHalfUp, ///< ASH and MSAC.
  Set,         ///< POPCNT and FIND_FIRST look for this bit value.
  StartMsb,
  Biased,     ///< EXTRACT_EXP gives the raw field. Goya spells it `subtract_bias`.
  Round,      ///< A `Rounding`. Text without one means Csr for CONVERT and NEARBYINT.
  TargetType, ///< A `Type`.
  LaneSel,    ///< 0 to 3.
  AllLanes,   ///< A vector conversion takes or fills a whole tuple.
  To16,       ///< CONVERT_[U]INT32 narrows to 16 bits, not 8.
  Function,   ///< An `FpFunction`.
  NormalizeC,
  ExpAddBias,
  ForceSign0,
  ForceSign1,
  ExpIsNum,
  SignLsb,
  LutVariant, ///< A `LutVariant`.
  SourceGroup,
  Stride4, ///< PACK and UNPACK take every fourth element, not every second.
  GroupHalf,
  GroupEnable,     ///< Two bits.
  DualGroupEnable, ///< Four bits.
  SourceDualGroup, ///< 0 to 3.
  DestDualGroup,   ///< 0 to 3.
  WriteLower,
  WriteUpper,
  Sources,      ///< `mov_dg.all`: sdg0 to sdg3, two bits each from bit 0.
  WriteEnables, ///< `mov_dg.all`: weg0 to weg3, likewise.
  Flavor,       ///< MOV from S or an immediate to VP: section 0 to 7, or 8 for all.
  Dims,         ///< The dimensions of an index register that are written; bit 0 is dimension 0.
  Dim,          ///< MOV_IRF_DIM: 0 to 4.
  Step,         ///< UDIV steps: 0 to 31.
  StepRegister, ///< UDIV steps take their step from DIV_STEP.
  Mmio,
  Pack,       ///< ST_TNSR*.
  LookupLane, ///< Goya: 0 BV32, 2 and 3 BV16_LOW and _HIGH, 4 to 7 BV8_*. Gaudi: 0 BV32, 1 BV16.
  UpperHalf,
  Decrement,  ///< ASO.
  VectorPipe, ///< ASO.
  // These came with Gaudi2.
  NoCarry,       ///< ADD and SUB leave the carry alone.
  Borrow,        //
  NoSaturation,  ///< ABS.
  AndNot,        ///< AND inverts b.
  AccI16,        ///< Bytes are summed in 16 bits.
  AccI32,        ///< Unsigned products are summed as signed numbers.
  X2,            ///< Two operations at once.
  X4,            //
  NegZeroPoint,  //
  KeepBits,      ///< A 32-bit MUL keeps its round and sticky bits: 2, or 3 for an add.
  RoundAway,     ///< ASH, of a pair with those bits.
  Clip,          ///< CONVERT gives the largest number for an infinity.
  AlsoConverts,  ///< NEARBYINT gives a pair, with the integer second.
  Division,      ///< A `DivideMode`.
  Variant,       ///< Of EXTRACT_EXP, FORM_FP_NUM and GET_LUT_ENTRY, for special functions.
  ByFour,        ///< `mov_dg.pack` packs four to one. `mov_dg.unpack` fills the odd lanes.
  Unpack,        ///< LD_TNSR*.
  Packing,       ///< A `Packing`.
  Extent,        ///< An `Extent`, of a direct access.
  ElementType,   ///< GEN_ADDR: a descriptor's code, which counts only with the next.
  OverridesType, //
  Increment,     ///< LD_G and ST_G add 2^(n - 1) bytes to AD, if this is not 0.
  Wide,          ///< An access of 64 bits.
  Hints,         ///< For the caches, a bit each. They change no result.
  Exclusive,     ///< An access takes or frees a lock.
  Caches,        ///< Those that CACHE_INVALIDATE empties, a bit each.
  Counter,       ///< A squeeze counter's number.
  Compare,       ///< LOOP: a `Compare`.
  AtMostOnce,    ///< LOOP.
};
inline constexpr size_t kSwitchCount = static_cast<size_t>(Switch::AtMostOnce) + 1;

inline constexpr uint8_t kLookupCache = 1 << 2; ///< In `Switch::Caches`.

inline constexpr unsigned kDims = 5;
inline constexpr uint8_t kAllDims = 0b11111;

/// Names an operand of an instruction.
enum class Role : uint8_t { Dest, A, B, C, D, E, Predicate };

struct Instruction {
  Op op = Op::Nop;
  Slot slot = Slot::Load;
  Type type = Type::None; ///< The suffix, if the text has one.
  Operand dest, a, b, c, d, e;
  /// SP or VP. It takes effect where the predicate differs from `polarity`; SP0 is always true.
  Operand predicate = Operand::reg(Kind::SP, 0);
  bool polarity = false;
  std::array<uint8_t, kSwitchCount> switches{};

  constexpr uint8_t get(Switch which) const { return switches[static_cast<size_t>(which)]; }
  constexpr bool has(Switch which) const { return get(which) != 0; }
  template <class Value = bool>
  constexpr Instruction& set(Switch which, Value value = true) {
    switches[static_cast<size_t>(which)] = static_cast<uint8_t>(value);
    return *this;
  }
  constexpr Rounding rounding() const { return static_cast<Rounding>(get(Switch::Round)); }
  constexpr Packing packing() const { return static_cast<Packing>(get(Switch::Packing)); }
  constexpr Extent extent() const {
    if (is(op, OpClass::LowHalf) || is(op, OpClass::HighHalf))
      return is(op, OpClass::LowHalf) ? Extent::Low : Extent::High;
    return static_cast<Extent>(get(Switch::Extent));
  }
  constexpr Type targetType() const { return static_cast<Type>(get(Switch::TargetType)); }

  constexpr Operand& operator[](Role role) { return this->*member(role); }
  constexpr const Operand& operator[](Role role) const { return this->*member(role); }
  constexpr bool isNop() const { return op == Op::Nop; }
  constexpr bool isPredicated() const { return predicate.value != 0 || polarity; }
  constexpr bool operator==(const Instruction&) const = default;

private:
  static constexpr Operand Instruction::* member(Role role) {
    constexpr std::array members{&Instruction::dest,     &Instruction::a, &Instruction::b,
                                 &Instruction::c,        &Instruction::d, &Instruction::e,
                                 &Instruction::predicate};
    return members[static_cast<size_t>(role)];
  }
};

/// A LOOP sits in the SPU slot, with NOPs in the others. HALT sits in both SPU and VPU.
struct Bundle {
  std::array<Instruction, 4> slots{
      {{.slot = Slot::Load}, {.slot = Slot::Spu}, {.slot = Slot::Vpu}, {.slot = Slot::Store}}};

  constexpr Instruction& operator[](Slot slot) { return slots[static_cast<size_t>(slot)]; }
  constexpr const Instruction& operator[](Slot slot) const {
    return slots[static_cast<size_t>(slot)];
  }
  constexpr bool operator==(const Bundle&) const = default;
};

/// As the disassembler prints it. The target of a jump or LOOP is `label`, or else a distance
/// such as `.+64`. Works on any instruction, also one that cannot be encoded.
std::string toText(Arch arch, const Instruction& instruction, std::string_view label = {});
std::string toText(const Operand& operand);

} // namespace tw::tpc
