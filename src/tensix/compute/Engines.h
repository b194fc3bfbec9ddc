// What unpack, math and pack share.
#pragma once

#include "tensix/api/HostCalls.h"

namespace tw::tensix::api {

void requireStarted(const Processor& self, const EngineSetup& setup);
void requireInit(const Processor& self, const EngineSetup& setup, uint32_t operation);
/// Faults unless `count` slots from `first` lie within a section of DST.
void requireSlots(const Processor& self, uint32_t first, uint32_t count = 1);

} // namespace tw::tensix::api
