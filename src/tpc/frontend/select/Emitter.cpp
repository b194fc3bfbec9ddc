#include "tpc/frontend/select/Emitter.h"

#include "tpc/backend/Machine.h"
#include "tpc/frontend/Job.h"
#include "tpc/isa/Encoding.h"
#include "tpc/isa/Table.h"

#include <algorithm>
#include <bit>

namespace tw::tpc::frontend {
namespace {

constexpr std::array<std::pair<Role, Source Operation::*>, 5> kOperands{{{Role::B, &Operation::b},
                                                                         {Role::D, &Operation::d},
                                                                         {Role::A, &Operation::a},
                                                                         {Role::C, &Operation::c},
                                                                         {Role::E, &Operation::e}}};

bool isPredicate(Kind file) { return file == Kind::SP || file == Kind::VP; }

uint32_t repeated(uint32_t bits, unsigned bytes) {
  if (bytes == 4)
    return bits;
  return bytes == 2 ? (bits & 0xffff) * 0x10001 : (bits & 0xff) * 0x01010101;
}

uint32_t extended(uint32_t bits, unsigned width, bool withSign) {
  const unsigned spare = 32 - width;
  return withSign ? static_cast<int32_t>(bits << spare) >> spare : bits << spare >> spare;
}

/// Whether the instruction reads only the low byte of each lane of the operand.
bool takesByte(const Operation& operation, Role role) {
  const Op op = operation.op;
  if (role == Role::B)
    return op == Op::Ash || (isConvert(op) && op != Op::Convert);
  if (role == Role::A)
    return operation.details.has(Switch::ExpIsNum);
  return op == Op::Msac;
}

/// The operand as an immediate or as a broadcast S register, if that means the same.
std::optional<Operand> shortcut(const Operation& operation, Role role, const Source& source) {
  if (!(role == Role::A   ? operation.restOfA
        : role == Role::C ? operation.restOfC
                          : Sources{})
           .empty())
    return {};
  if (source.file == Kind::S && source.isConstant())
    return source.operand;
  if (source.file != Kind::V || source.isUndefined() || source.operand.kind == Kind::V)
    return {};
  const bool isHalf = operation.op == Op::ConvertInt16 || operation.op == Op::ConvertUint16;
  const bool isQuarter = operation.op == Op::ConvertInt8 || operation.op == Op::ConvertUint8;
  const unsigned bytes = isHalf ? 2 : laneBytes(operation.type);
  // On all lanes there is a count for each lane of the result, and a scalar gives a word of them.
  if (role == Role::B && (operation.details.has(Switch::AllLanes) || isQuarter))
    return source.isConstant() &&
                   repeated(source.operand.value, isQuarter ? 1 : 4) == source.operand.value
               ? std::optional(source.operand)
               : std::nullopt;
  // Some forms take a scalar of their own, and a change of file has no broadcast.
  if (operation.a.file == Kind::S || operation.c.file == Kind::S ||
      (operation.op == Op::Mov && operation.result == Kind::VP))
    return {};
  const bool isByte = takesByte(operation, role);
  if (!source.isConstant()) {
    const unsigned own = laneBytes(source.lane);
    return own == bytes || (isByte && own < bytes) ? std::optional(source.operand) : std::nullopt;
  }
  const uint32_t bits = source.operand.value;
  if (repeated(bits, bytes) != bits)
    return {};
  return Operand::imm(extended(bits, isByte ? 8 : 8 * bytes, isByte || isSigned(operation.type)));
}

/// Moves a constant or a broadcast from A to B, where the operation allows.
void commute(Operation& operation) {
  const bool isSymmetric =
      !operation.details.has(Switch::X2) && !operation.details.has(Switch::AndNot) &&
      operation.e.file == Kind::None &&
      (!kByteFloats.has(operation.type) || is(operation.op, OpClass::Product) ||
       !is(operation.op, OpClass::Rounds));
  if (!isSymmetric || !shortcut(operation, Role::A, operation.a) ||
      shortcut(operation, Role::B, operation.b))
    return;
  const Op op = operation.op;
  if (isCompare(op) || (isSelect(op) && !is(op, OpClass::PairSelect))) {
    const Relation& mirrored = kRelations[kRelations[relationOf(op)].mirrored];
    operation.op = isCompare(op) ? mirrored.compare : mirrored.select;
  } else if (op == Op::Sub) {
    // Swapping and negating a float subtraction would change the sign of a zero result.
    if (isFloat(operation.type) || operation.details.has(Switch::Saturate) ||
        operation.details.has(Switch::Borrow))
      return;
    operation.set(Switch::Neg, !operation.details.has(Switch::Neg));
  } else if (!is(op, OpClass::Commutes)) {
    return;
  }
  std::swap(operation.a, operation.b);
}

/// Returns the instruction with every operand in a register. The registers are not yet numbered.
mir::Instr plainForm(const Operation& operation) {
  mir::Instr instr = operation.details;
  instr.op = operation.op;
  instr.type = operation.type;
  instr.dest.kind = operation.details.dest.present() ? instr.dest.kind : operation.result;
  for (const auto& [role, member] : kOperands) {
    const Source& source = operation.*member;
    if (source.file != Kind::None)
      instr[role] = fileSize(source.file) != 0 ? Operand::reg(source.file, 0) : source.operand;
  }
  instr.a.count = 1 + operation.restOfA.size();
  instr.c.count = 1 + operation.restOfC.size();
  if (operation.guard.file == Kind::VP && !operation.guard.isConstant())
    instr.predicate = Operand::reg(Kind::VP, 1);
  return instr;
}

bool findSlot(Arch arch, mir::Instr& instr) {
  return std::ranges::any_of(
      std::array{Slot::Vpu, Slot::Spu, Slot::Load, Slot::Store}, [&](Slot slot) {
        instr.slot = slot;
        Instruction whole = mir::withHiddenRegisters(arch, instr);
        instr.dest.count = whole.dest.count = destCount(arch, whole);
        // The back end adds the second part of Goya's address.
        if (has(arch, Feature::TwoPartLocalAddress) && is(instr.op, OpClass::LocalVector))
          whole.b = Operand::reg(Kind::S, 0);
        return tpc::exists(arch, whole);
      });
}

std::optional<uint32_t> folded(Op op, uint32_t a, uint32_t b) {
  switch (op) {
  case Op::Add:
    return a + b;
  case Op::Mul:
    return a * b;
  case Op::And:
    return a & b;
  case Op::Or:
    return a | b;
  case Op::Shl:
    return b < 32 ? a << b : 0;
  default:
    return {};
  }
}

} // namespace

Source Source::constant(Kind file, uint32_t bits, Type lane) {
  if (isPredicate(file) && bits != 0)
    bits = file == Kind::SP ? 1 : ~0U;
  return {file, Operand::imm(file == Kind::V ? repeated(bits, laneBytes(lane)) : bits)};
}

Source Source::broadcast(const Source& scalar, Type lane) {
  if (scalar.isConstant())
    return constant(Kind::V, scalar.operand.value, lane);
  return {Kind::V, scalar.operand, lane};
}

Source Source::operator!() const {
  return isConstant() ? constant(file, is(0)) : Source{file, operand, lane, !inverted};
}

mir::Instr Emitter::move(mir::Value to, const Source& from) {
  if (from.isConstant())
    return function.constant(to, from.operand.value);
  if (!from.inverted && from.operand.kind == from.file)
    return function.copy(to, from.operand.value);
  mir::Instr instr;
  instr.op = from.inverted ? Op::Not : Op::Mov;
  instr.type = from.inverted ? Type::Bool : from.lane;
  instr.dest = function.operand(to);
  instr.a = from.operand;
  findSlot(arch, instr);
  return instr;
}

mir::Value Emitter::inRegister(const Source& source) {
  if (source.isUndefined() || (source.file == Kind::AD && source.isConstant()))
    return function.undefined(source.file);
  if (source.operand.kind == source.file && !source.inverted)
    return source.operand.value;
  const mir::Value value = function.newValue(source.file);
  append(move(value, source), {}, {});
  return value;
}

void Emitter::append(mir::Instr instr, const Source& guard, const Sources& tied) {
  if (guard.file != Kind::None && !guard.isConstant()) {
    instr.predicate = function.operand(inRegister({guard.file, guard.operand}));
    instr.polarity = guard.inverted;
  }
  for (size_t member = 0; member < tied.size(); ++member)
    if (!tied[member].isUndefined())
      instr.tied[member] = inRegister(tied[member]);
  instr.place = place;
  function.blocks[block].instrs.push_back(instr);
}

std::optional<mir::Instr> Emitter::formOf(const Operation& operation) const {
  const mir::Instr plain = plainForm(operation);
  // An instruction can read only one scalar or immediate, but several operands may share it.
  for (const auto& [role, member] : kOperands) {
    const std::optional<Operand> operand = shortcut(operation, role, operation.*member);
    if (!operand || (role == Role::E && is(operation.op, OpClass::Product)))
      continue;
    mir::Instr single = plain;
    single[role] = *operand;
    mir::Instr both = single;
    if (role == Role::B && shortcut(operation, Role::D, operation.d) == operand) {
      both.d = *operand;
      if (findSlot(arch, both))
        return both;
    }
    if (findSlot(arch, single))
      return single;
  }
  mir::Instr instr = plain;
  return findSlot(arch, instr) ? std::optional(instr) : std::nullopt;
}

bool Emitter::exists(const Operation& operation) const { return formOf(operation).has_value(); }

Sources Emitter::emit(Operation operation) {
  commute(operation);
  std::optional<mir::Instr> instr = formOf(operation);
  if (!instr) {
    mir::Instr shown = plainForm(operation);
    const bool isVector = shown.dest.kind == Kind::V || shown.dest.kind == Kind::VP;
    shown.slot = isVector ? Slot::Vpu : Slot::Spu;
    if (const Slot home = formsOf(shown.op).front().slot; home != Slot::Spu && shown.op != Op::Mov)
      shown.slot = home;
    shown.dest.count = destCount(arch, shown);
    fail(location(), whyInvalid(arch, mir::withHiddenRegisters(arch, shown)));
  }
  if (operation.guard.is(0) && operation.tied.size() == instr->results())
    return operation.tied;
  for (const auto& [role, member] : kOperands) {
    const Source& source = operation.*member;
    if (fileSize(source.file) != 0 && (*instr)[role].kind == source.file)
      (*instr)[role].value = inRegister(source);
  }
  const auto placed = [&](const Source& member) { return inRegister(member); };
  std::ranges::transform(operation.restOfA, instr->restOfA.begin(), placed);
  std::ranges::transform(operation.restOfC, instr->restOfC.begin(), placed);
  Sources results;
  if (instr->results() != 0)
    instr->dest.value = function.newValue(operation.result, instr->results());
  for (unsigned member = 0; member < instr->results(); ++member)
    results.push_back(of(instr->result(member)));
  append(*instr, operation.guard, operation.tied);
  return results;
}

Source Emitter::binary(Op op, Type type, const Source& a, const Source& b) {
  if (a.file == Kind::S && laneBytes(type) == 4 && !isFloat(type) && b.isConstant()) {
    if (const auto bits = folded(op, a.operand.value, b.operand.value); bits && a.isConstant())
      return Source::constant(Kind::S, *bits);
    if (op == Op::Mul ? b.is(1) : b.is(0) && (op == Op::Add || op == Op::Or))
      return a;
  }
  if (op == Op::Add && type == Type::I32 && a.is(0))
    return b;
  // Two inverted predicates need no NOT of their own.
  if (a.inverted && b.inverted && (op == Op::And || op == Op::Or))
    return !binary(op == Op::And ? Op::Or : Op::And, type, !a, !b);
  return one({op, type, a.file, a, b});
}

Source Emitter::compare(Op op, Type type, const Source& a, const Source& b) {
  return one({op, type, a.file == Kind::V ? Kind::VP : Kind::SP, a, b});
}

Source Emitter::select(Source condition, Source ifTrue, Source ifFalse) {
  if (condition.isConstant())
    return condition.is(0) ? ifFalse : ifTrue;
  if (ifTrue.isUndefined() || ifFalse.isUndefined())
    return ifTrue.isUndefined() ? ifFalse : ifTrue;
  // The side that is already in a register becomes the tied operand, and the other is moved.
  if (ifFalse.operand.kind != ifFalse.file && ifTrue.operand.kind == ifTrue.file) {
    std::swap(ifTrue, ifFalse);
    condition = !condition;
  }
  if (condition.file == ifTrue.file && ifTrue.isConstant())
    return ifTrue.is(0) ? binary(Op::And, Type::Bool, !condition, ifFalse)
                        : binary(Op::Or, Type::Bool, condition, ifFalse);
  if (ifTrue.file == Kind::AD)
    ifTrue = of(inRegister(ifTrue));
  const mir::Value result = function.newValue(ifTrue.file);
  append(move(result, ifTrue), condition, {ifFalse});
  return of(result);
}

Source Emitter::extend(const Source& scalar, unsigned bits, bool withSign) {
  if (bits == 32)
    return scalar;
  if (scalar.isConstant())
    return Source::constant(Kind::S, extended(scalar.operand.value, bits, withSign));
  if (!withSign)
    return binary(Op::And, Type::U32, scalar, (1U << bits) - 1);
  if (bits == 8 || bits == 16)
    return one(Operation{Op::Convert, integerOf(bits / 8, true), Kind::S, scalar}.set(
        Switch::TargetType, Type::I32));
  return binary(Op::Ash, Type::I32, binary(Op::Shl, Type::I32, scalar, 32 - bits), bits - 32);
}

Source Emitter::index(std::span<const Source> dimensions) {
  Sources left(dimensions.begin(), dimensions.end());
  std::ranges::replace_if(left, &Source::isUndefined, Source::constant(Kind::S, 0));
  Sources built;
  for (uint8_t done = 0; done != kAllDims;) {
    const Source& value = left[std::countr_one(done)];
    uint8_t mask = 0;
    for (unsigned dimension = 0; dimension < kDims; ++dimension)
      mask |= (left[dimension] == value) << dimension;
    built = emit(Operation{.op = Op::SetIndx, .result = Kind::I, .a = value, .tied = built}.set(
        Switch::Dims, mask));
    done |= mask;
  }
  return built.front();
}

Sources Emitter::dimensionsOf(const Source& index) {
  Sources dimensions;
  for (unsigned dimension = 0; dimension < kDims; ++dimension)
    dimensions.push_back(
        one(Operation{Op::MovIrfDim, Type::None, Kind::S, index}.set(Switch::Dim, dimension)));
  return dimensions;
}

} // namespace tw::tpc::frontend
