// Finds where each of this member's lines first has its largest element, in one pass.
//
// Each of the 1,024 places of a tile keeps the largest element that it has seen, and the position
// of the tile that brought it. Then the line's maximum is found, and the least position that has
// it. Positions are held with a bias, which makes them ordinary numbers in the same order whether
// their bits are taken for floats or for integers.

#include "lines/part.h"

#include <initializer_list>

namespace {

using namespace lines;

constexpr bool kLeavesRow = get_compile_time_arg_val(0);
constexpr uint32_t kBest = kOwn;
constexpr uint32_t kPositions = kOwn + 1;
constexpr uint32_t kLargest = kOwn + 2;
constexpr uint32_t kBias = 0x20000000;
/// From one tile's position to the next.
constexpr uint32_t kStep = kFlat ? 1024 : (kFolded == Form::Row ? 32 : 1);

#ifdef TRISC_MATH
using namespace lines::vectors;
using Number = Lanes<kFormat>;

/// Slot 0 has the best, 1 a new tile, and 2 the positions. The first vector of 3 counts.
inline void track(int groups) {
  const vUInt position = dst_reg[3 * kInSlot];
  dst_reg[3 * kInSlot] = position + kStep;
  for (int group = 0; group < groups; ++group) {
#pragma GCC unroll 4
    for (int quarter = 0; quarter < 4; ++quarter) {
      const int i = at(group, quarter);
      const Number best = dst_reg[i];
      const Number larger = merge<Fold::Max, kFormat>(best, dst_reg[kInSlot + i]);
      v_if(as<vInt>(larger) != as<vInt>(best)) {
        dst_reg[i] = larger;
        dst_reg[2 * kInSlot + i] = position;
      }
      v_endif;
    }
  }
}

/// Slot 0 has the best, 1 the line's maximum, and 2 the positions of tiles. It leaves the positions
/// of the elements that are the maximum, and elsewhere one beyond all.
inline void locate() {
  constexpr uint32_t kNowhere = 0x7F000000;
  const vUInt lane = as<vUInt>(laneIds());
  const vUInt inVector = kFlat ? lane : (kOverColumns ? lane & 15 : lane >> (kOverRows ? 4 : 6));
#pragma GCC unroll 32
  for (int place = 0; place < kInSlot; ++place) {
    const int i = at(place / 4, place % 4);
    const int column = place % 4 / 2 * 16 + place % 2;
    const int ofVector =
        kFlat ? i / 2 * 64 + i % 2 : (kOverColumns ? column : (kOverRows ? place / 4 * 4 : 0));
    const Number best = dst_reg[i];
    const Number largest = dst_reg[kInSlot + i];
    vUInt position = dst_reg[2 * kInSlot + i];
    position = position + inVector + ofVector;
    v_if(as<vInt>(best) != as<vInt>(largest)) { position = kNowhere; }
    v_endif;
    dst_reg[i] = as<Number>(position);
  }
}

/// Of a row, only the first four vectors hold anything.
inline void removeBias() {
  constexpr int kVectors = kLeavesRow && kFolded == Form::Row ? 4 : kInSlot;
#pragma GCC unroll 32
  for (int place = 0; place < kVectors; ++place) {
    const int i = at(place / 4, place % 4);
    const vUInt position = dst_reg[i];
    dst_reg[i] = position - kBias;
  }
}
#endif

void findBest(const Part& part) {
  // Of a lone row of tiles, only the groups of four rows that are not all padding.
  [[maybe_unused]] const auto groups = get_common_arg_val<uint32_t>(kOwnArguments);
  [[maybe_unused]] const uint32_t start = kBias + part.member.first * kStep;
  tile_regs_acquire();
  ON_VECTORS(0, vectors::fill<kFormat>, identity<Fold::Max>());
  ON_VECTORS(2, vectors::fill<DataFormat::UInt32>, start);
  ON_VECTORS(3, vectors::fill<DataFormat::UInt32>, start);
  for (uint32_t tile = 0; tile < part.member.count; ++tile) {
    part.take(kInput, tile, 1);
    orientNans<Fold::Max>(1);
    part.replacePadding(tile, 1, identity<Fold::Max>());
    ON_VECTORS(0, track, groups);
  }
  storeBoth(kBest, 2, kPositions);
  part.release(kInput);
}

} // namespace

void kernel_main() {
  const Part part;
  walk::start(kInput, kInput);
  for (uint32_t line = part.member.firstLine; line < part.member.endLine; ++line) {
    findBest(part);
    tile_regs_acquire();
    cb_wait_front(kBest, 1);
    load(kBest, 0, 0);
    part.foldTile<Fold::Max>(part.plan.members);
    unfold();
    store(kLargest);

    tile_regs_acquire();
    cb_wait_front(kLargest, 1);
    cb_wait_front(kPositions, 1);
    load(kBest, 0, 0);
    load<kSpread>(kLargest, 0, 1);
    load(kPositions, 0, 2);
    for (const uint32_t buffer : {kBest, kLargest, kPositions})
      cb_pop_front(buffer, 1);
    ON_VECTORS(0, locate);
    part.foldTile<Fold::Min>(part.plan.members);
    if constexpr (!kLeavesRow)
      unfold();
    ON_VECTORS(0, removeBias);
    store(kResult);
  }
}
