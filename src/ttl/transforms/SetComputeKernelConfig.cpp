// SetComputeKernelConfig: chooses the width of DST and the fidelity for each compute kernel that
// does not state them.
//
// A kernel that touches a buffer of float32, or does more with integers than to move, add, subtract
// and multiply uint16, needs 32 bits. One with a matmul, a reduction or a loop's sum prefers them,
// so that long sums do not round at every step, and one with a top-k, which is then faster.
// A row of 16-bit floats then needs a buffer of zeros to be broadcast; see FitDstWidth.cpp.
//
// Wormhole scales a 32-bit sum by 2^27 if it cancels to exactly minus one in the last of 24 bits. A
// matmul's fourth phase is what fills those bits, and adds no accuracy that the sum keeps, so there
// it is left out.

#include "ttl/transforms/WidenIntegers.h"

namespace tw::ttl {

#define GEN_PASS_DEF_SETCOMPUTEKERNELCONFIG
#include <TransformsPasses.h.inc>

namespace {

using namespace mlir;

/// As `//` does. With 16 bits, the difference would round to another multiple of the divisor.
bool subtractsRemainder(Operation* op) {
  const auto applies = [](Operation* each, StringRef function) {
    auto apply = dyn_cast<ApplyOp>(each);
    return apply && apply.getFunction() == function;
  };
  return applies(op, "remainder") && llvm::any_of(op->getUsers(), [&](Operation* user) {
           return applies(user, "sub") || applies(user, "rsub_scalar");
         });
}

struct SetComputeKernelConfig : impl::SetComputeKernelConfigBase<SetComputeKernelConfig> {
  using SetComputeKernelConfigBase::SetComputeKernelConfigBase;

  bool wantsWideDst(func::FuncOp kernel) {
    bool needed = false;
    bool preferred = false;
    bool declined = kernel->hasAttr(attr::kNarrowSums);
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
      needed |= needsWideIntegers(op);
      preferred |= subtractsRemainder(op) || isa<TopKOp>(op);
      declined |= isa<MatmulOp, ReduceOp>(op);
      if (auto broadcast = dyn_cast<BroadcastOp>(op))
        needsZeros |= broadcast.getPart() == Part::Row &&
                      broadcast.getType().getFormat() != DataFormat::Float32 &&
                      !isInteger(broadcast.getType().getFormat());
    });
    // Where there are matmuls or reductions, their options speak for the sums too.
    preferred |= kernel->hasAttr(attr::kSum) && !declined;
    return needed || (preferred && (allowHidden || !needsZeros));
  }

  bool mayMeetFault(func::FuncOp kernel) {
    const auto faulty = getOperation()->getAttrOfType<BoolAttr>(attr::kCancellationFault);
    return faulty && faulty.getValue() && computeConfigOf(kernel).fp32Dst &&
           kernel.walk([](MatmulOp) { return WalkResult::interrupt(); }).wasInterrupted();
  }

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      if (roleOf(kernel) != KernelRole::Compute)
        return;
      Builder builder(&getContext());
      if (!kernel->hasAttr(attr::kFp32Dst))
        kernel->setAttr(attr::kFp32Dst, builder.getBoolAttr(wantsWideDst(kernel)));
      if (!kernel->hasAttr(attr::kFidelity) && mayMeetFault(kernel)) {
        kernel->setAttr(attr::kFidelity,
                        builder.getI64IntegerAttr(static_cast<int64_t>(MathFidelity::HiFi3)));
        kernel->setAttr(attr::kAvoidsFault, builder.getUnitAttr());
      }
    });
  }
};

} // namespace
} // namespace tw::ttl
