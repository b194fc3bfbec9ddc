// The totals of a launch as plain data, for Python and for the page.
#pragma once

#include "trace/Format.h"
#include "trace/Verdict.h"

namespace tw::trace {

/// Its lists of processors, lines and buffers are in the order of the report's.
Json figuresOf(const Report& report);
Json verdictFigures(const Verdict& verdict);

} // namespace tw::trace
