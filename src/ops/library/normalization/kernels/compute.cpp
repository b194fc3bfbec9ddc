// Normalises each of this node's lines in up to three passes, all on the SFPU and in float32:
//
//                      centre     scale                                result
//   softmax            max x      1 / sum exp(x - centre)              exp(x - centre) * scale
//   layer norm         mean x     rsqrt(mean (x - centre)^2 + eps)     (x - centre) * scale * w + b
//   root mean square              rsqrt(mean x^2 + eps)                x * scale * w + b
//
// A line that fits stays in its buffer for all passes. A longer one arrives once for each.

#include "api/compute/compute_kernel_api.h"
#include "api/compute/eltwise_unary/exp.h"
#include "api/compute/eltwise_unary/recip.h"
#include "api/compute/eltwise_unary/rsqrt.h"
#include "arguments.h"
#include "walk/tiles.h"

namespace {

using namespace normalization;
using namespace walk;

constexpr uint32_t kCentre = kSpare + kCentreOffset;
constexpr uint32_t kScale = kSpare + kScaleOffset;

constexpr auto kKind = static_cast<Normalization>(get_compile_time_arg_val(0));
/// How a line's statistic covers its tiles: COL if the line runs along the last dimension, ROW if
/// along the one before, and otherwise NONE.
constexpr auto kSpread = BroadcastType::STATISTIC_SPREAD;
constexpr bool kResident = get_compile_time_arg_val(1);
constexpr uint32_t kInput = 0;
// The buffers of the optional operands, or 0.
constexpr uint32_t kAddend = get_compile_time_arg_val(2);
constexpr uint32_t kWeight = get_compile_time_arg_val(3);
constexpr uint32_t kBias = get_compile_time_arg_val(4);

constexpr bool kSoftmax = kKind == Normalization::Softmax;
constexpr bool kCentres = kKind != Normalization::RootMeanSquare;
constexpr DataFormat kFloat = DataFormat::Float32;

struct Line {
  uint32_t tiles = get_common_arg_val<uint32_t>(0);
  bool padded = get_common_arg_val<uint32_t>(1);
  uint32_t factor = get_common_arg_val<uint32_t>(2);
  float elements = get_common_arg_val<float>(3);
  uint32_t epsilon = get_common_arg_val<uint32_t>(4);

  template <BroadcastType Spread>
  static void take(uint32_t buffer, uint32_t tile, uint32_t slot) {
    cb_wait_front(buffer, kResident ? tile + 1 : 1);
    load<Spread>(buffer, kResident ? tile : 0, slot);
    if constexpr (!kResident)
      cb_pop_front(buffer, 1);
  }

  void input(uint32_t tile, uint32_t slot) const {
    take<BroadcastType::NONE>(kInput, tile, slot);
    if (factor != bitsOf(1)) {
      binop_with_scalar_tile_init();
      mul_unary_tile(slot, factor);
    }
    if constexpr (kAddend != 0) {
      take<BroadcastType::ADDEND_SPREAD>(kAddend, tile, 2);
      SFPU(add_binary_tile, slot, 2, slot);
    }
  }

  /// What the last pass scales.
  void term(uint32_t tile, uint32_t slot) const {
    input(tile, slot);
    if constexpr (kCentres) {
      load<kSpread>(kCentre, 0, 2);
      SFPU(sub_binary_tile, slot, 2, slot);
    }
    if constexpr (kSoftmax)
      SFPU(exp_tile, slot);
  }

  void replacePadding(uint32_t tile, uint32_t slot, uint32_t bits) const {
    if (padded && tile + 1 == tiles)
      keepOnly<kSpread == BroadcastType::COL ? kRealColumns : kRealRows>(slot, bits);
  }

  /// Folds what `value` puts in a slot for each tile, and leaves `finish` of it in `buffer`.
  template <Fold How, typename Value, typename Finish>
  void statistic(uint32_t buffer, Value value, Finish finish) const {
    tile_regs_acquire();
    for (uint32_t tile = 0; tile < tiles; ++tile) {
      value(tile, tile != 0);
      replacePadding(tile, tile != 0, identity<How, kFloat>());
      if (tile != 0)
        combine<How, kFloat, false>(); // A NaN that the maximum drops still reaches the sum.
    }
    if constexpr (kSpread == BroadcastType::COL)
      transposeSlot();
    if constexpr (kSpread != BroadcastType::NONE)
      foldRows<How, kFloat, false>();
    finish();
    if constexpr (kSpread == BroadcastType::COL)
      transposeSlot();
    store(buffer);
    cb_wait_front(buffer, 1);
  }

  /// A true division, so that the mean of equal values is that value.
  void average() const {
    SFPU(fill_tile, 1, elements);
    SFPU(div_binary_tile, 0, 1, 0);
  }

  void findStatistics() const {
    const auto inputs = [&](uint32_t tile, uint32_t slot) { input(tile, slot); };
    const auto terms = [&](uint32_t tile, uint32_t slot) {
      term(tile, slot);
      if constexpr (!kSoftmax)
        SFPU(square_tile, slot);
    };
    if constexpr (kSoftmax) {
      statistic<Fold::Max>(kCentre, inputs, [] {});
      statistic<Fold::Sum>(kScale, terms, [] { SFPU(recip_tile, 0); });
    } else {
      if constexpr (kCentres)
        statistic<Fold::Sum>(kCentre, inputs, [&] { average(); });
      statistic<Fold::Sum>(kScale, terms, [&] {
        average();
        binop_with_scalar_tile_init();
        add_unary_tile(0, epsilon);
        SFPU(rsqrt_tile, 0);
      });
    }
  }

  static void parameter(uint32_t buffer) {
    cb_wait_front(buffer, 1);
    load<BroadcastType::ROW>(buffer, 0, 1);
    cb_pop_front(buffer, 1);
  }

  void write() const {
    for (uint32_t tile = 0; tile < tiles; ++tile) {
      tile_regs_acquire();
      term(tile, 0);
      load<kSpread>(kScale, 0, 1);
      SFPU(mul_binary_tile, 0, 1, 0);
      if constexpr (kWeight != 0) {
        parameter(kWeight);
        SFPU(mul_binary_tile, 0, 1, 0);
      }
      if constexpr (kBias != 0) {
        parameter(kBias);
        SFPU(add_binary_tile, 0, 1, 0);
      }
      // In a block float, padding would share its exponent with real elements.
      replacePadding(tile, 0, 0);
      storeResult<kFloat>();
    }
  }

  void release() const {
    cb_pop_front(kScale, 1);
    if constexpr (kCentres)
      cb_pop_front(kCentre, 1);
    if constexpr (kResident)
      cb_pop_front(kInput, tiles);
    if constexpr (kResident && kAddend != 0)
      cb_pop_front(kAddend, tiles);
  }
};

} // namespace

void kernel_main() {
  const Line line;
  start(kInput, kInput);
  if (line.padded)
    cb_wait_front(kGuides, kGuideCount);
  for (auto next = get_arg_val<uint32_t>(0); next < get_arg_val<uint32_t>(1); ++next) {
    line.findStatistics();
    line.write();
    line.release();
  }
}
