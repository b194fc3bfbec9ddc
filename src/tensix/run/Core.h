// The state of one Tensix core during a launch: five processors, circular buffers, the registers
// between unpack, math and pack, and the log of its data work. The calls in api/ act on it.
#pragma once

#include "tensix/data/CommandLog.h"
#include "tensix/run/CircularBuffer.h"
#include "tensix/run/ComputeUnit.h"
#include "tensix/run/Processor.h"
#include "tensix/run/SyncWord.h"

#include <unordered_map>

namespace tw::tensix {

struct Core {
  Processor& processor(ProcessorKind kind) { return processors[static_cast<size_t>(kind)]; }

  /// "node (1, 2)", and in a mesh "node (1, 2) of chip 3".
  std::string describe() const;

  /// Wakes the processors whose bits are set.
  void wake(uint8_t bits) {
    for (; bits != 0; bits &= bits - 1) {
      Processor& each = processors[std::countr_zero(bits)];
      each.scheduler->wake(each.task);
    }
  }
  /// Wakes whoever waits for bytes of this core's L1.
  void noteChange() {
    ++changes;
    wake(spinners | watchers);
  }
  SyncWord& wordAt(uint32_t address) {
    return words.try_emplace(address, *this, address, words.size()).first->second;
  }
  const CircularBuffer* bufferAt(uint32_t address) const {
    for (const CircularBuffer& buffer : buffers)
      if (address - buffer.address < buffer.pages * buffer.pageBytes)
        return &buffer;
    return nullptr;
  }

  /// Unlike `bufferAt`, it counts the bytes that pad an allocation, but no tensor's.
  const CircularBuffer* allocationAt(uint32_t address) const {
    for (const CircularBuffer& buffer : buffers)
      if (address - buffer.address < buffer.limit - buffer.address && !buffer.spec->backing)
        return &buffer;
    return nullptr;
  }

  uint64_t changes = 0;     ///< Of anything that a loop can poll.
  Cycles wordChangedAt = 0; ///< By a store or a signal.
  Cycles dataArrivedAt = 0; ///< The latest of the writes from other cores that have been timed.
  uint8_t spinners = 0;     ///< A bit for each processor that sleeps in a spinning loop.
  uint8_t watchers = 0;     ///< The same for those in a semaphore wait.
  std::unordered_map<uint32_t, SyncWord> words;
  uint32_t worker = 0; ///< Its number on the chip.
  uint32_t node = 0;   ///< Its number in the program's grid.
  NodeId id = 0;
  std::optional<uint8_t> chipNumber; ///< `Device::number`.
  Coord logical;
  Coord router;
  std::byte* l1 = nullptr;
  CommandLog* log = nullptr;
  std::vector<CircularBuffer> buffers; ///< By index.
  ComputeUnit compute;
  std::array<Processor, kProcessorsPerCore> processors;
};

inline Epoch Processor::epochSeen(NodeId node, uint32_t otherLane) const {
  return node == core->id ? vectorClock.own[otherLane] : vectorClock.ofOther(node, otherLane);
}

} // namespace tw::tensix
