// The boxes of a TPC run, on several threads.
#include "support/Text.h"
#include "tpc/asm/Assembler.h"
#include "tpc/sim/Kernel.h"

#include <gtest/gtest.h>

#include <numeric>

namespace tw::tpc::sim {
namespace {

/// Writes the offset of its box to that element of its tensor.
Object offsetWriter() {
  std::string text;
  for (const char* bundle :
       {"nop; mov_irf_dim 0 S1, I0; nop; nop", "gen_addr AD0, 0, I0; nop; nop; nop",
        "nop; nop; nop; st_g AD0, S1", "nop; halt; halt; nop"}) {
    text += concat(bundle, '\n');
    for (int latency = 0; latency < 7; ++latency)
      text += "nop; nop; nop; nop\n";
  }
  return assemble(Arch::Gaudi, text, "offsets.s");
}

TEST(TpcBoxes, EachRunsOnceOnAnyNumberOfThreads) {
  constexpr uint32_t kBoxes = 500;
  Kernel kernel(offsetWriter(), "offsets.s", Arch::Gaudi);
  std::vector<uint32_t> expected(kBoxes);
  std::iota(expected.begin(), expected.end(), 0);
  for (const uint32_t threads : {4, 1}) {
    std::vector<uint32_t> offsets(kBoxes, ~0U);
    const Argument out = TensorArgument{{.data = reinterpret_cast<std::byte*>(offsets.data()),
                                         .sizes = {kBoxes, 1, 1, 1, 1},
                                         .writable = true}};
    const sim::Run run = kernel.run(
        {&out, 1}, {.indexSpace = {kBoxes, 1, 1, 1, 1}, .boxes = kBoxes, .threads = threads});
    EXPECT_EQ(offsets, expected);
    EXPECT_EQ(run.runsByBundle.front(), kBoxes);
  }
}

} // namespace
} // namespace tw::tpc::sim
