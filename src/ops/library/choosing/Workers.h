// What the operations of this family share. See kernels/arguments.h.
#pragma once

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"
#include "ops/library/choosing/kernels/arguments.h"

namespace tw::ops::choosing {

using namespace ::choosing;

Number numberOf(DataFormat format);
uint32_t workersOf(const Tensor& onDevice);
/// The rows of a row-major tensor.
uint32_t rowsOf(const Tensor& tensor);
/// For a tiled one.
Tiled tiledOf(const Tensor& tensor);
uint32_t pairsOf(const Tensor& tensor);

/// The bytes that `Memory::take` in kernels/worker.h needs for these arrays.
uint64_t roomFor(std::initializer_list<uint64_t> bytes);

/// Runs `kernel` on both data-movement processors of as many nodes as `jobs` can use. Its
/// compile-time arguments are its own settings.
Program onWorkers(const Kernel& kernel, const Device& device, uint64_t jobs, uint64_t roomBytes);

/// Runs `kernel` on both workers of each node that has jobs, with `compute` between them. All three
/// get the same jobs. The buffers are of uint16, and those that are `kSorted` of that format.
Program withSfpu(const Kernel& kernel, Kernel compute, const Device& device, uint64_t jobs,
                 uint64_t roomBytes, DataFormat sorted);

/// Row-major, in whole rows, with `axis` and the last exchanged. A tensor without axes gets one.
Tensor toRows(const Tensor& tensor, uint32_t axis);

/// The way back, to a result like `input` in all but its shape and its type. `rows` may be tiled.
Tensor fromRows(const Tensor& rows, uint32_t axis, const Tensor& input, const Output& output);

/// For a tensor that only passes from one launch to the next: L1, if there is room to spare.
Output nearby(const TensorSpec& spec, const Device& device);

/// Where such rows should go on their way to `fromRows`.
Output placeOfRows(const TensorSpec& rows, uint32_t axis, const Tensor& input,
                   const Output& output);

} // namespace tw::ops::choosing
