// For programs that work on shards where they lie.
#pragma once

#include "ops/framework/Programs.h"

#include <functional>

namespace tw::ops {

bool hasShardsInL1(const Tensor& tensor);

/// Whether both have shards in L1, and each page lies on the same core and at the same place in
/// both.
bool haveAlikeShards(const Tensor& a, const Tensor& b);

/// The cores that have a part of a tensor with shards in L1.
struct ShardCores {
  explicit ShardCores(const Tensor& tensor);

  /// Runs the kernel on these cores alone, each with the runtime arguments for its index in
  /// `cores`.
  void place(Kernel& kernel,
             const std::function<std::vector<uint32_t>(uint32_t)>& argumentsOf) const;
  /// A circular buffer that is all of a core's part of `tensor`, which the factory was handed. Its
  /// pages are the tensor's.
  CircularBufferSpec bufferOn(const Tensor& tensor, uint32_t index, std::string name) const;

  std::vector<tensix::Coord> cores; ///< Height, width or block shard i lies on the i-th.
  Grid grid;                        ///< For `Program::grid`.
  NodeSet nodes;
};

} // namespace tw::ops
