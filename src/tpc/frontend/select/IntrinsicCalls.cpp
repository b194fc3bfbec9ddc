#include "tpc/frontend/select/IntrinsicCalls.h"

#include "tpc/frontend/language/Switches.h"
#include "tpc/frontend/select/CallArguments.h"
#include "tpc/frontend/select/Conversions.h"

#include <fmt/format.h>

namespace tw::tpc::frontend {
namespace {

Source special(Kind file, uint32_t number) {
  const Kind kind = file == Kind::V ? Kind::VSpecial : Kind::SSpecial;
  return {kind, Operand::reg(kind, number)};
}

/// Whether an unpredicated instruction reads its destination or leaves some of it.
bool needsTiedOperand(const Operation& operation, const Call& call) {
  const mir::Instr& with = operation.details;
  const bool everyByte = operation.b.is(~0U);
  switch (operation.op) {
  case Op::Shuffle:
    return !call.writesEveryLane;
  case Op::MovGroup:
    return !everyByte || with.get(Switch::GroupEnable) != 3 ||
           with.get(Switch::DualGroupEnable) != 15;
  case Op::MovDualGroupAll:
    return !everyByte || with.get(Switch::WriteEnables) != 0xff;
  case Op::LdG:
  case Op::LdTnsr:
  case Op::LdDirect:
    return operation.e.file != Kind::None || with.has(Switch::Extent);
  case Op::Mov:
    return operation.result == Kind::AD ||
           (call.intrinsic.find(Use::Flavor) && with.get(Switch::Flavor) != 8);
  case Op::Mac:
  case Op::Msac:
  case Op::UdivStep:
  case Op::Udiv4Step:
  case Op::CalcFpSpecial:
  case Op::Pack:
  case Op::Unpack:
  case Op::MovDualGroup:
  case Op::MovDualGroupPack:
  case Op::MovDualGroupUnpack:
  case Op::LdTnsrLow:
  case Op::LdTnsrHigh:
  case Op::LdLVLow:
  case Op::LdLVHigh:
    return true;
  default:
    if (isLookup(operation.op))
      return with.has(Switch::LookupLane) || with.has(Switch::UpperHalf);
    return isConvert(operation.op) && operation.result == Kind::V && !with.has(Switch::AllLanes) &&
           laneBytes(call.intrinsic.result->lane) < laneBytes(call.intrinsic.type);
  }
}

class CallSelector : CallArguments {
public:
  CallSelector(Emitter& emitter, Job& job, const Call& call)
      : CallArguments(emitter, call), job(job) {}

  Sources run() {
    for (const Intrinsic::Parameter& parameter : row.parameters)
      if (mustBeConstant(parameter.use))
        requireConstant(parameter);
    const uint32_t word = argument(Use::Switches).operand.value;
    switch (row.lowering) {
    case Lowering::Instruction:
      return instruction(word);
    case Lowering::ConvertTuple:
    case Lowering::ShiftTuple:
      return tuple(word);
    case Lowering::SpaceOffset:
    case Lowering::SpaceSize:
      return emitter.dimensionsOf(
          emitter.of(emitter.function.input(Kind::I, row.lowering == Lowering::SpaceSize)));
    case Lowering::LaneId:
      return moveSpecial(kLaneId8 - laneBytes(row.type) / 2);
    case Lowering::ReadLfsr:
      ignore(word & ~kSwitchReadOnly);
      return moveSpecial(word & kSwitchReadOnly ? kLfsrNoChange : kLfsr);
    case Lowering::WriteLfsr: {
      Operation move{
          .op = Op::Mov, .a = emitter.of(emitter.inRegister(argument(Use::A))), .guard = guard()};
      move.details.dest = special(argument(Use::A).file, kLfsr).operand;
      move.type = move.a.file == Kind::S ? Type::F32 : Type::None;
      return emitter.emit(move);
    }
    case Lowering::LongIndex:
      fail(emitter.location(),
           "'long_irf_dim' needs coordinates of 44 bits, which are not supported",
           "mov_irf_dim reads a coordinate of 32 bits");
    default:
      return selectConfiguration(emitter, call);
    }
  }

private:
  void ignore(uint32_t bits) const {
    if (bits == 0)
      return;
    const std::string message = fmt::format("switch {:#x} does not apply to '{}'", bits, row.name);
    if (row.op == Op::Mac || row.op == Op::Madd)
      fail(emitter.location(), message,
           "mac takes SW_NEG, and on integers SW_SAT; the accumulator comes before the switches");
    job.warn(emitter.location(), message + ", and is ignored");
  }

