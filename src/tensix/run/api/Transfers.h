// What the NoC's calls share with those of the fabric.
#pragma once

#include "tensix/run/api/NocAddresses.h"

namespace tw::tensix::api {

inline constexpr uint32_t kWordBytes = sizeof(uint32_t);

/// What every call begins with. `rectangle` is the address of a multicast, or 0.
NocPort::Transfer& openTransfer(Processor& self, TransferKind kind, uint32_t size, uint32_t flags,
                                uint64_t rectangle = 0);

inline bool holdsData(const Machine& machine, uint32_t address) {
  return machine.inBuffers(address, kWordBytes) || machine.reachesTensors(address, kWordBytes);
}

/// One word outside buffers and tensors can only be polled for, whatever the call that writes it.
inline bool isPolledWord(const Machine& machine, const Remote& remote, uint32_t size) {
  return size == kWordBytes && remote.space == MemorySpace::L1 && remote.offset % kWordBytes == 0 &&
         !holdsData(machine, remote.offset);
}

/// Checks a signal that goes to the word at `remote` in each of the workers, and tells observers.
void announceSignal(const Processor& self, const Remote& remote, std::span<const uint8_t> workers,
                    const Signal& signal);

/// The tensor at the far end of a transfer. Only in L1 may there be none.
inline Buffer* tensorAt(const Processor& self, const Remote& remote) {
  Buffer* tensor = self.machine->tensorAt(remote.space, remote.offset);
  if (!tensor && remote.space == MemorySpace::Dram)
    self.fault(Check::Address,
               concat("no tensor lies at ", hex(remote.offset), " of DRAM bank ", remote.bank));
  return tensor;
}

/// Cuts a transfer at a tensor's pages, tells observers of each piece, and calls
/// `copy(bytes before it, its place on the host, its size, its dependency)`.
template <typename Copy>
[[gnu::always_inline]] inline void forEachPage(const Processor& self, Buffer& tensor,
                                               const Remote& remote, uint32_t size, bool writes,
                                               Path path, Copy copy) {
  Machine& machine = *self.machine;
  const bool inDram = remote.space == MemorySpace::Dram;
  // Nothing orders or notes the reads of a tensor that is not meant to be written.
  const bool constant = inDram && machine.isConstant(tensor);
  if (constant && writes) {
    machine.executor.join();
    machine.noteWritten(tensor);
  }
  const Dependency::Kind reading =
      constant ? Dependency::Kind::Constant : Dependency::Kind::ReadsPage;
  for (uint32_t done = 0; done != size;) {
    const uint32_t offset = remote.offset - tensor.address() + done;
    const uint32_t row = offset / tensor.pageStride();
    const uint32_t within = offset % tensor.pageStride();
    PageUse* use = tensor.use(remote.bank, row);
    if (!use)
      self.fault(Check::Address,
                 concat("a transfer reaches page ", row * tensor.banks() + remote.bank,
                        " of a tensor that has ", tensor.pages()));
    const uint32_t part = std::min(size - done, tensor.pageStride() - within);
    if (inDram && (writes || !constant))
      if (const std::optional<uint32_t> page = tensor.pageAt(remote.bank, row))
        self.notify(event::AccessesPage{tensor, *page, within, within + part,
                                        writes ? AccessKind::Deliver : AccessKind::Fetch, path});
    copy(done, tensor.bytes(remote.bank, offset), part,
         Dependency{.kind = writes ? Dependency::Kind::WritesPage : reading, .page = use});
    done += part;
  }
}

/// Logs one piece of a transfer in the log of the processor's core.
[[gnu::always_inline]] inline void submitCopy(const Processor& self, const Command& command,
                                              const Dependency& dependency) {
  self.notify(event::Copies{command, dependency});
  self.machine->executor.push(*self.core->log, command, dependency);
  self.notify(event::Copied{command});
}

} // namespace tw::tensix::api
