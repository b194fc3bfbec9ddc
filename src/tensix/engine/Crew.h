// Host threads that do one job together, again and again, and meet after each round.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace tw::tensix {

class Crew {
public:
  /// `job` takes a member's number, and must not throw. The caller is member 0.
  Crew(uint32_t size, std::function<void(uint32_t)> job);
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  /// Returns when every member has done the job once.
  void work();

private:
  struct Members;

  std::function<void(uint32_t)> job;
  std::unique_ptr<Members> members;
};

} // namespace tw::tensix
