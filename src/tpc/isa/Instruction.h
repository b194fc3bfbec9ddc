// One TPC instruction and one bundle, as plain data that means the same on every generation.
// The assembler and the compiler build these, and the decoder returns them. How they are spelled
// and encoded is in the table (Table.h).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace tw::tpc {

enum class Arch : uint8_t { Goya, Gaudi, Gaudi2 };

/// Takes the value of `-march`. Throws for an unknown name, and refuses Gaudi2 and others by name.
Arch parseArch(std::string_view name);
std::string_view name(Arch arch);

/// In the order in which a bundle is written.
enum class Slot : uint8_t { Load, Spu, Vpu, Store };
inline constexpr std::array kSlots{Slot::Load, Slot::Spu, Slot::Vpu, Slot::Store};
std::string_view name(Slot slot); ///< "LOAD", "SPU", "VPU" or "STORE".

/// The values are the codes of the type field.
enum class Type : uint8_t { F32, BF16, I32, U32, I8, U8, Bool, I16, U16, None };
std::string_view name(Type type); ///< The suffix without its dot: "f32".

constexpr bool isFloat(Type type) { return type == Type::F32 || type == Type::BF16; }
constexpr bool isSigned(Type type) {
  return type == Type::I32 || type == Type::I16 || type == Type::I8;
}
constexpr unsigned laneBytes(Type type) {
  if (type == Type::I8 || type == Type::U8 || type == Type::Bool)
    return 1;
  return type == Type::BF16 || type == Type::I16 || type == Type::U16 ? 2 : 4;
}

/// What an instruction does, whichever slot holds it. The comments name the operands other than
/// the usual `dest = a op b` and `dest = op a`.
enum class Op : uint8_t {
  Nop,
  Halt,
  Dbg,
  Mac, ///< Also reads dest.
  Mul,
  Add, ///< On index registers, a scalar or immediate is `a`; likewise up to Xor.
  Sub,
  Max,
  Min,
  Or,
  And,
  Xor,
  Abs,
  Not,
  Mov, ///< Has a type only from S or an immediate into S or V.
  CmpEq,
  CmpNeq,
  CmpLess,
  CmpLeq,
  CmpGrt,
  CmpGeq,
  Shr,
  Shl,
  Ash,
  Convert,      ///< The type is the source's. dest is a pair for bf16 to f32 on all lanes.
  ConvertInt32, ///< b: the shift. No type; likewise the next three.
  ConvertUint32,
  ConvertInt16,
  ConvertUint16,
  Popcnt,
  FindFirst,
  Nearbyint,
  ExtractExp,
  Fclass,
  Brev,
  CalcFpSpecial,
  Loop,      ///< a: start; b: boundary; c: step; d: bytes from the LOOP to its label.
  Jmpr,      ///< a: signed bytes from the jump's own bundle.
  Jmpa,      ///< a: the address.
  MovIrfDim, ///< a: I.
  SetIndx,   ///< a: the value.
  UdivStep,  ///< dest: a Z pair, also read; a: the divisor. Goya.
  Udiv4Step, ///< The same on Gaudi.
  SelEq,     ///< dest = a == b ? c : d; likewise up to Sel2Geq.
  SelNeq,
  SelLess,
  SelLeq,
  SelGrt,
  SelGeq,
  Sel2Less,
  Sel2Leq,
  Sel2Grt,
  Sel2Geq,
  Shuffle,
  Pack,
  Unpack,
  GetLutEntry,     ///< b: the shift, an immediate.
  FormFpNum,       ///< a: exponent; b: sign; c: mantissa.
  MovDualGroup,    ///< b: the byte mask, an immediate; likewise the next two.
  MovDualGroupAll, //
  MovGroup,        //
  Msac,            ///< c: n1; d: n2. Also reads dest.
  GenAddr,         ///< a: I; b: the tensor, an immediate.
  PrmtIndx,        ///< a: I; b: the selector.
  Lookup,          ///< a: indices; b: the function, an immediate; likewise the next two.
  LookupC0,        ///< `lookup_1c` on Gaudi.
  LookupC1C2,      ///< `lookup_2c` on Gaudi.
  LdL,             ///< a: the address.
  LdG,             ///< a: AD.
  Prefetch,        ///< a: AD.
  LdLV,            ///< The address is a on Gaudi, and a + b on Goya, where b is an S register.
  LdLVLow,
  LdLVHigh,
  LdTnsr, ///< a: I; b: the tensor, an immediate or S27; e: S30 if the load is partial.
  LdTnsrLow,
  LdTnsrHigh,
  StL, ///< Every store has the address operands of its load, and its data in c.
  StG,
  StLV,
  StLVLow,
  StLVHigh,
  StTnsr, ///< b: an immediate or S28; d: S29 to read, modify and write; e: S31 if partial.
  StTnsrLow,
  StTnsrHigh,
  Aso,
  CacheFlush,
  CacheInvalidate,
};
inline constexpr size_t kOpCount = static_cast<size_t>(Op::CacheInvalidate) + 1;

