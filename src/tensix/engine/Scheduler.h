// The discrete-event core: tasks on fibers, and events in time order.
//
// A task has its own clock and runs ahead of the others for as long as it can. That is exact for
// everything that tasks hand to each other with a timestamp (pages, tiles, DST), because the
// receiver's clock becomes the later of the two whichever ran first on the host. What is shared
// without an owner (links, banks, words that are polled) is touched only in events, or after
// `sleepUntil`. An event fires only when no task can run, and whatever it wakes is at least as
// late as the event, so events fire in time order.
#pragma once

#include "support/host/Memory.h"
#include "tensix/engine/EventQueue.h"
#include "tensix/engine/StackNotes.h"

#include <boost/context/fiber.hpp>

#include <functional>
#include <vector>

namespace tw::tensix {

/// Stacks for fibers, each above a guard page.
class FiberStacks {
public:
  static constexpr size_t kBytes = size_t{512} * 1024;

  /// The lowest usable address of the stack with this index.
  std::byte* stack(size_t index);

private:
  std::vector<host::Memory> stacks;
};

class Scheduler;

class Task final : Event {
public:
  /// Unwinds the fiber, if it is parked.
  ~Task();

  bool ready() const { return state == State::Ready; }
  bool done() const { return state == State::Done; }

private:
  friend class Scheduler;
  enum class State : uint8_t { Ready, Running, Blocked, Done };

  void fire(Cycles now) override;

  boost::context::fiber fiber;
  Scheduler* scheduler = nullptr;
  Task* nextReady = nullptr;
  State state = State::Done;
  StackNote stack;
};

class Scheduler {
public:
  Scheduler() = default;
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  void spawn(Task& task, std::byte* stack, std::function<void()> body);

  /// Runs until nothing can without an event at or after `horizon`, and returns true. Now and then
  /// it returns false, and the next call goes on in the same order. Rethrows what a task throws.
  bool run(Cycles horizon);
  /// After a `run` that has returned true: when the next event is due.
  Cycles nextTime() const { return events.nextTime(); }

  void schedule(Cycles time, Event& event) { events.push(time, event); }

  void wake(Task& task) {
    if (task.state == Task::State::Blocked)
      enqueue(task);
  }

  // The rest are for the running task.

  /// Stops until `wake`.
  void block();
  /// Lets the tasks that are ready run first. No time passes.
  void pass();
  /// Stops until everything before `time` has happened.
  void sleepUntil(Cycles time);
  /// Makes `run` return. The next `run` goes on with this task, so a pause changes no order.
  void pause();

private:
  static constexpr uint32_t kStopsPerPoll = 4096;

  void enqueue(Task& task) {
    task.state = Task::State::Ready;
    task.nextReady = nullptr;
    (firstReady ? lastReady->nextReady : firstReady) = &task;
    lastReady = &task;
  }

  Task* pick();
  void leave();
  void switchTo(Task& task);

  Task host; ///< The caller of `run`.
  Task* current = &host;
  Task* previous = nullptr;
  Task* firstReady = nullptr;
  Task* lastReady = nullptr;
  uint32_t untilPoll = kStopsPerPoll;
  Cycles horizon = 0;
  std::exception_ptr failure;
  EventQueue events;
};

} // namespace tw::tensix
