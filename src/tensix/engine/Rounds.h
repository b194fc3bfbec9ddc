// Host threads that do the same set of jobs again and again.
//
// A round may last only microseconds, so the caller never waits for a thread to turn up. Each
// thread begins with its own share of the jobs, and then takes any that nobody has begun. On a busy
// host the caller thus does them all, and loses nothing.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace tw::tensix {

class Rounds {
public:
  /// `job` takes a number below `jobs`, and must not throw. The caller is one of the `threads`.
  Rounds(uint32_t threads, uint32_t jobs, std::function<void(uint32_t)> job);
  Rounds(const Rounds&) = delete;
  Rounds& operator=(const Rounds&) = delete;
  ~Rounds();

  /// Returns when every job has been done once more.
  void run();

private:
  void work(uint32_t first, uint32_t number);

  const std::function<void(uint32_t)> job;
  std::vector<std::atomic<uint32_t>> begunIn; ///< By job: the latest round that has begun it.
  std::atomic<uint32_t> round = 0;
  std::atomic<uint32_t> unfinished = 0;
  std::atomic<bool> dismissed = false;
  std::vector<std::jthread> helpers; ///< Last, so that they end first.
};

} // namespace tw::tensix