constexpr bool isBetween(Op op, Op first, Op last) { return first <= op && op <= last; }
constexpr bool isJump(Op op) { return op == Op::Jmpr || op == Op::Jmpa; }
constexpr bool isCompare(Op op) { return isBetween(op, Op::CmpEq, Op::CmpGeq); }
constexpr bool isConvert(Op op) { return isBetween(op, Op::Convert, Op::ConvertUint16); }
constexpr bool isSelect(Op op) { return isBetween(op, Op::SelEq, Op::Sel2Geq); }
constexpr bool isLookup(Op op) { return isBetween(op, Op::Lookup, Op::LookupC1C2); }
constexpr bool isLocalVectorLoad(Op op) { return isBetween(op, Op::LdLV, Op::LdLVHigh); }
constexpr bool isLocalVectorStore(Op op) { return isBetween(op, Op::StLV, Op::StLVHigh); }
constexpr bool isTensorLoad(Op op) { return isBetween(op, Op::LdTnsr, Op::LdTnsrHigh); }
constexpr bool isTensorStore(Op op) { return isBetween(op, Op::StTnsr, Op::StTnsrHigh); }

/// A register file, or what else an operand can be.
enum class Kind : uint8_t { None, Imm, V, S, I, AD, SP, VP, VSpecial, SSpecial };

/// How many registers a file has; 0 for the other kinds.
constexpr unsigned fileSize(Kind kind) {
  constexpr std::array<uint8_t, 10> sizes{0, 0, 40, 36, 32, 8, 16, 16, 0, 0};
  return sizes[static_cast<size_t>(kind)];
}

/// The values of a VSpecial operand; an SSpecial is one of the first two.
inline constexpr uint32_t kLfsr = 40, kLfsrNoChange = 41, kLaneId32 = 42, kLaneId16 = 43,
                          kLaneId8 = 44;
/// S registers with a fixed role. The first five are Gaudi's.
inline constexpr uint32_t kLoadTensorRegister = 27, kStoreTensorRegister = 28, kRmwRegister = 29,
                          kPartialLoadRegister = 30, kPartialStoreRegister = 31,
                          kFirstLoopCounter = 32;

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

/// Gaudi's numbering, which is also that of TPC-C. The encoder translates for Goya.
enum class Rounding : uint8_t { NearestEven, Zero, Up, Down, Stochastic, Csr, NearestAway };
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
  AllLanes,   ///< A Gaudi VPU CONVERT between f32 and bf16 that takes or fills a pair.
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
  Compare,    ///< LOOP: a `Compare`.
  AtMostOnce, ///< LOOP.
};
inline constexpr size_t kSwitchCount = static_cast<size_t>(Switch::AtMostOnce) + 1;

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
