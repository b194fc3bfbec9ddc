// Makes the factors and the offsets of a group norm from the mean and the variance of each channel.
//
// A line is for one tile of channels, its *own*, and runs over the statistics of all of a sample's:
// for each tile a row of means, and then a row of variances. Such a row is spread over a tile,
// whose rows stand for the own channels, and each of those keeps the columns that are of its group.
// The sums along the rows are then sums over groups.

#include "lines/part.h"

namespace {

using namespace lines;

// The buffers of the optional operands, or 0.
constexpr uint32_t kWeight = get_compile_time_arg_val(0);
constexpr uint32_t kBias = get_compile_time_arg_val(1);
constexpr uint32_t kMeans = kOwn; ///< Of the own channels' groups, as a column.

struct Settings {
  uint32_t groupSize;
  Finishing mean;
  Finishing scale;
};

#ifdef TRISC_MATH
/// `own` and `other` are the channels of the first row and of the first column.
inline void keepGroups(int own, int other, int size) {
  using namespace lines::vectors;
  int begin = own - own % size;
  for (int rows = 0; rows < kGroups; ++rows) {
    uint32_t offsets[4];
    for (uint32_t& offset : offsets) {
      if (own++ == begin + size)
        begin += size;
      offset = other - begin;
    }
    // The place in each row's group of the first column of each lane.
    vInt first = spread<vInt>(offsets[0]);
#pragma GCC unroll 3
    for (int row = 1; row < 4; ++row) {
      const auto offset = spread<vInt>(offsets[row]);
      v_if(laneIds() >= 16 * row) { first = offset; }
      v_endif;
    }
    first += laneIds() & 15;
    const vInt beyond = first - spread<vInt>(size);
    const vFloat zero = spread(0);
#pragma GCC unroll 4
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int column = quarter / 2 * 16 + quarter % 2;
      v_if(first < -column) { dst_reg[at(rows, quarter)] = zero; }
      v_endif;
      v_if(beyond >= -column) { dst_reg[at(rows, quarter)] = zero; }
      v_endif;
    }
  }
}
#endif

/// Begins a section of DST with a row of the groups' sums: of their channels' means, or else of
/// those channels' variances about the group's mean.
template <bool OfVariances>
void addGroups(const Part& part, uint32_t own, uint32_t size) {
  const uint32_t begin = own - own % size;
  const uint32_t end = (own + kSide - 1) / size * size + size;
  const auto skip = [](uint32_t tile) { Part::takeWith(kInput, tile, [](uint32_t) {}); };
  tile_regs_acquire();
  ON_VECTORS(0, vectors::fill<kFormat>, 0);
  if constexpr (OfVariances)
    load<BroadcastType::COL>(kMeans, 0, 3);
  for (uint32_t tile = 0, other = 0; tile < part.member.count; tile += 2, other += kSide) {
    if (other + kSide <= begin || other >= end) {
      skip(tile);
      skip(tile + 1);
      continue;
    }
    Part::take<BroadcastType::ROW>(kInput, tile, 1);
    if constexpr (OfVariances) {
      Part::take<BroadcastType::ROW>(kInput, tile + 1, 2);
      SFPU(sub_binary_tile, 1, 3, 1);
      SFPU(mul_binary_tile, 1, 1, 1);
      combine<Fold::Sum>(1);
    } else {
      skip(tile + 1);
    }
    ON_VECTORS(1, keepGroups, own, other, size);
    combine<Fold::Sum>();
  }
  part.foldTile<Fold::Sum>(1);
}

/// Puts the own channels' row of an operand in a slot.
void loadRow(uint32_t buffer, uint32_t slot) {
  cb_wait_front(buffer, 1);
  load<BroadcastType::ROW>(buffer, 0, slot);
  cb_pop_front(buffer, 1);
}

} // namespace

void kernel_main() {
  const Part part;
  const auto settings = commonRecord<Settings>(kOwnArguments);
  walk::start(kInput, kInput);
  for (uint32_t line = part.member.firstLine; line < part.member.endLine; ++line) {
    const uint32_t own = line % (part.plan.length / 2) * kSide;
    addGroups<false>(part, own, settings.groupSize);
    finish<Finish::Mean>(settings.mean);
    unfold();
    store(kMeans);
    cb_wait_front(kMeans, 1);
    addGroups<true>(part, own, settings.groupSize);
    part.release(kInput);

    finish<Finish::InverseRoot>(settings.scale);
    if constexpr (kWeight != 0) {
      loadRow(kWeight, 1);
      SFPU(mul_binary_tile, 0, 1, 0);
    }
    loadTransposed(kMeans, 0, 2);
    cb_pop_front(kMeans, 1);
    SFPU(mul_binary_tile, 0, 2, 2);
    if constexpr (kBias != 0)
      loadRow(kBias, 1);
    else
      ON_VECTORS(1, vectors::fill<kFormat>, 0);
    SFPU(sub_binary_tile, 1, 2, 1);
    tile_regs_commit();
    cb_reserve_back(kResult, 2);
    tile_regs_wait();
    pack_reconfig_data_format(kResult);
    pack_block(0, kResult, 2);
    tile_regs_release();
    cb_push_back(kResult, 2);
  }
}
