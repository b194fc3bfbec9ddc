// Latencies, and the rules within and between bundles.
//
// A result is ready at a stage P of the pipeline. An operand is read at a stage R, and can be
// bypassed from stage B on. The latency is max(P, B) - R + 1, and at least 1. The table has P for
// each form and a class for each operand; this file has R and B of each class, and the exceptions.
#include "tpc/isa/Timing.h"

#include "tpc/isa/Layout.h"

#include <algorithm>

namespace tw::tpc {
namespace {

constexpr std::array kOperandRoles{Role::Dest, Role::A, Role::B, Role::C, Role::D, Role::E};

bool isFloatProduct(const Instruction& instruction) {
  return (instruction.op == Op::Mac || instruction.op == Op::Mul) && isFloat(instruction.type);
}

bool isTwoCycleLookup(Arch arch, Op op) {
  return isLookup(op) && (arch == Arch::Goya || op != Op::Lookup);
}

bool usesLfsr(const Instruction& instruction) {
  return instruction.rounding() == Rounding::Stochastic ||
         std::ranges::any_of(kOperandRoles, [&](Role role) {
           const Operand& operand = instruction[role];
           return (operand.kind == Kind::VSpecial || operand.kind == Kind::SSpecial) &&
                  operand.value <= kLfsrNoChange;
         });
}

bool usesRounding(const Instruction& instruction) {
  return instruction.rounding() == Rounding::Csr ||
         (isBetween(instruction.op, Op::Mac, Op::Sub) && isFloat(instruction.type));
}

bool writesEveryLane(const Instruction& instruction) {
  const auto is = [&](Switch which, uint8_t value) { return instruction.get(which) == value; };
  const bool everyByte = instruction.b.value == 0xffffffff;
  if (instruction.dest.kind == Kind::I)
    return instruction.op == Op::PrmtIndx || is(Switch::Dims, kAllDims);
  if (instruction.op == Op::CalcFpSpecial)
    return false;
  if (instruction.dest.kind != Kind::V && instruction.dest.kind != Kind::VP)
    return true;
  switch (instruction.op) {
  case Op::Convert:
    return instruction.has(Switch::AllLanes) ||
           laneBytes(instruction.targetType()) >= laneBytes(instruction.type);
  case Op::Mov:
    return instruction.dest.kind != Kind::VP || instruction.a.kind == Kind::VP ||
           instruction.a.kind == Kind::SP || is(Switch::Flavor, 8);
  case Op::MovGroup:
    return everyByte && is(Switch::GroupEnable, 0b11) && is(Switch::DualGroupEnable, 0b1111);
  case Op::MovDualGroupAll:
    return everyByte && is(Switch::WriteEnables, 0xff);
  case Op::Lookup:
  case Op::LookupC0:
  case Op::LookupC1C2:
    return is(Switch::LookupLane, 0) && !instruction.has(Switch::UpperHalf);
  case Op::LdTnsr:
    return !instruction.e.present();
  case Op::ConvertInt32:
  case Op::ConvertUint32:
  case Op::ConvertInt16:
  case Op::ConvertUint16:
  case Op::Shuffle:
  case Op::Pack:
  case Op::Unpack:
  case Op::MovDualGroup:
  case Op::LdLVLow:
  case Op::LdLVHigh:
  case Op::LdTnsrLow:
  case Op::LdTnsrHigh:
    return false;
  default:
    return true;
  }
}

Consumer consumerOf(const Form& form, const OperandForm& expected, Kind kind) {
  if (kind == Kind::I) {
    const bool isSlow = isBetween(form.op, Op::Max, Op::Not) || form.op == Op::MovIrfDim;
    return isSlow ? Consumer::SlowIndex : Consumer::QuickIndex;
  }
  if (kind == Kind::SP || kind == Kind::VP) {
    if (expected.consumer == Consumer::Ordinary)
      return Consumer::Predicate;
    return expected.consumer == Consumer::AtOnce ? Consumer::LatePredicate
                                                 : Consumer::EarlyPredicate;
  }
  const bool crosses =
      kind == Kind::S && form.inVectorPipe && expected.coding != OperandForm::Coding::Implied;
  return crosses ? Consumer::AtOnce : expected.consumer;
}

uint8_t dimsRead(const Instruction& instruction) {
  if (instruction.op == Op::MovIrfDim)
    return 1 << instruction.get(Switch::Dim);
  const bool isMasked = instruction.dest.kind == Kind::I && instruction.op != Op::PrmtIndx;
  return isMasked ? instruction.get(Switch::Dims) : kAllDims;
}

/// The S or SP register whose value an instruction takes into the vector pipe, if any.
Operand crossingScalar(const Instruction& instruction) {
  const bool takesOne = instruction.slot == Slot::Vpu || isLocalVectorLoad(instruction.op) ||
                        (instruction.op == Op::Mov &&
                         Kinds{Kind::V, Kind::VSpecial, Kind::VP}.has(instruction.dest.kind));
  if (takesOne)
    for (const Operand& operand : {instruction.b, instruction.a, instruction.d})
      if (Kinds{Kind::S, Kind::SSpecial, Kind::SP}.has(operand.kind))
        return operand;
  return {};
}

bool usesFieldD(Op op) { return isSelect(op) || op == Op::FormFpNum || op == Op::Msac; }

/// `x` is in the earlier slot.
const char* sharedFieldClash(Arch arch, const Instruction& x, const Instruction& y,
                             Strictness strictness) {
  const Fields first = fieldsOf(arch, formOf(arch, x), x);
  const Fields second = fieldsOf(arch, formOf(arch, y), y);
  const auto differ = [&](Field inFirst, Field inSecond) {
    return first.used.has(inFirst) && second.used.has(inSecond) &&
           first[inFirst] != second[inSecond];
  };
  if (differ(Field::Imm, Field::Imm))
    return "a bundle holds one immediate, and they need two";
  if (x.slot == Slot::Load && y.slot == Slot::Store &&
      (x.predicate != y.predicate || x.polarity != y.polarity))
    return "the LOAD and STORE slots share one predicate";

  const bool isCautious = strictness == Strictness::Vendor;
  // Even with the tensor's number in S27, the vendor keeps the field for the load.
  if (x.slot == Slot::Load && y.slot == Slot::Vpu &&
      (differ(Field::B, Field::D) || (isCautious && second.used.has(Field::C) &&
                                      (first.used.has(Field::B) || isTensorLoad(x.op)))))
    return "the LOAD slot's B and the VPU's D are one field";
  if (x.slot == Slot::Vpu && y.slot == Slot::Store &&
      (differ(Field::C, Field::C) || differ(Field::C, Field::Dest) ||
       (isCautious && first.used.has(Field::C) &&
        (second.used.has(Field::C) || second.used.has(Field::Dest)))))
    return "the VPU's C and the STORE slot's data or destination are one field";
  return nullptr;
}

const char* memoryClash(Arch arch, Op load, Op store, Strictness strictness) {
  const bool loadsLocally = load == Op::LdL || isLocalVectorLoad(load) || isLookup(load);
  const bool storesLocally = store == Op::StL || isLocalVectorStore(store);
  if (loadsLocally && storesLocally)
    return "local memory has one port";
  if ((load == Op::LdG && (store == Op::StG || isBetween(store, Op::Aso, Op::CacheInvalidate))) ||
      (load == Op::Prefetch && store == Op::StG))
    return "the data cache takes one request per bundle";
  if (strictness == Strictness::Vendor &&
      (loadsLocally || load == Op::LdG || load == Op::Prefetch) &&
      (storesLocally || store == Op::StG))
    return "scalar and local accesses are kept apart";
  return nullptr;
}

// Where the vendor's compiler enforces less than the rule that it cites, its code must still run.
// So the simulator's level stops at what it enforces, and our compiler keeps the whole rule.

const char* afterJump(const Instruction& jump, const Instruction& second, unsigned distance,
                      bool wholeRule) {
  const bool converts = isConvert(second.op) && (wholeRule || second.op != Op::ConvertInt16);
  if (distance == 1 && jump.isPredicated() && second.slot != Slot::Vpu)
    return "the bundle after a predicated jump may use only the VPU slot";
  if (distance < 3 && second.op == Op::Halt)
    return "at least two bundles lie between a jump and HALT";
  if (distance < 3 && (second.op == Op::Aso || (converts && second.slot == Slot::Spu)))
    return "an ASO or a scalar convert is at least 3 bundles after a jump";
  return nullptr;
}

bool avoidsCacheInvalidate(Arch arch, Op op, bool wholeRule) {
  return isTwoCycleLookup(arch, op) && (wholeRule || op != Op::Lookup);
}

const char* afterLookup(Arch arch, Op lookup, const Instruction& second, bool wholeRule) {
  if (second.op == Op::CacheInvalidate && avoidsCacheInvalidate(arch, lookup, wholeRule))
    return "CACHE_INVALIDATE may not directly follow a two-cycle lookup";
  if (wholeRule ? isLocalVectorStore(second.op) : second.op == Op::StLV)
    return "a local vector store may not directly follow a lookup";
  if (isTwoCycleLookup(arch, lookup) && (second.slot == Slot::Load || usesFieldD(second.op)))
    return "this lookup takes two cycles: the next bundle may have no LOAD instruction, and no VPU "
           "instruction that uses D";
  return nullptr;
}

const char* afterMmioStore(const Instruction& second, unsigned distance) {
  if (distance < 3 && usesRounding(second))
    return "the rounding mode may be used only 3 bundles after an MMIO store";
  if (distance < 2 &&
      (second.op == Op::GenAddr || second.op == Op::Aso || isTensorLoad(second.op) ||
       isTensorStore(second.op) || second.has(Switch::Mmio) || usesLfsr(second)))
    return "a tensor, MMIO, ASO or LFSR access may not directly follow an MMIO store";
  return nullptr;
}

bool isMmioStore(Arch arch, const Instruction& instruction) {
  return arch == Arch::Gaudi && instruction.op == Op::StL && instruction.has(Switch::Mmio);
}

} // namespace

unsigned latency(Producer producer, Consumer consumer) {
  if ((producer == Producer::FloatMac && consumer == Consumer::Accumulator) ||
      (producer == Producer::FloatMacFp32 && consumer == Consumer::AccumulatorFp32))
    return 4;
  if (producer == Producer::Stage1 && consumer == Consumer::QuickIndex)
    return 1;
  struct Stages {
    int read, bypass;
  };
  constexpr std::array<int, kProducerCount> ready{1, 2, 3, 4, 5, 6, 5, 5, 3};
  constexpr std::array<Stages, kConsumerCount> stages{{
      {0, 3}, // Ordinary
      {1, 4}, // Late
      {0, 4}, // LoopStep
      {6, 6}, // AtOnce
      {0, 6}, // Stored
      {0, 3}, // Accumulator
      {0, 3}, // AccumulatorFp32
      {0, 0}, // QuickIndex
      {0, 0}, // SlowIndex
      {2, 0}, // LatePredicate
      {1, 0}, // Predicate
      {0, 0}, // EarlyPredicate
      {0, 4}, // AsoPredicate
  }};
  const auto [read, bypass] = stages[static_cast<size_t>(consumer)];
  const int distance = std::max(ready[static_cast<size_t>(producer)], bypass) - read + 1;
  return std::max(distance, 1) + (producer == Producer::Lookup ? 1 : 0);
}

Effects effects(Arch arch, const Instruction& instruction) {
  const Form& form = formOf(arch, instruction);
  Effects result{.usesLfsr = usesLfsr(instruction), .usesRounding = usesRounding(instruction)};
  const auto read = [&](Role role, Consumer consumer) {
    const Operand& reg = instruction[role];
    const bool isConstant = (reg.kind == Kind::SP || reg.kind == Kind::VP) && reg.value == 0;
    if (fileSize(reg.kind) != 0 && !isConstant)
      result.reads.push_back({role, reg, reg.kind == Kind::I ? dimsRead(instruction) : kAllDims,
                              consumer, form.inVectorPipe && consumer != Consumer::Stored});
  };
  for (const OperandForm& expected : form.operands)
    if (expected.role != Role::Dest)
      read(expected.role, consumerOf(form, expected, instruction[expected.role].kind));

  if (instruction.op == Op::Mac && isFloat(instruction.type))
    read(Role::Dest,
         instruction.has(Switch::AccFp32) ? Consumer::AccumulatorFp32 : Consumer::Accumulator);
  else if (instruction.op == Op::Mac || instruction.op == Op::Msac ||
           isBetween(instruction.op, Op::UdivStep, Op::Udiv4Step))
    read(Role::Dest, Consumer::Ordinary);

  if (arch == Arch::Gaudi && instruction.has(Switch::VectorPipe))
    read(Role::Predicate, Consumer::AsoPredicate);
  else
    read(Role::Predicate,
         instruction.predicate.kind == Kind::VP ? form.vectorGuard : form.scalarGuard);

  if (fileSize(instruction.dest.kind) != 0) {
    const bool isMasked = instruction.dest.kind == Kind::I && instruction.op != Op::PrmtIndx;
    result.write = {instruction.dest, isMasked ? instruction.get(Switch::Dims) : kAllDims,
                    form.on(arch).ready,
                    instruction.isPredicated() || !writesEveryLane(instruction)};
  }
  return result;
}

unsigned writeDistance(Arch arch, const Instruction& first, const Instruction& second,
                       Strictness strictness) {
  const bool isLoad = isBetween(first.op, Op::Lookup, Op::LdTnsrHigh);
  const bool computes =
      second.slot == Slot::Spu || second.slot == Slot::Vpu || second.op == Op::Mov;
  const bool isPredicate = first.dest.kind == Kind::SP || first.dest.kind == Kind::VP;
  if (isLoad && computes && (isPredicate || strictness == Strictness::Vendor))
    return 3;
  return arch == Arch::Gaudi && isFloatProduct(first) ? 2 : 1;
}

const char* slotClash(Arch arch, const Instruction& x, const Instruction& y,
                      Strictness strictness) {
  if (x.isNop() || y.isNop())
    return nullptr;
  if (x.op == Op::Loop || y.op == Op::Loop)
    return "a LOOP takes the whole bundle";
  if (x.slot == y.slot)
    return "they need the same slot";
  if (x.slot > y.slot)
    return slotClash(arch, y, x, strictness);
  if (const char* rule = sharedFieldClash(arch, x, y, strictness))
    return rule;
  if (strictness == Strictness::Encoding)
    return nullptr;

  if (const char* rule = memoryClash(arch, x.op, y.op, strictness))
    return rule;
  if (x.slot == Slot::Load && y.slot == Slot::Vpu && crossingScalar(y).present()) {
    const Operand other = crossingScalar(x);
    const bool isLoad = isLocalVectorLoad(x.op);
    if (strictness == Strictness::Vendor
            ? other.present() || isLoad
            : other.present() && other != crossingScalar(y) && (arch == Arch::Goya || !isLoad))
      return "one scalar value reaches the vector pipe per bundle";
  }
  if (x.op == Op::Mul && x.dest.kind == Kind::I && y.slot == Slot::Store &&
      (y.op == Op::SetIndx || y.op == Op::PrmtIndx || y.op == Op::GenAddr || isTensorStore(y.op)))
    return "a multiply of index registers excludes the STORE slot's use of them";
  if (arch == Arch::Goya && usesLfsr(x) && usesLfsr(y))
    return "two accesses to the LFSR are at least 4 bundles apart";
  return nullptr;
}

const char* distanceRule(Arch arch, const Instruction& first, const Instruction& second,
                         unsigned distance, Strictness strictness) {
  if (second.isNop() || distance == 0 || strictness == Strictness::Encoding)
    return nullptr;
  if (arch == Arch::Goya && distance < 4 && usesLfsr(first) && usesLfsr(second))
    return "two accesses to the LFSR are at least 4 bundles apart";
  const bool wholeRule = strictness == Strictness::Vendor;
  if (isJump(first.op))
    return afterJump(first, second, distance, wholeRule);
  if (isMmioStore(arch, first))
    return afterMmioStore(second, distance);
  if (isTensorStore(first.op) && isTensorLoad(second.op) && distance == 4)
    return "a tensor load may not come exactly 4 bundles after a tensor store";
  if (first.op == Op::Udiv4Step && second.op == Op::Udiv4Step && distance < 7)
    return "two UDIV_4STEPs are at least 7 bundles apart";
  if (distance > 1)
    return nullptr;
  if (isLookup(first.op))
    return afterLookup(arch, first.op, second, wholeRule);
  if (first.op == Op::CacheInvalidate && avoidsCacheInvalidate(arch, second.op, wholeRule))
    return "a two-cycle lookup may not directly follow CACHE_INVALIDATE";
  if ((first.op == Op::LdTnsrLow && (second.op == Op::LdTnsrHigh || second.op == Op::LdTnsr)) ||
      (first.op == Op::LdTnsrHigh && second.op == Op::LdTnsrLow))
    return "a load of half a vector may not be directly followed by a load of the other half";
  return nullptr;
}

uint8_t forbiddenDistances(Arch arch, const Instruction& first, const Instruction& second,
                           Strictness strictness) {
  uint8_t distances = 0;
  if (startsDistanceRule(arch, first))
    for (unsigned distance = 1; distance <= kMaxRuleDistance; ++distance)
      if (distanceRule(arch, first, second, distance, strictness))
        distances |= 1 << distance;
  return distances;
}

bool startsDistanceRule(Arch arch, const Instruction& first) {
  const Op op = first.op;
  return isJump(op) || isLookup(op) || isTensorStore(op) || isMmioStore(arch, first) ||
         op == Op::Udiv4Step || op == Op::CacheInvalidate || op == Op::LdTnsrLow ||
         op == Op::LdTnsrHigh || (arch == Arch::Goya && usesLfsr(first));
}

const char* delaySlotRule(Arch arch, const Instruction& instruction) {
  if (isJump(instruction.op) || instruction.op == Op::Loop || isLookup(instruction.op))
    return "the bundle after a LOOP may hold no jump, LOOP or lookup";
  if (arch == Arch::Goya && instruction.dest.kind == Kind::SP &&
      (instruction.op == Op::LdL || instruction.op == Op::LdG))
    return "on Goya the bundle after a LOOP may not load a scalar predicate";
  return nullptr;
}

} // namespace tw::tpc
