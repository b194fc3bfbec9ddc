#include "HandWritten.h"
#include "tensix/observe/print/NodeChoice.h"
#include "tensix/run/PrintFormat.h"

#include <random>

namespace tw::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Prints : public HandWritten {
protected:
  void kernel(KernelRole role, const std::string& body) {
    add(role, body,
        role == KernelRole::Compute
            ? "#include \"debug/dprint_pages.h\"\n#include \"api/debug/dprint_tensix.h\""
            : "#include \"debug/dprint_pages.h\"\n#include \"api/debug/device_print.h\"");
  }

  /// What is printed, and then the error, if any.
  std::string output(const std::string& nodes = "0,0") {
    std::string text;
    tensix::Buffer* const tensors[] = {tensor.buffer()};
    try {
      report = device->launch(
          program, tensors,
          {.printCores = nodes, .print = [&](std::string_view lines) { text += lines; }});
    } catch (const Error& error) {
      text += error.what();
    }
    return text;
  }

  std::string readerOutput(const std::string& body) {
    program.kernels.clear();
    kernel(KernelRole::Reader, body);
    return output();
  }

  /// Element (r, c) of the tile is 4 * r + c / 8, which bfloat16 holds exactly.
  void pushTile() {
    kernel(KernelRole::Reader, R"(
      cb_reserve_back(0, 1);
      auto* tile = reinterpret_cast<volatile uint16_t*>(get_write_ptr(0));
      for (uint32_t i = 0; i < 1024; ++i) {
        const float value = 4 * (i / 512 * 16 + i % 256 / 16) + (i / 256 % 2 * 16 + i % 16) / 8;
        tile[i] = __builtin_bit_cast(uint32_t, value) >> 16;
      }
      cb_push_back(0, 1);)");
  }
};

TEST_F(Prints, FormatsAsFmtDoes) {
  EXPECT_EQ(readerOutput(R"(
      enum class Colour : uint8_t { Red, Green };
      DPRINT("{} {} {} {} {}|", -3, 4000000000u, uint64_t{1} << 40, true, Colour::Green);
      DEVICE_PRINT("{:.2f} {} {} {{{:>4}}}\n", 0.126f, bf16_t(0x3FC0), CTSTR("text"), 'c');
      DPRINT("{1:#x} {0:08b} {1}\n", uint8_t{5}, 255);)"),
            "0:(x=0,y=0):NC: -3 4000000000 1099511627776 true 1|0.13 1.5 text {   c}\n"
            "0:(x=0,y=0):NC: 0xff 00000101 255\n");
}

TEST_F(Prints, StreamsWithManipulatorsThatOutlastTheStatement) {
  EXPECT_EQ(readerOutput(R"(
      DPRINT << HEX() << 255 << " " << SETW(4) << U32(10) << uint8_t{11};
      DPRINT << " " << 16 << DEC() << " " << 16 << ENDL();
      if (get_arg_val<int>(0)) DPRINT << "no"; else (DPRINT << F32(0.1f) << " ");
      DPRINT << FIXED() << SETPRECISION(2) << BF16(0xC020);)"),
            "0:(x=0,y=0):NC: ff    ab 10 16\n0:(x=0,y=0):NC: 0.1 -2.50\n");
}

TEST_F(Prints, ASuffixChoosesTheProcessorInEitherForm) {
  const std::string body = R"(
      DPRINT_UNPACK("u{}\n", 1); DPRINT_MATH("m\n"); DPRINT_PACK(DPRINT << "p" << ENDL());
      DPRINT_PACK({ for (int i = 0; i < 2; ++i) DPRINT << i; DPRINT << ENDL(); })
      DEVICE_PRINT_DATA0("d0\n"); DPRINT_DATA1(DPRINT << "d1" << ENDL(););)";
  for (const KernelRole role : {KernelRole::Reader, KernelRole::Writer, KernelRole::Compute})
    kernel(role, body);
  const std::string text = output();
  for (const char* line :
       {"TR0: u1\n", "TR1: m\n", "TR2: p\n", "TR2: 01\n", "NC: d0\n", "BR: d1\n"})
    EXPECT_THAT(text, HasSubstr(concat("0:(x=0,y=0):", line)));
  EXPECT_EQ(std::ranges::count(text, '\n'), 6);
}

