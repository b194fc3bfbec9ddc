// Launches that span chips, with kernels that make the simulator's own calls.

#include "tensix/launch/System.h"
#include "HandWritten.h"

namespace tw::test {
namespace {

using tensix::FabricConfig;
using testing::AllOf, testing::HasSubstr;

/// `word` is a global semaphore, and `page` a tile in DRAM. Both have one address on all chips.
constexpr const char* kPrelude = R"(
#include "tilewright/packet.h"
using namespace tw::abi;
using namespace tw::host;
using Header = PacketHeader;
constexpr uint32_t east = connectionTo(Direction::East, 0), west = connectionTo(Direction::West, 0);
#define chip fabricProperty(uint32_t(FabricProperty::Chip))
#define word get_common_arg_val<uint32_t>(2)
#define await(count) noc_semaphore_wait_min((volatile uint32_t*)word, count)
FORCE_INLINE void post(uint32_t connection, Header header, uint32_t source = 0) {
  const uint32_t at = fabricProperty(uint32_t(FabricProperty::HeaderPool));
  *(Header*)at = header;
  fabricAwaitSlots(connection, 1);
  if (source)
    fabricPayload(connection, source, header.payloadBytes, 0);
  fabricSend(connection, at, sizeof(Header), sizeof(Header), 0);
  noc_async_write_barrier();
}
FORCE_INLINE void signal(uint32_t connection, uint32_t hops = 1, uint64_t flush = true) {
  post(connection, {.words = {get_noc_addr(word), flush << 32 | 1},
                    .command = PacketCommand::Increment, .route = 1U << (hops - 1)});
}
FORCE_INLINE void write(uint32_t connection, uint32_t source, uint64_t to) {
  post(connection, {.words = {to}, .payloadBytes = 2048, .route = 1}, source);
}
#define page(n) TensorAccessor(TensorAccessorArgs<0>(), get_common_arg_val<uint32_t>(0)).get_noc_addr(n)
#define here get_write_ptr(0)
#define fetch(n) (noc_async_read(page(n), here, 2048), noc_async_read_barrier())
)";

class Chips : public testing::Test {
protected:
  void open(uint32_t count, FabricConfig config = FabricConfig::Line) {
    topology = {1, count, config};
    for (uint32_t chip = 0; chip < count; ++chip) {
      const auto device = std::make_shared<tensix::Simulator>(tensix::chipNamed("wormhole"));
      device->number = chip;
      auto data = std::make_shared<tensix::Buffer>(device, tensix::MemorySpace::Dram, 2048, count);
      data->unwritten.setAll(false);
      data->contents.shape = {32 * count, 32};
      std::ranges::fill_n(data->page(0), 2048, std::byte(chip + 1));
      all.push_back(
          {device, data, std::make_shared<tensix::Buffer>(device, tensix::MemorySpace::L1, 4, 64)});
    }
  }

