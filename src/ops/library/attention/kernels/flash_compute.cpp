// Flash attention. Each row of tiles of queries has a state: the largest score m so far, and the
// sums of exp(score - m) and of the values with those weights. A chunk of keys, or another core's
// state, raises m, so what is there is multiplied by exp(old m - new m) as more is added. The
// result is the one sum over the other. See flash.h.
//
// m starts at the lowest finite number and not at -inf, so a chunk that is all hidden makes no NaN.

#include "api/compute/bcast.h"
#include "api/compute/binary_max_min.h"
#include "api/compute/eltwise_binary.h"
#include "api/compute/eltwise_binary_sfpu.h"
#include "api/compute/eltwise_unary/binop_with_scalar.h"
#include "api/compute/eltwise_unary/exp.h"
#include "api/compute/eltwise_unary/fill.h"
#include "api/compute/eltwise_unary/recip.h"
#include "api/compute/matmul.h"
#include "api/compute/reduce.h"
#include "api/compute/tile_move_copy.h"
#include "flash.h"
#include "gather/records.h"
#include "sections.h"

namespace {

using namespace attention;
using namespace flash;

constexpr bool has(Feature feature) { return (get_compile_time_arg_val(0) & feature) != 0; }

/// Loads a tile that the FPU reads too, and which therefore cannot unpack straight to DST.
[[gnu::noinline]] void load(uint32_t buffer, uint32_t tile, uint32_t slot, Constant plus = kZeros,
                            bool adds = false) {
  reconfig_data_format(buffer, kConstants);
  add_init(buffer, kConstants, adds);
  add_tiles(buffer, kConstants, tile, plus, slot);
}

/// Adds tiles of a state, times a column of factors, to the first slots.
[[gnu::noinline]] void addScaled(uint32_t state, uint32_t first, uint32_t tiles, uint32_t factor) {
  reconfig_data_format(state, kFactors);
  mul_bcast_cols_init(state, kFactors);
  for (uint32_t slot = 0; slot < tiles; ++slot)
    mul_tiles_bcast_cols(state, kFactors, first + slot, factor, slot);
}

void makeConstants() {
  send(kConstants, kConstantCount, kConstantCount, [](uint32_t, uint32_t) {
    fill_tile_init();
    fill_tile(kZeros, 0.0F);
    fill_tile(kOnes, 1.0F);
    fill_tile(kLowest, -0x1.FEp127F);
    fill_tile(kTiny, 0x1p-30F);
  });
  cb_wait_front(kConstants, kConstantCount);
}

class Attention {
public:
  void run() {
    for (uint32_t round = 0; member.jobAt(plan, round) < plan.jobs; ++round) {
      receiveSpan();
      if (span.first < span.end)
        runJob();
      else if (member.part == 0)
        sendZeros();
    }
  }

private:
  void receiveSpan() {
    std::array<uint32_t, kWordsOf<Span>> words;
    cb_wait_front(kSpan, 1);
    for (uint32_t i = 0; i < words.size(); ++i)
      words[i] = read_tile_value(kSpan, 0, i);
    cb_pop_front(kSpan, 1);
    span = __builtin_bit_cast(Span, words);
  }

  /// Where a step leaves the state.
  uint32_t targetOf(bool isLast) const { return isLast && member.part != 0 ? kOutbox : kState; }

  void runJob() const {
    scaleQueries();
    for (uint32_t first = span.first; first < span.end; first += plan.keyChunk) {
      const uint32_t keys = least(plan.keyChunk, span.end - first);
      cb_wait_front(kKey, plan.keyChunk * depth);
      cb_wait_front(kValue, plan.keyChunk * width);
      for (uint32_t row = 0; row < span.rows; ++row) {
        const uint32_t seen = span.keysFor(row, first, keys);
        score(row, first, seen);
        attend(seen, first != span.first, targetOf(first + keys == span.end && span.children == 0));
      }
      cb_pop_front(kKey, plan.keyChunk * depth);
      cb_pop_front(kValue, plan.keyChunk * width);
    }
    cb_pop_front(kScaled, plan.queryChunk * depth);
    for (uint32_t child = 0; child < span.children; ++child)
      for (uint32_t row = 0; row < span.rows; ++row)
        merge(targetOf(child + 1 == span.children));
    for (uint32_t row = 0; row < span.rows && member.part == 0; ++row)
      finish();
  }

  [[gnu::noinline]] void scale(uint32_t slots) const {
    binop_with_scalar_tile_init();
    for (uint32_t slot = 0; slot < slots; ++slot)
      mul_unary_tile(slot, __builtin_bit_cast(uint32_t, plan.scale));
  }

