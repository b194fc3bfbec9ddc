// From DST to a circular buffer.
#pragma once

#include "api/compute/reconfig_data_format.h"

namespace ckernel {

/// `index` counts only when `OutOfOrder`; otherwise tiles follow one another.
template <bool OutOfOrder = false, auto...>
ALWI void pack_tile(uint32_t dst, uint32_t cb, uint32_t index = 0) {
  PACK(tw::host::packTile(dst, cb, OutOfOrder, index));
}

template <auto...>
ALWI void pack_block(uint32_t dst, uint32_t cb, uint32_t tiles) {
  for (uint32_t i = 0; i < tiles; ++i)
    pack_tile(dst + i, cb);
}

TW_REMOVED("pack_block") ALWI void pack_tile_block(uint32_t dst, uint32_t cb, uint32_t tiles) {
  pack_block(dst, cb, tiles);
}

/// While it is on, a pack adds to what its page holds.
ALWI void pack_reconfig_l1_acc(uint32_t enabled) { PACK(tw::host::packAccumulate(enabled)); }
ALWI void llk_pack_reconfig_l1_acc(uint32_t enabled) { pack_reconfig_l1_acc(enabled); }

enum class ReluType : uint8_t { NO_RELU, ZERO_RELU, MIN_THRESHOLD_RELU, MAX_THRESHOLD_RELU };

/// A threshold is the bits of a bfloat16 that is not negative.
class ReluConfig {
public:
  static constexpr ReluConfig none() { return of(ReluType::NO_RELU, 0); }
  static constexpr ReluConfig zero() { return of(ReluType::ZERO_RELU, 0); }
  static constexpr ReluConfig min_threshold(uint32_t bits) {
    return of(ReluType::MIN_THRESHOLD_RELU, bits);
  }
  static constexpr ReluConfig max_threshold(uint32_t bits) {
    return of(ReluType::MAX_THRESHOLD_RELU, bits);
  }
  /// The mode is in the lowest two bits, and the threshold in the upper half.
  static constexpr ReluConfig from_packed(uint32_t word) { return ReluConfig(word); }

  constexpr ReluType get_mode() const { return static_cast<ReluType>(word & 3); }
  constexpr uint32_t get_threshold() const { return word >> 16; }

private:
  constexpr explicit ReluConfig(uint32_t word) : word(word) {}
  static constexpr ReluConfig of(ReluType mode, uint32_t bits) {
    return ReluConfig(bits << 16 | static_cast<uint32_t>(mode));
  }

  uint32_t word;
};

/// It holds for every pack until the next such call, or a start-up.
ALWI void pack_relu_config(const ReluConfig& config) {
  PACK(tw::host::packRelu(static_cast<uint32_t>(config.get_mode()), config.get_threshold()));
}
ALWI void llk_pack_relu_config(const ReluConfig& config) { pack_relu_config(config); }

TW_REMOVED("the form that takes a ReluConfig") ALWI void llk_pack_relu_config(uint32_t word) {
  pack_relu_config(ReluConfig::from_packed(word));
}
TW_REMOVED("the form that takes a ReluConfig") ALWI void llk_pack_relu_config(ReluType mode) {
  pack_relu_config(ReluConfig::from_packed(static_cast<uint32_t>(mode)));
}

} // namespace ckernel
