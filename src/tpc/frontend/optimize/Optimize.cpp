#include "tpc/frontend/optimize/Steps.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/InstCombine/InstCombine.h>
#include <llvm/Transforms/Scalar/ADCE.h>
#include <llvm/Transforms/Scalar/DeadStoreElimination.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/GVN.h>
#include <llvm/Transforms/Scalar/LICM.h>
#include <llvm/Transforms/Scalar/SCCP.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimpleLoopUnswitch.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/LCSSA.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <mutex>

namespace tw::tpc::frontend {
namespace {

class Passes {
public:
  explicit Passes(llvm::Function& function) : function(function) {
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(analyses);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, analyses, components, modules);
  }

  /// Our own steps keep no analysis up to date, so each run starts afresh.
  template <class... Pass>
  void run(Pass... passes) {
    analyses.invalidate(function, llvm::PreservedAnalyses::none());
    llvm::FunctionPassManager manager;
    (manager.addPass(std::move(passes)), ...);
    manager.run(function, analyses);
  }

  void simplify() {
    hideStrayOffsets(function);
    run(llvm::SROAPass(llvm::SROAOptions::ModifyCFG), llvm::EarlyCSEPass(), llvm::SCCPPass());
    foldCalls(function);
    // Each round may make another call's arguments known.
    for (int round = 0; round < 8; ++round) {
      run(llvm::SimplifyCFGPass(), llvm::InstCombinePass(), llvm::SimplifyCFGPass());
      if (!foldCalls(function))
        break;
    }
  }

  void unswitch(unsigned threshold) {
    // LLVM offers this setting only as a global option.
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    auto& option =
        *static_cast<llvm::cl::opt<int>*>(llvm::cl::getRegisteredOptions()["unswitch-threshold"]);
    const int usual = option;
    option = static_cast<int>(threshold);
    llvm::LoopPassManager manager;
    manager.addPass(llvm::LICMPass(llvm::LICMOptions()));
    manager.addPass(llvm::SimpleLoopUnswitchPass(true, false));
    run(llvm::createFunctionToLoopPassAdaptor(std::move(manager), true));
    option = usual;
  }

  /// Hoists reads of tensor descriptors, so that a loop that tests `i < get_dim_size(...)` has an
  /// invariant bound.
  void hoistDescriptorReads() {
    run(llvm::LoopSimplifyPass());
    const llvm::LoopInfo& nest = analyses.getResult<llvm::LoopAnalysis>(function);
    for (llvm::CallInst* call : instructionsOf<llvm::CallInst>(function)) {
      const Intrinsic* intrinsic = intrinsicOf(call);
      if (!intrinsic || !isConfiguration(intrinsic->lowering) || !call->doesNotAccessMemory())
        continue;
      for (const llvm::Loop* loop = nest.getLoopFor(call->getParent());
           loop && loop->getLoopPreheader() && loop->hasLoopInvariantOperands(call);
           loop = loop->getParentLoop())
        call->moveBefore(loop->getLoopPreheader()->getTerminator()->getIterator());
    }
  }

private:
  llvm::Function& function;
  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;

public:
  llvm::FunctionAnalysisManager analyses;

private:
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
};

} // namespace

void optimize(Kernel& kernel, Job& job) {
  llvm::Function& function = *kernel.entry;
  function.addFnAttr(llvm::Attribute::NoImplicitFloat);
  inlineCalls(kernel);
  llvm::removeUnreachableBlocks(function);
  kernel.prints = job.options.usePrintf;
  expandPrintf(kernel);
  normalizeCalls(function);
  describeEffects(function);
  markUnwrittenArrays(function);
  localizeVariables(function, false);
  expandCopies(function);
  splitIndices(function);
  hideBroadcasts(function);

  Passes passes(function);
  passes.simplify();
  while (truncateConstants(function))
    passes.simplify();
  // Unrolling a loop may fix the trip count of one inside it, and turn an array into registers.
  for (int round = 0; round < 8; ++round) {
    passes.run(llvm::LoopSimplifyPass(), llvm::LCSSAPass());
    if (!unrollLoops(function, passes.analyses, job))
      break;
    passes.simplify();
  }
  passes.hoistDescriptorReads();
  if (job.options.unswitchThreshold && job.options.backend.level > 0)
    passes.unswitch(*job.options.unswitchThreshold);
  if (job.options.backend.level > 0)
    passes.run(llvm::GVNPass(llvm::GVNOptions().setPRE(false).setLoadPRE(false)), llvm::DSEPass(),
               llvm::ADCEPass());
  passes.simplify();
  restoreLocalFaults(function);
  localizeVariables(function, true);

  for (llvm::Function& other : llvm::make_early_inc_range(*kernel.module))
    if (&other != &function && other.use_empty())
      other.eraseFromParent();
}

} // namespace tw::tpc::frontend