  /// Every chip runs the body, whose first line is line 1 of "/k.cpp". Returns the error, if any.
  std::string launch(const std::string& body, uint32_t threads = 1) {
    const Program program = {
        .kernels = {{.name = "k",
                     .path = "/k.cpp",
                     .source = concat("#line 100", kPrelude, "void kernel_main() {\n#line 1\n",
                                      body, "\n}"),
                     .tensors = {0, 1},
                     .commonRuntimeArgs = {all[0].words->address()}}},
        .buffers = {{.name = "cb", .blocks = 2}}};
    std::vector<std::array<tensix::Buffer*, 2>> tensors;
    tensors.reserve(all.size());
    std::vector<tensix::ChipProgram> chips;
    for (const Chip& chip : all) {
      std::ranges::fill_n(chip.words->page(0), 4, std::byte{0});
      chips.push_back({chip.device.get(), &program,
                       tensors.emplace_back(std::array{chip.data.get(), chip.words.get()})});
    }
    warnings.clear();
    try {
      reports = tensix::launchTogether(
          topology, chips,
          {.threads = threads, .warn = [&](const Diagnostic& each) { warnings += each.message; }});
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  struct Chip {
    std::shared_ptr<tensix::Simulator> device;
    std::shared_ptr<tensix::Buffer> data;
    std::shared_ptr<tensix::Buffer> words;
  };

  tensix::Topology topology;
  std::vector<Chip> all;
  std::vector<trace::Report> reports;
  std::string warnings;
};

TEST_F(Chips, PassPagesRoundARingAlikeOnAnyNumberOfThreads) {
  open(5, FabricConfig::Ring);
  std::vector<uint64_t> first;
  for (const uint32_t threads : {1, 2, 5, 12}) {
    ASSERT_EQ(launch(R"(fabricOpen(east);
                        for (uint32_t n = 0; n < 4; ++n) {
                          await(n); idle(chip * 77 * n);
                          fetch(n); write(east, here, page(n + 1)); signal(east);
                        }
                        await(4); fabricClose(east);)",
                     threads),
              "");
    EXPECT_EQ(warnings, "");
    std::vector<uint64_t> cycles;
    for (uint32_t chip = 0; chip < 5; ++chip) {
      cycles.push_back(reports[chip].cycles);
      ASSERT_EQ(reports[chip].ethernetLinks.size(), 1U);
      EXPECT_EQ(reports[chip].ethernetLinks[0].bytes, 4 * 2048U);
      for (uint32_t page = 0; page < 5; ++page)
        EXPECT_EQ(
            std::exchange(all[chip].data->page(page)[2047], std::byte(page == 0 ? chip + 1 : 0)),
            std::byte((chip + 5 - page) % 5 + 1));
    }
    first = first.empty() ? cycles : first;
    EXPECT_EQ(cycles, first);
  }
}

TEST_F(Chips, AReadThatDoesNotWaitForThePacketRacesWheneverItComes) {
  open(2);
  for (const char* delay : {"0", "100000"}) {
    const std::string error = launch(concat(R"(if (chip == 0) { fabricOpen(east); fetch(0);
        write(east, here, page(1)); fabricClose(east); }
        else { idle()",
                                            delay, R"();
        fetch(1); })"));
    EXPECT_THAT(error,
                AllOf(HasSubstr("race: page 1"), HasSubstr("/k.cpp:2:"), HasSubstr("/k.cpp:4:"),
                      HasSubstr("node (0, 0) of chip 0"), HasSubstr("node (0, 0) of chip 1")));
  }
}

TEST_F(Chips, OnlyAFlushedIncrementOrdersAWriteToDram) {
  open(2);
  const auto body = [](const char* flush) {
    return concat("if (chip == 0) { fabricOpen(east); fetch(0); write(east, here, page(1));",
                  "signal(east, 1, ", flush, "); fabricClose(east); }",
                  "else { await(1); fetch(1); }");
  };
  EXPECT_EQ(launch(body("true")), "");
  EXPECT_THAT(launch(body("false")), HasSubstr("with `flush` set"));
}

TEST_F(Chips, OrderPassesThroughAThirdChip) {
  open(3);
  const auto body = [](const char* wait) {
    return concat(
        "if (chip == 1) { fabricOpen(east); fetch(1); signal(east); fabricClose(east); await(1); }",
        "if (chip == 2) { fabricOpen(west); ", wait, "; signal(west, 2); fabricClose(west); }",
        "if (chip == 0) { fabricOpen(east); await(1); fetch(0); write(east, here, page(1));",
        "signal(east); fabricClose(east); }");
  };
  EXPECT_EQ(launch(body("await(1)")), "");
  EXPECT_THAT(launch(body("idle(100000)")), HasSubstr("race: page 1 of tensor 0 on chip 1"));
}

TEST_F(Chips, ADeadlockNamesEachSide) {
  open(2);
  EXPECT_THAT(
      launch(R"(if (chip == 0) { fabricOpen(east); await(1); signal(east); fabricClose(east); }
                        else { fabricOpen(west); await(1); signal(west); fabricClose(west); })"),
      AllOf(faultAt("/k.cpp:1:", "deadlock: kernel 'k' on node (0, 0) of chip 0"),
            HasSubstr("/k.cpp:2:"), HasSubstr("of chip 1 waits")));
  EXPECT_THAT(launch(R"(if (chip == 0) { fabricOpen(east); signal(east); fabricClose(east); }
                        else await(2);)"),
              AllOf(faultAt("/k.cpp:2:", "to reach 2, and it holds 1"), HasSubstr("/k.cpp:1:"),
                    HasSubstr("of chip 0 signalled it last here, and has ended")));
}

TEST_F(Chips, ADeadlockShowsASignalThatWentElsewhere) {
  open(3);
  EXPECT_THAT(launch(R"(if (chip == 0) { fabricOpen(east); signal(east, 2); fabricClose(east); }
                        if (chip == 1) await(1);)"),
              HasSubstr("of chip 2 here, and nothing there has waited for that"));
}

TEST_F(Chips, APolledPayloadOrdersItself) {
  open(2);
  EXPECT_EQ(launch(R"(if (chip == 0) { fabricOpen(east); await(1); fetch(0);
                        write(east, here, get_noc_addr(here)); fabricClose(east);
                      } else { volatile uint32_t* data = (volatile uint32_t*)here; data[511] = 0;
                        fabricOpen(west); signal(west); fabricClose(west);
                        while (data[511] == 0) {}
                        noc_async_write(here, page(1), 2048); noc_async_write_barrier(); })"),
            "");
  EXPECT_EQ(warnings, "");
  EXPECT_EQ(all[1].data->page(1)[0], std::byte{1});
}

TEST_F(Chips, WarnOfPacketsThatCanComeTooEarlyOrTooLate) {
  open(2);
  EXPECT_EQ(launch(R"(if (chip == 0) { fabricOpen(east); fetch(0);
                      write(east, here, get_noc_addr(here)); fabricClose(east); })"),
            "");
  EXPECT_THAT(warnings, AllOf(HasSubstr("before that chip has begun the program"),
                              HasSubstr("chip 1 can end its program before")));
}

TEST_F(Chips, UnwrittenBytesStayUnwrittenOnAnotherChip) {
  open(2);
  EXPECT_THAT(launch(R"(if (chip == 0) { fabricOpen(east); write(east, here, page(1));
                        signal(east); fabricClose(east); } else await(1);)"),
              HasSubstr("sent to another chip although nothing has written them"));
}

TEST_F(Chips, RefuseWhatARouterCannotDo) {
  open(2);
  EXPECT_THAT(launch("fabricOpen(east); fabricClose(east);"), HasSubstr("no link 0 to the east"));
  EXPECT_THAT(launch("if (chip == 0) signal(east);"), HasSubstr("has not opened link 0"));
  EXPECT_THAT(launch("if (chip == 0) fabricOpen(east);"), HasSubstr("fabric is open"));
  EXPECT_THAT(launch("if (chip == 0) { fabricOpen(east); signal(east, 2); }"),
              HasSubstr("chip 1 has no neighbour to the east"));
  topology.config = FabricConfig::Disabled;
  EXPECT_THAT(launch("fabricOpen(east);"), HasSubstr("ttnn.set_fabric_config()"));
}

} // namespace
} // namespace tw::test
