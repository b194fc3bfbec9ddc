// Multiplies a node's blocks, a step along K at a time, with all sums in float32.
//
// DST holds one subblock. Between steps the packer adds it to the sums in L1. The last step loads
// those back, so that the result is activated and rounded once.

#include "api/compute/bcast.h"
#include "api/compute/common.h"
#include "api/compute/matmul.h"
#include "api/compute/tile_move_copy.h"

#include "arguments.h"
#include "formula/functions.h"
#include "gather/records.h"
#include "walk/rows.h"

#include <algorithm>

using namespace matmul_arguments;

namespace {

constexpr uint32_t kA = 0;
constexpr uint32_t kB = 1;
constexpr bool kTransposesB = get_compile_time_arg_val(0);
constexpr bool kHasBias = get_compile_time_arg_val(1);
constexpr uint32_t kZeros = BIAS_NEEDS_ZEROS ? kZerosBuffer : kBiasBuffer;

/// The activation's parameters.
template <uint32_t Index>
constexpr uint32_t word() {
  return get_compile_time_arg_val(2 + Index);
}

void initMatmul(const Plan& plan, uint32_t rows, uint32_t columns) {
  reconfig_data_format<SrcOrder::Reverse>(kA, kB);
  matmul_block_init(kA, kB, kTransposesB, columns, rows, plan.blockDepth);
}

void step(const Plan& plan, const Block& block, uint32_t depth, bool isFirst, bool isLast) {
  const uint32_t resultPages = plan.subblock[0] * plan.subblock[1];
  pack_reconfig_data_format(isLast ? kResultBuffer : kSumsBuffer);
  pack_reconfig_l1_acc(!isFirst && !isLast);
  uint32_t firstSum = 0;
  uint32_t readyRows = 0; // The subblock for which the matmul is set up.
  uint32_t readyColumns = 0;
  block.forEachSubblock(plan, [&](uint32_t row, uint32_t column, uint32_t rows, uint32_t columns) {
    const uint32_t tiles = rows * columns;
    tile_regs_acquire();
    if (isFirst && kHasBias) {
      spreadRowInit(kZeros, kBiasBuffer);
      for (uint32_t slot = 0; slot < tiles; ++slot)
        spreadRow(kZeros, kBiasBuffer, column + slot % columns, slot);
      readyRows = 0;
    } else if (isLast && !isFirst) {
      reconfig_data_format_srca(kSumsBuffer);
      copy_init(kSumsBuffer);
      copy_block(kSumsBuffer, firstSum, 0, tiles);
      readyRows = 0;
    }
    if (rows != readyRows || columns != readyColumns)
      initMatmul(plan, readyRows = rows, readyColumns = columns);
    for (uint32_t k = 0; k < depth; ++k)
      matmul_block(kA, kB, row * plan.blockDepth + k, k * plan.block[1] + column, 0, kTransposesB,
                   columns, rows, plan.blockDepth);
    for (uint32_t slot = 0; isLast && slot < tiles; ++slot) {
      ACTIVATION
    }
    tile_regs_commit();

    if (isLast)
      cb_reserve_back(kResultBuffer, resultPages);
    tile_regs_wait();
    for (uint32_t slot = 0; slot < tiles; ++slot)
      pack_tile<true>(slot, isLast ? kResultBuffer : kSumsBuffer, isLast ? slot : firstSum + slot);
    tile_regs_release();
    if (isLast)
      cb_push_back(kResultBuffer, resultPages);
    firstSum += tiles;
  });
}

} // namespace

void kernel_main() {
  const auto plan = recordAt<Plan>(0);
  const auto member = recordAt<Member, false>(0);
  const uint32_t sums = plan.block[0] * plan.block[1];
  compute_kernel_hw_startup<SrcOrder::Reverse>(kA, kB, kResultBuffer);
  if constexpr (kZeros == kZerosBuffer)
    makeZeros(kZeros);
  for (uint32_t job = member.team; job < plan.jobs; job += plan.teams) {
    const Block block(plan, member, job);
    for (uint32_t done = 0; done < plan.depth; done += plan.blockDepth) {
      const uint32_t depth = std::min(plan.blockDepth, plan.depth - done);
      const bool isFirst = done == 0;
      const bool isLast = done + depth == plan.depth;
      const bool addsBias = kHasBias && isFirst && !block.isEmpty();
      if (isFirst && !isLast)
        cb_reserve_back(kSumsBuffer, sums);
      if (isLast && !isFirst) {
        cb_push_back(kSumsBuffer, sums);
        cb_wait_front(kSumsBuffer, sums);
      }
      if (addsBias)
        cb_wait_front(kBiasBuffer, plan.block[1]);
      for (const uint32_t side : {kA, kB})
        cb_wait_front(side, plan.block[side] * plan.blockDepth);
      step(plan, block, depth, isFirst, isLast);
      for (const uint32_t side : {kA, kB})
        cb_pop_front(side, plan.block[side] * plan.blockDepth);
      if (addsBias)
        cb_pop_front(kBiasBuffer, plan.block[1]);
      if (isLast && !isFirst)
        cb_pop_front(kSumsBuffer, sums);
    }
  }
}
