// Inline assembly. Each instruction is parsed with stand-in registers for its operands and then
// joins the machine IR like any other, so it is allocated and scheduled with every rule in force.
#include "tpc/asm/Assembler.h"
#include "tpc/frontend/select/Selector.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InlineAsm.h>

namespace tw::tpc::frontend {
namespace {

constexpr unsigned kMostOperands = 7;

/// Operand n is represented by the nth register from the end of its file. No instruction gives
/// those registers a special meaning.
Operand standIn(Kind file, unsigned number) {
  constexpr uint32_t kOrdinaryScalars = 27, kPredicates = 16;
  const uint32_t end = file == Kind::S   ? kOrdinaryScalars
                       : file == Kind::V ? fileSize(file)
                                         : kPredicates;
  return Operand::reg(file, end - 1 - number);
}

} // namespace

Sources Selector::selectAssembly(const llvm::CallInst& call) {
  const auto& assembly = *llvm::cast<llvm::InlineAsm>(call.getCalledOperand());
  const auto refuse = [&](const llvm::Twine& cause, std::string hint = {}) {
    fail(emitter.location(), ("in inline assembly: " + cause).str(), std::move(hint));
  };
  // Outputs come first. An input that is tied to an output gives that output's earlier value.
  Sources operands;
  size_t outputs = 0, inputs = 0;
  for (const llvm::InlineAsm::ConstraintInfo& constraint : assembly.ParseConstraints()) {
    if (constraint.Type == llvm::InlineAsm::isClobber)
      continue;
    if (constraint.isIndirect || constraint.Type == llvm::InlineAsm::isLabel)
      refuse("an operand must be a value in a register");
    if (constraint.Type == llvm::InlineAsm::isOutput) {
      const llvm::Type* type = call.getType();
      operands.push_back({fileOf(type->isStructTy() ? type->getStructElementType(outputs) : type)});
      ++outputs;
      continue;
    }
    operands.push_back(sourceOf(call.getArgOperand(inputs++)));
    if (size_t tied = 0; llvm::to_integer(constraint.Codes.front(), tied))
      operands[tied] = operands.back();
  }
  if (operands.size() > kMostOperands)
    refuse("there are more than " + llvm::Twine(kMostOperands) + " operands");

  llvm::SmallVector<llvm::StringRef> statements;
  llvm::SplitString(assembly.getAsmString(), statements, ";\n");
  for (const llvm::StringRef statement : statements) {
    std::string text;
    llvm::SmallVector<unsigned> named;
    for (size_t at = 0; at < statement.size(); ++at) {
      const unsigned number = at + 1 < statement.size() ? statement[at + 1] - '0' : ~0U;
      if (statement[at] != '$' || number >= operands.size()) {
        text += statement[at];
        continue;
      }
      text += toText(standIn(operands[number].file, number));
      named.push_back(number);
      ++at;
    }
    if (statement.trim().empty() || statement.trim().equals_insensitive("nop"))
      continue;
    Operation operation;
    try {
      static_cast<Instruction&>(operation.details) = parseInstruction(emitter.arch, text);
    } catch (const Error& error) {
      refuse(error.diagnostic().message, error.diagnostic().hint);
    }
    const Instruction parsed = operation.details;
    if (is(parsed.op, OpClass::Control) || parsed.dest.count != 1 || parsed.a.count != 1 ||
        parsed.c.count != 1 || parsed.has(Switch::Increment))
      refuse("'" + statement.trim() + "' is not supported", "write control flow and tuples in C");
    const auto bound = [&](const Operand& operand) -> Source* {
      const auto* found = llvm::find_if(named, [&](unsigned number) {
        return standIn(operands[number].file, number) == operand;
      });
      if (found == named.end())
        refuse("the register " + toText(operand) + " is named",
               "the compiler allocates every register: pass it as an operand, such as %0");
      return &operands[*found];
    };
    const auto read = [&](const Operand& operand) {
      return fileSize(operand.kind) == 0 ? Source{operand.kind, operand}
                                         : emitter.of(emitter.inRegister(*bound(operand)));
    };
    operation.op = parsed.op;
    operation.type = parsed.type;
    operation.a = read(parsed.a);
    operation.b = read(parsed.b);
    operation.c = read(parsed.c);
    operation.d = read(parsed.d);
    operation.e = read(parsed.e);
    if (parsed.isPredicated())
      operation.guard = parsed.polarity ? !*bound(parsed.predicate) : *bound(parsed.predicate);
    operation.details.predicate = Instruction().predicate;
    operation.details.polarity = false;
    operation.details.access.isVolatile =
        !isLookup(parsed.op) &&
        (isLoad(parsed.op) || isStore(parsed.op) || parsed.op == Op::Prefetch);
    Source* destination = fileSize(parsed.dest.kind) != 0 ? bound(parsed.dest) : nullptr;
    if (destination) {
      operation.result = destination->file;
      operation.tied = {*destination};
    }
    const Sources results = emitter.emit(operation);
    if (destination)
      *destination = results.front();
  }
  operands.resize(outputs);
  return operands;
}

} // namespace tw::tpc::frontend
