#include "tensix/jit/Measure.h"

#include "tensix/jit/Checked.h"

#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Transforms/Utils/Local.h>

#include <set>

namespace tw::tensix {
namespace {

using namespace llvm;

constexpr uint32_t kInstructionBytes = 4; // The chip has no compressed instructions.

/// The bytes by which Metalium's inlined code is longer than a call, at each place where a kernel
/// makes it, and once for each variant. They are fitted to builds with its compiler.
struct CallCost {
  StringLiteral name;
  uint32_t each;
  uint32_t once = 0;
};

constexpr CallCost kCallCosts[] = {
    {"tw.cbReserveBack", 50},    {"tw.cbPushBack", 100},      {"tw.cbWaitFront", 70},
    {"tw.cbPopFront", 110},      {"tw.pageAddress", 100},     {"tw.nocRead", 70},
    {"tw.nocWrite", 90},         {"tw.nocMulticast", 120},    {"tw.nocIncrement", 80},
    {"tw.computeStartup", 1000}, {"tw.sourceFormats", 170},   {"tw.fpuInit", 110},
    {"tw.unpackTiles", 40},      {"tw.unpackMatmul", 220},    {"tw.fpuRun", 110},
    {"tw.sfpuInit", 60},         {"tw.sfpuInPlace", 50, 450}, {"tw.sfpuRun", 50, 150},
    {"tw.packTile", 125},        {"tw.packFormat", 325},      {"tw.packPart", 100},
    {"tw.dstRelease", 140},
};

uint32_t apiCodeOf(const Module& module) {
  uint32_t bytes = 0;
  for (const auto& [name, each, once] : kCallCosts) {
    const Function* callee = module.getFunction(name);
    if (!callee)
      continue;
    std::set<const Value*> variants;
    for (const User* call : callee->users())
      variants.insert(call->getOperand(0));
    bytes += callee->getNumUses() * each + variants.size() * once;
  }
  return bytes;
}

/// Takes out the calls of SFPI code, most of which are one instruction on a card, or none. Returns
/// the bytes of those.
uint32_t dropVectorCalls(Module& module) {
  uint32_t bytes = 0;
  for (Function& callee : module) {
    if (!callee.getName().starts_with("tw.vector"))
      continue;
    const bool isFree =
        callee.getName() == "tw.vectorAssign" || callee.getName() == "tw.vectorRead";
    for (User* user : make_early_inc_range(callee.users())) {
      auto* call = dyn_cast<CallInst>(user);
      if (!call)
        continue;
      bytes += isFree ? 0 : kInstructionBytes;
      if (!call->use_empty())
        call->replaceAllUsesWith(Constant::getNullValue(call->getType()));
      call->eraseFromParent();
    }
  }
  return bytes;
}

/// Takes out what only the simulator has: the branches to the sanitizers' traps.
void dropChecks(Module& module) {
  for (Function& function : module) {
    for (BasicBlock& block : function)
      if (const auto* trap = dyn_cast<IntrinsicInst>(block.getFirstNonPHIIt());
          trap && trap->getIntrinsicID() == Intrinsic::ubsantrap)
        changeToUnreachable(&*block.getFirstNonPHIIt());
    for (BasicBlock& block : function) {
      auto* branch = dyn_cast<BranchInst>(block.getTerminator());
      for (unsigned side = 0; branch && branch->isConditional() && side < 2; ++side)
        if (isa<UnreachableInst>(branch->getSuccessor(side)->front()))
          branch->setCondition(ConstantInt::getBool(module.getContext(), side == 1));
      ConstantFoldTerminator(&block);
    }
  }
}

uint32_t ownCodeOf(Module& module) {
  // No limit is near for so little code, and the code generator would slow every first launch.
  constexpr unsigned kSmallKernel = 600;
  if (const unsigned count = module.getInstructionCount(); count < kSmallKernel)
    return 2 * count * kInstructionBytes;

  StripDebugInfo(module);
  dropChecks(module);
  orc::JITTargetMachineBuilder riscv(module.getTargetTriple());
  riscv.setRelocationModel(Reloc::Static);
  const std::unique_ptr<TargetMachine> machine = checked(riscv.createTargetMachine());
  const std::unique_ptr<MemoryBuffer> bytes = checked(orc::SimpleCompiler(*machine)(module));
  uint32_t size = 0;
  const auto file = checked(object::ObjectFile::createObjectFile(*bytes));
  for (const object::SectionRef& section : file->sections())
    size += section.isText() ? section.getSize() : 0;
  return size;
}

uint32_t dataOf(const Module& module) {
  uint64_t bytes = 0;
  // The texts of prints and zones stay on the host.
  for (const GlobalVariable& global : module.globals())
    if (!global.isDeclaration() && !global.getName().starts_with(".str") &&
        !global.getName().starts_with("llvm.") && !global.use_empty())
      bytes += module.getDataLayout().getTypeAllocSize(global.getValueType());
  return bytes;
}

/// The most bytes of locals that are alive at once, by their markers in the order of the text.
uint64_t frameOf(const Function& function) {
  uint64_t alive = 0;
  uint64_t most = 0;
  uint64_t unmarked = 0;
  SmallPtrSet<const Value*, 8> open;
  const auto sizeOf = [&](const Value* local) -> uint64_t {
    const auto size = cast<AllocaInst>(local)->getAllocationSize(function.getDataLayout());
    return size ? size->getFixedValue() : 0;
  };
  for (const Instruction& instruction : instructions(function)) {
    if (isa<AllocaInst>(instruction) && none_of(instruction.users(), IsaPred<LifetimeIntrinsic>))
      unmarked += sizeOf(&instruction);
    const auto* marker = dyn_cast<LifetimeIntrinsic>(&instruction);
    if (!marker || !isa<AllocaInst>(marker->getArgOperand(0)))
      continue;
    const Value* local = marker->getArgOperand(0);
    if (marker->getIntrinsicID() == Intrinsic::lifetime_end)
      alive -= open.erase(local) ? sizeOf(local) : 0;
    else if (open.insert(local).second)
      most = std::max(most, alive += sizeOf(local));
  }
  return unmarked + most;
}

/// Along the deepest chain of calls. A recursion counts once.
uint32_t stackOf(const Function& function, DenseMap<const Function*, uint32_t>& known) {
  if (const auto [entry, isNew] = known.try_emplace(&function); !isNew)
    return entry->second;
  uint32_t deepest = 0;
  for (const Instruction& instruction : instructions(function))
    if (const auto* call = dyn_cast<CallInst>(&instruction); call && call->getCalledFunction())
      deepest = std::max(deepest, stackOf(*call->getCalledFunction(), known));
  return known[&function] = std::min<uint64_t>(frameOf(function) + deepest, INT32_MAX / 2);
}

} // namespace

Footprint measureKernel(Module& module) {
  DenseMap<const Function*, uint32_t> stacks;
  const Function* main = module.getFunction("_Z11kernel_mainv");
  Footprint footprint = {
      .apiCode = apiCodeOf(module), .data = dataOf(module), .stack = stackOf(*main, stacks)};
  footprint.apiCode += dropVectorCalls(module);
  footprint.ownCode = ownCodeOf(module);
  return footprint;
}

} // namespace tw::tensix
