// A line's steps on the SFPU, in float32. Each pass makes its terms anew from the input, tile by
// tile, so the line may run along any axis and need not fit L1.
#pragma once

#include "api/compute/compute_kernel_api.h"
#include "recipe.h"

namespace normalization {

class OnSfpu {
public:
  OnSfpu(const lines::Part& part, const Settings& settings) : part(part), settings(settings) {}

  void begin() const {}

  template <Finish What>
  void foldValues(uint32_t buffer, const Finishing& with) const {
    fold<kCentreFold, What>(buffer, with, [&](uint32_t tile, uint32_t slot) { value(tile, slot); });
  }

  template <Finish What>
  void foldTerms(uint32_t buffer, const Finishing& with) const {
    fold<Fold::Sum, What>(buffer, with, [&](uint32_t tile, uint32_t slot) {
      term(tile, slot);
      if constexpr (!kRecipe.isSoftmax())
        SFPU(square_tile, slot);
    });
  }

  void write() const {
    for (uint32_t tile = 0; tile < part.member.count; ++tile) {
      tile_regs_acquire();
      term(tile, 0);
      load<lines::kSpread>(kScale, 0, 1);
      SFPU(mul_binary_tile, 0, 1, 0);
      if constexpr (kRecipe.weight != 0) {
        part.take<BroadcastType::ROW>(kRecipe.weight, tile, 1);
        SFPU(mul_binary_tile, 0, 1, 0);
      }
      if constexpr (kRecipe.bias != 0) {
        part.take<BroadcastType::ROW>(kRecipe.bias, tile, 1);
        SFPU(add_binary_tile, 0, 1, 0);
      }
      // In a block float, padding would share its exponent with real elements.
      part.replacePadding(tile, 0, 0);
      lines::storeResult();
    }
  }

  void end() const {
    part.release(kInput);
    if constexpr (kRecipe.addend != 0)
      part.release(kRecipe.addend);
  }

private:
  void value(uint32_t tile, uint32_t slot) const {
    part.take(kInput, tile, slot);
    if constexpr (kRecipe.scales) {
      binop_with_scalar_tile_init();
      mul_unary_tile(slot, settings.factor);
    }
    if constexpr (kRecipe.addend != 0) {
      part.take<kAddendSpread>(kRecipe.addend, tile, 2);
      SFPU(add_binary_tile, slot, 2, slot);
    }
  }

  void term(uint32_t tile, uint32_t slot) const {
    value(tile, slot);
    if constexpr (kRecipe.centres()) {
      load<lines::kSpread>(kCentre, 0, 2);
      SFPU(sub_binary_tile, slot, 2, slot);
    }
    if constexpr (kRecipe.isSoftmax())
      exponentials(slot, 1);
  }

  /// A NaN that a maximum drops still reaches the sum.
  template <Fold How, Finish What, typename Value>
  void fold(uint32_t buffer, const Finishing& with, Value each) const {
    part.total<How>(each, part.plan.members);
    lines::finish<What>(with);
    lines::unfold();
    deliver(buffer);
  }

  const lines::Part& part;
  const Settings& settings;
};

} // namespace normalization