TEST_F(Prints, ShowsSlicesOfTilesAndDst) {
  pushTile();
  kernel(KernelRole::Compute, R"(
      compute_kernel_hw_startup(0, 1);
      cb_wait_front(0, 1);
      DPRINT_UNPACK("{:.1f}", TSLICE(0, 0, SliceRange::hw0_32_16()));
      DPRINT_UNPACK(DPRINT << TileSlice(0, 0, {0, 1, 1, 15, 17, 1}, true, false));
      DPRINT_UNPACK(tt::compute::common::print_full_tile(0, 0, true));
      tile_regs_acquire(); copy_tile_init(0); copy_tile(0, 0, 2);
      dprint_tensix_dest_reg(2);
      tile_regs_commit(); tile_regs_wait(); tile_regs_release();
      cb_pop_front(0, 1);)");
  const std::string text = output();
  EXPECT_THAT(text, StartsWith("0:(x=0,y=0):TR0: 0.0 2.0\n0:(x=0,y=0):TR0: 64.0 66.0\n"
                               "0:(x=0,y=0):TR0: 1 4\n0:(x=0,y=0):TR0: ======\n"));
  EXPECT_THAT(text, HasSubstr(" 127 127\n0:(x=0,y=0):TR0: ++++++\n"));
  EXPECT_THAT(text,
              HasSubstr("TR1: Tile ID = 2\n0:(x=0,y=0):TR1: 0 0 0 0 0 0 0 0 1 1 1 1 1 1 1 1 \n"
                        "0:(x=0,y=0):TR1: 4 4 "));
}

TEST_F(Prints, ChangeNoCycle) {
  program.grid = {2, 1};
  kernel(KernelRole::Reader, R"(
      for (int i = 0; i < 9; ++i) {
        cb_reserve_back(0, 1);
        noc_async_read_page(0, tensor, get_write_ptr(0));
        DPRINT("{} {}\n", i + 1, 1000 / (i + 3));
        noc_async_read_barrier();
        print_cb_details(0);
        tt::data_movement::common::print_bf16_pages(get_write_ptr(0), 1024, 1);
        cb_push_back(0, 1); cb_wait_front(0, 1); cb_pop_front(0, 1);
      })");
  EXPECT_EQ(output(""), "");
  const uint64_t silent = report.cycles;
  EXPECT_THAT(output("1,0"),
              StartsWith("0:(x=1,y=0):NC: 1 333\n0:(x=1,y=0):NC: cb_id 0: { size: 4096, "));
  EXPECT_EQ(report.cycles, silent);
  EXPECT_EQ(std::ranges::count(output("all"), '\n'), 54);
  EXPECT_EQ(report.cycles, silent);
}

TEST_F(Prints, WhatComesBeforeAFaultOrADeadlockAppears) {
  EXPECT_THAT(readerOutput("DPRINT << \"half a line\"; cb_wait_front(0, 1);"),
              testing::AllOf(StartsWith("0:(x=0,y=0):NC: half a line\n"), HasSubstr("deadlock")));
  EXPECT_THAT(readerOutput("DPRINT(\"a\\n\");\nDPRINT(\"{:x}\\n\", 0.5f);"),
              StartsWith("0:(x=0,y=0):NC: a\n/reader.cpp:2:"));
}

TEST_F(Prints, ASliceOutsideItsBufferIsAFault) {
  EXPECT_THAT(readerOutput("DPRINT << TSLICE(0, 2, SliceRange::hw041(), TSLICE_INPUT_CB);"),
              faultAt("/reader.cpp:1:", "outside the buffer"));
}

TEST(PrintFormat, RefusesWhatDoesNotSuitTheArguments) {
  const tensix::printing::Argument one = {.rows = {{int64_t{1}}}};
  for (const char* format : {"", "{", "{} {}", "{1}", "{a}", "{:s}", "{:999999999}"})
    EXPECT_THROW(tensix::printing::formatted(format, {&one, 1}), std::runtime_error) << format;
}

TEST(NodeChoice, TakesEveryFormOfTheVariable) {
  const auto count = [](std::string_view text) {
    const std::optional<NodeSet> nodes = tensix::chosenNodes(text, {8, 7});
    int chosen = 0;
    for (uint32_t node = 0; nodes && node < 56; ++node)
      chosen += nodes->contains(node % 8, node / 8);
    return chosen;
  };
  EXPECT_EQ(count(""), 0);
  EXPECT_EQ(count("7,6"), 1);
  EXPECT_EQ(count(" (0, 1), (2,3) "), 2);
  EXPECT_EQ(count("(1,1)-(3,2)"), 6);
  EXPECT_EQ(count("all"), 56);
  EXPECT_EQ(count("worker"), 56);
  for (const char* text :
       {"1", "0,7", "-1,0", "(1,1)-(0,0)", "(0,0", "0,0,", "allx", "9999999999,0"})
    EXPECT_THROW(count(text), Error) << text;
}

TEST(NodeChoice, AnyTextGivesNodesOfTheChipOrAnError) {
  std::mt19937 random(0); // NOLINT(bugprone-random-generator-seed): the test must repeat.
  const std::array words = {"(", ")", ",", "-", "1", "9", " ", "(2,3)", "all"};
  for (int round = 0; round < 3000; ++round) {
    std::string text;
    for (size_t length = random() % 7; length != 0; --length)
      text += words[random() % words.size()];
    try {
      for (const NodeRange& range : tensix::chosenNodes(text, {8, 8}).value_or(NodeSet()).ranges)
        EXPECT_TRUE(range.first <= range.last && range.last[0] < 8 && range.last[1] < 8) << text;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("TT_METAL_DPRINT_CORES")) << text;
    }
  }
}

} // namespace
} // namespace tw::test
