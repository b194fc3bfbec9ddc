// Multiplies a node's blocks, a step along K at a time. It rounds where ttnn's kernel does, so that
// the same settings give the same bits.
//
// DST holds one subblock. Between steps the sums wait in L1, where either the packer adds to them,
// or from where DST loads them again. Without a bias, the last step always loads them, and packs
// the result. With one, a pass of its own adds it to the finished sums.

#include "api/compute/bcast.h"
#include "api/compute/common.h"
#include "api/compute/matmul.h"
#include "api/compute/tile_move_copy.h"
#include "api/compute/tilize.h"

#include "arguments.h"
#include "formula/functions.h"
#include "gather/records.h"

using namespace product_arguments;

namespace {

constexpr uint32_t kA = 0;
constexpr uint32_t kB = 1;
constexpr bool kTransposesB = get_compile_time_arg_val(0);
constexpr bool kHasBias = get_compile_time_arg_val(1);
constexpr bool kPacksRelu = get_compile_time_arg_val(2);
constexpr bool kTilizes = get_compile_time_arg_val(3);

/// Sets up SrcA and SrcB. The size of the tiles takes a longer call.
ALWI void unpackFrom(uint32_t srcA, uint32_t srcB) {
#ifdef SMALL_TILES
  reconfig_full_operand(srcA, srcB);
#else
  reconfig_data_format(srcA, srcB);
#endif
}

/// The activation's parameters.
template <uint32_t Index>
constexpr uint32_t word() {
  return get_compile_time_arg_val(4 + Index);
}

void activate(uint32_t tiles) {
  for (uint32_t slot = 0; slot < tiles; ++slot) {
    ACTIVATION
  }
}

/// Remembers how the engines are set up, so that only a change costs cycles.
class Multiplier {
public:
  explicit Multiplier(const Plan& plan) : plan(plan) {}

  void run(const Block& block) {
    const uint32_t steps = (plan.depth + plan.sumDepth - 1) / plan.sumDepth;
    const uint32_t summing = kHasBias ? steps : steps - 1; // The steps that end in the sums.
    const bool holdsSums = plan.accumulates && summing != 0;
    if (plan.sumsLieInResult)
      cb_reserve_back(kResultBuffer, plan.blockPages());
    if (holdsSums)
      cb_reserve_back(kSumsBuffer, plan.blockPages());
    uint32_t step = 0;
    for (uint32_t done = 0; done < plan.depth; done += plan.blockDepth) {
      const uint32_t depth = least(plan.blockDepth, plan.depth - done);
      if constexpr (kTilizes)
        tilize(block);
      awaitOperands(kA);
      for (uint32_t k = 0; k < depth; k += plan.sumDepth, ++step) {
        const bool sums = step < summing;
        const bool held = sums && holdsSums;
        packTo(sums ? kSumsBuffer : kResultBuffer, held && step != 0);
        multiply(block, k, least(k + plan.sumDepth, depth), !held && step != 0, held);
        if (held && step + 1 == summing)
          cb_push_back(kSumsBuffer, plan.blockPages());
      }
      popOperands(kA);
    }
    if constexpr (kHasBias)
      addBias(block);
  }

  /// The node only listens to the others' multicasts.
  void skip(const Block& block) {
    for (uint32_t done = 0; done < plan.depth; done += plan.blockDepth) {
      awaitOperands(kTilizes ? kRowsBuffer : kA);
      popOperands(kTilizes ? kRowsBuffer : kA);
    }
    if (kHasBias && block.size[1] != 0) {
      cb_wait_front(kBiasBuffer, plan.block[1]);
      cb_pop_front(kBiasBuffer, plan.block[1]);
    }
    if (plan.inPlace[2]) {
      cb_reserve_back(kResultBuffer, plan.blockPages());
      cb_push_back(kResultBuffer, plan.blockPages());
    }
  }

private:
  void awaitOperands(uint32_t a) const {
    cb_wait_front(a, plan.block[0] * plan.blockDepth);
    cb_wait_front(kB, plan.block[1] * plan.blockDepth);
  }

  void popOperands(uint32_t a) const {
    cb_pop_front(a, plan.block[0] * plan.blockDepth);
    cb_pop_front(kB, plan.block[1] * plan.blockDepth);
  }

  void packTo(uint32_t buffer, bool adding) {
    if (buffer != target) {
      pack_reconfig_data_format(target = buffer);
      if constexpr (kPacksRelu)
        pack_relu_config(buffer == kResultBuffer ? ReluConfig::zero() : ReluConfig::none());
    }
    if (adding != adds)
      pack_reconfig_l1_acc(adds = adding);
  }

