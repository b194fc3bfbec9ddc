// A line's steps on the FPU, at the kernel's fidelity and width of DST. The line runs along the
// last axis. Each step goes through this member's part block by block, and leaves its tiles in L1.
#pragma once

#include "api/compute/eltwise_binary.h"
#include "api/compute/matmul.h"
#include "api/compute/reduce.h"
#include "recipe.h"

#include <algorithm>

namespace normalization {

class OnFpu {
public:
  OnFpu(const lines::Part& part, const Settings& settings) : part(part), settings(settings) {
    const uint32_t constants[] = {lines::bitsOf(1), 0, settings.factor};
    constexpr bool kCopies = kRecipe.makesValues() || !kRecipe.stable;
    constexpr uint32_t kCount = 1 + (kRecipe.scales ? kFactor : (kCopies ? kZeros : kOnes));
    tile_regs_acquire();
    for (uint32_t slot = 0; slot < kCount; ++slot)
      SFPU(fill_tile, slot, __builtin_bit_cast(float, constants[slot]));
    push(kConstants, kCount);
    cb_wait_front(kConstants, kCount);
  }

  /// The values are the input times the factor, plus the addend.
  void begin() const {
    if constexpr (kRecipe.makesValues()) {
      constexpr bool kTwoSteps = kRecipe.scales && kRecipe.addend != 0;
      makeLine(kValues, lines::identity<kCentreFold>(), [&](const Block& block) {
        if constexpr (kRecipe.scales)
          apply<kMul, BroadcastType::SCALAR>(block, kInput, kConstants, kFactor);
        if constexpr (kTwoSteps)
          pause(block);
        if constexpr (kRecipe.addend != 0)
          apply<kAdd, kAddendSpread>(block, kTwoSteps ? kBetween : kInput, kRecipe.addend);
        else if constexpr (!kRecipe.scales)
          copy(block, kInput);
      });
      part.release(kInput);
      if constexpr (kRecipe.addend != 0)
        part.release(kRecipe.addend);
    }
  }

  template <Finish What>
  void foldValues(uint32_t buffer, const Finishing& with) const {
    foldPart<kCentreFold, What>(kValues, buffer, with);
    awaitTeam<kCentreFold, What>(buffer, with);
  }

  /// The terms are weighted while the team's sums are on their way.
  template <Finish What>
  void foldTerms(uint32_t buffer, const Finishing& with) const {
    makeTerms();
    if constexpr (kRecipe.isSoftmax()) {
      foldPart<Fold::Sum, What>(kTerms, buffer, with);
    } else {
      makeLine(kSpare, 0, [&](const Block& block) {
        apply<kMul, BroadcastType::NONE>(block, kTerms, kTerms);
      });
      foldPart<Fold::Sum, What>(kSpare, buffer, with);
      part.release(kSpare);
    }
    weigh();
    awaitTeam<Fold::Sum, What>(buffer, with);
  }

  void write() const {
    if constexpr (kRecipe.stage == Stage::FromSums) {
      makeTerms();
      weigh();
    }
    // The writer should not have to wait for all of a short part.
    constexpr bool kHalves = !RESULTS_IN_SHARD && kRecipe.bias == 0;
    const uint32_t most = kHalves ? (part.member.count + 1) / 2 : part.member.count;
    // In a block float, padding would share its exponent with real elements.
    forBlocks(kResult, std::min(settings.block, most), 0, [&](const Block& block) {
      apply<kMul, BroadcastType::COL>(block, kWeighted, kScale, 0);
      if constexpr (kRecipe.bias != 0) {
        pause(block);
        apply<kAdd, BroadcastType::ROW>(block, kBetween, kRecipe.bias);
      }
    });
  }

  void end() const { part.release(kWeighted); }

private:
  static constexpr auto kAdd = EltwiseBinaryType::ELWADD;
  static constexpr auto kSub = EltwiseBinaryType::ELWSUB;
  static constexpr auto kMul = EltwiseBinaryType::ELWMUL;
  static constexpr uint32_t kEachOwn = ~0U;

  static constexpr uint32_t kConstants = lines::kOwn + kConstantsOffset;
  static constexpr uint32_t kBetween = lines::kOwn + kBetweenOffset;
  static constexpr uint32_t kFirst = lines::kOwn + kFirstOffset;
  static constexpr uint32_t kSecond = lines::kOwn + kSecondOffset;
  static constexpr uint32_t kValues = kRecipe.makesValues() ? kFirst : kInput;
  static constexpr uint32_t kTerms = kRecipe.makesTerms() ? kSecond : kValues;
  static constexpr uint32_t kSpare = kRecipe.makesTerms() ? kFirst : kSecond;
  static constexpr uint32_t kWeighted = kRecipe.weight != 0 ? kSpare : kTerms;

  struct Block {
    uint32_t first;
    uint32_t count;
  };

  /// Ends the section of DST. Tiles go one by one, since they may pass the end of the ring.
  static void push(uint32_t buffer, uint32_t count) {
    tile_regs_commit();
    pack_reconfig_data_format(buffer);
    tile_regs_wait();
    for (uint32_t slot = 0; slot < count; ++slot) {
      cb_reserve_back(buffer, 1);
      pack_tile(slot, buffer);
      cb_push_back(buffer, 1);
    }
    tile_regs_release();
  }

  /// The FPU cannot broadcast onto what DST holds, so a block goes through `kBetween`.
  static void pause(const Block& block) {
    push(kBetween, block.count);
    tile_regs_acquire();
  }

