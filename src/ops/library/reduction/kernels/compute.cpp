// Reduces each of this member's lines on the SFPU: first tile into tile, element by element, and
// then across the rows or columns of that one. For a variance it finds the mean first.

#include "api/compute/compute_kernel_api.h"
#include "lines/part.h"

namespace {

using namespace lines;

constexpr auto kHow = static_cast<Fold>(get_compile_time_arg_val(0));
constexpr auto kFinish = static_cast<Finish>(get_compile_time_arg_val(1));
constexpr bool kOfDeviations = get_compile_time_arg_val(2);
constexpr bool kLeavesRow = get_compile_time_arg_val(3); ///< Also for a line along the last axis.
constexpr bool kKeepsMean = get_compile_time_arg_val(4); ///< It is a result too, in float32.
constexpr uint32_t kMean = kOwn;

struct Settings {
  Finishing result;
  Finishing mean;
};

#ifdef TRISC_MATH
/// Adds the square of slot 1 less slot 2 to slot 0.
inline void addSquaredDifference() {
  using namespace lines::vectors;
#pragma GCC unroll 8
  for (int i = 0; i < kInSlot; ++i) {
    const vFloat difference = vFloat(dst_reg[kInSlot]) - vFloat(dst_reg[2 * kInSlot]);
    dst_reg[0] = difference * difference + vFloat(dst_reg[0]);
    dst_reg++;
  }
}
#endif

/// Begins a section of DST with the folded sum of the squared deviations from the mean.
void totalDeviations(const Part& part) {
  tile_regs_acquire();
  ON_VECTORS(0, vectors::fill<kFormat>, 0);
  cb_wait_front(kMean, 1);
  load<kSpread>(kMean, 0, 2);
  cb_pop_front(kMean, 1);
  for (uint32_t tile = 0; tile < part.member.count; ++tile) {
    part.take(kInput, tile, 1);
    if (part.hasPaddedColumns(tile) || part.hasPaddedRows(tile)) {
      SFPU(sub_binary_tile, 1, 2, 1);
      SFPU(square_tile, 1);
      part.replacePadding(tile, 1, 0);
      combine<Fold::Sum>();
    } else {
      ON_VECTORS(0, addSquaredDifference);
    }
  }
  part.foldTile<Fold::Sum>(part.plan.members);
}

} // namespace

void kernel_main() {
  const Part part;
  const auto settings = commonRecord<Settings>(kOwnArguments);
  const auto value = [&](uint32_t tile, uint32_t slot) {
    part.take(kInput, tile, slot);
    orientNans<kHow>(slot);
  };

  walk::start(kInput, kInput);
  for (uint32_t line = part.member.firstLine; line < part.member.endLine; ++line) {
    part.total<kHow>(value, part.plan.members);
    if constexpr (kOfDeviations) {
      finish<Finish::Mean>(settings.mean);
      unfold();
      kKeepsMean ? storeBoth(kMean, 0, kResult) : store(kMean);
      totalDeviations(part);
    }
    finish<kFinish>(settings.result);
    if constexpr (!kLeavesRow)
      unfold();
    storeResult();
    part.release(kInput);
  }
}
