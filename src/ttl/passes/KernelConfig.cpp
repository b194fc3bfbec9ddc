// SetKernelConfig: chooses the width of DST for each compute kernel that does not state it.
//
// A kernel that touches a float32 buffer needs 32 bits. One with a matmul or a reduction prefers
// them, so that long sums do not round at every step, unless it broadcasts 16-bit tiles, which is
// not known to work on the chip with a 32-bit DST.

#include "ttl/passes/Passes.h"

namespace tw::ttl {

#define GEN_PASS_DEF_SETKERNELCONFIG
#include <Passes.h.inc>

namespace {

using namespace mlir;

struct SetKernelConfig : impl::SetKernelConfigBase<SetKernelConfig> {
  using SetKernelConfigBase::SetKernelConfigBase;

  bool wantsWideDst(func::FuncOp kernel) {
    bool needed = false;
    bool preferred = false;
    bool narrowBroadcast = false;
    kernel.walk([&](Operation* op) {
      for (const Type type : op->getResultTypes())
        if (const auto slot = dyn_cast<SlotType>(type))
          needed |= slot.getFormat() == DataFormat::Float32;
      preferred |= (isa<MatmulOp>(op) && matmulFullFp32) || (isa<ReduceOp>(op) && reduceFullFp32);
      if (auto broadcast = dyn_cast<BroadcastOp>(op))
        narrowBroadcast |= broadcast.getPart() != Part::Whole &&
                           broadcast.getType().getFormat() != DataFormat::Float32;
    });
    return needed || (preferred && !narrowBroadcast);
  }

  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      if (roleOf(kernel) == KernelRole::Compute && !kernel->hasAttr(attr::kFp32Dst))
        kernel->setAttr(attr::kFp32Dst, BoolAttr::get(&getContext(), wantsWideDst(kernel)));
    });
  }
};

} // namespace
} // namespace tw::ttl
