// The device operation behind the softmaxes and the norms. See kernels/compute.cpp.
#pragma once

#include "ops/kits/lines/Lines.h"
#include "ops/library/normalization/kernels/arguments.h"

namespace tw::ops::normalization {

using ::normalization::Kind, ::normalization::Stage;
using Config = std::optional<ComputeKernelConfig>;

struct Settings {
  Kind kind;
  Stage stage = Stage::Whole;
  int32_t dim = -1; ///< From the end.
  float scale = 1;
  float epsilon = 0;
  bool numeric_stable = true;
  bool addendIsRow = false; ///< Its first row serves for all rows, however many it has.
  bool exact = false;       ///< Whether to compute on the SFPU although the FPU could.
  ComputeKernelConfig compute_kernel_config;
  uint32_t subblock_w = 0; ///< Or 0 for as many tiles as DST holds.
  std::optional<NodeRange> area;
};

struct Operands {
  Tensor input_tensor;
  std::optional<Tensor> addend; ///< It may repeat down the input, by whole tiles.
  std::optional<Tensor> weight;
  std::optional<Tensor> bias;
  std::optional<Tensor> stats;
};

/// The input and the addend may have either layout.
Tensor normalize(const Settings& settings, Operands operands, const Output& output);

/// What the program configs for shards have in common.
struct Blocking {
  GridSize grid;
  uint32_t subblock_w;
  uint32_t block_h;
  uint32_t block_w;
};

/// Gives `settings` the blocking, and says where ttnn would find it at odds with the input.
void applyBlocking(const Blocking& blocking, const Tensor& input, Settings& settings);

} // namespace tw::ops::normalization
