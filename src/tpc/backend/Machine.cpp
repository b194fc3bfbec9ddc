#include "tpc/backend/Machine.h"

#include "tpc/isa/Encoding.h"

#include <algorithm>

namespace tw::tpc::mir {
namespace {

constexpr Strictness kStrictness = Strictness::Vendor;
constexpr std::array kOperandRoles{Role::Dest, Role::A, Role::B, Role::C, Role::D, Role::E};

/// Returns the instruction with its registers and constants replaced by the given ones.
Instruction generic(Arch arch, Instruction instruction, Slot slot, uint32_t reg, uint32_t immediate,
                    uint32_t predicate) {
  constexpr uint32_t kLongImmediate = 16;
  instruction.slot = slot;
  for (const Role role : kOperandRoles) {
    Operand& operand = instruction[role];
    if (operand.isImm())
      operand.value = kLongImmediate + immediate;
    else if (fileSize(operand.kind) != 0)
      operand.value = reg;
  }
  if (instruction.isPredicated())
    instruction.predicate.value = predicate;
  instruction.polarity = false;
  return withHiddenRegisters(arch, instruction);
}

Instruction inSlot(Arch arch, const Shape& shape, Slot slot) {
  return generic(arch, shape.sample, slot, 4, 0, 1);
}

/// A load in the STORE slot leaves the LOAD slot all but useless, so it gains nothing.
bool isWorthUsing(const Instruction& instruction) {
  return instruction.slot != Slot::Store ||
         (!isLoad(instruction.op) && instruction.op != Op::Event);
}

void addSlot(Shape& shape, Arch arch, const Instruction& instruction, unsigned hiddenLatency) {
  shape.slots |= bit(instruction.slot);
  const Effects does = effects(arch, instruction);
  for (const Read& read : does.reads) {
    Shape::Operand& operand = shape.reads[static_cast<size_t>(read.role)];
    const unsigned least = hiddenRegister(arch, instruction, read.role) ? hiddenLatency : 0;
    for (size_t producer = 0; producer < kProducerCount; ++producer)
      operand.latency[producer] =
          std::max<unsigned>({operand.latency[producer], least,
                              latency(Producer(producer), read.consumer, kStrictness)});
    operand.dims |= read.dims;
    if (read.inVectorPipe)
      operand.vectorPipeSlots |= bit(instruction.slot);
  }
  if (does.write.reg.present()) {
    shape.producers |= 1U << static_cast<unsigned>(does.write.producer);
    shape.writtenDims |= does.write.dims;
    shape.keepsOld |= does.write.keepsOld;
  }
  shape.usesLfsr |= does.usesLfsr;
  shape.usesRounding |= does.usesRounding;
  shape.startsRule |= startsDistanceRule(arch, instruction);
}

} // namespace

size_t hash(const Instruction& instruction) {
  uint64_t sum = static_cast<uint64_t>(instruction.op) << 16 |
                 static_cast<uint64_t>(instruction.type) << 8 | uint64_t{instruction.polarity};
  const auto mix = [&](uint64_t word) { sum = (sum ^ word ^ sum >> 29) * 0x9e3779b97f4a7c15; };
  for (size_t role = 0; role < kRoleCount; ++role) {
    const Operand& operand = instruction[Role(role)];
    mix(uint64_t{operand.value} << 8 | static_cast<uint64_t>(operand.kind));
  }
  mix(std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(instruction.switches.data()), kSwitchCount}));
  return sum;
}

size_t Machine::Hash::operator()(const Instruction& instruction) const { return hash(instruction); }

std::optional<Operand> hiddenRegister(Arch arch, const Instruction& instruction, Role role) {
  const Op op = instruction.op;
  if (!instruction[role].isRegister())
    return std::nullopt;
  if (role == Role::E && is(op, OpClass::Product))
    return controlRegister(arch, Control::ZeroPoint);
  if (role == Role::B && is(op, OpClass::Tensor))
    return controlRegister(arch, isLoad(op) ? Control::LoadTensor : Control::StoreTensor);
  if (role == Role::E && (isLoad(op) || isStore(op)))
    return controlRegister(arch, isLoad(op) ? Control::PartialLoad : Control::PartialStore);
  if (role == Role::D && isStore(op))
    return controlRegister(arch, Control::ReadModifyWrite);
  return std::nullopt;
}

Instruction withHiddenRegisters(Arch arch, Instruction instruction) {
  for (const Role role : {Role::B, Role::D, Role::E})
    instruction[role] = hiddenRegister(arch, instruction, role).value_or(instruction[role]);
  // The hardware registers of one width are alike.
  if (instruction.dest.kind == Kind::H)
    instruction.dest = controlRegister(arch, instruction.a.kind == Kind::V ? Control::ZeroPoint
                                                                           : Control::LoadTensor);
  return instruction;
}

