// One description per chip: its geometry, memories and timing.
#pragma once

#include "support/Program.h"

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace tw::tensix {

using Cycles = uint64_t;

struct Coord {
  uint8_t x = 0;
  uint8_t y = 0;

  bool operator==(const Coord&) const = default;
};

struct DramBank {
  Coord translated;              ///< As kernels address it.
  std::array<Coord, 2> physical; ///< Its router on each NoC, in NoC 0's coordinates.
};

/// In cycles unless named otherwise. Taken from published figures; not yet calibrated.
struct Timing {
  uint32_t flitBytes;       ///< A link moves one flit a cycle.
  uint32_t packetBytes;     ///< The largest payload under one header flit.
  uint32_t hop;             ///< Through one router.
  uint32_t nocEntry;        ///< Into and out of the network, one way.
  uint32_t nocIssue;        ///< The processor's cost of starting a transfer.
  uint32_t dramLatency;     ///< From a request's arrival to its first data.
  double dramBytesPerCycle; ///< Of one bank.
  uint32_t l1Load = 8;
  uint32_t bufferCall = 10; ///< Reserve, push, wait or pop, when it does not block.
  uint32_t handshake = 6;   ///< One step of the DST handshake.
  uint32_t init = 20;       ///< An init or a change of format.
  uint32_t engineIssue = 6; ///< Added to each unpack, FPU and pack operation.
  uint32_t unpackBytesPerCycle = 64;
  uint32_t unpackPairBytesPerCycle = 80; ///< Of both unpackers together.
  uint32_t packBytesPerCycle;
  uint32_t packAccumulateFactor = 2;
  uint32_t fpuTile = 8; ///< An element-wise pass over a tile, or one phase of a multiply.
  uint32_t matmulPhase = 16;
  uint32_t reducePhase = 32;
  uint32_t sfpuMove = 64; ///< Filling or copying a slot.
};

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
  uint32_t circularBuffers;
  std::vector<DramBank> dramBanks;
  uint32_t dramBankBytes;
  uint32_t dramReadAlignment;
  Timing timing;

  uint32_t usableL1() const { return l1Bytes - l1Base; }
  Coord physical(Coord logical) const { return {workerColumns[logical.x], workerRows[logical.y]}; }
  Coord translated(Coord logical) const;

  /// Workers are numbered with x fastest; the number is also that of their L1 bank.
  Coord logical(uint32_t worker) const {
    return {static_cast<uint8_t>(worker % workers.x), static_cast<uint8_t>(worker / workers.x)};
  }
};

inline constexpr uint32_t kL1Alignment = 16;

/// Throws `Error` for a name that is not a chip's.
const Chip& chipNamed(std::string_view name);

} // namespace tw::tensix
