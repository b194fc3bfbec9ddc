// The first stage of a sort of tiled bfloat16 along its last axis, on the SFPU.
#pragma once

#include "ops/library/choosing/Workers.h"

namespace tw::ops::choosing {

inline constexpr uint32_t kTileRun = 1U << kMostPhases;
/// So many positions fit the 16 bits of an index or of a narrow entry.
inline constexpr uint32_t kNarrowPositions = 1 << 16;

/// The cycles of a whole sort, as the SFPU could compare: each element once, and each that stays in
/// each round of merging.
uint64_t leastCyclesOfSort(const Tensor& rows, uint32_t k);

/// For each row, the element of each group that comes first.
Tensor bestOfGroups(const Tensor& tiles, bool descending);

/// Sorts runs of `kTileRun`, and keeps the first `k` of each. With `groups`, the numbers of `k` for
/// each row, a row counts as just those. If a row is one run, the results are the tiled values and
/// indices, which go to `place` if that saves time. Otherwise the one result has a row of entries
/// for each run.
std::vector<Tensor> sortRuns(const Tensor& tiles, const std::optional<Tensor>& groups, uint32_t k,
                             bool descending, DataFormat indexFormat,
                             const std::optional<Output>& place);

} // namespace tw::ops::choosing
