#include "tensix/api/HostCalls.h"

namespace tw::tensix {

std::span<const HostCall> hostCalls() {
#define TW_ENTRY(result, name, ...) {"tw." #name, reinterpret_cast<void*>(&api::name)},
  static const HostCall calls[] = {TW_HOST_CALLS(TW_ENTRY) TW_LOWERING_CALLS(TW_ENTRY)};
#undef TW_ENTRY
  return calls;
}

void api::checkExit(Processor& self) {
  checkTransfersEnded(self);
  const ComputeUnit& unit = self.core->compute;
  if (self.kind == ProcessorKind::Math && unit.mathHoldsDst)
    self.fault("the kernel ends between tile_regs_acquire() and tile_regs_commit()");
  if (self.kind != ProcessorKind::Pack)
    return;
  if (unit.packHoldsDst)
    self.fault("the kernel ends between tile_regs_wait() and tile_regs_release()");
  if (unit.packAccumulates)
    self.fault("the kernel ends with L1 accumulation on", "call pack_reconfig_l1_acc(0)");
  if (unit.packPart != abi::Part::Whole)
    self.fault("the kernel ends with the packer set up for a reduction", "call reduce_uninit()");
}

} // namespace tw::tensix
