// The state of one Tensix core during a launch: five processors, circular buffers, and the
// registers between unpack, math and pack. The calls in api/ act on it.
#pragma once

#include "support/Checks.h"
#include "tensix/KernelImage.h"
#include "tensix/NocPort.h"
#include "tensix/Recorder.h"
#include "tensix/Scheduler.h"
#include "tensix/compute/ComputeUnit.h"
#include "tensix/races/Word.h"
#include "tensix/validity/Marks.h"
#include "trace/Collector.h"

#include <array>
#include <optional>
#include <unordered_map>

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
    bool asks = false;    ///< It has reserved or waited at least once.
    Processor* owner = nullptr;
    uint32_t ownerSite = 0; ///< Where the owner first pushed or popped.
    uint8_t blocked = 0;    ///< A bit for each kind of processor that waits here.
  };

  const CircularBufferSpec* spec = nullptr; ///< Null if the program has none with this index.
  uint32_t number = 0;                      ///< Of its spec in the program.
  uint32_t address = 0;
  uint32_t pageBytes = 0;
  uint32_t pages = 0;
  uint32_t limit = 0; ///< The end of the memory that it lies in.
  /// Below 0 if a tensor's pages have been popped without anybody having pushed them.
  int64_t filled = 0;
  uint64_t pushed = 0;
  uint32_t packCursor = 0;
  Side producer;
  Side consumer;
  /// A push or pop leaves one handover, at its last page. Its pages change hands again in order, so
  /// the handover outlives the need for it.
  std::vector<Handover> handovers;
  std::vector<uint32_t> handoverOf; ///< By page.

  uint32_t pageAddress(uint32_t page) const { return address + page * pageBytes; }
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
    Spin
  };

  Kind kind = Kind::Reserve;
  const CircularBuffer* buffer = nullptr;
  uint32_t pages = 0;
  uint32_t address = 0; ///< Of the semaphore.
  uint32_t value = 0;
  bool atLeast = false;
};

struct alignas(64) Processor : guest::Context {
  /// Blocks until `condition()`; whoever may change it wakes this processor.
  template <typename Condition>
  void blockUntil(const Wait& reason, Condition condition) {
    while (!condition()) {
      waiting = reason;
      scheduler->block();
    }
  }

  /// Waits, in simulated time. `buffer` is the one waited for, if any.
  void stallUntil(Cycles time, Stall cause, const CircularBuffer* buffer = nullptr) {
    if (time > clock) {
      recorder->stalls(*this, time, cause, buffer);
      clock = time;
    }
  }

  uint32_t lane() const { return static_cast<uint32_t>(kind); }
  Epoch epoch() const { return known.own[lane()]; }
  /// The latest epoch of a lane that is ordered before what this processor does next.
  Epoch knows(uint32_t node, uint32_t otherLane) const;

  /// Whoever takes over from `handover` is later than all that this processor has done so far.
  void handOver(Handover& handover) {
    handover.time = clock;
    handover.known = known;
    ++known.own[lane()];
  }
  void takeOver(const Handover& handover, Stall cause, const CircularBuffer* buffer = nullptr) {
    stallUntil(handover.time, cause, buffer);
    known.join(handover.known);
  }

  /// The user's line for a site: the Python line, if the kernel was generated.
  SourceLocation locate(uint32_t where) const;
  const LineOrigin* originOf(uint32_t where) const;
  /// `message` at the innermost of the user's lines for a site, then the calls that lead there.
  std::vector<Note> notesAt(uint32_t where, std::string message) const;
  /// "kernel 'read' on node (1, 2)".
  std::string describe() const;
  /// A finding at the site of the latest call.
  Diagnostic diagnose(const std::string& message, std::string hint = {},
                      std::vector<Note> notes = {}) const;
  /// Ends the launch with a finding of a fatal check.
  [[noreturn]] void fault(Check check, const std::string& message, std::string hint = {},
                          std::vector<Note> notes = {}) const;
  /// For any other check. It returns unless the check's severity is that of an error.
  void report(Check check, const std::string& message, std::string hint = {},
              std::vector<Note> notes = {}) const;

  // What every call uses lies together.
  Core* core = nullptr;
  Machine* machine = nullptr;
  Scheduler* scheduler = nullptr;
  const Timing* timing = nullptr;
  ProcessorKind kind = ProcessorKind::Reader;
  Knowledge known;
  Recorder* recorder = nullptr;
  const Kernel* kernel = nullptr; ///< Null if the processor is idle in this launch.
  trace::Cursor cursor;           ///< The recorder's.

  const KernelImage* image = nullptr;
  /// The runtime arguments of this node, and the common ones.
  std::array<std::span<const uint32_t>, 2> arguments;
  uint32_t callerSite = 0; ///< In kernel_main, of the call that has not yet returned; or 0.
  Epoch signalsSent = 0;
  OriginId copying = 0;     ///< Of the value between a load and its store, if that is unwritten.
  uint64_t changesSeen = 0; ///< `Core::changes` at the latest turn of a spinning loop.
  std::array<NocPort, 2> ports;
  Wait waiting;
  Task task; ///< Last, so that a parked fiber unwinds while the rest is intact.
};

struct Core {
  Processor& processor(ProcessorKind kind) { return processors[static_cast<size_t>(kind)]; }

  /// "node (1, 2)".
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
  Word& wordAt(uint32_t address) {
    return words.try_emplace(address, *this, address).first->second;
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
  std::unordered_map<uint32_t, Word> words;
  uint32_t worker = 0; ///< Its number on the chip, and that of its queue in the executor.
  uint32_t node = 0;   ///< Its number in the program's grid.
  Coord logical;
  Coord router;
  std::byte* l1 = nullptr;
  std::vector<CircularBuffer> buffers; ///< By index.
  ComputeUnit compute;
  std::array<Processor, kProcessorsPerCore> processors;
};

inline Epoch Processor::knows(uint32_t node, uint32_t otherLane) const {
  return node == core->node ? known.own[otherLane] : known.ofOther(node, otherLane);
}

} // namespace tw::tensix
