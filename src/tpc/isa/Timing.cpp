// What an instruction reads and writes, and the latencies between the two.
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

bool writesEveryLane(Arch arch, const Instruction& instruction) {
  const auto is = [&](Switch which, uint8_t value) { return instruction.get(which) == value; };
  const bool everyByte = instruction.b.value == 0xffffffff;
  if (instruction.dest.kind == Kind::I)
    return instruction.op == Op::PrmtIndx || is(Switch::Dims, kAllDims);
  // An address register keeps its attributes when it is given a number.
  if (instruction.op == Op::CalcFpSpecial ||
      (instruction.dest.kind == Kind::AD && instruction.a.kind == Kind::S))
    return false;
  if (instruction.dest.kind != Kind::V && instruction.dest.kind != Kind::VP)
    return true;
  switch (instruction.op) {
  case Op::Convert:
    return instruction.has(Switch::AllLanes) ||
           laneBytes(instruction.targetType()) >= laneBytes(instruction.type);
  case Op::Mov:
    return instruction.dest.kind != Kind::VP || instruction.a.kind == Kind::VP ||
           instruction.a.kind == Kind::V || instruction.a.kind == Kind::SP || is(Switch::Flavor, 8);
  case Op::MovGroup:
    return everyByte && is(Switch::GroupEnable, 0b11) && is(Switch::DualGroupEnable, 0b1111);
  case Op::MovDualGroupAll:
    return everyByte && is(Switch::WriteEnables, 0xff);
  case Op::Lookup:
  case Op::LookupC0:
  case Op::LookupC1C2:
    // Keeping the old value makes a compiler choose another register than that of the indices.
    return is(Switch::LookupLane, 0) && !instruction.has(Switch::UpperHalf) &&
           !has(arch, Feature::LookupClobbersIndex);
  case Op::LdG:
  case Op::LdTnsr:
  case Op::LdDirect:
    return !instruction.e.present() && instruction.extent() == Extent::Whole;
  case Op::ConvertInt32:
  case Op::ConvertUint32:
  case Op::ConvertInt16:
  case Op::ConvertUint16:
    return instruction.has(Switch::AllLanes);
  case Op::Shuffle:
  case Op::Pack:
  case Op::Unpack:
  case Op::MovDualGroup:
  case Op::MovDualGroupPack:
  case Op::MovDualGroupUnpack:
  case Op::LdLVLow:
  case Op::LdLVHigh:
  case Op::LdTnsrLow:
  case Op::LdTnsrHigh:
    return false;
  default:
    return true;
  }
}

/// Whether the scalar pipe reads the operand, even of an instruction of the vector pipe.
bool isReadEarly(Consumer consumer) {
  return consumer == Consumer::Stored || consumer == Consumer::Address;
}

Consumer consumerOf(const Form& form, const OperandForm& expected, Kind kind) {
  if (kind == Kind::I) {
    return is(form.op, OpClass::SlowIndex) ? Consumer::SlowIndex : Consumer::QuickIndex;
  }
  if (kind == Kind::SP || kind == Kind::VP) {
    if (expected.consumer == Consumer::Ordinary)
      return Consumer::Predicate;
    if (expected.consumer == Consumer::LocalData)
      return Consumer::LocalData;
    return expected.consumer == Consumer::AtOnce ? Consumer::LatePredicate
                                                 : Consumer::EarlyPredicate;
  }
  const bool crosses = kind == Kind::S && form.inVectorPipe && !isReadEarly(expected.consumer);
  return crosses ? Consumer::AtOnce : expected.consumer;
}

uint8_t dimsRead(const Instruction& instruction) {
  if (instruction.op == Op::MovIrfDim)
    return 1 << instruction.get(Switch::Dim);
  const bool isMasked = isCompare(instruction.op) ||
                        (instruction.dest.kind == Kind::I && instruction.op != Op::PrmtIndx);
  return isMasked ? instruction.get(Switch::Dims) : kAllDims;
}

} // namespace

bool usesLfsr(const Instruction& instruction) {
  return isRandom(instruction.rounding()) || std::ranges::any_of(kOperandRoles, [&](Role role) {
           const Operand& operand = instruction[role];
           return (operand.kind == Kind::VSpecial || operand.kind == Kind::SSpecial) &&
                  operand.value <= kLfsrNoChange;
         });
}

bool usesRounding(const Instruction& instruction) {
  return instruction.rounding() == Rounding::Csr ||
         (is(instruction.op, OpClass::Rounds) && isFloat(instruction.type));
}

