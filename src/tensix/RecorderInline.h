// The parts of `Recorder` that run on every call of a kernel's.
#pragma once

#include "tensix/Machine.h"
#include "trace/Collector.h"

namespace tw::tensix {

inline trace::Cursor& Recorder::cursorOf(const Processor& processor) const {
  return *cursors[processor.core->node * kProcessorsPerCore + static_cast<size_t>(processor.kind)];
}

inline trace::SiteTally& Recorder::siteOf(const Processor& processor, uint32_t site) {
  trace::SiteTally& tally = cursorOf(processor).sites[site];
  if (tally.line == trace::kNone) [[unlikely]]
    describeSite(processor, site);
  return tally;
}

inline uint32_t Recorder::numberOf(const CircularBuffer& buffer) const {
  return buffer.spec - machine.program.buffers.data();
}

} // namespace tw::tensix
