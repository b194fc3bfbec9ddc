// ValidateCbBudget: checks that the buffers fit the chip, in number and in bytes of L1.
//
// It runs after FinalizeDfbIndices has shared all that it can, and its error lists every buffer.
// A module that does not fit is marked `ttl.over_budget`, so that the compiler can try again
// without the buffers that only keep precision.

#include "support/Text.h"
#include "ttl/ir/Barriers.h"
#include "ttl/transforms/Budget.h"
#include "ttl/transforms/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_VALIDATECBBUDGET
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

std::string describe(BufferOp buffer) {
  const SlotType type = buffer.getType();
  return concat("'", buffer.getSymName().str(), "'",
                buffer.getHidden() ? " (added by the compiler)" : "", ": ",
                counted(buffer.getBlocks(), "block"), " of ", joined(type.getShape(), "x"), ' ',
                info(type.getFormat()).name, buffer.getRowBytes() ? " rows, " : " tiles, ",
                buffer.getBytes(), " bytes",
                buffer.getOverlay() ? concat(", from byte ", *buffer.getOverlay(),
                                             " of the memory that phases share")
                                    : "");
}

struct ValidateCbBudget : impl::ValidateCbBudgetBase<ValidateCbBudget> {
  using ValidateCbBudgetBase::ValidateCbBudgetBase;

  void refuse(Location at, const std::string& message, StringRef hint) {
    getOperation()->setAttr(attr::kOverBudget, UnitAttr::get(&getContext()));
    InFlightDiagnostic error = emitError(at, message);
    for (const BufferOp buffer : physicalBuffers(getOperation()))
      error.attachNote(buffer->getLoc()) << describe(buffer);
    attachHint(error) << hint;
    signalPassFailure();
  }

  void runOnOperation() override {
    SmallVector<BufferOp> buffers = physicalBuffers(getOperation());
    for (BufferOp buffer : buffers) {
      if (buffer.getHidden() && !allowHidden) {
        InFlightDiagnostic error = emitError(buffer.getLoc());
        error
            << "this value needs a buffer of the compiler's, and --no-ttl-compiler-dfbs forbids it";
        attachHint(error) << "store it to a buffer of your own, or drop the option";
        return signalPassFailure();
      }
    }

    SmallVector<BufferOp> numbered; // The first with each index.
    for (BufferOp buffer : buffers)
      if (buffer.getIndex().value_or(numbered.size()) >= numbered.size())
        numbered.push_back(buffer);
    if (const uint64_t most = limitOf(getOperation(), attr::kBufferLimit); numbered.size() > most) {
      const auto chip = getOperation()->getAttrOfType<StringAttr>(attr::kChip);
      return refuse(numbered[most].getLoc(),
                    concat("the operation needs ", numbered.size(), " buffers, and ",
                           chip ? chip.str() : "the chip", " has ", most),
                    "use one buffer for several values of the same shape");
    }

    const uint64_t bytes = bytesFor(getOperation(), budget);
    uint64_t total = overlayBytes(getOperation());
    BufferOp firstOver;
    for (BufferOp buffer : buffers) {
      total += buffer.getOverlay() ? 0 : buffer.getBytes();
      if (total > bytes && !firstOver)
        firstOver = buffer;
    }
    if (!firstOver)
      return;
    refuse(firstOver.getLoc(),
           concat("the buffers do not fit in L1: they need ", total,
                  " bytes on each node, and the budget is ", bytes),
           "use smaller blocks, or a smaller block_count");
  }
};

} // namespace
} // namespace tw::ttl
