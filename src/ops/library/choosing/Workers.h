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

/// The bytes that `Memory::take` in kernels/worker.h needs for these arrays.
uint64_t roomFor(std::initializer_list<uint64_t> bytes);

/// Runs `kernel` on both data-movement processors of as many nodes as `jobs` can use. Its
/// compile-time arguments are its own settings.
Program onWorkers(const Kernel& kernel, const Device& device, uint64_t jobs, uint64_t roomBytes);

/// Row-major, in whole rows, with `axis` and the last exchanged. A tensor without axes gets one.
Tensor toRows(const Tensor& tensor, uint32_t axis);

/// The way back, to a result like `input` in all but its shape and its type.
Tensor fromRows(const Tensor& rows, uint32_t axis, const Tensor& input, const Output& output);

/// Where rows should go on their way to `fromRows`.
Output placeOfRows(uint32_t axis, const Tensor& input, const Output& output);

} // namespace tw::ops::choosing
