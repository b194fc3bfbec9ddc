#include "tensix/chip/Chip.h"

#include "support/Text.h"
#include "tensix/chip/EthernetSpec.h"

namespace tw::tensix {
namespace {

/// An n150.
Chip wormhole() {
  static const EthernetSpec ethernet = {// clang-format off
      .routers = {{9, 0}, {1, 0}, {8, 0}, {2, 0}, {7, 0}, {3, 0}, {6, 0}, {4, 0},
                  {9, 6}, {1, 6}, {8, 6}, {2, 6}, {7, 6}, {3, 6}, {6, 6}, {4, 6}},
                                        // clang-format on
                                        .processors = 1,
                                        .bufferBytes = 150 * 1024,
                                        .mostPacketBytes = 7616,
                                        .poolHeaders = 8,
                                        .bytesPerCycle = 11.85,
                                        .latency = 425,
                                        .meshLatency = 125,
                                        .ringLatency = 80,
                                        .sending = 100,
                                        .receiving = 190,
                                        .meshReceiving = 100,
                                        .ringReceiving = 65,
                                        .writing = 55,
                                        .forwarding = 70,
                                        .handingOver = 55,
                                        .connecting = 400};
  Chip chip = {
      .name = "wormhole",
      .macro = "ARCH_WORMHOLE",
      .clockGhz = 1.0,
      .nocSize = {10, 12},
      .workers = {8, 8},
      .workerColumns = {1, 2, 3, 4, 6, 7, 8, 9},
      .workerRows = {1, 2, 3, 4, 5, 7, 8, 9},
      .translationOffset = 18,
      .l1Bytes = 1'499'136,
      .l1Base = 105'824,
      .processorMemories = {{{2032, 256, 16384}, {2016, 256}, {800, 192}, {1824, 192}, {736, 256}}},
      .circularBuffers = 32,
      .dramBankBytes = 1U << 30,
      .dramReadAlignment = 32,
      .multicastNeedsFlush = false,
      .movesFollowSrcA = true,
      .cancellationFault = true,
      .timing = {.nocIssueWithState = 12,
                 .pageAddress = 12,
                 .flitBytes = 32,
                 .packetBytes = 8192,
                 .nocEntry = 28,
                 .linkSwitch = 16,
                 .l1SendBytesPerCycle = 31,
                 .l1AnswerBytesPerCycle = 28.5,
                 .l1AnswerInterval = 0,
                 .dramReadLatency = 100,
                 .dramWriteLatency = 100,
                 .dramBytesPerCycle = 22.2,
                 .dramWriteBuffer = 512,
                 .dstRelease = 12,
                 .unpacker = {.setup = 10, .bytesPerCycle = 64, .wideBytesPerCycle = 64},
                 .unpackPairBytesPerCycle = 80,
                 .packer = {.setup = 6, .bytesPerCycle = 64, .wideBytesPerCycle = 50},
                 .packAccumulateFactor = 1.4,
                 .packDrain = 48,
                 .matmulPhase = 18.5},
      .ethernet = &ethernet,
  };
  constexpr Coord kEndpoints[] = {{0, 11}, {0, 1}, {0, 5}, {0, 7}, {5, 1}, {5, 11},
                                  {5, 2},  {5, 9}, {5, 8}, {5, 3}, {5, 5}, {5, 7}};
  for (const Coord endpoint : kEndpoints)
    chip.dramBanks.push_back({endpoint, {endpoint, endpoint}});
  return chip;
}

/// A p150 with all 140 cores enabled.
Chip blackhole() {
  static const EthernetSpec ethernet = {
      .routers = {{3, 1}, {14, 1}, {4, 1}, {13, 1}, {5, 1}, {12, 1}, {6, 1}, {11, 1}},
      .processors = 2,
      .bufferBytes = 360 * 1024,
      .mostPacketBytes = 15232,
      .poolHeaders = 12,
      .bytesPerCycle = 33,
      .latency = 600,
      .meshLatency = 65,
      .ringLatency = 55,
      .sending = 100,
      .receiving = 110,
      .meshReceiving = 25,
      .ringReceiving = 40,
      .writing = 25,
      .forwarding = 50,
      .handingOver = 80,
      .connecting = 400};
  Chip chip = {
      .name = "blackhole",
      .macro = "ARCH_BLACKHOLE",
      .clockGhz = 1.35,
      .nocSize = {17, 12},
      .workers = {13, 10},
      .workerColumns = {1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 15},
      .workerRows = {2, 3, 4, 5, 6, 7, 8, 9, 10, 11},
      .translationOffset = 0,
      .l1Bytes = 1'572'864,
      .l1Base = 111'744,
      .processorMemories = {{{4672, 256}, {4640, 256}, {1824, 192}, {3872, 192}, {1760, 256}}},
      .circularBuffers = 64,
      .dramBankBytes = 4'278'190'080,
      .dramReadAlignment = 64,
      .multicastNeedsFlush = true,
      .movesFollowSrcA = false,
      .cancellationFault = false,
      .timing = {.nocIssueWithState = 16,
                 .pageAddress = 3,
                 .flitBytes = 64,
                 .packetBytes = 16384,
                 .nocEntry = 30,
                 .linkSwitch = 4,
                 .l1SendBytesPerCycle = 61.7,
                 .l1AnswerBytesPerCycle = 61.4,
                 .l1AnswerInterval = 35,
                 .dramReadLatency = 135,
                 .dramWriteLatency = 20,
                 .dramBytesPerCycle = 42.2,
                 .dramWriteBuffer = 4096,
                 .dstRelease = 12,
                 .unpacker = {.setup = 3, .bytesPerCycle = 64, .wideBytesPerCycle = 100},
                 .unpackPairBytesPerCycle = 128,
                 .packer = {.setup = 4, .bytesPerCycle = 85, .wideBytesPerCycle = 128},
                 .packAccumulateFactor = 1.2,
                 .packDrain = 26,
                 .matmulPhase = 17.5},
      .ethernet = &ethernet,
  };
  chip.dramBanks = {
      {{17, 12}, {{{0, 11}, {0, 1}}}}, {{17, 15}, {{{0, 2}, {0, 10}}}},
      {{17, 18}, {{{0, 9}, {0, 4}}}},  {{17, 21}, {{{0, 5}, {0, 7}}}},
      {{18, 12}, {{{9, 11}, {9, 1}}}}, {{18, 15}, {{{9, 3}, {9, 10}}}},
      {{18, 18}, {{{9, 8}, {9, 4}}}},  {{18, 21}, {{{9, 6}, {9, 7}}}},
  };
  return chip;
}

} // namespace

Coord Chip::translated(Coord logical) const {
  if (translationOffset == 0)
    return physical(logical);
  return {static_cast<uint8_t>(logical.x + translationOffset),
          static_cast<uint8_t>(logical.y + translationOffset)};
}

const Chip& chipNamed(std::string_view name) {
  static const std::array chips = {wormhole(), blackhole()};
  for (const Chip& chip : chips)
    if (chip.name == name)
      return chip;
  throw Error(ErrorKind::Value, concat("there is no chip named '", name, "'"),
              "the chips are 'wormhole' and 'blackhole'");
}

} // namespace tw::tensix
