// Runs the data work of a launch on all host threads, behind the thread that owns time.
//
// Each core has a queue, and its commands run in order. The queues are cut into batches: workers
// run one batch while the next is being filled. A batch ends before the next begins, so only
// commands of one batch need ordering across queues, and an `Await` gives it. An `Await` always
// names a command that was queued before it, so the waits have no cycle, and the result is that of
// running every command at the moment it was queued, whatever the number of threads.
//
// A batch is written as one log, which the first thread that runs it sorts into the queues. Memory
// that another processor has read is slow to write, unless it is written in order.
#pragma once

#include "tensix/LazyCopies.h"
#include "tensix/PageUse.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace tw::tensix {

class Executor {
public:
  /// The buffers of all queues lie within `span` bytes.
  Executor(uint32_t queues, size_t span);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// Workers start when there is enough work for them, and end in `finish`.
  void start(uint32_t threads, const LazyCopies::Areas& buffers);
  /// Runs every queued command, but may leave older bytes in the buffers.
  void finish();

  void push(uint32_t queue, const Command& command) {
    append(queue, command);
    if (++filling->size % kCheckInterval == 0)
      considerClosing();
  }

  /// For a copy from bytes that nothing changes before the next `join()`.
  void pushConstant(uint32_t queue, Command command) {
    command.fromConstant = true;
    hasLazyCopies[queue] = 1;
    push(queue, command);
  }

  /// For a command that touches a tensor's page: orders it with the others that do.
  void pushReading(uint32_t queue, PageUse& page, const Command& command);
  void pushWriting(uint32_t queue, PageUse& page, const Command& command);

  /// For a command that touches another core's buffers: orders it within both queues.
  void pushShared(uint32_t queue, uint32_t other, const Command& command);

  /// Returns when every queued command has run.
  void join();
  /// Returns when every command of one queue has run.
  void join(uint32_t queue);

private:
  static constexpr size_t kCheckInterval = 256;
  static constexpr size_t kSmallestBatch = 1024; ///< Below this, waking a thread costs more.
  static constexpr size_t kLargestBatch = 65536; ///< Bounds memory, and the delay of Ctrl-C.

  struct alignas(64) Queue {
    std::span<Command> commands;
    std::atomic<uint32_t> done = 0;
    std::atomic<bool> taken = false;
  };

  struct Batch {
    explicit Batch(uint32_t count) : lengths(count), queues(count) {}

    std::vector<Command> log;
    std::vector<uint32_t> lengths;
    size_t size = 0; ///< Without the waits.

    alignas(64) std::vector<Queue> queues;
    std::vector<Command> byQueue;
    std::mutex sorting;
    bool sorted = false;
    std::atomic<uint32_t> unfinished = 0;
  };

  void append(uint32_t queue, const Command& command) {
    // Unlike push_back, this lets the caller build it in place: copying what has just been written
    // field by field stalls the host.
    Command& entry = filling->log.emplace_back() = command;
    entry.queue = queue;
    ++filling->lengths[queue];
    constexpr size_t kAhead = 16;
    __builtin_prefetch(&entry + kAhead, /*for writing*/ 1);
  }
  uint32_t length(uint32_t queue) const { return filling->lengths[queue]; }
  void await(uint32_t queue, uint32_t other, uint32_t count);
  void refresh(PageUse& page) const;
  void considerClosing();
  void close();
  void retire();
  void drain();
  void completeCopies(uint32_t queue);
  void workerLoop();
  static void sort(Batch& batch);
  void work(Batch& batch);
  bool advance(Batch& batch, Queue& queue);

  std::unique_ptr<Batch> filling;
  std::unique_ptr<Batch> running;
  std::vector<uint8_t> hasLazyCopies; ///< By queue: whether it may have.
  uint64_t batchNumber = 1;
  uint32_t threadLimit = 1;

  alignas(64) LazyCopies copies; ///< Workers read it, so it shares no line with what changes.

  alignas(64) std::vector<std::thread> workers;
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<uint64_t> offered = 0; ///< The number of the batch that workers may enter, or 0.
  uint32_t busyWorkers = 0;
  std::atomic<bool> stopping = false;
};

} // namespace tw::tensix
