#include "tensix/run/vector/SortingNetwork.h"

#include <algorithm>

namespace tw::tensix {
namespace {

constexpr uint32_t kGroup = 16; ///< The places in four vectors.
constexpr uint32_t kHalf = SortingNetwork::kPlaces / 2;
constexpr uint32_t kRowsInVector = 4;
constexpr uint32_t kVectorsInRow = 4;
constexpr uint32_t kTransposes = 2;
constexpr uint32_t kToNextTile = 4; ///< Moves of the cursor, beside the one that a store makes.

} // namespace

void SortingNetwork::compare(uint32_t first, uint32_t second, bool reversed) {
  comparisons.push_back({static_cast<uint8_t>(first), static_cast<uint8_t>(second), reversed});
}

void SortingNetwork::spend(uint32_t vectors, uint32_t swaps, uint32_t others) {
  // A stable comparison swaps the indices too, and has four instructions to find the ties.
  cycles +=
      kVectorsInRow * (2 * vectors * (hasIndices ? 2 : 1) + swaps * (stable ? 8 : 2) + others);
}

/// Sorts places that rise and fall once.
void SortingNetwork::addRun(uint32_t first, uint32_t length, bool ascending) {
  for (uint32_t distance = length / 2; distance != 0; distance /= 2)
    for (uint32_t i = 0; i < length; ++i)
      if ((i & distance) == 0)
        compare(first + i, first + i + distance, ascending);
}

void SortingNetwork::addRunsOf16(uint32_t first, bool ascending) {
  constexpr uint32_t kToReverseAndRestore = 6;
  addRun(first, kGroup, ascending);
  spend(4, 8, kTransposes + (ascending ? kToReverseAndRestore : 0));
}

void SortingNetwork::addLongStep(uint32_t distance, bool ascending, bool turnsHalfway) {
  for (uint32_t i = 0; i < kPlaces; ++i) {
    if ((i & distance) != 0)
      continue;
    const bool rises = ascending != (turnsHalfway && i >= kHalf);
    compare(rises ? i + distance : i, rises ? i : i + distance);
  }
  const uint32_t cursorMoves = distance == kGroup ? 18 : 22;
  spend(kPlaces / kRowsInVector, kHalf / kRowsInVector, cursorMoves);
}

void SortingNetwork::addPhase(uint32_t phase, bool ascending, uint32_t firstStep,
                              uint32_t endStep) {
  if (phase < 3) { // These always begin with a descending run.
    const uint32_t length = 2U << phase;
    for (uint32_t first = 0; first < kPlaces; first += length) {
      if (const bool rises = (first & length) != 0; rises && phase == 0)
        compare(first + 1, first);
      else
        addRun(first, length, rises);
    }
    const uint32_t exchange = phase == 2 && !stable ? 2 : 0;
    for (uint32_t first = 0; first < kPlaces; first += kGroup)
      spend(4, 2 * (phase + 1), kTransposes + exchange);
    return;
  }
  for (uint32_t step = firstStep; phase > 3 && step > endStep; --step)
    addLongStep(step == 5 ? kGroup : kHalf, ascending, phase == 4);
  for (uint32_t first = 0; first < kPlaces; first += kGroup)
    addRunsOf16(first, ascending != (phase < 5 && (first >> (phase + 1) & 1) != 0));
}

void SortingNetwork::addMerge(uint32_t round, uint32_t k, bool keepsSmaller) {
  const uint32_t length = std::min(k, kHalf);
  const uint32_t distance = std::min(length << round, kHalf);
  for (uint32_t first = 0; first < kPlaces; first += 2 * distance) {
    for (uint32_t i = first; i < first + length; ++i)
      compare(keepsSmaller ? i + distance : i, keepsSmaller ? i : i + distance);
    spend(2 * length / kRowsInVector, length / kRowsInVector, 0);
  }
}

void SortingNetwork::addRebuild(uint32_t round, uint32_t logK, bool ascending, bool skipsSecond) {
  if (logK > 4) // Both tiles, whatever it is told.
    return addPhase(logK - 1, ascending, logK, 4);
  const uint32_t k = 1U << logK;
  const uint32_t distance = std::min(k << (round + 1), kHalf);
  const uint32_t runs = kPlaces / distance;
  const uint32_t atOnce = std::min(kGroup / k, runs);
  for (uint32_t run = 0; run < std::max(skipsSecond ? runs / 2 : runs, atOnce); ++run) {
    const bool isOdd = run % 2 != 0;
    if (k == kGroup) {
      addRunsOf16(run * distance, ascending != isOdd);
      spend(0, 0, kToNextTile);
      continue;
    }
    addRun(run * distance, k, isOdd);
    if (run % atOnce == 0)
      spend(atOnce * k / kRowsInVector, 2 * logK,
            kTransposes + kToNextTile + (k == 8 && !stable ? 2 : 0));
  }
}

} // namespace tw::tensix
