// The state of instruction selection. Select.cpp has control flow, calls and memory, and
// Operators.cpp the operators.
#pragma once

#include "tpc/frontend/select/Emitter.h"
#include "tpc/frontend/select/Select.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <map>

namespace tw::tpc::frontend {

class Selector {
public:
  Selector(const Kernel& kernel, Job& job, mir::Function& function)
      : kernel(kernel), job(job), function(function), emitter(function) {}

  void run();

private:
  [[noreturn]] void unsupported(const llvm::Twine& what, std::string hint = {}) const;
  mir::Place placeOf(const SourceLocation& location);

  /// Refuses a type that no register holds.
  Kind fileOf(const llvm::Type* type) const;
  /// Returns the type suffix of instructions that operate on `type`. A scalar integer of an unusual
  /// width counts as a word.
  static Type typeOf(const llvm::Type* type, bool withSign = true);

  /// Returns one source for a plain value, or one for each member of a structure.
  Sources membersOf(const llvm::Value* value);
  Source sourceOf(const llvm::Value* value) { return membersOf(value).front(); }
  Source constant(const llvm::Constant& value);

  void takeArguments();
  void selectBlock(const llvm::BasicBlock& block);
  void selectExit(const llvm::Instruction& exit);
  void connectPhis(const llvm::BasicBlock& block);
  Sources selectInstruction(const llvm::Instruction& instruction);
  Sources selectCall(const llvm::CallInst& call);
  Sources selectAssembly(const llvm::CallInst& call);
  Source selectVariable(const llvm::AllocaInst& variable);
  Source selectAddress(const llvm::GEPOperator& address);
  Sources selectAccess(const llvm::Instruction& access);

  /// Returns the value, extended to 32 bits if it is a narrow scalar.
  Source extended(const llvm::Value* value, bool withSign);
  /// Returns the type in which to compare `a` and `b`. They are extended if no compare instruction
  /// has their width.
  Type comparable(const llvm::Value* a, const llvm::Value* b, bool withSign, Operation& operation);
  Source selectBinary(const llvm::BinaryOperator& operation);
  Source selectCast(const llvm::CastInst& cast);
  Source selectCompare(const llvm::CmpInst& compare);
  Sources selectChoice(const llvm::SelectInst& choice);
  Source selectBuiltin(const llvm::IntrinsicInst& call);

  const Kernel& kernel;
  Job& job;
  mir::Function& function;
  Emitter emitter;
  llvm::DenseMap<const llvm::Value*, Sources> values;
  llvm::DenseMap<const llvm::BasicBlock*, mir::BlockId> blocks;
  llvm::DenseMap<const llvm::Value*, int32_t> variables;
  std::map<std::tuple<uint32_t, uint32_t, std::string>, mir::Place> places;
};

} // namespace tw::tpc::frontend
