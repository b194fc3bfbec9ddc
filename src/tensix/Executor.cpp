#include "tensix/Executor.h"

#include "tensix/TileMath.h"

#include <algorithm>

namespace tw::tensix {

Executor::Executor(uint32_t queues)
    : filling(std::make_unique<Batch>(queues)), running(std::make_unique<Batch>(queues)) {}

Executor::~Executor() { finish(); }

void Executor::finish() {
  join();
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
    filling->queues[queue].commands.push_back(
        {.kind = Command::Kind::Await, .words = {other, count}});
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
    for (uint32_t other = 0; other < filling->queues.size(); ++other)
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
  running->unfinished = std::ranges::count_if(
      running->queues, [](const Queue& queue) { return !queue.commands.empty(); });
  const uint32_t useful = std::min(threadLimit - 1, running->unfinished.load());
  if (useful != 0 && (!workers.empty() || running->size >= kCheckInterval)) {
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
  for (Queue& queue : running->queues) {
    queue.commands.clear();
    queue.done = 0;
  }
  running->size = 0;
}

void Executor::join() {
  if (filling->size != 0)
    close();
  retire();
}

void Executor::join(uint32_t queue) {
  if (length(queue) != 0 || !running->queues[queue].commands.empty())
    join();
}

void Executor::workerLoop() {
  uint64_t seen = 0;
  std::unique_lock lock(mutex);
  while (true) {
    changed.wait(lock, [&] { return stopping || offered > seen; });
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

void Executor::work(Batch& batch) {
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
    if (command.kind != Command::Kind::Await)
      execute(command);
    else if (batch.queues[command.words[0]].done.load(std::memory_order_acquire) < command.words[1])
      return next != begin;
    queue.done.store(next + 1, std::memory_order_release);
  }
  if (begin != end)
    batch.unfinished.fetch_sub(1, std::memory_order_release);
  return begin != end;
}

} // namespace tw::tensix
