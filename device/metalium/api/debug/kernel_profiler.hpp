// Regions and moments that a kernel marks for the profilers. They are always recorded, and free.
#pragma once

#include "tilewright/base.h"

namespace tw::profile {

class Zone {
public:
  template <uint32_t Size>
  FORCE_INLINE explicit Zone(const char (&name)[Size]) {
    host::zoneBegin(reinterpret_cast<uintptr_t>(name), Size - 1);
  }
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;
  FORCE_INLINE ~Zone() { host::zoneEnd(); }
};

template <uint32_t Size>
FORCE_INLINE void mark(const char (&name)[Size], uint64_t value) {
  host::zoneMark(reinterpret_cast<uintptr_t>(name), Size - 1, value);
}

} // namespace tw::profile

#define TW_ZONE_JOIN(number) twZone##number
#define TW_ZONE_NAME(number) TW_ZONE_JOIN(number)
#define DeviceZoneScopedN(name) const ::tw::profile::Zone TW_ZONE_NAME(__COUNTER__)(name);
#define DeviceZoneScopedMainN(name) DeviceZoneScopedN(name)
#define DeviceZoneScopedMainChildN(name) DeviceZoneScopedN(name)
#define DeviceZoneScopedSumN1(name) DeviceZoneScopedN(name)
#define DeviceZoneScopedSumN2(name) DeviceZoneScopedN(name)

#define DeviceTimestampedData(name, data) ::tw::profile::mark(name, data);
#define DeviceRecordEvent(id) ::tw::profile::mark("event", id);

// These manage the card's small buffer of timestamps, which the simulator does not have.
#define DeviceValidateProfiler(condition)
#define DeviceZoneSetCounter(counter)
#define DeviceProfilerInit()
#define DeviceTraceOnlyProfilerInit()
#define DeviceIncrementTraceCount()
