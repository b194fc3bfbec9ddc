// The forms that the encoder has and the simulator refuses, because what they do is not published.

#include "support/Text.h"
#include "tpc/sim/Handlers.h"

namespace tw::tpc::sim {

std::string whyUnmodelled(Arch arch, const Instruction& instruction) {
  const Op op = instruction.op;
  const auto lacks = [](std::string_view what) {
    return concat("uses ", what,
                  ", which the simulator does not model: nothing about it is published");
  };
  const auto isCarry = [](const Operand& reg) {
    return reg.kind == Kind::H && (reg.value == 2 || reg.value == 3);
  };
  if (instruction.has(Switch::Carry) || instruction.has(Switch::Borrow) ||
      isCarry(instruction.dest) || isCarry(instruction.a))
    return lacks("the carry register");
  if (instruction.has(Switch::StepRegister))
    return lacks("the DIV_STEP register");
  if (instruction.has(Switch::KeepBits))
    return lacks("the round and sticky bits of a product");
  if (instruction.has(Switch::Variant))
    return lacks("a variant for special functions");
  if (op == Op::MovDualGroupUnpack)
    return lacks("the unpacking of dual groups");
  if (isLookup(op) && has(arch, Feature::WholeLaneLookups) &&
      (instruction.has(Switch::X2) || instruction.get(Switch::LookupLane) > 1))
    return lacks(instruction.has(Switch::X2) ? "a double lookup" : "a lookup of bytes");
  if (instruction.has(Switch::Exclusive))
    return lacks("a lock");
  if (instruction.has(Switch::Wide) && (op == Op::LdG || instruction.c.present()))
    return lacks("a scalar of 64 bits");
  if (instruction.get(Switch::Increment) > 4)
    return lacks("an increment that has no name");
  return {};
}

} // namespace tw::tpc::sim
