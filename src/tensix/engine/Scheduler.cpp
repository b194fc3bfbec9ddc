#include "tensix/engine/Scheduler.h"

namespace tw::tensix {
namespace {

namespace context = boost::context;

/// Hands Boost a stack that stays ours.
struct BorrowedStack {
  std::byte* bottom;

  context::stack_context allocate() const {
    context::stack_context stack;
    // Stacks a multiple of the page size apart would all compete for the same cache sets.
    stack.size = FiberStacks::kBytes - reinterpret_cast<uintptr_t>(bottom) / 4096 % 61 * 256;
    stack.sp = bottom + stack.size;
    return stack;
  }
  void deallocate(context::stack_context&) const {}
};

} // namespace

std::byte* FiberStacks::stack(size_t index) {
  static const size_t guard = host::pageBytes();
  while (stacks.size() <= index)
    stacks.emplace_back(guard + kBytes).guardFirstPage();
  return stacks[index].data() + guard;
}

Task::~Task() {
  if (!fiber)
    return;
  StackNote here;
  stack.enterFrom(here);
  fiber = {};
  here.enterFrom(stack);
}

void Task::fire(Cycles) { scheduler->wake(*this); }

void Scheduler::spawn(Task& task, std::byte* stack, std::function<void()> body) {
  auto entry = [this, &task, body = std::move(body)](context::fiber&& from) {
    previous->fiber = std::move(from);
    try {
      body();
    } catch (const context::detail::forced_unwind&) {
      throw; // The fiber is being destroyed while parked.
    } catch (...) {
      failure = std::current_exception();
    }
    task.state = Task::State::Done;
    previous = std::exchange(current, &host);
    host.stack.enterFrom(task.stack);
    return std::move(host.fiber);
  };
  task.scheduler = this;
  task.stack = {stack, FiberStacks::kBytes};
  task.fiber = context::fiber(std::allocator_arg, BorrowedStack{stack}, std::move(entry));
  enqueue(task);
}

bool Scheduler::run(Cycles until) {
  horizon = until;
  while (Task* task = pick()) {
    switchTo(*task);
    if (failure)
      std::rethrow_exception(failure);
    if (untilPoll == 0) {
      untilPoll = kStopsPerPoll;
      return false;
    }
  }
  return true;
}

Task* Scheduler::pick() {
  while (!firstReady) {
    const Cycles time = events.nextTime();
    if (time >= horizon)
      return nullptr;
    events.pop(time).fire(time);
  }
  Task* task = std::exchange(firstReady, firstReady->nextReady);
  task->state = Task::State::Running;
  return task;
}

void Scheduler::switchTo(Task& task) {
  previous = std::exchange(current, &task);
  task.stack.enterFrom(previous->stack);
  context::fiber from = std::move(task.fiber).resume();
  previous->fiber = std::move(from);
}

void Scheduler::leave() {
  Task* next = nullptr;
  if (untilPoll != 0) {
    --untilPoll;
    next = pick();
  }
  if (next != current)
    switchTo(next ? *next : host);
}

void Scheduler::block() {
  current->state = Task::State::Blocked;
  leave();
}

void Scheduler::pass() {
  enqueue(*current);
  leave();
}

void Scheduler::pause() {
  current->state = Task::State::Ready;
  current->nextReady = std::exchange(firstReady, current);
  if (!current->nextReady)
    lastReady = current;
  untilPoll = 0;
  leave();
}

void Scheduler::sleepUntil(Cycles time) {
  if (!firstReady && untilPoll != 0 && time < horizon && events.nextTime() > time)
    return;
  schedule(time, *current);
  block();
}

} // namespace tw::tensix
