// What instructions do, and the classes that rules and passes ask about. The order of `Op` means
// nothing.
#pragma once

#include "tpc/isa/Set.h"

#include <array>
#include <cstddef>

namespace tw::tpc {

/// What an instruction does, whichever slot holds it. The comments name the operands other than
/// the usual `dest = a op b` and `dest = op a`.
enum class Op : uint8_t {
  Nop,
  Halt,
  Dbg,
  Mac,  ///< Also reads dest.
  Madd, ///< dest = a * b + c.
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
  Convert,      ///< The type is the source's. On all lanes, the wider side is a tuple.
  ConvertInt32, ///< b: the shift. No type; likewise the next five.
  ConvertUint32,
  ConvertInt16,
  ConvertUint16,
  ConvertInt8, ///< To four bits; a vector's `a` is a pair.
  ConvertUint8,
  Popcnt,
  FindFirst,
  Nearbyint,
  ExtractExp,
  Fclass,
  FclassLimit, ///< b and d: the thresholds for infinity and zero.
  Brev,
  CalcFpSpecial,
  Loop,      ///< a: start; b: boundary; c: step; d: bytes from the LOOP to its label.
  Jmpr,      ///< a: signed bytes from the jump's own bundle.
  Jmpa,      ///< a: the address.
  MovIrfDim, ///< a: I.
  SetIndx,   ///< a: the value.
  UdivStep,  ///< dest: a Z pair, also read; a: the divisor. Goya.
  Udiv4Step, ///< The same on Gaudi.
  Udiv,      ///< dest: the quotient, the remainder, or a Z pair of both.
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
  GetLutEntry,        ///< b: the shift, an immediate.
  FormFpNum,          ///< a: exponent; b: sign; c: mantissa.
  MovDualGroup,       ///< b: the byte mask, an immediate; likewise the next two.
  MovDualGroupAll,    //
  MovGroup,           //
  MovDualGroupUnpack, ///< As `MovDualGroupAll`.
  MovDualGroupPack,   ///< No mask.
  Msac,               ///< c: n1; d: n2. Also reads dest.
  GenAddr,            ///< a: I; b: the tensor, an immediate.
  PrmtIndx,           ///< a: I; b: the selector.
  Lookup,   ///< a: indices; b: the function, or an S register for a user's table; likewise the next
            ///< two.
  LookupC0, ///< `lookup_1c` on Gaudi.
  LookupC1C2, ///< `lookup_2c` on Gaudi.
  LdL,        ///< a: the address.
  LdG,        ///< a: AD; e: LD_PARTIAL_REG if only some lanes are filled.
  Prefetch,   ///< a: AD.
  LdLV,       ///< The address is a on Gaudi, and a + b on Goya, where b is an S register.
  LdLVLow,
  LdLVHigh,
  LdTnsr, ///< a: I; b: the tensor, an immediate or S27; e: S30 if the load is partial.
  LdTnsrLow,
  LdTnsrHigh,
  LdDirect, ///< `ld_tnsr direct`: a and b are the low and high words of an address.
  StL,      ///< Every store has the address operands of its load, and its data in c.
  StG,
  StLV,
  StLVLow,
  StLVHigh,
  StTnsr, ///< b: an immediate or S28; d: S29 to read, modify and write; e: S31 if partial.
  StTnsrLow,
  StTnsrHigh,
  StTnsrScalar,  ///< c is a scalar, or absent if a squeeze counter is stored.
  StTnsrSqueeze, ///< Stores the lanes that its predicate picks, side by side.
  StDirect,
  Event, ///< a: the payload.
  Aso,
  CacheFlush,
  CacheInvalidate,
};
inline constexpr size_t kOpCount = static_cast<size_t>(Op::CacheInvalidate) + 1;

enum class OpClass : uint8_t {
  Control, ///< NOP, HALT, DBG, LOOP and the jumps.
  Jump,
  Rounds,   ///< On floats, it rounds as the CSR says.
  Commutes, ///< a and b may be exchanged.
  Product,
  Lanewise,  ///< Plain arithmetic, logic, a shift or a compare, of a and b.
  SlowIndex, ///< Reads index registers a stage early.
  Compare,
  Convert,
  Select,
  PairSelect,
  DivideStep,
  GroupMove,
  Untyped, ///< Its intrinsics have a type, and the instruction has none.
  Load,    ///< Its result comes from a memory.
  Store,   ///< It writes a memory.
  Lookup,
  LocalVector,
  Tensor, ///< Reaches a tensor through an index register and a descriptor.
  Direct, ///< Reaches one through an address in two scalars.
  Cache,  ///< ASO, and the cache operations.
  LowHalf,
  HighHalf,
};

inline constexpr auto kOpClasses = [] {
  std::array<Set<OpClass>, kOpCount> classes{};
  const auto rows = [&](std::initializer_list<Op> ops, Set<OpClass> columns) {
    for (const Op op : ops)
      classes[static_cast<size_t>(op)] = classes[static_cast<size_t>(op)] | columns;
  };
  using C = OpClass;
  using enum Op;
  rows({Nop, Halt, Dbg, Loop}, {C::Control});
  rows({Jmpr, Jmpa}, {C::Control, C::Jump});
  rows({Mac, Madd}, {C::Rounds, C::Commutes, C::Product});
  rows({Mul}, {C::Rounds, C::Commutes, C::Product, C::Lanewise});
  rows({Add}, {C::Rounds, C::Commutes, C::Lanewise});
  rows({Sub}, {C::Rounds, C::Lanewise});
  rows({Max, Min, Or, And, Xor}, {C::Commutes, C::Lanewise, C::SlowIndex});
  rows({Abs, Not, MovIrfDim}, {C::SlowIndex});
  rows({Shr, Shl}, {C::Lanewise});
  rows({CmpEq, CmpNeq, CmpLess, CmpLeq, CmpGrt, CmpGeq}, {C::Compare, C::Lanewise});
  rows({Convert}, {C::Convert});
  rows({ConvertInt32, ConvertUint32, ConvertInt16, ConvertUint16, ConvertInt8, ConvertUint8},
       {C::Convert, C::Untyped});
  rows({SelEq, SelNeq, SelLess, SelLeq, SelGrt, SelGeq}, {C::Select});
  rows({Sel2Less, Sel2Leq, Sel2Grt, Sel2Geq}, {C::Select, C::PairSelect});
  rows({UdivStep, Udiv4Step}, {C::DivideStep});
  rows({MovDualGroup, MovDualGroupAll, MovDualGroupUnpack, MovDualGroupPack, MovGroup},
       {C::GroupMove, C::Untyped});
  rows({Mov, GenAddr, PrmtIndx, Prefetch, Event}, {C::Untyped});
  rows({Lookup, LookupC0, LookupC1C2}, {C::Load, C::Lookup, C::Untyped});
  rows({LdL, LdG}, {C::Load, C::Untyped});
  rows({LdLV, LdLVLow, LdLVHigh}, {C::Load, C::LocalVector, C::Untyped});
  rows({LdTnsr, LdTnsrLow, LdTnsrHigh}, {C::Load, C::Tensor, C::Untyped});
  rows({LdDirect}, {C::Load, C::Direct, C::Untyped});
  rows({StL, StG}, {C::Store, C::Untyped});
  rows({StLV, StLVLow, StLVHigh}, {C::Store, C::LocalVector, C::Untyped});
  rows({StTnsr, StTnsrLow, StTnsrHigh, StTnsrScalar, StTnsrSqueeze},
       {C::Store, C::Tensor, C::Untyped});
  rows({StDirect}, {C::Store, C::Direct, C::Untyped});
  rows({Aso, CacheFlush, CacheInvalidate}, {C::Cache, C::Untyped});
  rows({LdLVLow, StLVLow, LdTnsrLow, StTnsrLow}, {C::LowHalf});
  rows({LdLVHigh, StLVHigh, LdTnsrHigh, StTnsrHigh}, {C::HighHalf});
  return classes;
}();

constexpr bool is(Op op, OpClass which) { return kOpClasses[static_cast<size_t>(op)].has(which); }
constexpr bool isJump(Op op) { return is(op, OpClass::Jump); }
constexpr bool isCompare(Op op) { return is(op, OpClass::Compare); }
constexpr bool isConvert(Op op) { return is(op, OpClass::Convert); }
constexpr bool isSelect(Op op) { return is(op, OpClass::Select); }
constexpr bool isLookup(Op op) { return is(op, OpClass::Lookup); }
constexpr bool isLoad(Op op) { return is(op, OpClass::Load); }
constexpr bool isStore(Op op) { return is(op, OpClass::Store); }
constexpr bool isLocalVectorLoad(Op op) { return is(op, OpClass::LocalVector) && isLoad(op); }
constexpr bool isLocalVectorStore(Op op) { return is(op, OpClass::LocalVector) && isStore(op); }
constexpr bool isTensorLoad(Op op) { return is(op, OpClass::Tensor) && isLoad(op); }
constexpr bool isTensorStore(Op op) { return is(op, OpClass::Tensor) && isStore(op); }

/// The instructions that test one relation.
struct Relation {
  const char* name;
  Op compare, select;
  Op pairSelect;   ///< NOP if there is none.
  size_t mirrored; ///< The relation with its operands exchanged.
};
inline constexpr std::array<Relation, 6> kRelations{{
    {"eq", Op::CmpEq, Op::SelEq, Op::Nop, 0},
    {"neq", Op::CmpNeq, Op::SelNeq, Op::Nop, 1},
    {"less", Op::CmpLess, Op::SelLess, Op::Sel2Less, 4},
    {"leq", Op::CmpLeq, Op::SelLeq, Op::Sel2Leq, 5},
    {"grt", Op::CmpGrt, Op::SelGrt, Op::Sel2Grt, 2},
    {"geq", Op::CmpGeq, Op::SelGeq, Op::Sel2Geq, 3},
}};

/// Of a compare or a select: its place in `kRelations`.
constexpr size_t relationOf(Op op) {
  size_t index = 0;
  while (op != kRelations[index].compare && op != kRelations[index].select &&
         op != kRelations[index].pairSelect)
    ++index;
  return index;
}

} // namespace tw::tpc
