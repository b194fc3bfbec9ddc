// Where a program's arguments, semaphores, circular buffers and scratch memory lie in L1.
//
//   0 ... arguments | semaphores | circular buffers | scratch ...     ... tensors | end
//                                ^ the first free address
#pragma once

#include "tensix/Buffer.h"

#include <span>

namespace tw::tensix {

class L1Layout {
public:
  /// The most runtime arguments that a kernel can have, and as many common ones.
  static constexpr uint32_t kMostArguments = 1024;

  /// Throws `Error` if the program does not fit below `tensorsBegin`.
  L1Layout(const Chip& chip, const Program& program, std::span<Buffer* const> tensors,
           uint32_t tensorsBegin);

  uint32_t semaphoreAddress(uint32_t id) const {
    return buffersBegin - (kSemaphoresPerCore - id) * abi::kSemaphoreStride;
  }
  uint32_t argumentsAddress(KernelRole role, bool common) const {
    const uint32_t list = 2 * static_cast<uint32_t>(role) + common;
    return semaphoreAddress(0) - (list + 1) * kMostArguments * sizeof(uint32_t);
  }
  uint32_t scratchAddress() const { return buffersEnd; }

  const uint32_t buffersBegin;
  uint32_t buffersEnd;
  const uint32_t tensorsBegin;
  std::vector<uint32_t> addresses; ///< Of each entry of `Program::buffers`.
  std::vector<const Buffer*> backingTensors;

private:
  uint32_t placeOnTensor(const CircularBufferSpec& spec, std::span<Buffer* const> tensors);
};

} // namespace tw::tensix
