// The parts of `Recorder` that run on every call of a kernel's.
#pragma once

#include "tensix/Machine.h"
#include "trace/Collector.h"

namespace tw::tensix {

inline trace::SiteTally& Recorder::siteOf(const Processor& processor, uint32_t site) {
  trace::SiteTally& tally = processor.cursor.sites[site];
  if (tally.line == trace::kNone) [[unlikely]]
    describeSite(processor, site);
  return tally;
}

} // namespace tw::tensix
