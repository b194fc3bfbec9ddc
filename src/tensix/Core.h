// The state of one Tensix core during a launch: five processors, circular buffers, and the
// registers between unpack, math and pack. The calls in api/ act on it.
#pragma once

#include "tensix/KernelImage.h"
#include "tensix/Noc.h"
#include "tensix/Recorder.h"
#include "tensix/Scheduler.h"
#include "tensix/Signals.h"
#include "tensix/compute/ComputeUnit.h"

#include <array>
#include <optional>

namespace tw::tensix {

class Machine;
struct Core;
struct Processor;

enum class ProcessorKind : uint8_t { Reader, Writer, Unpack, Math, Pack };
inline constexpr uint32_t kProcessorsPerCore = 5;

struct CircularBuffer {
  /// The producer's or the consumer's view.
  struct Side {
    uint32_t index = 0;   ///< The page that its pointer is at.
    uint32_t granted = 0; ///< Pages from there that it has reserved or waited for.
    Processor* owner = nullptr;
    uint32_t ownerSite = 0; ///< Where the owner first pushed or popped.
    uint8_t blocked = 0;    ///< A bit for each kind of processor that waits here.
  };

  const CircularBufferSpec* spec = nullptr; ///< Null if the program has none with this index.
  uint32_t address = 0;
  uint32_t pageBytes = 0;
  uint32_t pages = 0;
  uint32_t filled = 0;
  uint32_t packCursor = 0;
  Side producer;
  Side consumer;
  std::vector<Cycles> changedAt; ///< By page: when it was last pushed or popped.

  uint32_t pageAddress(uint32_t page) const { return address + page * pageBytes; }
};

/// Bytes of L1 that a transfer uses until a barrier says that it no longer does.
struct InFlight {
  uint32_t begin;
  uint32_t end;
  uint32_t site;
};

/// A processor's interface to one NoC. As an event, it hands its oldest transfer to the network.
struct NocPort final : Event {
  enum Kind : uint8_t { Read, Write, Atomic, KindCount };

  struct Transfer {
    Cycles issued = 0;
    uint32_t site = 0;
    Kind kind = Read;
    Endpoint remote;
    uint32_t bytes = 0;
    /// For a multicast, or for any transfer that is a signal: the workers that receive it.
    std::vector<uint8_t> workers;
    bool multicast = false;
    std::optional<Signal> signal;
  };

  void issue(Transfer&& transfer);
  void fire(Cycles now) override;

  Processor* owner = nullptr;
  uint32_t noc = 0;
  std::vector<Transfer> queued; ///< Issued, but not yet timed, from `next` on.
  size_t next = 0;
  std::array<uint32_t, KindCount> untimed = {};
  const uint32_t* awaited = nullptr; ///< The count that the owner is blocked on.
  std::array<Cycles, KindCount> completed = {};
  Cycles writesSent = 0;
  std::vector<InFlight> reads;
  std::vector<InFlight> writes;
  /// For each kind: where one was issued that no barrier has followed.
  std::array<std::optional<uint32_t>, KindCount> outstanding;
};

/// Why a processor is blocked.
struct Wait {
  enum class Kind : uint8_t {
    Reserve,
    Front,
    SourceFree,
    SourceFilled,
    DstFree,
    DstCommitted,
    Semaphore,
    Poll
  };

  Kind kind = Kind::Reserve;
  const CircularBuffer* buffer = nullptr;
  uint32_t pages = 0;
};

struct Processor : guest::Context {
  /// Blocks until `condition()`; whoever may change it wakes this processor.
  template <typename Condition>
  void blockUntil(const Wait& reason, Condition condition) {
    while (!condition()) {
      waiting = reason;
      watchesWords = reason.kind >= Wait::Kind::Semaphore;
      scheduler->block();
      watchesWords = false;
    }
  }

  /// Waits, in simulated time. `buffer` is the one waited for, if any.
  void stallUntil(Cycles time, Stall cause, const CircularBuffer* buffer = nullptr) {
    if (time > clock) {
      recorder->stalls(*this, time, cause, buffer);
      clock = time;
    }
  }

  /// Whoever takes over from `handover` is later than all that this processor has done so far.
  void handOver(Handover& handover) {
    handover.time = clock;
    handover.known = known;
    ++known.own[static_cast<size_t>(kind)];
  }
  void takeOver(const Handover& handover, Stall cause, const CircularBuffer* buffer = nullptr) {
    stallUntil(handover.time, cause, buffer);
    known.join(handover.known);
  }

  /// The user's line for a site: the Python line, if the kernel was generated.
  SourceLocation locate(uint32_t where) const;
  const LineOrigin* originOf(uint32_t where) const;
  /// "kernel 'read' on node (1, 2)".
  std::string describe() const;
  [[noreturn]] void fault(const std::string& message, std::string hint = {},
                          std::vector<Note> notes = {}) const;
  /// Reported after the launch, once for each line of the user's.
  void warn(const std::string& message, std::string hint = {}) const;

  Core* core = nullptr;
  Machine* machine = nullptr;
  Scheduler* scheduler = nullptr;
  const Timing* timing = nullptr;
  Recorder* recorder = nullptr;
  Knowledge known;
  ProcessorKind kind = ProcessorKind::Reader;
  const Kernel* kernel = nullptr; ///< Null if the processor is idle in this launch.
  const KernelImage* image = nullptr;
  /// The runtime arguments of this node, and the common ones.
  std::array<std::span<const uint32_t>, 2> arguments;
  Wait waiting;
  bool watchesWords = false;
  uint32_t heldValue = 0; ///< By the semaphore that it last waited on.
  uint32_t awaitedValue = 0;
  uint32_t idlePolls = 0;
  uint64_t changesSeen = 0;
  std::array<NocPort, 2> ports;
  Task task; ///< Last, so that a parked fiber unwinds while the rest is intact.
};

struct Core {
  Processor& processor(ProcessorKind kind) { return processors[static_cast<size_t>(kind)]; }

  /// "node (1, 2)".
  std::string describe() const;

  /// Wakes whoever waits for a word of this core's L1.
  void noteWordChanged(Cycles time) {
    ++wordChanges;
    wordChangedAt = std::max(wordChangedAt, time);
    for (Processor& each : processors)
      if (each.watchesWords)
        each.scheduler->wake(each.task);
  }

  uint64_t wordChanges = 0;
  Cycles wordChangedAt = 0;
  uint32_t worker = 0; ///< Its number on the chip, and that of its queue in the executor.
  uint32_t node = 0;   ///< Its number in the program's grid.
  Coord logical;
  Coord router;
  std::byte* l1 = nullptr;
  std::vector<CircularBuffer> buffers; ///< By index.
  ComputeUnit compute;
  std::array<Processor, kProcessorsPerCore> processors;
};

} // namespace tw::tensix
