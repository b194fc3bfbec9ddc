#include "tensix/run/api/NocAddresses.h"

#include "tensix/run/api/HostCalls.h"

namespace tw::tensix::api {
namespace {

constexpr const char* kTranslatedHint =
    "a NoC address takes translated coordinates, not logical ones; the host has them from "
    "device.worker_core_from_logical_core()";

/// An address has x and y, and above them those of a multicast's start.
uint32_t coordinate(uint64_t address, uint32_t n) {
  return address >> (abi::kNocOffsetBits + n * abi::kNocCoordinateBits) &
         ((1U << abi::kNocCoordinateBits) - 1);
}

uint32_t offsetOf(const Processor& self, uint64_t address) {
  const uint64_t offset = address & ((uint64_t{1} << abi::kNocOffsetBits) - 1);
  if (offset > UINT32_MAX)
    self.fault(Check::Address,
               concat("the offset ", hex(offset), " of a NoC address lies beyond any memory"));
  return offset;
}

} // namespace

Path decodePath(const Processor& self, uint32_t flags, uint32_t channel) {
  const auto byte = [&](uint32_t shift) { return static_cast<uint8_t>(flags >> shift); };
  const Path path = {.noc = byte(0),
                     .channel = static_cast<uint8_t>(
                         byte(abi::kChannelShift) ? byte(abi::kChannelShift) - 1 : channel),
                     .transaction = byte(abi::kTransactionShift),
                     .posted = (flags & abi::kPosted) != 0};
  if (path.noc >= self.ports.size())
    self.fault(Check::Address, concat("there is no NoC ", +path.noc));
  if (path.channel >= abi::kChannels)
    self.fault(Check::Address,
               concat("there is no virtual channel ", +path.channel, " for requests"));
  if (path.transaction > abi::kTransactions)
    self.fault(Check::Address, concat("there is no transaction id ", path.transaction - 1,
                                      ": the highest is ", abi::kTransactions - 1));
  return path;
}

Remote inL1(const Processor& self, uint32_t worker, uint64_t address) {
  const Chip& chip = self.machine->chip;
  return {{chip.physical(chip.logical(worker))}, MemorySpace::L1, worker, offsetOf(self, address)};
}

Remote decodeUnicast(const Processor& self, uint64_t address, uint32_t noc) {
  const Machine& machine = *self.machine;
  const Machine::Target target = machine.targetAt(address);
  if (target.kind == Machine::Target::Kind::Nothing)
    self.fault(Check::Address,
               concat("no memory answers at NoC coordinates (", coordinate(address, 0), ", ",
                      coordinate(address, 1), ")"),
               kTranslatedHint);
  if (target.kind == Machine::Target::Kind::Worker)
    return inL1(self, target.index, address);
  return {{machine.chip.dramBanks[target.index].physical[noc], target.index},
          MemorySpace::Dram,
          target.index,
          offsetOf(self, address)};
}

std::vector<uint8_t> receiversOf(const Processor& self, uint64_t address, uint32_t count,
                                 bool loopback, uint32_t noc) {
  const uint32_t low = noc == 0 ? 2 : 0;
  const uint32_t high = 2 - low;
  const auto corner = [&](uint32_t n) {
    return concat('(', coordinate(address, n), ", ", coordinate(address, n + 1), ')');
  };
  if (coordinate(address, low) > coordinate(address, high) ||
      coordinate(address, low + 1) > coordinate(address, high + 1))
    self.fault(Check::Multicast,
               concat("the corners of a multicast, ", corner(2), " to ", corner(0),
                      ", are in the wrong order for NoC ", noc),
               "start is the lower corner on NoC 0, and the upper one on NoC 1");
  std::vector<uint8_t> workers;
  bool anyWorker = false;
  for (uint32_t y = coordinate(address, low + 1); y <= coordinate(address, high + 1); ++y) {
    for (uint32_t x = coordinate(address, low); x <= coordinate(address, high); ++x) {
      const Machine::Target target = self.machine->targetAt(abi::nocAddress(x, y, 0));
      anyWorker |= target.kind == Machine::Target::Kind::Worker;
      if (target.kind == Machine::Target::Kind::Worker &&
          (loopback || target.index != self.core->worker))
        workers.push_back(target.index);
    }
  }
  if (!anyWorker)
    self.fault(Check::Address,
               concat("no core lies between NoC coordinates ", corner(2), " and ", corner(0)),
               kTranslatedHint);
  if (workers.size() != count || count == 0)
    self.fault(Check::Multicast,
               concat("a multicast reaches ", counted(workers.size(), "core"),
                      ", but num_dests is ", count),
               "the sender counts only in the loopback form");
  return workers;
}

void checkL1Range(const Processor& self, uint32_t worker, uint32_t address, uint32_t size,
                  bool writes) {
  const Machine& machine = *self.machine;
  const uint64_t end = uint64_t{address} + size;
  const auto transfer = [&](const std::string& problem) {
    return concat("a transfer of ", counted(size, "byte"), " at ", hex(address), ' ', problem);
  };
  if (end > machine.chip.l1Bytes)
    self.fault(Check::Address, transfer("leaves L1"));
  if (writes && address < machine.layout.firmwareEnd())
    self.fault(Check::Address, transfer("overwrites the firmware's part of L1"));
  const Core* core = machine.coreOf(worker);
  const CircularBuffer* buffer = core ? core->bufferAt(address) : nullptr;
  if (!buffer)
    checkOwned(self, worker, address, size, "transfer");
  else if (end > buffer->limit)
    self.report(
        Check::Overrun,
        transfer(concat("passes the end of ", machine.describeL1(worker, address, *self.core),
                        " by ", counted(end - buffer->address - buffer->spec->bytes(), "byte"))));
}

void checkAlignment(const Processor& self, const Remote& remote, uint32_t local, bool writes) {
  const bool readsDram = !writes && remote.space == MemorySpace::Dram;
  const uint32_t alignment = readsDram ? self.machine->chip.dramReadAlignment : kL1Alignment;
  if (((remote.offset ^ local) & (alignment - 1)) != 0)
    self.report(Check::Alignment, concat("the two addresses of a transfer, ", hex(remote.offset),
                                         " and ", hex(local), ", differ modulo ", alignment));
}

uint64_t pageAddress(Processor& self, uint32_t dram, uint32_t base, uint32_t pageSize,
                     uint32_t page) {
  self.clock += self.timing->pageAddress;
  const std::vector<uint64_t>& banks =
      self.machine->bankAddresses(dram ? MemorySpace::Dram : MemorySpace::L1);
  const uint32_t count = banks.size();
  return banks[page % count] + (base + page / count * pageSize);
}

} // namespace tw::tensix::api
