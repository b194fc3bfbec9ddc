// Element-wise arithmetic on two tensors of one shape, spread over all nodes.
#pragma once

#include "ops/Tensor.h"

namespace tw::ops {

enum class BinaryOp : uint8_t { Add, Subtract, Multiply };

struct BinaryArguments {
  BinaryOp op;
  Tensor a;
  Tensor b;
  std::optional<DataFormat> format;         ///< Of the result; by default that of `a`.
  std::optional<tensix::MemorySpace> space; ///< Likewise.
};

struct Launched {
  Tensor result;
  trace::Report report;
};

/// Throws `Error` for bad arguments, before anything is allocated.
Launched binary(const BinaryArguments& arguments, const tensix::LaunchOptions& options);

} // namespace tw::ops
