#include "tpc/frontend/select/IntrinsicCalls.h"

#include "tpc/frontend/language/Switches.h"
#include "tpc/frontend/select/Conversions.h"

#include <fmt/format.h>

namespace tw::tpc::frontend {
namespace {

/// Where things are in the configuration space.
struct ConfigurationLayout {
  uint32_t descriptorBytes, dimensionBytes, semaphore, roundingMode;
};
constexpr ConfigurationLayout kGoyaLayout{0x4c, 12, 0x808, 0x7fc},
    kGaudiLayout{0x38, 8, 0x908, 0x8fc};
constexpr uint32_t kDescriptors = 0x400, kPaddingOffset = 8, kSizeOffset = 0x10,
                   kStrideOffset = 0x14;

Source special(uint32_t number) { return {Kind::VSpecial, Operand::reg(Kind::VSpecial, number)}; }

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
  case Op::LdTnsr:
    return operation.e.file != Kind::None;
  case Op::Mov:
    return call.intrinsic.find(Use::Flavor) && with.get(Switch::Flavor) != 8;
  case Op::Mac:
  case Op::Msac:
  case Op::UdivStep:
  case Op::Udiv4Step:
  case Op::CalcFpSpecial:
  case Op::Pack:
  case Op::Unpack:
  case Op::MovDualGroup:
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

class CallSelector {
public:
  CallSelector(Emitter& emitter, Job& job, const Call& call)
      : emitter(emitter), job(job), call(call), row(call.intrinsic) {}

  Sources run() {
    for (const Intrinsic::Parameter& parameter : row.parameters)
      if (mustBeConstant(parameter.use) && !call.arguments[parameter.position].isConstant())
        refuse(parameter, "must be a constant integer",
               "it is part of the instruction, so it must be known after inlining and unrolling");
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
      move.details.dest = special(kLfsr).operand;
      return emitter.emit(move);
    }
    default:
      return configuration();
    }
  }

private:
  [[noreturn]] void refuse(const Intrinsic::Parameter& parameter, std::string_view fault,
                           std::string hint = {}) const {
    fail(emitter.location(),
         fmt::format("argument '{}' to '{}' {}", parameter.name, row.name, fault), std::move(hint));
  }

  void ignore(uint32_t bits) const {
    if (bits == 0)
      return;
    const std::string message = fmt::format("switch {:#x} does not apply to '{}'", bits, row.name);
    if (row.op == Op::Mac)
      fail(emitter.location(), message,
           "mac takes SW_NEG, and on integers SW_SAT; the accumulator comes before the switches");
    job.warn(emitter.location(), message + ", and is ignored");
  }

  Sources members(Use use) const {
    const Intrinsic::Parameter* parameter = row.find(use);
    if (!parameter)
      return {};
    const auto first = call.arguments.begin() + parameter->position;
    return {first, first + parameter->type->members};
  }

  Source argument(Use use) const { return row.find(use) ? members(use).front() : Source{}; }

  uint32_t bounded(const Intrinsic::Parameter& parameter, uint32_t most) const {
    const uint32_t value = call.arguments[parameter.position].operand.value;
    if (value > most)
      refuse(parameter, fmt::format("is {}, but must be from 0 to {}", int32_t(value), most));
    return value;
  }

  Source guard() {
    const Source predicate = argument(Use::Predicate), polarity = argument(Use::Polarity);
    if (predicate.file == Kind::None || polarity.isConstant())
      return polarity.is(1) ? !predicate : predicate;
    return emitter.select(polarity, !predicate, predicate);
  }

  Sources moveSpecial(uint32_t number) {
    Operation move{.op = Op::Mov, .result = Kind::V, .a = special(number), .guard = guard()};
    if (!move.guard.is(1))
      move.tied = members(Use::Tied);
    return emitter.emit(move);
  }

  Sources tuple(uint32_t word) {
    constexpr uint32_t kRounding = 7 << kRoundingShift;
    ignore(word & ~(kSwitchLinear | kRounding));
    const auto rounding = static_cast<Rounding>((word & kRounding) >> kRoundingShift);
    const bool inOrder = word & kSwitchLinear;
    if (row.lowering == Lowering::ConvertTuple)
      return convertTuple(emitter, members(Use::A), row.type, row.result->lane, rounding, inOrder);
    return {narrowWithShift(emitter, row.op, members(Use::A), argument(Use::B), row.result->lane,
                            rounding, inOrder)};
  }

  Source configurationAddress() {
    const ConfigurationLayout& layout = emitter.arch == Arch::Goya ? kGoyaLayout : kGaudiLayout;
    if (!row.find(Use::Tensor))
      return Source::constant(Kind::S, row.lowering == Lowering::Semaphore ? layout.semaphore
                                                                           : layout.roundingMode);
    const auto times = [&](Use use, uint32_t most, uint32_t bytes) {
      if (argument(use).isConstant())
        bounded(*row.find(use), most);
      return emitter.binary(Op::Mul, Type::I32, argument(use), bytes);
    };
    Source offset = times(Use::Tensor, lastTensor(), layout.descriptorBytes);
    uint32_t field = kPaddingOffset;
    if (row.lowering != Lowering::Padding) {
      field = row.lowering == Lowering::DimSize ? kSizeOffset : kStrideOffset;
      offset = emitter.binary(Op::Add, Type::I32, offset,
                              times(Use::Dimension, kDims - 1, layout.dimensionBytes));
    }
    return emitter.binary(Op::Add, Type::I32, offset, kDescriptors + field);
  }

