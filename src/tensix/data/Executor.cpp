#include "tensix/data/Executor.h"

#include "tensix/data/numerics/TileMath.h"
#include "tensix/data/numerics/exact/ExactValues.h"

#include <algorithm>
#include <chrono>

namespace tw::tensix {

Executor::Executor(uint32_t cores, size_t span) : logs(cores), copies(span) {}

Executor::~Executor() { finish(); }

void Executor::start(uint32_t threads, const LazyCopies::Areas& buffers, ExactValues* exactValues) {
  // A tensor's pages remember batches, also those of other executors.
  static std::atomic<uint64_t> launches = 0;
  batchNumber = ++launches << 32;
  exact = exactValues;
  threadLimit = threads;
  copies.cover(buffers, logs.size());
}

void Executor::finish() {
  drain();
  for (CommandLog& log : logs) {
    if (std::exchange(log.hasLazyCopies, false))
      copies.forget(coreOf(log));
  }
  {
    const std::scoped_lock lock(mutex);
    stopping = true;
  }
  changed.notify_all();
  for (std::thread& worker : workers)
    worker.join();
  workers.clear();
  stopping = false;
}

// Not through `push`: the batch must not close between a wait and the command that it guards.
void Executor::await(CommandLog& log, uint32_t other, uint32_t count) {
  if (other != coreOf(log) && count != 0)
    log.append({.kind = Command::Kind::Await, .words = {other, count}});
}

void Executor::orderRead(CommandLog& log, PageUse& page) {
  if (page.batch != batchNumber)
    page = {.batch = batchNumber};
  if (page.writer != PageUse::kNone)
    await(log, page.writer, page.writeCount);
  const bool alone = page.reader == PageUse::kNone || page.reader == coreOf(log);
  page.reader = alone ? coreOf(log) : PageUse::kSeveral;
  page.readCount = log.length() + 1;
}

void Executor::orderWrite(CommandLog& log, PageUse& page) {
  if (page.batch == batchNumber) {
    if (page.writer != PageUse::kNone)
      await(log, page.writer, page.writeCount);
    if (page.reader == PageUse::kSeveral) {
      for (const CommandLog& other : logs)
        await(log, coreOf(other), other.length());
    } else if (page.reader != PageUse::kNone) {
      await(log, page.reader, page.readCount);
    }
  }
  page = {.batch = batchNumber,
          .writeCount = log.length() + 1,
          .writer = static_cast<uint16_t>(coreOf(log))};
}

/// Gives the next command of `log` a place in the other log too.
void Executor::orderWithin(CommandLog& log, CommandLog& other) {
  log.hasLazyCopies = other.hasLazyCopies |= log.hasLazyCopies;
  await(log, coreOf(other), other.length());
  await(other, coreOf(log), log.length() + 1);
}

[[gnu::always_inline]] void Executor::push(CommandLog& log, Command command,
                                           const Dependency& dependency) {
  switch (dependency.kind) {
  case Dependency::Kind::Unknown:
    join();
    runAtOnce(Command(command));
    return;
  case Dependency::Kind::Constant:
    command.fromConstant = log.hasLazyCopies = true;
    break;
  case Dependency::Kind::ReadsPage:
    orderRead(log, *dependency.page);
    break;
  case Dependency::Kind::WritesPage:
    orderWrite(log, *dependency.page);
    break;
  case Dependency::Kind::OtherCore:
    orderWithin(log, logs[dependency.core]);
    break;
  }
  push(log, command);
}

void Executor::runAtOnce(const Command& command) { exact ? exact->run(command) : execute(command); }

void Executor::overwrites(const std::byte* bytes, size_t size) {
  if (exact) [[unlikely]]
    exact->forget(bytes, size);
}

void Executor::considerClosing() {
  const bool workersIdle = threadLimit > 1 && unfinished.load() == 0;
  if (logged >= (workersIdle ? kSmallestBatch : kLargestBatch))
    close();
}

void Executor::close() {
  retire();
  running = std::exchange(logged, 0);
  unfinished = std::ranges::count_if(logs, &CommandLog::length);
  std::ranges::for_each(logs, &CommandLog::close);
  const uint32_t useful = std::min(threadLimit - 1, unfinished.load());
  if (useful != 0 && (!workers.empty() || running >= kSmallestBatch / 2)) {
    {
      const std::scoped_lock lock(mutex);
      offered = batchNumber;
    }
    changed.notify_all();
    while (workers.size() < useful)
      workers.emplace_back([this] { workerLoop(); });
  }
  ++batchNumber;
}

/// Helps the running batch to its end, and empties it.
void Executor::retire() {
  if (running == 0)
    return;
  work();
  {
    std::unique_lock lock(mutex);
    offered = 0;
    changed.wait(lock, [&] { return busyWorkers == 0; });
  }
  for (CommandLog& log : logs)
    log.closed.commands.clear();
  running = 0;
}

void Executor::drain() {
  if (logged != 0)
    close();
  retire();
}

void Executor::completeCopies(uint32_t core) {
  if (std::exchange(logs[core].hasLazyCopies, false))
    copies.complete(core);
}

void Executor::join() {
  drain();
  for (uint32_t core = 0; core < logs.size(); ++core)
    completeCopies(core);
}

void Executor::join(uint32_t core) {
  if (logs[core].length() != 0 || !logs[core].closed.commands.empty())
    drain();
  completeCopies(core);
}

void Executor::workerLoop() {
  uint64_t seen = 0;
  const auto wanted = [&] { return stopping || offered > seen; };
  while (true) {
    // The next batch is usually near, and waking a thread delays the timing thread.
    const auto patience = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
    while (!wanted() && std::chrono::steady_clock::now() < patience)
      std::this_thread::yield();
    std::unique_lock lock(mutex);
    changed.wait(lock, wanted);
    if (stopping)
      return;
    seen = offered;
    ++busyWorkers;
    lock.unlock();
    work();
    lock.lock();
    if (--busyWorkers == 0)
      changed.notify_all();
  }
}

void Executor::work() {
  const host::FlushDenormals flushing;
  while (unfinished.load(std::memory_order_acquire) != 0) {
    bool progressed = false;
    for (CommandLog& each : logs) {
      CommandLog::Closed& log = each.closed;
      if (log.done.load(std::memory_order_relaxed) == log.commands.size() ||
          log.taken.exchange(true, std::memory_order_acquire))
        continue;
      progressed |= exact ? advance(log, *exact) : advance(log, copies);
      log.taken.store(false, std::memory_order_release);
    }
    if (!progressed)
      std::this_thread::yield();
  }
}

/// Runs a log until it ends or must wait. Returns whether it moved.
template <typename Runner>
bool Executor::advance(CommandLog::Closed& log, Runner& runner) {
  const uint32_t begin = log.done.load(std::memory_order_relaxed);
  const std::span<const Command> commands = log.commands;
  for (uint32_t next = begin; next < commands.size(); ++next) {
    const Command& command = commands[next];
    if (command.kind != Command::Kind::Await) {
      if constexpr (std::is_same_v<Runner, LazyCopies>)
        if (next + 1 < commands.size())
          runner.prefetch(commands[next + 1]);
      runner.run(command);
    } else if (logs[command.words[0]].closed.done.load(std::memory_order_acquire) <
               command.words[1]) {
      return next != begin;
    }
    log.done.store(next + 1, std::memory_order_release);
  }
  if (begin != commands.size())
    unfinished.fetch_sub(1, std::memory_order_release);
  return begin != commands.size();
}

} // namespace tw::tensix
