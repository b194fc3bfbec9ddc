// Runs the data work of a launch on all host threads, behind the thread that owns time.
//
// Each core has a queue, and its commands run in order. The queues are cut into batches: workers
// run one batch while the next is being filled. A batch ends before the next begins, so only
// commands of one batch need ordering across queues, and an `Await` gives it. An `Await` always
// names a command that was queued before it, so the waits have no cycle, and the result is that of
// running every command at the moment it was queued, whatever the number of threads.
#pragma once

#include "tensix/Command.h"

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace tw::tensix {

/// The latest commands that touch one page of a tensor. Stale once their batch has been closed.
struct PageUse {
  static constexpr uint16_t kNone = 0xFFFF;
  static constexpr uint16_t kSeveral = 0xFFFE;

  uint64_t batch = 0;
  uint32_t writeCount = 0; ///< The length of the writer's queue with the write in it.
  uint32_t readCount = 0;
  uint16_t writer = kNone;
  uint16_t reader = kNone;
};

class Executor {
public:
  explicit Executor(uint32_t queues);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  ~Executor();

  /// Workers start when there is enough work for them, and end in `finish`.
  void start(uint32_t threads) { threadLimit = threads; }
  void finish();

  void push(uint32_t queue, const Command& command) {
    filling->queues[queue].commands.push_back(command);
    if (++filling->size % kCheckInterval == 0)
      considerClosing();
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
  static constexpr size_t kCheckInterval = 512;
  static constexpr size_t kSmallestBatch = 4096; ///< Below this, waking a thread costs more.
  static constexpr size_t kLargestBatch = 65536; ///< Bounds memory, and the delay of Ctrl-C.

  struct alignas(64) Queue {
    std::vector<Command> commands;
    std::atomic<uint32_t> done = 0;
    std::atomic<bool> taken = false;
  };

  struct Batch {
    explicit Batch(uint32_t count) : queues(count) {}

    std::vector<Queue> queues;
    size_t size = 0;
    std::atomic<uint32_t> unfinished = 0;
  };

  uint32_t length(uint32_t queue) const { return filling->queues[queue].commands.size(); }
  void await(uint32_t queue, uint32_t other, uint32_t count);
  void refresh(PageUse& page) const;
  void considerClosing();
  void close();
  void retire();
  void workerLoop();
  static void work(Batch& batch);
  static bool advance(Batch& batch, Queue& queue);

  std::unique_ptr<Batch> filling;
  std::unique_ptr<Batch> running;
  uint64_t batchNumber = 1;
  uint32_t threadLimit = 1;

  std::vector<std::thread> workers;
  std::mutex mutex;
  std::condition_variable changed;
  uint64_t offered = 0; ///< The number of the batch that workers may enter, or 0.
  uint32_t busyWorkers = 0;
  bool stopping = false;
};

} // namespace tw::tensix
