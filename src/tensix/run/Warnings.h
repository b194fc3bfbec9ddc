// Nodes and chips mostly run the same kernels, so a check warns only once at each place.
#pragma once

#include "support/Diagnostic.h"

#include <algorithm>
#include <vector>

namespace tw::tensix {

/// Adds the warning and returns true, unless the list has one of its check at its place.
inline bool addIfNew(std::vector<Diagnostic>& warnings, const Diagnostic& warning) {
  const bool isNew = std::ranges::none_of(warnings, [&](const Diagnostic& other) {
    return other.check == warning.check && other.location == warning.location;
  });
  if (isNew)
    warnings.push_back(warning);
  return isNew;
}

} // namespace tw::tensix
