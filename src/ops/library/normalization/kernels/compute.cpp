// Normalises each of this member's lines. With v for its values, the input plus any addend:
//
//                      centre     terms             scale                          result
//   softmax            max v      exp(v - centre)   1 / sum of terms               terms * scale
//   layer norm         mean v     v - centre        rsqrt(mean terms^2 + epsilon)  that * w + b
//   root mean square              v                 the same                       the same

#include "api/compute/copy_dest_values.h"
#include "api/compute/eltwise_unary/relu.h"
#include "on_fpu.h"
#include "on_sfpu.h"

namespace {

using namespace normalization;

/// Adds up, in `slot`, one of the sums that each chip has made of this line.
void addChips(const lines::Part& part, uint32_t which, uint32_t slot) {
  const uint32_t tiles = part.plan.amounts[kRecipe.sums];
  for (uint32_t tile = which; tile < tiles; tile += kRecipe.sumsPerChip()) {
    load(kRecipe.sums, tile, slot + (tile != which));
    if (tile != which)
      lines::combine<Fold::Sum>(slot);
  }
}

/// The first of a chip's sums is that of the squares, and the second that of the values.
void statisticsFromSums(const lines::Part& part, const Settings& settings) {
  constexpr auto kColumn = lines::Form::Column;
  cb_wait_front(kRecipe.sums, part.plan.amounts[kRecipe.sums]);
  tile_regs_acquire();
  addChips(part, 0, 0);
  if constexpr (kRecipe.centres()) {
    addChips(part, 1, 1);
    copy_dest_values_init();
    copy_dest_values<DST_ACCUM_MODE ? DataFormat::Float32 : DataFormat::Float16_b>(1, 2);
    lines::finish<Finish::Mean, kColumn>(settings.mean, 1);
    SFPU(mul_binary_tile, 1, 2, 2);
    SFPU(sub_binary_tile, 0, 2, 0);
    SFPU(relu_tile, 0); // Rounding may have left less than nothing.
  }
  lines::finish<Finish::InverseRoot, kColumn>(settings.scale);
  if constexpr (kRecipe.centres()) {
    lines::storeBoth(kScale, 1, kCentre);
    cb_wait_front(kCentre, 1);
  } else {
    store(kScale);
  }
  cb_wait_front(kScale, 1);
  cb_pop_front(kRecipe.sums, part.plan.amounts[kRecipe.sums]);
}

template <typename Steps>
void normalize(const Steps& steps, const lines::Part& part, const Settings& settings) {
  constexpr bool kSoftmax = kRecipe.isSoftmax();
  if constexpr (kRecipe.stage == Stage::FromSums) {
    statisticsFromSums(part, settings);
  } else {
    if constexpr (kRecipe.centres())
      steps.template foldValues<kSoftmax ? Finish::None : Finish::Mean>(kCentre, settings.mean);
    steps.template foldTerms<kSoftmax ? Finish::Reciprocal : Finish::InverseRoot>(kScale,
                                                                                  settings.scale);
  }
  steps.write();
  part.completeResults();
  cb_pop_front(kScale, 1);
  if constexpr (kRecipe.centres())
    cb_pop_front(kCentre, 1);
}

template <typename Steps>
void run(const lines::Part& part, const Settings& settings) {
  const Steps steps(part, settings);
  for (uint32_t line = part.member.firstLine; line < part.member.endLine; ++line) {
    steps.begin();
    if constexpr (kRecipe.stage == Stage::Sums) {
      steps.template foldTerms<Finish::None>(kResult, {});
      if constexpr (kRecipe.foldsValues())
        steps.template foldValues<Finish::None>(kResult, {});
    } else {
      normalize(steps, part, settings);
    }
    steps.end();
  }
}

} // namespace

void kernel_main() {
  walk::start(kInput, kInput);
  run<std::conditional_t<kRecipe.onFpu, OnFpu, OnSfpu>>(
      {}, lines::commonRecord<Settings>(lines::kOwnArguments));
}
