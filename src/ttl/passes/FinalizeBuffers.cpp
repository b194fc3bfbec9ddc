// FinalizeBuffers and ValidateBudget: settle which buffers exist, and check that they fit.
//
// Two hidden buffers of one size and format share an index if the last use of the first comes
// before the first use of the second. Each is filled and drained within one run of statements, so
// it is empty outside that run even in a loop, and its pointers are at the start of a block. All
// spills of a kernel share one more buffer.

#include "ttl/passes/Staging.h"

#include "support/Text.h"

namespace tw::ttl {

#define GEN_PASS_DEF_FINALIZEBUFFERS
#define GEN_PASS_DEF_VALIDATEBUDGET
#include <Passes.h.inc>

namespace {

using namespace mlir;

struct Lifetime {
  BufferOp buffer;
  unsigned begin = 0;
  unsigned end = 0;
};

void shareHiddenBuffers(func::FuncOp kernel) {
  const DenseMap<Operation*, unsigned> positions = numberOps(kernel);
  llvm::MapVector<Operation*, Lifetime> lifetimes; // In order of first use.
  for (Operation* acquire : collectAny<ReserveOp, WaitOp>(kernel)) {
    BufferOp buffer = bufferOf(acquire->getResult(0));
    if (!buffer.getHidden())
      continue;
    Lifetime& lifetime = lifetimes.try_emplace(buffer, buffer, positions.at(acquire)).first->second;
    for (Operation* user : acquire->getUsers())
      lifetime.end = std::max(lifetime.end, positions.at(user));
  }

  SmallVector<Lifetime*> kept;
  for (auto& [op, lifetime] : lifetimes) {
    BufferOp buffer = lifetime.buffer;
    auto* host = llvm::find_if(kept, [&](Lifetime* other) {
      return other->end < lifetime.begin && other->buffer.getType() == buffer.getType() &&
             other->buffer.getBlocks() == buffer.getBlocks() &&
             other->buffer.getDirect() == buffer.getDirect();
    });
    if (host == kept.end()) {
      kept.push_back(&lifetime);
      continue;
    }
    (*host)->end = lifetime.end;
    buffer.setShares((*host)->buffer.getSymName());
  }
}

void addSpillBuffer(func::FuncOp kernel) {
  SmallVector<TileSpillOp> spills = collect<TileSpillOp>(kernel);
  if (spills.empty())
    return;
  int64_t pages = 0;
  for (TileSpillOp spill : spills)
    pages = std::max(pages, static_cast<int64_t>(spill.getPage()) + 1);
  const DataFormat format = dstFormat(kernel);
  BufferOp buffer =
      createHiddenBuffer(kernel, unnamed(spills[0].getLoc()),
                         SlotType::get(kernel.getContext(), {1, pages}, format), 1, "spill");
  buffer.setDirect(format == DataFormat::Float32);
  for (const TileSpillOp spill : spills)
    cast<ComputeOp>(spill->getParentOp()).setSpillBuffer(buffer.getSymName());
}

struct FinalizeBuffers : impl::FinalizeBuffersBase<FinalizeBuffers> {
  void runOnOperation() override {
    forEachKernel(getOperation(), [](func::FuncOp kernel) {
      shareHiddenBuffers(kernel);
      addSpillBuffer(kernel);
    });
    for (auto [index, buffer] : llvm::enumerate(physicalBuffers(getOperation())))
      buffer.setIndex(index);
    for (BufferOp buffer : getOperation().getOps<BufferOp>())
      if (buffer.getShares())
        buffer.setIndex(lookupBuffer(buffer, buffer.getSharesAttr()).getIndex());
  }
};

std::string describe(BufferOp buffer) {
  const SlotType type = buffer.getType();
  return concat("'", buffer.getSymName().str(), "'",
                buffer.getHidden() ? " (added by the compiler)" : "", ": ",
                counted(buffer.getBlocks(), "block"), " of ", joined(type.getShape(), "x"), ' ',
                info(type.getFormat()).name, " tiles, ", buffer.getBytes(), " bytes");
}

struct ValidateBudget : impl::ValidateBudgetBase<ValidateBudget> {
  using ValidateBudgetBase::ValidateBudgetBase;

  /// A module that states no limit has none.
  uint64_t limit(StringRef name) {
    const auto value = getOperation()->getAttrOfType<IntegerAttr>(name);
    return value ? value.getInt() : UINT64_MAX;
  }

  void refuse(Location at, const std::string& message, StringRef hint) {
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

    if (const uint64_t most = limit(attr::kBufferLimit); buffers.size() > most) {
      const auto chip = getOperation()->getAttrOfType<StringAttr>(attr::kChip);
      return refuse(buffers[most].getLoc(),
                    concat("the operation needs ", buffers.size(), " buffers, and ",
                           chip ? chip.str() : "the chip", " has ", most),
                    "use one buffer for several values of the same shape");
    }

    const uint64_t bytes = budget != 0 ? budget.getValue() : limit(attr::kL1Bytes);
    uint64_t total = 0;
    BufferOp firstOver;
    for (BufferOp buffer : buffers) {
      total += buffer.getBytes();
      if (total > bytes && !firstOver)
        firstOver = buffer;
    }
    if (firstOver)
      refuse(firstOver.getLoc(),
             concat("the buffers do not fit in L1: they need ", total,
                    " bytes on each node, and the budget is ", bytes),
             "use smaller blocks, or a smaller block_count");
  }
};

} // namespace
} // namespace tw::ttl
