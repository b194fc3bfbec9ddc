// A race in words: both accesses, each at its line, and what would order them.
#pragma once

#include "tensix/observe/races/Shadow.h"
#include "tensix/run/Machine.h"

namespace tw::tensix {

/// Where an access is.
struct Place {
  const Buffer* tensor; ///< Null for L1.
  uint32_t index;       ///< The page, or the worker.
};

inline const Processor& processorOf(Machine& machine, const Access& access) {
  return machine.coreWithId(access.node).processors[access.lane];
}

/// In the user's names, as `self` sees it. `address` matters only in L1.
std::string describePlace(const Processor& self, Place place, uint32_t address);

/// At the site of `later`, which is an access of `self`. `action` completes "'name' is ...".
void reportRace(const Processor& self, Place place, const Access& earlier, const Access& later,
                const char* action = nullptr);
/// `self` uses bytes into which two reads with different data were in flight at once.
void reportConflictingFills(const Processor& self, Place place, const Access& fill);
/// `self` uses bytes whose arrival only an atomic has announced.
void reportOrder(const Processor& self, Place place, const Access& write);

} // namespace tw::tensix
