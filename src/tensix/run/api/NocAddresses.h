// What the addresses and flags of a NoC call mean, and the rules that they must keep.
#pragma once

#include "tensix/run/Machine.h"

namespace tw::tensix::api {

/// The far end of a transfer.
struct Remote {
  Endpoint endpoint;
  MemorySpace space;
  uint32_t bank; ///< For L1, the worker.
  uint32_t offset;
};

/// `channel` is the one to take if the flags name none.
Path decodePath(const Processor& self, uint32_t flags, uint32_t channel = abi::kUnicastChannel);
Remote decodeUnicast(const Processor& self, uint64_t address, uint32_t noc);
/// The workers in a multicast's rectangle, checked against the number that the kernel expects.
std::vector<uint8_t> receiversOf(const Processor& self, uint64_t address, uint32_t count,
                                 bool loopback, uint32_t noc);
Remote inL1(const Processor& self, uint32_t worker, uint64_t address);

/// Faults if the bytes leave L1 or the buffer that they begin in, or would overwrite firmware.
void checkL1Range(const Processor& self, uint32_t worker, uint32_t address, uint32_t size,
                  bool writes);
void checkAlignment(const Processor& self, const Remote& remote, uint32_t local, bool writes);

} // namespace tw::tensix::api