  void tilize(const Block& block) {
    packTo(kA, false);
    reconfig_data_format(kRowsBuffer, kRowsBuffer);
    tilize_init(kRowsBuffer, plan.blockDepth, kA);
    for (uint32_t row = 0; row < plan.block[0]; ++row) {
      cb_wait_front(kRowsBuffer, plan.blockDepth);
      cb_reserve_back(kA, plan.blockDepth);
      if (row < block.size[0])
        tilize_block(kRowsBuffer, plan.blockDepth, kA);
      cb_push_back(kA, plan.blockDepth);
      cb_pop_front(kRowsBuffer, plan.blockDepth);
    }
    tilize_uninit(kRowsBuffer, kA);
    readyRows = 0;
  }

  void pack(uint32_t firstPage, uint32_t rows, uint32_t columns) const {
    tile_regs_wait();
    for (uint32_t r = 0; r < rows; ++r)
      for (uint32_t c = 0; c < columns; ++c)
        pack_tile<true>(r * columns + c, target, firstPage + r * plan.subblock[1] + c);
    tile_regs_release();
  }

  void push(uint32_t rows, uint32_t columns) const {
    cb_reserve_back(target, plan.subblockPages());
    if (rows != 0)
      pack(0, rows, columns);
    cb_push_back(target, plan.subblockPages());
  }

  void reload(uint32_t rows, uint32_t columns) {
#ifdef SMALL_TILES
    reconfig_full_operand_srca(kSumsBuffer);
#else
    reconfig_data_format_srca(kSumsBuffer);
#endif
    copy_init(kSumsBuffer);
    for (uint32_t r = 0; r < rows; ++r)
      copy_block(kSumsBuffer, r * plan.subblock[1], r * columns, columns);
    readyRows = 0;
  }

  /// `held` says that the whole block of sums stays reserved.
  void multiply(const Block& block, uint32_t begin, uint32_t end, bool reloads, bool held) {
    uint32_t page = 0;
    block.forEachSubblock(
        plan, [&](uint32_t row, uint32_t column, uint32_t rows, uint32_t columns) {
          if (reloads)
            cb_wait_front(kSumsBuffer, plan.subblockPages());
          if (rows != 0) {
            tile_regs_acquire();
            if (reloads)
              reload(rows, columns);
            if (rows != readyRows || columns != readyColumns) {
              unpackFrom(kB, kA);
              matmul_block_init(kA, kB, kTransposesB, readyColumns = columns, readyRows = rows,
                                plan.blockDepth);
            }
            for (uint32_t k = begin; k < end; ++k)
              matmul_block(kA, kB, row * plan.blockDepth + k, k * plan.block[1] + column, 0,
                           kTransposesB, columns, rows, plan.blockDepth);
            if (!kHasBias && target == kResultBuffer)
              activate(rows * columns);
            tile_regs_commit();
          }
          if (reloads)
            cb_pop_front(kSumsBuffer, plan.subblockPages());
          if (!held)
            push(rows, columns);
          else if (rows != 0)
            pack(page, rows, columns);
          page += plan.subblockPages();
        });
  }

  void addBias(const Block& block) {
    packTo(kResultBuffer, false);
    unpackFrom(kSumsBuffer, kBiasBuffer);
    add_bcast_rows_init(kSumsBuffer, kBiasBuffer);
    readyRows = 0;
    cb_wait_front(kBiasBuffer, plan.block[1]);
    block.forEachSubblock(plan, [&](uint32_t, uint32_t column, uint32_t rows, uint32_t columns) {
      cb_wait_front(kSumsBuffer, plan.subblockPages());
      if (rows != 0) {
        tile_regs_acquire();
        for (uint32_t r = 0; r < rows; ++r)
          for (uint32_t c = 0; c < columns; ++c)
            add_tiles_bcast_rows(kSumsBuffer, kBiasBuffer, r * plan.subblock[1] + c, column + c,
                                 r * columns + c);
        activate(rows * columns);
        tile_regs_commit();
      }
      cb_pop_front(kSumsBuffer, plan.subblockPages());
      push(rows, columns);
    });
    cb_pop_front(kBiasBuffer, plan.block[1]);
  }

  const Plan& plan;
  uint32_t target = kB; ///< Of the packer; at first, none of its buffers.
  bool adds = false;
  uint32_t readyRows = 0; ///< The subblock for which the matmul is set up.
  uint32_t readyColumns = 0;
};

} // namespace

void kernel_main() {
  const auto plan = recordAt<Plan>(0);
  const auto member = recordAt<Member, false>(0);
  compute_kernel_hw_startup<SrcOrder::Reverse>(kA, kB, kResultBuffer);
  Multiplier multiplier(plan);
  for (uint32_t job = member.firstJob; job < member.endJob; job += plan.jobStep) {
    const Block block(plan, member, job);
    if (block.isEmpty())
      multiplier.skip(block);
    else
      multiplier.run(block);
  }
  if constexpr (kPacksRelu)
    pack_relu_config(ReluConfig::none());
}