  void scaleQueries() const {
    const uint32_t pages = plan.queryChunk * depth;
    cb_wait_front(kQuery, pages);
    reconfig_data_format_srca(kQuery);
    copy_init(kQuery);
    send(kScaled, pages, span.rows * depth, [&](uint32_t done, uint32_t tiles) {
      for (uint32_t slot = 0; slot < tiles; ++slot)
        copy_tile(kQuery, done + slot, slot);
      scale(tiles);
    });
    cb_pop_front(kQuery, pages);
    cb_wait_front(kScaled, pages);
  }

  void score(uint32_t row, uint32_t first, uint32_t keys) const {
    if constexpr (has(kMasked))
      cb_wait_front(kMask, plan.keyChunk);
    send(kScores, plan.keyChunk, keys, [&](uint32_t done, uint32_t tiles) {
      if constexpr (has(kMasked)) {
        for (uint32_t slot = 0; slot < tiles; ++slot)
          load(kMask, done + slot, slot);
        if constexpr (has(kDecodes)) // As in ttnn, whose prefill does not.
          scale(tiles);
      }
      reconfig_data_format<SrcOrder::Reverse>(kScaled, kKey);
      matmul_block_init(kScaled, kKey, true, tiles, 1, depth);
      for (uint32_t k = 0; k < depth; ++k)
        matmul_block(kScaled, kKey, row * depth + k, k * plan.keyChunk + done, 0, true, tiles, 1,
                     depth);
      for (uint32_t slot = 0; slot < tiles; ++slot) {
        if (span.isClear(first + done + slot))
          continue;
        cb_wait_front(kEdges, 1);
        load(kEdges, 0, slot, kZeros, true);
        cb_pop_front(kEdges, 1);
      }
    });
    if constexpr (has(kMasked))
      cb_pop_front(kMask, plan.keyChunk);
  }

  /// Reserves the next state, and gives it and `kMaximum` the larger of slot 0 and an earlier tile.
  [[gnu::noinline]] void raiseMaximum(uint32_t buffer, uint32_t tile, uint32_t target) const {
    load(buffer, tile, 1);
    binary_max_tile_init();
    binary_max_tile(0, 1, 0, VectorMode::C);
    tile_regs_commit();
    cb_reserve_back(kMaximum, 1);
    cb_reserve_back(target, plan.stateTiles());
    tile_regs_wait();
    pack_reconfig_data_format(kMaximum);
    pack_tile<true>(0, kMaximum, 0);
    pack_tile<true>(0, target, maximumAt);
    tile_regs_release();
    cb_push_back(kMaximum, 1);
    cb_wait_front(kMaximum, 1);
  }

  /// What the old state is multiplied by, and then the inbox's if `count` is 2. The rough
  /// exponential of 0 is not 1, and its error would grow with every chunk, so these are accurate.
  [[gnu::noinline]] void findFactors(uint32_t count) const {
    send(kFactors, 2, count, [&](uint32_t, uint32_t) {
      reconfig_data_format(kState, kMaximum);
      sub_init(kState, kMaximum);
      for (uint32_t slot = 0; slot < count; ++slot)
        sub_tiles(slot == 0 ? kState : kInbox, kMaximum, maximumAt, 0, slot);
      exp_tile_init<false>();
      for (uint32_t slot = 0; slot < count; ++slot)
        exp_tile<false>(slot, VectorMode::C);
    });
  }

  void weigh(uint32_t keys) const {
    reconfig_data_format(kScores, kMaximum);
    sub_bcast_cols_init(kScores, kMaximum);
    exp_tile_init<has(kApproximates)>();
    // Short sections let the packer keep up, so the values' product can start at once.
    send(
        kWeights, plan.keyChunk, keys,
        [](uint32_t done, uint32_t tiles) {
          for (uint32_t slot = 0; slot < tiles; ++slot) {
            sub_tiles_bcast_cols(kScores, kMaximum, done + slot, 0, slot);
            exp_tile<has(kApproximates)>(slot);
          }
        },
        2);
  }

  /// The weights' sum is their product with ones, so it is rounded as the values' sum is. Both
  /// start from zero, and not from the old sums, in which a 16-bit DST would lose small terms.
  [[gnu::noinline]] void addProducts(uint32_t target, uint32_t at, uint32_t count, uint32_t keys,
                                     bool continues) const {
    const bool isSum = at == sumAt;
    const uint32_t right = isSum ? kConstants : kValue;
    produce(target, at, count, [&](uint32_t done, uint32_t tiles) {
      reconfig_data_format<SrcOrder::Reverse>(kWeights, right);
      matmul_block_init(kWeights, right, false, tiles, 1, 1);
      for (uint32_t key = 0; key < keys; ++key)
        matmul_block(kWeights, right, key, isSum ? uint32_t{kOnes} : key * width + done, 0, false,
                     tiles, 1, 1);
      if (continues)
        addScaled(kState, at + done, tiles, 0);
    });
  }

