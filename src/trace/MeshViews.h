// What the views show of a launch as a whole, when it has several chips.
#pragma once

#include "trace/Format.h"

namespace tw::trace {

/// The first of those that ended last.
const Report& slowestOf(const Launch& launch);
Cycles cyclesOf(const Launch& launch);
/// "east 0".
std::string linkText(const EthernetLink& link);

/// Its shape, chips, links and verdict.
Json meshFigures(const Launch& launch);

} // namespace tw::trace