  Sources moveSpecial(uint32_t number) {
    const Kind file = row.result->file;
    Operation move{.op = Op::Mov,
                   .type = file == Kind::S ? Type::F32 : Type::None,
                   .result = file,
                   .a = special(file, number),
                   .guard = guard()};
    if (!move.guard.is(1))
      move.tied = members(Use::Tied);
    return emitter.emit(move);
  }

  /// With one instruction for each tuple of the wider type.
  Sources wholeTuples(uint32_t word) {
    const Sources sources = members(Use::A);
    const Type to = row.result->lane;
    const Type from = row.op == Op::Convert         ? row.type
                      : row.op == Op::ConvertUint16 ? Type::U16
                                                    : Type::I32;
    Operation convert{
        row.op, row.op == Op::Convert ? from : Type::None, Kind::V, {}, argument(Use::B)};
    // The low bits would choose lanes, and kernels in use pass a stray 1 there.
    constexpr uint32_t kBelowRounding = (1 << kRoundingShift) - 1;
    ignore(word & kBelowRounding);
    setSwitches(convert, word & ~(kSwitchLinear | kBelowRounding));
    convert.set(Switch::AllLanes);
    if (row.op == Op::Convert)
      convert.set(Switch::TargetType, to);
    else
      convert.set(Switch::To16, laneBytes(to) == 2);
    Sources results;
    const unsigned each = std::max(laneBytes(from) / laneBytes(to), 1U);
    for (auto first = sources.begin(); first != sources.end(); first += each) {
      convert.a = *first;
      convert.restOfA = {first + 1, first + each};
      for (const Source& part : convertAllLanes(emitter, convert, from, to, word & kSwitchLinear))
        results.push_back(part);
    }
    return results;
  }

  Sources tuple(uint32_t word) {
    if (has(emitter.arch, Feature::EveryConversion))
      return wholeTuples(word);
    constexpr uint32_t kRounding = 7 << kRoundingShift;
    ignore(word & ~(kSwitchLinear | kRounding));
    const auto rounding = static_cast<Rounding>((word & kRounding) >> kRoundingShift);
    const bool inOrder = word & kSwitchLinear;
    if (row.lowering == Lowering::ConvertTuple)
      return convertTuple(emitter, members(Use::A), row.type, row.result->lane, rounding, inOrder);
    return {narrowWithShift(emitter, row.op, members(Use::A), argument(Use::B), row.result->lane,
                            rounding, inOrder)};
  }

  Source builtInTable(const Intrinsic::Parameter& parameter) const {
    requireConstant(parameter);
    return Source::field(
        bounded(parameter, (4U << generationOf(emitter.arch).tableNumberBits) - 1));
  }

  Source tensor(const Intrinsic::Parameter& parameter) {
    const Source number = argument(Use::Tensor);
    if (number.isConstant())
      return Source::field(bounded(parameter, lastTensor()));
    if (!has(emitter.arch, Feature::TensorControl) || row.op == Op::GenAddr)
      refuse(parameter, "must be a constant: a tensor parameter of the entry function",
             "only ld_tnsr and st_tnsr can choose a tensor at run time, and not on Goya");
    return emitter.extend(number, 8, false);
  }