  /// Takes a row of scores into the state.
  void attend(uint32_t keys, bool continues, uint32_t target) const {
    cb_wait_front(kScores, plan.keyChunk);
    if (continues)
      cb_wait_front(kState, plan.stateTiles());
    tile_regs_acquire();
    reconfig_data_format(kScores, kConstants);
    reduce_init<PoolType::MAX, ReduceDim::REDUCE_ROW>(kScores, kConstants, kMaximum);
    for (uint32_t key = 0; key < keys; ++key)
      reduce_tile<PoolType::MAX, ReduceDim::REDUCE_ROW>(kScores, kConstants, key, kOnes, 0);
    reduce_uninit(kScores);
    raiseMaximum(continues ? kState : kConstants, continues ? maximumAt : uint32_t{kLowest},
                 target);
    if (continues)
      findFactors(1);
    weigh(keys);
    cb_pop_front(kScores, plan.keyChunk);
    cb_pop_front(kMaximum, 1);

    cb_wait_front(kWeights, plan.keyChunk);
    if (continues)
      cb_wait_front(kFactors, 2);
    addProducts(target, 0, width, keys, continues);
    addProducts(target, sumAt, 1, keys, continues);
    cb_push_back(target, plan.stateTiles());
    cb_pop_front(kWeights, plan.keyChunk);
    if (continues) {
      cb_pop_front(kFactors, 2);
      cb_pop_front(kState, plan.stateTiles());
    }
  }

  void merge(uint32_t target) const {
    cb_wait_front(kState, plan.stateTiles());
    cb_wait_front(kInbox, plan.stateTiles());
    tile_regs_acquire();
    load(kInbox, maximumAt, 0);
    raiseMaximum(kState, maximumAt, target);
    findFactors(2);
    cb_pop_front(kMaximum, 1);
    cb_wait_front(kFactors, 2);
    produce(target, 0, sumAt + 1, [](uint32_t done, uint32_t tiles) {
      addScaled(kState, done, tiles, 0);
      addScaled(kInbox, done, tiles, 1);
    });
    cb_push_back(target, plan.stateTiles());
    cb_pop_front(kFactors, 2);
    cb_pop_front(kInbox, plan.stateTiles());
    cb_pop_front(kState, plan.stateTiles());
  }

  /// A sink is one more score, whose value is zero. This leaves its weight in slot 0.
  void weighSink() const {
    constexpr auto kSpread = has(kDecodes) ? BroadcastType::COL : BroadcastType::SCALAR;
    cb_wait_front(kSink, 1);
    reconfig_data_format(kConstants, kSink);
    if constexpr (has(kDecodes))
      add_bcast_cols_init(kConstants, kSink);
    else
      add_bcast_scalar_init(kConstants, kSink);
    add_tiles_bcast<kSpread>(kConstants, kSink, kZeros, 0, 0);
    cb_pop_front(kSink, 1);
    scale(1);
    load(kState, maximumAt, 1);
    sub_binary_tile_init();
    sub_binary_tile(0, 1, 0);
    exp_tile_init<false>();
    exp_tile<false>(0, VectorMode::C);
  }

  void finish() const {
    cb_wait_front(kState, plan.stateTiles());
    send(kFactors, 2, 1, [&](uint32_t, uint32_t) {
      if constexpr (has(kHasSink))
        weighSink();
      // The sum is about 1 or more, unless a query sees nothing. Then its result is zero.
      load(kState, sumAt, 0, kTiny, has(kHasSink));
      recip_tile_init();
      recip_tile(0, VectorMode::C);
    });
    cb_wait_front(kFactors, 2);
    send(kResult, width, width,
         [](uint32_t done, uint32_t tiles) { addScaled(kState, done, tiles, 0); });
    cb_pop_front(kFactors, 2);
    cb_pop_front(kState, plan.stateTiles());
  }

  void sendZeros() const {
    for (uint32_t row = 0; row < span.rows; ++row)
      send(kResult, width, width, [](uint32_t, uint32_t tiles) {
        for (uint32_t slot = 0; slot < tiles; ++slot)
          load(kConstants, kZeros, slot);
      });
  }

  const Plan plan = recordAt<Plan>(0);
  const Member member = recordAt<Member, false>(0);
  const uint32_t depth = tilesFor(plan.depth);
  const uint32_t width = tilesFor(plan.width);
  const uint32_t sumAt = width;
  const uint32_t maximumAt = width + 1;
  Span span = {};
};

} // namespace

void kernel_main() {
  compute_kernel_hw_startup(kQuery, kConstants, kConstants);
  makeConstants();
  Attention().run();
}
