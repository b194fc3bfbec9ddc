// Ends the run when one test takes too long: SIGALRM kills the process.

#include <gtest/gtest.h>

#include <csignal>
#include <unistd.h>

namespace {

constexpr unsigned kSeconds = 300;

class TimeLimit : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    std::signal(SIGALRM, SIG_DFL);
    alarm(kSeconds);
  }
};

const bool kInstalled = []() noexcept {
  testing::UnitTest::GetInstance()->listeners().Append(new TimeLimit);
  return true;
}();

} // namespace
