// The data work of one core, in the order in which it must take effect.
//
// A log has two halves. The thread that keeps time appends to one, while any thread runs the other.
#pragma once

#include "tensix/data/Command.h"

#include <atomic>
#include <vector>

namespace tw::tensix {

class CommandLog {
public:
  /// The commands of the batch that is running. A thread must have set `taken` to run them.
  struct alignas(64) Closed {
    std::vector<Command> commands;
    std::atomic<uint32_t> done = 0;
    std::atomic<bool> taken = false;
  };

  void append(const Command& command) {
    // Unlike push_back, this lets the caller build it in place: copying what has just been written
    // field by field stalls the host.
    Command& entry = open.emplace_back() = command;
    __builtin_prefetch(&entry + kAhead, /*for writing*/ 1);
  }

  /// Of the batch that is being filled.
  uint32_t length() const { return open.size(); }

  /// Makes the batch that was being filled the running one, which must be empty.
  void close() {
    std::swap(open, closed.commands);
    closed.done.store(0, std::memory_order_relaxed);
    for (size_t i = 0; i < std::min(kAhead, open.capacity()); ++i)
      __builtin_prefetch(open.data() + i, /*for writing*/ 1);
  }

  /// Whether the core's buffers may hold a copy that has only been noted; see LazyCopies.h.
  bool hasLazyCopies = false;

private:
  friend class Executor;

  /// Another processor has read the entries, so they are slow to write unless asked for this early.
  static constexpr size_t kAhead = 4;

  std::vector<Command> open;
  Closed closed;
};

} // namespace tw::tensix
