// Where a program's arguments, semaphores, circular buffers and scratch memory lie in L1.
//
//   firmware | packet headers | arguments | semaphores | circular buffers | scratch ... tensors
//                                                      ^ the first free address
#pragma once

#include "tensix/chip/Buffer.h"
#include "tilewright/abi.h"

#include <span>

namespace tw::tensix {

class L1Layout {
public:
  /// Throws `Error` if the program does not fit below `tensorsBegin`.
  L1Layout(const Chip& chip, const Program& program, std::span<Buffer* const> tensors,
           uint32_t tensorsBegin);

  uint32_t semaphoreAddress(uint32_t id) const {
    return buffersBegin - (kSemaphoresPerCore - id) * abi::kSemaphoreStride;
  }
  uint32_t argumentsAddress(KernelRole role, bool common) const {
    const uint32_t list = 2 * static_cast<uint32_t>(role) + common;
    return semaphoreAddress(0) - (list + 1) * argumentBytes;
  }
  uint32_t scratchAddress() const { return buffersEnd; }
  /// For a reader or a writer.
  uint32_t headerPoolAddress(KernelRole role) const;
  uint32_t firmwareEnd() const { return headerPoolAddress(KernelRole::Writer); }
  /// Whether the address is among the semaphores, or in scratch memory before its tables.
  bool isForSignals(uint32_t address) const {
    return (address >= semaphoreAddress(0) && address < buffersBegin) ||
           address - buffersEnd < signalBytes;
  }

  const uint32_t buffersBegin;
  uint32_t buffersEnd;
  const uint32_t tensorsBegin;
  const uint32_t scratchBytes;
  const uint32_t signalBytes;   ///< Of scratch memory.
  const uint32_t argumentBytes; ///< The room for one list of runtime arguments.
  /// For each entry of `Program::buffers`: its start, and the end of the memory that it lies in.
  std::vector<std::pair<uint32_t, uint32_t>> places;
  std::vector<const Buffer*> backingTensors;

private:
  std::pair<uint32_t, uint32_t> placeOnTensor(const CircularBufferSpec& spec,
                                              std::span<Buffer* const> tensors);
};

} // namespace tw::tensix
