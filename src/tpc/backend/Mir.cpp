#include "tpc/backend/Mir.h"

#include <algorithm>

namespace tw::tpc::mir {

Value& Phi::from(BlockId predecessor) {
  return std::ranges::find(inputs, predecessor, &Input::from)->value;
}

Value Phi::from(BlockId predecessor) const {
  return std::ranges::find(inputs, predecessor, &Input::from)->value;
}

Instr Function::copy(Value to, Value from, Place where) const {
  Instr instr;
  instr.op = Op::Mov;
  instr.dest = operand(to);
  instr.a = operand(from);
  instr.place = where;
  if (file(to) == Kind::S)
    instr.type = Type::I32;
  if (file(to) == Kind::I)
    instr.set(Switch::Dims, kAllDims);
  return instr;
}

Instr Function::constant(Value to, uint32_t bits, Place where) const {
  constexpr uint8_t kEverySection = 8;
  Instr instr = copy(to, to, where);
  instr.a = Operand::imm(bits);
  if (file(to) == Kind::V)
    instr.type = Type::I32;
  if (file(to) == Kind::I)
    instr.op = Op::SetIndx;
  if (file(to) == Kind::VP)
    instr.set(Switch::Flavor, kEverySection);
  return instr;
}

} // namespace tw::tpc::mir
