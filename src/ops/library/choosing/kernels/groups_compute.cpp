// Finds the element of each group that a sort would put first. In a transposed tile a group is a
// column, so a job's n-th tile gives row n of a tile, which is transposed back at the end.

#include "instructions.h"

namespace {

using namespace choosing;

[[maybe_unused]] constexpr bool kDescending = get_compile_time_arg_val(0);

#ifdef TRISC_MATH
using namespace choosing::sfpu;

/// The four vectors that have the same four rows.
constexpr uint32_t quarter(uint32_t number) {
  return number % 2 * kOddColumns + number / 2 * kRightFace;
}

template <uint32_t Quarter>
sfpi_inline void foldQuarter() {
  loadValue<4 + Quarter, false>(quarter(Quarter));
#pragma GCC unroll 7
  for (uint32_t rows = 1; rows < 8; ++rows) {
    loadValue<0, false>(quarter(Quarter) + rows % 4 * kFourRows + rows / 4 * kLowerFace);
    order<kDescending, 4 + Quarter, 0>();
  }
}

/// From slot 0 to one vector of slot 1, which has a quarter in each row of lanes.
inline void fold(uint32_t number) {
  prepareForValues();
  foldQuarter<0>();
  foldQuarter<1>();
  foldQuarter<2>();
  foldQuarter<3>();
  transposeRegisters();
  order<kDescending, 4, 5>();
  order<kDescending, 6, 7>();
  order<kDescending, 4, 6>();
  shift<4, -16>();
  store<4>(kSlot + number / 4 * kFourRows + quarter(number % 4));
}

/// Makes each of those vectors a row of the tile.
inline void spreadOverRows() {
  for (uint32_t first = kSlot; first < kSlot + 4 * kFourRows; first += kFourRows) {
    load<0>(first + quarter(0));
    load<1>(first + quarter(1));
    load<2>(first + quarter(2));
    load<3>(first + quarter(3));
    transposeRegisters();
    store<0>(first + quarter(0));
    store<1>(first + quarter(1));
    store<2>(first + quarter(2));
    store<3>(first + quarter(3));
  }
}
#endif

} // namespace

void kernel_main() {
  compute_kernel_hw_startup(kRaw, kKeys);
  const GroupSearch plan = {{0, get_common_arg_val<uint32_t>(0)}};
  const auto end = get_arg_val<uint32_t>(1);
  for (auto job = get_arg_val<uint32_t>(0); job < end; ++job) {
    section(
        [&] {
          for (uint32_t i = 0, count = plan.countOf(job); i < count; ++i) {
            loadTransposed(kRaw + i % 2, 0);
            cb_pop_front(kRaw + i % 2, 1);
            ON_SFPU(fold(GroupSearch::groupAt(job, count, i)));
          }
          ON_SFPU(spreadOverRows());
        },
        [] { push(1, kKeys); });
    section(
        [] {
          loadTransposed(kKeys, 0);
          cb_pop_front(kKeys, 1);
          topk_uint16_move_dest_tile_to_pack_half<true>(0);
        },
        [] { push(0, kSorted); });
  }
}
