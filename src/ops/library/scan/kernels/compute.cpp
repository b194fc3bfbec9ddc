// The running sum or product along each of this member's lines, on the SFPU and in 32 bits.
//
// Tiles are scanned down their rows, so those of a line along the last axis are transposed before
// and after. What has come so far passes from tile to tile as the *carry*. In a team, a first pass
// totals each member's part, and a member's carry starts as the total of those before it.

#include "lines/part.h"

namespace {

using namespace lines;

constexpr auto kHow = static_cast<Fold>(get_compile_time_arg_val(0));
constexpr bool kReversed = get_compile_time_arg_val(1);
constexpr uint32_t kCarry = kOwn;

#ifdef TRISC_MATH
using namespace lines::vectors;
using Number = Lanes<kFormat>;

/// Puts the first row in the first vector.
inline void gatherRow() {
  Number a = dst_reg[at(0, 0)];
  Number b = dst_reg[at(0, 1)];
  Number c = dst_reg[at(0, 2)];
  Number d = dst_reg[at(0, 3)];
  subvec_transp(a, b, c, d);
  dst_reg[0] = a;
}

sfpi_inline void scanRows(Number& first, Number& second, Number& third, Number& fourth) {
  first = merge<kHow, kFormat>(dst_reg[kInSlot], first);
  second = merge<kHow, kFormat>(first, second);
  third = merge<kHow, kFormat>(second, third);
  fourth = merge<kHow, kFormat>(third, fourth);
  dst_reg[kInSlot] = fourth;
}

/// The tile is in slot 0, and the carry in slot 1: in its first vector, or else in all of it.
inline void scan() {
  if constexpr (kFolded == Form::Row) {
#pragma GCC unroll 8
    for (int step = 0; step < kGroups; ++step) {
      const int group = kReversed ? kGroups - 1 - step : step;
      Number a = dst_reg[at(group, 0)];
      Number b = dst_reg[at(group, 1)];
      Number c = dst_reg[at(group, 2)];
      Number d = dst_reg[at(group, 3)];
      subvec_transp(a, b, c, d);
      kReversed ? scanRows(d, c, b, a) : scanRows(a, b, c, d);
      subvec_transp(a, b, c, d);
      dst_reg[at(group, 0)] = a;
      dst_reg[at(group, 1)] = b;
      dst_reg[at(group, 2)] = c;
      dst_reg[at(group, 3)] = d;
    }
  } else {
#pragma GCC unroll 8
    for (int i = 0; i < kInSlot; ++i) {
      const Number total = merge<kHow, kFormat>(dst_reg[kInSlot], dst_reg[0]);
      dst_reg[0] = total;
      dst_reg[kInSlot] = total;
      dst_reg++;
    }
  }
}
#endif

void startCarry(const Part& part) {
  if constexpr (kInTeam) {
    part.total<kHow>([&](uint32_t tile, uint32_t slot) { part.take(kInput, tile, slot); },
                     part.member.rank);
    if constexpr (kFolded == Form::Row)
      ON_VECTORS(0, gatherRow);
  } else {
    tile_regs_acquire();
    ON_VECTORS(0, vectors::fill<kFormat>, identity<kHow>());
  }
  store(kCarry);
}

void scanTile(const Part& part, uint32_t tile) {
  tile_regs_acquire();
  if constexpr (kOverColumns) {
    part.takeWith(kInput, tile, [](uint32_t index) { loadTransposed(kInput, index, 0); });
    if (part.hasPaddedColumns(tile))
      ON_VECTORS(0, vectors::keepRows<kFormat>, part.plan.realColumns, identity<kHow>());
  } else {
    part.take(kInput, tile, 0);
    part.replacePadding(tile, 0, identity<kHow>());
  }
  cb_wait_front(kCarry, 1);
  load(kCarry, 0, 1);
  cb_pop_front(kCarry, 1);
  ON_VECTORS(0, scan);
  if constexpr (kOverColumns) {
    storeBoth(kStaged, 1, kCarry);
    reloadTransposed();
    storeResult();
  } else {
    if constexpr (kFormat != DataFormat::RESULT_FORMAT)
      walk::convert<kFormat, DataFormat::RESULT_FORMAT>(0);
    storeBoth(kResult, 1, kCarry);
  }
}

} // namespace

void kernel_main() {
  const Part part;
  walk::start(kInput, kInput);
  for (uint32_t line = part.member.firstLine; line < part.member.endLine; ++line) {
    startCarry(part);
    for (uint32_t tile = 0; tile < part.member.count; ++tile)
      scanTile(part, tile);
    part.completeResults();
    cb_wait_front(kCarry, 1);
    cb_pop_front(kCarry, 1);
    part.release(kInput);
  }
}
