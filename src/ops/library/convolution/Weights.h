// Brings a convolution's weights and bias to the form that its kernels read. As in ttnn, that is
// done on the host, and a model keeps the results for its later calls.
#pragma once

#include "ops/library/convolution/Images.h"

namespace tw::ops::convolution {

struct Filter {
  uint32_t inputs;
  uint32_t outputs;
  Pair kernel;
  uint32_t groups; ///< ttnn takes 0 for 1.

  /// The channels of a tap, padded so that each begins where the NoC can write it.
  uint32_t tapWidth() const;
};

/// (1, 1, taps x `tapWidth`, outputs), tiled and in DRAM. Groups become blocks on the diagonal.
/// Weights that have that form already are only uploaded.
Tensor preparedWeights(const Tensor& weights, const Filter& filter,
                       std::optional<DataFormat> format, const DevicePtr& device);

/// (1, 1, 1, outputs), likewise.
Tensor preparedBias(const Tensor& bias, uint32_t outputs, DataFormat format,
                    const DevicePtr& device);

/// The tensor itself, if it is on a device.
Tensor uploaded(const Tensor& tensor, const DevicePtr& device);

} // namespace tw::ops::convolution
