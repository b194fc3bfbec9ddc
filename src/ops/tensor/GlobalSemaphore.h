// What a launch may use beside its inputs and results.
#pragma once

#include "ops/tensor/Tensor.h"

namespace tw::ops {

/// A semaphore that outlives a launch: a word at one address in the L1 of cores of every chip.
struct GlobalSemaphore {
  static GlobalSemaphore onEveryCore(const DevicePtr& device, uint32_t initialValue = 0);

  uint32_t address() const { return words.buffer()->address(); }
  void reset(uint32_t value);
  /// With the address, so a factory may put that into its program as a number.
  std::string describe() const;

  Tensor words; ///< Of uint32, with a row for each core.
};

/// Among `tensor_args_t`, a tensor that the kernels write and read, and that is no result.
struct Scratch {
  Tensor tensor;
};

} // namespace tw::ops