const Shape& Machine::shape(const Instruction& instruction) {
  const auto [entry, isNew] = shapeOf.try_emplace(generic(arch, instruction, Slot::Load, 4, 0, 1));
  if (isNew) {
    Shape& made = shapes.emplace_back(entry->first, static_cast<uint32_t>(shapes.size()));
    for (const Slot slot : kSlots)
      if (const Instruction placed = inSlot(arch, made, slot);
          tpc::exists(arch, placed) && isWorthUsing(placed))
        addSlot(made, arch, placed, hiddenLatency);
    entry->second = &made;
  }
  return *entry->second;
}

Issue Machine::issue(const Function& function, const Instr& instr) {
  const Shape& form = shape(instr);
  if (form.slots == 0)
    throw Error(Diagnostic{
        .location = function.places[instr.place],
        .message = "this needs an instruction that " + std::string(name(arch)) +
                   " does not have: " + toText(arch, form.sample),
    });
  unsigned slots = form.slots;
  forEachRead(instr, [&](Role role, Value value) {
    if (mir::isCounter(function, value))
      slots &= ~unsigned{form.read(role).vectorPipeSlots};
  });
  // If no slot can read the counter, `copyCounters` will later make the instruction read a copy.
  Instruction placed = withHiddenRegisters(arch, instr);
  placed.slot = Slot(std::countr_zero(form.slots));
  return {&form, static_cast<uint8_t>(slots != 0 ? slots : form.slots),
          sharedImmediate(arch, placed),
          uint64_t{instr.predicate.value} << 1 | uint64_t{instr.polarity}};
}

unsigned Machine::latency(const Shape& writer, const Shape& reader, Role role) {
  const Shape::Operand& operand = reader.read(role);
  unsigned worst = 0;
  if ((operand.dims & writer.writtenDims) != 0)
    for (unsigned rest = writer.producers; rest != 0; rest &= rest - 1)
      worst = std::max<unsigned>(worst, operand.latency[std::countr_zero(rest)]);
  return worst;
}

template <class Compute>
unsigned Machine::remember(unsigned question, const Shape& x, Slot xSlot, const Shape& y,
                           Slot ySlot, Compute&& compute) {
  const uint64_t key = uint64_t{x.id} << 36 | uint64_t{y.id} << 8 | question << 4 |
                       static_cast<unsigned>(xSlot) << 2 | static_cast<unsigned>(ySlot);
  const auto [entry, isNew] = answers.try_emplace(key);
  if (isNew)
    entry->second = static_cast<uint8_t>(compute());
  return entry->second;
}

unsigned Machine::writeDistance(const Shape& first, const Shape& second) {
  if ((first.writtenDims & second.writtenDims) == 0)
    return 0;
  return remember(0, first, Slot::Load, second, Slot::Load, [&] {
    unsigned worst = 1;
    for (const Slot x : kSlots)
      for (const Slot y : kSlots)
        if ((first.slots & bit(x)) != 0 && (second.slots & bit(y)) != 0)
          worst = std::max(worst, tpc::writeDistance(arch, inSlot(arch, first, x),
                                                     inSlot(arch, second, y), kStrictness));
    return worst;
  });
}

unsigned Machine::forbidden(const Shape& first, Slot firstSlot, const Shape& second,
                            Slot secondSlot) {
  if (!first.startsRule)
    return 0;
  return remember(1, first, firstSlot, second, secondSlot, [&] {
    return forbiddenDistances(arch, inSlot(arch, first, firstSlot),
                              inSlot(arch, second, secondSlot), kStrictness);
  });
}

bool Machine::clash(const Issue& x, Slot xSlot, const Issue& y, Slot ySlot) {
  if (xSlot == ySlot)
    return true;
  const unsigned otherImmediate = x.immediate && y.immediate && x.immediate != y.immediate ? 1 : 0;
  const unsigned otherPredicate = x.predicate != y.predicate ? 1 : 0;
  const unsigned question = 4 | otherImmediate << 1 | otherPredicate;
  return remember(question, *x.shape, xSlot, *y.shape, ySlot, [&] {
           const Instruction other =
               generic(arch, y.shape->sample, ySlot, 0, otherImmediate, 1 + otherPredicate);
           return slotClash(arch, inSlot(arch, *x.shape, xSlot), other, kStrictness) != nullptr;
         }) != 0;
}

unsigned Machine::firstRegister(Kind file) {
  if (file == Kind::I)
    return 2; // I0 and I1 hold the index space.
  return file == Kind::SP || file == Kind::VP ? 1 : 0;
}

unsigned Machine::endRegister(Kind file) const {
  if (file == Kind::S && has(arch, Feature::TwoPartLocalAddress))
    return kGoyaZeroRegister;
  const unsigned size = fileSize(arch, file);
  return isCounter(file, size - 1) ? size - kMaxLoopDepth : size;
}

int Machine::capacity(Kind file) const {
  const bool holdsCounters =
      file == Kind::S && generationOf(arch).firstLoopCounter < endRegister(file);
  return static_cast<int>(endRegister(file) - firstRegister(file) -
                          (holdsCounters ? kMaxLoopDepth : 0));
}

} // namespace tw::tpc::mir
