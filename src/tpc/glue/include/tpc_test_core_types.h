// The types that a test passes to `RunSimulation`. This header is C++11.
#pragma once

#include <stdint.h>

#define DEF_NUM_DIMS_IN_IRF 5

struct VPEStats {
  uint64_t instructionsExecuted = 0; ///< Bundles.
};

namespace tpc_tests {

/// A tensor in the host's memory, as a TPC's descriptor has it.
struct TensorDesc2 {
  union {
    uint64_t baseAddr;
  } baseAddrUnion;
  uint32_t paddingValue; ///< What a load outside it reads, repeated to fill the word.
  /// Bits 1:0 are 0, 1 or 2 for elements of 1, 2 or 4 bytes. Bits 12:8 mark the dimensions that it
  /// has; the sizes and the coordinates of the others are ignored.
  uint32_t configuration;
  struct {
    uint64_t size, stride; ///< In elements.
  } dimDescriptors[DEF_NUM_DIMS_IN_IRF];
};

using TensorDesc = TensorDesc2;

enum TestMode : uint8_t { e_defaultMode, e_accessPatternIgnoreMode };

} // namespace tpc_tests
