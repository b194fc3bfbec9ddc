// The handshake by which sections of DST go round between math and pack.

#include "tensix/run/compute/Costs.h"
#include "tensix/run/compute/Engines.h"

namespace tw::tensix::api {

void requireSlots(const Processor& self, uint32_t first, uint32_t count) {
  const ComputeUnit& unit = self.core->compute;
  const uint64_t last = uint64_t{first} + count - 1;
  if (last >= unit.capacity)
    self.fault(Check::Dst,
               concat("slot ", last, " is outside DST, which holds ", unit.capacity,
                      " tiles with fp32_dest_acc_en ", unit.config.fp32Dst ? "on" : "off",
                      " and dst_full_sync_en ", unit.config.fullSync ? "on" : "off"));
}

void dstAcquire(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (unit.mathHoldsDst)
    self.fault(Check::Dst, "tile_regs_acquire() is called again before tile_regs_commit()", {},
               self.notesAt(unit.mathHandshakeSite, "DST was acquired here"));
  self.blockUntil({Wait::Kind::DstFree},
                  [&] { return unit.committed - unit.released < unit.sectionCount; });
  self.acquire(unit.section(unit.committed).changed, Stall::Pack);
  self.clock += costs::handshake(*self.timing);
  unit.mathHoldsDst = true;
  unit.mathHandshakeSite = self.site;
}

void dstCommit(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (!unit.mathHoldsDst)
    self.fault(Check::Dst, "tile_regs_commit() is called without tile_regs_acquire()");
  if (unit.inVectorCall) [[unlikely]]
    vectorEnd(self);
  self.clock += costs::handshake(*self.timing);
  self.release(unit.section(unit.committed++).changed);
  unit.mathHoldsDst = false;
  unit.mathHandshakeSite = self.site;
  wake(self, ProcessorKind::Pack);
}

void dstWait(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (unit.packHoldsDst)
    self.fault(Check::Dst, "tile_regs_wait() is called again before tile_regs_release()", {},
               self.notesAt(unit.packHandshakeSite, "the earlier wait is here"));
  self.blockUntil({Wait::Kind::DstCommitted}, [&] { return unit.committed != unit.released; });
  self.acquire(unit.section(unit.released).changed, Stall::Math);
  self.clock += costs::handshake(*self.timing);
  unit.packHoldsDst = true;
  unit.packHandshakeSite = self.site;
}

void dstRelease(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (!unit.packHoldsDst)
    self.fault(Check::Dst, "tile_regs_release() is called without tile_regs_wait()");
  self.clock += costs::release(*self.timing);
  ComputeUnit::Section& section = unit.section(unit.released++);
  section.slots = {};
  self.release(section.changed);
  unit.packHoldsDst = false;
  if (self.core->processor(ProcessorKind::Math).waiting.kind == Wait::Kind::DstFree)
    wake(self, ProcessorKind::Math);
}

// A `release_dst()` too many keeps math and pack in step, since it moves both by one section, and
// published kernels have one. It is taken as an empty section.
void dstLeave(Processor& self) {
  const ComputeUnit& unit = self.core->compute;
  if (self.kind == ProcessorKind::Pack) {
    if (!unit.packHoldsDst)
      dstWait(self);
    dstRelease(self);
    return;
  }
  if (!unit.mathHoldsDst) {
    self.report(Check::ExtraRelease,
                "release_dst() is called while DST is not held; on the chip this races with pack",
                "remove it, or pair it with acquire_dst()");
    dstAcquire(self);
  }
  dstCommit(self);
}

} // namespace tw::tensix::api
