// One of a core's five RISC-V processors: its kernel, its clock, and what it is waiting for.
#pragma once

#include "support/Checks.h"
#include "tensix/jit/KernelImage.h"
#include "tensix/run/NocPort.h"
#include "tensix/run/Observer.h"
#include "tensix/run/PrintState.h"

namespace tw::tensix {

class Machine;
struct CircularBuffer;
struct Core;

enum class ProcessorKind : uint8_t { Reader, Writer, Unpack, Math, Pack };
inline constexpr uint32_t kProcessorsPerCore = 5;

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

/// One call in a kernel, at which something can be reported.
struct CallSite {
  CallSite() = default;
  CallSite(const Processor& self, uint32_t site) : processor(&self), site(site) {}
  /// The processor's latest call.
  explicit CallSite(const Processor& self);

  /// Ends the launch with a finding of a fatal check.
  [[noreturn]] void fault(Check check, const std::string& message, std::string hint = {},
                          std::vector<Note> notes = {}) const;
  /// For any other check. It returns unless the check's severity is that of an error.
  void report(Check check, const std::string& message, std::string hint = {},
              std::vector<Note> notes = {}) const;

  const Processor* processor = nullptr;
  uint32_t site = 0;
};

struct alignas(64) Processor : guest::Context {
  /// Tells the launch's observers what this processor does.
  template <typename Event>
  [[gnu::always_inline]] void notify(const Event& event) const {
    observer->on(*this, event);
  }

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
      notify(event::Stalls{time, cause, buffer});
      clock = time;
    }
  }

  uint32_t lane() const { return static_cast<uint32_t>(kind); }
  Epoch epoch() const { return vectorClock.own[lane()]; }
  /// The latest epoch of a lane that happens before what this processor does next.
  Epoch epochSeen(NodeId node, uint32_t otherLane) const;

  /// All that this processor has done so far happens before whatever follows an `acquire` of it.
  void release(Handover& handover) {
    handover.time = clock;
    handover.vectorClock = vectorClock;
    ++vectorClock.own[lane()];
  }
  void acquire(const Handover& handover, Stall cause, const CircularBuffer* buffer = nullptr) {
    stallUntil(handover.time, cause, buffer);
    vectorClock.join(handover.vectorClock);
  }
  /// The release of a signal that leaves now on `path`. Returns the clock that the `workers`
  /// acquire with it.
  VectorClock releaseSignal(Path path, std::span<const uint8_t> workers, bool atomic = false) {
    notify(event::SendsSignal{++signalsSent, path, workers, atomic});
    Handover handover;
    release(handover);
    handover.vectorClock.own[signalLane(lane())] = signalsSent;
    return std::move(handover.vectorClock);
  }

  /// The user's line for a site: the Python line, if the kernel was generated.
  SourceLocation locate(uint32_t where) const;
  const LineOrigin* originOf(uint32_t where) const;
  /// `message` at the innermost of the user's lines for a site, then the calls that lead there.
  std::vector<Note> notesAt(uint32_t where, std::string message) const;
  /// "kernel 'read' on node (1, 2)".
  std::string describe() const;

  /// Those of `CallSite`, for the latest call.
  [[noreturn]] void fault(Check check, const std::string& message, std::string hint = {},
                          std::vector<Note> notes = {}) const;
  void report(Check check, const std::string& message, std::string hint = {},
              std::vector<Note> notes = {}) const;

  // What every call uses lies together.
  uint32_t number = 0; ///< Among all of the launch; observers keep their own state by it.
  Core* core = nullptr;
  Machine* machine = nullptr;
  Scheduler* scheduler = nullptr;
  Observer* observer = nullptr;
  const Timing* timing = nullptr;
  ProcessorKind kind = ProcessorKind::Reader;
  VectorClock vectorClock;
  const Kernel* kernel = nullptr; ///< Null if the processor is idle in this launch.

  const KernelImage* image = nullptr;
  /// The runtime arguments of this node, and the common ones.
  std::array<std::span<const uint32_t>, 2> arguments;
  uint32_t callerSite = 0; ///< In kernel_main, of the call that has not yet returned; or 0.
  Epoch signalsSent = 0;
  bool isVisitor = false;            ///< It stands for a processor of another chip; see Routers.h.
  uint64_t changesSeen = 0;          ///< `Core::changes` at the latest turn of a spinning loop.
  uint32_t printDepth = 0;           ///< Prints may nest.
  std::unique_ptr<PrintState> print; ///< Null until the first.
  std::vector<guest::VariableValue> variableValues;
  std::array<NocPort, 2> ports;
  Wait waiting;
  Task task; ///< Last, so that a parked fiber unwinds while the rest is intact.
};

inline CallSite::CallSite(const Processor& self) : CallSite(self, self.site) {}

} // namespace tw::tensix
