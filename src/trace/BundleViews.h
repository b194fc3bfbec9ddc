// What the views say in place of their usual words when a report has `bundles`.
#pragma once

#include "trace/Bundles.h"
#include "trace/Format.h"
#include "trace/Verdict.h"

namespace tw::trace {

Verdict judgeBundles(const Report& report);
/// Slot use, the hottest loops and lines, the waits, and the verdict.
std::string bundleSummary(const Report& report);
Json bundleFigures(const Bundles& bundles);

} // namespace tw::trace
