// Runs the data work of a launch on all host threads, behind the timing thread. The idea is
// explained in docs/internals/executor.md.
//
// Each core has a log, and its commands run in order. The logs are cut into batches: workers run
// one batch while the next is being filled. A batch ends before the next begins, so only commands
// of one batch need ordering across cores, and an `Await` gives it. An `Await` always names a
// command that was logged before it, so the waits have no cycle, and the result is that of running
// every command at the moment it was logged, whatever the number of threads.
#pragma once

#include "tensix/chip/PageUse.h"
#include "tensix/data/CommandLog.h"
#include "tensix/data/LazyCopies.h"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace tw::tensix {

class ExactValues;

/// What a copy shares with the commands of other cores, and so what it must be ordered against.
struct Dependency {
  enum class Kind : uint8_t {
    Unknown,   ///< Anything: the copy runs at once, after all that has been logged.
    Constant,  ///< Nothing: its source does not change before the next `join()`.
    ReadsPage, ///< Of a tensor, as is the next.
    WritesPage,
    OtherCore, ///< It touches that core's buffers.
  };

  Kind kind = Kind::Unknown;
  uint32_t core = 0;
  PageUse* page = nullptr;
};

class Executor {
public:
  /// The buffers of all cores lie within `span` bytes.
  Executor(uint32_t cores, size_t span);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// Workers start when there is enough work for them, and end in `finish`. If there are
  /// `exactValues`, they run every command.
  void start(uint32_t threads, const LazyCopies::Areas& buffers,
             ExactValues* exactValues = nullptr);
  /// Runs every logged command, but may leave older bytes in the buffers.
  void finish();

  /// A log outlives its launch, so that the next need not fault its memory in again.
  CommandLog& logOf(uint32_t core) { return logs[core]; }

  /// For a command that touches only the core's own buffers and registers.
  void push(CommandLog& log, const Command& command) {
    log.append(command);
    if (++logged % kCheckInterval == 0)
      considerClosing();
  }
  void push(CommandLog& log, Command command, const Dependency& dependency);

  /// Runs a command on this thread. Nothing that it touches may have work pending.
  void runAtOnce(const Command& command);
  /// Tells of bytes that something other than a command writes, with no work pending for them.
  void overwrites(const std::byte* bytes, size_t size);

  /// Returns when every logged command has run.
  void join();
  /// Returns when every command of one core has run.
  void join(uint32_t core);

private:
  static constexpr size_t kCheckInterval = 256;
  static constexpr size_t kSmallestBatch = 1024; ///< Below this, waking a thread costs more.
  static constexpr size_t kLargestBatch = 65536; ///< Bounds memory, and the delay of Ctrl-C.

  uint32_t coreOf(const CommandLog& log) const { return &log - logs.data(); }
  void await(CommandLog& log, uint32_t other, uint32_t count);
  void orderRead(CommandLog& log, PageUse& page);
  void orderWrite(CommandLog& log, PageUse& page);
  void orderWithin(CommandLog& log, CommandLog& other);
  void considerClosing();
  void close();
  void retire();
  void drain();
  void completeCopies(uint32_t core);
  void workerLoop();
  void work();
  template <typename Runner>
  bool advance(CommandLog::Closed& log, Runner& runner);

  size_t logged = 0;  ///< Commands in the batch that is being filled, without the waits.
  size_t running = 0; ///< The same for the batch that has been closed.
  uint64_t batchNumber = 1;
  uint32_t threadLimit = 1;

  // Workers read these, so they share no cache line with what changes.
  alignas(64) std::vector<CommandLog> logs;
  LazyCopies copies;
  ExactValues* exact = nullptr;

  alignas(64) std::atomic<uint32_t> unfinished = 0; ///< Logs of the running batch.
  alignas(64) std::vector<std::thread> workers;
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<uint64_t> offered = 0; ///< The number of the batch that workers may enter, or 0.
  uint32_t busyWorkers = 0;
  std::atomic<bool> stopping = false;
};

} // namespace tw::tensix
