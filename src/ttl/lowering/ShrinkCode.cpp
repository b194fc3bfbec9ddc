// ShrinkCode: keeps a long kernel within the memory that a card has for code.
//
// Metalium inlines every call of its API, at some tens of bytes to a thousand each. Wormhole's
// first data-movement processor has 16 KiB for code, and all of a node's kernels share 69 KiB. So a
// kernel with many calls has its unrolled code rolled up again (Reroll.h). If it is still long, it
// is marked for each of its calls to be emitted once, as a function. Both cost a few cycles for
// each call, so short kernels are left alone.
//
// The second step also serves a kernel with many different SFPU functions, for which Metalium's
// compiler runs out of vector registers when they are all inlined in one.

#include "ttl/ir/TTKernel.h"
#include "ttl/lowering/Reroll.h"

#include <llvm/ADT/StringSwitch.h>

namespace tw::ttl {

#define GEN_PASS_DEF_SHRINKCODE
#include <LoweringPasses.h.inc>

namespace {

using namespace mlir;
namespace k = ttkernel;

constexpr int64_t kBytesForDataMovement = 8'000;
constexpr int64_t kBytesForCompute = 28'000; ///< On its three processors together.
constexpr size_t kMostInlinedFunctions = 24;

/// Roughly, with the unrolling of short loops that Metalium's compiler does.
int64_t bytesOf(k::ApiOp op) {
  if (auto helper = dyn_cast<k::HelperOp>(*op))
    return llvm::StringSwitch<int64_t>(helper.getCallee())
        .Case("pipe_send", 1200)
        .Case("close_links", 4000) // All that pipes between chips call, which is compiled once.
        .Default(150);
  return isa<k::SetupOp, k::EngineOp>(*op) ? 220 : 70;
}

bool isLong(func::FuncOp kernel) {
  const int64_t bytes = llvm::sum_of(llvm::map_range(collect<k::ApiOp>(kernel), bytesOf));
  return bytes > (roleOf(kernel) == KernelRole::Compute ? kBytesForCompute : kBytesForDataMovement);
}

bool hasManyFunctions(func::FuncOp kernel) {
  DenseSet<StringRef> functions;
  for (k::SfpuOp op : collect<k::SfpuOp>(kernel))
    functions.insert(op.getFunction());
  return functions.size() > kMostInlinedFunctions;
}

struct ShrinkCode : impl::ShrinkCodeBase<ShrinkCode> {
  using ShrinkCodeBase::ShrinkCodeBase;

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      if (always || isLong(kernel))
        reroll(kernel);
      if (always || isLong(kernel) || hasManyFunctions(kernel))
        kernel->setAttr(attr::kOutOfLine, UnitAttr::get(&getContext()));
    });
  }
};

} // namespace
} // namespace tw::ttl
