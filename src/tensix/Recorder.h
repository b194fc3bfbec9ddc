// Turns what happens in a launch into the event stream of src/trace. It only looks: nothing here
// may change a clock or a byte of the simulated chip.
#pragma once

#include "tensix/Noc.h"
#include "trace/Report.h"

#include <memory>

namespace tw::trace {
class Collector;
struct SiteTally;
} // namespace tw::trace

namespace tw::tensix {

class Buffer;
class Machine;
struct CircularBuffer;
struct Processor;

/// What a processor waits for.
enum class Stall : uint8_t {
  BufferFull,
  BufferEmpty,
  ReadBarrier,
  WriteBarrier, ///< Also a flush, and the barrier for atomics.
  NocBusy,      ///< Its port cannot take another transfer yet.
  Semaphore,    ///< Also any other word of L1.
  Unpack,
  Math,
  Pack
};

enum class TransferKind : uint8_t { Read, Write, Atomic };

/// A transfer, once the network has timed it.
struct TimedTransfer {
  TransferKind kind;
  uint32_t noc;
  uint32_t site;
  uint32_t bytes;
  Cycles issued;
  Cycles arrived; ///< At the reader, or at the last receiver.
  Endpoint remote;
  std::span<const uint8_t> workers; ///< That receive a multicast or a signal.
  bool multicast;
  bool signal;
  const Buffer* tensor; ///< At the far end, if any.
};

class Recorder {
public:
  explicit Recorder(Machine& machine);
  ~Recorder();

  /// After the kernels have been loaded, and before any runs.
  void start();
  /// Before the processor's clock moves on to `until`.
  void stalls(Processor& processor, Cycles until, Stall cause, const CircularBuffer* buffer);
  void transferred(const Processor& issuer, const TimedTransfer& transfer);
  void ended(Processor& processor);
  /// After the last processor has ended.
  void finish();

private:
  /// It sees every call that a kernel makes; see api/HostCalls.cpp.
  friend class CallObserver;

  void describeProgram();
  void addTracks();
  [[gnu::noinline, clang::preserve_most]] void describeSite(const Processor& processor,
                                                            uint32_t site);
  /// In RecorderInline.h.
  inline trace::SiteTally& siteOf(const Processor& processor, uint32_t site);

  Machine& machine;
  std::unique_ptr<trace::Collector> collector;
  std::vector<bool> targets; ///< By worker: whether a transfer has reached its L1.
};

} // namespace tw::tensix
