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
constexpr uint32_t kMean = kOwn;

struct Settings {
  Finishing result;
  Finishing mean;
};

} // namespace

void kernel_main() {
  const Part part;
  const auto settings = lines::commonRecord<Settings>(kOwnArguments);
  const auto value = [&](uint32_t tile, uint32_t slot) {
    part.take(kInput, tile, slot);
    orientNans<kHow>(slot);
  };
  const auto term = [&](uint32_t tile, uint32_t slot) {
    value(tile, slot);
    if constexpr (kOfDeviations) {
      if (tile == 0)
        load<kSpread>(kMean, 0, 2);
      SFPU(sub_binary_tile, slot, 2, slot);
      SFPU(square_tile, slot);
    }
  };

  walk::start(kInput, kInput);
  for (uint32_t line = part.member.firstLine; line < part.member.endLine; ++line) {
    if constexpr (kOfDeviations) {
      part.total<Fold::Sum>(value, part.plan.members);
      finish<Finish::Mean>(settings.mean);
      unfold();
      store(kMean);
      cb_wait_front(kMean, 1);
    }
    part.total<kHow>(term, part.plan.members);
    finish<kFinish>(settings.result);
    if constexpr (!kLeavesRow)
      unfold();
    storeResult();
    if constexpr (kOfDeviations)
      cb_pop_front(kMean, 1);
    part.release(kInput);
  }
}
