// The pack processor: it takes committed sections of DST and writes their tiles to reserved pages.

#include "tensix/compute/Costs.h"
#include "tensix/compute/Engines.h"

namespace tw::tensix::api {

void dstWait(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (unit.packHoldsDst)
    self.fault("tile_regs_wait() is called again before tile_regs_release()");
  self.blockUntil({Wait::Kind::DstCommitted}, [&] { return unit.committed != unit.released; });
  self.takeOver(unit.section(unit.released).changed, Stall::Math);
  self.clock += self.timing->handshake;
  unit.packHoldsDst = true;
}

void dstRelease(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (!unit.packHoldsDst)
    self.fault("tile_regs_release() is called without tile_regs_wait()");
  self.clock += self.timing->handshake;
  ComputeUnit::Section& section = unit.section(unit.released++);
  section.written = 0;
  self.handOver(section.changed);
  unit.packHoldsDst = false;
  if (self.core->processor(ProcessorKind::Math).waiting.kind == Wait::Kind::DstFree)
    wake(self, ProcessorKind::Math);
}

void packTile(Processor& self, uint32_t dst, uint32_t cb, uint32_t outOfOrder, uint32_t index) {
  ComputeUnit& unit = self.core->compute;
  requireStarted(self, unit.pack);
  if (!unit.packHoldsDst)
    self.fault("a tile is packed outside tile_regs_wait() and tile_regs_release()");
  requireSlots(self, dst);

  CircularBuffer& buffer = bufferOf(self, cb);
  const CircularBufferSpec& spec = *buffer.spec;
  const uint32_t page = outOfOrder ? index : buffer.packCursor++;
  std::byte* tile = tilesToWrite(self, buffer, {page});
  if (unit.packTarget->format != spec.format)
    self.fault(concat("'", spec.name, "' holds ", info(spec.format).name,
                      ", but the packer is set up for ", info(unit.packTarget->format).name),
               "call pack_reconfig_data_format() first");

  if (unit.packAccumulates && (isBlockFloat(spec.format) || isInteger(spec.format)))
    self.fault(concat("the packer cannot accumulate in '", spec.name, "', which holds ",
                      info(spec.format).name));

  std::byte* slot = unit.slot(unit.released, dst);
  if ((unit.section(unit.released).written >> dst & 1) == 0)
    enqueue(self, {.kind = Command::Kind::Fill, .out = slot}); // An acquired DST reads as zero.
  enqueue(self, {.kind = Command::Kind::Pack,
                 .part = unit.packPart,
                 .formatA = spec.format,
                 .wideDst = unit.config.fp32Dst,
                 .accumulate = unit.packAccumulates,
                 .a = slot,
                 .out = tile});

  self.clock += costs::pack(*self.timing, buffer.pageBytes, unit.packAccumulates);
}

void packFormat(Processor& self, uint32_t cb) {
  self.clock += self.timing->init;
  self.core->compute.packTarget = bufferOf(self, cb).spec;
}

void packAccumulate(Processor& self, uint32_t enabled) {
  self.clock += self.timing->init;
  self.core->compute.packAccumulates = enabled != 0;
}

void packPart(Processor& self, uint32_t part) {
  self.clock += self.timing->init;
  self.core->compute.packPart = abi::partOf(part << 8);
}

void checkEnginesEnded(Processor& self) {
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

} // namespace tw::tensix::api
