// One description per chip: its geometry, memories and timing.
#pragma once

#include "support/Program.h"

#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tw::tensix {

using Cycles = uint64_t;
inline constexpr Cycles kNoTime = ~Cycles{0};

/// The time that `amount` takes at a rate, to the nearest cycle.
inline uint32_t cyclesFor(double amount, double perCycle) {
  return static_cast<uint32_t>(std::lrint(amount / perCycle));
}

struct Coord {
  uint8_t x = 0;
  uint8_t y = 0;

  bool operator==(const Coord&) const = default;
};

struct DramBank {
  Coord translated;              ///< As kernels address it.
  std::array<Coord, 2> physical; ///< Its router on each NoC, in NoC 0's coordinates.
};

/// An unpacker or the packers: what it takes to move a tile between L1 and the registers.
struct TileMover {
  uint32_t setup; ///< For each tile.
  double bytesPerCycle;
  double wideBytesPerCycle; ///< For 32-bit elements.
};

/// In cycles unless named otherwise. docs/reference/timing.md says what each was fitted to.
struct Timing {
  // A processor's own cost of a call, when it does not block.
  uint32_t l1Load = 8;
  uint32_t bufferCall = 10; ///< Reserve, push, wait or pop.
  uint32_t nocIssue = 19;   ///< Starting a transfer, or setting the state for later ones.
  uint32_t nocIssueWithState;
  uint32_t nocBarrier = 10;
  uint32_t pageAddress; ///< From a page's number to its bank and address.

  // The networks.
  uint32_t flitBytes;           ///< A link moves one flit a cycle.
  uint32_t packetBytes;         ///< The largest payload under one header flit.
  uint32_t hop = 9;             ///< Through one router.
  uint32_t nocEntry;            ///< Into and out of the network, one way.
  uint32_t linkSwitch;          ///< Lost when a busy link turns to another core's packet.
  uint32_t nocBacklog = 512;    ///< How far a core's traffic can queue up before it is held back.
  uint32_t multicastHop = 17;   ///< Reserving a multicast's path, per hop to its farthest core.
  double l1SendBytesPerCycle;   ///< From L1 into the network, for a write.
  double l1AnswerBytesPerCycle; ///< The same, in answer to a read.
  uint32_t l1AnswerInterval;    ///< The least time between two such answers.

  // DRAM.
  uint32_t dramReadLatency;
  uint32_t dramWriteLatency;
  double dramBytesPerCycle; ///< Of one bank.
  uint32_t dramWriteBuffer; ///< The bytes of a packet that can arrive faster than that.

  // The compute engines.
  uint32_t handshake = 6; ///< Acquiring, committing or waiting for DST.
  uint32_t dstRelease;    ///< Clearing a section of DST and freeing it.
  uint32_t init = 20;     ///< An init or a change of format.
  TileMover unpacker;
  double unpackPairBytesPerCycle; ///< Of both unpackers together.
  TileMover packer;
  double packAccumulateFactor; ///< How much slower a pack is when it adds to L1.
  uint32_t packDrain;          ///< From a push until the tiles that were packed have reached L1.
  uint32_t fpuIssue = 7;       ///< Added to each FPU operation.
  uint32_t fpuTile = 8;        ///< An element-wise pass over a tile.
  uint32_t dstToSource = 32;   ///< Moving a tile from DST back to a source register.
  uint32_t multiplyPhase = 20; ///< One fidelity phase of one tile, as are the next two.
  uint32_t reducePhase = 32;
  double matmulPhase;
};

/// What Metalium 0.81 leaves to the kernel on one processor, in bytes.
struct ProcessorMemory {
  uint32_t data;         ///< Of its local memory, for constants and statics.
  uint32_t leastStack;   ///< The stack has this, and whatever the data leaves.
  uint32_t instructions; ///< Of its instruction memory; 0 if it runs its code from L1.
};

struct EthernetSpec;

struct Chip {
  std::string_view name;
  std::string_view macro; ///< Defined when a kernel is compiled for it.
  double clockGhz;
  Coord nocSize;
  Grid workers;
  std::vector<uint8_t> workerColumns; ///< Physical x by logical x.
  std::vector<uint8_t> workerRows;    ///< Physical y by logical y.
  /// Translated coordinates are the logical ones plus this, or the physical ones if it is 0.
  uint8_t translationOffset;
  uint32_t l1Bytes;
  uint32_t l1Base; ///< The first address that firmware leaves free.
  std::array<ProcessorMemory, 5> processorMemories; ///< Reader, writer, unpack, math and pack.
  uint32_t circularBuffers;
  std::vector<DramBank> dramBanks;
  uint32_t dramBankBytes;
  uint32_t dramReadAlignment;
  bool multicastNeedsFlush; ///< Without one, a multicast semaphore can pass the data before it.
  /// A move from SrcB to DST takes its format from SrcA's setting, and not from the data's.
  bool movesFollowSrcA;
  bool cancellationFault; ///< The FPU's sum is wrong if it is minus one unit in its last place.
  Timing timing;
  const EthernetSpec* ethernet;

  uint32_t usableL1() const { return l1Bytes - l1Base; }
  Coord physical(Coord logical) const { return {workerColumns[logical.x], workerRows[logical.y]}; }
  Coord translated(Coord logical) const;

  /// Workers are numbered with x fastest; the number is also that of their L1 bank.
  Coord logical(uint32_t worker) const {
    return {static_cast<uint8_t>(worker % workers.x), static_cast<uint8_t>(worker / workers.x)};
  }
};

inline constexpr uint32_t kL1Alignment = 16;
/// The part of L1 that holds the code, data and arguments of all of a node's kernels.
inline constexpr uint32_t kKernelBufferBytes = 70'656;

/// Throws `Error` for a name that is not a chip's.
const Chip& chipNamed(std::string_view name);

} // namespace tw::tensix
