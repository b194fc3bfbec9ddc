#include "tensix/engine/Crew.h"

#include <barrier>
#include <thread>
#include <vector>

namespace tw::tensix {

struct Crew::Members {
  explicit Members(uint32_t size) : meeting(size) {}

  std::barrier<> meeting;
  bool dismissed = false;
  std::vector<std::jthread> threads; ///< Last, so that they end first.
};

Crew::Crew(uint32_t size, std::function<void(uint32_t)> work)
    : job(std::move(work)), members(std::make_unique<Members>(size)) {
  for (uint32_t number = 1; number < size; ++number) {
    members->threads.emplace_back([&job = job, &all = *members, number] {
      while (all.meeting.arrive_and_wait(), !all.dismissed) {
        job(number);
        all.meeting.arrive_and_wait();
      }
    });
  }
}

Crew::~Crew() {
  members->dismissed = true;
  members->meeting.arrive_and_wait();
}

void Crew::work() {
  members->meeting.arrive_and_wait();
  job(0);
  members->meeting.arrive_and_wait();
}

} // namespace tw::tensix
