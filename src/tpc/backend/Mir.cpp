#include "tpc/backend/Mir.h"

#include "tpc/backend/Cfg.h"

#include <algorithm>
#include <fmt/format.h>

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

namespace {

std::string describe(const Function& function, const Instr& instr) {
  std::string text = toText(function.arch, instr);
  if (instr.op == Op::SetIndx && instr.b.present())
    text = fmt::format("gather {}, {}, {}, {}, {}, {}", toText(instr.dest), toText(instr.a),
                       toText(instr.b), toText(instr.c), toText(instr.d), toText(instr.e));
  if (instr.secondOfA != kNoValue)
    text += " with " + toText(function.operand(instr.secondOfA));
  for (const Value income : instr.income)
    if (income != kNoValue)
      text += " over " + toText(function.operand(income));
  if (instr.cycle >= 0)
    text += fmt::format(" @{}", instr.cycle);
  return text;
}

std::string describe(const Exit& exit) {
  switch (exit.kind) {
  case Exit::Kind::Halt:
    return "halt";
  case Exit::Kind::Jump:
    return fmt::format("jump b{}", exit.target);
  case Exit::Kind::Branch:
    return fmt::format("branch SP{}, b{}, b{}", exit.condition, exit.target, exit.other);
  case Exit::Kind::LoopStart:
    return fmt::format("loop {}, {}, {}, b{}", toText(exit.start), toText(exit.bound),
                       toText(exit.step), exit.target);
  case Exit::Kind::LoopTest:
    return fmt::format("test S{}, b{}, b{}", exit.counter, exit.target, exit.other);
  }
  return {};
}

} // namespace

std::string toText(const Function& function) {
  std::string text;
  for (const BlockId id : Cfg(function).order) {
    const Block& block = function.blocks[id];
    text += fmt::format("b{}:\n", id);
    for (const Phi& phi : block.phis) {
      text += "  phi " + toText(function.operand(phi.result));
      for (const Phi::Input& input : phi.inputs)
        text += fmt::format(", b{}: {}", input.from, toText(function.operand(input.value)));
      text += '\n';
    }
    for (const Instr& instr : block.instrs)
      text += "  " + describe(function, instr) + '\n';
    text += "  " + describe(block.exit) + '\n';
  }
  return text;
}

} // namespace tw::tpc::mir