  Sources configuration() {
    Operation access{row.op, Type::None, row.result->file, configurationAddress()};
    access.set(Switch::Mmio);
    access.details.access.isVolatile = row.op == Op::StL || row.lowering == Lowering::Semaphore;
    if (row.op == Op::StL) {
      // A narrow padding value is repeated to fill the word.
      const unsigned bits = 8 * laneBytes(row.type);
      access.c = emitter.binary(Op::Mul, Type::U32, emitter.extend(argument(Use::C), bits, false),
                                static_cast<uint32_t>(~0U / ((1ULL << bits) - 1)));
    }
    return emitter.emit(access);
  }

  uint32_t lastTensor() const { return Options{.arch = emitter.arch}.maxTensors() - 1; }

  Source tensor(const Intrinsic::Parameter& parameter) {
    const Source number = argument(Use::Tensor);
    if (number.isConstant())
      return Source::field(bounded(parameter, lastTensor()));
    if (emitter.arch == Arch::Goya || row.op == Op::GenAddr)
      refuse(parameter, "must be a constant: a tensor parameter of the entry function",
             "only Gaudi's ld_tnsr and st_tnsr can choose a tensor at run time");
    return emitter.extend(number, 8, false);
  }

  void place(const Intrinsic::Parameter& parameter, Operation& operation) {
    const Source& value = call.arguments[parameter.position];
    switch (parameter.use) {
    case Use::A:
      operation.a = parameter.type->file == Kind::I ? emitter.index(members(Use::A)) : value;
      if (parameter.type->isTuple())
        operation.secondOfA = members(Use::A)[1];
      break;
    case Use::B:
      // A scalar shift count is a byte, and the instruction may read more.
      operation.b = value.file == Kind::S && (row.op == Op::Shl || row.op == Op::Shr)
                        ? emitter.extend(value, 8, false)
                        : value;
      break;
    case Use::C:
      operation.c = value;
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
    case Use::Immediate: {
      const uint32_t tables = emitter.arch == Arch::Goya ? 64 : 512;
      operation.b = Source::field(bounded(parameter, isLookup(row.op)            ? tables - 1
                                                     : row.op == Op::GetLutEntry ? 31
                                                                                 : ~0U));
      break;
    }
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
    if (isFloat(row.type) && isBetween(row.op, Op::Mac, Op::Sub))
      unused = row.op == Op::Add ? 3 : kSwitchSaturate;
    if (row.op == Op::Mul &&
        (row.result->file != Kind::S || isFloat(row.type) || laneBytes(row.type) != 4))
      unused |= kSwitchUpper32;
    ignore((word & unused) | applySwitches(emitter.arch, word & ~unused, operation.details));
    if (row.implied)
      operation.set(*row.implied);
  }

  Sources instruction(uint32_t word) {
    const Op op = row.op;
    const bool isTyped = op < Op::MovDualGroup || op == Op::Msac;
    const bool shifts = isConvert(op) && op != Op::Convert;
    Operation operation{op, isTyped && !shifts && op != Op::Mov ? row.type : Type::None,
                        row.result->file};
    setSwitches(operation, word);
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
    return finish(operation);
  }

  /// Emits the operation, or what stands in for it.
  Sources finish(Operation& operation) {
    const bool isVector = operation.result == Kind::V;
    switch (operation.op) {
    case Op::Mov:
      if (operation.a.file == operation.result)
        return {operation.tied.empty()
                    ? operation.a
                    : emitter.select(operation.guard, operation.a, operation.tied.front())};
      break;
    case Op::Abs:
      if (isFloat(row.type) && isVector) {
        operation.op = Op::FormFpNum;
        operation.b = operation.c = operation.a;
        operation.set(Switch::ForceSign0);
      } else if (isFloat(row.type)) {
        operation.op = Op::And;
        operation.b = Source::constant(Kind::S, row.type == Type::F32 ? 0x7fffffff : 0x7fff);
      }
      break;
    case Op::CalcFpSpecial:
      if (operation.details.get(Switch::Function) < static_cast<int>(FpFunction::Div))
        operation.b = operation.a;
      break;
    case Op::Convert:
      return emitConvert(emitter, operation.set(Switch::TargetType, row.result->lane));
    case Op::Nearbyint:
      if (emitter.arch == Arch::Goya)
        return {nearestOnGoya(operation)};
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

  Emitter& emitter;
  Job& job;
  const Call& call;
  const Intrinsic& row;
};

} // namespace

Sources selectCall(Emitter& emitter, Job& job, const Call& call) {
  return CallSelector(emitter, job, call).run();
}

} // namespace tw::tpc::frontend