  /// Combines a block of `left` with the same block of `right`, or with its one tile `fixed`.
  template <EltwiseBinaryType Op, BroadcastType Spread>
  static void apply(const Block& block, uint32_t left, uint32_t right, uint32_t fixed = kEachOwn) {
    reconfig_data_format(left, right);
    if constexpr (Spread != BroadcastType::NONE)
      bcast_init<Op, Spread>(left, right);
    else
      Op == kMul ? mul_init(left, right) : add_init(left, right);
    for (uint32_t slot = 0; slot < block.count; ++slot) {
      const uint32_t i = left == kBetween ? 0 : block.first + slot;
      const uint32_t j = fixed == kEachOwn ? block.first + slot : fixed;
      cb_wait_front(left, i + 1);
      if (fixed == kEachOwn && right != left)
        cb_wait_front(right, j + 1);
      if constexpr (Spread != BroadcastType::NONE)
        any_tiles_bcast<Op, Spread>(left, right, i, j, slot);
      else
        Op == kMul ? mul_tiles(left, right, i, j, slot) : add_tiles(left, right, i, j, slot);
      if (left == kBetween)
        cb_pop_front(kBetween, 1);
    }
  }

  /// A buffer that feeds the FPU cannot unpack straight to DST, as a copy of float32 should.
  static void copy(const Block& block, uint32_t from) {
    apply<kAdd, BroadcastType::SCALAR>(block, from, kConstants, kZeros);
  }

  /// Pushes what `step` leaves in DST for each block, with `padding` in its padding.
  template <typename Step>
  void forBlocks(uint32_t buffer, uint32_t size, uint32_t padding, Step step) const {
    for (uint32_t first = 0; first < part.member.count; first += size) {
      const Block block = {first, std::min(size, part.member.count - first)};
      tile_regs_acquire();
      step(block);
      if constexpr (kRecipe.padded)
        part.replacePadding(first + block.count - 1, block.count - 1, padding);
      push(buffer, block.count);
    }
  }

  template <typename Step>
  void makeLine(uint32_t buffer, uint32_t padding, Step step) const {
    forBlocks(buffer, settings.block, padding, step);
    part.complete(buffer);
  }

  void makeTerms() const {
    if constexpr (kRecipe.makesTerms()) {
      makeLine(kTerms, 0, [&](const Block& block) {
        if constexpr (kRecipe.centres())
          apply<kSub, BroadcastType::COL>(block, kValues, kCentre, 0);
        else
          copy(block, kValues);
        if constexpr (kRecipe.isSoftmax())
          exponentials(0, block.count);
      });
      part.release(kValues);
    }
  }

  void weigh() const {
    if constexpr (kRecipe.weight != 0) {
      makeLine(kWeighted, 0, [&](const Block& block) {
        apply<kMul, BroadcastType::ROW>(block, kTerms, kRecipe.weight);
      });
      part.release(kTerms);
    }
  }

  /// A product with ones adds up rows as a reduction does, in fewer cycles. For a team, the tiles
  /// are transposed, which leaves the sums in a row.
  void addRows(uint32_t from) const {
    const uint32_t left = lines::kInTeam ? kConstants : from;
    const uint32_t right = lines::kInTeam ? from : kConstants;
    reconfig_data_format(right, left);
    matmul_init(left, right, /*transpose=*/lines::kInTeam);
    tile_regs_acquire();
    for (uint32_t tile = 0; tile < part.member.count; ++tile) {
      cb_wait_front(from, tile + 1);
      matmul_tiles(left, right, lines::kInTeam ? uint32_t{kOnes} : tile,
                   lines::kInTeam ? tile : uint32_t{kOnes}, 0);
    }
  }

  template <Fold How, Finish What>
  void reduce(uint32_t from, uint32_t to, const Finishing& with) const {
    constexpr PoolType kPool = How == Fold::Max ? PoolType::MAX : PoolType::SUM;
    if constexpr (How == Fold::Max)
      reconfig_data_format(from, kConstants);
    else
      reconfig_data_format(kConstants, from);
    pack_reconfig_data_format(to);
    reduce_init<kPool, ReduceDim::REDUCE_ROW>(from, kConstants, to);
    tile_regs_acquire();
    for (uint32_t tile = 0; tile < part.member.count; ++tile) {
      cb_wait_front(from, tile + 1);
      reduce_tile<kPool, ReduceDim::REDUCE_ROW>(from, kConstants, tile, kOnes, 0);
    }
    lines::finish<What, lines::Form::Column>(with);
    tile_regs_commit();
    cb_reserve_back(to, 1);
    tile_regs_wait();
    pack_tile(0, to);
    tile_regs_release();
    cb_push_back(to, 1);
    reduce_uninit();
  }

  /// A core that has the whole line finishes the statistic. A member sends its total.
  template <Fold How, Finish What>
  void foldPart(uint32_t from, uint32_t buffer, const Finishing& with) const {
    if constexpr (How == Fold::Sum && lines::kInTeam) {
      addRows(from);
      store(lines::kPartial);
    } else if constexpr (How == Fold::Sum && kRecipe.stage != Stage::Sums) {
      addRows(from);
      lines::finish<What, lines::Form::Column>(with);
      store(buffer);
    } else if constexpr (!lines::kInTeam) {
      reduce<How, What>(from, buffer, with); // It leaves zeros in the other columns.
    } else {
      reduce<How, Finish::None>(from, lines::kStaged, with);
      lines::reloadTransposed();
      store(lines::kPartial);
    }
  }

  template <Fold How, Finish What>
  void awaitTeam(uint32_t buffer, const Finishing& with) const {
    if constexpr (lines::kInTeam) {
      part.receive<How>(part.plan.members);
      lines::finish<What>(with);
      lines::unfold();
      deliver(buffer);
    } else if (buffer != kResult) {
      cb_wait_front(buffer, 1);
    }
  }

  const lines::Part& part;
  const Settings& settings;
};

} // namespace normalization