unsigned latency(Producer producer, Consumer consumer, Strictness strictness) {
  // A result is forwarded to an addend only between registers that are both even or both odd,
  // which a scheduler cannot know.
  if (strictness != Strictness::Vendor &&
      (consumer == Consumer::Addend || consumer == Consumer::WideAddend))
    consumer = consumer == Consumer::Addend ? Consumer::Accumulator : Consumer::AccumulatorFp32;
  if ((producer == Producer::FloatMac && consumer == Consumer::Accumulator) ||
      (producer == Producer::FloatMacFp32 && consumer == Consumer::AccumulatorFp32))
    return 4;
  if (producer == Producer::Stage1 && consumer == Consumer::QuickIndex)
    return 1;
  struct Stages {
    int read, bypass;
  };
  constexpr std::array<int, kProducerCount> ready{1, 2, 3, 4, 5, 6, 5, 5, 3, 3, 11};
  constexpr std::array<Stages, kConsumerCount> stages{{
      {0, 3}, // Ordinary
      {1, 4}, // Late
      {0, 4}, // LoopStep
      {6, 6}, // AtOnce
      {0, 6}, // Stored
      {0, 3}, // Accumulator
      {0, 3}, // AccumulatorFp32
      {0, 3}, // Addend
      {0, 3}, // WideAddend
      {0, 3}, // Address
      {3, 0}, // LocalData
      {0, 0}, // QuickIndex
      {0, 0}, // SlowIndex
      {2, 0}, // LatePredicate
      {1, 0}, // Predicate
      {0, 0}, // EarlyPredicate
      {0, 4}, // AsoPredicate
  }};
  const auto [read, bypass] = stages[static_cast<size_t>(consumer)];
  const int distance = std::max(ready[static_cast<size_t>(producer)], bypass) - read + 1;
  return std::max(distance, 1) +
         (producer == Producer::Lookup || (producer == Producer::PlainLookup && distance == 4) ? 1
                                                                                               : 0);
}

Effects effects(Arch arch, const Instruction& instruction) {
  const Form& form = formOf(arch, instruction);
  Effects result{.usesLfsr = usesLfsr(instruction), .usesRounding = usesRounding(instruction)};
  const auto read = [&](Role role, Consumer consumer) {
    const Operand& reg = instruction[role];
    const bool isConstant = (reg.kind == Kind::SP || reg.kind == Kind::VP) && reg.value == 0;
    if (fileSize(reg.kind) != 0 && !isConstant)
      result.reads.push_back({role, reg, reg.kind == Kind::I ? dimsRead(instruction) : kAllDims,
                              consumer, form.inVectorPipe && !isReadEarly(consumer)});
  };
  for (const OperandForm& expected : form.operands)
    if (expected.role != Role::Dest)
      read(expected.role, consumerOf(form, expected, instruction[expected.role].kind));

  if (instruction.op == Op::Mac && isFloat(instruction.type))
    read(Role::Dest, instruction.has(Switch::AccFp32) || instruction.has(Switch::X2)
                         ? Consumer::AccumulatorFp32
                         : Consumer::Accumulator);
  else if (instruction.op == Op::Mac && kSinceGaudi2.has(arch))
    read(Role::Dest, Consumer::Late);
  else if (instruction.op == Op::Mac || instruction.op == Op::Msac ||
           is(instruction.op, OpClass::DivideStep))
    read(Role::Dest, Consumer::Ordinary);

  if (arch == Arch::Gaudi && instruction.has(Switch::VectorPipe))
    read(Role::Predicate, Consumer::AsoPredicate);
  else
    read(Role::Predicate,
         instruction.predicate.kind == Kind::VP ? form.vectorGuard : form.on(arch).scalarGuard);

  if (fileSize(instruction.dest.kind) != 0) {
    const bool isMasked = instruction.dest.kind == Kind::I && instruction.op != Op::PrmtIndx;
    result.write = {instruction.dest, isMasked ? instruction.get(Switch::Dims) : kAllDims,
                    form.on(arch).ready,
                    instruction.isPredicated() || !writesEveryLane(arch, instruction)};
  }
  if (instruction.has(Switch::Increment))
    result.increment = {instruction.a, kAllDims, Producer::Stage1, true};
  return result;
}

unsigned writeDistance(Arch arch, const Instruction& first, const Instruction& second,
                       Strictness strictness) {
  // A quotient arrives five stages after every other result has been written.
  if (first.op == Op::Udiv && second.op != Op::Udiv && strictness == Strictness::Vendor)
    return 7;
  const bool computes =
      second.slot == Slot::Spu || second.slot == Slot::Vpu || second.op == Op::Mov;
  const bool isPredicate = first.dest.kind == Kind::SP || first.dest.kind == Kind::VP;
  if (isLoad(first.op) && computes && (isPredicate || strictness == Strictness::Vendor))
    return 3;
  const Producer stage = formOf(arch, first).on(arch).ready;
  return stage == Producer::FloatMac || stage == Producer::FloatMacFp32 ? 2 : 1;
}

} // namespace tw::tpc
