// SetKernelConfig: chooses the width of DST for each compute kernel that does not state it.
//
// A kernel that touches a buffer of float32, or of integers other than uint16, needs 32 bits. One
// with a matmul or a reduction prefers them, so that long sums do not round at every step. A row of
// 16-bit floats then needs a buffer of zeros to be broadcast; see FitDstWidth.cpp.
//
// CheckAccumulation reports the sums that lose those bits all the same, because the packer adds
// them up in a 16-bit buffer of the user's.

#include "support/Checks.h"
#include "ttl/passes/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_SETKERNELCONFIG
#define GEN_PASS_DEF_CHECKACCUMULATION
#include <Passes.h.inc>

namespace {

using namespace mlir;

struct SetKernelConfig : impl::SetKernelConfigBase<SetKernelConfig> {
  using SetKernelConfigBase::SetKernelConfigBase;

  bool wantsWideDst(func::FuncOp kernel) {
    bool needed = false;
    bool preferred = false;
    bool needsZeros = false;
    const auto touch = [&](SlotType slot) {
      needed |= slot.getFormat() == DataFormat::Float32 ||
                (isInteger(slot.getFormat()) && slot.getFormat() != DataFormat::UInt16);
    };
    kernel.walk([&](Operation* op) {
      for (const Type type : op->getResultTypes())
        if (const auto slot = dyn_cast<SlotType>(type))
          touch(slot);
      if (auto call = dyn_cast<CallOp>(op))
        for (BufferOp buffer : op->getParentOfType<ModuleOp>().getOps<BufferOp>())
          if (mayUse(call, buffer))
            touch(buffer.getType());
      if (auto cast = dyn_cast<ConvertOp>(op))
        needed |= cast.getRounds() && cast.getType().getFormat() == DataFormat::Float32;
      preferred |= (isa<MatmulOp>(op) && matmulFullFp32) || (isa<ReduceOp>(op) && reduceFullFp32);
      if (auto broadcast = dyn_cast<BroadcastOp>(op))
        needsZeros |= broadcast.getPart() == Part::Row &&
                      broadcast.getType().getFormat() != DataFormat::Float32;
    });
    return needed || (preferred && (allowHidden || !needsZeros));
  }

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      if (roleOf(kernel) == KernelRole::Compute && !kernel->hasAttr(attr::kFp32Dst))
        kernel->setAttr(attr::kFp32Dst, BoolAttr::get(&getContext(), wantsWideDst(kernel)));
    });
  }
};

struct CheckAccumulation : impl::CheckAccumulationBase<CheckAccumulation> {
  using CheckAccumulationBase::CheckAccumulationBase;

  void runOnOperation() override {
    for (TileStoreOp store : collect<TileStoreOp>(getOperation())) {
      auto loop = store->getParentOfType<scf::ForOp>();
      const SlotType type = store.getSlot().getType();
      if (!store.getAccumulate() || !computeConfigOf(store).fp32Dst ||
          type.getFormat() == DataFormat::Float32 || !loop ||
          loop->isAncestor(store.getSlot().getDefiningOp()))
        continue;
      InFlightDiagnostic report = strict ? emitError(store.getLoc()) : emitWarning(store.getLoc());
      report << "the sum in '" << bufferOf(store.getSlot()).getSymName() << "' is rounded to "
             << info(type.getFormat()).name << " at every step, although DST holds float32";
      attachHint(report)
          << (bufferOf(store.getSlot()).getHidden()
                  ? "L1 has no room for a float32 sum; use smaller blocks"
                  : "sum into a value that starts as ttl.block.fill(0, shape=...), and store that");
      attachCheck(report, info(Check::Precision).name);
      if (strict)
        return signalPassFailure();
    }
  }
};

} // namespace
} // namespace tw::ttl
