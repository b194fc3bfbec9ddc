// Unrolls loops whose trip count is a constant: those that a pragma names, and at -O2 short ones.
// Other loops are left to the back end, whose pipelining needs no remainder loop.
#include "tpc/frontend/optimize/Steps.h"

#include <fmt/format.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

namespace tw::tpc::frontend {
namespace {

constexpr const char* kCopies = "tpc.loop.copies";

// These limits count operations after unrolling.
constexpr uint64_t kMostUnasked = 192;
/// The limit for a loop whose unrolling may let an array live in registers.
constexpr uint64_t kMostForArrays = 1024;
constexpr uint64_t kMostInKernel = 50'000;

void read(const llvm::MDNode& node, LoopPragmas& pragmas) {
  using Unroll = LoopPragmas::Unroll;
  if (const auto* place = llvm::dyn_cast<llvm::DILocation>(&node)) {
    if (!pragmas.location.known())
      pragmas.location = locate(place);
    return;
  }
  const auto* tag =
      node.getNumOperands() == 0 ? nullptr : llvm::dyn_cast<llvm::MDString>(node.getOperand(0));
  const llvm::StringRef name = tag ? tag->getString() : "";
  const auto number = [&] {
    return llvm::mdconst::extract<llvm::ConstantInt>(node.getOperand(1))->getZExtValue();
  };
  if (name == kUnrollCarrier.metadata)
    pragmas.machineCount = number();
  if (name == kCopies)
    pragmas.copies = number();
  pragmas.pipelined |= name == kPipelinedCarrier.metadata;
  pragmas.taken |= name == kTakenCarrier.metadata;
  // A loop that has been unrolled carries this mark, so that it is not unrolled again.
  if (name == "llvm.loop.unroll.disable" && pragmas.unroll == Unroll::Unasked)
    pragmas.unroll = Unroll::Never;
  if (name == "llvm.loop.unroll.enable" || name == "llvm.loop.unroll.full")
    pragmas.unroll = Unroll::Fully;
  if (name == "llvm.loop.unroll.count") {
    pragmas.unroll = Unroll::ByCount;
    pragmas.count = number();
  }
  for (const llvm::MDOperand& operand : node.operands())
    if (const auto* inner = llvm::dyn_cast_or_null<llvm::MDNode>(operand); inner && inner != &node)
      read(*inner, pragmas);
}

struct Body {
  uint64_t size = 1;
  bool indexesVectorArray = false;
};

Body measure(const llvm::Loop& loop) {
  Body body;
  for (const llvm::BasicBlock* block : loop.blocks())
    for (const llvm::Instruction& instruction : *block) {
      body.size +=
          !llvm::isa<llvm::PHINode, llvm::BranchInst, llvm::BitCastInst, llvm::ExtractValueInst>(
              instruction);
      if (llvm::isa<llvm::GetElementPtrInst>(instruction))
        if (const auto* array =
                llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(&instruction)))
          body.indexesVectorArray |= holdsVectors(array->getAllocatedType());
    }
  return body;
}

} // namespace

LoopPragmas pragmasOf(const llvm::Loop& loop) {
  LoopPragmas pragmas;
  llvm::SmallVector<llvm::BasicBlock*> latches;
  loop.getLoopLatches(latches);
  for (const llvm::BasicBlock* latch : latches)
    if (const llvm::MDNode* node = latch->getTerminator()->getMetadata(llvm::LLVMContext::MD_loop))
      read(*node, pragmas);
  if (!pragmas.location.known())
    pragmas.location = locate(*loop.getHeader()->getTerminator());
  return pragmas;
}

bool unrollLoops(llvm::Function& function, llvm::FunctionAnalysisManager& analyses, Job& job) {
  using Unroll = LoopPragmas::Unroll;
  auto& nest = analyses.getResult<llvm::LoopAnalysis>(function);
  auto& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  uint64_t total = function.getInstructionCount();
  // Inner loops first. The loops around one that is unrolled wait for it to be simplified.
  llvm::DenseSet<const llvm::Loop*> waiting;
  bool changed = false;
  const auto loops = nest.getLoopsInPreorder();
  for (llvm::Loop* loop : llvm::reverse(loops)) {
    const LoopPragmas pragmas = pragmasOf(*loop);
    if (waiting.contains(loop) || pragmas.unroll == Unroll::Never || !loop->isLoopSimplifyForm())
      continue;
    const bool testsFirst =
        loop->isLoopExiting(loop->getHeader()) && !loop->isLoopExiting(loop->getLoopLatch());
    const llvm::BasicBlock* test = testsFirst ? loop->getHeader() : loop->getLoopLatch();
    const unsigned tests =
        loop->isLoopExiting(test) ? evolution.getSmallConstantTripCount(loop, test) : 0;
    if (tests == 0)
      continue;
    const unsigned trips = tests - testsFirst;
    const Body body = measure(*loop);
    const bool isPartial = pragmas.unroll == Unroll::ByCount && pragmas.count < trips;
    if (isPartial && trips % pragmas.count != 0)
      continue;
    const uint64_t size = body.size * (isPartial ? pragmas.count : trips);
    if (pragmas.unroll == Unroll::Unasked &&
        (job.options.backend.level < 2 || !job.options.unroll || !loop->isInnermost() ||
         size > (body.indexesVectorArray && trips <= 32 ? kMostForArrays : kMostUnasked)))
      continue;
    if (total + size > kMostInKernel) {
      if (pragmas.unroll != Unroll::Unasked)
        job.warn(pragmas.location,
                 fmt::format("loop not unrolled: the kernel would have more than {} operations",
                             kMostInKernel));
      continue;
    }
    total += size;
    const llvm::Loop* parent = loop->getParentLoop();
    const llvm::UnrollLoopOptions how{.Count = isPartial ? pragmas.count : tests, .Force = true};
    const llvm::LoopUnrollResult result = llvm::UnrollLoop(
        loop, how, &nest, &evolution, &analyses.getResult<llvm::DominatorTreeAnalysis>(function),
        &analyses.getResult<llvm::AssumptionAnalysis>(function),
        &analyses.getResult<llvm::TargetIRAnalysis>(function), nullptr, true);
    if (result == llvm::LoopUnrollResult::Unmodified)
      continue;
    if (result == llvm::LoopUnrollResult::PartiallyUnrolled) {
      loop->setLoopAlreadyUnrolled();
      llvm::addStringMetadataToLoop(loop, kCopies, pragmas.count);
    }
    changed = true;
    for (; parent; parent = parent->getParentLoop())
      waiting.insert(parent);
  }
  return changed;
}

} // namespace tw::tpc::frontend
