#include "tensix/jit/Provenance.h"
#include "tensix/jit/GuestLoops.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/IR/Instructions.h>

namespace tw::tensix {
namespace {

using namespace llvm;

bool givesBufferPointer(const Instruction& instruction) {
  const auto* call = dyn_cast<CallInst>(&instruction);
  StringRef name = call ? call->getCalledOperand()->getName() : "";
  return name.consume_back(kReplacedSuffix) &&
         is_contained({"tw.cbWritePointer", "tw.cbReadPointer", "tw.frontAddress"}, name);
}

/// What is known of a value's origin. A value in a cycle that is still being followed is `Open`,
/// and agrees with whatever the other paths give.
struct Origin {
  enum Kind : uint8_t { Open, Offset, Pointer, Mixed };

  Kind kind;
  Instruction* call = nullptr;
};

class Tracer {
public:
  Origin follow(Value* value) {
    constexpr unsigned kMostSteps = 64;
    auto* step = dyn_cast<Instruction>(value);
    if (!step)
      return {Origin::Offset};
    if (givesBufferPointer(*step))
      return {Origin::Pointer, step};
    if (++steps > kMostSteps)
      return {Origin::Mixed};
    if (!open.insert(step).second)
      return {Origin::Open};
    const Origin origin = through(*step);
    open.erase(step);
    return origin;
  }

private:
  Origin through(Instruction& step) {
    switch (step.getOpcode()) {
    case Instruction::GetElementPtr:
    case Instruction::IntToPtr:
    case Instruction::PtrToInt:
    case Instruction::Add:
    case Instruction::Or:
    case Instruction::And:
      return sumOf(step.operands());
    case Instruction::Sub: {
      const Origin::Kind taken = follow(step.getOperand(1)).kind;
      return taken == Origin::Offset ? follow(step.getOperand(0)) : Origin{Origin::Mixed};
    }
    case Instruction::PHI:
      return eitherOf(step.operands());
    case Instruction::Select:
      return eitherOf(drop_begin(step.operands()));
    default:
      return {Origin::Offset};
    }
  }

  Origin sumOf(User::op_range terms) {
    Origin sum = {Origin::Offset};
    for (Value* term : terms) {
      const Origin origin = follow(term);
      if (origin.kind == Origin::Offset ||
          (origin.kind == Origin::Open && sum.kind != Origin::Offset))
        continue;
      sum = sum.kind == Origin::Offset || sum.kind == Origin::Open ? origin : Origin{Origin::Mixed};
    }
    return sum;
  }

  Origin eitherOf(User::op_range choices) {
    Origin common = {Origin::Open};
    for (Value* choice : choices) {
      const Origin origin = follow(choice);
      if (common.kind == Origin::Open)
        common = origin;
      else if (origin.kind != Origin::Open &&
               (origin.kind != common.kind || origin.call != common.call))
        return {Origin::Mixed};
    }
    return common;
  }

  SmallPtrSet<Instruction*, 8> open;
  unsigned steps = 0;
};

} // namespace

Instruction* bufferPointerBehind(Value* address) { return Tracer().follow(address).call; }

} // namespace tw::tensix
