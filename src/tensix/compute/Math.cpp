// The math processor: it takes operands from unpack, and owns a section of DST between acquire and
// commit. Which slots hold a value is tracked here, so DST is never actually cleared.

#include "tensix/compute/Costs.h"
#include "tensix/compute/Engines.h"

#include "support/TileFunctions.h"

namespace tw::tensix::api {
namespace {

ComputeUnit& holdingDst(const Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (!unit.mathHoldsDst)
    self.fault("DST is written outside tile_regs_acquire() and tile_regs_commit()");
  return unit;
}

/// Null for the two operations that are not in the table.
const TileFunction* functionAt(const Processor& self, uint32_t function) {
  if (function == abi::kSfpuFill || function == abi::kSfpuCopy)
    return nullptr;
  if (function >= tileFunctions().size())
    self.fault(concat("there is no SFPU function ", function));
  return &tileFunctions()[function];
}

std::string initOf(const Processor& self, uint32_t function) {
  if (const TileFunction* entry = functionAt(self, function))
    return entry->init();
  return function == abi::kSfpuFill ? "fill_tile_init" : "copy_dest_values_init";
}

void requireSfpuInit(const Processor& self, uint32_t function) {
  const std::optional<uint32_t> latest = self.core->compute.sfpuFunction;
  if (latest == function)
    return;
  // Some functions share one init.
  const TileFunction* wanted = functionAt(self, function);
  const TileFunction* set = latest ? functionAt(self, *latest) : nullptr;
  if (wanted && set && !wanted->initOverride.empty() && wanted->initOverride == set->initOverride)
    return;
  self.fault(concat("this operation needs ", initOf(self, function),
                    "(), but the latest SFPU init is ",
                    latest ? initOf(self, *latest) + "()" : "missing"));
}

const std::byte* readSlot(const Processor& self, ComputeUnit& unit, uint32_t index) {
  requireSlots(self, index);
  if ((unit.section(unit.committed).written >> index & 1) == 0)
    self.fault(concat("slot ", index, " of DST is read, but nothing has been written to it"));
  return unit.slot(unit.committed, index);
}

void runSfpu(Processor& self, uint32_t function, uint32_t dst,
             const std::array<uint32_t, 3>& operands, const std::array<uint32_t, 3>& parameters) {
  ComputeUnit& unit = holdingDst(self);
  requireSfpuInit(self, function);
  requireSlots(self, dst);
  Command command = {
      .wideDst = unit.config.fp32Dst, .words = parameters, .out = unit.slot(unit.committed, dst)};
  const TileFunction* entry = functionAt(self, function);
  if (entry) {
    command.kind = Command::Kind::Sfpu;
    command.function = function;
    command.a = readSlot(self, unit, operands[0]);
    command.b = entry->operands > 1 ? readSlot(self, unit, operands[1]) : command.a;
    command.c = entry->operands > 2 ? readSlot(self, unit, operands[2]) : command.a;
  } else if (function == abi::kSfpuCopy) {
    command.kind = Command::Kind::Copy;
    command.words = {kSlotBytes};
    command.a = readSlot(self, unit, operands[0]);
  } else {
    command.kind = Command::Kind::Fill;
  }
  self.clock += costs::sfpu(*self.timing, entry);
  unit.section(unit.committed).written |= 1U << dst;
  enqueue(self, command);
}

} // namespace

void requireSlots(const Processor& self, uint32_t first, uint32_t count) {
  const ComputeUnit& unit = self.core->compute;
  const uint64_t last = uint64_t{first} + count - 1;
  if (last >= unit.capacity)
    self.fault(concat("slot ", last, " is outside DST, which holds ", unit.capacity,
                      " tiles with fp32_dest_acc_en ", unit.config.fp32Dst ? "on" : "off",
                      " and dst_full_sync_en ", unit.config.fullSync ? "on" : "off"));
}

void dstAcquire(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  requireStarted(self, unit.math);
  if (unit.mathHoldsDst)
    self.fault("tile_regs_acquire() is called again before tile_regs_commit()");
  self.blockUntil({Wait::Kind::DstFree},
                  [&] { return unit.committed - unit.released < unit.sectionCount; });
  self.takeOver(unit.section(unit.committed).changed, Stall::Pack);
  self.clock += self.timing->handshake;
  unit.mathHoldsDst = true;
}

void dstCommit(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (!unit.mathHoldsDst)
    self.fault("tile_regs_commit() is called without tile_regs_acquire()");
  self.clock += self.timing->handshake;
  self.handOver(unit.section(unit.committed++).changed);
  unit.mathHoldsDst = false;
  wake(self, ProcessorKind::Pack);
}

void fpuRun(Processor& self, uint32_t operation, uint32_t dst) {
  ComputeUnit& unit = holdingDst(self);
  requireInit(self, unit.math, operation);
  self.blockUntil({Wait::Kind::SourceFilled},
                  [&] { return unit.banksFilled != unit.banksEmptied; });
  ComputeUnit::SourceBank& bank = unit.banks[unit.banksEmptied++ % unit.banks.size()];
  Command& command = bank.command;
  if (abi::operation(command.op, command.part) != operation)
    self.fault("unpack and math are running different operations");

  const uint32_t tiles = command.rows * command.columns;
  requireSlots(self, dst, tiles);
  uint32_t& written = unit.section(unit.committed).written;
  const uint32_t mask = (1U << tiles) - 1;
  command.accumulate = written >> dst & mask;
  command.wideDst = unit.config.fp32Dst;
  command.fidelity = unit.config.fidelity;
  command.out = unit.slot(unit.committed, dst);
  written |= mask << dst;
  enqueue(self, command);

  self.takeOver(bank.changed, Stall::Unpack);
  self.clock += costs::fpu(*self.timing, command);
  self.handOver(bank.changed);
  const Processor& unpack = self.core->processor(ProcessorKind::Unpack);
  if (unpack.waiting.kind == Wait::Kind::SourceFree)
    wake(self, ProcessorKind::Unpack);
}

void sfpuInit(Processor& self, uint32_t function) {
  requireStarted(self, self.core->compute.math);
  self.clock += self.timing->init;
  self.core->compute.sfpuFunction = function;
}

void sfpuInPlace(Processor& self, uint32_t function, uint32_t dst, uint32_t p, uint32_t q,
                 uint32_t r) {
  runSfpu(self, function, dst, {dst}, {p, q, r});
}

void sfpuRun(Processor& self, uint32_t function, uint32_t dst, uint32_t a, uint32_t b, uint32_t c) {
  runSfpu(self, function, dst, {a, b, c}, {});
}

} // namespace tw::tensix::api
