#include "tensix/Executor.h"

#include "tensix/TileMath.h"

#include <algorithm>
#include <chrono>

namespace tw::tensix {

Executor::Executor(uint32_t queues, size_t span)
    : filling(std::make_unique<Batch>(queues)), running(std::make_unique<Batch>(queues)),
      hasLazyCopies(queues), copies(span) {}

Executor::~Executor() { finish(); }

void Executor::start(uint32_t threads, const LazyCopies::Areas& buffers) {
  threadLimit = threads;
  copies.cover(buffers, hasLazyCopies.size());
}

void Executor::finish() {
  drain();
  for (uint32_t queue = 0; queue < hasLazyCopies.size(); ++queue)
    if (std::exchange(hasLazyCopies[queue], 0) != 0)
      copies.forget(queue);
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
void Executor::await(uint32_t queue, uint32_t other, uint32_t count) {
  if (other != queue && count != 0)
    append(queue, {.kind = Command::Kind::Await, .words = {other, count}});
}

void Executor::refresh(PageUse& page) const {
  if (page.batch != batchNumber)
    page = {.batch = batchNumber};
}

void Executor::pushReading(uint32_t queue, PageUse& page, const Command& command) {
  refresh(page);
  if (page.writer != PageUse::kNone)
    await(queue, page.writer, page.writeCount);
  const bool alone = page.reader == PageUse::kNone || page.reader == queue;
  page.reader = alone ? queue : PageUse::kSeveral;
  page.readCount = length(queue) + 1;
  push(queue, command);
}

void Executor::pushWriting(uint32_t queue, PageUse& page, const Command& command) {
  refresh(page);
  if (page.writer != PageUse::kNone)
    await(queue, page.writer, page.writeCount);
  if (page.reader == PageUse::kSeveral) {
    for (uint32_t other = 0; other < filling->lengths.size(); ++other)
      await(queue, other, length(other));
  } else if (page.reader != PageUse::kNone) {
    await(queue, page.reader, page.readCount);
  }
  page = {.batch = batchNumber,
          .writeCount = length(queue) + 1,
          .writer = static_cast<uint16_t>(queue)};
  push(queue, command);
}

void Executor::pushShared(uint32_t queue, uint32_t other, const Command& command) {
  hasLazyCopies[queue] = hasLazyCopies[other] |= hasLazyCopies[queue];
  await(queue, other, length(other));
  await(other, queue, length(queue) + 1);
  push(queue, command);
}

void Executor::considerClosing() {
  const bool workersIdle = threadLimit > 1 && running->unfinished.load() == 0;
  if (filling->size >= (workersIdle ? kSmallestBatch : kLargestBatch))
    close();
}

void Executor::close() {
  retire();
  std::swap(filling, running);
  running->sorted = false;
  running->unfinished = std::ranges::count_if(running->lengths, std::identity());
  const uint32_t useful = std::min(threadLimit - 1, running->unfinished.load());
  if (useful != 0 && (!workers.empty() || running->size >= kSmallestBatch / 2)) {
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
  if (running->size == 0)
    return;
  work(*running);
  {
    std::unique_lock lock(mutex);
    offered = 0;
    changed.wait(lock, [&] { return busyWorkers == 0; });
  }
  running->log.clear();
  std::ranges::fill(running->lengths, 0);
  running->size = 0;
}

void Executor::drain() {
  if (filling->size != 0)
    close();
  retire();
}

void Executor::completeCopies(uint32_t queue) {
  if (std::exchange(hasLazyCopies[queue], 0) != 0)
    copies.complete(queue);
}

void Executor::join() {
  drain();
  for (uint32_t queue = 0; queue < hasLazyCopies.size(); ++queue)
    completeCopies(queue);
}

void Executor::join(uint32_t queue) {
  if (length(queue) != 0 || running->lengths[queue] != 0)
    drain();
  completeCopies(queue);
}

void Executor::workerLoop() {
  uint64_t seen = 0;
  const auto wanted = [&] { return stopping || offered > seen; };
  while (true) {
    // The next batch is usually near, and waking a thread delays the one that owns time.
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
    work(*running);
    lock.lock();
    if (--busyWorkers == 0)
      changed.notify_all();
  }
}

void Executor::sort(Batch& batch) {
  const std::scoped_lock lock(batch.sorting);
  if (std::exchange(batch.sorted, true))
    return;
  batch.byQueue.resize(std::max(batch.byQueue.size(), batch.log.size()));
  Command* next = batch.byQueue.data();
  for (size_t i = 0; i < batch.queues.size(); next += batch.lengths[i++]) {
    batch.queues[i].commands = {next, next};
    batch.queues[i].done.store(0, std::memory_order_relaxed);
  }
  for (const Command& command : batch.log) {
    std::span<Command>& commands = batch.queues[command.queue].commands;
    commands = {commands.data(), commands.size() + 1};
    commands.back() = command;
  }
}

void Executor::work(Batch& batch) {
  if (batch.unfinished.load(std::memory_order_acquire) == 0)
    return;
  sort(batch);
  const FlushDenormals flushing;
  while (batch.unfinished.load(std::memory_order_acquire) != 0) {
    bool progressed = false;
    for (Queue& queue : batch.queues) {
      if (queue.done.load(std::memory_order_relaxed) == queue.commands.size() ||
          queue.taken.exchange(true, std::memory_order_acquire))
        continue;
      progressed |= advance(batch, queue);
      queue.taken.store(false, std::memory_order_release);
    }
    if (!progressed)
      std::this_thread::yield();
  }
}

/// Runs a queue until it ends or must wait. Returns whether it moved.
bool Executor::advance(Batch& batch, Queue& queue) {
  const uint32_t begin = queue.done.load(std::memory_order_relaxed);
  const uint32_t end = queue.commands.size();
  for (uint32_t next = begin; next < end; ++next) {
    const Command& command = queue.commands[next];
    if (command.kind != Command::Kind::Await) {
      if (next + 1 < end)
        copies.prefetch(queue.commands[next + 1]);
      copies.run(command);
    } else if (batch.queues[command.words[0]].done.load(std::memory_order_acquire) <
               command.words[1]) {
      return next != begin;
    }
    queue.done.store(next + 1, std::memory_order_release);
  }
  if (begin != end)
    batch.unfinished.fetch_sub(1, std::memory_order_release);
  return begin != end;
}

} // namespace tw::tensix
