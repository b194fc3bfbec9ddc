#include "tensix/engine/Rounds.h"

namespace tw::tensix {

Rounds::Rounds(uint32_t threads, uint32_t jobs, std::function<void(uint32_t)> task)
    : job(std::move(task)), begunIn(jobs) {
  for (uint32_t thread = 1; thread < threads; ++thread) {
    helpers.emplace_back([this, first = thread * jobs / threads] {
      for (uint32_t seen = 0;; work(first, seen)) {
        round.wait(seen);
        seen = round;
        if (dismissed)
          return;
      }
    });
  }
}

Rounds::~Rounds() {
  dismissed = true;
  ++round;
  round.notify_all();
}

void Rounds::work(uint32_t first, uint32_t number) {
  for (size_t i = 0; i < begunIn.size(); ++i) {
    const uint32_t next = (first + i) % begunIn.size();
    // A thread that comes too late for its round finds nothing left.
    if (uint32_t before = number - 1; begunIn[next].compare_exchange_strong(before, number)) {
      job(next);
      if (--unfinished == 0)
        unfinished.notify_one();
    }
  }
}

void Rounds::run() {
  unfinished = begunIn.size();
  const uint32_t number = ++round;
  round.notify_all();
  work(0, number);
  while (const uint32_t left = unfinished)
    unfinished.wait(left);
}

} // namespace tw::tensix