  void place(const Intrinsic::Parameter& parameter, Operation& operation) {
    const Source& value = call.arguments[parameter.position];
    switch (parameter.use) {
    case Use::A:
      operation.a = parameter.type->file == Kind::I ? emitter.index(members(Use::A)) : value;
      if (parameter.type->isTuple())
        operation.restOfA = restOf(Use::A);
      break;
    case Use::B:
      // A scalar shift count is a byte, and the instruction may read more.
      operation.b = value.file == Kind::S && (row.op == Op::Shl || row.op == Op::Shr)
                        ? emitter.extend(value, 8, false)
                        : value;
      break;
    case Use::C:
      operation.c = value;
      operation.restOfC = restOf(Use::C);
      break;
    case Use::E:
      operation.e = value;
      break;
    case Use::D:
      operation.d = value;
      break;
    case Use::Tensor:
      operation.b = tensor(parameter);
      break;
    case Use::Offset: {
      const Source size = emitter.extend(argument(Use::Size), 8, false);
      operation.e =
          emitter.binary(Op::Or, Type::U32, size,
                         emitter.binary(Op::Shl, Type::U32, emitter.extend(value, 8, false), 8U));
      break;
    }
    case Use::Immediate:
      operation.b = Source::field(bounded(parameter, row.op == Op::GetLutEntry ? 31 : ~0U));
      break;
    case Use::Function:
      if (has(emitter.arch, Feature::UserTables) &&
          argument(Use::Switches).operand.value & kSwitchUserTable)
        operation.b = emitter.of(emitter.inRegister(value));
      else
        operation.b = builtInTable(parameter);
      break;
    case Use::Counter:
      operation.set(Switch::Counter, bounded(parameter, 7));
      break;
    case Use::Lane:
      operation.set(Switch::LaneSel,
                    bounded(parameter, laneBytes(row.type) / laneBytes(row.result->lane) - 1));
      break;
    case Use::Flavor:
      operation.set(Switch::Flavor, bounded(parameter, 8));
      break;
    case Use::Step:
      operation.set(Switch::Step, bounded(parameter, 31));
      break;
    case Use::FromGroup:
      operation.set(Switch::SourceDualGroup, bounded(parameter, 3));
      break;
    case Use::ToGroup:
      operation.set(Switch::DestDualGroup, bounded(parameter, 3));
      break;
    case Use::GroupSource:
      operation.set(Switch::Sources,
                    operation.details.get(Switch::Sources) >> 2 | bounded(parameter, 3) << 6);
      break;
    default:
      break;
    }
  }

  /// Sets the switches, except those that do not apply to the type.
  void setSwitches(Operation& operation, uint32_t word) {
    operation.details.op = row.op;
    uint32_t unused = 0;
    if (isFloat(row.type) && is(row.op, OpClass::Rounds))
      unused = row.op == Op::Add || row.op == Op::Mul ? 3 : kSwitchSaturate;
    if (row.op == Op::Mul &&
        (row.result->file != Kind::V || row.result->members != 2 || laneBytes(row.type) != 4))
      unused |= 3;
    if (row.op == Op::Mul &&
        (row.result->file != Kind::S || isFloat(row.type) || laneBytes(row.type) != 4))
      unused |= kSwitchUpper32;
    ignore((word & unused) | applySwitches(emitter.arch, word & ~unused, operation.details));
    for (const auto& [which, value] : row.implied)
      operation.set(which, value);
    // These would write registers that the result has no room for.
    const mir::Instr& set = operation.details;
    if (set.has(Switch::Increment) || (row.op == Op::LdG && set.has(Switch::Wide)) ||
        (isLookup(row.op) && set.has(Switch::X2)) ||
        (set.get(Switch::Division) >= uint8_t(DivideMode::Both) && row.implied.empty()))
      fail(emitter.location(),
           fmt::format("the switches {:#x} are not supported with '{}'", word, row.name),
           set.has(Switch::Increment) ? "the intrinsics whose names have _inc move a pointer" : "");
  }

  /// The size of a tensor's elements, for an access whose lanes are those elements; otherwise 0.
  uint32_t expectedBytes(const Operation& access) const {
    const bool isElement = (row.op == Op::LdG && access.e.file == Kind::None) || row.op == Op::StG;
    const bool changesWidth = access.details.has(Switch::Pack) ||
                              access.details.has(Switch::Unpack) ||
                              access.details.has(Switch::Wide);
    const bool hasLanes = row.type != Type::Bool && row.type != Type::None;
    return (isElement || is(row.op, OpClass::Tensor)) && hasLanes && !changesWidth
               ? laneBytes(row.type)
               : 0;
  }

