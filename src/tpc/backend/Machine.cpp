#include "tpc/backend/Machine.h"

#include "tpc/isa/Encoding.h"

#include <algorithm>

namespace tw::tpc::mir {
namespace {

constexpr Strictness kStrictness = Strictness::Vendor;
constexpr std::array kOperandRoles{Role::Dest, Role::A, Role::B, Role::C, Role::D, Role::E};

/// Returns the instruction with its registers and constants replaced by the given ones.
Instruction generic(Instruction instruction, Slot slot, uint32_t reg, uint32_t immediate,
                    uint32_t predicate) {
  instruction.slot = slot;
  for (const Role role : kOperandRoles) {
    Operand& operand = instruction[role];
    if (operand.isImm())
      operand.value = immediate;
    else if (fileSize(operand.kind) != 0)
      operand.value = hiddenRegister(instruction, role).value_or(reg);
  }
  if (instruction.isPredicated())
    instruction.predicate.value = predicate;
  instruction.polarity = false;
  return instruction;
}

Instruction inSlot(const Shape& shape, Slot slot) { return generic(shape.sample, slot, 4, 0, 1); }

void addSlot(Shape& shape, Arch arch, const Instruction& instruction, unsigned hiddenLatency) {
  shape.slots |= bit(instruction.slot);
  const Effects does = effects(arch, instruction);
  for (const Read& read : does.reads) {
    Shape::Operand& operand = shape.reads[static_cast<size_t>(read.role)];
    const unsigned least = hiddenRegister(instruction, read.role) ? hiddenLatency : 0;
    for (size_t producer = 0; producer < kProducerCount; ++producer)
      operand.latency[producer] = std::max<unsigned>(
          {operand.latency[producer], least, latency(Producer(producer), read.consumer)});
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

std::optional<uint32_t> hiddenRegister(const Instruction& instruction, Role role) {
  const bool loads = isTensorLoad(instruction.op);
  if ((!loads && !isTensorStore(instruction.op)) || instruction[role].kind != Kind::S)
    return std::nullopt;
  if (role == Role::B)
    return loads ? kLoadTensorRegister : kStoreTensorRegister;
  if (role == Role::E)
    return loads ? kPartialLoadRegister : kPartialStoreRegister;
  return role == Role::D ? std::optional(kRmwRegister) : std::nullopt;
}

const Shape& Machine::shape(const Instruction& instruction) {
  const auto [entry, isNew] = shapeOf.try_emplace(generic(instruction, Slot::Load, 4, 0, 1));
  if (isNew) {
    Shape& made = shapes.emplace_back(entry->first, static_cast<uint32_t>(shapes.size()));
    for (const Slot slot : kSlots)
      if (const Instruction placed = inSlot(made, slot); tpc::exists(arch, placed))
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
    if (isCounter(function, value))
      slots &= ~unsigned{form.read(role).vectorPipeSlots};
  });
  // If no slot can read the counter, `copyCounters` will later make the instruction read a copy.
  Instruction placed = instr;
  placed.slot = Slot(std::countr_zero(form.slots));
  return {&form, static_cast<uint8_t>(slots != 0 ? slots : form.slots), sharedImmediate(placed),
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
          worst = std::max(
              worst, tpc::writeDistance(arch, inSlot(first, x), inSlot(second, y), kStrictness));
    return worst;
  });
}

unsigned Machine::forbidden(const Shape& first, Slot firstSlot, const Shape& second,
                            Slot secondSlot) {
  if (!first.startsRule)
    return 0;
  return remember(1, first, firstSlot, second, secondSlot, [&] {
    return forbiddenDistances(arch, inSlot(first, firstSlot), inSlot(second, secondSlot),
                              kStrictness);
  });
}

bool Machine::clash(const Issue& x, Slot xSlot, const Issue& y, Slot ySlot) {
  if (xSlot == ySlot)
    return true;
  const unsigned otherImmediate = x.immediate != y.immediate ? 1 : 0;
  const unsigned otherPredicate = x.predicate != y.predicate ? 1 : 0;
  const unsigned question = 4 | otherImmediate << 1 | otherPredicate;
  return remember(question, *x.shape, xSlot, *y.shape, ySlot, [&] {
           const Instruction other =
               generic(y.shape->sample, ySlot, 0, otherImmediate, 1 + otherPredicate);
           return slotClash(arch, inSlot(*x.shape, xSlot), other, kStrictness) != nullptr;
         }) != 0;
}

unsigned Machine::firstRegister(Kind file) {
  if (file == Kind::I)
    return 2; // I0 and I1 hold the index space.
  return file == Kind::SP || file == Kind::VP ? 1 : 0;
}

unsigned Machine::endRegister(Kind file) const {
  if (file == Kind::S)
    return arch == Arch::Goya ? kGoyaZeroRegister : kFirstLoopCounter;
  return fileSize(file);
}

} // namespace tw::tpc::mir
