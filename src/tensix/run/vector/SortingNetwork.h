// The bitonic networks of Metalium's topk.h, as lists of comparisons among 64 places.
//
// Which of two equal values ends where depends on how the chip makes each comparison, so the lists
// say that too. The cycles are the counts of the library's instructions: 2 for SFPSWAP, and 1 for
// any other. It works on 16 places of 8 columns at a time.
#pragma once

#include <cstdint>
#include <vector>

namespace tw::tensix {

class SortingNetwork {
public:
  static constexpr uint32_t kPlaces = 64;

  /// Two places are exchanged if `first` is below `second` or, if `reversed`, unless it is.
  struct Comparison {
    uint8_t first;
    uint8_t second;
    bool reversed = false;
  };

  SortingNetwork(bool hasIndices, bool stable) : hasIndices(hasIndices), stable(stable) {}

  /// Makes runs of 2^(phase + 1). Of its steps that reach across 16 places, the last one of which
  /// is step 5, it has those from `firstStep` on that are above `endStep`.
  void addPhase(uint32_t phase, bool ascending, uint32_t firstStep, uint32_t endStep);
  void addMerge(uint32_t round, uint32_t k, bool keepsSmaller);
  void addRebuild(uint32_t round, uint32_t logK, bool ascending, bool skipsSecond);

  std::vector<Comparison> comparisons;
  uint32_t cycles = 0;

private:
  void addRun(uint32_t first, uint32_t length, bool ascending);
  void addRunsOf16(uint32_t first, bool ascending);
  void addLongStep(uint32_t distance, bool ascending, bool turnsHalfway);
  /// For a load and a store of `vectors`, `swaps` between them, and `others` besides.
  void spend(uint32_t vectors, uint32_t swaps, uint32_t others);
  void compare(uint32_t first, uint32_t second, bool reversed = false);

  bool hasIndices;
  bool stable;
};

} // namespace tw::tensix
