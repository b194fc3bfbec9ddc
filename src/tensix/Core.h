// The state of one Tensix core during a launch: five processors, circular buffers, and the
// registers between unpack, math and pack. The calls in api/ act on it.
#pragma once

#include "tensix/Command.h"
#include "tensix/KernelImage.h"
#include "tensix/Noc.h"
#include "tensix/Scheduler.h"
#include "tensix/Signals.h"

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

  void advanceTo(Cycles time) { clock = std::max(clock, time); }

  /// The user's line for a site: the Python line, if the kernel was generated.
  SourceLocation locate(uint32_t where) const;
  const LineOrigin* originOf(uint32_t where) const;
  /// "kernel 'read' on node (1, 2)".
  std::string describe() const;
  [[noreturn]] void fault(const std::string& message, std::string hint = {},
                          std::vector<Note> notes = {}) const;

  Core* core = nullptr;
  Machine* machine = nullptr;
  Scheduler* scheduler = nullptr;
  const Timing* timing = nullptr;
  ProcessorKind kind = ProcessorKind::Reader;
  const Kernel* kernel = nullptr; ///< Null if the processor is idle in this launch.
  const KernelImage* image = nullptr;
  Wait waiting;
  bool watchesWords = false;
  uint32_t heldValue = 0; ///< By the semaphore that it last waited on.
  uint32_t awaitedValue = 0;
  uint32_t idlePolls = 0;
  uint64_t changesSeen = 0;
  std::array<NocPort, 2> ports;
  Task task; ///< Last, so that a parked fiber unwinds while the rest is intact.
};

/// The data behind a core's compute registers.
struct Registers {
  /// A matmul step reads at most rows + columns tiles.
  static constexpr uint32_t kSourceTiles = kDstSlots + 1;

  alignas(64) std::byte dst[kDstSlots][kSlotBytes];
  /// Operands are normally read where they lie in L1. They are copied here if their pages are
  /// popped before math has taken them.
  std::byte source[2][kSourceTiles * kSlotBytes];
};

/// What the latest inits have set on one of unpack, math and pack.
struct EngineSetup {
  bool started = false;
  uint32_t operation = 0;
  bool transposed = false;
};

struct ComputeUnit {
  /// One bank of SrcA and SrcB, filled by unpack and emptied by math.
  struct SourceBank {
    Command command;                         ///< With its operands; math adds the destination.
    const CircularBuffer* bufferA = nullptr; ///< Null once the operand has been copied out.
    const CircularBuffer* bufferB = nullptr;
    Cycles changedAt = 0;
  };

  struct Section {
    uint32_t written = 0; ///< A bit for each slot.
    Cycles changedAt = 0; ///< When it was last committed or released.
  };

  EngineSetup unpack, math, pack;
  const CircularBufferSpec* srcA = nullptr; ///< The buffers whose formats are configured.
  const CircularBufferSpec* srcB = nullptr;
  const CircularBufferSpec* packTarget = nullptr;
  std::optional<uint32_t> sfpuFunction;
  bool packAccumulates = false;
  abi::Part packPart = abi::Part::Whole;

  std::array<SourceBank, 2> banks;
  uint64_t banksFilled = 0;
  uint64_t banksEmptied = 0;

  ComputeConfig config;
  uint32_t capacity = 0;
  uint32_t sectionCount = 0;
  std::array<Section, 2> sections;
  uint64_t committed = 0;
  uint64_t released = 0;
  bool mathHoldsDst = false;
  bool packHoldsDst = false;
  Registers* registers = nullptr;

  /// `turn` is `committed` for math's section and `released` for pack's.
  Section& section(uint64_t turn) { return sections[turn & (sectionCount - 1)]; }
  std::byte* slot(uint64_t turn, uint32_t index) const {
    return registers->dst[(turn & (sectionCount - 1)) * capacity + index];
  }
};

struct Core {
  Processor& processor(ProcessorKind kind) { return processors[static_cast<size_t>(kind)]; }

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
