#include "HandWritten.h"

namespace tw::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Pair;

/// A reader and a writer pass three tiles through a buffer, on two nodes.
class Breakpoints : public HandWritten {
protected:
  Breakpoints() {
    add(KernelRole::Reader,
        R"(const int32_t offset = -int32_t(get_arg_val<uint32_t>(1)); riscv_wait(offset / 3 + 9);
      for (uint32_t turn = 0; turn < get_arg_val<uint32_t>(1) - 4; ++turn) {
        cb_reserve_back(0, 1);
        noc_async_read_page(0, tensor, get_write_ptr(0)); noc_async_read_barrier();
        cb_push_back(0, 1);
      })");
    add(KernelRole::Writer,
        "for (int i = 0; i < 3; ++i) { cb_wait_front(0, 1); cb_pop_front(0, 1); }");
    program.grid = {2, 1};
    for (Kernel& kernel : program.kernels)
      kernel.runtimeArgs.push_back(kernel.runtimeArgs.front());
  }

  tensix::Cycles run(tensix::LaunchOptions options) {
    tensix::Buffer* const tensors[] = {tensor.buffer()};
    if (!options.stopped)
      options.stopped = [&](const tensix::Stop& stop) { stops.push_back(stop); };
    return device->launch(program, tensors, options).cycles;
  }

  std::vector<tensix::Stop> stops;
};

TEST_F(Breakpoints, StopAtAPythonLineOnEachTurnAndChangeNoCycle) {
  program.kernels[0].origins[4] = {{"/add.py", 31}};
  const tensix::Cycles undisturbed = run({});
  EXPECT_TRUE(stops.empty());

  EXPECT_EQ(run({.breakpoints = {{"/add.py", 31}}}), undisturbed);
  std::array<std::vector<tensix::Cycles>, 2> cycles;
  for (const tensix::Stop& stop : stops) {
    EXPECT_EQ(stop.kernel, "reader");
    EXPECT_EQ(stop.line.line, 31);
    cycles.at(stop.node.x).push_back(stop.cycle);
  }
  for (const std::vector<tensix::Cycles>& node : cycles) {
    ASSERT_EQ(node.size(), 3);
    EXPECT_LT(node[0], node[1]);
    EXPECT_LT(node[1], node[2]);
  }
}

TEST_F(Breakpoints, ADebugBuildShowsVariablesAndTakesTheSameTime) {
  const tensix::Cycles undisturbed = run({});
  EXPECT_EQ(run({.breakpoints = {{"/reader.cpp", 5}}, .keepsVariables = true}), undisturbed);
  std::vector<int64_t> turns;
  for (const tensix::Stop& stop : stops) {
    EXPECT_THAT(stop.variables, Contains(Pair("offset", -7)));
    for (const auto& [name, value] : stop.variables)
      if (name == "turn" && stop.node.x == 0)
        turns.push_back(value);
  }
  EXPECT_THAT(turns, ElementsAre(0, 1, 2));
}

TEST_F(Breakpoints, TheCallerCanAbandonAStoppedLaunch) {
  const auto quit = [](const tensix::Stop&) { throw std::runtime_error("quit"); };
  const tensix::Cycles undisturbed = run({});
  EXPECT_THROW(run({.breakpoints = {{"/reader.cpp", 5}}, .stopped = quit}), std::runtime_error);
  EXPECT_EQ(run({}), undisturbed);
}

} // namespace
} // namespace tw::test
