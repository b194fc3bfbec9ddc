// ttnn's program configs for matmuls, and the distribution that each of them, or the lack of one,
// stands for. Sizes count tiles.
#pragma once

#include "ops/kits/formula/Activation.h"
#include "ops/kits/product/Distribution.h"

namespace tw::ops::matmul {

struct ReuseConfig {
  GridSize compute_with_storage_grid_size;
  uint32_t in0_block_w;
  uint32_t out_subblock_h;
  uint32_t out_subblock_w;
  uint32_t per_core_M;
  uint32_t per_core_N;
  std::optional<Cores> allowed_worker_cores;
};

struct MultiCastConfig {
  GridSize compute_with_storage_grid_size;
  uint32_t in0_block_w;
  uint32_t out_subblock_h;
  uint32_t out_subblock_w;
  std::optional<uint32_t> out_block_h;
  std::optional<uint32_t> out_block_w;
  uint32_t per_core_M;
  uint32_t per_core_N;
  bool transpose_mcast;
  Value fused_activation;
  bool fuse_batch = true;
  std::optional<Cores> allowed_worker_cores;
};

struct MultiCast1DConfig {
  GridSize compute_with_storage_grid_size;
  uint32_t in0_block_w;
  uint32_t out_subblock_h;
  uint32_t out_subblock_w;
  std::optional<uint32_t> out_block_h;
  std::optional<uint32_t> out_block_w;
  uint32_t per_core_M;
  uint32_t per_core_N;
  bool fuse_batch;
  Value fused_activation;
  bool mcast_in0;
  bool gather_in0 = false;
  std::optional<Cores> hop_cores;
  uint32_t num_global_cb_receivers = 1;
  bool untilize_out = false;
  std::optional<Cores> allowed_worker_cores;
  bool stream_in1 = false;
};

struct DramShardedConfig {
  uint32_t in0_block_w;
  uint32_t per_core_M;
  uint32_t per_core_N;
  Value fused_activation;
  uint32_t num_workers_per_dram_bank = 1;
};

struct MinimalConfig {
  uint32_t M_block_size = 1;
  uint32_t K_block_size = 1;
  uint32_t N_block_size = 1;
  uint32_t subblock_h = 1;
  uint32_t subblock_w = 1;
  GridSize compute_with_storage_grid_size;
};

using ProgramConfig =
    std::variant<ReuseConfig, MultiCastConfig, MultiCast1DConfig, DramShardedConfig>;

void registerConfigs();

/// Empty for None.
std::optional<Activation> activationOf(std::string_view argument, const Value& value);

/// What the choice of a distribution depends on.
struct Call {
  const Tensor& a;
  const Tensor& b;
  uint32_t matrices;
  product::Pair extent; ///< Of one matrix of the result.
  uint32_t depth;
  bool isBatched;      ///< B has several matrices.
  MemoryConfig memory; ///< Of the result, as it is asked for.
  ComputeKernelConfig compute;

  product::Pair wholeExtent() const { return {matrices * extent[0], extent[1]}; }
};

struct Choice {
  product::Distribution distribution;
  /// How a sharded result is cut, if the cores that keep it are not those that compute it.
  std::optional<product::Distribution> storage;
  std::optional<Activation> activation;
  bool untilizes = false;
};

/// Refuses a config that cannot cut the product, and warns of placements that ttnn refuses.
Choice choiceOf(const ProgramConfig& config, const Call& call);
Choice choiceOf(const MinimalConfig& config, const Call& call);

/// Without a program config. Sharded tensors decide the distribution, as in ttnn. Otherwise it is
/// automatic, and only sums in the steps in which ttnn does.
Choice defaultChoice(const Call& call, std::optional<GridSize> coreGrid);

} // namespace tw::ops::matmul
