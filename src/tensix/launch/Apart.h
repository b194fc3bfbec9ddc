// A launch on chips that have nothing to say to each other.
#pragma once

#include "tensix/launch/System.h"

namespace tw::tensix {

/// Runs each chip's program to its end, and returns a report for each. Only as many chips are under
/// way at a time as there are host threads, so the host's memory does not grow with their number.
std::vector<trace::Report> launchApart(std::span<const ChipProgram> chips,
                                       const LaunchOptions& options);

} // namespace tw::tensix
