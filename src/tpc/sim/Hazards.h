// The rules of the exposed pipeline, applied to one bundle and the few that ran before it.
#pragma once

#include "tpc/sim/Code.h"

#include <functional>

namespace tw::tpc::sim {

inline constexpr uint32_t kNoBundle = UINT32_MAX;

/// A bundle, then those that ran before it, the latest first: an index is a distance.
using Path = std::array<uint32_t, kMaxLatency>;

/// Whether the scalar predicate of an instruction on the path lets it take effect.
using Outcomes = std::function<bool(uint32_t distance, Slot slot)>;

/// The first rule that the path's bundle breaks. Without outcomes, the first that it may break.
std::optional<Diagnostic> findHazard(const Code& code, const Path& path,
                                     const Outcomes& outcomes = {});

} // namespace tw::tpc::sim
