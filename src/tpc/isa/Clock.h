// The physical parameters of each generation, from which the simulator keeps time and the compiler
// weighs its choices. docs/reference/tpc-timing.md gives the source of each, and says which are
// guesses.
#pragma once

#include "tpc/isa/Generation.h"

namespace tw::tpc {

struct Clock {
  uint32_t cores;
  double gigahertz;
  double gigabytesPerSecond; ///< That all cores together move to and from global memory.

  /// Global memory moves whole, aligned vectors. A core has a port for each direction, which takes
  /// this many cycles for each of them.
  uint32_t loadCycles = 4, storeCycles = 4;
  uint32_t memoryLatency = 120;
  uint32_t jumpCycles = 7;      ///< Lost by a jump that is taken.
  uint32_t queuedBundles = 256; ///< How far the scalar pipe may run ahead of the vector pipe.
  uint32_t queuedStores = 16;

  /// Of the scalar cache and the lookup cache.
  static constexpr uint32_t kLineBytes = 128;
  static constexpr uint32_t kScalarLines = 32;
  /// The entries of 32 bits that the lookup cache holds, and the fewest that a table takes of it.
  static constexpr uint32_t kLookupEntries = 256, kFewestLookupEntries = 64;
  static constexpr uint32_t kLookupEntriesPerLine = 10;

  constexpr double bytesPerCycle() const { return gigabytesPerSecond / gigahertz; }
};

inline constexpr std::array<Clock, kArchs.size()> kClocks{{
    {.cores = 8, .gigahertz = 1.9, .gigabytesPerSecond = 950},
    {.cores = 8, .gigahertz = 1.9, .gigabytesPerSecond = 950},
    {.cores = 24, .gigahertz = 1.8, .gigabytesPerSecond = 1945},
    {.cores = 64, .gigahertz = 2.0, .gigabytesPerSecond = 2918},
}};

constexpr const Clock& clockOf(Arch arch) { return kClocks[static_cast<size_t>(arch)]; }

} // namespace tw::tpc