  Sources instruction(uint32_t word) {
    const Op op = row.op;
    const bool shifts = isConvert(op) && op != Op::Convert;
    const bool takesTuple =
        isConvert(op) && row.parameters.front().type->members != row.result->members;
    Operation operation{op, is(op, OpClass::Untyped) ? Type::None : row.type, row.result->file};
    setSwitches(operation, takesTuple ? word & ~kSwitchLinear : word);
    for (const Intrinsic::Parameter& parameter : row.parameters)
      place(parameter, operation);
    operation.guard = guard();
    if (!operation.guard.is(operation.guard.file == Kind::SP ? 1 : ~0U) ||
        needsTiedOperand(operation, call))
      operation.tied = members(Use::Tied);
    if (shifts)
      operation.set(Switch::To16, laneBytes(row.result->lane) == 2);
    operation.details.access.isVolatile = call.isVolatile || operation.details.has(Switch::Mmio);
    operation.details.access.elementBytes = laneBytes(row.type);
    operation.details.facts = {.elementBytes = expectedBytes(operation), .divides = call.divides};
    if (op == Op::Convert)
      operation.set(Switch::TargetType, row.result->lane);
    return takesTuple ? convertAllLanes(emitter, operation, row.type, row.result->lane,
                                        word & kSwitchLinear)
                      : finish(operation);
  }

  /// Emits the operation, or what stands in for it.
  Sources finish(Operation& operation) {
    const bool isVector = operation.result == Kind::V;
    switch (operation.op) {
    case Op::Mov:
      if (operation.a.file == operation.result) {
        Sources results = members(Use::A);
        for (size_t member = 0; member < operation.tied.size(); ++member)
          results[member] =
              emitter.select(operation.guard, results[member], operation.tied[member]);
        return results;
      }
      break;
    case Op::Abs:
      if (isFloat(row.type) && isVector) {
        operation.op = Op::FormFpNum;
        operation.b = operation.c = operation.a;
        operation.set(Switch::ForceSign0);
      } else if (isFloat(row.type)) {
        operation.op = Op::And;
        operation.b = Source::constant(Kind::S, (1U << (laneBits(row.type) - 1)) - 1);
      }
      break;
    case Op::CalcFpSpecial:
      if (operation.details.get(Switch::Function) < static_cast<int>(FpFunction::Div))
        operation.b = operation.a;
      break;
    case Op::Convert:
      return emitConvert(emitter, operation);
    case Op::Nearbyint:
      if (has(emitter.arch, Feature::FaultyNearbyint))
        return {nearestOnGoya(operation)};
      if (isVector && has(emitter.arch, Feature::EveryConversion) &&
          (!kByteFloats.has(row.type) || operation.details.has(Switch::AlsoConverts)))
        operation.set(Switch::TargetType, integerOf(laneBytes(row.type), true));
      break;
    case Op::Lookup:
    case Op::LookupC0:
    case Op::LookupC1C2:
      // A result that begins as something else cannot share a register with the indices.
      if (has(emitter.arch, Feature::LookupClobbersIndex) &&
          !operation.details.has(Switch::LookupLane))
        return lookUpElsewhere(operation);
      break;
    case Op::PrmtIndx:
      operation.b = emitter.of(emitter.inRegister(operation.b));
      if (!operation.tied.empty())
        operation.tied = {emitter.index(operation.tied)};
      return emitter.dimensionsOf(emitter.one(operation));
    default:
      break;
    }
    return emitter.emit(operation);
  }

  Sources lookUpElsewhere(Operation& lookup) {
    lookup.tied.resize(row.result->members, Source{Kind::V});
    for (Source& old : lookup.tied)
      if (old.isUndefined() || old.isConstant() || old == lookup.a) {
        Operation copy{Op::Or, Type::U32, Kind::V, old.isUndefined() ? lookup.a : old,
                       Source::constant(Kind::V, 0)};
        old = emitter.one(copy);
      }
    return emitter.emit(lookup);
  }

  /// Goya's NEARBYINT is wrong where the exponent is -32, so there it is given twice the value.
  /// That rounds alike in every mode.
  Source nearestOnGoya(Operation& operation) {
    const Source value = operation.a;
    const Source exponent = emitter.one({Op::ExtractExp, Type::F32, value.file, value});
    operation.a = emitter.one({.op = Op::Add,
                               .type = Type::I32,
                               .result = value.file,
                               .a = value,
                               .b = Source::constant(value.file, 1 << 23),
                               .guard = emitter.compare(Op::CmpEq, Type::I32, exponent,
                                                        Source::constant(value.file, -32U)),
                               .tied = {value}});
    return emitter.one(operation);
  }

  Job& job;
};

} // namespace

Sources selectCall(Emitter& emitter, Job& job, const Call& call) {
  return CallSelector(emitter, job, call).run();
}

} // namespace tw::tpc::frontend
