// A memory config applied to a tensor: whether its shards can hold it, where its pages then lie,
// and which shards a tensor gets when only their kind is given.
#pragma once

#include "ops/tensor/MemoryConfig.h"

namespace tw::ops {

struct TensorSpec;

/// Why ttnn would not make such a tensor; empty if it would.
std::string whyCannotHold(const MemoryConfig& memory, const TensorSpec& spec);
inline bool canHold(const MemoryConfig& memory, const TensorSpec& spec) {
  return whyCannotHold(memory, spec).empty();
}

/// The elements in a row of a page: a tile's, a whole row's, or those of a row of a shard.
uint32_t pageColumnsOf(const MemoryConfig& memory, const TensorSpec& spec);

/// Empty if it is interleaved. Height, width and block shards have rank 2. `memory` can hold
/// `spec`.
std::optional<tensix::Sharding> shardingOf(const MemoryConfig& memory, const TensorSpec& spec);

/// The config that such a tensor reports. Throws `Error` if `memory` cannot hold it.
MemoryConfig resolved(const MemoryConfig& memory, const TensorSpec& spec);

/// Shards as large as those of `memory` along the axes that they cut, if those can hold the tensor,
/// and otherwise `recut`.
MemoryConfig fitted(const MemoryConfig& memory, const TensorSpec& spec);

/// Shards of the same kind on the same grid, cut as evenly as tiles allow. ND shards that are of no
/// such kind stay if they can hold the tensor, and otherwise give way to interleaved pages.
MemoryConfig recut(const MemoryConfig& memory, const TensorSpec& spec);

/// `wanted`, with a shard spec if it lacks one. That is fitted from `like` if it has shards of the
/// same kind. Otherwise the tensor is spread over as many of the chip's cores as it can use.
MemoryConfig completed(const MemoryConfig& wanted, const TensorSpec& spec, const tensix::Chip& chip,
                       const MemoryConfig& like = {});

} // namespace tw::ops
