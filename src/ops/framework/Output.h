// The keywords that every operation has. The framework takes them from the call and honours them.
#pragma once

#include "ops/tensor/Tensor.h"

namespace tw::ops {

/// What the caller wants of the result. An operation hands it to its last `launch` or `call`, which
/// then writes straight to the right place. Whatever it leaves undone, the framework does after it.
struct Output {
  std::optional<DataFormat> dtype;           ///< Set too if there is an `output_tensor`.
  std::optional<MemoryConfig> memory_config; ///< Likewise.
  std::optional<Tensor> output_tensor;
};

/// Converts and copies `result`, on the device, as far as it is not yet what `output` asks for.
Tensor deliver(const Tensor& result, const Output& output);

/// A copy, made by kernels. By default it lies like `input`.
Tensor clone(const Tensor& input, const Output& output = {});

} // namespace tw::ops
