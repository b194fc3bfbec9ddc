// Runs the tests. If one takes too long, SIGALRM ends the process.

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

} // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest::GetInstance()->listeners().Append(new TimeLimit);
  return RUN_ALL_TESTS();
}
