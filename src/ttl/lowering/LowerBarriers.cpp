#include "ttl/lowering/LowerBarriers.h"

#include "support/Text.h"
#include "ttl/ir/Barriers.h"

namespace tw::ttl {

using namespace mlir;

LogicalResult lowerBarrier(KernelBuilder& b, BarrierOp barrier) {
  if (!barrier.getWord())
    return barrier.emitError("run ttl-plan-barriers first");
  const auto call = [&](StringRef callee, ValueRange arguments, const std::string& waitsFor = {}) {
    ttkernel::HelperOp::create(b, Type(), callee, arguments, waitsFor);
  };
  const auto number = [&](uint64_t value) { return b.number(static_cast<int64_t>(value)); };
  const SmallVector<BufferOp> overlaid = overlaidBuffers(barrier->getParentOfType<ModuleOp>());
  const Value word = number(*barrier.getWord());
  const Value id = number(barrier.getId());
  const std::string noun = nounFor(barrier).str();

  if (barrier.getId() == 0 && !overlaid.empty())
    call("find_overlay", b.buffer(FlatSymbolRefAttr::get(BufferOp(overlaid[0]).getSymNameAttr())));
  call("barrier_enter", {word, id},
       concat("waits at this ", noun, " for its node's other kernels"));
  if (barrier.getId() != 0 &&
      roleOf(barrier->getParentOfType<func::FuncOp>()) == KernelRole::Reader) {
    const Value strays =
        ttkernel::HelperOp::create(b, b.getI32Type(), "barrier_strays", ValueRange{word, id}, "")
            .getResult();
    AssertOp::create(
        b, strays, 0, 0,
        concat("this kernel is at one ", noun, " while another of its node is at a different one"));
  }
  for (const FlatSymbolRefAttr name : barrier.getBuffers().getAsRange<FlatSymbolRefAttr>())
    call("reset_buffer", b.buffer(name));
  for (const FlatSymbolRefAttr name : barrier.getInstalls().getAsRange<FlatSymbolRefAttr>()) {
    BufferOp buffer = lookupBuffer(barrier, name);
    call("install_buffer",
         {b.buffer(name), number(buffer.getOverlay().value_or(0)),
          number(buffer.getBlocks() * buffer.getType().getTiles()), number(buffer.getPageBytes()),
          number(llvm::find(overlaid, buffer) - overlaid.begin())});
  }
  call("barrier_leave", word);
  return success();
}

} // namespace tw::ttl
